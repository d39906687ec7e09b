"""Class association rules and rule classifiers from SQLite tables larger than RAM."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diskcarm.errors import (
    BrokenInputError,
    BusyError,
    DiskcarmError,
    DiskcarmWarning,
    GateError,
    InputError,
)

if TYPE_CHECKING:
    from diskcarm.api.check import check
    from diskcarm.api.diff import diff
    from diskcarm.api.drop import drop
    from diskcarm.api.evaluate import evaluate
    from diskcarm.api.explain import explain
    from diskcarm.api.export import export_model
    from diskcarm.api.fit import fit
    from diskcarm.api.fitted import FittedModel
    from diskcarm.api.import_file import import_file
    from diskcarm.api.load import load
    from diskcarm.api.lucs import lucs
    from diskcarm.api.mine import mine
    from diskcarm.api.models import models
    from diskcarm.api.predict import predict
    from diskcarm.api.report import report
    from diskcarm.api.rules import rules
    from diskcarm.api.use import use

__version__ = "0.2.0"

__all__ = [
    "BrokenInputError",
    "BusyError",
    "DiskcarmError",
    "DiskcarmWarning",
    "FittedModel",
    "GateError",
    "InputError",
    "check",
    "diff",
    "drop",
    "evaluate",
    "explain",
    "export_model",
    "fit",
    "import_file",
    "load",
    "lucs",
    "mine",
    "models",
    "predict",
    "report",
    "rules",
    "use",
]


def _import(name: str) -> Any:
    """Import on first use, so that reading a model never waits for the compiler to load."""
    if name not in __all__:
        raise AttributeError(f"module 'diskcarm' has no attribute {name!r}")
    module = {"FittedModel": "fitted", "export_model": "export"}.get(name, name)
    return getattr(import_module(f"diskcarm.api.{module}"), name)


if not TYPE_CHECKING:  # which would then accept any name
    __getattr__ = _import


def __dir__() -> list[str]:
    return __all__


def _unpickle(text: str, store: str | None, evaluation: dict[str, Any] | None) -> "FittedModel":
    """Pickles name this function, so it keeps its place and its arguments."""
    from diskcarm.api.fitted import FittedModel
    from diskcarm.export.json_format import from_json
    from diskcarm.model.evaluation import Evaluation

    tested = Evaluation.from_fields(evaluation) if evaluation else None
    return FittedModel.of(from_json(text), Path(store) if store else None, tested)
