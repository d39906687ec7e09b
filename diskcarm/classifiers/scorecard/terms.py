"""What the search is given and what it returns."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]
Operator = Literal["<=", ">", "=", "!=", "in", "missing"]


class Feature(NamedTuple):
    """A binned column.

    Codes below `levels` are values, ascending if `ordered`. Code `levels` is a value that no test
    may name, matched only by `!=`. Code `levels + 1` is missing, matched only by `missing`.
    """

    ordered: bool
    levels: int
    negatable: bool = True
    """Whether `!=` may be used. An item that a basket lacks cannot be a condition."""


class Test(NamedTuple):
    """A comparison of one feature with `codes`: several for `in`, none for `missing`, else one."""

    feature: int
    operator: Operator
    codes: tuple[int, ...]


Condset = tuple[Test, ...]
"""Tests that must all hold, sorted. A `>` and a `<=` on one feature count as one condition."""


class Scorecard(NamedTuple):
    """Probabilities are softmax((base + points of the matching rules) / scale)."""

    rules: list[Condset]
    points: NDArray[np.int64]  # [rule, class]
    base: NDArray[np.int64]  # [class]
    scale: float
