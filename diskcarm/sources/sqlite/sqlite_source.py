"""A table, view or query of a SQLite file."""

import copy
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from diskcarm.errors import BusyError, InputError
from diskcarm.limits import MAX_COLUMNS
from diskcarm.sources.base import ROW_ID, Parts, Source, no_key_error
from diskcarm.sources.keys import key_spellings
from diskcarm.sources.scanning import Part, arrange, hand_out, raise_if_stopped, to_read
from diskcarm.sources.sqlite import cursor
from diskcarm.sources.sqlite.cursor import Select
from diskcarm.sources.sqlite.layout import (
    bare_query,
    check_one_of,
    describe_query,
    describe_table,
    find_table,
    strict_names,
)
from diskcarm.sources.sqlite.ranges import boundaries, find_stretches
from diskcarm.sqlite.connect import OWN_PREFIX, WAIT, quote, read_transaction
from diskcarm.sqlite.ownership import missing_words
from diskcarm.sqlite.tables import affinity
from diskcarm.values import Cell


class SqliteSource(Source):
    """`table` is the name as the file spells it, or None for a query."""

    path: Path
    is_sqlite = True

    def __init__(
        self,
        path: str | Path,
        table: str | None = None,
        query: str | None = None,
        wait: float = WAIT,
    ) -> None:
        check_one_of(table, query)
        self.path, self.query, self.wait = Path(path).absolute(), query, wait
        with read_transaction(Path(path), wait, raise_if_stopped) as db:
            self.table = find_table(db, table, repr(str(path))) if query is None else None
            self.name = self.path.stem if self.table is None else self.table
            self.description = "the query" if self.table is None else f"table {self.table!r}"
            advice = "" if query is None else "; give one valid SELECT statement"
            with cursor.users_sql(self.description, self.path, advice=advice):
                info = describe_table(db, self.name) if query is None else describe_query(db, query)
            seek_by = info.rowid if info.seekable else None
            self._stretches = find_stretches(db, self.name, seek_by) if seek_by else None
            self.missing_words = missing_words(db, self.table) if self.table else ()
        self._info, self.columns, self.key = info, info.columns, info.key
        self.rowid = info.rowid
        self.has_rowid, self.lacks_rowid = self.rowid is not None, self.rowid is None
        self._tests: tuple[str, ...] = ()
        """Conditions that every row of a scan meets."""

    @property
    def sql_name(self) -> str:
        """What a condition may call these rows."""
        return quote(OWN_PREFIX + "query" if self.table is None else self.table)

    def is_rowid(self, key: Sequence[str]) -> bool:
        """Whether this key is the table's rowid, under any name."""
        is_alias = self._info.key_is_rowid and tuple(key) == self.key
        return is_alias or (self.has_rowid and tuple(key) == (ROW_ID,))

    def affinity(self, column: str) -> str:
        """The type that SQLite has converted a column's cells to; BLOB if none is known."""
        return affinity(dict(zip(self.columns, self._info.types, strict=False)).get(column, ""))

    def filtered(self, condition: str, threaded: bool = True) -> "SqliteSource":
        """The rows that meet a condition in SQL. Each thread runs any subquery in it anew."""
        condition = strict_names(bare_query(condition))
        some = copy.copy(self)
        some._tests = (*self._tests, f"({condition})")
        some._stretches = self._stretches if threaded else None
        advice = "; give one SQL condition, with text in single quotes"
        errors = cursor.users_sql(self.description, self.path, "in --where, ", advice)
        with self._transaction() as db, errors:
            # Also without brackets, or `a) OR (b` would pass and escape its thread's rowid range.
            for sql in self._rows("*", [condition]), some.statement:
                db.execute(f"EXPLAIN {sql}").fetchall()
        return some

    @property
    def statement(self) -> str:
        """A SELECT of all the columns."""
        whole = self._info.whole
        return whole if whole and not self._tests else self._rows("*", self._tests)

    def estimate_rows(self) -> int | None:
        """The table's rows, before any `filtered` condition."""
        return None if self._stretches is None else sum(each.rows for each in self._stretches)

    def last_key(self, rows_read: int) -> int | None:
        key = self.key or ([self.rowid] if self.rowid else [])
        if not key:
            return rows_read
        if self.table is not None and len(key) == 1:
            with suppress(BusyError), self._transaction() as db:
                [(last,)] = db.execute(f"SELECT max({quote(key[0])}) FROM {quote(self.table)}")
                return last if isinstance(last, int) else None
        return None

    def row_number_error(self) -> InputError | None:
        more = ", or select the table's rowid" + ", or use --where" * (self.table is None)
        return None if self.has_rowid else no_key_error(self, more)

    def look_up(
        self, columns: Sequence[str], key: Mapping[str, Cell], most: int
    ) -> list[tuple[Cell, ...]] | None:
        if ROW_ID in key and self.lacks_rowid:
            return None
        tests = [f"{self.rowid if name == ROW_ID else quote(name)} IN (?, ?)" for name in key]
        select = self._rows(", ".join([*map(quote, columns), "NULL"]), tests)
        values = [spelling for cell in key.values() for spelling in key_spellings(cell)]
        with self._transaction() as db:
            return [row[:-1] for row in db.execute(f"{select} LIMIT {most}", values)]

    def tables_read(self, views: bool = True) -> set[str]:
        names = {self.table or ""}

        def note(action: int, table: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and table:
                names.add(table)
            return sqlite3.SQLITE_OK

        with self._transaction() as db:
            db.set_authorizer(note)
            db.execute(f"EXPLAIN {self.statement}").fetchall()
            db.set_authorizer(None)
            found = db.execute("SELECT name FROM sqlite_master WHERE type = 'view'")
            return names - {"", *(name for (name,) in found if not views)}

    def tables_read_by(self, table: str | None, query: str | None) -> set[str]:
        if table or query:
            with suppress(InputError):  # it is of another database
                return SqliteSource(self.path, table, query, self.wait).tables_read()
        return super().tables_read_by(table, query)

    def default_store(self) -> Path:
        return self.path

    @contextmanager
    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> Iterator[Parts]:
        from diskcarm.sources.sqlite import fast_scan  # these import numba
        from diskcarm.sqlite import native

        if native.LIBRARY is None:
            select = self._select(columns)
            with self._transaction() as db:
                blocks = cursor.blocks(db, self.path, select, block_rows)
                with hand_out([Part(arrange(blocks, select.names, columns), db.interrupt)]) as one:
                    yield one
            return
        cuts = boundaries(self._stretches or [], threads)
        with fast_scan.read_transactions(self.path, self.wait, len(cuts) + 1) as connections:
            # The first and last ranges are open-ended, so they take in rows added since we looked.
            ranges = pairwise([None, *cuts[: len(connections) - 1], None])
            parts = []
            for connection, (low, high) in zip(connections, ranges, strict=True):
                select = self._select(columns, low, high)
                blocks = fast_scan.blocks(connection, select, block_rows)
                parts.append(Part(arrange(blocks, select.names, columns), connection.interrupt))
            with hand_out(parts) as readers:
                yield readers

    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return read_transaction(self.path, self.wait, raise_if_stopped)

    def _select(
        self, columns: Sequence[str], low: int | None = None, high: int | None = None
    ) -> Select:
        """The statement for rowids from `low` up to but without `high`."""
        info, names = self._info, to_read(columns, self.columns)
        if info.whole:
            places = [self.columns.index(name) for name in names]
            return Select(self.statement, len(self.columns), places, names, self.description)
        terms = [quote(name) for name in names]
        if ROW_ID in columns and info.rowid:
            names, terms = [*names, ROW_ID], [*terms, info.rowid]
            if len(terms) > MAX_COLUMNS:
                raise InputError(
                    f"{self.description} has {MAX_COLUMNS:,} columns, and SQLite cannot read its"
                    " rowid as well; leave a column out with --ignore"
                )
        limits = (">=", low), ("<", high)
        tests = [f"{info.rowid} {sign} {limit}" for sign, limit in limits if limit is not None]
        sql = f"{self._rows(', '.join(terms), [*tests, *self._tests])} {info.order}"
        return Select(sql, len(terms), range(len(terms)), names, self.description)

    def _rows(self, terms: str, tests: Sequence[str]) -> str:
        sql = f"SELECT {terms} FROM {self.sql_name}"
        if self.query is not None:
            names = ", ".join(map(quote, self.columns))
            sql = f"WITH {self.sql_name} ({names}) AS ({bare_query(self.query)}) {sql}"
        return f"{sql} WHERE {' AND '.join(tests)}" if tests else sql
