"""How a file's column is stored in SQLite: as numbers or ISO dates if that loses nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from diskcarm.values import Kind, as_category, dates
from diskcarm.values.arrow import text_array, texts_of, with_texts
from diskcarm.values.cells import BLOB, INTEGER, NO_TEXT, NULL, REAL, TEXT, Cells
from diskcarm.values.conventions import Hints
from diskcarm.values.evidence import Evidence
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.inference import Inferred, mostly_numbers, unit_of
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import DATES, EITHER, FLOATS, GAPS, NUMBERS, Shape, token

TYPE_OF_TAG = {INTEGER: "INTEGER", REAL: "REAL", TEXT: "TEXT", BLOB: "BLOB"}


@dataclass(frozen=True)
class ColumnType:
    declared: str
    """For CREATE TABLE. Blank for a column that is empty or has cells of several types."""
    kind: Kind = "text"
    """What its cells are stored as; `text` keeps them as they are typed."""
    format: ColumnFormat = field(default_factory=ColumnFormat)

    @classmethod
    def of_tags(cls, tags: set[int]) -> "ColumnType":
        """The type of a column whose cells already have storage classes, as Parquet's do."""
        found = {TYPE_OF_TAG[tag] for tag in tags - {NULL}}
        return cls(found.pop() if len(found) == 1 else "")

    @classmethod
    def of(cls, column: Evidence, inferred: Inferred, hints: Hints, as_text: bool) -> "ColumnType":
        kind, format, _ = inferred
        if kind == "date":
            return cls("TEXT", kind, format)
        if not as_text and kind == "number" and _keeps_its_digits(column):
            real = column.count([*FLOATS, EITHER[format.decimal or "."]])
            return cls("REAL" if real else "INTEGER", kind, format)
        if not as_text and mostly_numbers(column, hints) and _are_plain_integers(column):
            return cls("INTEGER")  # SQLite converts 7 and leaves words alone
        return cls("TEXT" if as_text or column.count(list(Shape)[1:]) else "")

    def stored(self, column: Parsed) -> Cells:
        """The cells that SQLite will hold. One that the format cannot read stays as typed."""
        cells = column.cells
        tags, bits = cells.tags.copy(), cells.bits
        if self.kind == "number":
            markers = [word for word in self.format.missing if token(word).shape in NUMBERS]
            column = column.without(markers, self.format.decimal)
            numbers = self.format.values(column, "number")
            read = ~np.isnan(numbers) & (column.shapes != Shape.TRUTH)
            is_real = self.declared == "REAL"
            tags[read] = REAL if is_real else INTEGER
            bits = np.where(read, numbers.view(np.int64) if is_real else column.bits, 0)
        tags[column.among((Shape.MISSING,) if self.kind == "text" else GAPS)] = NULL
        cells = cells._replace(tags=tags, bits=np.where(tags > REAL, 0, bits))
        if self.kind == "date" and (spelt := column.among(DATES[1:])).any():
            texts = texts_of(cells).to_pylist()
            for entry in np.flatnonzero(spelt).tolist():
                texts[entry] = self._iso(texts[entry], int(column.shapes[entry]))
            return with_texts(cells, text_array(texts))
        if self.declared == "TEXT" and (tags <= REAL).any():
            texts = Cells.of(map(as_category, cells.entries()))
            return texts._replace(codes=texts.codes[cells.codes])
        if not ((tags == TEXT) | (tags == BLOB)).any():
            return Cells(*cells[:3], *NO_TEXT)
        return cells

    def _iso(self, text: str, shape: int) -> str:
        order = self.format.order_of(shape) or ("dmy" if shape == Shape.EITHER_FIRST else None)
        return dates.to_iso(text, order) if order else text

    def notes(self, column: Evidence) -> Iterator[str]:
        """Tell the user how the stored cells differ from those in the file."""
        about, decimal = f"column {column.name!r}", self.format.decimal or "."
        if self.kind == "number":
            if column.count([Shape.COMMA, *([Shape.COMMA_EITHER] if decimal == "," else [])]):
                yield f"{about} has decimal commas"
            elif column.count(grouped := [EITHER["," if decimal == "." else "."]]):
                yield f"{about} has thousands separators, as in {column.example(grouped)}"
            if unit := unit_of(column):
                yield f"{about} is stored without its {unit} sign"
        elif self.kind == "date":
            for shape in [shape for shape in DATES[1:] if column.count([shape])][:1]:
                text = str(column.examples[shape])
                yield f"{about} holds dates: {text!r} is stored as {self._iso(text, shape)}"


def _keeps_its_digits(column: Evidence) -> bool:
    rounds = column.count([Shape.LONG]) and column.count([*FLOATS, *EITHER.values()])
    return bool(column.count(NUMBERS[1:])) and not rounds and not column.count([Shape.CODE])


def _are_plain_integers(column: Evidence) -> bool:
    texts = list(map(str, column.numerals.cells))
    return bool(texts) and all(
        token(text).shape in (Shape.INTEGER, Shape.LONG) and str(token(text).value) == text
        for text in texts
    )
