"""Passes that count, for rules already chosen, the cases of each class."""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.encode import BITMAPS
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.matching import add_matches, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.errors import DiskcarmError
from diskcarm.model import Array
from diskcarm.model.by_class import ByClass

CELL_BYTES = 64
"""What a rule's count of one class costs, with its copies on the way to the store."""


@dataclass
class _CountMatches(Pass[Array]):
    items: Array
    classes: int
    reads = BITMAPS

    def start(self) -> Array:
        return np.zeros((len(self.items), self.classes), np.int64)

    def visit(self, total: Array, block: int, shard: Shard) -> None:
        add_matches(shard.scratch.get(self.reads, block), self.items, total)


def class_counts(cases: Cases, items: Array) -> ByClass:
    """The cases that each rule matches."""
    classes, resources = len(cases.classes), cases.table.resources
    step = max(resources.spare // (32 * resources.workers * classes), 1)
    parts = [ByClass.of(np.zeros((0, classes), np.int64))]
    for first in range(0, len(items), step):
        work = _CountMatches(items[first : first + step], classes)
        parts.append(ByClass.of(cases.table.run(work, "counting classes", rows=cases.total)))
        if sum(len(part.value) for part in parts) * CELL_BYTES > resources.spare:
            raise DiskcarmError(
                f"the figures of {len(items):,} rules for {classes} classes do not fit in "
                "--memory; raise it or --min-support, or lower --max-candidates"
            )
    return ByClass.stacked(parts)


@dataclass
class _CountFirsts(Pass[PairCounts]):
    items: Array
    reads = BITMAPS

    def start(self) -> PairCounts:
        return PairCounts()

    def visit(self, total: PairCounts, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        firsts = first_matches(bitmaps, self.items)[0].astype(np.int64)
        total.add(firsts, bitmaps.labels, np.ones_like(firsts))


def decided_counts(cases: Cases, items: Array) -> ByClass:
    """The cases that each rule matches, and none before it."""
    firsts = cases.table.run(_CountFirsts(items), "counting classes", rows=cases.total)
    return Coverage.of(np.arange(len(items)), firsts, len(cases.classes)).decided
