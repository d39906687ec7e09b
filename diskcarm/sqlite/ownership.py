"""Telling the tables that we made, and so may replace, from the user's own.

Ours carry a trigger that never fires. SQLite drops it with the table, so a table that the user
later makes under the same name, even with the same columns, is not taken for ours. A list of
names could not tell them apart.
"""

import sqlalchemy as sa

from diskcarm.sqlite.connect import OWN_PREFIX, quote


def _mark(name: str, purpose: str) -> str:
    return f"{OWN_PREFIX}made_by_{purpose}:{name}"


def remember_table(connection: sa.Connection, name: str, purpose: str) -> None:
    """Mark a table as ours, in the transaction that gives it its final name."""
    mark = quote(_mark(name, purpose))
    # The mark may have followed an earlier table that the user renamed.
    connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {mark}")
    connection.exec_driver_sql(
        f"CREATE TRIGGER {mark} AFTER UPDATE ON {quote(name)} WHEN 0 BEGIN SELECT 1; END"
    )


def made_table(connection: sa.Connection, name: str, purpose: str) -> bool:
    """Whether the table now under this name is one that we made for this purpose."""
    found = connection.exec_driver_sql(
        "SELECT 1 FROM sqlite_master "
        "WHERE type = 'trigger' AND name = ? COLLATE NOCASE AND tbl_name = ? COLLATE NOCASE",
        (_mark(name, purpose), name),
    )
    return found.first() is not None
