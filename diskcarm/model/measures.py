"""Measures of a rule, from its counts. Products are taken in floats, so they cannot overflow."""

from fractions import Fraction
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from diskcarm.values import Array

CONFIDENCE_FACTOR = 0.25
"""C4.5's default, for the pessimistic error. The CBA paper names none."""

MEASURES = "cases", "correct", "support", "class_support", "confidence", "lift", "chi_squared"


class Contingency(NamedTuple):
    """For each rule, the two-by-two table of its conditions against its class."""

    cases: Array
    correct: Array
    class_cases: Array
    total: float

    @property
    def correlation(self) -> Array:
        """1 where the conditions make the class likelier, -1 where less likely, else 0."""
        return np.asarray(np.sign(self._excess))

    @property
    def _excess(self) -> Array:
        expected: Array = self.cases.astype(float) * self.class_cases
        return np.asarray(self.correct * float(self.total) - expected)

    def chi_squared(self) -> Array:
        """Pearson's statistic; 0 where the conditions or the class are constant."""
        cases, members, total = self.cases.astype(float), self.class_cases.astype(float), self.total
        spread = cases * (total - cases) * members * (total - members)
        return np.asarray(total * self._excess**2 / np.where(spread > 0, spread, np.inf))

    def max_chi_squared(self) -> Array:
        """CMAR's max chi-squared: the largest value possible with these row and column totals."""
        return self._replace(correct=np.minimum(self.cases, self.class_cases)).chi_squared()

    def weighted_chi_squared(self) -> Array:
        """The weight of a rule's vote in CMAR: chi-squared squared, over its maximum."""
        most = self.max_chi_squared()
        return np.asarray(self.chi_squared() ** 2 / np.where(most > 0, most, np.inf))


def critical_value(significance: Fraction) -> float:
    """The critical chi-squared value for one degree of freedom: 3.8415 at 5%."""
    return NormalDist().inv_cdf(float(significance / 2)) ** 2


def pessimistic_error(cases: Array, correct: Array) -> Array:
    """C4.5's upper bound on a rule's error rate: exact with no errors, else Wilson's."""
    cases = np.maximum(cases, 1).astype(float)
    z = NormalDist().inv_cdf(1 - CONFIDENCE_FACTOR)
    errors = np.minimum(cases - correct + 0.5, cases)
    spread = z * np.sqrt(errors * (1 - errors / cases) + z * z / 4)
    bound = (errors + z * z / 2 + spread) / (cases + z * z)
    return np.where(correct == cases, 1 - CONFIDENCE_FACTOR ** (1 / cases), bound)


def of_rules(cases: Array, correct: Array, class_cases: Array, total: int) -> dict[str, Array]:
    """Each of `MEASURES` for each rule."""
    confidence = correct / np.maximum(cases, 1)
    return {
        "cases": cases,
        "correct": correct,
        "support": correct / total,
        "class_support": correct / class_cases,
        "confidence": confidence,
        "lift": confidence * total / class_cases,
        "chi_squared": Contingency(cases, correct, class_cases, total).chi_squared(),
    }
