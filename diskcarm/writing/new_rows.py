"""Narrowing a SQLite source to the rows that have no prediction yet, for `predict --new`.

A few rows that have one may remain. They are dropped when the new predictions are added.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from diskcarm.errors import InputError, absent_names
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.lookup import find_rows
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import Made
from diskcarm.writing.case_ids import between


def outside_runs(source: SqliteSource, made: Made) -> SqliteSource | None:
    """Leave out the runs of rowids that have predictions. None unless those hold most rows.

    Keeping only the highest rowid would miss a late row with a lower key, or one that `--where`
    left out.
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
    """Find the new rows by merging the one-column primary key with the index of `table`."""
    key = quote(source.key[0])
    # With the LIMIT, SQLite keeps the ORDER BY, and so merges instead of copying every key.
    keys = f"SELECT {key} FROM {source.sql_name} EXCEPT SELECT case_id FROM {quote(table)}"
    lacking = f"{key} IN (SELECT * FROM ({keys} ORDER BY 1 LIMIT -1))"
    if not source.is_rowid(source.key):
        lacking += f" OR {key} IS NULL"  # so that a NULL key raises an error later
    return source.filtered(lacking, threaded=False)


def by_lookup(source: SqliteSource, table: str, case_id: str) -> SqliteSource:
    """Find the new rows by looking each up in the index of `table`. `case_id` is SQL."""
    scored = OWN_PREFIX + "scored"
    # The plus drops the source's affinity, which could rule the index out.
    found = f"SELECT 1 FROM {quote(table)} AS {scored} WHERE {scored}.case_id = +{case_id}"
    return source.filtered(f"NOT EXISTS ({found})")


def row_fingerprint(source: SqliteSource, rowid: int, columns: Sequence[str]) -> dict[str, Any]:
    """A digest of a row, to check later that its rowid still belongs to it."""
    cells = repr(find_rows(source, columns, {ROW_ID: rowid})).encode()
    return {"rowid": rowid, "columns": list(columns), "digest": hashlib.sha256(cells).hexdigest()}


def check_rowids(source: SqliteSource, table: str, made: Made) -> None:
    """Raise if rowids have moved: VACUUM renumbers them, and a deleted highest one is reused."""
    then = made.origin.get("last_row")
    if not then or absent_names(then["columns"], source.columns):
        return
    if row_fingerprint(source, then["rowid"], then["columns"]) != then:
        raise InputError(
            f"rowid {then['rowid']} of {source.description} is no longer the row that table"
            f" {table!r} has a prediction for, as after a DELETE or VACUUM; predict all rows once"
            " without --new, best with a --key"
        )
