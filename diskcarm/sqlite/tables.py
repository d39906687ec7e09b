"""Describing an existing table, and the ways to move a hidden table's rows into it.

`swap`, `refill` and `append` run in the transaction that publishes, and leave the table unmarked.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from diskcarm.errors import InputError, absent_names, find_name, fold_names
from diskcarm.progress import log
from diskcarm.sqlite.connect import OWN_PREFIX, quote
from diskcarm.sqlite.ownership import Made, made_by, unmark

Columns = Sequence[tuple[str, str]]
"""Names and declared types."""

ROWID_NAMES = "rowid", "_rowid_", "oid"


class Existing(NamedTuple):
    name: str
    sql: str
    columns: dict[str, str]
    """The declared type of each column that takes a value."""
    made: Made | None

    @property
    def is_as_imported(self) -> bool:
        """Whether an import wrote its definition, so that its types are only guesses."""
        return self.sql.endswith(column_list(list(self.columns.items())))

    @property
    def has_constraints(self) -> bool:
        """Whether its definition says more than names and types."""
        plain = f"CREATE TABLE {self.name} {column_list(list(self.columns.items()))}"
        return re.findall(r"\w+", self.sql.lower()) != re.findall(r"\w+", plain.lower())

    def has_columns(self, names: Iterable[str]) -> bool:
        """Whether it has exactly these columns, in any order and letter case."""
        return fold_names(names) == fold_names(self.columns)


def column_list(columns: Columns) -> str:
    return f"({', '.join(f'{quote(name)} {kind}'.strip() for name, kind in columns)})"


def rowid_name(columns: Iterable[str]) -> str | None:
    """A name for the rowid that no column has taken."""
    taken = {name.lower() for name in columns}
    return next((name for name in ROWID_NAMES if name not in taken), None)


def affinity(declared: str) -> str:
    """What SQLite converts the cells of a column of this type to."""
    rules = {"INT": "INTEGER", "CHAR": "TEXT", "CLOB": "TEXT", "TEXT": "TEXT", "BLOB": "BLOB"}
    rules |= {"REAL": "REAL", "FLOA": "REAL", "DOUB": "REAL"}
    found = (kind for part, kind in rules.items() if part in declared.upper())
    return next(found, "BLOB" if declared.upper() in ("", "ANY") else "NUMERIC")


def find_existing(connection: sa.Connection, db: Path, table: str) -> Existing | None:
    found = connection.exec_driver_sql(
        "SELECT type, name, sql FROM sqlite_master"
        " WHERE name = ? COLLATE NOCASE AND type != 'trigger'",
        (table,),
    ).first()
    if found is None:
        return None
    kind, name, sql = found
    if kind != "table":
        raise InputError(f"{table!r} is the name of a {kind} in {str(db)!r}; give another name")
    return Existing(name, sql, columns_of(connection, table), made_by(connection, table))


def columns_of(connection: sa.Connection, table: str) -> dict[str, str]:
    columns = connection.exec_driver_sql("SELECT name, type FROM pragma_table_info(?)", (table,))
    return {column.name: column.type for column in columns}


def swap(connection: sa.Connection, hidden: str, table: str, keep_as: str | None = None) -> None:
    """Put the hidden table in the place of any old one, which is dropped or given a new name."""
    run, name = connection.exec_driver_sql, quote(table)
    with _rebuilding_indexes(connection, table):
        if keep_as:
            run(f"ALTER TABLE {name} RENAME TO {quote(keep_as)}")
        run(f"DROP TABLE IF EXISTS {name}")
        run(f"ALTER TABLE {hidden} RENAME TO {name}")


def refill(connection: sa.Connection, hidden: str, old: Existing) -> None:
    """Replace the rows, and keep the definition."""
    with _rebuilding_indexes(connection, old.name):
        connection.exec_driver_sql(f"DELETE FROM {quote(old.name)}")
        append(connection, hidden, old)


def append(connection: sa.Connection, hidden: str, old: Existing) -> None:
    place, run = f"table {old.name!r}", connection.exec_driver_sql
    names = (find_name(new, old.columns, "column", place) for new in columns_of(connection, hidden))
    targets = ", ".join(map(quote, names))
    unmark(connection, old.name)
    with _translating_constraints(old.name):
        run(f"INSERT OR ABORT INTO {quote(old.name)} ({targets}) SELECT * FROM {hidden}")
    run(f"DROP TABLE {hidden}")


def loses_rows(connection: sa.Connection, hidden: str, old: Existing) -> bool:
    """Whether the old table holds anything that the hidden one lacks."""
    if absent_names(old.columns, columns_of(connection, hidden)):
        return True
    names = ", ".join(map(quote, old.columns))
    # Copies of a row are numbered, so that losing one of two equal rows counts.
    had, has = (
        f"SELECT {names}, row_number() OVER (PARTITION BY {names}) FROM {table}"
        for table in (quote(old.name), hidden)
    )
    return connection.exec_driver_sql(f"{had} EXCEPT {has} LIMIT 1").first() is not None


def attached(connection: sa.Connection, table: str) -> Sequence[Any]:
    """The user's indexes and triggers on a table or view."""
    return connection.exec_driver_sql(
        "SELECT type, name, sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE"
        " AND type IN ('index', 'trigger') AND sql IS NOT NULL AND name NOT GLOB ?",
        (table, OWN_PREFIX + "*"),
    ).all()


@contextmanager
def _rebuilding_indexes(connection: sa.Connection, table: str) -> Iterator[None]:
    """Drop the user's indexes and triggers, so that none fires, and make them again afterwards."""
    run, theirs = connection.exec_driver_sql, attached(connection, table)
    unmark(connection, table)
    for kind, name, _ in theirs:
        run(f"DROP {kind} {quote(name)}")
    yield
    for kind, name, sql in theirs:
        try:
            with _translating_constraints(table):
                run(sql)
        except sa.exc.OperationalError as error:
            if "no such column" not in str(error.orig):
                raise
            if sql.upper().startswith("CREATE UNIQUE"):
                raise InputError(
                    f"the new rows of table {table!r} do not fit its unique index {name!r}"
                    f" ({error.orig}); add the column, or drop the index"
                ) from error
            log.warning("dropped %s %r, which the new rows do not fit", kind, name)


@contextmanager
def _translating_constraints(table: str) -> Iterator[None]:
    try:
        yield
    except sa.exc.IntegrityError as error:
        raise InputError(
            f"table {table!r} refuses the new rows ({error.orig}); mend them"
        ) from error


@contextmanager
def keeping_references(connection: sa.Connection, tables: Sequence[str]) -> Iterator[None]:
    """Refuse to break a foreign key, to or from these tables, that held before."""
    links = connection.exec_driver_sql(
        "SELECT DISTINCT child.name, link.`table` FROM sqlite_master AS child,"
        " pragma_foreign_key_list(child.name) AS link WHERE child.type = 'table'"
    ).all()
    holding = [
        link
        for link in links
        if fold_names(link) & fold_names(tables) and _holds(connection, *link)
    ]
    yield
    for child, parent in holding:
        if not _holds(connection, child, parent):
            raise InputError(
                f"rows of table {child!r} would refer to rows that {parent!r} lacks; mend the"
                " file, or import both tables in one call"
            )


def _holds(connection: sa.Connection, child: str, parent: str) -> bool:
    orphans = "SELECT 1 FROM pragma_foreign_key_check(?) WHERE parent = ? LIMIT 1"
    try:
        return connection.exec_driver_sql(orphans, (child, parent)).first() is None
    except sa.exc.OperationalError as error:
        if "foreign key mismatch" not in str(error.orig):
            raise
        return False
