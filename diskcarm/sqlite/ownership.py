"""Who owns a table. We may replace only one that we made and that nobody has changed since.

Our tables carry triggers that flag any write in `carm_made`. SQLite drops them with the table, so a
table that the user later makes under the same name is not taken for ours. No trigger sees ALTER
TABLE, so `carm_made` also keeps the definition.
"""

import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from diskcarm.sqlite.connect import OWN_PREFIX, quote

Purpose = Literal["import", "predict"]
PURPOSES: tuple[Purpose, ...] = ("import", "predict")

REGISTER = OWN_PREFIX + "made"
_CREATE = f"""CREATE TABLE IF NOT EXISTS {REGISTER} (
    kind TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, changed INTEGER,
    definition TEXT, origin TEXT NOT NULL, PRIMARY KEY (kind, name)
)"""
_DEFINITION = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE"


class Made(NamedTuple):
    purpose: Purpose
    changed: bool | None
    """None for a table of release 0.1, whose trigger never fired."""
    origin: dict[str, Any]
    """Where the rows came from, as the command that made the table noted it."""


def file_origin(db: Path, file: str | Path, sheet: str | None) -> dict[str, Any]:
    """What `carm_made` notes of a file. The path is relative, so both files can move together."""
    path = Path(file).resolve()
    if not path.is_file():  # a pipe is never the same one again
        return {}
    name, now = os.path.relpath(path, db.resolve().parent), path.stat()
    return {"file": name, "sheet": sheet, "stamp": [now.st_size, now.st_mtime_ns]}


def is_same_file(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two origins name the same file and sheet, even if it was edited in between."""
    return "file" in one and all(one[part] == other.get(part) for part in ("file", "sheet"))


def mark_name(table: str, purpose: Purpose) -> str:
    """The trigger that says which command made a table."""
    return f"{OWN_PREFIX}made_by_{purpose}:{table}"


def _triggers(table: str, purpose: Purpose) -> dict[str, str]:
    return {
        "UPDATE": mark_name(table, purpose),
        "INSERT": f"{OWN_PREFIX}inserted_into:{table}",
        "DELETE": f"{OWN_PREFIX}deleted_from:{table}",
    }


def mark(connection: sa.Connection, table: str, made: Made) -> None:
    """Mark a table as ours. Call it in the transaction that gives the table its rows."""
    run = connection.exec_driver_sql
    unmark(connection, table)
    register(connection, "table", table, made.origin)
    entry = "kind = 'table' AND name = '" + table.replace("'", "''") + "'"
    run(
        f"UPDATE {REGISTER} SET definition = ?, changed = ? WHERE {entry}",
        (_definition(connection, table), made.changed),
    )
    for event, name in _triggers(table, made.purpose).items():
        run(
            f"CREATE TRIGGER {quote(name)} AFTER {event} ON {quote(table)} BEGIN"
            f" UPDATE {REGISTER} SET changed = 1 WHERE {entry} AND NOT changed; END"
        )


def unmark(connection: sa.Connection, table: str) -> None:
    """Remove our mark from a name, even if the triggers have followed a renamed table."""
    for name in {name for purpose in PURPOSES for name in _triggers(table, purpose).values()}:
        connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {quote(name)}")
    unregister(connection, "table", table)


def made_by(connection: sa.Connection, table: str) -> Made | None:
    """What is known of the table now under this name, if we made it."""
    for purpose in PURPOSES:
        on_update, *others = (
            connection.exec_driver_sql(
                "SELECT sql FROM sqlite_master WHERE type = 'trigger'"
                " AND name = ? COLLATE NOCASE AND tbl_name = ? COLLATE NOCASE",
                (name, table),
            ).scalar()
            for name in _triggers(table, purpose).values()
        )
        if on_update is None:
            continue
        if on_update.endswith("WHEN 0 BEGIN SELECT 1; END"):
            return Made(purpose, None, {})
        if not all(others) or not _definition(connection, REGISTER):
            return None
        for changed, origin in connection.exec_driver_sql(
            f"SELECT changed OR definition != ?, origin FROM {REGISTER}"
            " WHERE kind = 'table' AND name = ?",
            (_definition(connection, table), table),
        ).all():
            return Made(purpose, bool(changed), json.loads(origin))
    return None


def tables_made(connection: sa.Connection) -> dict[str, Made]:
    marked = "SELECT DISTINCT tbl_name FROM sqlite_master WHERE type = 'trigger' AND name GLOB ?"
    names = connection.exec_driver_sql(marked, (OWN_PREFIX + "*",)).scalars().all()
    return {name: made for name in names if (made := made_by(connection, name))}


def register(connection: sa.Connection, kind: str, name: str, origin: Mapping[str, Any]) -> None:
    connection.exec_driver_sql(_CREATE)
    connection.exec_driver_sql(
        f"INSERT OR REPLACE INTO {REGISTER} (kind, name, origin) VALUES (?, ?, ?)",
        (kind, name, json.dumps(origin)),
    )


def unregister(connection: sa.Connection, kind: str, name: str) -> None:
    if _definition(connection, REGISTER):
        delete = f"DELETE FROM {REGISTER} WHERE kind = ? AND name = ?"
        connection.exec_driver_sql(delete, (kind, name))


def registered(connection: sa.Connection, kind: str) -> dict[str, dict[str, Any]]:
    """The origin of each thing of this kind that we made, though it may be gone by now."""
    if not _definition(connection, REGISTER):
        return {}
    select = f"SELECT name, origin FROM {REGISTER} WHERE kind = ?"
    return {row.name: json.loads(row.origin) for row in connection.exec_driver_sql(select, (kind,))}


def note_missing_words(connection: sa.Connection, table: str, words: Sequence[str]) -> None:
    """Record the `--na` of an import. The table now holds NULL there, but raw files will not.

    The note is apart from `Made`, because a table that `import` makes belongs to the user.
    """
    unregister(connection, "missing", table)
    if words:
        note = {"words": words, "definition": _definition(connection, table)}
        register(connection, "missing", table, note)


def missing_words(db: sqlite3.Connection, table: str) -> tuple[str, ...]:
    """The `--na` of the import that made a table, unless another table has since taken its name."""
    if db.execute(_DEFINITION, [REGISTER]).fetchone():
        select = f"SELECT origin FROM {REGISTER} WHERE kind = 'missing' AND name = ?"
        for (text,) in db.execute(select, [table]).fetchall():
            note, now = json.loads(text), db.execute(_DEFINITION, [table]).fetchone()
            if now and now[0].startswith(note["definition"][:-1]):  # it may have gained columns
                return tuple(note["words"])
    return ()


def _definition(connection: sa.Connection, table: str) -> str | None:
    return connection.exec_driver_sql(_DEFINITION, (table,)).scalar()
