"""CBA's M2: the same rules as M1 keeps, in one pass over all cases and a few over some of them.

A case's cRule is the first rule that classifies it correctly, and its wRule the first that
classifies it wrongly.

Stage 1 is as in the paper. If a case's cRule precedes its wRule, the cRule is marked and covers the
case. If the wRule comes first and is marked, it covers the case, as the paper's stage 2 has it.
The cases behind an unmarked wRule are what is left of the paper's set A. They go to scratch.

Stage 2 departs from the paper, which lists each such case under every rule that might replace its
cRule, for stage 3 to go through in order. Those lists grow with the rows, and cannot be split
among threads. Instead, a rule is dropped if it is neither marked nor reachable as the cRule of a
case of A, and stage 1 is repeated on A with the remaining rules. Each round marks or drops at least
the first unmarked rule, and in practice a few rounds empty A.

That leaves to stage 3 only the count of errors and the cut-off, as in M1: `CbaBuilder.cut_off`.

CMAR's database coverage is the same, except that a case stays until `depth` rules cover it.
"""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.classifiers.coverage import Coverage, Marks, SpillingPass, add_cases
from diskcarm.classifiers.matching import ANY_CLASS, NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Shard
from diskcarm.model import Rules
from diskcarm.values import Array


@dataclass
class _MarkRules(SpillingPass):
    """Stage 1 on all cases, or a round of stage 2 on A."""

    ids: Array
    """For each rule that has not been dropped, its index among all rules."""
    marked: Array
    depth: int
    any_case: bool

    def visit(self, total: Marks, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        labels, marked = bitmaps.labels, np.append(self.marked, True)  # so NO_RULE keeps none in A
        first = first_matches(bitmaps, self.items, self.depth)
        marked[first if self.any_case else self.c_rules(first, labels)] = True
        total.marked |= marked
        behind_w_rule = ~np.asarray(marked.take(first).all(axis=0))
        covering = np.append(self.ids, NO_RULE).take(first[0][~behind_w_rule])
        add_cases(total.class_cases_covered, covering, labels[~behind_w_rule])
        if behind_w_rule.any():
            a = bitmaps.keep(bitmaps.mask(behind_w_rule))
            total.reachable[self._reachable_rules(a, marked[:-1])] = True
            total.spilled += a.cases
            shard.scratch.put(self.spill, block, a.cases, a)

    def _reachable_rules(self, a: Bitmaps, marked: Array) -> Array:
        """The rules that these cases would meet first if every unmarked wRule were dropped."""
        only_class = np.where(marked, ANY_CLASS, self.labels).astype(np.int32)
        return first_matches(a, self.items, self.depth, only_class)


def m2(cases: Cases, rules: Rules, depth: int = 1, any_case: bool = False) -> Coverage:
    """Stages 1 and 2. With `any_case`, matching a case of any class is enough to mark a rule."""
    ids, marked = np.arange(len(rules)), np.zeros(len(rules), bool)
    class_cases_covered, number, undecided = PairCounts(), 0, cases.total
    while undecided:
        work = _MarkRules(number, rules.items[ids], rules.label[ids], ids, marked, depth, any_case)
        marks = cases.run(work, "choosing rules", rows=undecided, share=undecided / cases.total)
        class_cases_covered += marks.class_cases_covered
        stays = (marks.marked | marks.reachable)[:-1]
        ids, marked = ids[stays], marks.marked[:-1][stays]
        number, undecided = number + 1, marks.spilled
    return Coverage.of(ids[marked], class_cases_covered, len(cases.classes))
