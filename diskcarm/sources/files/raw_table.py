"""What every file reader returns: column names, and batches of cells as the file has them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.limits import MAX_CELL_BYTES, MAX_COLUMNS
from diskcarm.sources.scanning import distinct_names
from diskcarm.values.arrow import text_array
from diskcarm.values.cells import MAX_BLOCK_ROWS

Batch = list[Any]
"""Consecutive rows, as one Arrow array a column."""

BATCH_CELLS = 2**19
BATCH_BYTES = 2**22


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without outer spaces."""
    last_line: int

    @property
    def reach(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def at(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def holds(self, pattern: str) -> bool:
        """Whether every filled cell matches."""
        return all(re.fullmatch(pattern, cell) for cell in self.cells if cell)


@dataclass
class RawTable:
    """A file whose columns are known and whose rows have not been read yet."""

    description: str
    names: Sequence[str]
    batches: Callable[[], Iterator[Batch]]
    categorical: Sequence[int] = ()
    """Places of the columns that the file itself declares to be categories."""
    verbatim: Sequence[int] = ()
    """Places of other columns that it declares to be text."""
    typed: bool = False
    """Every column has a declared type, so that no text is read as a number or a date."""
    delimiter: str = ","
    """Tells which decimal mark to expect."""
    rows: int | None = None
    notes: list[str] = field(default_factory=list)
    """Notes for the user. They are complete only once `batches` has run to its end."""
    key: tuple[str, ...] = ()
    """The columns that the file declares to identify a row."""

    def __post_init__(self) -> None:
        if not self.names:
            raise no_rows(self.description)
        if len(self.names) > MAX_COLUMNS:
            raise too_wide(self.description, len(self.names))
        given = [re.sub(r"\s*[\0\r\n]\s*", " ", name).strip() for name in self.names]
        self.names = distinct_names(given, for_sqlite=True)
        for place, (name, new) in enumerate(zip(given, self.names, strict=True), 1):
            if name and new != name:
                self.notes.append(f"the name {name!r} is taken, so column {place} is {new!r}")


def no_scratch(error: OSError) -> DiskcarmError:
    return DiskcarmError(
        f"cannot write a scratch file ({error.strerror}); free some disk space, or name"
        " another folder with --scratch"
    )


def too_wide(description: str, columns: int) -> InputError:
    return InputError(
        f"{description} has {columns:,} columns, and the limit is {MAX_COLUMNS:,};"
        " leave some out, or list them as the items of one column"
    )


def long_cell(place: str) -> InputError:
    return InputError(
        f"{place} has a cell of over {MAX_CELL_BYTES >> 20} MB, which is the limit;"
        " shorten it, or look for a quote that is not closed"
    )


def no_rows(description: str) -> InputError:
    return InputError(f"{description} is empty; give a file that holds a table")


def in_batches(rows: Iterable[Sequence[str]]) -> Iterator[Batch]:
    """Gather rows of equal length into batches."""
    held: list[Sequence[str]] = []
    size = 0
    for row in rows:
        held.append(row)
        size += len("".join(row))
        if size > BATCH_BYTES or len(held) >= min(MAX_BLOCK_ROWS, BATCH_CELLS / len(row)):
            yield [text_array(column) for column in zip(*held, strict=True)]
            held, size = [], 0
    if held:
        yield [text_array(column) for column in zip(*held, strict=True)]


def widening(columns: int) -> int:
    """How much larger a wide file's batches are, to spread the fixed cost of each column."""
    return min(1 + columns // 400, 3)


def join_batches(batches: Iterator[Batch], columns: int) -> Iterator[Batch]:
    """Join a wide file's batches into longer ones."""
    while run := list(islice(batches, widening(columns))):
        yield run[0] if len(run) == 1 else list(map(pa.chunked_array, zip(*run, strict=True)))
        del run  # or it would be held while the next is read


_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def cell_text(value: object) -> str:
    """A workbook's or JSON's value as unambiguous text: 1.234 becomes `1.2340`, not a thousand."""
    match value:
        case str():
            return value
        case float():
            text = repr(value).removesuffix(".0")
            return text + "0" if text[-4:-3] == "." and _LIKE_THOUSANDS.fullmatch(text) else text
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return str(value)
