"""Writing a large table so that it appears whole or not at all.

Rows go to a hidden table in short commits, and one transaction publishes it. For as long as a job
lives it holds a lock on a file beside the database, by which later jobs tell its hidden tables
from those of a job that was killed.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from diskcarm.errors import DiskcarmError, InputError, refuse_password
from diskcarm.sqlite.connect import MOMENT, OWN_PREFIX, WAIT, connect
from diskcarm.sqlite.insert import insert_blocks
from diskcarm.sqlite.locks import TOKEN_LENGTH, locked_file, sweep_locks
from diskcarm.sqlite.tables import Columns, Existing, column_list, find_existing, keeping_references
from diskcarm.values.cells import Block

STAGING_PREFIX = OWN_PREFIX + "staging_"

Publish = Callable[[sa.Connection, str, Existing | None], None]
"""Called with the hidden table and any table that now has the name. It moves the rows or raises."""


class NewTable(NamedTuple):
    name: str
    columns: Columns
    blocks: Iterable[Block]
    publish: Publish


@contextmanager
def publishing(db: Path, tables: Sequence[NewTable], wait: float = WAIT) -> Iterator[sa.Connection]:
    """Write tables, and yield the transaction that makes them appear.

    The blocks are read on the calling thread. They must not come from an open read of `db` itself,
    whose lock would block the commits. If the caller raises, nothing is published.
    """
    with _job(db, wait) as job:
        staged = {f"{job}_{number}": table for number, table in enumerate(tables)}
        with connect(db, "rwc", wait) as connection, connection.begin():
            for hidden, table in staged.items():
                connection.exec_driver_sql(f"CREATE TABLE {hidden} {column_list(table.columns)}")
        for hidden, table in staged.items():
            insert_blocks(db, hidden, table.blocks, wait)
        with _ddl_transaction(db, wait) as connection:
            with keeping_references(connection, [table.name for table in tables]):
                for hidden, table in staged.items():
                    table.publish(connection, hidden, find_existing(connection, db, table.name))
            yield connection


def existing_table(db: Path, table: str, wait: float = WAIT) -> Existing | None:
    """The table that has this name, if any, so that a job can refuse before it does its work."""
    refuse_password("the table's name", table)
    if not table.strip() or "\0" in table or table.lower().startswith((OWN_PREFIX, "sqlite_")):
        raise InputError(
            f"a table cannot be called {table!r}; give a name that does not start with"
            f" {OWN_PREFIX} or sqlite_"
        )
    if not db.exists() and db.resolve().parent.is_dir():
        return None
    with connect(db, "ro", wait) as connection:
        return find_existing(connection, db, table)


@contextmanager
def _ddl_transaction(db: Path, wait: float) -> Iterator[sa.Connection]:
    """A transaction that drops and renames tables. The pragmas end with its connection."""
    with connect(db, "rw", wait) as connection, connection.begin():
        # Otherwise a view of the table that is being replaced makes the rename fail.
        connection.exec_driver_sql("PRAGMA legacy_alter_table = ON")
        # Otherwise some builds write zeros over every page of a dropped table.
        connection.exec_driver_sql("PRAGMA secure_delete = FAST")
        yield connection


@contextmanager
def _job(db: Path, wait: float) -> Iterator[str]:
    """Yield the prefix of this job's hidden tables. If the job fails, leave nothing of it."""
    is_new = not db.exists()
    sweep(db, wait)
    try:
        with ExitStack() as stack:
            try:
                lock = stack.enter_context(locked_file(_lock_stem(db)))
            except OSError as error:
                raise DiskcarmError(
                    f"cannot write in the folder of {str(db)!r} ({error.strerror}); write elsewhere"
                ) from error
            yield STAGING_PREFIX + lock.name[-TOKEN_LENGTH:]
    except BaseException:
        with suppress(DiskcarmError):  # what cannot be dropped now, the next job drops
            sweep(db, min(wait, 2 * MOMENT))
            if is_new:
                _remove_if_unused(db)
        raise


def _lock_stem(db: Path) -> Path:
    real = db.resolve()
    return real.with_name(f".{real.name}-{STAGING_PREFIX}")


def sweep(db: Path, wait: float = WAIT) -> int:
    """Drop the hidden tables of dead jobs, and count them. With none, no write lock is taken."""
    names: Sequence[str] = ()
    if db.is_file():
        with connect(db, "ro", wait) as connection:
            tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
            names = connection.exec_driver_sql(tables).scalars().all()
    # Look at the locks only now: a job takes its lock before it creates a table.
    live = sweep_locks(_lock_stem(db))
    staged = (re.fullmatch(STAGING_PREFIX + "([0-9a-f]+)_[0-9]+", name) for name in names)
    dead = [match[0] for match in staged if match and match[1] not in live]
    if dead:
        with _ddl_transaction(db, wait) as connection:
            for name in dead:
                connection.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")
    return len(dead)


def _remove_if_unused(db: Path) -> None:
    with connect(db, "rw", 0) as connection:
        is_empty = not connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
        if is_empty and not sweep_locks(_lock_stem(db)):
            db.unlink()
