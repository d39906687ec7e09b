"""Measures of a rule, from its counts. Products are taken in floats, so they cannot overflow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def chi_squared(cases: Array, correct: Array, class_cases: Array, total: float) -> Array:
    """Pearson's statistic of conditions against class; 0 where either is constant."""
    matched, members = cases.astype(float), class_cases.astype(float)
    spread = matched * (total - matched) * members * (total - members)
    excess = correct * float(total) - matched * members
    return np.asarray(total * excess**2 / np.where(spread > 0, spread, np.inf))


def weighted_chi_squared(cases: Array, correct: Array, class_cases: Array, total: float) -> Array:
    """CMAR's vote: chi-squared, times its share of the most that the margins allow."""
    most = chi_squared(cases, np.minimum(cases, class_cases), class_cases, total)
    observed = chi_squared(cases, correct, class_cases, total)
    return np.asarray(observed**2 / np.where(most > 0, most, np.inf))


def of_rules(cases: Array, correct: Array, class_cases: Array, total: int) -> dict[str, Array]:
    """The figures shown beside a rule, by name."""
    confidence = correct / np.maximum(cases, 1)
    return {
        "cases": cases,
        "correct": correct,
        "support": correct / total,
        "class_support": correct / class_cases,
        "confidence": confidence,
        "lift": confidence * total / class_cases,
        "chi_squared": chi_squared(cases, correct, class_cases, total),
    }
