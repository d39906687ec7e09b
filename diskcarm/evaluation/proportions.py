"""Whether a share has changed by more than chance explains."""

import math
from statistics import NormalDist


def is_lower(hits: int, trials: int, other_hits: int, other_trials: int, level: float) -> bool:
    """Whether the first proportion is below the other, by a one-sided test (Yates-corrected)."""
    if not trials or not other_trials:
        return False
    pooled = (hits + other_hits) / (trials + other_trials)
    sparseness = 1 / trials + 1 / other_trials
    gap = other_hits / other_trials - hits / trials - sparseness / 2
    return gap > NormalDist().inv_cdf(1 - level) * math.sqrt(pooled * (1 - pooled) * sparseness)
