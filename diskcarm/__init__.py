"""Class association rules and rule classifiers from SQLite tables larger than RAM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diskcarm.errors import BusyError, DiskcarmError, GateError, InputError

if TYPE_CHECKING:
    from diskcarm.api.evaluating import evaluate
    from diskcarm.api.fitted import FittedModel, load
    from diskcarm.api.learning import fit, mine
    from diskcarm.api.lucs import lucs

__all__ = [
    "BusyError",
    "DiskcarmError",
    "FittedModel",
    "GateError",
    "InputError",
    "evaluate",
    "fit",
    "load",
    "lucs",
    "mine",
]

_HOMES = {
    "FittedModel": "api.fitted",
    "evaluate": "api.evaluating",
    "fit": "api.learning",
    "load": "api.fitted",
    "lucs": "api.lucs",
    "mine": "api.learning",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a model never waits for the compiler to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'diskcarm' has no attribute {name!r}")
    return getattr(import_module(f"diskcarm.{_HOMES[name]}"), name)
