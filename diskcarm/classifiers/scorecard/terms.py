"""The types that the search for a scorecard takes and returns."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.int32]
Rows = NDArray[np.uint32]
CodeOperator = Literal["<=", ">", "=", "!=", "in", "missing"]


class BinnedFeature(NamedTuple):
    """A column, or one item of a basket, whose values are coded as bytes.

    Codes below `levels` are values, ascending if `ordered`. Code `levels` is any other value, which
    only `!=` matches. Code `levels + 1` is a missing value, which only `missing` matches.
    """

    ordered: bool
    levels: int
    negatable: bool = True
    """Whether `!=` may be used. An item that a basket lacks cannot be a condition."""


class CodeTest(NamedTuple):
    """A comparison of one feature with `codes`: several for `in`, none for `missing`, else one."""

    feature: int
    operator: CodeOperator
    codes: tuple[int, ...]


Condset = tuple[CodeTest, ...]
"""Tests that must all hold, sorted. A `>` and a `<=` on one feature count as one condition."""


class Scorecard(NamedTuple):
    """Probabilities are softmax((base + points of the matching rules) / scale)."""

    rules: list[Condset]
    points: NDArray[np.int64]  # [rule, class]
    base: NDArray[np.int64]  # [class]
    scale: float
