"""CBA's M1: take the rules one by one, and delete the cases that each kept rule covers.

The remaining cases are on disk. To spare a pass for each rule, a pass looks ahead as if every
rule were kept. Its counts hold up to the first rule that takes cases and classifies none of them
correctly; that rule is dropped, and the next pass starts after it.
"""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.coverage import Coverage, Findings, SpillingPass
from diskcarm.classifiers.matching import NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Shard
from diskcarm.model import Array, Rules


@dataclass
class _LookAhead(SpillingPass):
    just_kept: Array
    """The items of the rules that were kept since the last pass."""

    def visit(self, total: Findings, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        if len(self.just_kept):
            remains = first_matches(bitmaps, self.just_kept)[0] == NO_RULE
            bitmaps = bitmaps.keep(bitmaps.mask(remains))
        if bitmaps.cases:
            shard.scratch.put(self.spill, block, bitmaps.cases, bitmaps)
            total.spilled += bitmaps.cases
            # Only a rule that is some remaining case's first correct one can ever be kept.
            total.named[first_matches(bitmaps, self.items, only=self.labels)] = True
            taken, labels = first_matches(bitmaps, self.items)[0], bitmaps.labels
            total.marked[self.correct(taken, labels)] = True
            total.firsts.add(taken.astype(np.int64), labels, np.ones(len(labels), np.int64))


def build_m1(cases: Cases, rules: Rules) -> Coverage:
    ahead, kept = np.arange(len(rules)), [np.empty(0, np.int64)]
    decided, number, remaining = PairCounts(), 0, cases.total
    while len(ahead):
        work = _LookAhead(number, rules.items[ahead], rules.label[ahead], rules.items[kept[-1]])
        found = cases.table.run(
            work, "choosing rules", rows=remaining, share=remaining / cases.total
        )
        takers, labels, counts = found.firsts.pairs()
        in_vain = takers[(takers != NO_RULE) & ~found.marked[takers]]
        dropped = in_vain.min(initial=len(ahead))
        valid = (takers != NO_RULE) & (takers < dropped)
        decided.add(ahead[takers[valid]], labels[valid], counts[valid])
        kept.append(ahead[:dropped][found.marked[:dropped]])
        ahead = ahead[dropped + 1 :][found.named[dropped + 1 : -1]]
        number, remaining = number + 1, found.spilled
    return Coverage.of(np.concatenate(kept), decided, len(cases.classes))
