"""Opening SQLite files safely, and saying plainly why SQLite refused."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from diskcarm.errors import BusyError, DiskcarmError, InputError

Mode = Literal["ro", "rw", "rwc"]
WAIT = 60.0
"""Seconds to wait for a busy database, unless told otherwise."""

OWN_PREFIX = "carm_"
"""Every table and view of ours starts with this."""


def file_uri(path: Path, mode: Mode) -> str:
    return f"{path.resolve().as_uri()}?mode={mode}"


def quote(name: str) -> str:
    """Backticks, because SQLite reads an unknown name in double quotes as a string."""
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def connect(path: Path, mode: Mode = "ro", wait: float = WAIT) -> Iterator[sa.Connection]:
    """A connection whose transactions cover DDL and reads. Only `rwc` creates the file."""
    if mode != "rwc" and not path.is_file():
        raise InputError(f"no database file {str(path)!r}; check the path")

    def open_file() -> sqlite3.Connection:
        return sqlite3.connect(file_uri(path, mode), uri=True, timeout=wait, isolation_level=None)

    engine = sa.create_engine("sqlite://", creator=open_file, poolclass=sa.NullPool)
    # A transaction that reads and then writes fails at once on a lock, so writers lock first.
    begin = "BEGIN" if mode == "ro" else "BEGIN IMMEDIATE"
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    with explained(path):
        if mode == "ro":
            undo_killed_write(path, wait)
        with engine.connect() as connection:
            yield connection


def undo_killed_write(path: Path, wait: float) -> None:
    """A read-only connection fails on a killed writer's journal; any other rolls it back."""
    if Path(f"{path.resolve()}-journal").exists():
        with closing(sqlite3.connect(file_uri(path, "rw"), uri=True, timeout=wait)) as db:
            db.execute("PRAGMA schema_version")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors about a file into ours."""
    try:
        yield
    except (sqlite3.Error, sa.exc.DBAPIError) as error:
        cause = getattr(error, "orig", error)
        raise failure(getattr(cause, "sqlite_errorcode", 0), str(cause), path) from error


def failure(code: int, message: str, path: Path) -> DiskcarmError:
    """The error for one of SQLite's result codes."""
    name = repr(str(path))
    match code & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return BusyError(f"{name} is locked by another program; try later, or raise --wait")
        case sqlite3.SQLITE_NOTADB:
            return InputError(f"{name} is not a SQLite database; check the path")
        case sqlite3.SQLITE_CORRUPT:
            return InputError(f"{name} is corrupt; restore it, or try sqlite3's .recover")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return InputError(f"{name} or its folder is read-only; write elsewhere with --store")
        case sqlite3.SQLITE_CANTOPEN:
            return InputError(f"cannot open {name}; check that its folder exists and permits it")
        case sqlite3.SQLITE_FULL:
            return DiskcarmError(f"the disk that holds {name} is full; free some space")
    return DiskcarmError(f"SQLite failed on {name}: {message}")
