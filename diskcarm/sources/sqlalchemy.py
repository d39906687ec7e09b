"""A table or query of any database that SQLAlchemy reaches, streamed by a server-side cursor.

Drivers may quote a connection string in their errors, so no error of theirs leaves this module:
`_attempt` raises one of ours, scrubbed and with nothing chained to it.
"""

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from operator import length_hint
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from diskcarm.errors import BusyError, DiskcarmError, InputError, find_name
from diskcarm.sources import scanning
from diskcarm.sources.base import ROW_ID, Parts, Source, no_key_error
from diskcarm.sources.sqlite.layout import bare_query, check_one_of, choose_table
from diskcarm.sqlite.connect import WAIT
from diskcarm.values import Cell
from diskcarm.values.objects import from_objects, to_cell

Result = TypeVar("Result")

_OBJECT_BYTES = 16
"""Counted for each cell besides its text, to bound the rows held as Python objects."""
_MOST_FETCHED = 2_048
_LOCK_NOT_AVAILABLE = "55P03"
_SECRET_OPTION = re.compile("pass|pwd|secret|token|key|connect|dsn|conninfo", re.IGNORECASE)


def parse_url(url: str | sa.URL) -> sa.URL:
    """Parse a URL. Errors never quote it, since a malformed one hides where its password ends."""
    parsed = None
    with suppress(sa.exc.ArgumentError, ValueError):
        parsed = sa.make_url(url)
    if parsed is None or (parsed.password and "@" in f"{parsed.host}{parsed.database}"):
        raise InputError(
            "the database URL is malformed; write it as postgresql://user:password@host:port/name,"
            " with any @ in the password as %40"
        )
    if parsed.drivername in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    return parsed


def place_of(url: sa.URL) -> str:
    """A database's name for messages, without the user and the password."""
    return repr(f"{url.get_backend_name()}://{url.host or ''}/{url.database or ''}")


class DatabaseSource(Source):
    """`table` may name its schema, as `sales.orders`."""

    def __init__(
        self,
        database: str | sa.URL | sa.Engine,
        table: str | None = None,
        query: str | None = None,
        wait: float = WAIT,
    ) -> None:
        check_one_of(table, query)
        self._engine = database if isinstance(database, sa.Engine) else None
        self._url = database.url if isinstance(database, sa.Engine) else parse_url(database)
        self.place = place_of(self._url)
        self.table, self.query, self.wait = table, query, wait
        self.schema: str | None = None
        self.name, self.description = "query", "the query" if query is not None else "the tables"
        self._rows: int | None = None
        self._where: str | None = None
        with self._transaction() as connection:
            self._attempt(lambda: self._describe(connection))

    def estimate_rows(self) -> int | None:
        return self._rows

    def row_number_error(self) -> InputError:
        return no_key_error(self)

    def tables_read(self) -> set[str]:
        return {self.name} if self.query is None else set(re.findall(r"\w+", self.query))

    def portable(self) -> Source:
        return self if self._engine is None else super().portable()

    def filtered(self, condition: str) -> "DatabaseSource":
        some = copy.copy(self)
        some._where = bare_query(condition)
        return some

    @contextmanager
    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> Iterator[Parts]:
        read = scanning.to_read(columns, self.columns)
        with self._transaction() as connection:
            blocks = scanning.arrange(self._blocks(connection, read, block_rows), read, columns)
            # an in-memory database works only on this thread
            if connection.dialect.name == "sqlite":
                blocks = (block for block in list(blocks))
            cancel = getattr(connection.connection.driver_connection, "cancel", lambda: None)
            with scanning.hand_out([scanning.Part(blocks, cancel)]) as parts:
                yield parts

    def execute(self, statement: str) -> None:
        """Run and commit a statement that makes a view of the source."""
        with self._transaction(read_only=False) as connection:
            run = partial(connection.exec_driver_sql, statement, None, {"no_parameters": True})
            for step in run, connection.commit:
                self._attempt(step, doing="make a view of")

    def look_up(
        self, columns: Sequence[str], key: Mapping[str, Cell], most: int
    ) -> list[tuple[Cell, ...]] | None:
        """Key values are sent as text, and the database converts them to its own types."""
        if self.query is not None or ROW_ID in key:
            return None
        source = sa.table(self.name, *map(sa.column, {*columns, *key}), schema=self.schema)
        values = {f"key{at}": str(cell) for at, cell in enumerate(key.values())}
        tests = [source.c[name] == sa.bindparam(f"key{at}") for at, name in enumerate(key)]
        select = sa.select(*(source.c[name] for name in columns), sa.null()).where(*tests)
        with self._transaction() as connection:
            rows = self._attempt(lambda: connection.execute(select.limit(most), values).all())
        return [tuple(map(to_cell, row[:-1])) for row in rows]

    def _describe(self, connection: sa.Connection) -> None:
        if self.query is not None:
            probe = f"SELECT * FROM ({bare_query(self.query)}) carm_query WHERE 1 = 0"
            with _stream(connection, probe) as result:
                self.columns = scanning.distinct_names(result.keys())
            return
        inspector = sa.inspect(connection)
        self.schema, self.name = _find_table(inspector, self.table, self.place)
        self.table = self.name if self.schema is None else f"{self.schema}.{self.name}"
        self.description = f"table {self.table!r}"
        self.key = tuple(inspector.get_pk_constraint(self.name, self.schema)["constrained_columns"])
        source = sa.table(self.name, schema=self.schema)
        with connection.execute(sa.select(sa.text("*")).select_from(source).limit(0)) as result:
            self.columns = tuple(result.keys())
        if connection.dialect.name == "postgresql":
            guess = sa.text(
                "SELECT reltuples FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
                " WHERE relname = :name AND nspname = coalesce(:schema, current_schema)"
            )
            rows = connection.scalar(guess, {"name": self.name, "schema": self.schema})
            self._rows = int(rows) if rows and rows > 0 else None

    def _blocks(
        self, connection: sa.Connection, read: Sequence[str], block_rows: int
    ) -> scanning.Blocks:
        statement: str | sa.Executable
        if self.query is not None:
            statement, places = bare_query(self.query), [self.columns.index(name) for name in read]
            if self._where:
                statement = f"SELECT * FROM ({statement}) carm_query WHERE ({self._where})"
        else:  # untyped columns, because reflected types would round and reinterpret values
            source = sa.table(self.name, *map(sa.column, read), schema=self.schema)
            where: list[Any] = [sa.literal_column(f"({self._where})")] if self._where else []
            statement, places = sa.select(source).where(*where), list(range(len(read)))
        with self._attempt(lambda: _stream(connection, statement)) as result:
            while rows := self._attempt(lambda: _fetch(result, block_rows)):
                values = list(zip(*rows, strict=True))
                yield [
                    scanning.check_size(from_objects(values[place]), name, self.description)
                    for place, name in zip(places, read, strict=True)
                ]

    @contextmanager
    def _transaction(self, read_only: bool = True) -> Iterator[sa.Connection]:
        """Read-only where the database allows, and rolled back unless committed."""
        create = partial(sa.create_engine, self._url, poolclass=sa.NullPool)
        with ExitStack() as stack:
            engine = self._engine or self._attempt(create, connecting=True)
            connection = self._attempt(engine.connect, connecting=True)
            stack.callback(self._attempt, connection.close)
            self._attempt(lambda: _begin(connection, self.wait, read_only))
            yield connection

    def _attempt(
        self, action: Callable[[], Result], connecting: bool = False, doing: str = "read"
    ) -> Result:
        try:
            return action()
        except (DiskcarmError, MemoryError):
            raise
        except Exception as error:  # drivers raise what they like, above all when connecting
            failure = self._failure(error, connecting, doing)
        raise failure

    def _failure(self, error: Exception, connecting: bool, doing: str) -> DiskcarmError:
        cause = getattr(error, "orig", None) or error
        message = _scrubbed(str(cause), self._url).strip().partition("\n")[0]
        if isinstance(error, ImportError | sa.exc.NoSuchModuleError):
            ours = self._url.drivername == "postgresql+psycopg"
            way_out = "run `pip install 'diskcarm[postgresql]'`" if ours else "install its driver"
            return InputError(f"no driver for {self.place} ({message}); {way_out}")
        if connecting:
            return InputError(f"cannot connect to {self.place}: {message}; check the URL")
        state = getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None)
        if state == _LOCK_NOT_AVAILABLE:
            return BusyError(
                f"{self.place} is locked by another program; try later, or raise --wait"
            )
        lost = getattr(error, "connection_invalidated", False)
        kind = DiskcarmError if lost else InputError
        return kind(f"cannot {doing} {self.description} of {self.place}: {message}")


