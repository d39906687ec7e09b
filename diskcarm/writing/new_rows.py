"""Narrowing a SQLite source to the rows that a table of predictions lacks."""

import hashlib
from collections.abc import Sequence
from typing import Any

from diskcarm.errors import InputError
from diskcarm.sources.lookup import find_rows
from diskcarm.sources.source import ROW_ID
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import Made
from diskcarm.sqlite.tables import folded
from diskcarm.writing.case_ids import between


def lacking_from(source: SqliteSource, table: str, case_id: str) -> SqliteSource:
    """One look into the index of `table`, in the same file, for each row. `case_id` is SQL."""
    scored = OWN_PREFIX + "scored"
    # The plus drops the source's affinity, which could rule the index out.
    found = f"SELECT 1 FROM {quote(table)} AS {scored} WHERE {scored}.case_id = +{case_id}"
    return source.filtered(f"NOT EXISTS ({found})")


def outside_runs(source: SqliteSource, made: Made) -> SqliteSource:
    """Skip unread the stretches of rowids that all have a prediction.

    A high-water mark would miss a row that comes late with a lower key, or that `--where` left out.
    """
    runs = [] if made.changed else made.origin["runs"]
    scored = sum(last - first + 1 for first, last in runs)
    return source.within(between(runs)) if 2 * scored > (source.estimate_rows() or 0) else source


def row_print(source: SqliteSource, rowid: int, columns: Sequence[str]) -> dict[str, Any]:
    """Enough to tell later whether a rowid still belongs to the same row."""
    cells = repr(find_rows(source, columns, {ROW_ID: rowid})).encode()
    return {"rowid": rowid, "columns": list(columns), "digest": hashlib.sha256(cells).hexdigest()}


def check_rowids(source: SqliteSource, table: str, made: Made) -> None:
    """Where no column holds the rowid, VACUUM renumbers it, and the highest is used again."""
    then = made.origin.get("last_row")
    if not then or not folded(then["columns"]) <= folded(source.columns):
        return
    if row_print(source, then["rowid"], then["columns"]) != then:
        raise InputError(
            f"rowid {then['rowid']} of {source.description} is no longer the row that table"
            f" {table!r} has a prediction for, as after a DELETE or VACUUM; predict all rows once"
            " without --new, best with a --key"
        )
