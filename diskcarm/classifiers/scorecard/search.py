"""Learn a scorecard from a binned sample held in memory."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard.boosting import add_rule, exchange_rules, reshape_rules
from diskcarm.classifiers.scorecard.ensemble import Ensemble, dot, softmax
from diskcarm.classifiers.scorecard.growing import Space
from diskcarm.classifiers.scorecard.rounding import whole_points
from diskcarm.classifiers.scorecard.terms import Feature, Scorecard, Test
from diskcarm.classifiers.scorecard.validation import choose_plan

__all__ = ["Feature", "Scorecard", "Test", "sample_size", "search"]


def sample_size(features: int, classes: int) -> int:
    """The most cases that the search should be given."""
    return max(2_000, min(100_000, 12_000_000 // max(features, 1), 1_200_000 // max(classes, 1)))


def search(
    codes: NDArray[np.uint8],
    features: Sequence[Feature],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64],
    classes: int,
    max_rules: int,
    *,
    allow_missing: bool = True,
    max_length: int = 4,
    threads: int = 1,
) -> Scorecard:
    """Find at most `max_rules` rules and their points. `codes` is [feature, case]."""
    space = Space(codes, features, allow_missing, max_length)
    plan = choose_plan(space, labels, weights, classes, max_rules)
    LOG.append(plan)
    model = Ensemble(space, labels, weights, classes, plan.penalty)
    while len(model.rules) <= plan.rules and add_rule(model):
        pass
    if len(labels) >= PLENTY:
        for _ in range(EXCHANGES):
            exchange_rules(model)
            reshape_rules(model)
    return whole_points(model, plan.sharpness)

LOG = []
PLENTY = 2000
EXCHANGES = 2
