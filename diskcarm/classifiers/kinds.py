"""The kinds of model, and how each decides from the rules that match a case.

Every way of scoring uses these classes. They use no numba, so scoring one row starts quickly.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from diskcarm.errors import InputError
from diskcarm.model import Classifier, Model, Rules
from diskcarm.model.by_class import ByClass, slices
from diskcarm.model.profile import SCORE_BINS, score_bins
from diskcarm.values import Array

SMOOTHING = 2.0
"""A rule's probabilities come from the cases that it decided, plus this many imagined cases in
the proportions of all cases that it matches."""
LEAD = 1e-4
"""The predicted class's probability is kept at least this far above every other."""


class Answer(NamedTuple):
    """A classifier's answer for one case."""

    predicted: int
    probabilities: Array
    positions: Array
    """The positions, from 0, of the rules that decided or voted."""
    totals: Array | None = None


@dataclass(frozen=True)
class Decision(ABC):
    rules: Rules
    """By position, with the default rule last."""
    classifier: Classifier
    weights: tuple[float, ...] | None = None

    @property
    def classes(self) -> int:
        return self.classifier.counts.shape[1]

    @abstractmethod
    def answer(self, matching: Array) -> Answer:
        """The answer for a case that matches the rules at these ascending positions."""

    def by_rule(self, positions: Array) -> Array:
        """float64 [rule, class]: the probabilities when the rules at these positions decide."""
        weights, labels = np.array(self.weights or 1.0), self.rules.label[positions]
        counts = self.classifier.counts.dense(np.append(positions, len(self.rules) - 1)) * weights
        decided = self.classifier.decided.dense(positions) * weights
        counts, prior = counts[:-1], _shares(counts[-1])
        # An imagined case weighs as much as one of the rule's class, so weights do not swamp it.
        unit = np.broadcast_to(weights, counts.shape[1:])[labels, None]
        overall = _shares(counts + unit * prior)
        observed = _shares(decided + unit * SMOOTHING * overall)
        # The rule's class must be the likeliest. If not, mix in just enough shares in which it is.
        own = labels[:, None] == np.arange(counts.shape[1])
        leads = (_margins(overall, own) >= 2 * LEAD).all(axis=1, keepdims=True)
        towards = np.where(leads, overall, own)
        now, there = _margins(observed, own), _margins(towards, own)
        behind = now < LEAD
        needed = np.where(behind, (LEAD - now) / np.where(behind, there - now, 1), 0)
        step = needed.max(axis=1, keepdims=True)
        return np.asarray((1 - step) * observed + step * towards)

    def no_scores(self) -> Array:
        """int64 [bin]: an empty histogram of scores, as in `Model.scores`."""
        return np.zeros(SCORE_BINS if self.classes == 2 else self.classes, np.int64)


class FirstMatch(Decision):
    """The first rule that matches decides."""

    def answer(self, matching: Array) -> Answer:
        first = matching[:1]
        return Answer(self.rules.label[first[0]], self.by_rule(first)[0], first)

    @cached_property
    def certainty(self) -> Array:
        """float64 [position]: the probability of each rule's own class when it decides."""
        some = slices(np.arange(len(self.rules)), self.classes)
        return np.concatenate([self.by_rule(positions).max(axis=1) for positions in some])

    def bins_of_rules(self) -> Array:
        """The bin of the score that each rule gives when it decides."""
        if self.classes != 2:
            return self.rules.label
        return score_bins(self.by_rule(np.arange(len(self.rules))))


class Vote(Decision):
    """Each matching rule adds points to classes, and the first with the highest total wins."""

    @property
    def points(self) -> ByClass:
        assert self.classifier.points is not None
        return self.classifier.points

    @property
    def no_vote_class(self) -> int | None:
        """The class of a case that gets no points. None means that the highest total still wins."""
        return None

    def winners(self, totals: Array) -> Array:
        """The class of each case, from float64 [case, class] totals."""
        best = totals.argmax(axis=1)
        if self.no_vote_class is not None:
            best[totals[np.arange(len(best)), best] == 0] = self.no_vote_class
        return np.asarray(best)

    @abstractmethod
    def by_totals(self, totals: Array) -> Array:
        """float64 [case, class]: the probabilities that go with totals."""

    def answer(self, matching: Array) -> Answer:
        totals = self.points.totals(matching)[None]
        if self.no_vote_class is not None and len(matching) > 1:
            matching = matching[:-1]  # the default rule counts only when no other matches
        return Answer(self.winners(totals)[0], self.by_totals(totals)[0], matching, totals[0])


class ChiSquaredVote(Vote):
    """CMAR's vote. The default rule has no points, and answers when no other rule matches."""

    @property
    def no_vote_class(self) -> int:
        return int(self.rules.label[-1])

    def by_totals(self, totals: Array) -> Array:
        # One typical vote is spread over all classes, so that few votes are less sure than many.
        shares = _shares(totals + self._typical_vote / self.classes)
        return np.where(totals.any(axis=1, keepdims=True), shares, self._by_default)

    @cached_property
    def _typical_vote(self) -> float:
        return float(np.median(self.points.value)) if len(self.points.value) else 1.0

    @cached_property
    def _by_default(self) -> Array:
        return self.by_rule(np.array([len(self.rules) - 1]))


class LogisticVote(Vote):
    """A scorecard's vote. The default rule holds the base points, which every case gets."""

    def by_totals(self, totals: Array) -> Array:
        scaled = totals / self.classifier.scale
        return _shares(np.exp(scaled - scaled.max(axis=1, keepdims=True)))


def _shares(amounts: Array) -> Array:
    return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))


def _margins(shares: Array, own: Array) -> Array:
    """By how much each row's own class leads every other."""
    return np.where(own, 1.0, shares[own][:, None] - shares)


@dataclass(frozen=True)
class ModelKind:
    title: str
    decision: type[Decision] | None
    """None for mined rules with no classifier."""
    how_to_read: str = ""
    is_mined: bool = True
    """Whether its rules are class association rules, each of which predicts a class by itself."""

    @property
    def votes(self) -> bool:
        return self.decision is not None and issubclass(self.decision, Vote)

    @property
    def has_base_points(self) -> bool:
        return self.decision is LogisticVote


MINED_RULES = "rules"
KINDS = {
    "cba": ModelKind("CBA", FirstMatch, "The first rule that matches a row decides its class."),
    "cmar": ModelKind(
        "CMAR",
        ChiSquaredVote,
        "Every rule that matches a row gives its points to its class; the highest total wins.",
    ),
    "scorecard": ModelKind(
        "scorecard",
        LogisticVote,
        "Add up the points of every line that matches a row; the highest total wins.",
        is_mined=False,
    ),
    MINED_RULES: ModelKind("mined rules", None),
}
"""The kind of each value of `Model.algorithm`."""


def classifier_of(model: Model) -> Classifier:
    if model.classifier is None:
        raise InputError(f"{model.name!r} is mined rules with no classifier; make one with fit")
    return model.classifier


def decision_of(model: Model) -> Decision:
    classifier, decision = classifier_of(model), KINDS[model.algorithm].decision
    assert decision
    return decision(model.mined.take(classifier.rules), classifier, model.class_weights)
