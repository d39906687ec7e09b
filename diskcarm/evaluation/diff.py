"""What changed between two versions. Rules are paired as arrays, since there may be millions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from diskcarm.model import Model, Rule
from diskcarm.values import Array, Label, as_category

PAGE = 5_000
"""How many rules are relabelled into Python objects at a time."""

Item = TypeVar("Item")


class Change(NamedTuple):
    """One condset in both versions, with another class, or other counts or points."""

    old: Rule
    new: Rule


@dataclass(frozen=True, eq=False, repr=False)
class _Paged(Sequence[Item]):
    """A long list whose items are made as they are read."""

    make: Callable[[Array], list[Item]]
    places: Array

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, at: int) -> Item: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Item]: ...
    def __getitem__(self, at: int | slice) -> Item | Sequence[Item]:
        if isinstance(at, slice):
            return _lazy_list(self.make, self.places[at])
        return self.make(self.places[[at]])[0]

    def __iter__(self) -> Iterator[Item]:
        for first in range(0, len(self), PAGE):
            yield from self.make(self.places[first : first + PAGE])


def _lazy_list(make: Callable[[Array], list[Item]], index: Array) -> Sequence[Item]:
    return tuple(make(index)) if len(index) <= PAGE else _Paged(make, index)


class ClassChange(NamedTuple):
    """How many rows the old version gives one class, and the new version another."""

    old: Label
    new: Label
    rows: int


@dataclass(frozen=True, repr=False)
class Difference:
    model: str
    old_version: int
    new_version: int
    added: Sequence[Rule]
    gone: Sequence[Rule]
    changed: Sequence[Change]
    unchanged: int
    rows: int | None = None
    """How many rows both versions predicted; None if they were given none."""
    moves: tuple[ClassChange, ...] = ()
    """The commonest first."""

    @property
    def rows_changed(self) -> int | None:
        return None if self.rows is None else sum(move.rows for move in self.moves)

    @property
    def share_changed(self) -> float | None:
        return (self.rows_changed or 0) / self.rows if self.rows else None

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        members = self.members().items()
        return {name: list(it) if isinstance(it, Iterator) else it for name, it in members}

    def members(self) -> dict[str, Any]:
        """As `to_dict`, with an iterator for each list of rules."""
        names = ["model", "old_version", "new_version", "unchanged"]
        names += ["rows", "rows_changed", "share_changed"]
        return {name: getattr(self, name) for name in names} | {
            "moves": [{"from": old, "to": new, "rows": rows} for old, new, rows in self.moves],
            "added": map(Rule.to_dict, self.added),
            "gone": map(Rule.to_dict, self.gone),
            "changed": ({"old": old.to_dict(), "new": new.to_dict()} for old, new in self.changed),
        }

    @property
    def headline(self) -> str:
        return (
            f"{self.model!r}, version {self.old_version} to {self.new_version}: "
            f"{len(self.added):,} rules added, {len(self.gone):,} gone, "
            f"{len(self.changed):,} changed, {self.unchanged:,} the same"
        )

    def __repr__(self) -> str:
        rows = "" if self.rows is None else f"; {self.rows_changed:,} of {self.rows:,} rows change"
        return f"<Difference {self.headline}{rows}>"


def class_changes(counts: Array, old: Model, new: Model) -> tuple[ClassChange, ...]:
    """The changes in `counts`, which has rows by [old class, new class]. The commonest is first."""
    changes = (
        ClassChange(old.classes[before], new.classes[after], int(counts[before, after]))
        for before, after in np.argwhere(counts).tolist()
        if as_category(old.classes[before]) != as_category(new.classes[after])
    )
    return tuple(sorted(changes, key=lambda change: -change.rows))


def rule_changes(old: Model, new: Model) -> Difference:
    """Compare the classifiers' rules, or all mined rules for a version that has no classifier."""
    before, after = (
        model.classifier.rules if model.classifier else np.arange(len(model.mined))
        for model in (old, new)
    )
    condsets, rules = zip(*_rule_hashes((old, before), (new, after)), strict=True)
    same = _partners(*rules)
    gone = np.delete(np.arange(len(before)), same[:, 0])
    added = np.delete(np.arange(len(after)), same[:, 1])
    relabelled = _partners(condsets[0][gone], condsets[1][added])
    relabelled = np.column_stack([gone[relabelled[:, 0]], added[relabelled[:, 1]]])
    gone, added = np.setdiff1d(gone, relabelled[:, 0]), np.setdiff1d(added, relabelled[:, 1])
    recounted = _figures_differ(old, before[same[:, 0]], new, after[same[:, 1]])

    def changes(pairs: Array) -> list[Change]:
        was, now = before[pairs[:, 0]], after[pairs[:, 1]]
        return list(map(Change, old.describe(was), new.describe(now)))

    return Difference(
        *(new.name, old.version, new.version),
        _lazy_list(new.describe, after[added]),
        _lazy_list(old.describe, before[gone]),
        _lazy_list(changes, np.concatenate([relabelled, same[recounted]])),
        int(np.count_nonzero(~recounted)),
    )


def _rule_hashes(*versions: tuple[Model, Array]) -> Iterator[tuple[Array, Array]]:
    """For each version, a 64-bit hash of each rule's condset, and of that and its class."""
    random = np.random.default_rng(0)
    hashes: dict[Any, int] = {}

    def hashed(things: Sequence[Any]) -> Array:
        drawn = random.integers(2**64, size=len(things), dtype=np.uint64).tolist()
        # The final 0 is for NO_ITEM, which is -1.
        return np.array([*map(hashes.setdefault, things, drawn), 0], np.uint64)

    for model, index in versions:
        of_item, condsets = hashed(model.conditions), np.zeros(len(index), np.uint64)
        for items in model.mined.items.T:
            condsets += of_item[items[index]]
        of_class = hashed(list(map(as_category, model.classes)))
        yield condsets, condsets + of_class[model.mined.label[index]]


def _partners(old: Array, new: Array) -> Array:
    """int64 [pair, 2]: for each hash that both have, its place in `old` and in `new`."""
    if not len(old):
        return np.empty((0, 2), np.int64)
    order = np.argsort(old)
    there = order.take(np.searchsorted(old[order], new), mode="clip")
    here = np.flatnonzero(old[there] == new)
    return np.column_stack([there[here], here])


def _figures_differ(old: Model, before: Array, new: Model, after: Array) -> Array:
    differ: Array = old.mined.cases[before] != new.mined.cases[after]
    differ |= old.mined.correct[before] != new.mined.correct[after]
    if any(model.classifier and model.classifier.points is not None for model in (old, new)):
        for at in np.flatnonzero(~differ).tolist():
            differ[at] = _points(old, before[at]) != _points(new, after[at])
    return differ


def _points(model: Model, at: int) -> dict[Any, str]:
    """A rule's points, rounded because their last bits depend on the other rules."""
    return {label: f"{points:.6g}" for label, points in model.points_of(at).items()}
