"""`models`."""

from typing import Any

from diskcarm.api.stored import Database, open_store


def models(
    db: Database, name: str | None = None, *, wait: float | None = None
) -> list[dict[str, Any]]:
    """Every version of the model `name`, or of all models, as the rows of `carm_models`."""
    return open_store(db, wait).models(name)
