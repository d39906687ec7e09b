"""The table that predictions go to, and the rows that are to be scored for it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from diskcarm.api.job import Job, data_file
from diskcarm.errors import InputError, find_names
from diskcarm.export.sqlite import json_key
from diskcarm.model import Model
from diskcarm.paths import same_file
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.case_id import key_text
from diskcarm.sources.lookup import tables_read
from diskcarm.sources.sqlalchemy import DatabaseSource
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.connect import quote
from diskcarm.sqlite.ownership import Made
from diskcarm.sqlite.publish import destination
from diskcarm.sqlite.tables import Columns, folded
from diskcarm.store.store import Store
from diskcarm.values import Label
from diskcarm.values.cells import Block
from diskcarm.writing import new_rows
from diskcarm.writing.case_ids import CaseIds
from diskcarm.writing.origins import file_origin
from diskcarm.writing.predictions import PredictionTable


class TableDestination:
    """In the SQLite source, unless that is read-only; else in the store."""

    def __init__(
        self,
        job: Job,
        rows: Source,
        model: Model,
        key: Sequence[str],
        answers: Columns,
        table: str,
        replace: bool,
        new: bool,
    ) -> None:
        """Refuse now whatever can be known to stop the writing."""
        self._job, self._model, self._key, self.rows = job, model, tuple(key), rows
        self._sqlite = job.source if isinstance(job.source, SqliteSource) else None
        in_source = self._sqlite and _is_writable(self._sqlite.path) and self._sqlite.path
        self.path = in_source or job.needed_store().path
        Store(self.path, job.resources.wait).check_writable()
        if new and ROW_ID in key and not self._sqlite:
            raise InputError(
                f"--new cannot know the rows of {rows.description} by their numbers, which any"
                " other file or frame has too; name the columns that identify a row with --key"
            )
        is_beside = isinstance(rows, SqliteSource) and same_file(self.path, rows.path)
        read = tables_read(rows) if isinstance(rows, SqliteSource) and is_beside else ()
        if not new and folded([table]) <= folded(read):
            raise InputError(f"--into {table!r} would replace the rows to predict; rename it")
        self._table = PredictionTable(self.path, table, answers, self._origin(), replace, new)
        old = destination(self.path, table, job.resources.wait)
        self._table.check(old)
        if new and old and old.made and isinstance(rows, SqliteSource):
            self.rows = self._unscored(rows, old.made, is_beside)

    def write(self, ids: CaseIds, blocks: Iterable[Block]) -> dict[Label, int] | None:
        """Give the rows by class, if they were added to a table that was there."""
        source, origin = self._sqlite, self._table.origin
        # In the type of the source's key, so that a join can use the index.
        if source is None:
            id_type = ids.sql_type(mixed="TEXT")
        elif len(self._key) > 1 or (id_type := source.affinity(self._key[0])) == "BLOB":
            id_type = ids.sql_type(mixed="BLOB")
        if source and self._key == (ROW_ID,) and ids.last is not None:
            read = find_names(self._model.inputs, source.columns, source.description)
            origin["last_row"] = new_rows.row_print(source, ids.last, list(read.values()))
        self._table.write(ids, id_type, blocks, self._job.meter.patience(self._job.resources.wait))
        return self._table.added

    def _origin(self) -> dict[str, Any]:
        source = self._job.source
        origin: dict[str, Any] = {"target": self._model.target, "key": key_text(source, self._key)}
        if file := data_file(source):
            origin |= file_origin(self.path, file, self._job.reading.sheet)
            origin["by_rowid"] = self._key == (ROW_ID,)
        elif isinstance(source, DatabaseSource):
            origin["table"] = source.table
        elif isinstance(source, SqliteSource):
            read = {source.table} if source.has_rowid else tables_read(source, views=False)
            origin["table"] = read.pop() if len(read) == 1 else source.table or ""
            selected = folded(self._key) == {"rowid"} and not source.has_rowid
            origin["by_rowid"] = source.is_rowid(self._key) or selected
            if not same_file(self.path, source.path):
                origin["table"] = f"{source.path.name}:{origin['table']}"
        return origin

    def _unscored(self, rows: SqliteSource, made: Made, is_beside: bool) -> SqliteSource:
        assert self._sqlite
        new_rows.check_rowids(self._sqlite, self._table.name, made)
        fewer = new_rows.outside_runs(rows, made) if rows.is_rowid(self._key) else None
        if not is_beside:
            return fewer or rows
        if not fewer and rows is self._sqlite and self._key == rows.key and len(rows.key) == 1:
            return new_rows.by_merge(rows, self._table.name)
        names = (rows.rowid if name == ROW_ID else quote(name) for name in self._key)
        cells = [f"{rows.sql_name}.{name}" for name in names]
        case_id = cells[0] if len(cells) == 1 else json_key(cells)
        return new_rows.by_lookup(fewer or rows, self._table.name, case_id)


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
