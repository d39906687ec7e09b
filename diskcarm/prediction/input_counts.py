"""What new rows hold in the columns that a model reads, counted as they are scored."""

from typing import Self

import numpy as np

from diskcarm.cases.column_reader import UNLISTED, Members, rows_by_entry
from diskcarm.engine import hashing
from diskcarm.jit import kernel
from diskcarm.model import Column
from diskcarm.values import Array, Cell
from diskcarm.values.evidence import Evidence
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import GAPS

SIZE_BINS, SIZE_SHIFT = 1_024, 49
"""Numbers are binned by the high bits of their absolute value: 8 bins for each power of two."""
_FIRST_SIZE = (int(np.float64(1).view(np.int64)) >> SIZE_SHIFT) - SIZE_BINS // 2
SIZES = (((np.arange(SIZE_BINS) + _FIRST_SIZE) * 2 + 1) << SIZE_SHIFT - 1).view(np.float64)
"""The middle of each bin."""


class InputCounts:
    """One column's rows, binned as its profile is. A basket counts once for each of its items."""

    def __init__(self, column: Column, by_interval: bool) -> None:
        """Only drift needs numbers counted `by_interval`."""
        assert column.kind
        self.column, self.kind, self.by_interval = column, column.kind, by_interval
        self.rows = self.missing = 0
        self.unreadable = 0
        """Cells that count as missing only because they could not be read."""
        self.unlisted = 0
        """Occurrences of categories that the profile does not list."""
        self.counts = np.zeros(len(column.profile.counts) if column.profile else 0, np.int64)
        self.sizes = np.zeros(SIZE_BINS * (column.kind == "number"), np.int64)
        self.examples: dict[str, Cell] = {}
        """A cell that is `missing`, one that is `unreadable`, and one that is `unlisted`."""
        self.evidence = Evidence(column.name)
        """How numbers or dates are spelt as text, which may show a decimal mark or date order."""

    def add(self, cells: Parsed, members: Members, format: ColumnFormat) -> None:
        rows = rows_by_entry(cells.cells)
        self.rows += len(cells.cells.codes)
        if self.kind in ("number", "date") and cells.has_text:
            self.evidence.add(cells.without(format.missing, format.decimal), rows)
        if not self.column.profile:
            return
        absent, entries = members.keys == hashing.MISSING, members.entries
        weights = rows if entries is None else rows.take(entries)
        if absent.any():
            at = np.flatnonzero(absent) if entries is None else entries[absent]
            self._add_missing(cells.without(format.missing, format.decimal), at, rows)
        if self.column.categorical:
            self._add_categories(members, weights, absent)
        elif self.by_interval:
            bounds = hashing.number_keys(np.array(self.column.profile.bounds, float))
            self._add_counts(np.searchsorted(bounds, members.keys[~absent]), weights[~absent])
        if self.column.profile.sizes:
            _add_sizes(members.keys, rows, self.sizes)

    def _add_missing(self, cells: Parsed, at: Array, rows: Array) -> None:
        self.missing += int(rows[at].sum())
        holds_something = ~cells.among(GAPS)[at]
        self.unreadable += int(rows[at[holds_something]].sum())
        for name, some in ("unreadable", at[holds_something]), ("missing", at[~holds_something]):
            if len(some) and name not in self.examples:
                self.examples[name] = cells.cells.entries(some[[rows[some].argmax()]])[0]

    def _add_categories(self, members: Members, weights: Array, absent: Array) -> None:
        listed = np.full(len(absent), UNLISTED) if members.listed is None else members.listed
        if self.kind == "number":
            flags = hashing.key_numbers(members.keys)
            listed = np.select([absent, flags == 0, flags == 1], [UNLISTED, 0, 1], UNLISTED)
        known = listed != UNLISTED
        self._add_counts(listed[known], weights[known])
        if len(others := np.flatnonzero(~known & ~absent)):
            self.unlisted += int(weights[others].sum())
            if "unlisted" not in self.examples:
                self.examples["unlisted"] = members.names(others[[weights[others].argmax()]])[0]

    def _add_counts(self, bins: Array, weights: Array) -> None:
        self.counts += np.bincount(bins, weights, len(self.counts)).astype(np.int64)

    def __iadd__(self, other: Self) -> Self:
        for name in "rows", "missing", "unreadable", "unlisted", "counts", "sizes":
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.evidence += other.evidence
        self.examples = other.examples | self.examples
        return self


@kernel
def _add_sizes(numbers: Array, rows: Array, sizes: Array) -> None:
    """`numbers` are keys. Zero is skipped, and so is MISSING, whose `abs` stays negative."""
    for entry in range(len(numbers)):
        size = abs(numbers[entry])
        if size > 0:
            sizes[min(max((size >> SIZE_SHIFT) - _FIRST_SIZE, 0), SIZE_BINS - 1)] += rows[entry]
