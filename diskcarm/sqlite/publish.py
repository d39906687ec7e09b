"""Writing a large table so that it appears whole or not at all.

Rows go to a hidden table in short commits, and one transaction publishes it. For as long as a job
lives it holds a lock on a file beside the database, by which later jobs tell its hidden tables
from those of a job that was killed.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import sqlalchemy as sa

from diskcarm.errors import DiskcarmError, InputError, find_name
from diskcarm.progress import log
from diskcarm.sqlite.connect import MOMENT, OWN_PREFIX, WAIT, connect, quote
from diskcarm.sqlite.insert import insert_blocks
from diskcarm.sqlite.locks import TOKEN_LENGTH, claimed, sweep_claims
from diskcarm.values.cells import Block

IfExists = Literal["fail", "replace", "append"]
OnPublish = Callable[[sa.Connection], None]
IsOurs = Callable[[sa.Connection, str], bool]
"""Whether an existing table may be replaced although `if_exists` is "fail"."""

STAGING_PREFIX = OWN_PREFIX + "staging_"


class NewTable(NamedTuple):
    name: str
    columns: Sequence[tuple[str, str]]
    """Names and declared types."""
    blocks: Iterable[Block]


def write_table(
    db: Path,
    table: str,
    columns: Sequence[tuple[str, str]],
    blocks: Iterable[Block],
    *,
    if_exists: IfExists = "fail",
    wait: float = WAIT,
    is_ours: IsOurs | None = None,
    on_publish: OnPublish | None = None,
) -> int:
    """Write one table, and return the number of rows written. See `publishing`."""
    new = [NewTable(table, columns, blocks)]
    with publishing(db, new, if_exists, wait, is_ours) as (connection, rows):
        if on_publish:
            on_publish(connection)
    return rows[0]


@contextmanager
def publishing(
    db: Path,
    tables: Sequence[NewTable],
    if_exists: IfExists = "fail",
    wait: float = WAIT,
    is_ours: IsOurs | None = None,
) -> Iterator[tuple[sa.Connection, list[int]]]:
    """Write tables, and yield the transaction that makes them appear, and the rows of each.

    Blocks are drawn on the calling thread, and must not come from an open read of `db` itself,
    which in rollback mode would block the commits. If the caller raises, nothing is published.
    """
    for table in tables:
        check_destination(db, table.name, if_exists, wait, is_ours)
    with _job(db, wait) as job:
        staged = {f"{job}_{number}": table for number, table in enumerate(tables)}
        with connect(db, "rwc", wait) as connection, connection.begin():
            for hidden, table in staged.items():
                columns = ", ".join(f"{quote(name)} {kind}".strip() for name, kind in table.columns)
                connection.exec_driver_sql(f"CREATE TABLE {hidden} ({columns})")
        rows = [insert_blocks(db, hidden, table.blocks, wait) for hidden, table in staged.items()]
        with _changing(db, wait) as connection:
            for hidden, table in staged.items():
                existing = _existing_columns(connection, db, table.name, if_exists, is_ours)
                if existing and if_exists == "append":
                    _append(connection, hidden, table, existing)
                else:
                    _replace(connection, hidden, table)
            yield connection, rows


def check_destination(
    db: Path, table: str, if_exists: str, wait: float = WAIT, is_ours: IsOurs | None = None
) -> dict[str, str]:
    """Refuse early what publishing would refuse. Give an existing table's columns and types."""
    if if_exists not in ("fail", "replace", "append"):
        raise InputError(f"if_exists is {if_exists!r}; choose from 'fail', 'replace', 'append'")
    if not table.strip() or "\0" in table or table.lower().startswith((OWN_PREFIX, "sqlite_")):
        raise InputError(
            f"a table cannot be called {table!r}; give a name that does not start with"
            f" {OWN_PREFIX} or sqlite_"
        )
    if not db.exists() and db.resolve().parent.is_dir():
        return {}
    with connect(db, "ro", wait) as connection:
        return _existing_columns(connection, db, table, if_exists, is_ours)


def _existing_columns(
    connection: sa.Connection, db: Path, table: str, if_exists: str, is_ours: IsOurs | None
) -> dict[str, str]:
    kind = connection.exec_driver_sql(
        "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'",
        (table,),
    ).scalar()
    if kind not in (None, "table"):
        raise InputError(f"{table!r} is the name of a {kind} in {str(db)!r}; give another name")
    if kind and if_exists == "fail" and not (is_ours and is_ours(connection, table)):
        raise InputError(
            f"table {table!r} already exists in {str(db)!r}; give --replace or --append,"
            " or another name"
        )
    columns = connection.exec_driver_sql("SELECT name, type FROM pragma_table_info(?)", (table,))
    return {column.name: column.type for column in columns}


@contextmanager
def _changing(db: Path, wait: float) -> Iterator[sa.Connection]:
    """A transaction that drops and renames tables. The pragmas end with its connection."""
    with connect(db, "rw", wait) as connection, connection.begin():
        # Otherwise a view of the table that is being replaced makes the rename fail.
        connection.exec_driver_sql("PRAGMA legacy_alter_table = ON")
        # Otherwise some builds write zeros over every page of a dropped table.
        connection.exec_driver_sql("PRAGMA secure_delete = FAST")
        yield connection


def _append(
    connection: sa.Connection, hidden: str, table: NewTable, existing: dict[str, str]
) -> None:
    run, name, place = connection.exec_driver_sql, quote(table.name), f"table {table.name!r}"
    targets = [quote(find_name(new, existing, "column", place)) for new, _ in table.columns]
    try:
        run(f"INSERT OR ABORT INTO {name} ({', '.join(targets)}) SELECT * FROM {hidden}")
    except sa.exc.IntegrityError as error:
        raise InputError(f"{place} refuses the new rows ({error.orig}); mend them") from error
    run(f"DROP TABLE {hidden}")


def _replace(connection: sa.Connection, hidden: str, table: NewTable) -> None:
    run, name = connection.exec_driver_sql, quote(table.name)
    attached = run(
        "SELECT type, name, sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE"
        " AND type IN ('index', 'trigger') AND sql IS NOT NULL",
        (table.name,),
    ).all()
    run(f"DROP TABLE IF EXISTS {name}")
    run(f"ALTER TABLE {hidden} RENAME TO {name}")
    for kind, its_name, sql in attached:
        try:
            run(sql)
        except sa.exc.DBAPIError as error:
            if "no such column" not in str(error.orig) and "UNIQUE" not in str(error.orig):
                raise
            log.warning("dropped %s %r, which the new rows do not fit", kind, its_name)


@contextmanager
def _job(db: Path, wait: float) -> Iterator[str]:
    """Yield the prefix of this job's hidden tables. If the job fails, leave nothing of it."""
    is_new = not db.exists()
    sweep(db, wait)
    try:
        with ExitStack() as stack:
            try:
                lock = stack.enter_context(claimed(_lock_stem(db)))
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
    # After the names, since a job locks before it creates a table.
    live = sweep_claims(_lock_stem(db))
    staged = (re.fullmatch(STAGING_PREFIX + "([0-9a-f]+)_[0-9]+", name) for name in names)
    dead = [match[0] for match in staged if match and match[1] not in live]
    if dead:
        with _changing(db, wait) as connection:
            for name in dead:
                connection.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")
    return len(dead)


def _remove_if_unused(db: Path) -> None:
    with connect(db, "rw", 0) as connection:
        is_empty = not connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
        if is_empty and not sweep_claims(_lock_stem(db)):
            db.unlink()
