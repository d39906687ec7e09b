"""Whether a share has changed by more than chance explains."""

import math
from statistics import NormalDist


def is_lower(hits: int, results: int, other_hits: int, other_trials: int, level: float) -> bool:
    """A one-sided test of two proportions, with Yates's correction."""
    if not results or not other_trials:
        return False
    pooled = (hits + other_hits) / (results + other_trials)
    sparseness = 1 / results + 1 / other_trials
    gap = other_hits / other_trials - hits / results - sparseness / 2
    return gap > NormalDist().inv_cdf(1 - level) * math.sqrt(pooled * (1 - pooled) * sparseness)
