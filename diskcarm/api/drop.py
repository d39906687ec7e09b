"""`drop`."""

from diskcarm.api.stored import Database, open_store
from diskcarm.errors import InputError
from diskcarm.options.parsers import version_number
from diskcarm.store.recording import record_run
from diskcarm.store.runs import Run


def drop(
    db: Database, name: str, *, version: int | None = None, wait: float | None = None
) -> list[int]:
    """Delete one version of a model, or all of them, and return the versions that went."""
    if name is None:
        raise InputError("name the model to drop")
    store = open_store(db, wait)
    run = Run("drop", name, None if version is None else version_number(version))
    with record_run(store, run):
        return store.drop(name, run.version)
