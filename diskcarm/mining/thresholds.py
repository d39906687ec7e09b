"""Support, confidence and class weights as integers, so that every comparison is exact."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.options.settings import Settings
from diskcarm.values import Array

FEWEST_CASES = 2
"""The least count under `--support-of class`, or a tiny class would get a rule for each case."""

WEIGHT_LIMIT = 2**52
"""The weight of all cases together stays below this, so floats hold it exactly."""


@dataclass(frozen=True)
class Thresholds:
    """What a rule of each class must reach. Class weights affect confidence, but not support."""

    min_counts: Array
    min_confidence: list[Fraction]
    weights: Array
    keep_infrequent: bool = False

    @classmethod
    def of(cls, cases: Cases, settings: Settings) -> "Thresholds":
        sizes = cases.class_cases.tolist()
        if settings.support_of == "all":
            counts = [math.ceil(settings.min_support * cases.total)] * len(sizes)
        else:
            counts = [max(math.ceil(settings.min_support * size), FEWEST_CASES) for size in sizes]
        if settings.classes:
            wanted = {cases.find_class(label) for label in settings.classes}
            counts = [count if at in wanted else cases.total + 1 for at, count in enumerate(counts)]
        weights = class_weights(cases, settings.class_weight)
        weighted, lift = (weights * cases.class_cases).tolist(), settings.min_lift or 0
        priors = [Fraction(own, sum(weighted)) for own in weighted]
        confidence = [max(settings.min_confidence, lift * prior) for prior in priors]
        return cls(np.array(counts, np.int64), confidence, weights, settings.keep_infrequent)

    @property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def frequent(self, found: Ruleitems) -> Array:
        return np.asarray(found.rules.correct >= self.min_counts[found.rules.label])

    def confident(self, label: Array, correct: Array, weighted_cases: Array) -> Array:
        ratios = np.array([share.as_integer_ratio() for share in self.min_confidence], object)
        if ratios.max() * int(weighted_cases.max(initial=1)) < 2**63:
            ratios = ratios.astype(np.int64)
        least, whole = ratios[:, 0][label], ratios[:, 1][label]
        return np.asarray(self.weights[label] * correct * whole >= least * weighted_cases, bool)

    def are_met(self, found: Ruleitems) -> Array:
        """Whether each ruleitem reaches the minimum support and confidence."""
        rules = found.rules
        supported = rules.correct > 0 if self.keep_infrequent else self.frequent(found)
        return supported & self.confident(rules.label, rules.correct, found.weighted_cases)


def class_weights(cases: Cases, asked: str | Mapping[str, float] | None) -> Array:
    """int64 [class]: whole weights in the proportions asked for, rounded to fit WEIGHT_LIMIT."""
    sizes = cases.class_cases.tolist()
    shares = [Fraction(1, size if asked == "balanced" else 1) for size in sizes]
    if isinstance(asked, Mapping):
        for label, cost in asked.items():
            if (at := cases.find_class(label)) is not None:
                shares[at] = Fraction(str(cost))
    whole = sum(share * size for share, size in zip(shares, sizes, strict=True))
    scale = min(math.lcm(*(share.denominator for share in shares)), WEIGHT_LIMIT / 2 / whole)
    weights = np.array([max(round(share * scale), 1) for share in shares], np.int64)
    return np.asarray(weights // np.gcd.reduce(weights))
