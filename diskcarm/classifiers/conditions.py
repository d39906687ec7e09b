"""Turns the lists of conditions that a search finds into the arrays of items that `Rules` has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from diskcarm.model import NO_ITEM, Condition
from diskcarm.values import Array

OPERATOR_ORDER = ("interval", "=", "in", "!=", "contains", "missing")


def with_bounds_merged(condset: Iterable[Condition]) -> list[Condition]:
    """An equivalent condset, in which the bounds on each column are merged into one interval."""
    intervals: dict[str, Condition] = {}
    others = []
    for condition in condset:
        if condition.operator == "interval":
            both = condition, intervals.get(condition.column, condition)
            low = max((one.low for one in both if one.low is not None), default=None)
            high = min((one.high for one in both if one.high is not None), default=None)
            intervals[condition.column] = replace(condition, low=low, high=high)
        else:
            others.append(condition)
    return [*intervals.values(), *others]


def in_item_order(condsets: Iterable[Iterable[Condition]]) -> list[Condition]:
    """Each condition once: by column name, then value, with missing last."""

    def order(it: Condition) -> tuple[object, ...]:
        low, high = -np.inf if it.low is None else it.low, np.inf if it.high is None else it.high
        return it.column, OPERATOR_ORDER.index(it.operator), it.values, low, high

    return sorted({condition for condset in condsets for condition in condset}, key=order)


def as_items(condsets: Sequence[Sequence[Condition]], conditions: Sequence[Condition]) -> Array:
    """The condsets as `Rules.items`, where item `i` is `conditions[i]`."""
    item_of = {condition: item for item, condition in enumerate(conditions)}
    return padded([sorted(item_of[condition] for condition in condset) for condset in condsets])


def padded(condsets: Sequence[Sequence[int]]) -> Array:
    """The lists of items as one array, with NO_ITEM after the shorter ones."""
    items = np.full((len(condsets), max([1, *map(len, condsets)])), NO_ITEM, np.int32)
    for row, condset in zip(items, condsets, strict=True):
        row[: len(condset)] = condset
    return items
