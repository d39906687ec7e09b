"""The quality gate: whether a new version is good enough to become current."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from diskcarm.cases.groups import NEW_TO_BOTH, Holdout
from diskcarm.cases.table import Table
from diskcarm.errors import BusyError, InputError, find_name, listed
from diskcarm.evaluation.methods import test
from diskcarm.model import Model
from diskcarm.progress import log
from diskcarm.results import Evaluation
from diskcarm.settings import share, whole_number
from diskcarm.sources.remote import DatabaseSource
from diskcarm.sources.source import ROW_ID, Source
from diskcarm.sources.sqlite.source import SqliteSource

GATE_HOLDOUT = Fraction(1, 10)
"""Held out when a gate is asked for without a share."""


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


def declare_key(source: Source, key: str | Sequence[str] | None) -> None:
    """Let these columns stand for the primary key that a view or a query lacks."""
    if not key:
        return
    if not isinstance(source, SqliteSource | DatabaseSource):
        raise InputError(f"--key needs a database, which {source.description} is not; import it")
    names = (key,) if isinstance(key, str) else key
    found = tuple(find_name(name, source.columns, "column", source.description) for name in names)
    if source.key not in ((), found):
        raise InputError(
            f"{source.description} has the primary key {listed(source.key)}; leave --key out"
        )
    source.key = found


def _only_numbered(source: Source) -> bool:
    if isinstance(source, SqliteSource):
        return not source.key and not source.has_rowid
    return isinstance(source, DatabaseSource) and not source.key


def holdout_of(source: Source, asked: Any, seed: int, rival: Model | None = None) -> Holdout:
    part = share("holdout", asked)
    if part == 1:
        raise InputError("--holdout is 100%, which leaves nothing to learn from; give less")
    earlier = None
    if rival:
        if _only_numbered(source):
            log.warning(
                "%s has no key, so rows are held out by their place; if that shifts, --no-worse "
                "tests the current version on rows that it trained on. Give --key",
                source.description,
            )
        then = rival.settings
        key = rival.key or (ROW_ID,)
        earlier = Holdout(
            then.get("holdout") or 0, then.get("seed", 0), key, None, then.get("last_key")
        )
    return Holdout(float(part), seed, source.key or (ROW_ID,), earlier)


def last_key(table: Table) -> int | None:
    """No row of a higher key was read, so a later `no_worse` may compare on those."""
    if table.census.last_key is None and isinstance(table.source, SqliteSource):
        with suppress(BusyError):
            return table.source.last_key()
    return table.census.last_key


@dataclass(frozen=True)
class Gate:
    min_accuracy: Fraction | None
    rival: Model | None
    """The current version, which the new one must match."""

    def failures(self, model: Model, held_out: Evaluation, table: Table) -> Iterator[str]:
        fold = held_out.folds[0]
        if self.min_accuracy is not None and fold.correct < self.min_accuracy * fold.cases:
            yield (
                f"its accuracy on {fold.cases:,} held-out cases is {fold.accuracy:.2%}, "
                f"below {float(self.min_accuracy):.2%}"
            )
        if self.rival:
            yield from self._against_rival(model, self.rival, table)

    @staticmethod
    def _against_rival(model: Model, rival: Model, table: Table) -> Iterator[str]:
        cases = table.cases((NEW_TO_BOTH,))
        if not cases.total:
            yield (
                f"version {rival.version} may have trained on every held-out row, so the two "
                "cannot be compared fairly; fit once with --holdout and without --no-worse"
            )
            return
        new, old = (test(version, cases).accuracy for version in (model, rival))
        if new < old:
            yield (
                f"its accuracy is {new:.2%} and that of version {rival.version} is {old:.2%}, "
                f"on {cases.total:,} cases that neither trained on"
            )
