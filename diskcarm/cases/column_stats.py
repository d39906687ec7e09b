"""What the scan notes on its way: the classes, and what each column's cells look like."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from diskcarm import values
from diskcarm.cases.column_reader import rows_by_entry
from diskcarm.engine.passes import Totals
from diskcarm.jit import kernel
from diskcarm.values import Array, Label
from diskcarm.values.cells import Cells
from diskcarm.values.evidence import Evidence
from diskcarm.values.parsed import Parsed

WHOLE, SUM, SUM_OF_SQUARES, ENTRIES = range(4)
"""A column's totals. The count and sums of its whole numbers show if it only numbers the rows."""


@dataclass
class ColumnStats:
    evidence: Totals[Evidence]
    """One for each column, then one for the target."""
    totals: Array
    """int64 [column, total]"""
    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    """Rows by the text form (the category) of their target cell."""
    labels: dict[str, Label] = field(default_factory=dict)
    """The cell that stands for each of those categories, in its own type."""
    last_key: int | None = None
    """The highest key, if keys were read and all are integers."""

    @classmethod
    def empty(cls, columns: Sequence[str]) -> "ColumnStats":
        return cls(Totals(map(Evidence, columns)), np.zeros((len(columns), ENTRIES + 1), np.int64))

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
        _add_whole_numbers(column.numbers(), rows, self.totals[at])

    def note_last_key(self, key: int | None) -> None:
        if key is not None:
            self.last_key = key if self.last_key is None else max(key, self.last_key)

    def __iadd__(self, other: Self) -> Self:
        self.evidence += other.evidence
        self.totals += other.totals
        self.rows += other.rows
        self.classes += other.classes
        self.note_last_key(other.last_key)
        for category, label in other.labels.items():
            self._note_label(category, label)
        return self


def preference(label: Label) -> tuple[int, Label]:
    """A sort key that prefers 1 to 1.0 to '1' as the label of one class."""
    return (int, float, str).index(type(label)), label


@kernel
def _add_whole_numbers(numbers: Array, rows: Array, totals: Array) -> None:
    totals[ENTRIES] += len(numbers)
    for entry, number in enumerate(numbers):
        if 0 <= number < 2.0**53 and number == int(number):
            totals[WHOLE] += rows[entry]
            totals[SUM] += rows[entry] * int(number)
            totals[SUM_OF_SQUARES] += rows[entry] * int(number) * int(number)
