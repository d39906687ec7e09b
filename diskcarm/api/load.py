"""`load`."""

from diskcarm.api.fitted import FittedModel
from diskcarm.api.stored import Database, open_store, read_model
from diskcarm.sources.locate import is_exported


def load(
    db: Database, name: str | None = None, version: int | None = None, *, wait: float | None = None
) -> FittedModel:
    """A stored model, by default its current version; or the model in an exported .json file.

    Where the store has only one model, it needs no name.
    """
    model = read_model(db, name, version, wait, mined=True)
    if is_exported(db):
        return FittedModel.of(model)
    store = open_store(db, wait)
    return FittedModel.of(model, store.path, store.latest_evaluation(model.name, model.version))
