"""The one place that decides what a column is, from all of its cells, and stores them so."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diskcarm.errors import InputError
from diskcarm.sources.files import dates
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.shapes import (
    DATES,
    FRACTIONS,
    NUMBERS,
    UNITS,
    Parsed,
    Shape,
    among,
    texts_of,
    with_texts,
)
from diskcarm.sources.files.table import text_array
from diskcarm.values import as_category
from diskcarm.values import cells as storage
from diskcarm.values.cells import Cells

Signs = Mapping[str, tuple[Shape, ...]]
"""The shapes that show a choice to be the right one."""

SHOWS_DECIMAL = {".": (Shape.POINT, Shape.COMMA_GROUPS), ",": (Shape.COMMA, Shape.POINT_GROUPS)}
EITHER = {".": Shape.POINT_EITHER, ",": Shape.COMMA_EITHER}
GAPS = Shape.MISSING, Shape.PLACEHOLDER
SHOWS_ORDER = {"dmy": (Shape.DAY_FIRST,), "mdy": (Shape.MONTH_FIRST,)}
TYPE_OF_SHAPE = {
    Shape.INTEGER: "INTEGER",
    Shape.LONG: "INTEGER",
    Shape.REAL: "REAL",
    Shape.WORD: "TEXT",
    Shape.CODE: "TEXT",
    Shape.BYTES: "BLOB",
}
"""For cells that come with a type."""

STRAY_WORDS = 2
"""So many distinct words, or a tenth of the cells, do not make numbers or dates text."""


@dataclass(frozen=True)
class ColumnType:
    declared: str
    """For CREATE TABLE. Blank for a column that is empty or has cells of several types."""
    numbers: tuple[Shape, ...] = ()
    """The shapes of text that are stored as numbers."""
    unit: int = 0
    decimal: str = "."
    date_order: str | None = None
    """None unless the column holds dates."""

    def stored(self, parsed: Parsed) -> Cells:
        """The cells that SQLite will hold."""
        cells, shapes, units = parsed
        tags, bits = cells.tags.copy(), cells.bits.copy()
        gaps = GAPS if self.numbers or self.date_order else (Shape.MISSING,)
        tags[among(shapes, gaps)] = storage.NULL
        if self.numbers:
            number = among(shapes, self.numbers) & ((units == 0) | (units == self.unit))
            tags[number] = storage.REAL if self.declared == "REAL" else storage.INTEGER
            if self.declared == "REAL":
                whole = number & ~among(shapes, FRACTIONS)
                scale = np.where(among(shapes, (EITHER[self.decimal],)), 1000.0, 1.0)
                bits = np.where(whole, (bits / scale).view(np.int64), bits)
        bits[tags > storage.REAL] = 0
        cells = cells._replace(tags=tags, bits=bits)
        if self.date_order and (spelled := among(shapes, DATES[1:])).any():
            texts = texts_of(cells).to_pylist()
            for entry in np.flatnonzero(spelled).tolist():
                texts[entry] = dates.to_iso(texts[entry], self.date_order)
            return with_texts(cells, text_array(texts))
        if self.declared == "TEXT" and (tags <= storage.REAL).any():
            texts = Cells.of(map(as_category, cells.entries()))
            return texts._replace(codes=texts.codes[cells.codes])
        if not ((tags == storage.TEXT) | (tags == storage.BLOB)).any():
            return cells._replace(offsets=np.zeros(0, np.int32), text=np.zeros(0, np.uint8))
        return cells


class Tally:
    """How many cells of a column have each unit and shape."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts = np.zeros((len(UNITS), len(Shape)), np.int64)
        self.examples: dict[int, object] = {}
        self.words: set[object] = set()
        self.open_order = False
        """Some date means two days, as 01/02/2024 does and 01/01/2024 does not."""

    def add(self, parsed: Parsed) -> None:
        cells, shapes, units = parsed
        rows = np.bincount(cells.codes, minlength=len(shapes))
        found = np.bincount(units * len(Shape) + shapes, rows, self.counts.size)
        self.counts += found.astype(np.int64).reshape(self.counts.shape)
        for shape in set(np.bincount(shapes).nonzero()[0].tolist()) - self.examples.keys():
            self.examples[shape] = cells.entries(np.flatnonzero(shapes == shape)[:1])[0]
        if len(self.words) <= STRAY_WORDS and Shape.WORD in self.examples:
            self.words.update(cells.entries(np.flatnonzero(shapes == Shape.WORD)[:50]))
        if not self.open_order and Shape.EITHER_FIRST in self.examples:
            for text in map(str, cells.entries(np.flatnonzero(shapes == Shape.EITHER_FIRST))):
                if dates.to_iso(text, "dmy") != dates.to_iso(text, "mdy"):
                    self.open_order, self.examples[Shape.EITHER_FIRST] = True, text
                    break

    def count(self, shapes: Iterable[Shape]) -> int:
        return int(self.counts[:, list(shapes)].sum())

    def example(self, shapes: Iterable[Shape]) -> str:
        return next(repr(self.examples[shape])[:60] for shape in shapes if shape in self.examples)

    @property
    def filled(self) -> int:
        return int(self.counts.sum()) - self.count(GAPS)

    def mostly(self, count: int) -> bool:
        strays = self.filled - count
        few_words = len(self.words) <= STRAY_WORDS and strays == self.count([Shape.WORD])
        return count > strays and (10 * strays <= self.filled or few_words)

    @property
    def unit(self) -> int:
        """The one unit that the numbers have. Among plain ones 5% is a stray: it may be 0.05."""
        counts = self.counts[:, list(NUMBERS)].sum(axis=1)
        found = np.flatnonzero(counts[1:]) + 1
        if len(found) != 1 or (UNITS[found[0]] == "%" and 9 * counts[0] > counts[found[0]]):
            return 0
        return int(found[0])

    def numbers(self, decimal: str | None) -> tuple[Shape, ...]:
        """The shapes to store as numbers; none if the column is text or would lose by it."""
        foreign = SHOWS_DECIMAL[","] if decimal == "." else ()
        shapes = tuple(shape for shape in NUMBERS if shape not in foreign and self.count([shape]))
        count = int(self.counts[list({0, self.unit})][:, list(shapes)].sum())
        rounds = Shape.LONG in shapes and self.count([*FRACTIONS, *EITHER.values()])
        return shapes if self.mostly(count) and not rounds and not self.count([Shape.CODE]) else ()

    def shown(self, signs: Signs) -> set[str]:
        return {choice for choice, shapes in signs.items() if self.count(shapes)}