def _scrubbed(message: str, url: sa.URL) -> str:
    options = [each for name, each in url.normalized_query.items() if _SECRET_OPTION.search(name)]
    for secret in sorted(filter(None, [url.password, *chain(*options)]), key=len, reverse=True):
        for spelling in secret, quote(secret, safe=""), quote_plus(secret):
            message = message.replace(spelling, "***")
    return message


def _begin(connection: sa.Connection, wait: float, read_only: bool) -> None:
    dialect = connection.dialect.name
    if dialect == "postgresql":  # a cursor needs a transaction, which the user's engine may forgo
        connection.execution_options(isolation_level="REPEATABLE READ")
    if read_only and dialect in ("postgresql", "mysql", "mariadb", "oracle"):
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    if dialect == "postgresql":
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = {max(1, int(wait * 1000))}")
        # always begin at the first row
        connection.exec_driver_sql("SET LOCAL synchronize_seqscans = off")


def _find_table(inspector: sa.Inspector, wanted: str | None, place: str) -> tuple[str | None, str]:
    def names(schema: str | None) -> tuple[list[str], list[str]]:
        views = inspector.get_view_names(schema)
        with suppress(NotImplementedError):
            views = [*views, *inspector.get_materialized_view_names(schema)]
        return sorted(inspector.get_table_names(schema)), sorted(views)

    if wanted is not None and "." in wanted and wanted not in chain(*names(None)):
        prefix, _, name = wanted.partition(".")
        schema = find_name(prefix, inspector.get_schema_names(), "schema", place)
        return schema, choose_table(name, *names(schema), f"schema {schema!r} of {place}")
    return None, choose_table(wanted, *names(None), place)


def _stream(connection: sa.Connection, statement: str | sa.Executable) -> sa.CursorResult[Any]:
    options = {"stream_results": True}
    if isinstance(statement, str):  # the user's SQL, in which % and : mark no parameters
        return connection.exec_driver_sql(statement, None, options | {"no_parameters": True})
    return connection.execute(statement, execution_options=options)


def _fetch(result: sa.CursorResult[Any], most: int) -> list[Sequence[Any]]:
    """The rows of one block, in fetches that grow while the rows prove small."""
    rows: list[Sequence[Any]] = []
    size, step = 0, 4
    while size < scanning.BLOCK_BYTES and len(rows) < most:
        fetched = result.fetchmany(min(step, most - len(rows)))
        if not fetched:
            break
        rows += fetched
        size += sum(map(length_hint, chain.from_iterable(fetched)))
        size += _OBJECT_BYTES * len(fetched) * len(fetched[0])
        step = max(1, min(4 * step, _MOST_FETCHED, len(rows) * scanning.BLOCK_BYTES // (4 * size)))
    return rows
