"""What `predict`, `explain` and `diff` start from: a model, and rows read as it learnt them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.api.job import Job, PathLike, database_path, default_store, store_path
from diskcarm.errors import InputError
from diskcarm.model import Model
from diskcarm.options.settings import FOR_READING, Resources, Settings, flag
from diskcarm.sources.files.names import file_stem
from diskcarm.sources.locate import is_database, open_source
from diskcarm.store.store import Store

Database = PathLike | sa.Engine | sa.URL


def is_exported(db: Any) -> bool:
    path = database_path(db)
    return path is not None and path.suffix.lower() == ".json" and not is_database(path)


def read_model(
    db: Database,
    name: str | None,
    version: int | None,
    wait: float | str | None = None,
    classifier: bool = False,
    mined: bool = False,
) -> Model:
    """A model of a store, or the one in an exported JSON file."""
    if not is_exported(db):
        return open_store(db, wait).load(name, version, classifier=classifier, mined=mined)
    from diskcarm.export.json_format import from_json

    try:
        model = from_json(Path(str(database_path(db))).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {str(db)!r}: {error.strerror}; check the path") from error
    if name not in (None, model.name) or version not in (None, model.version):
        raise InputError(f"{str(db)!r} holds only {model.title}; give no other name or version")
    return model


def open_store(db: Database, wait: float | str | None = None) -> Store:
    return Store(store_path(db), Resources.of(wait=wait).wait)


def find_classifier(
    source: Any,
    name: str | Model | None,
    version: int | None,
    store: PathLike | None,
    wait: float | str | None,
    table: str | None = None,
) -> Model:
    """The model to apply: as given, or from the store, which by default goes with the source."""
    if isinstance(name, Model):
        return predicting(name)
    if store is None:
        store = database_path(source)
        if store and not store.is_file():
            store = default_store(open_source(source))  # a pattern, or it says what is wrong
        if store and not is_database(store):
            store = Path(file_stem(store) + ".db")
        if not store or not store.is_file():
            raise InputError("these rows come with no model; name the file of models with --store")
    if name is None and table is not None and not is_exported(store):
        name = _fitted_on(open_store(store, wait), table)
    return predicting(read_model(store, name, version, wait, classifier=True))


def _fitted_on(store: Store, table: str) -> str | None:
    """The name of this table's classifier, if it has just one."""
    classifiers = (row for row in store.models() if row["rules"] is not None)
    names = {row["model"] for row in classifiers if row["source_table"] == table}
    return names.pop() if len(names) == 1 else None


def predicting(model: Model) -> Model:
    if model.classifier is None:
        raise InputError(f"{model.name!r} is mined rules with no classifier; make one with fit")
    return model


def open_job(
    command: str,
    source: Any,
    models: Sequence[Model],
    table: str | None = None,
    query: str | None = None,
    store: PathLike | None = None,
    options: Mapping[str, Any] | None = None,
) -> Job:
    """Open the rows. By default they are the model's own table, if the source has it."""
    options = {name: value for name, value in (options or {}).items() if value is not None}
    learning = {"scheduler", *(setting.name for setting in fields(Settings))} - {*FOR_READING}
    for name in options.keys() & learning:
        raise InputError(f"{flag(name)} is for learning models, not for {command}; leave it out")
    store, job = None if is_exported(store) else store, None
    if table is None and query is None and models[-1].table:
        with suppress(InputError):
            job = Job.open(command, source, models[-1].table, None, store, options)
    job = job or Job.open(command, source, table, query, store, options)
    job.run.model, job.run.version = models[-1].name, models[-1].version or None
    return job
