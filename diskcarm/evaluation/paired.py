"""Two classifiers on the same cases: how far apart they are, and how far chance could put them.

Accuracy is compared by McNemar's test. AUC is compared by DeLong's (DeLong, DeLong and
Clarke-Pearson, 1988), in which each case counts by how many of the other class it outranks.
"""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

from diskcarm import values
from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import EncodingPass
from diskcarm.classifiers.scoring import Scorer
from diskcarm.engine.passes import Shard
from diskcarm.evaluation import auc
from diskcarm.evaluation.figures import classes_of, evaluate_on
from diskcarm.model import Model
from diskcarm.values import Array

FEWEST_RANKED = 5
"""With fewer cases in a class, or outside it, the variance of its AUC cannot be estimated."""
MOST_EXACT = 1_000
"""With more disagreements than this, the normal approximation replaces the exact test."""
UNIT = 2**20
"""Squares are summed as integer multiples of 1 / UNIT, so the order of blocks cannot matter."""


@dataclass(frozen=True)
class Gap:
    """One figure of two classifiers."""

    new: float
    old: float
    p_value: float
    """The chance that the new one would trail by as much if the two were equally good."""


class _Contender(EncodingPass[Counter[str]]):
    """One model's answers. As a pass, it compares them with those of its `rival`."""

    def __init__(
        self, model: Model, cases: Cases, ranked: list[int], rival: "_Contender | None"
    ) -> None:
        self.rival = rival or self
        self.scorer, conditions = Scorer.of(model)
        super().__init__(cases, conditions, model=model)
        classes = classes_of(model, cases)
        result = evaluate_on(model, cases, classes)
        self.accuracy = result.fold.accuracy
        place = {values.as_category(label): at for at, label in enumerate(model.classes)}
        # A class that the model lacks is never predicted, and ranked no better than by chance.
        self.column = np.array([place.get(values.as_category(it), -1) for it in cases.classes])
        known = [label for label in ranked if self.column[label] >= 0]
        self.ranks = {label: auc.Ranks.of(result.scores[self.column[label]]) for label in known}
        areas = [self.ranks[label].area if label in known else 0.5 for label in ranked]
        self.auc = fmean(areas) if areas else None
        self.weight = cases.total / max(len(ranked), 1)

    def start(self) -> Counter[str]:
        return Counter()

    def visit(self, total: Counter[str], block: list[int], shard: Shard) -> None:
        right, influence = self._outcomes(block, shard)
        others_right, others_influence = self.rival._outcomes(block, shard)
        total["gained"] += int(np.count_nonzero(right > others_right))
        total["lost"] += int(np.count_nonzero(right < others_right))
        squares = np.rint((influence - others_influence) ** 2 * UNIT)
        high, low = np.divmod(squares, 2**32)  # two parts, each of which floats sum exactly
        total["squares"] += (int(high.sum()) << 32) + int(low.sum())

    def _outcomes(self, run: list[int], shard: Shard) -> tuple[Array, Array]:
        """Each case's correctness and influence on the AUC. All models list cases in one order."""
        right, influences = [np.zeros(0, bool)], [np.zeros(0)]
        for bitmaps in self.encode(run, shard):
            labels = bitmaps.labels
            for scores in self.scorer.score(bitmaps):
                actual = labels[scores.cases]
                influence = np.zeros(len(actual))
                for label, ranks in self.ranks.items():
                    chances = scores.probabilities[:, self.column[label]]
                    influence += ranks.influence(chances, actual == label)
                right.append(scores.predicted == self.column[actual])
                influences.append(influence * self.weight)
        return np.concatenate(right), np.concatenate(influences)


def compare_models(new: Model, old: Model, cases: Cases, copies: float = 1.0) -> dict[str, Gap]:
    """Accuracy, and AUC if a class has enough cases. A typical case occurs `copies` times."""
    smaller = np.minimum(cases.class_cases, cases.total - cases.class_cases)
    ranked = np.flatnonzero(smaller >= FEWEST_RANKED * copies).tolist()
    second = _Contender(old, cases, ranked, None)
    first = _Contender(new, cases, ranked, second)
    with cases.stage("test"):
        sums = cases.run(first, "comparing")
    gained, lost = (round(sums[name] / copies) for name in ("gained", "lost"))
    gaps = {"accuracy": Gap(first.accuracy, second.accuracy, mcnemar(gained, lost))}
    if first.auc is not None and second.auc is not None:
        error = math.sqrt(sums["squares"] / UNIT * copies) / cases.total
        behind = first.auc - second.auc
        chance = NormalDist().cdf(behind / error) if error else float(behind >= 0)
        gaps["AUC"] = Gap(first.auc, second.auc, chance)
    return gaps


def mcnemar(gained: int, lost: int) -> float:
    """The chance of winning so few of the disagreements, if two classifiers are equally good."""
    differing = gained + lost
    if differing > MOST_EXACT:
        return NormalDist().cdf((gained - lost + 1) / math.sqrt(differing))
    return float(sum(math.comb(differing, fewer) for fewer in range(gained + 1)) / 2**differing)
