"""`export_model` and `report`: a stored model as a file, or as a view that scores rows."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from diskcarm.api.job import PathLike, database_path
from diskcarm.api.overwriting import check_not_precious
from diskcarm.api.stored import Database, is_exported, open_store, read_model
from diskcarm.errors import DiskcarmError, InputError, find_name, listed, refuse_password
from diskcarm.export.output_file import check_output, ending_a_line, write_text
from diskcarm.export.sql import create_view_sql, read_with, to_sql
from diskcarm.export.table_file import NOT_WRITTEN, suffix_of
from diskcarm.model import Model
from diskcarm.options.settings import Resources, flag
from diskcarm.paths import same_file
from diskcarm.progress import log
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.case_id import key_of, no_key
from diskcarm.sources.files.names import FORMAT_OF_SUFFIX
from diskcarm.sources.sqlalchemy import DatabaseSource, parse_url, place_of
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite import connect as database
from diskcarm.store import scoring_views
from diskcarm.store.recording import recorded
from diskcarm.store.runs import Run
from diskcarm.store.store import Store

FORMATS = ("sql", "pmml", "json")
FORMAT_OF = {".sql": "sql", ".pmml": "pmml", ".xml": "pmml", ".json": "json", ".html": "html"}
FOR_ROWS = {*NOT_WRITTEN, *FORMAT_OF_SUFFIX} - {".json", ".txt", ".dat"}


@dataclass(frozen=True)
class Exported:
    model: str
    version: int
    format: str
    parts: Callable[[], Iterable[str]] = field(repr=False)
    """The text in pieces, since PMML can be far larger than its model."""
    follows: bool = False
    """Whether the view that was made will follow the model's current version."""

    @property
    def text(self) -> str:
        return "".join(self.parts())


def export_model(
    source: PathLike,
    name: str | None = None,
    *,
    format: str | None = None,
    version: int | None = None,
    store: PathLike | None = None,
    out: PathLike | None = None,
    dialect: str | None = None,
    table: str | None = None,
    key: str | Sequence[str] | None = None,
    create_view: str | None = None,
    replace: bool = False,
    na: str | Sequence[str] | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    wait: float | None = None,
) -> Exported:
    """A stored model as `sql`, `pmml` or `json`, also written to the file `out` if one is named.

    `source` is the SQLite file or database URL of the table that the SQL scores. It holds the
    model, unless `store` does. `create_view` installs the query there under that name, over an
    existing view only with `replace`; in the store's own file it follows the current version,
    unless `version` is given. The format defaults to the suffix of `out`, else to SQL.
    """
    if out is not None:
        check_output(out)
    if not format:
        format = _named_format(out, FORMATS, "end it in .sql, .pmml or .json, or give --format")
    if format not in FORMATS:
        raise InputError(f"--format is {format!r}; choose from {listed(FORMATS)}")
    for_sql = {"dialect": dialect, "table": table, "key": key, "create_view": create_view}
    if format != "sql" and (given := [option for option in for_sql if for_sql[option]]):
        raise InputError(f"{flag(given[0])} is for --format sql, not {format}")
    reading: dict[str, Any] = {"na": na, "decimal": decimal, "date_order": date_order}
    reading = {option: value for option, value in reading.items() if value not in (None, (), [])}
    if format == "json" and reading:
        raise InputError(f"{flag(next(iter(reading)))} is for --format sql or pmml, not json")
    home = source if store is None else store
    model = read_model(home, name, version, wait, format != "json", mined=format == "json")
    if out is not None:
        check_not_precious(out, model, source, store)
    follows = False
    parts: Callable[[], Iterable[str]]
    if format == "json":
        from diskcarm.export.json_format import to_json

        parts = _whole(to_json(model))
    elif format == "pmml":
        from diskcarm.export.pmml import pmml_parts

        parts = partial(pmml_parts, read_with(model, **reading))
        next(iter(parts()))  # a refusal comes before the first piece
    else:
        place = _Place(database_path(source) or str(source), Resources.of(wait=wait).wait)
        arguments = place.arguments(model, dialect, table, key, needed=create_view is not None)
        arguments |= reading
        parts = _whole(to_sql(model, **arguments))
        if create_view is not None:
            models = None if is_exported(home) else open_store(home, wait)
            with recorded(models, Run("export", model.name, model.version)):
                wanted = models if version is None else None
                follows = wanted is not None and place.is_file(wanted.path)
                place.install(model, create_view, arguments, replace, follows)
                if models and not place.is_file(models.path):
                    place.note(models, create_view, model if wanted else None)
    if out is not None:
        write_text(out, ending_a_line(parts()))
    return Exported(model.name, model.version, format, parts, follows)


