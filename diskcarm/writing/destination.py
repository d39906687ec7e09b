"""The table that predictions go to, and the rows that are to be scored for it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

from diskcarm.errors import InputError, find_names, fold_name, fold_names
from diskcarm.export.sqlite import json_key
from diskcarm.model import Model
from diskcarm.paths import same_file
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.case_id import key_text
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from diskcarm.sqlite.connect import quote
from diskcarm.sqlite.ownership import Made, file_origin
from diskcarm.sqlite.publish import existing_table
from diskcarm.sqlite.tables import Columns
from diskcarm.values import Label
from diskcarm.values.cells import Block
from diskcarm.writing import new_rows
from diskcarm.writing.case_ids import CaseIds
from diskcarm.writing.predictions import PredictionTable


class TableDestination:
    """A table to write predictions to. Its `rows` are the rows of the source to be scored."""

    def __init__(
        self,
        path: Path,
        source: Source,
        rows: Source,
        model: Model,
        key: Sequence[str],
        answers: Columns,
        table: str,
        replace: bool,
        new: bool,
        wait: float,
    ) -> None:
        """Raise now, before any scoring, if it is clear that the table cannot be written."""
        self.path, self._model, self._key, self.rows = path, model, tuple(key), rows
        self._sqlite = cast(SqliteSource, source) if source.is_sqlite else None
        if new and ROW_ID in key and not self._sqlite:
            raise InputError(
                f"--new cannot know the rows of {rows.description} by their numbers, which any"
                " other file or frame has too; name the columns that identify a row with --key"
            )
        is_beside = self._sqlite is not None and same_file(path, self._sqlite.path)
        if is_beside and not new and fold_name(table) in fold_names(rows.tables_read()):
            raise InputError(f"--into {table!r} would replace the rows to predict; rename it")
        self._table = PredictionTable(self.path, table, answers, self._origin(source), replace, new)
        old = existing_table(self.path, table, wait)
        self._table.check(old)
        if new and old and old.made and self._sqlite:
            self.rows = self._unscored(cast(SqliteSource, rows), old.made, is_beside)

    def write(self, ids: CaseIds, blocks: Iterable[Block], wait: float) -> dict[Label, int] | None:
        """Write the table. If the rows were added to an old one, return their counts by class."""
        source, last_row = self._sqlite, None
        # case_id gets the type of the source's key, so that a join can use its index.
        if source is None:
            id_type = ids.sql_type(mixed="TEXT")
        elif len(self._key) > 1 or (id_type := source.affinity(self._key[0])) == "BLOB":
            id_type = ids.sql_type(mixed="BLOB")
        if source and self._key == (ROW_ID,) and ids.last is not None:
            read = find_names(self._model.inputs, source.columns, source.description)
            last_row = new_rows.row_fingerprint(source, ids.last, list(read.values()))
        return self._table.write(ids, id_type, last_row, blocks, wait)

    def _origin(self, source: Source) -> dict[str, Any]:
        origin: dict[str, Any] = {"target": self._model.target, "key": key_text(source, self._key)}
        if sqlite := self._sqlite:
            read = {sqlite.table} if sqlite.has_rowid else sqlite.tables_read(views=False)
            origin["table"] = read.pop() if len(read) == 1 else sqlite.table or ""
            selected = fold_names(self._key) == {"rowid"} and sqlite.lacks_rowid
            origin["by_rowid"] = sqlite.is_rowid(self._key) or selected
            if not same_file(self.path, sqlite.path):
                origin["table"] = f"{sqlite.path.name}:{origin['table']}"
        elif source.path:
            origin |= file_origin(self.path, source.path, source.sheet)
            origin["by_rowid"] = self._key == (ROW_ID,)
        elif source.table or source.query:
            origin["table"] = source.table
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


def writable_database(source: Source) -> Path | None:
    """The source's own SQLite file, which takes its predictions unless it is read-only."""
    if source.is_data_file or not (path := source.path):
        return None
    return path if os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK) else None
