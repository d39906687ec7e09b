"""Counts of what a column's cells look like. Blocks can be added in any order."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from diskcarm.values import Array, Cell, dates
from diskcarm.values.cells import Cells
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import FIRST_UNIT, GAPS, NUMBERS, UNITS, Shape

MOST_DISTINCT = 256


class Distinct:
    """A set of cells that gives up, and sets `many`, once they are too many or too long."""

    def __init__(self) -> None:
        self.cells: set[Cell] = set()
        self.many = False

    def add(self, cells: Cells, chosen: Array) -> None:
        entries = np.flatnonzero(chosen)
        for start in range(0, len(entries), 2 * MOST_DISTINCT):
            found = cells.entries(entries[start : start + 2 * MOST_DISTINCT])
            self._update(found, many=any(len(each) > 200 for each in found if type(each) is str))
            if self.many:
                return

    def _update(self, cells: Iterable[Cell], many: bool) -> None:
        self.cells.update(cells)
        self.many |= many or len(self.cells) > MOST_DISTINCT
        if self.many:
            self.cells.clear()

    def __iadd__(self, other: Self) -> Self:
        self._update(other.cells, other.many)
        return self


class Evidence:
    def __init__(self, name: str) -> None:
        self.name = name
        self.counts = np.zeros((FIRST_UNIT + len(UNITS), len(Shape)), np.int64)
        """Rows by [style, shape]."""
        self.examples: dict[int, Cell] = {}
        """A cell of each shape."""
        self.words, self.numerals = Distinct(), Distinct()
        self.ambiguous_date: str | None = None
        """A date that can be read in two ways, as 01/02/2024 can and 01/01/2024 cannot."""
        self.padded = False
        """Some text has outer spaces."""
        self.spelt_missing = False
        """Some text, such as `?`, stands for no value."""
        self.above_one = False
        """Some number lies outside -1 to 1, so the column does not hold proportions."""

    def add(self, column: Parsed, rows: Array) -> None:
        """`rows` counts the rows that hold each entry."""
        cells, shapes = column.cells, column.shapes
        found = np.bincount(column.styles * np.uint8(len(Shape)) + shapes, rows, self.counts.size)
        found = found.astype(np.int64).reshape(self.counts.shape)
        self.counts += found
        present = set(found.nonzero()[1].tolist())
        for shape in present - self.examples.keys():
            self.examples[shape] = cells.entries(np.flatnonzero(shapes == shape)[:1])[0]
        self.padded |= column.padded is not None
        if Shape.MISSING in present and column.has_text:
            self.spelt_missing |= bool(np.diff(cells.offsets)[column.having(Shape.MISSING)].any())
        if Shape.WORD in present and not self.words.many:
            self.words.add(cells, column.having(Shape.WORD))
        if not present.isdisjoint(NUMBERS):
            self.above_one = self.above_one or bool((np.abs(column.numbers()) > 1).any())
            if not self.numerals.many:
                self.numerals.add(cells, column.among(NUMBERS))
        if Shape.EITHER_FIRST in present and not self.ambiguous_date:
            texts = map(str, cells.entries(np.flatnonzero(column.having(Shape.EITHER_FIRST))))
            self.ambiguous_date = next(filter(_is_ambiguous, texts), None)

    def __iadd__(self, other: Self) -> Self:
        self.counts += other.counts
        self.examples = other.examples | self.examples
        self.words += other.words
        self.numerals += other.numerals
        self.ambiguous_date = self.ambiguous_date or other.ambiguous_date
        self.padded |= other.padded
        self.spelt_missing |= other.spelt_missing
        self.above_one |= other.above_one
        return self

    def count(self, shapes: Iterable[Shape]) -> int:
        by_shape = self.counts.sum(axis=0).tolist()
        return sum(by_shape[shape] for shape in shapes)

    @property
    def filled(self) -> int:
        return int(self.counts.sum()) - self.count(GAPS)

    def example(self, shapes: Iterable[Shape]) -> str:
        """A cell of one of these shapes, quoted for a message."""
        return next(repr(self.examples[shape])[:60] for shape in shapes if shape in self.examples)


def _is_ambiguous(text: str) -> bool:
    return dates.to_seconds(text, "dmy") != dates.to_seconds(text, "mdy")
