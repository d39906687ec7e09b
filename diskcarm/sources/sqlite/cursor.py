"""Reading SQLite through Python's own module: for its schema, and where the fast scan cannot."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.scanning import BLOCK_BYTES, Blocks, check_size
from diskcarm.sqlite.connect import failure
from diskcarm.values import Cell
from diskcarm.values.cells import Cells

MAX_ROW_BYTES = 4 * MAX_CELL_BYTES


class Select(NamedTuple):
    """A SELECT of `width` columns. Those at `places` are read, and are called `names`."""

    sql: str
    width: int
    places: Sequence[int]
    names: Sequence[str]
    description: str

    def check_width(self, width: int) -> None:
        if width != self.width:
            raise DiskcarmError(f"the columns of {self.description} changed meanwhile; try again")

    def failure(self, code: int, message: str, path: Path) -> DiskcarmError:
        if code == sqlite3.SQLITE_TOOBIG:
            return InputError(
                f"{self.description} has a row of over {MAX_ROW_BYTES // 2**20} MB;"
                " leave its bulky columns out with --ignore or --query"
            )
        return _read_error(self.description, code, message, path)


def _read_error(description: str, code: int, message: str, path: Path) -> DiskcarmError:
    """The error for a result code. A fault in the SQL is the user's, and so an `InputError`."""
    if code & 0xFF in (sqlite3.SQLITE_OK, sqlite3.SQLITE_ERROR):
        return InputError(f"cannot read {description}: {message}")
    return failure(code, message, path)


@contextmanager
def users_sql(description: str, path: Path, before: str = "", advice: str = "") -> Iterator[None]:
    """Report a fault in the user's SQL, with these words around SQLite's message."""
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        code = getattr(error, "sqlite_errorcode", 0)
        raise _read_error(description, code, f"{before}{error}{advice}", path) from error


def blocks(db: sqlite3.Connection, path: Path, select: Select, block_rows: int) -> Blocks:
    """Run a statement to its end."""
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
    try:
        with closing(db.execute(select.sql)) as cursor:
            select.check_width(len(cursor.description))
            while rows := _fetch(cursor, block_rows):
                yield [
                    check_size(Cells.of(row[place] for row in rows), name, select.description)
                    for place, name in zip(select.places, select.names, strict=True)
                ]
    except sqlite3.Error as error:
        raise select.failure(getattr(error, "sqlite_errorcode", 0), str(error), path) from error


def _fetch(cursor: sqlite3.Cursor, most: int) -> list[tuple[Cell, ...]]:
    rows, size = [], 0
    for row in cursor:
        rows.append(row)
        size += sum(len(cell) + 8 if isinstance(cell, str | bytes) else 8 for cell in row)
        if len(rows) == most or size >= BLOCK_BYTES:
            break
    return rows
