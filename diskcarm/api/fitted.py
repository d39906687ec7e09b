"""A model as Python callers hold it."""

from dataclasses import dataclass, fields
from pathlib import Path

from diskcarm.model import Model
from diskcarm.results import Evaluation


@dataclass(frozen=True, eq=False)
class FittedModel(Model):
    store: Path | None = None
    evaluation: Evaluation | None = None
    """On the held-out rows, if there were any."""

    @classmethod
    def of(
        cls, model: Model, store: Path | None = None, evaluation: Evaluation | None = None
    ) -> "FittedModel":
        plain = {field.name: getattr(model, field.name) for field in fields(Model)}
        return cls(**plain, store=store, evaluation=evaluation)
