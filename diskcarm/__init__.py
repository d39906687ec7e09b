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
    from diskcarm.api.catalog import drop, models, use
    from diskcarm.api.check import check
    from diskcarm.api.comparing import diff
    from diskcarm.api.evaluating import evaluate
    from diskcarm.api.explaining import explain
    from diskcarm.api.exporting import export_model, report
    from diskcarm.api.fitted import FittedModel, load
    from diskcarm.api.importing import import_file
    from diskcarm.api.learning import fit, mine
    from diskcarm.api.listing import rules
    from diskcarm.api.lucs import lucs
    from diskcarm.api.predicting import predict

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
    "diff": "api.comparing",
    "drop": "api.catalog",
    "evaluate": "api.evaluating",
    "explain": "api.explaining",
    "export_model": "api.exporting",
    "fit": "api.learning",
    "import_file": "api.importing",
    "load": "api.fitted",
    "lucs": "api.lucs",
    "mine": "api.learning",
    "models": "api.catalog",
    "predict": "api.predicting",
    "report": "api.exporting",
    "rules": "api.listing",
    "use": "api.catalog",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a model never waits for the compiler to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'diskcarm' has no attribute {name!r}")
    return getattr(import_module(f"diskcarm.{_HOMES[name]}"), name)
