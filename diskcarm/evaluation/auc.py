"""The area under the ROC curve, from a bounded summary of the scores."""

import numpy as np

from diskcarm.cases.keys import number_keys
from diskcarm.cases.summaries import EXACT_VALUES, NumberSummary
from diskcarm.model import Array

SCORES_HELD = 2**18
"""Distinct scores kept over all classes. Past its share, a class's nearest scores tie."""


def new_summary(classes: int) -> NumberSummary:
    return NumberSummary(most=min(EXACT_VALUES, max(SCORES_HELD // classes, 512)))


def add_scores(summary: NumberSummary, scores: Array, is_member: Array, counts: Array) -> None:
    # Odds, because a grid of floats is fine near 0 and coarse near 1.
    odds = scores / np.maximum(1 - scores, 1e-300)
    summary.add(number_keys(odds), is_member, counts)


def area(summary: NumberSummary) -> float | None:
    """The chance that a member of the class outscores another case, a tie counting half."""
    summary.settle()
    keys, is_member, counts = summary.tally.pairs()
    distinct, rank = np.unique(keys, return_inverse=True)
    others, members = table = np.zeros((2, len(distinct)))
    table[is_member, rank] = counts
    if not members.any() or not others.any():
        return None
    return float((members * (others.cumsum() - others / 2)).sum() / members.sum() / others.sum())
