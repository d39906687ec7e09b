"""Choose the number of rules, the penalty and the sharpness of probabilities on held-out cases."""

import math
from typing import NamedTuple

import numpy as np

from diskcarm.classifiers.scorecard import logistic
from diskcarm.classifiers.scorecard.binned import BinnedSample
from diskcarm.classifiers.scorecard.boosting import add_rule
from diskcarm.classifiers.scorecard.ensemble import Ensemble, dot, predicted_classes
from diskcarm.classifiers.scorecard.terms import Floats, Labels
from diskcarm.values import Array

FEW_CASES = 2_000
"""With fewer cases than this, noise can mislead the search and the held-out checks."""

FOLDS = 5
ENOUGH_HELD_OUT = 4_000
"""Only as many of the folds are used as it takes to hold out this many cases."""

MAX_SCORES = 1_000_000
"""Fewer folds are used if their models together would hold more scores than this."""

PENALTY = 1.5
"""Where the search for the penalty starts. It moves by factors of `PENALTY_STEP`."""
PENALTY_STEP = 3.0
PENALTY_RANGE = (0.01, 200.0)
EVIDENCE = 1.0
"""How far the held-out loss must fall, in nats, to move the penalty."""

RULE_COST = 0.02
"""Each rule must cut the held-out loss by a share of RULE_COST / sqrt(held-out cases)."""

PATIENCE = 10
"""Growth ends this many rules past the best size, or at twice that size if it is more."""

NEARLY_NONE = 0.025
"""The share of held-out errors up to which a table counts as clear-cut."""

SHARPNESS_PRIOR = 10.0
"""The precision of a normal prior around 1, which keeps tiny tables' sharpness near 1."""


class Tuning(NamedTuple):
    """How to fit the scorecard on all cases."""

    rules: int
    penalty: float
    sharpness: float
    """What to multiply the scores' departures from the prior by, to calibrate them."""
    clear_cut: bool = False
    """Whether the held-out cases were all but perfectly classified."""


def tune(
    sample: BinnedSample, labels: Labels, weights: Floats, classes: int, max_rules: int
) -> Tuning:
    """Grow a model for each fold, in step, until more rules stop helping the held-out cases."""
    penalty = PENALTY if classes == 2 else PENALTY / 2  # two outputs share each contrast
    held_out = _held_out(labels, classes)
    if not held_out:
        return Tuning(min(max_rules, classes), penalty, 1.0)
    models = [Ensemble(sample, labels, weights * ~out, classes, penalty) for out in held_out]
    folds = _Folds(models, held_out, labels, weights)
    cost = RULE_COST / math.sqrt(len(folds.labels))
    best, least = Tuning(0, penalty, 1.0), folds.held_out_loss()[0]
    for size in range(1, max_rules + 1):
        if not sum(add_rule(model) for model in models):
            break
        last = size >= min(max_rules, best.rules + max(PATIENCE, best.rules))
        if last or size == 8 or size % 16 == 0:
            folds.tune_penalty()
        loss, sharpness = folds.held_out_loss()
        if loss * (1 + cost * size) < least:
            best, least = Tuning(size, models[0].penalty, sharpness), loss * (1 + cost * size)
        elif last:
            break
    best = best._replace(clear_cut=folds.errors() <= NEARLY_NONE * len(folds.labels))
    if len(labels) < FEW_CASES:
        # The best size is then uncertain, and too few rules do more harm than too many.
        rules = min(best.rules * 3 // 2, max_rules)
        return best._replace(rules=rules, penalty=math.sqrt(best.penalty * penalty))
    return best


def _held_out(labels: Labels, classes: int) -> list[Array]:
    """Stratified folds. The only case of a class is never held out: nothing could predict it."""
    fold = np.empty(len(labels), np.int64)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLDS
    fold[np.bincount(labels)[labels] == 1] = -1
    wanted = math.ceil(ENOUGH_HELD_OUT * FOLDS / len(labels))
    used = min(FOLDS, wanted, max(1, MAX_SCORES // (len(labels) * classes)))
    return [fold == at for at in range(used)] if (fold >= 0).sum() >= 2 * FOLDS else []


class _Folds:
    """A model for each fold, judged together on the cases that each did not learn from."""

    def __init__(
        self, models: list[Ensemble], held_out: list[Array], labels: Labels, weights: Floats
    ) -> None:
        self.models, self.held_out = models, [np.flatnonzero(out) for out in held_out]
        pooled = np.concatenate(self.held_out)
        self.labels, self.weights = labels[pooled], weights[pooled]
        self.prior = self._scores()

    def _scores(self) -> Floats:
        pairs = zip(self.models, self.held_out, strict=True)
        return np.concatenate([model.scores[rows] for model, rows in pairs])

    def errors(self) -> int:
        return int(np.count_nonzero(predicted_classes(self._scores()) != self.labels))

    def held_out_loss(self) -> tuple[float, float]:
        """The held-out loss at the best sharpness, and that sharpness, by Newton's method."""
        evidence = self._scores() - self.prior
        slopes, curvatures = np.empty_like(evidence), np.empty_like(evidence)
        sharpness, tried = 1.0, []
        for _ in range(5):
            chances, losses = logistic.softmax(self.prior + sharpness * evidence, self.labels)
            doubt = SHARPNESS_PRIOR * (sharpness - 1)
            tried.append((dot(losses, self.weights) + doubt * (sharpness - 1) / 2, sharpness))
            logistic.derive(chances, self.labels, self.weights, slopes, curvatures)
            curvature = logistic.curvature_along(chances, self.weights, evidence)
            step = (dot(slopes, evidence) - doubt) / (curvature + SHARPNESS_PRIOR)
            if abs(step) < 0.005:
                break
            sharpness = max(sharpness + step, sharpness * 0.6)
        return min(tried)

    def tune_penalty(self) -> None:
        """Step the penalty up, or else down, for as long as the held-out loss clearly falls."""
        start = penalty = self.models[0].penalty
        least = self._try(penalty)
        for factor in (PENALTY_STEP, 1 / PENALTY_STEP):
            while PENALTY_RANGE[0] < penalty * factor < PENALTY_RANGE[1]:
                loss = self._try(penalty * factor)
                if loss > least - EVIDENCE:
                    break
                penalty, least = penalty * factor, loss
            if penalty != start:
                break
        self._try(penalty)

    def _try(self, penalty: float) -> float:
        for model in self.models:
            model.penalty = penalty
            model.refresh()
            model.fit(6)
        return self.held_out_loss()[0]
