"""The area under the ROC curve, from a bounded summary of the scores."""

from dataclasses import dataclass

import numpy as np

from diskcarm.discretise.summaries import EXACT_VALUES, NumberSummary
from diskcarm.engine.hashing import number_keys
from diskcarm.values import Array

SCORES_HELD = 2**18
"""How many distinct scores are kept, divided among the classes. If a class has more, its scores are
rounded to a grid, so that very close ones count as ties."""


def new_summary(classes: int) -> NumberSummary:
    return NumberSummary(most=min(EXACT_VALUES, max(SCORES_HELD // classes, 512)))


def _keys(scores: Array) -> Array:
    # Odds keep the scores' order, and rounding them blurs scores near 1 no more than those near 0.
    return number_keys(scores / np.maximum(1 - scores, 1e-300))


def add_scores(summary: NumberSummary, scores: Array, is_member: Array, counts: Array) -> None:
    summary.add(_keys(scores), is_member, counts)


@dataclass(frozen=True)
class Ranks:
    """How the scores for one class rank its members against the other cases. A tie counts half."""

    keys: Array
    placements: Array
    """float64 [is a member, key]: DeLong's placement values. For a member, the share of others
    that score lower; for another case, the share of members that score higher."""
    cases: Array
    """float64 [is a member]."""
    area: float
    """The chance that a member outscores another case; NaN if either side has no case."""

    @classmethod
    def of(cls, summary: NumberSummary) -> "Ranks":
        summary.shrink()
        keys, is_member, counts = summary.pair_counts.pairs()
        distinct, rank = np.unique(keys, return_inverse=True)
        table = np.zeros((2, len(distinct)))
        table[is_member, rank] = counts
        cases, below = table.sum(axis=1), table.cumsum(axis=1) - table / 2
        with np.errstate(invalid="ignore"):
            placements = np.array([1 - below[1] / cases[1], below[0] / cases[0]])
            area = float((table[1] * below[0]).sum() / cases[1] / cases[0])
        return cls(distinct, placements, cases, area)

    def influence(self, scores: Array, is_member: Array) -> Array:
        """Each case's influence on the area. Their squares add up to the area's variance."""
        side, at = is_member.astype(int), np.searchsorted(self.keys, _keys(scores))
        spread = np.sqrt(self.cases * (self.cases - 1))
        return np.asarray((self.placements[side, at] - self.area) / spread[side])


def area(summary: NumberSummary) -> float | None:
    ranks = Ranks.of(summary)
    return ranks.area if ranks.cases.all() else None
