"""What the functions that use a stored model start from: the model, and the rows to apply it to."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.api.job import Job, store_path
from diskcarm.classifiers.kinds import classifier_of
from diskcarm.errors import InputError
from diskcarm.model import Model
from diskcarm.options.settings import Resources
from diskcarm.paths import PathLike
from diskcarm.sources.files.names import file_stem
from diskcarm.sources.locate import database_path, is_database, is_exported, open_source
from diskcarm.store.store import Store

Database = PathLike | sa.Engine | sa.URL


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
    no_store: str = "these rows come with no model; name the file of models with --store",
) -> Model:
    """The model to apply: as given, or from the store, which by default goes with the source."""
    if isinstance(name, Model):
        classifier_of(name)
        return name
    if store is None:
        store = database_path(source)
        if store and not store.is_file():
            store = open_source(source).default_store()  # a pattern, or it says what is wrong
        if store and not is_database(store):
            store = Path(file_stem(store) + ".db")
        if not store or not store.is_file():
            raise InputError(no_store)
    if name is None and table is not None and not is_exported(store):
        name = _fitted_on(open_store(store, wait), table)
    classifier_of(model := read_model(store, name, version, wait, classifier=True))
    return model


def _fitted_on(store: Store, table: str) -> str | None:
    """The name of this table's classifier, if it has just one."""
    classifiers = (row for row in store.models() if row["rules"] is not None)
    names = {row["model"] for row in classifiers if row["source_table"] == table}
    return names.pop() if len(names) == 1 else None


def open_job(
    command: str,
    source: Any,
    model: Model,
    table: str | None,
    query: str | None,
    store: PathLike | None,
    options: Mapping[str, Any],
    target: str | None = None,
) -> Job:
    """Open the rows. By default they are the model's own table, if the source has it."""
    store, job = None if is_exported(store) else store, None
    if table is None and query is None and model.provenance.table:
        with suppress(InputError):
            job = Job.open(command, source, model.provenance.table, None, store, options, target)
    job = job or Job.open(command, source, table, query, store, options, target)
    job.run.model, job.run.version = model.name, model.version or None
    return job
