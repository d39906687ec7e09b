"""Estimating how a table's rows spread over its rowids, to give each thread an equal share."""

import sqlite3
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from diskcarm.sources.scanning import PART_ROWS
from diskcarm.sqlite.connect import quote

_SAMPLE, _MOST_STRETCHES = 256, 200


class Stretch(NamedTuple):
    """Rowids from `low` to `high`, over which about `rows` rows are spread evenly."""

    low: int
    high: int
    rows: int


def find_stretches(db: sqlite3.Connection, table: str, rowid: str) -> list[Stretch]:
    """Halve the range of rowids until each stretch is as dense at its ends as in its middle."""

    def seek(low: int, high: int, skip: int = 0, order: str = "ASC") -> int | None:
        found = db.execute(
            f"SELECT {rowid} {within} ORDER BY 1 {order} LIMIT 1 OFFSET ?", [low, high, skip]
        ).fetchone()
        return int(found[0]) if found else None

    within = f"FROM {quote(table)} WHERE {rowid} BETWEEN ? AND ?"
    stretches, waiting = [], deque([(-(2**63), 2**63 - 1)])
    while waiting:
        bounds = waiting.popleft()
        low, high = seek(*bounds), seek(*bounds, order="DESC")
        if low is None or high is None:
            continue
        if seek(low, high, 4 * _SAMPLE) is None:
            rows = db.execute(f"SELECT count(*) {within}", [low, high]).fetchone()[0]
            stretches.append(Stretch(low, high, rows))
            continue
        middle = (low + high) // 2
        samples = (low, high, "ASC"), (middle, high, "ASC"), (low, high, "DESC")
        ends = (seek(start, stop, _SAMPLE, order) for start, stop, order in samples)
        spans = [
            high - low if end is None else abs(end - start)
            for start, end in zip((low, middle, high), ends, strict=True)
        ]
        if max(spans) > 1.3 * min(spans) and len(stretches) + len(waiting) < _MOST_STRETCHES:
            waiting += (low, middle), (middle + 1, high)
        else:
            stretches.append(Stretch(low, high, (high - low + 1) * 3 * _SAMPLE // sum(spans)))
    return sorted(stretches)


def boundaries(stretches: Sequence[Stretch], parts: int) -> list[int]:
    """The rowids at which the second and later of up to `parts` equal parts begin."""
    total = sum(stretch.rows for stretch in stretches)
    parts = max(1, min(parts, total // PART_ROWS))
    shares = deque(total * part // parts for part in range(1, parts))
    found, before = set(), 0
    for low, high, rows in stretches:
        while shares and shares[0] < before + rows:
            found.add(low + (high - low + 1) * (shares.popleft() - before) // rows)
        before += rows
    return sorted(found)
