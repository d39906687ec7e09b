"""Learn a scorecard from a binned sample held in memory.

A scorecard is a logistic model over a few rules. They are found by fully corrective gradient
boosting: each step proposes rules from the slopes and curvatures of the log loss (`growing`), takes
the one worth most once all points are fitted again (`ensemble`, `boosting`), and stops where
held-out cases say so (`validation`). The points then become small whole numbers (`rounding`).
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard.binned import BinnedSample, Mapper
from diskcarm.classifiers.scorecard.boosting import add_rule, revise, without_spares
from diskcarm.classifiers.scorecard.ensemble import Ensemble
from diskcarm.classifiers.scorecard.rounding import whole_points
from diskcarm.classifiers.scorecard.terms import BinnedFeature, Floats, Labels, Scorecard
from diskcarm.classifiers.scorecard.validation import FEW_CASES, tune

CODES_FOR_THREADS = 200_000
"""With fewer codes, handing work to threads takes longer than doing it."""

FEW_RULES = 3
"""A table of FEW_CASES can be fitted without error by luck, and then spare rules help on new cases.
So such a table loses its spare rules only if no more than this many rules remain."""


def sample_size(features: int, classes: int) -> int:
    """The most cases that the search should be given, to bound its time and memory."""
    return max(2_000, min(100_000, 12_000_000 // max(features, 1), 1_000_000 // max(classes, 1)))


def search(
    codes: NDArray[np.uint8],
    features: Sequence[BinnedFeature],
    labels: Labels,
    weights: Floats,
    classes: int,
    max_rules: int,
    *,
    allow_missing: bool = True,
    max_length: int = 4,
    threads: int = 1,
) -> Scorecard:
    """Find at most `max_rules` rules, most important first, and their points.

    `codes` is [feature, case], with the cases in shuffled order, and `weights` have mean 1. The
    result does not depend on `threads`.
    """
    if classes == 1:
        return Scorecard([], np.zeros((0, 1), np.int64), np.zeros(1, np.int64), 1.0)
    with ThreadPoolExecutor(threads) as pool:
        mapper: Mapper = pool.map if threads > 1 and codes.size >= CODES_FOR_THREADS else map
        sample = BinnedSample(codes, features, allow_missing, max_length, mapper)
        tuning = tune(sample, labels, weights, classes, max_rules if features else 0)
        model = Ensemble(sample, labels, weights, classes, tuning.penalty)
        while len(model.rules) <= tuning.rules and add_rule(model):
            pass
        if tuning.rules and len(labels) >= FEW_CASES:  # on fewer, a harder search only fits noise
            revise(model)
        if tuning.clear_cut:
            lean = without_spares(model)
            if len(labels) >= FEW_CASES or len(lean.rules) - 1 <= FEW_RULES:
                model = lean
    return whole_points(model, tuning.sharpness)