class Judge:
    """Decides the columns of one table together, since one may show how to read another."""

    def __init__(
        self, tallies: Sequence[Tally], reading: ReadOptions, description: str, delimiter: str
    ) -> None:
        self.reading, self.description, self.delimiter = reading, description, delimiter
        self.notes: list[str] = []
        self.decimals = {
            mark for tally in tallies if tally.numbers(None) for mark in tally.shown(SHOWS_DECIMAL)
        }
        self.orders = {
            order
            for tally in tallies
            if self._is_dates(tally)
            for order in tally.shown(SHOWS_ORDER)
        }

    def decide(self, tally: Tally, as_text: bool, typed: bool) -> ColumnType:
        if typed and not as_text:
            found = {kind for shape, kind in TYPE_OF_SHAPE.items() if tally.count([shape])}
            return ColumnType(found.pop() if len(found) == 1 else "")
        if not as_text and (shapes := tally.numbers(self.reading.decimal)):
            return self._numbers(tally, shapes)
        if self._is_dates(tally):
            return ColumnType("TEXT", date_order=self._date_order(tally))
        return ColumnType("TEXT" if as_text or tally.count(list(Shape)[1:]) else "")

    def _is_dates(self, tally: Tally) -> bool:
        return tally.mostly(tally.count(DATES if self.reading.date_order == "ymd" else DATES[:-1]))

    def _numbers(self, tally: Tally, shapes: tuple[Shape, ...]) -> ColumnType:
        decimal = self.reading.decimal or self._decimal(tally)
        real = tally.count(shape for shape in shapes if shape in (*FRACTIONS, EITHER[decimal]))
        if Shape.COMMA in shapes or (decimal == "," and Shape.COMMA_EITHER in shapes):
            self._note(tally, "has decimal commas")
        elif (grouped := EITHER["," if decimal == "." else "."]) in shapes:
            self._note(tally, f"has thousands separators, as in {tally.example([grouped])}")
        if tally.unit:
            self._note(tally, f"is stored without its {UNITS[tally.unit]} sign")
        if words := tally.count([Shape.WORD]):
            example = tally.example([Shape.WORD])
            self._note(tally, f"holds numbers; kept {words:,} other as typed, such as {example}")
        return ColumnType("REAL" if real else "INTEGER", shapes, tally.unit, decimal)

    def _decimal(self, tally: Tally) -> str:
        """Shown by the column's other cells, else by the other columns, else by the delimiter."""
        open_marks = {mark for mark, shape in EITHER.items() if tally.count([shape])}
        if not open_marks:
            return "."
        signs = {mark: tally.count(shapes) for mark, shapes in SHOWS_DECIMAL.items()}
        shown = {mark for mark, count in signs.items() if 10 * count > sum(signs.values())}
        if not shown and len(open_marks) == 1:
            # A comma between fields hardly goes with one in numbers; a semicolon often does.
            usual = self.delimiter == "," or (self.delimiter != ";" and open_marks == {"."})
            shown = self.decimals | ({"."} if self.delimiter == "," else set())
            shown = shown or ({"."} if usual else set())
        if len(shown) != 1:
            raise InputError(
                f"{tally.example(EITHER.values())} in column {tally.name!r} of {self.description}"
                " could be a fraction or over a thousand; give the decimal mark with"
                " --decimal . or --decimal ,"
            )
        return shown.pop()

    def _date_order(self, tally: Tally) -> str:
        shown, given = tally.shown(SHOWS_ORDER), self.reading.date_order
        place = f"column {tally.name!r} of {self.description}"
        if len(shown) > 1 and given != "ymd":
            raise InputError(
                f"{place} has both {tally.example([Shape.DAY_FIRST])} and"
                f" {tally.example([Shape.MONTH_FIRST])}; write its dates one way, or keep them"
                " as text with --categorical"
            )
        if given in SHOWS_ORDER and shown - {given}:
            raise InputError(
                f"--date-order is {given}, but {place} has"
                f" {tally.example(SHOWS_ORDER[shown.pop()])}; give the other order, or none"
            )
        orders = {given} if given else shown or self.orders
        if tally.open_order and len(orders) != 1:
            raise InputError(
                f"{tally.example([Shape.EITHER_FIRST])} in {place} could have its day or its month"
                " first; give --date-order dmy or --date-order mdy"
            )
        order = min(orders, default="dmy")
        if tally.count(DATES[1:]):
            first = next(str(tally.examples[shape]) for shape in DATES[1:] if tally.count([shape]))
            self._note(tally, f"holds dates: {first!r} is stored as {dates.to_iso(first, order)}")
        return order

    def _note(self, tally: Tally, text: str) -> None:
        self.notes.append(f"column {tally.name!r} {text}")
