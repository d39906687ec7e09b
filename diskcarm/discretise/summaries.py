"""Class counts per value of a column, in bounded memory, whatever the order of the rows."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from diskcarm.cases.column_reader import Members
from diskcarm.engine.hashing import MISSING
from diskcarm.engine.lossy_counts import LossyCounts
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.searching import among
from diskcarm.errors import DiskcarmError
from diskcarm.values import Array

EXACT_VALUES = 65_536
EXACT_PAIRS = 400_000
"""The most (value, class) pairs in a summary. This binds before EXACT_VALUES with many classes."""

EXACT_CATEGORIES = 4_096
"""Past this many categories, a column keeps only those that can be frequent."""
EXACT_CHARACTERS = 2**21
"""Likewise past this many characters in all its categories."""
CHARACTERS_A_PAIR = 20
"""How much text a summary may hold, for each pair that it has room for."""


@dataclass
class NumberSummary:
    """Exact up to `most` distinct values. Past that, values are rounded up on a binary grid.

    The grid is the finest that fits the whole column, so the order of rows cannot change it.
    """

    most: int = EXACT_VALUES
    pair_counts: PairCounts = field(default_factory=PairCounts)
    dropped_bits: int = 0
    _size_after_shrink: int = 0

    def add(self, keys: Array, labels: Array, counts: Array) -> None:
        self.pair_counts.add(self._rounded(keys), labels, counts)
        if len(self.pair_counts) > max(self.most, self._size_after_shrink) * 5 // 4:
            self.shrink()

    def _rounded(self, keys: Array) -> Array:
        low_bits = (1 << self.dropped_bits) - 1
        return (keys + low_bits) & ~low_bits if low_bits else keys

    def shrink(self) -> None:
        """Coarsen the grid until the summary is within its bounds."""
        if len(self.pair_counts) > self.most:
            keys = np.sort(self.pair_counts.pairs()[0])
            below = keys[keys != MISSING] - 1
            # Two neighbours merge once the highest bit in which they differ is dropped.
            differences = (below[1:] ^ below[:-1]).view(np.uint64)
            if np.count_nonzero(differences) >= self.most:
                self._coarsen(int(np.partition(differences, -self.most)[-self.most]).bit_length())
        while len(self.pair_counts) > EXACT_PAIRS:
            self._coarsen(self.dropped_bits + 1)
        self._size_after_shrink = len(self.pair_counts)

    def _coarsen(self, dropped_bits: int) -> None:
        if dropped_bits > self.dropped_bits:
            self.dropped_bits = dropped_bits
            keys, labels, counts = self.pair_counts.pairs()
            self.pair_counts.replace(self._rounded(keys), labels, counts)

    def __iadd__(self, other: Self) -> Self:
        self._coarsen(other.dropped_bits)
        self.add(*other.pair_counts.pairs())
        return self


class CategorySummary(LossyCounts):
    """Exact for a column of few categories. Otherwise it `overflowed`, and forgets the rare ones.

    A second pass then counts `only` the survivors, exactly.
    """

    def __init__(
        self,
        column: str,
        class_cases: Array,
        min_counts: Array,
        most_pairs: int,
        only: Array | None = None,
    ) -> None:
        super().__init__(class_cases, min_counts)
        self.column, self.most_pairs, self.only = column, most_pairs, only
        self.names: dict[int, str | float] = {}
        self.overflowed = False
        self.twins: set[str] = set()
        """Rare categories that were not counted, and differ from a frequent one only in case."""

    def add_members(
        self, members: Members, at: Array, labels: Array, counts: Array, seen: Array
    ) -> None:
        """Count the members at these places, which come from `seen` cases of each class."""
        keys = members.keys[at]
        if self.only is not None:
            wanted = np.flatnonzero(among(keys, self.only))
            at, keys, labels, counts = at[wanted], keys[wanted], labels[wanted], counts[wanted]
        before = len(self.pair_counts)
        self.add(keys, labels, counts, seen)
        if len(self.pair_counts) > before and not self.overflowed:
            self._note_names(members, at, keys)
        if self.overflowed:
            self.forget_rare()
        if self.kept > self.most_pairs:
            raise DiskcarmError(
                f"too many values of {self.column!r} could be frequent to count them within "
                "--memory; raise --min-support or --memory, or --ignore the column"
            )

    def _note_names(self, members: Members, at: Array, keys: Array) -> None:
        named = np.sort(np.array([MISSING, *self.names], np.int64))
        unnamed = np.flatnonzero(~among(keys, named))
        new, first = np.unique(keys[unnamed], return_index=True)
        if not self._check_overflow(len(self.names) + len(new)):
            self.names.update(zip(new.tolist(), members.names(at[unnamed[first]]), strict=True))
            self._check_overflow(len(self.names))

    def _check_overflow(self, categories: int) -> bool:
        characters = sum(len(name) for name in self.names.values() if isinstance(name, str))
        if self.only is None:
            self.overflowed |= categories > EXACT_CATEGORIES or characters > EXACT_CHARACTERS
        elif characters > max(self.most_pairs * CHARACTERS_A_PAIR, EXACT_CHARACTERS):
            raise DiskcarmError(
                f"the frequent values of {self.column!r} are too long to hold within --memory; "
                "--ignore the column, or raise --min-support or --memory"
            )
        if self.overflowed:
            self.names.clear()
        return self.overflowed

    def frequent(self) -> list[str]:
        """The categories that have the minimum support of some class."""
        keys, labels, counts = self.pair_counts.pairs()
        found = set(keys[counts >= self.min_counts[labels]].tolist()) - {MISSING}
        return sorted(str(self.names[key]) for key in found)

    def __iadd__(self, other: Self) -> Self:
        super().__iadd__(other)
        self.names |= other.names
        self.overflowed |= other.overflowed
        self._check_overflow(len(self.names))
        return self


Summary = NumberSummary | CategorySummary
