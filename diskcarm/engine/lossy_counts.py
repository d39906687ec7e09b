"""Lossy counting (Manku and Motwani, 2002): the frequent keys of each class, in bounded memory."""

from typing import Self

import numpy as np

from diskcarm.engine.hashing import MISSING
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.values import Array

FEWEST_TO_FORGET = 65_536
"""Pairs that may pile up before any is forgotten."""


class LossyCounts:
    """Counts of (key, class) pairs, exact until `forget_rare` lowers them and drops those at zero.

    No count is lowered by as much as its class's `min_counts`, so a frequent key is never dropped.
    """

    def __init__(self, class_cases: Array, min_counts: Array) -> None:
        self.class_cases, self.min_counts = class_cases, min_counts
        self.pair_counts = PairCounts()
        self.kept = 0
        """How many pairs the last `forget_rare` left."""
        self._seen, self._lowered = np.zeros((2, len(class_cases)), np.int64)

    def add(self, keys: Array, labels: Array, counts: Array, seen: Array) -> None:
        """`seen` is the number of cases, in each class, that these counts come from."""
        self.pair_counts.add(keys, labels, counts)
        self._seen += seen

    def forget_rare(self) -> None:
        """Lower each class's counts in step with the share of its cases seen so far."""
        if len(self.pair_counts) <= max(2 * self.kept, FEWEST_TO_FORGET):
            return
        earned = self._seen.astype(object) * (self.min_counts - 1).astype(object)
        allowed = (earned // np.maximum(self.class_cases, 1)).astype(np.int64)
        keys, labels, counts = self.pair_counts.pairs()
        counts -= (allowed - self._lowered)[labels]
        self.pair_counts.replace(keys[counts > 0], labels[counts > 0], counts[counts > 0])
        self._lowered, self.kept = allowed, len(self.pair_counts)

    def survivors(self) -> Array:
        """The keys that may be frequent in some class, and MISSING."""
        keys, labels, counts = self.pair_counts.pairs()
        possible = counts + self._lowered[labels] >= self.min_counts[labels]
        return np.unique(np.append(keys[possible], MISSING))

    def __iadd__(self, other: Self) -> Self:
        self.pair_counts += other.pair_counts
        self._seen += other._seen
        self._lowered += other._lowered
        return self
