"""Dealing rows into groups (folds, a holdout), and selecting the cases of some groups."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from diskcarm.cases.column_reader import category_keys
from diskcarm.engine import hashing
from diskcarm.engine.passes import Pass, Shard, WritingPass
from diskcarm.engine.scratch import Scratch
from diskcarm.values import Array
from diskcarm.values.cells import INTEGER, Cells

TARGETS, GROUPS = "targets", "groups"
"""Scratch tables: each row's target, and each row's group."""

MAX_FOLDS = 255
HELD, NEW = 1, 2
"""With a holdout, a row's group is two flags: held out now, and unseen by an earlier model."""
TRAINING, HELD_OUT = (0, NEW), (HELD, HELD + NEW)
SEEN_BEFORE, NEW_TO_BOTH = (0, HELD), (HELD + NEW,)

NO_CASE = -1
"""The label of a row that is not selected."""


@dataclass(frozen=True)
class Selection:
    """Which rows are cases, and of which class."""

    classes: dict[str, int]
    """The class of each category of the target."""
    groups: tuple[int, ...] | None = None
    """None selects every labelled row."""
    spellings: Mapping[str, str] | None = None
    """As in `Classes`. None takes each of the target's cells as it is spelt."""

    def labels(self, scratch: Scratch, block: int) -> Array:
        """int32 [row]: the class, or NO_CASE."""
        codes, categories = scratch.get(TARGETS, block)
        if self.spellings is not None:
            categories = map(self.spellings.get, categories)
        labels = np.array([self.classes.get(name, NO_CASE) for name in categories], np.int32)
        labels = labels.take(codes)
        if self.groups is not None:
            wanted = np.zeros(MAX_FOLDS + 1, bool)
            wanted[list(self.groups)] = True
            labels[~wanted.take(scratch.get(GROUPS, block))] = NO_CASE
        return np.asarray(labels)


@dataclass(frozen=True)
class Holdout:
    """Rows held out by a hash of their key, so they stay held out as the table grows."""

    share: float
    seed: int
    key: tuple[str, ...]
    earlier: "Holdout | None" = None
    """How an earlier model's rows were chosen, if the two are to be compared."""
    last_key: int | None = None
    """For an earlier model: the highest key that the table had then."""

    def deal(self, key: list[Cells]) -> tuple[Array, int | None]:
        """Each row's group, and the block's highest key if the key is one integer column."""
        held_out = self._holds_out(key)
        whole = len(key) == 1 and bool((key[0].tags == INTEGER).all())
        unseen = np.zeros_like(held_out)
        if self.earlier and self.earlier.key == self.key:
            unseen = self.earlier._holds_out(key)
            if whole and self.earlier.last_key is not None:
                unseen |= key[0].bits[key[0].codes] > self.earlier.last_key
        groups = (held_out * HELD + unseen * NEW).astype(np.uint8)
        return groups, int(key[0].bits.max()) if whole else None

    def _holds_out(self, key: list[Cells]) -> Array:
        draw = hashing.scramble(np.full(len(key[0].codes), self.seed))
        for cells in key:
            part, others = cells.bits, cells.tags != INTEGER
            if others.any():
                part = np.where(others, category_keys(cells), part)
            draw = hashing.scramble(draw ^ part.view(np.uint64)[cells.codes])
        return np.asarray(draw / 2.0**64 < self.share)


@dataclass
class CountClasses(Pass[Counter[Any]]):
    """Counts cases by (None, class) or, with `by_block`, by (block number, class)."""

    selection: Selection
    by_block: bool = False
    reads = TARGETS

    def start(self) -> Counter[Any]:
        return Counter()

    def visit(self, total: Counter[Any], block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        counts = np.bincount(labels[labels != NO_CASE])
        for label in np.flatnonzero(counts).tolist():
            total[block if self.by_block else None, label] += int(counts[label])


@dataclass
class DealFolds(WritingPass):
    """Deals each class's cases like cards: in each round every fold gets one, in a random order."""

    selection: Selection
    folds: int
    seed: int
    before: dict[int, Array]
    """For each block, the cases of each class in earlier blocks."""
    class_cases: Array
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        groups = np.full(len(labels), MAX_FOLDS, np.uint8)
        for label in np.unique(labels[labels != NO_CASE]).tolist():
            rows = np.flatnonzero(labels == label)
            groups[rows] = self._folds(label, self.before[block][label] + np.arange(len(rows)))
        shard.scratch.put(GROUPS, block, len(labels), groups)

    def _folds(self, label: int, ranks: Array) -> Array:
        first = ranks[0] // self.folds * self.folds
        places = np.arange(first, (ranks[-1] // self.folds + 1) * self.folds)
        salt = hashing.scramble(hashing.scramble(np.array([self.seed])) ^ np.uint64(label))
        draws = hashing.scramble(places.astype(np.uint64) ^ salt)
        # A class's last round may be short. It starts where the previous class stopped, so that
        # the folds stay even in size.
        draws[places >= self.class_cases[label]] = np.iinfo(np.uint64).max
        turns = np.argsort(draws.reshape(-1, self.folds), axis=1, kind="stable").ravel()
        return np.asarray((turns[ranks - first] + self.class_cases[:label].sum()) % self.folds)
