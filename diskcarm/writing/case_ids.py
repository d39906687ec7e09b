"""A summary of a job's `case_id`s, which decides the type and the index of their column."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from diskcarm.values import Array
from diskcarm.values.cells import INTEGER, NULL, REAL, TEXT, Cells

MOST_RUNS = 10_000
Runs = Sequence[Sequence[int]]
"""Runs of consecutive integers, as first and last, in order. Short ones may be left out."""


class CaseIds(NamedTuple):
    tags: frozenset[int]
    """The storage classes that occur."""
    ascending: bool
    """All are integers, each above the one before."""
    runs: Runs
    last: int | None
    """The highest, if they ascend."""

    @classmethod
    def of(cls, blocks: Iterable[Cells]) -> "CaseIds":
        tags, ascending, last = set[int](), True, None
        runs = np.empty((0, 2), np.int64)
        for cells in blocks:
            tags.update(np.flatnonzero(np.bincount(cells.tags)).tolist())
            if ascending := ascending and tags == {INTEGER}:
                ids = cells.bits.take(cells.codes)
                ascending = bool((last is None or last < ids[0]) and (ids[:-1] < ids[1:]).all())
            if ascending:
                runs, last = _joined(np.r_[runs[:, 0], ids], np.r_[runs[:, 1], ids]), int(ids[-1])
        if not ascending:
            return cls(frozenset(tags), False, [], None)
        return cls(frozenset(tags), True, runs.tolist(), last)

    def sql_type(self, mixed: str) -> str:
        """A column type under which SQLite converts no id. `mixed` is for integers among text."""
        tags = self.tags - {NULL}
        if tags == {INTEGER, TEXT}:
            return mixed
        fitting = {"INTEGER": {INTEGER}, "REAL": {REAL}, "TEXT": {TEXT}, "NUMERIC": {INTEGER, REAL}}
        return next((name for name, held in fitting.items() if tags <= held), "BLOB")


def united(one: Runs, other: Runs) -> Runs:
    firsts, lasts = np.array(sorted(map(tuple, [*one, *other])), np.int64).reshape(-1, 2).T
    return list(_joined(firsts, np.maximum.accumulate(lasts)).tolist())


def between(runs: Runs) -> Runs:
    """The runs of all 64-bit integers that are not in these."""
    firsts = [-(2**63), *(last + 1 for _, last in runs)]
    lasts = [*(first - 1 for first, _ in runs), 2**63 - 1]
    return [(first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last]


def _joined(firsts: Array, lasts: Array) -> Array:
    """Join the sorted runs that meet, and keep the longest."""
    if not len(firsts):
        return np.empty((0, 2), np.int64)
    apart = firsts[1:] - 1 > lasts[:-1]
    firsts, lasts = firsts[np.r_[True, apart]], lasts[np.r_[apart, True]]
    longer = np.flatnonzero(lasts > firsts)
    kept = np.sort(longer[np.argsort(firsts[longer] - lasts[longer])[:MOST_RUNS]])
    return np.column_stack([firsts[kept], lasts[kept]])
