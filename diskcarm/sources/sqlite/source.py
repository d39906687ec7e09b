"""A table, view or query of a SQLite file."""

import copy
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from diskcarm.errors import InputError
from diskcarm.options.settings import MAX_COLUMNS
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.scanning import Part, arranged, stopping, stored
from diskcarm.sources.sqlite import cursor
from diskcarm.sources.sqlite.cursor import Select, unreadable
from diskcarm.sources.sqlite.layout import (
    bare_query,
    find_table,
    query_layout,
    strict_names,
    table_layout,
)
from diskcarm.sources.sqlite.ranges import boundaries, survey
from diskcarm.sqlite.connect import OWN_PREFIX, WAIT, quote
from diskcarm.sqlite.tables import affinity
from diskcarm.values.cells import Block


class SqliteSource:
    """Implements `Source`. `table` is the name as the file spells it, or None for a query."""

    def __init__(
        self,
        path: str | Path,
        table: str | None = None,
        query: str | None = None,
        wait: float = WAIT,
    ) -> None:
        if table is not None and query is not None:
            raise InputError("both --table and --query were given; give one of them")
        self.path, self.query, self.wait = Path(path).absolute(), query, wait
        with cursor.snapshot(Path(path), wait) as db:
            self.table = find_table(db, table, repr(str(path))) if query is None else None
            self.name = self.path.stem if self.table is None else self.table
            self.description = "the query" if self.table is None else f"table {self.table!r}"
            try:
                layout = table_layout(db, self.name) if query is None else query_layout(db, query)
            except (sqlite3.Error, ValueError) as error:
                advice = "" if query is None else "; give one valid SELECT statement"
                code = getattr(error, "sqlite_errorcode", 0)
                raise unreadable(self.description, code, f"{error}{advice}", self.path) from error
            self._stretches = survey(db, self.name, layout.rowid or "") if layout.seekable else None
        self._layout, self.columns, self.key = layout, layout.columns, layout.key
        self.rowid = layout.rowid
        self._tests: tuple[str, ...] = ()
        """Conditions that every row of a scan meets."""

    @property
    def has_rowid(self) -> bool:
        return self._layout.rowid is not None

    @property
    def sql_name(self) -> str:
        """What a condition may call these rows."""
        return quote(OWN_PREFIX + "query" if self.table is None else self.table)

    def is_rowid(self, key: Sequence[str]) -> bool:
        """Whether this key is the table's rowid, under any name."""
        is_alias = self._layout.key_is_rowid and tuple(key) == self.key
        return is_alias or (self.has_rowid and tuple(key) == (ROW_ID,))

    def affinity(self, column: str) -> str:
        """The type that SQLite has converted a column's cells to; BLOB if none is known."""
        return affinity(dict(zip(self.columns, self._layout.types, strict=False)).get(column, ""))

    def filtered(self, condition: str, threaded: bool = True) -> "SqliteSource":
        """The rows that meet a condition in SQL. Each thread runs any subquery in it anew."""
        condition = strict_names(bare_query(condition))
        some = copy.copy(self)
        some._tests = (*self._tests, f"({condition})")
        some._stretches = self._stretches if threaded else None
        with cursor.snapshot(self.path, self.wait) as db:
            try:
                # Bare too, or `a) OR (b` would pass, and escape from the range of a thread.
                for sql in self._rows("*", [condition]), some.statement:
                    db.execute(f"EXPLAIN {sql}").fetchall()
            except (sqlite3.Error, ValueError) as error:
                code, message = getattr(error, "sqlite_errorcode", 0), f"in --where, {error}"
                advice = "; give one SQL condition, with text in single quotes"
                raise unreadable(self.description, code, message + advice, self.path) from error
        return some

    @property
    def statement(self) -> str:
        """A SELECT of all the columns."""
        whole = self._layout.whole
        return whole if whole and not self._tests else self._rows("*", self._tests)

    def estimate_rows(self) -> int | None:
        """Before any condition is applied."""
        return None if self._stretches is None else sum(each.rows for each in self._stretches)

    def last_key(self) -> int | None:
        """The highest key by now, where the key is one integer."""
        key = self.key or ([self.rowid] if self.rowid else [])
        if self.table is None or len(key) != 1:
            return None
        with cursor.snapshot(self.path, self.wait) as db:
            (last,) = db.execute(f"SELECT max({quote(key[0])}) FROM {quote(self.table)}").fetchone()
        return last if isinstance(last, int) else None

    @contextmanager
    def scan(
        self, columns: Sequence[str], block_rows: int, threads: int
    ) -> Iterator[list[Iterator[Block]]]:
        from diskcarm.sources.sqlite import fast_scan  # these import numba
        from diskcarm.sqlite import native

        if native.LIBRARY is None:
            select = self._select(columns)
            with cursor.snapshot(self.path, self.wait) as db:
                blocks = cursor.blocks(db, self.path, select, block_rows)
                with stopping([Part(arranged(blocks, select.names, columns), db.interrupt)]) as one:
                    yield one
            return
        cuts = boundaries(self._stretches or [], threads)
        with fast_scan.snapshot(self.path, self.wait, len(cuts) + 1) as connections:
            # The outer ranges are open, so they take in rows added since the survey.
            ranges = pairwise([None, *cuts[: len(connections) - 1], None])
            parts = []
            for connection, (low, high) in zip(connections, ranges, strict=True):
                select = self._select(columns, low, high)
                blocks = fast_scan.blocks(connection, select, block_rows)
                parts.append(Part(arranged(blocks, select.names, columns), connection.interrupt))
            with stopping(parts) as readers:
                yield readers

    def _select(
        self, columns: Sequence[str], low: int | None = None, high: int | None = None
    ) -> Select:
        """The statement for rowids from `low` up to but without `high`."""
        layout, names = self._layout, stored(columns, self.columns)
        if layout.whole:
            places = [self.columns.index(name) for name in names]
            return Select(self.statement, len(self.columns), places, names, self.description)
        terms = [quote(name) for name in names]
        if ROW_ID in columns and layout.rowid:
            names, terms = [*names, ROW_ID], [*terms, layout.rowid]
            if len(terms) > MAX_COLUMNS:
                raise InputError(
                    f"{self.description} has {MAX_COLUMNS:,} columns, and SQLite cannot read its"
                    " rowid as well; leave a column out with --ignore"
                )
        limits = (">=", low), ("<", high)
        tests = [f"{layout.rowid} {sign} {limit}" for sign, limit in limits if limit is not None]
        sql = f"{self._rows(', '.join(terms), [*tests, *self._tests])} {layout.order}"
        return Select(sql, len(terms), range(len(terms)), names, self.description)

    def _rows(self, terms: str, tests: Sequence[str]) -> str:
        sql = f"SELECT {terms} FROM {self.sql_name}"
        if self.query is not None:
            names = ", ".join(map(quote, self.columns))
            sql = f"WITH {self.sql_name} ({names}) AS ({bare_query(self.query)}) {sql}"
        return f"{sql} WHERE {' AND '.join(tests)}" if tests else sql
