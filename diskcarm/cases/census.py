"""What the scan notes on its way: the classes, and what each column's cells look like."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from diskcarm import values
from diskcarm.cases import reading
from diskcarm.cases.reading import Reading
from diskcarm.jit import kernel
from diskcarm.model import Array
from diskcarm.values import Label
from diskcarm.values.cells import Cells

NOT_BINARY, WHOLE, SUM, SUM_OF_SQUARES, ENTRIES = range(len(reading.FORMS), len(reading.FORMS) + 5)
"""Figures kept for a column, after its count of each form."""

_NUMBER, _CODE = reading.NUMBER, reading.CODE
_PREFERRED_TYPES = (int, float, str)


@dataclass
class Census:
    figures: Array
    """int64 [column, figure]. Forms and NOT_BINARY count labelled rows; the rest, all rows."""
    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    """Rows by the target's category."""
    labels: dict[str, Label] = field(default_factory=dict)
    """How each category is stored."""
    last_key: int | None = None
    """The highest key, if keys were read and all are integers."""

    @classmethod
    def empty(cls, columns: int) -> "Census":
        return cls(np.zeros((columns, ENTRIES + 1), np.int64))

    def note_target(self, cells: Cells) -> list[str | None]:
        """Count the classes, and return each entry's category."""
        entries = cells.entries()
        categories = [values.as_category(cell) for cell in entries]
        counts = np.bincount(cells.codes).tolist()
        for cell, category, count in zip(entries, categories, counts, strict=True):
            if category is not None:
                self.classes[category] += count
                self._note_label(category, cell if isinstance(cell, int | float) else category)
        return categories

    def _note_label(self, category: str, label: Label) -> None:
        known = self.labels.get(category, label)
        self.labels[category] = min(known, label, key=lambda it: _PREFERRED_TYPES.index(type(it)))

    def note_column(self, at: int, column: Reading, labelled: Array) -> None:
        numbers = column.numbers("number")
        counts = np.zeros((len(numbers), 2), np.int64)
        _profile(column.cells.codes, labelled, column.forms, numbers, counts, self.figures[at])

    def note_last_key(self, key: int | None) -> None:
        if key is not None:
            self.last_key = key if self.last_key is None else max(key, self.last_key)

    def __iadd__(self, other: Self) -> Self:
        self.figures += other.figures
        self.rows += other.rows
        self.classes += other.classes
        self.note_last_key(other.last_key)
        for category, label in other.labels.items():
            self._note_label(category, label)
        return self


@kernel
def _profile(
    codes: Array, labelled: Array, forms: Array, numbers: Array, counts: Array, figures: Array
) -> None:
    for row in range(len(codes)):
        counts[codes[row], labelled[row]] += 1
    figures[ENTRIES] += len(forms)
    for entry in range(len(forms)):
        cases, number = counts[entry, 1], numbers[entry]
        figures[forms[entry]] += cases
        if forms[entry] == _NUMBER or forms[entry] == _CODE:
            if number != 0 and number != 1:
                figures[NOT_BINARY] += cases
            if 0 <= number < 2.0**53 and number == int(number):
                rows = cases + counts[entry, 0]
                figures[WHOLE] += rows
                figures[SUM] += rows * int(number)
                figures[SUM_OF_SQUARES] += rows * int(number) * int(number)
