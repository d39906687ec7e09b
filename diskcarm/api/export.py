"""`export_model`: a stored model as a file, or as a view that scores rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Unpack

from diskcarm.api.stored import open_store, read_model
from diskcarm.errors import InputError, listed
from diskcarm.export.exported import Exported, as_one_part, named_format
from diskcarm.export.output_file import check_output, ending_a_line, write_text
from diskcarm.export.overwriting import check_not_an_input
from diskcarm.export.sql import read_with, to_sql
from diskcarm.options.keywords import keywords
from diskcarm.options.parsers import flag
from diskcarm.options.settings import Resources, is_given
from diskcarm.options.table import CellOptions
from diskcarm.paths import PathLike
from diskcarm.sources.locate import database_path, is_exported
from diskcarm.store.recording import record_run
from diskcarm.store.runs import Run
from diskcarm.store.scoring_database import ScoringDatabase

FORMATS = ("sql", "pmml", "json")


@keywords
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
    wait: float | None = None,
    **options: Unpack[CellOptions],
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
        format = named_format(out, FORMATS, "end it in .sql, .pmml or .json, or give --format")
    if format not in FORMATS:
        raise InputError(f"--format is {format!r}; choose from {listed(FORMATS)}")
    for_sql = {"dialect": dialect, "table": table, "key": key, "create_view": create_view}
    if format != "sql" and (given := [option for option in for_sql if for_sql[option]]):
        raise InputError(f"{flag(given[0])} is for --format sql, not {format}")
    reading: dict[str, Any] = {name: value for name, value in options.items() if is_given(value)}
    if format == "json" and reading:
        raise InputError(f"{flag(next(iter(reading)))} is for --format sql or pmml, not json")
    home = source if store is None else store
    model = read_model(home, name, version, wait, format != "json", mined=format == "json")
    if out is not None:
        check_not_an_input(out, model, source, store)
    follows = False
    parts: Callable[[], Iterable[str]]
    if format == "json":
        from diskcarm.export.json_format import to_json

        parts = as_one_part(to_json(model))
    elif format == "pmml":
        from diskcarm.export.pmml import pmml_parts

        parts = partial(pmml_parts, read_with(model, **reading))
        next(iter(parts()))  # a refusal comes before the first piece
    else:
        place = ScoringDatabase(database_path(source) or str(source), Resources.of(wait=wait).wait)
        arguments = place.arguments(model, dialect, table, key, needed=create_view is not None)
        arguments |= reading
        parts = as_one_part(to_sql(model, **arguments))
        if create_view is not None:
            models = None if is_exported(home) else open_store(home, wait)
            with record_run(models, Run("export", model.name, model.version)):
                wanted = models if version is None else None
                follows = wanted is not None and place.is_file(wanted.path)
                place.install(model, create_view, arguments, replace, follows)
                if models and not place.is_file(models.path):
                    place.register_view(models, create_view, model if wanted else None)
    if out is not None:
        write_text(out, ending_a_line(parts()))
    return Exported(model.name, model.version, format, parts, follows)
