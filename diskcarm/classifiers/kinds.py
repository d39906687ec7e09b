"""From matching rules to an answer and class probabilities. It needs no compiled code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diskcarm.model import Array, Classifier, Model, Rules
from diskcarm.model.by_class import slices
from diskcarm.model.profile import SCORE_BINS, score_bins

SMOOTHING = 2.0
"""How many cases a rule's overall class shares count for, beside those that it decided."""

LEAD = 1e-4
"""The least by which the predicted class's probability tops the others'."""


@dataclass(frozen=True)
class Answers:
    """What a classifier answers, given a case's first rule or its totals of points."""

    algorithm: str
    rules: Rules
    """By position."""
    classifier: Classifier
    weights: tuple[float, ...] | None = None

    @classmethod
    def of(cls, model: Model) -> "Answers":
        assert model.classifier
        rules = model.mined.take(model.classifier.rules)
        return cls(model.algorithm, rules, model.classifier, model.class_weights)

    def by_rule(self, positions: Array) -> Array:
        """float64 [rule, class]: the probabilities when the rules at these positions decide."""
        weights, labels = np.array(self.weights or 1.0), self.rules.label[positions]
        counts = self.classifier.counts.dense(np.append(positions, len(self.rules) - 1)) * weights
        decided = self.classifier.decided.dense(positions) * weights
        counts, prior = counts[:-1], _shares(counts[-1])
        # One case of the rule's class is the unit, so that weights do not change the smoothing.
        unit = np.broadcast_to(weights, counts.shape[1:])[labels, None]
        overall = _shares(counts + unit * prior)
        observed = _shares(decided + unit * SMOOTHING * overall)
        own = labels[:, None] == np.arange(counts.shape[1])
        leads = (_margins(overall, own) >= 2 * LEAD).all(axis=1, keepdims=True)
        towards = np.where(leads, overall, own)
        short, ample = _margins(observed, own), _margins(towards, own)
        behind = short < LEAD
        needed = np.where(behind, (LEAD - short) / np.where(behind, ample - short, 1), 0)
        step = needed.max(axis=1, keepdims=True)
        return np.asarray((1 - step) * observed + step * towards)

    @cached_property
    def certainty(self) -> Array:
        """float64 [position]: the probability of each rule's own class when it decides."""
        some = slices(np.arange(len(self.rules)), self.classifier.counts.shape[1])
        return np.concatenate([self.by_rule(positions).max(axis=1) for positions in some])

    def no_scores(self) -> Array:
        """int64 [bin]: a histogram of scores, as in `Model.scores`, to add to."""
        classes = self.classifier.counts.shape[1]
        return np.zeros(SCORE_BINS if classes == 2 else classes, np.int64)

    def bins_of_rules(self) -> Array:
        """The bin of the score that each rule gives when it decides."""
        if self.classifier.counts.shape[1] != 2:
            return self.rules.label
        return score_bins(self.by_rule(np.arange(len(self.rules))))

    @cached_property
    def _by_default(self) -> Array:
        return self.by_rule(np.array([len(self.rules) - 1]))

    def winners(self, totals: Array) -> Array:
        """The class of each case, from float64 [case, class] totals."""
        best = totals.argmax(axis=1)
        if self.algorithm == "cmar":
            best[totals[np.arange(len(best)), best] == 0] = self.rules.label[-1]
        return np.asarray(best)

    def by_totals(self, totals: Array) -> Array:
        """float64 [case, class]: the probabilities that go with totals."""
        if self.algorithm == "scorecard":
            scaled = totals / self.classifier.scale
            return _shares(np.exp(scaled - scaled.max(axis=1, keepdims=True)))
        shares = _shares(totals + self._doubt / totals.shape[1])
        return np.where(totals.any(axis=1, keepdims=True), shares, self._by_default)

    @cached_property
    def _doubt(self) -> float:
        """One typical vote, shared by all classes, so that few votes mean less than many."""
        points = self.classifier.points
        return float(np.median(points.value)) if points is not None and len(points.value) else 1.0


def _shares(amounts: Array) -> Array:
    return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))


def _margins(shares: Array, own: Array) -> Array:
    """By how much each row's own class leads every other."""
    return np.where(own, 1.0, shares[own][:, None] - shares)
