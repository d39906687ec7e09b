"""How a column is read. A model stores this, and every way of scoring applies it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from diskcarm.values import (
    Array,
    Cell,
    Kind,
    as_category,
    as_date,
    as_items,
    as_number,
    dates,
    shapes,
)
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import Shape, token

READ_PLAIN: dict[Kind, Callable[[Cell], Any]] = {
    "text": as_category,
    "number": as_number,
    "date": as_date,
    "items": as_items,
}
TRUTH_WORDS = {"true": "1", "false": "0"}
_ORDER_OF_SHAPE: dict[int, str] = {Shape.DAY_FIRST: "dmy", Shape.MONTH_FIRST: "mdy"}
_IDLE_ZEROS = re.compile(r"(-?[0-9]+)(?:\.0*|(\.[0-9]*[1-9])0*)")


@dataclass(frozen=True)
class ColumnFormat:
    """All that is needed to read a cell, whatever source the cell comes from."""

    missing: tuple[str, ...] = ()
    """Cells that mean no value: those of `--na`, and stray words that training met."""
    units: tuple[str, ...] = shapes.UNITS
    """The units that a number may carry."""
    decimal: str | None = None
    """Says whether 1,234 is a fraction. None if training did not show it; then it is a point."""
    mixed_marks: bool = False
    """Training had numbers with both marks, so the other mark in new rows shows no change."""
    date_order: str | None = None
    """Says which day 01/02/2024 is. None if training did not show it."""
    categories: tuple[str, ...] = ()
    """The values of a text or basket column that training saw; if very many, the commonest."""
    plain: bool = True
    """Training saw only cells that `READ_PLAIN` can read, so exported SQL can be shorter."""
    literal: bool = False
    """Only plain spellings are read and text is not trimmed, as in models of JSON format 1."""

    def read(self, cell: Cell, kind: Kind) -> Any:
        """A float, a category, or a set of items; None is missing. Dates are seconds."""
        if self.literal:
            value = READ_PLAIN[kind](cell)
            is_number = kind == "text" and isinstance(cell, int | float)
            return self.category(value) if is_number and value else value
        cell = cell.strip() if isinstance(cell, str) else cell
        if self._is_missing(cell):
            return None
        if kind == "number":
            return self._number(cell)
        if kind == "date":
            return self._date(cell) if isinstance(cell, str) else None
        if kind == "text":
            return self.category(as_category(cell) or "")
        items = as_items(cell)
        return None if items is None else frozenset(map(self.category, items))

    def is_unreadable(self, cell: Cell, kind: Kind) -> bool:
        """Whether the cell holds something that is neither of its kind nor a word for missing."""
        if kind == "text" or self.read(cell, kind) is not None:
            return False
        cell = cell.strip() if isinstance(cell, str) else cell
        return not self._is_missing(cell) and not (
            type(cell) is str and token(cell).shape in shapes.GAPS
        )

    def _is_missing(self, cell: Cell) -> bool:
        if isinstance(cell, str) and (cell in self.missing or token(cell).shape == Shape.MISSING):
            return True
        if as_category(cell) is None:
            return True
        return bool(self.markers) and self._any_number(cell) in self.markers

    @cached_property
    def markers(self) -> frozenset[float]:
        """The numbers among `missing`. Any spelling of one is missing."""
        return frozenset(shapes.numbers_among(self.missing))

    def _any_number(self, cell: Cell) -> float | None:
        if not isinstance(cell, str):
            return as_number(cell)
        shape, _, value = token(cell)
        if shape not in shapes.NUMBERS:
            return None
        return value / 1000 if shape == shapes.EITHER[self.decimal or "."] else float(value)

    def _number(self, cell: Cell) -> float | None:
        is_foreign = isinstance(cell, str) and not self._styles[token(cell).style]
        return None if is_foreign else self._any_number(cell)

    @cached_property
    def _styles(self) -> Array:
        """bool [style]: whether a number in that style is readable in this column."""
        return np.array([True] * shapes.FIRST_UNIT + [unit in self.units for unit in shapes.UNITS])

    def _date(self, text: str) -> float | None:
        shape, _, seconds = token(text)
        if shape == Shape.ISO_DATE:
            return float(seconds)
        return self._spelt_date(text, shape) if shape in shapes.DATES else None

    def _spelt_date(self, text: str, shape: int) -> float | None:
        if order := self.order_of(shape):
            return dates.to_seconds(text, order)
        if shape == Shape.SHORT_YEAR_FIRST:
            return None
        seconds = dates.to_seconds(text, "dmy")
        return seconds if seconds == dates.to_seconds(text, "mdy") else None

    def order_of(self, shape: int) -> str | None:
        """The order of day, month and year in a date of this shape; None if it is unknown."""
        if self.date_order == "ymd" or shape == Shape.CLEAR_DATE:
            return "ymd"
        return self.date_order if shape == Shape.EITHER_FIRST else _ORDER_OF_SHAPE.get(shape)

    def values(self, column: Parsed, kind: Kind) -> Array:
        """`read` for each entry of a column of numbers or dates, with NaN for None."""
        if self.literal:
            return _plain_values(column, kind)
        column = column.without(self.missing, self.decimal)
        if kind == "number":
            numbers = column.numbers(self.decimal)
            if column.has_text:
                numbers[~self._styles.take(column.styles)] = np.nan
            return numbers
        seconds = np.where(column.having(Shape.ISO_DATE), column.bits, np.nan)
        if len(spelt := np.flatnonzero(column.among(shapes.DATES[1:]))):
            texts: list[Any] = column.cells.entries(spelt)
            found = map(self._spelt_date, texts, column.shapes[spelt].tolist())
            seconds[spelt] = np.array(list(found), float)
        return seconds

    def category(self, name: str) -> str:
        """The trained value that a category stands for, else the category itself."""
        return name if name in self._trained else self.aliases.get(folded(name), name)

    @cached_property
    def _trained(self) -> frozenset[str]:
        return frozenset(self.categories)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The trained value for each `folded` spelling, unless the spelling fits several."""
        own, other = defaultdict(set), defaultdict(set)
        for name in self.categories:
            own[folded(name)].add(name)
            for spelling in _other_spellings(name):
                other[spelling].add(name)
        return {key: min(names) for key, names in (other | own).items() if len(names) == 1}

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the fields without the cached properties."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


