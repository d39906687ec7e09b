"""`use`."""

from diskcarm.api.stored import Database, open_store
from diskcarm.options.parsers import version_number
from diskcarm.store.recording import record_run
from diskcarm.store.runs import Run


def use(db: Database, name: str | None = None, *, version: int, wait: float | None = None) -> str:
    """Make a version of a model the current one, and return the model's name."""
    store, version = open_store(db, wait), version_number(version)
    run = Run("use", version=version)
    with record_run(store, run):
        run.model = store.use(name, version)
    return run.model
