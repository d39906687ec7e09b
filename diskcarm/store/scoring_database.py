"""The database in which exported SQL will run, and making a view of that SQL there."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diskcarm.errors import DiskcarmError, InputError, refuse_password
from diskcarm.export.predicates import find_dialect
from diskcarm.export.sql import to_sql
from diskcarm.model import Model
from diskcarm.paths import same_file
from diskcarm.progress import log
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.case_id import key_of, no_key
from diskcarm.sources.locate import is_exported
from diskcarm.sources.sqlalchemy import DatabaseSource, parse_url, place_of
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from diskcarm.sqlite import connect as database
from diskcarm.store import scoring_views
from diskcarm.store.store import Store

_TYPE_OF_NAME = "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"


@dataclass(frozen=True)
class ScoringDatabase:
    address: Path | str
    """A SQLite file, or the URL of another database."""
    wait: float

    @property
    def dialect(self) -> str:
        is_file = isinstance(self.address, Path)
        return "sqlite" if is_file else parse_url(str(self.address)).get_backend_name()

    def is_file(self, path: Path) -> bool:
        return isinstance(self.address, Path) and same_file(self.address, path)

    def register_view(self, store: Store, view: str, model: Model | None) -> None:
        """Register a view of this database in the store, which will warn when it is out of date."""
        if isinstance(self.address, Path):
            file = os.path.relpath(self.address.resolve(), store.path.resolve().parent)
            place = repr(file)
        else:
            file, place = None, place_of(parse_url(self.address))
        try:
            store.note_view(view, place, file, model)
        except DiskcarmError as error:
            log.warning("nothing will say when view %r is out of date: %s", view, error)

    def open(self, table: str | None, query: str | None) -> SqliteSource | DatabaseSource:
        if isinstance(self.address, Path):
            return SqliteSource(self.address, table, query, self.wait)
        return DatabaseSource(self.address, table, query, self.wait)

    def arguments(
        self, model: Model, dialect: str | None, table: str | None, key: Any, needed: bool
    ) -> dict[str, Any]:
        """The arguments for `to_sql`, checked against the table if that can be opened.

        With `needed` the SQL is to run here, so a problem is an error and not a warning.
        """
        as_given = {"dialect": dialect or self.dialect, "table": table, "key": key}
        if as_given["dialect"] != self.dialect and needed:
            raise InputError(f"--dialect {dialect} does not run in a {self.dialect} database")
        table = model.provenance.table if table is None else table
        query = model.provenance.query if table is None else None
        is_elsewhere = as_given["dialect"] != self.dialect or (table is None and query is None)
        if is_elsewhere or (is_exported(self.address) and not needed):
            return as_given
        try:
            rows = self.open(table, query)
        except InputError as error:
            if needed:
                raise
            log.warning("the query is not checked against its table: %s", error)
            return as_given
        for column in model.inputs:
            rows.find_column(column)
        keys = key_of(rows, model, key)
        if complaint := no_key(rows, keys):
            if needed:
                raise complaint
            log.warning("%s", complaint)
        return as_given | {
            "table": rows.table,
            "key": [name for name in keys if name != ROW_ID],
            "rowid": rows.has_rowid,
        }

    def install(
        self, model: Model, view: str, arguments: dict[str, Any], replace: bool, follows: bool
    ) -> None:
        table = arguments["table"]
        refuse_password("--create-view", view)
        if not view.strip() or view.lower().startswith((database.OWN_PREFIX, "sqlite_")):
            raise InputError(f"--create-view is {view!r}, which is blank or reserved; rename it")
        if table and view.lower() == table.lower():
            raise InputError(f"--create-view {view!r} is what the view would read; rename it")
        if not isinstance(self.address, Path):
            name, select = find_dialect(self.dialect).table(view), to_sql(model, **arguments)
            statement = f"CREATE {'OR REPLACE ' * bool(replace)}VIEW {name} AS\n{select}"
            query = None if table else model.provenance.query
            DatabaseSource(self.address, table, query, self.wait).execute(statement)
            return
        with database.connect(self.address, "rw", self.wait) as connection, connection.begin():
            kind = connection.exec_driver_sql(_TYPE_OF_NAME, (view,)).scalar()
            if kind and not (kind == "view" and replace):
                way_out = "give --replace" if kind == "view" else "choose another name"
                raise InputError(
                    f"{str(self.address)!r} already has the {kind} {view!r}; {way_out}"
                )
            scoring_views.install(connection, view, model, arguments, follows)
