"""A table, view or query of a SQLite file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from diskcarm.errors import InputError
from diskcarm.settings import MAX_COLUMNS
from diskcarm.sources.scanning import Part, arranged, stopping, stored
from diskcarm.sources.source import ROW_ID
from diskcarm.sources.sqlite import cursor
from diskcarm.sources.sqlite.cursor import Select, unreadable
from diskcarm.sources.sqlite.layout import find_table, query_layout, table_layout
from diskcarm.sources.sqlite.ranges import boundaries, survey
from diskcarm.sqlite.connect import WAIT, quote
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

    @property
    def has_rowid(self) -> bool:
        return self._layout.rowid is not None

    def estimate_rows(self) -> int | None:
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
            return Select(layout.whole, len(self.columns), places, names, self.description)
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
        where = f"WHERE {' AND '.join(tests)}" if tests else ""
        sql = f"SELECT {', '.join(terms)} FROM {quote(self.name)} {where} {layout.order}"
        return Select(sql, len(terms), range(len(terms)), names, self.description)
