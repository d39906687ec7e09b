"""Finding rows by their key: through an index where there is a database, else by a scan."""

import re
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from diskcarm.model import Array
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.case_id import is_numbered_through
from diskcarm.sources.scanning import row_numbers
from diskcarm.sources.sqlalchemy import DatabaseSource
from diskcarm.sources.sqlite import cursor
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.connect import quote
from diskcarm.values import Cell, as_category
from diskcarm.values.cells import MAX_BLOCK_ROWS, Cells

Key = Mapping[str, Cell]
Rows = list[tuple[Cell, ...]]

ENOUGH = 2
"""Rows, to tell one from several."""


def find_rows(source: Source, columns: Sequence[str], key: Key) -> Rows:
    """Up to two rows with the key. '7' also finds 7, since a command's arguments are all text."""
    if isinstance(source, SqliteSource):
        return _in_sqlite(source, columns, key)
    if isinstance(source, DatabaseSource) and source.query is None and ROW_ID not in key:
        return source.look_up(columns, key, ENOUGH)
    return _by_scan(source, columns, key)


def _spellings(cell: Cell) -> tuple[Cell, Cell]:
    """As given, and as the other of a number and its text."""
    if not isinstance(cell, str):
        return cell, as_category(cell)
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", cell) and -(2**63) <= int(cell) < 2**63:
        return cell, int(cell)
    # Not 1.10 as 1.1, which a text column may hold as the key of another row.
    is_real = re.fullmatch(r"-?[0-9]+\.[0-9]+", cell) and repr(float(cell)) == cell
    return cell, float(cell) if is_real else cell


def _in_sqlite(source: SqliteSource, columns: Sequence[str], key: Key) -> Rows:
    rows = quote(source.table or "") if source.query is None else "temp.carm_rows"
    terms = {name: source.rowid if name == ROW_ID else quote(name) for name in key}
    if None in terms.values():  # the rows of a view are only numbered, by a scan
        return _by_scan(source, columns, key)
    values = [spelling for cell in key.values() for spelling in _spellings(cell)]
    where = " AND ".join(f"{term} IN (?, ?)" for term in terms.values())
    select = f"SELECT {', '.join([*map(quote, columns), 'NULL'])} FROM {rows} WHERE {where}"
    with cursor.snapshot(source.path, source.wait) as db:
        _name_query(db, source)
        return [row[:-1] for row in db.execute(f"{select} LIMIT {ENOUGH}", values)]


def _name_query(db: sqlite3.Connection, source: SqliteSource) -> None:
    if source.query is not None:
        names = ", ".join(map(quote, source.columns))
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute(f"CREATE TEMP VIEW carm_rows ({names}) AS {source.query}")


def _by_scan(source: Source, columns: Sequence[str], key: Key) -> Rows:
    found: Rows = []
    with source.scan([*key, *columns], MAX_BLOCK_ROWS // 8, 1) as parts:
        first = 1
        for block in (block for part in parts for block in part):
            if is_numbered_through(source, list(key)):
                block[0] = row_numbers(first, len(block[0].codes))
                first += len(block[0].codes)
            matches = list(map(_equals, block, key.values()))
            for row in np.flatnonzero(np.logical_and.reduce(matches))[:ENOUGH]:
                wanted = block[len(key) :]
                found.append(
                    tuple(cells.entries(cells.codes[[row]].astype(int))[0] for cells in wanted)
                )
            if len(found) >= ENOUGH or (found and ROW_ID in key):
                break
    return found[:ENOUGH]


def _equals(cells: Cells, cell: Cell) -> Array:
    column, (given, other) = cells.to_array(), _spellings(cell)
    return np.asarray((column == given) | (column == other))


def tables_read(source: SqliteSource, views: bool = True) -> set[str]:
    """The tables that a scan reads, also through views and subqueries."""
    names = {source.table or ""}

    def note(action: int, table: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and table:
            names.add(table)
        return sqlite3.SQLITE_OK

    with cursor.snapshot(source.path, source.wait) as db:
        db.set_authorizer(note)
        db.execute(f"EXPLAIN {source.statement}").fetchall()
        db.set_authorizer(None)
        others = [] if views else db.execute("SELECT name FROM sqlite_master WHERE type = 'view'")
        return names - {"", *(name for (name,) in others)}
