"""CBA's M2: the rules that M1 keeps, in slightly more than one pass.

A case's cRule is the first rule that classifies it correctly, and its wRule the first that
classifies it wrongly.

Stage 1 is the paper's. A cRule that precedes the wRule is marked, and covers the case. The other
cases are the paper's set A, and are spilled to scratch.

Stage 2 starts as the paper's: a case of A whose wRule is marked is covered by it. For the rest, the
paper lists the case under each rule that might replace its cRule, and stage 3 goes through those
lists in order. The lists grow with the rows and need a sequential walk, so we depart here. Each
case flags the cRule that it could still reach, rules that are neither marked nor flagged are
dropped, and stage 2 is repeated on what is left of A. Each round settles at least the first open
rule, and in practice a few rounds over a shrinking A settle all.

Stage 3 is then only the count of errors and the cut-off, which M1 shares: see `builder.cut_off`.

CMAR's database coverage is the same, with a case leaving after `depth` rules in place of one.
"""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.classifiers.coverage import Coverage, Marks, SpillingPass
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
    """The index among all rules of each that is still in the running."""
    marked: Array
    depth: int
    any_case: bool

    def visit(self, total: Marks, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        labels, marked = bitmaps.labels, np.append(self.marked, True)  # NO_RULE blocks no case
        first = first_matches(bitmaps, self.items, self.depth)
        marked[first if self.any_case else self.c_rules(first, labels)] = True
        total.marked |= marked
        behind_w_rule = ~np.asarray(marked.take(first).all(axis=0))
        covering = np.append(self.ids, NO_RULE).take(first[0][~behind_w_rule])
        counts = np.ones(len(covering), np.int64)
        total.class_cases_covered.add(covering, labels[~behind_w_rule], counts)
        if behind_w_rule.any():
            a = bitmaps.keep(bitmaps.mask(behind_w_rule))
            total.reachable[self._reachable_rules(a, marked[:-1])] = True
            total.spilled += a.cases
            shard.scratch.put(self.spill, block, a.cases, a)

    def _reachable_rules(self, a: Bitmaps, marked: Array) -> Array:
        """The rules that these cases would meet first if every unmarked wRule were dropped."""
        stops_class = np.where(marked, ANY_CLASS, self.labels).astype(np.int32)
        return first_matches(a, self.items, self.depth, stops_class)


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
