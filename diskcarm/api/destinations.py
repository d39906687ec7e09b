"""Where predictions go: a table or a file, each of which appears whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from diskcarm.api.job import Job, PathLike, data_file
from diskcarm.errors import InputError
from diskcarm.export.output_file import check_output, whole_file
from diskcarm.sources.lookup import tables_read
from diskcarm.sources.source import Source
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.ownership import made_table, remember_table
from diskcarm.sqlite.publish import check_destination, write_table
from diskcarm.store.store import Store
from diskcarm.values.cells import Block

PURPOSE = "predict"


@dataclass(frozen=True)
class TableDestination:
    database: Store
    table: str
    replace: bool
    """Even a table that is not ours."""

    @classmethod
    def checked(cls, job: Job, table: str, replace: bool) -> "TableDestination":
        """In the SQLite source, unless that is read-only; else in the store."""
        source, database = job.source, None
        if isinstance(source, SqliteSource) and _is_writable(source.path):
            database = Store(source.path, job.resources.wait)
            if table.lower() in map(str.lower, tables_read(source)):
                raise InputError(f"--into {table!r} would replace the rows to predict; rename it")
        database = database or job.needed_store()
        database.check_writable()
        destination = cls(database, table, replace)
        check_destination(database.path, table, "fail", database.wait, destination._is_ours)
        return destination

    def write(
        self, columns: Sequence[tuple[str, str]], blocks: Iterable[Block], wait: float
    ) -> None:
        write_table(
            self.database.path,
            self.table,
            columns,
            blocks,
            wait=wait,
            is_ours=self._is_ours,
            on_publish=lambda connection: remember_table(connection, self.table, PURPOSE),
        )

    def _is_ours(self, connection: sa.Connection, table: str) -> bool:
        if not self.replace and not made_table(connection, table, PURPOSE):
            raise InputError(
                f"table {table!r} in {str(self.database.path)!r} was not made by predict; "
                "give another name, or --replace to overwrite it"
            )
        return True


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


@contextmanager
def open_file(out: PathLike, source: Source, store: PathLike | None) -> Iterator[IO[bytes]]:
    path = check_output(out)
    for read in store, *map(data_file, getattr(source, "sources", [source])):
        if isinstance(read, str | os.PathLike) and Path(read).expanduser().resolve() == path:
            raise InputError(f"--out {str(out)!r} would overwrite an input; name another file")
    with whole_file(out) as file:
        yield file.buffer
