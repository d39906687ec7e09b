"""From the options of a holdout or a gate to what the scan and the evaluation need."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import Holdout
from diskcarm.errors import BusyError, InputError, find_name, listed
from diskcarm.evaluation.gate import Figure, Threshold
from diskcarm.evaluation.seen import earlier_holdout
from diskcarm.model import Model
from diskcarm.options.settings import share, whole_number
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.shards import Shards
from diskcarm.sources.sqlite.source import SqliteSource

GATE_HOLDOUT = Fraction(1, 10)
"""Held out when a gate is asked for without a share."""


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


def thresholds_of(gate: str | Sequence[str] | None, min_accuracy: Any) -> list[Threshold]:
    texts = gate if isinstance(gate, list | tuple) else () if gate is None else [gate]
    found = list(map(Threshold.parse, texts))
    if min_accuracy is not None:
        least = float(share("min_accuracy", min_accuracy, zero=True))
        found.insert(0, Threshold(Figure("accuracy"), ">=", least))
    return found


def declare_key(source: Source, key: str | Sequence[str] | None) -> None:
    """Let these columns stand for the primary key that a file, a view or a query lacks."""
    if not key:
        return
    names = (key,) if isinstance(key, str) else key
    found = tuple(find_name(name, source.columns, "column", source.description) for name in names)
    if source.key not in ((), found):
        raise InputError(
            f"{source.description} has the primary key {listed(source.key)}; leave --key out"
        )
    source.key = found  # type: ignore[misc]


def holdout_of(source: Source, asked: Any, seed: int, rival: Model | None = None) -> Holdout:
    part = share("holdout", asked)
    if part == 1:
        raise InputError("--holdout is 100%, which leaves nothing to learn from; give less")
    earlier = earlier_holdout(rival, source) if rival else None
    return Holdout(float(part), seed, source.key or (ROW_ID,), earlier)


def last_key(snapshot: Snapshot) -> int | None:
    """No row of a higher key was read, so a later `no_worse` may compare on those."""
    source, stats = snapshot.source, snapshot.stats
    if stats.last_key is not None:
        return stats.last_key
    if isinstance(source, SqliteSource) and (source.key or source.has_rowid):
        with suppress(BusyError):
            return source.last_key()
        return None
    return None if source.key or isinstance(source, Shards) else stats.rows
