"""The pass that counts given rules, by class, over the encoded cases."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import BITMAPS
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.matching import add_matches, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.errors import DiskcarmError
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Rules
from diskcarm.model.by_class import ByClass
from diskcarm.values import Array

CELL_BYTES = 64
"""What a rule's count of one class costs, with its copies on the way to the store."""


class RuleCounts(NamedTuple):
    items: Array
    matched: ByClass
    """The cases that each rule matches."""
    decided: ByClass
    """Those that it matches, and no rule before it."""

    def as_ruleitems(self, labels: Array, weights: Array) -> Ruleitems:
        counts = self.matched.dense()
        correct = counts[np.arange(len(labels)), labels]
        return Ruleitems(Rules(self.items, labels, counts.sum(axis=1), correct), counts @ weights)


@dataclass
class _Counts:
    matched: Array
    firsts: PairCounts

    def __iadd__(self, other: Self) -> Self:
        self.matched += other.matched
        self.firsts += other.firsts
        return self


@dataclass
class _CountRules(Pass[_Counts]):
    items: Array
    classes: int
    whole_list: Array | None
    """The items of all rules, if this pass is to find each case's first."""
    reads = BITMAPS

    def start(self) -> _Counts:
        return _Counts(np.zeros((len(self.items), self.classes), np.int64), PairCounts())

    def visit(self, total: _Counts, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        add_matches(bitmaps, self.items, total.matched)
        if self.whole_list is not None:
            firsts = first_matches(bitmaps, self.whole_list)[0].astype(np.int64)
            total.firsts.add(firsts, bitmaps.labels, np.ones_like(firsts))


def count_rules(cases: Cases, items: Array, as_list: bool = True) -> RuleCounts:
    """One pass, unless rules times classes outgrow memory. Only a list has `decided` cases."""
    classes, resources = len(cases.classes), cases.resources
    step = max(resources.spare // (32 * resources.workers * classes), 1)
    parts, firsts = [ByClass.of(np.zeros((0, classes), np.int64))], PairCounts()
    with cases.stage("figures"):
        for first in range(0, len(items), step):
            whole_list = items if as_list and not first else None
            work = _CountRules(items[first : first + step], classes, whole_list)
            counts = cases.run(work, "counting classes", rows=cases.total)
            parts.append(ByClass.of(counts.matched))
            firsts += counts.firsts
            if sum(len(part.value) for part in parts) * CELL_BYTES > resources.spare:
                raise DiskcarmError(
                    f"the figures of {len(items):,} rules for {classes} classes do not fit in "
                    "--memory; raise it or --min-support, or lower --max-candidates"
                )
    decided = Coverage.of(np.arange(len(items)), firsts, classes).decided
    return RuleCounts(items, ByClass.stacked(parts), decided)
