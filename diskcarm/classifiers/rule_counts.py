"""The pass that counts given rules, by class, over the encoded cases."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import BITMAPS
from diskcarm.classifiers.coverage import Coverage, add_cases
from diskcarm.classifiers.matching import add_matches, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Additive, Pass, Shard
from diskcarm.errors import DiskcarmError
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Rules
from diskcarm.model.by_class import ByClass
from diskcarm.values import Array

CELL_BYTES = 64
"""The memory for one rule's count of one class, with the copies that storing it takes."""


class RuleCounts(NamedTuple):
    items: Array
    matched: ByClass
    """The cases that each rule matches."""
    decided: ByClass
    """The cases that match each rule and no rule before it."""

    def as_ruleitems(self, labels: Array, weights: Array) -> Ruleitems:
        counts = self.matched.dense()
        correct = counts[np.arange(len(labels)), labels]
        return Ruleitems(Rules(self.items, labels, counts.sum(axis=1), correct), counts @ weights)


@dataclass
class _Counts(Additive):
    matched: Array
    firsts: PairCounts


@dataclass
class _CountRules(Pass[_Counts]):
    items: Array
    classes: int
    whole_list: Array | None
    """The items of all rules, if this pass is also to find the first rule that matches a case."""
    reads = BITMAPS

    def start(self) -> _Counts:
        return _Counts(np.zeros((len(self.items), self.classes), np.int64), PairCounts())

    def visit(self, total: _Counts, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        add_matches(bitmaps, self.items, total.matched)
        if self.whole_list is not None:
            add_cases(total.firsts, first_matches(bitmaps, self.whole_list)[0], bitmaps.labels)


def count_rules(cases: Cases, items: Array, as_list: bool = True) -> RuleCounts:
    """Count in one pass, or in several if memory is short. Only `as_list` fills in `decided`."""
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
