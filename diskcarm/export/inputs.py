"""What exported SQL and PMML must know of a column to read its cells as `predict` does."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from diskcarm.model import Condition, Model
from diskcarm.values import Kind
from diskcarm.values.formats import ColumnFormat, folded, small_letter
from diskcarm.values.shapes import DATES, NUMBERS, UNITS, WIDE, Shape, token

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""What `str.strip` strips."""

NUL_MARK = "\uffff"
"""Replaces NUL in a basket's items, since a database would cut the text there or refuse it."""

COMMON = 200
"""How many of a column's commonest categories a query matches exactly before it tries to trim
and respell a cell. This is only for speed."""

AMBIGUITIES = {
    "number": "has a decimal comma, which training did not show; export with --decimal ,",
    "date": "could have its day or its month first; export with --date-order dmy or mdy",
}
"""A query's error for an ambiguous cell. `predict` would decide from the column's other rows,
but a query sees one row at a time."""

_SHAPES_OF_KIND = {"text": tuple(Shape), "number": NUMBERS, "date": DATES, "items": (Shape.LIST,)}


@dataclass(frozen=True)
class Input:
    """A column, with the conditions that test it."""

    conditions: tuple[Condition, ...]
    format: ColumnFormat
    common: tuple[str, ...] = ()
    """The categories that most rows have."""
    stops: bool = True
    """Whether an ambiguous cell is an error, rather than read in the default way."""

    @property
    def name(self) -> str:
        return self.conditions[0].column

    @property
    def kind(self) -> Kind:
        return self.conditions[0].kind

    @property
    def ambiguity_error(self) -> str | None:
        """The error text to put after an ambiguous cell; None if no cell can cause that error."""
        choices = {"number": self.format.decimal, "date": self.format.date_order}
        is_open = self.stops and not self.format.literal and not choices.get(self.kind, True)
        return f' in column "{self.name}" {AMBIGUITIES[self.kind]}' if is_open else None

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The categories or items that the conditions name."""
        return tuple(sorted({str(value) for each in self.conditions for value in each.values}))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The format's other spellings of categories, if they can affect a condition."""
        named, away = set(self.named), set(map(folded, self.named))
        return {
            spelling: name
            for spelling, name in self.format.aliases.items()
            if (name in named or spelling in away) and spelling == folded(spelling)
        }

    @property
    def known(self) -> list[str]:
        """Common or named values that are read unchanged, so an exact match needs no more work."""
        names, format = dict.fromkeys((*self.common, *self.named)), self.format
        if self.kind == "items":
            return [name for name in names if format.category(name) == name]
        return [name for name in names if format.read(name, "text") == name]

    @property
    def missing(self) -> list[str]:
        """The format's missing words, less those that could not be a value of this kind anyway."""
        words = () if self.format.literal else self.format.missing
        shapes = _SHAPES_OF_KIND[self.kind]
        return [word for word in words if word == word.strip() and token(word).shape in shapes]

    @property
    def foreign_units(self) -> str:
        """The unit signs that training did not see. A number that has one is read as missing."""
        barred = set(UNITS) - set(self.format.units)
        return "".join(sign for sign in (*UNITS, *WIDE) if WIDE.get(sign, sign) in barred)

    @property
    def markers(self) -> list[float]:
        """Numbers such as -999 that mean a missing value, however they are spelt."""
        is_read = self.kind in ("text", "number") and not self.format.literal
        return sorted(self.format.markers) if is_read else []

    @property
    def as_markers(self) -> "Input":
        """This text column read as numbers, to test whether a cell is one of its `markers`."""
        test = Condition(self.name, "number", "in", tuple(self.markers))
        format = replace(self.format, missing=(), units=UNITS)
        return Input((test,), format, stops=False)


def inputs_of(model: Model, conditions: Iterable[Condition]) -> Iterator[Input]:
    by_column = defaultdict(list)
    for condition in conditions:
        by_column[condition.column].append(condition)
    for name, tests in by_column.items():
        column = model.column[name]
        counts = column.profile.counts if column.profile else ()
        ranked = sorted(zip(counts, column.format.categories, strict=False), reverse=True)
        yield Input(tuple(tests), column.format, tuple(it for _, it in ranked[:COMMON]))


def mark_nuls(item: str) -> str:
    return item.replace("\0", NUL_MARK)


def is_numeral(spelling: str) -> bool:
    """Whether a folded spelling is a number, and so also stands for 1.50 if it is 1.5."""
    return bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", spelling))


def letter_cases(small: str) -> str:
    """Every letter that `folded` turns into this one."""
    if small.isascii():
        return small + small.upper() * small.isalpha()
    return small + _capitals().get(small, "")


@cache
def _capitals() -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(128, sys.maxunicode // 8)):  # no higher letter has a case
        if not letter == letter.upper() == letter.lower() and small_letter(letter) != letter:
            found[small_letter(letter)] += letter
    return found
