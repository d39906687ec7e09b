"""What the scan notes on its way: the classes, and what each column's cells look like."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from diskcarm import values
from diskcarm.cases.column_reader import rows_by_entry
from diskcarm.jit import kernel
from diskcarm.values import Array, Label
from diskcarm.values.cells import Cells
from diskcarm.values.evidence import Evidence
from diskcarm.values.parsed import Parsed

WHOLE, SUM, SUM_OF_SQUARES, ENTRIES = range(4)
"""Figures kept for a column. The first three, of its whole numbers, show if it numbers the rows."""


@dataclass
class ColumnStats:
    evidence: list[Evidence]
    """Of each column, and last of the target."""
    figures: Array
    """int64 [column, figure]"""
    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    """Rows by the target's cell, as a category."""
    labels: dict[str, Label] = field(default_factory=dict)
    """How each such category is stored."""
    last_key: int | None = None
    """The highest key, if keys were read and all are integers."""

    @classmethod
    def empty(cls, columns: Sequence[str]) -> "ColumnStats":
        return cls(list(map(Evidence, columns)), np.zeros((len(columns), ENTRIES + 1), np.int64))

    def note_target(self, cells: Cells) -> list[str | None]:
        """Count the classes, and return each entry's category."""
        entries = cells.entries()
        categories = [values.as_category(cell) for cell in entries]
        counts = rows_by_entry(cells).tolist()
        for cell, category, count in zip(entries, categories, counts, strict=True):
            if category is not None:
                self.classes[category] += count
                self._note_label(category, cell if isinstance(cell, int | float) else category)
        return categories

    def _note_label(self, category: str, label: Label) -> None:
        self.labels[category] = min(self.labels.get(category, label), label, key=preference)

    def note_column(self, at: int, column: Parsed) -> None:
        rows = rows_by_entry(column.cells)
        self.evidence[at].add(column, rows)
        _add_whole_numbers(column.numbers(), rows, self.figures[at])

    def note_last_key(self, key: int | None) -> None:
        if key is not None:
            self.last_key = key if self.last_key is None else max(key, self.last_key)

    def __iadd__(self, other: Self) -> Self:
        for evidence, more in zip(self.evidence, other.evidence, strict=True):
            evidence += more
        self.figures += other.figures
        self.rows += other.rows
        self.classes += other.classes
        self.note_last_key(other.last_key)
        for category, label in other.labels.items():
            self._note_label(category, label)
        return self


def preference(label: Label) -> tuple[int, Label]:
    """Sorts the ways in which one class is stored. The first stands for them all."""
    return (int, float, str).index(type(label)), label


@kernel
def _add_whole_numbers(numbers: Array, rows: Array, figures: Array) -> None:
    figures[ENTRIES] += len(numbers)
    for entry, number in enumerate(numbers):
        if 0 <= number < 2.0**53 and number == int(number):
            figures[WHOLE] += rows[entry]
            figures[SUM] += rows[entry] * int(number)
            figures[SUM_OF_SQUARES] += rows[entry] * int(number) * int(number)
