"""Filtering and sorting a model's rules, for the `rules` command and function."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from diskcarm.errors import InputError, find_name, listed
from diskcarm.model import Model
from diskcarm.options.parsers import whole_number
from diskcarm.options.settings import Settings
from diskcarm.values import Array

ORDERS = ("position", "confidence", "lift", "support", "cases", "chi_squared", "length")
ROUNDING = 1 - 1e-12
"""Lets a measure that equals its threshold pass, however the division was rounded."""


def choose(
    model: Model,
    all: bool = False,
    classes: Any = None,
    columns: str | Iterable[str] | None = None,
    min_confidence: float | str | None = None,
    min_lift: float | str | None = None,
    sort: str | None = None,
    limit: int | str | None = None,
) -> Array:
    """The indexes in `model.mined` of the rules that pass the filters, in the order asked for."""
    asked = Settings.of(
        classes=classes, require=columns, min_confidence=min_confidence or 0, min_lift=min_lift
    )
    listing = None if all else model.classifier
    index = listing.rules if listing else np.arange(model.rules_mined)
    figures = model.measures(index) | {"length": model.mined.take(index).length}
    place = f"model {model.name!r}"
    keep = figures["confidence"] >= float(asked.min_confidence) * ROUNDING
    keep &= figures["lift"] >= float(asked.min_lift or 0) * ROUNDING
    if asked.classes:
        labels = {str(label): at for at, label in enumerate(model.classes)}
        wanted = [labels[find_name(str(each), labels, "class", place)] for each in asked.classes]
        keep &= np.isin(model.mined.label[index], wanted)
    for column in asked.require:
        column = find_name(column, (each.name for each in model.columns), "column", place)
        items = [at for at, condition in enumerate(model.conditions) if condition.column == column]
        keep &= np.isin(model.mined.items[index], items).any(axis=1)
    if (by := (sort or "position").replace("-", "_")) not in ORDERS:
        raise InputError(f"--sort is {sort!r}; choose from {listed(ORDERS)}")
    index = index[keep]
    if by != "position":  # the shortest first, but the highest of any measure
        index = index[np.argsort(figures[by][keep] * (1 if by == "length" else -1), kind="stable")]
    most = None if limit is None else whole_number("limit", limit, 0, 2**31)
    return index[:most]
