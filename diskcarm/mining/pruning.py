"""Tests that a rule passes or fails by its counts."""

from statistics import NormalDist

import numpy as np

from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Array

CONFIDENCE_FACTOR = 0.25
"""C4.5's default. The CBA paper names none."""


def pessimistic_error(cases: Array, correct: Array) -> Array:
    """C4.5's upper bound on a rule's error rate: exact with no errors, else Wilson's."""
    cases = np.maximum(cases, 1).astype(float)
    z = NormalDist().inv_cdf(1 - CONFIDENCE_FACTOR)
    errors = np.minimum(cases - correct + 0.5, cases)
    spread = z * np.sqrt(errors * (1 - errors / cases) + z * z / 4)
    bound = (errors + z * z / 2 + spread) / (cases + z * z)
    return np.where(correct == cases, 1 - CONFIDENCE_FACTOR ** (1 / cases), bound)


def most_confident(counted: Ruleitems, eligible: Array, weights: Array) -> Array:
    """Mark the best eligible class of each condset. The ruleitems are in condset order."""
    rules, at = counted.rules, np.flatnonzero(eligible)
    best = np.zeros(len(eligible), bool)
    if len(at):
        items, support = rules.items.take(at, axis=0), weights[rules.label[at]] * rules.correct[at]
        opens = np.append(True, np.any([column[1:] != column[:-1] for column in items.T], axis=0))
        condset = np.cumsum(opens) - 1
        tops = np.flatnonzero(
            support == np.maximum.reduceat(support, np.flatnonzero(opens))[condset]
        )
        best[at[tops[np.diff(condset[tops], prepend=-1) > 0]]] = True
    return best