def _whole(text: str) -> Callable[[], Iterable[str]]:
    return lambda: [text]


def _named_format(out: PathLike | None, formats: Sequence[str], way_out: str) -> str:
    """The one that the file's suffix says, or else the first."""
    suffix = suffix_of(out)
    format = FORMAT_OF.get(suffix, formats[0])
    if format not in formats or suffix in FOR_ROWS:
        raise InputError(f"--out {str(out)!r} is named like another kind of file; {way_out}")
    return format


def report(
    db: Database,
    name: str | None = None,
    *,
    version: int | None = None,
    out: PathLike | None = None,
    wait: float | None = None,
) -> Exported:
    """A stored model and its latest evaluation as one HTML page, written to `out` if given."""
    from diskcarm.api.fitted import load

    model = load(db, name, version, wait=wait)
    if out is not None:
        check_not_precious(out, model, db)
        _named_format(out, ["html"], "end it in .html")
    page = model.to_html()
    if out is not None:
        write_text(out, [page])
    return Exported(model.name, model.version, "html", _whole(page))


@dataclass(frozen=True)
class _Place:
    """The database in which a query will run."""

    address: Path | str
    """A SQLite file, or the URL of another database."""
    wait: float

    @property
    def dialect(self) -> str:
        is_file = isinstance(self.address, Path)
        return "sqlite" if is_file else parse_url(str(self.address)).get_backend_name()

    def is_file(self, path: Path) -> bool:
        return isinstance(self.address, Path) and same_file(self.address, path)

    def note(self, store: Store, view: str, model: Model | None) -> None:
        """Let the store know of a view here, which it cannot renew."""
        if isinstance(self.address, Path):
            file = os.path.relpath(self.address.resolve(), store.path.resolve().parent)
        else:
            file = None
        try:
            store.note_view(
                view, repr(file) if file else place_of(parse_url(str(self.address))), file, model
            )
        except DiskcarmError as error:
            log.warning("nothing will say when view %r is out of date: %s", view, error)

    def open(self, table: str | None, query: str | None) -> SqliteSource | DatabaseSource:
        if isinstance(self.address, Path):
            return SqliteSource(self.address, table, query, self.wait)
        return DatabaseSource(self.address, table, query, self.wait)

    def arguments(
        self, model: Model, dialect: str | None, table: str | None, key: Any, needed: bool
    ) -> dict[str, Any]:
        """Those of `to_sql`. Where the table is at hand, it has the last word on names and keys."""
        as_given = {"dialect": dialect or self.dialect, "table": table, "key": key}
        if as_given["dialect"] != self.dialect and needed:
            raise InputError(f"--dialect {dialect} does not run in a {self.dialect} database")
        table = model.table if table is None else table
        query = model.query if table is None else None
        if as_given["dialect"] != self.dialect or (table is None and query is None):
            return as_given
        if is_exported(self.address) and not needed:
            return as_given
        try:
            rows = self.open(table, query)
        except InputError as error:
            if needed:
                raise
            log.warning("the query is not checked against its table: %s", error)
            return as_given
        for column in model.inputs:
            find_name(column, rows.columns, "column", rows.description)
        keys = key_of(rows, model, key)
        if complaint := no_key(rows, keys):
            if needed:
                raise complaint
            log.warning("%s", complaint)
        return as_given | {
            "table": rows.table,
            "key": [name for name in keys if name != ROW_ID],
            "rowid": isinstance(rows, SqliteSource) and rows.has_rowid,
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
            statement = create_view_sql(model, view, **arguments)
            statement = statement.replace("CREATE", "CREATE OR REPLACE", int(replace))
            DatabaseSource(self.address, table, None if table else model.query, self.wait).execute(
                statement
            )
            return
        with database.connect(self.address, "rw", self.wait) as connection, connection.begin():
            kind = connection.exec_driver_sql(
                "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE"
                " AND type != 'trigger'",
                (view,),
            ).scalar()
            if kind and not (kind == "view" and replace):
                way_out = "give --replace" if kind == "view" else "choose another name"
                raise InputError(
                    f"{str(self.address)!r} already has the {kind} {view!r}; {way_out}"
                )
            scoring_views.install(connection, view, model, arguments, follows)
