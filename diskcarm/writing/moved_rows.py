"""Deleting predictions whose `case_id` is a row's position, when an import moves the rows."""

from typing import Any

import sqlalchemy as sa

from diskcarm.errors import InputError, fold_name, fold_names
from diskcarm.progress import log
from diskcarm.sqlite.connect import quote
from diskcarm.sqlite.ownership import Made, is_same_file, mark, tables_made, unmark
from diskcarm.sqlite.tables import Existing, columns_of, rowid_name


def drop_stale_predictions(
    connection: sa.Connection, hidden: str, table: str, old: Existing | None, file: dict[str, Any]
) -> None:
    """Call before the rows of `file`, now in the hidden table, replace those of `table`."""
    run, columns = connection.exec_driver_sql, list(columns_of(connection, hidden))
    for name, made in tables_made(connection).items():
        untracked = made.changed is None and made.purpose == "predict" and old is not None
        if not untracked and not _is_keyed_by_position(made, table, columns, file):
            continue
        stays = _same_row_sql(hidden, columns, old, made.origin.get("target", "")) if old else "0"
        stale = f"FROM {quote(name)} AS prediction WHERE NOT {stays}"
        if not run(f"SELECT 1 {stale} LIMIT 1").first():
            continue
        if untracked:
            advice = "if the case_id of table %r is the rowid of %r, predict again: rows have moved"
            log.warning(advice, name, table)
            continue
        if made.changed:
            raise InputError(
                f"table {name!r} holds changes of yours, and its case_id is the place of a row in"
                f" {table!r}, which the file would give to another row; keep the rows in their"
                f" order, or rename {name!r}"
            )
        unmark(connection, name)
        deleted = run(f"DELETE {stale}").rowcount
        mark(connection, name, made._replace(origin=made.origin | {"runs": [], "last_row": None}))
        log.warning(
            "deleted %s of the predictions in table %r, whose case_id would now be another row of"
            " %r; predict again, with a --key that stays with its row",
            f"{deleted:,}",
            name,
            table,
        )


def _is_keyed_by_position(made: Made, table: str, columns: list[str], file: dict[str, Any]) -> bool:
    """Whether the ids are rowids of `table` or row numbers of the file before it changed.

    A rowid that the file has as a column stays with its row, and does not count.
    """
    origin = made.origin
    if not origin.get("by_rowid") or fold_name(origin["key"]) in fold_names(columns):
        return False
    of_earlier_file = is_same_file(origin, file) and origin["stamp"] != file["stamp"]
    return of_earlier_file or fold_name(origin.get("table", "")) == fold_name(table)


def _same_row_sql(hidden: str, columns: list[str], old: Existing, target: str) -> str:
    """SQL for whether a prediction's id still leads to the same row, apart from its target."""
    shared = fold_names(columns) - {fold_name(target)}
    names = [quote(name) for name in old.columns if fold_name(name) in shared]
    was_at, is_at = rowid_name(old.columns), rowid_name(columns)
    if not (names and was_at and is_at):
        return "0"
    before, after = (
        ", ".join(f"{side}.{name} COLLATE BINARY" for name in names) for side in ("old", "new")
    )
    return (
        f"EXISTS (SELECT 1 FROM {quote(old.name)} AS old, {hidden} AS new"
        f" WHERE old.{was_at} = prediction.case_id AND new.{is_at} = prediction.case_id"
        f" AND (({before}) IS ({after})) = 1)"
    )
