"""What a column held in training, for new rows to be compared with."""

from dataclasses import dataclass

import numpy as np

from diskcarm.values import Array

DECILES = np.arange(1, 10) / 10
SIZE_LEVELS = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])
"""The quantiles of `ColumnProfile.sizes`."""

SCORE_BINS, BINS_A_LOGIT = 161, 8
"""Probabilities are counted in even steps of their log odds, from -10 to 10."""


@dataclass(frozen=True)
class ColumnProfile:
    """Counts of training cases. A basket counts once for each of its items."""

    missing: int
    counts: tuple[int, ...]
    """Cases for each of the format's `categories`, for each interval between `bounds`, or for
    each of 0 and 1 in a 0/1 column."""
    bounds: tuple[float, ...] = ()
    """The deciles of numbers or dates. Each is the top of its interval."""
    sizes: tuple[float, ...] = ()
    """Quantiles of the absolute values other than zero, which reveal a change of unit."""
    complete: bool = True
    """Whether every category is listed, so that any other is unseen."""


def quantiles(ascending: Array, counts: Array, levels: Array) -> Array:
    """The quantiles of sorted values that occur `counts` times each. Counts must be positive."""
    totals = counts.cumsum()
    places = np.searchsorted(totals, levels * totals[-1])
    return np.asarray(ascending[places.clip(0, len(totals) - 1)])


def score_bins(probabilities: Array) -> Array:
    """The bin of each case, from float64 [case, class] probabilities of two classes."""
    with np.errstate(divide="ignore"):
        logits = np.log(probabilities[:, 1] / probabilities[:, 0])
    steps = np.rint(logits * BINS_A_LOGIT) + SCORE_BINS // 2
    return np.asarray(steps.clip(0, SCORE_BINS - 1).astype(np.intp))