LITERAL = ColumnFormat(literal=True)


def folded(name: str) -> str:
    """A category without its letter case, its outer spaces, and the zeros that end 7.50 or 7.0."""
    name = name.strip()
    if name[-1:] in ("0", ".") and (number := _IDLE_ZEROS.fullmatch(name)):
        return number[1] + (number[2] or "")
    return name.lower() if name.isascii() else "".join(map(small_letter, name))


def small_letter(letter: str) -> str:
    """The letter in lower case, if that is one letter of as many bytes, as exported SQL needs."""
    small = letter.upper().lower()
    sizes = {len(each.encode(errors="replace")) for each in (small, letter)}
    return small if len(small) == len(sizes) == 1 else letter


def _other_spellings(name: str) -> Iterator[str]:
    """What other programs make of a value: STRASSE of Straße, 1 of True, and 7 of 007."""
    yield folded(name.upper())
    for pair in TRUTH_WORDS.items():
        if name.lower() in pair:
            yield from pair
    if (number := as_number(name)) is not None:
        is_whole = len(name) < 30 and name.strip().lstrip("+-").isdecimal()
        yield str(int(name)) if is_whole else as_category(number) or ""


def _plain_values(column: Parsed, kind: Kind) -> Array:
    if column.padded:
        return np.array(list(map(READ_PLAIN[kind], column.padded.entries())), float)
    if kind == "date":
        return np.where(column.having(Shape.ISO_DATE), column.bits, np.nan)
    is_plain = column.among(shapes.PLAIN_NUMBERS) & (column.styles == shapes.BARE)
    return np.where(is_plain, column.numbers(), np.nan)
