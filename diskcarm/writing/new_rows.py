"""Narrowing a SQLite source to the rows that a table of predictions lacks.

A few that it has may remain, and are dropped when the rows are added.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from diskcarm.errors import InputError
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.lookup import find_rows
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import Made
from diskcarm.sqlite.tables import folded
from diskcarm.writing.case_ids import between


def outside_runs(source: SqliteSource, made: Made) -> SqliteSource | None:
    """Skip unread the stretches of rowids that all have a prediction, if that is most rows.

    A high-water mark would miss a row that comes late with a lower key, or that `--where` left out.
    """
    runs = [] if made.changed else made.origin["runs"]
    if 2 * sum(last - first + 1 for first, last in runs) <= (source.estimate_rows() or 0):
        return None
    gaps, rowid = ", ".join(f"({first}, {last})" for first, last in between(runs)), source.rowid
    rows = (
        f"SELECT rows.{rowid} FROM (VALUES {gaps}) AS gaps CROSS JOIN {source.sql_name} AS rows"
        f" ON rows.{rowid} BETWEEN gaps.column1 AND gaps.column2"
    )
    return source.filtered(f"{rowid} IN ({rows})", threaded=False)


def by_merge(source: SqliteSource, table: str) -> SqliteSource:
    """Walk the primary key, of one column, and the index of `table` side by side."""
    key = quote(source.key[0])
    # With the LIMIT, SQLite keeps the ORDER BY, and so merges instead of copying every key.
    keys = f"SELECT {key} FROM {source.sql_name} EXCEPT SELECT case_id FROM {quote(table)}"
    lacking = f"{key} IN (SELECT * FROM ({keys} ORDER BY 1 LIMIT -1))"
    if not source.is_rowid(source.key):
        lacking += f" OR {key} IS NULL"  # to be refused, not passed over
    return source.filtered(lacking, threaded=False)


def by_lookup(source: SqliteSource, table: str, case_id: str) -> SqliteSource:
    """Look into the index of `table` for each row. `case_id` is SQL."""
    scored = OWN_PREFIX + "scored"
    # The plus drops the source's affinity, which could rule the index out.
    found = f"SELECT 1 FROM {quote(table)} AS {scored} WHERE {scored}.case_id = +{case_id}"
    return source.filtered(f"NOT EXISTS ({found})")


def row_fingerprint(source: SqliteSource, rowid: int, columns: Sequence[str]) -> dict[str, Any]:
    """Enough to tell later whether a rowid still belongs to the same row."""
    cells = repr(find_rows(source, columns, {ROW_ID: rowid})).encode()
    return {"rowid": rowid, "columns": list(columns), "digest": hashlib.sha256(cells).hexdigest()}


def check_rowids(source: SqliteSource, table: str, made: Made) -> None:
    """Where no column holds the rowid, VACUUM renumbers it, and the highest is used again."""
    then = made.origin.get("last_row")
    if not then or not folded(then["columns"]) <= folded(source.columns):
        return
    if row_fingerprint(source, then["rowid"], then["columns"]) != then:
        raise InputError(
            f"rowid {then['rowid']} of {source.description} is no longer the row that table"
            f" {table!r} has a prediction for, as after a DELETE or VACUUM; predict all rows once"
            " without --new, best with a --key"
        )
