"""`models`, `use` and `drop`: the life of stored models."""

from typing import Any

from diskcarm.api.stored import Database, open_store
from diskcarm.errors import InputError
from diskcarm.options.settings import whole_number
from diskcarm.store.recording import recorded
from diskcarm.store.runs import Run


def models(
    db: Database, name: str | None = None, *, wait: float | None = None
) -> list[dict[str, Any]]:
    """Every version of the model `name`, or of all models, as the rows of `carm_models`."""
    return open_store(db, wait).models(name)


def use(db: Database, name: str | None = None, *, version: int, wait: float | None = None) -> str:
    """Make a version of a model the current one, and return the model's name."""
    store, run = open_store(db, wait), Run("use", version=_checked(version))
    with recorded(store, run):
        run.model = store.use(name, _checked(version))
    return run.model


def drop(
    db: Database, name: str, *, version: int | None = None, wait: float | None = None
) -> list[int]:
    """Delete one version of a model, or all of them, and return the versions that went."""
    if name is None:
        raise InputError("name the model to drop")
    store = open_store(db, wait)
    run = Run("drop", name, None if version is None else _checked(version))
    with recorded(store, run):
        return store.drop(name, run.version)


def _checked(version: Any) -> int:
    return whole_number("version", version, 1, 2**31)
