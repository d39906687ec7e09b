"""CBA's M1: take the rules one by one, and delete the cases that each kept rule covers.

The paper makes a pass over the remaining cases for each rule. Ours are on disk, so one pass tries
all remaining rules, as if each were kept. Its counts are right up to the first rule that covers
cases but classifies none correctly. That rule is dropped, and the next pass starts after it.
"""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.classifiers.coverage import Coverage, Marks, SpillingPass, add_cases
from diskcarm.classifiers.matching import NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Shard
from diskcarm.model import Rules
from diskcarm.values import Array


@dataclass
class _LookAhead(SpillingPass):
    just_kept: Array
    """The items of the rules that the last pass kept. This pass deletes the cases they cover."""

    def visit(self, total: Marks, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        if len(self.just_kept):
            remains = first_matches(bitmaps, self.just_kept)[0] == NO_RULE
            bitmaps = bitmaps.keep(bitmaps.mask(remains))
        if bitmaps.cases:
            shard.scratch.put(self.spill, block, bitmaps.cases, bitmaps)
            total.spilled += bitmaps.cases
            # Only the cRule of some remaining case can ever be kept.
            total.reachable[first_matches(bitmaps, self.items, only=self.labels)] = True
            first, labels = first_matches(bitmaps, self.items)[0], bitmaps.labels
            total.marked[self.c_rules(first, labels)] = True
            add_cases(total.class_cases_covered, first, labels)


def m1(cases: Cases, rules: Rules) -> Coverage:
    """Stage 2. The rules come sorted (stage 1), and `CbaBuilder.cut_off` is stage 3."""
    ahead, kept = np.arange(len(rules)), [np.empty(0, np.int64)]
    decided, number, remaining = PairCounts(), 0, cases.total
    while len(ahead):
        work = _LookAhead(number, rules.items[ahead], rules.label[ahead], rules.items[kept[-1]])
        marks = cases.run(work, "choosing rules", rows=remaining, share=remaining / cases.total)
        covering, labels, counts = marks.class_cases_covered.pairs()
        unmarked = covering[(covering != NO_RULE) & ~marks.marked[covering]]
        dropped = unmarked.min(initial=len(ahead))
        valid = (covering != NO_RULE) & (covering < dropped)
        decided.add(ahead[covering[valid]], labels[valid], counts[valid])
        kept.append(ahead[:dropped][marks.marked[:dropped]])
        ahead = ahead[dropped + 1 :][marks.reachable[dropped + 1 : -1]]
        number, remaining = number + 1, marks.spilled
    return Coverage.of(np.concatenate(kept), decided, len(cases.classes))
