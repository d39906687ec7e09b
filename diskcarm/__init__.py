"""Class association rules and rule classifiers from SQLite tables larger than RAM."""

from importlib import import_module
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
    from diskcarm.api.evaluate import evaluate
    from diskcarm.api.explain import explain
    from diskcarm.api.export import export_model, report
    from diskcarm.api.fit import fit, mine
    from diskcarm.api.fitted import FittedModel, load
    from diskcarm.api.import_file import import_file
    from diskcarm.api.lucs import lucs
    from diskcarm.api.models import drop, models, use
    from diskcarm.api.predict import predict
    from diskcarm.api.rules import rules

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

_HOMES = {
    "FittedModel": "api.fitted",
    "check": "api.check",
    "diff": "api.diff",
    "drop": "api.models",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "export_model": "api.export",
    "fit": "api.fit",
    "import_file": "api.import_file",
    "load": "api.fitted",
    "lucs": "api.lucs",
    "mine": "api.fit",
    "models": "api.models",
    "predict": "api.predict",
    "report": "api.export",
    "rules": "api.rules",
    "use": "api.models",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a model never waits for the compiler to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'diskcarm' has no attribute {name!r}")
    return getattr(import_module(f"diskcarm.{_HOMES[name]}"), name)
