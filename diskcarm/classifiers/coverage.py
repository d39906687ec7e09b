"""Database coverage in slightly more than one pass: CBA's M2, and CMAR's cover.

Going down the rules, a rule is kept if it correctly classifies a remaining case, and a case
leaves once `depth` kept rules match it: 1 in CBA, 4 in CMAR. Whether a rule is kept depends on
all blocks, so it is settled in rounds, which are M2's stages:

1. In one pass, each case finds its first matching rules. One that classifies it correctly is its
   cRule and is marked: it is kept whatever else happens. A case whose first rules are all marked
   is decided. The others have an unmarked wRule in the way, and are spilled.
2. A pass over those alone decides the cases whose wRule some other block has marked.
3. Each spilled case also names the cRules that it might yet reach. A rule that is neither marked
   nor named is dropped, which lets cases through to later rules. This repeats on the shrinking
   spill, and each round settles at least the first open rule.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from diskcarm.cases.encode import BITMAPS
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.matching import ANY_CLASS, NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.model import Array, Rules
from diskcarm.model.by_class import ByClass

SPILLS = "undecided0", "undecided1"


@dataclass(frozen=True)
class Coverage:
    kept: Array
    """The indexes of the kept rules, in the classifier's order."""
    decided: ByClass
    """int64 [kept rule, class]: the cases of which it is the first kept rule to match."""

    @classmethod
    def of(cls, kept: Array, firsts: PairCounts, classes: int) -> "Coverage":
        rules, labels, counts = firsts.pairs()
        at = np.isin(rules, kept)
        cells = np.searchsorted(kept, rules[at]), labels[at], counts[at]
        return cls(kept, ByClass.of_cells((len(kept), classes), *cells))

    def head(self, rules: int) -> "Coverage":
        return Coverage(self.kept[:rules], self.decided.head(rules))


@dataclass
class Findings:
    """What a pass learnt about each rule. Flags have a last, spare entry for NO_RULE."""

    marked: Array
    named: Array
    firsts: PairCounts
    """Cases by (first rule, class)."""
    spilled: int = 0

    @classmethod
    def none(cls, rules: int) -> "Findings":
        return cls(np.zeros(rules + 1, bool), np.zeros(rules + 1, bool), PairCounts())

    def __iadd__(self, other: Self) -> Self:
        self.marked |= other.marked
        self.named |= other.named
        self.firsts += other.firsts
        self.spilled += other.spilled
        return self


@dataclass
class SpillingPass(Pass[Findings]):
    """A pass that hands the cases still of interest to the next one."""

    number: int
    """Of passes before this one."""
    items: Array
    labels: Array
    writes = True

    def __post_init__(self) -> None:
        self.reads = SPILLS[self.number % 2] if self.number else BITMAPS
        self.spill = SPILLS[(self.number + 1) % 2]

    def streams(self, shard: Shard) -> Any:
        for scratch_table in set(SPILLS) - {self.reads}:
            shard.scratch.clear(scratch_table)
        return super().streams(shard)

    def start(self) -> Findings:
        return Findings.none(len(self.labels))

    def correct(self, taken: Array, labels: Array) -> Array:
        """Those of the rules taken that have their case's class."""
        return np.asarray(taken[np.append(self.labels, ANY_CLASS).take(taken) == labels])


@dataclass
class _Round(SpillingPass):
    ids: Array
    kept: Array
    depth: int
    any_case: bool

    def visit(self, total: Findings, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        labels = bitmaps.labels
        taken = first_matches(bitmaps, self.items, self.depth)
        marked = np.append(self.kept, True)
        marked[taken if self.any_case else self.correct(taken, labels)] = True
        total.marked |= marked
        decided = np.asarray(marked.take(taken).all(axis=0))
        firsts = np.append(self.ids, NO_RULE).take(taken[0][decided])
        total.firsts.add(firsts, labels[decided], np.ones(len(firsts), np.int64))
        if not decided.all():
            rest = bitmaps.keep(bitmaps.mask(~decided))
            # At best for a later rule, a case meets only kept rules and cRules on its way there.
            only = np.where(marked[:-1], ANY_CLASS, self.labels).astype(np.int32)
            total.named[first_matches(rest, self.items, self.depth, only)] = True
            total.spilled += rest.cases
            shard.scratch.put(self.spill, block, rest.cases, rest)


def cover(cases: Cases, rules: Rules, depth: int = 1, any_case: bool = False) -> Coverage:
    """With `any_case`, matching a remaining case of any class is enough to keep a rule."""
    ids, kept = np.arange(len(rules)), np.zeros(len(rules), bool)
    firsts, number, undecided = PairCounts(), 0, cases.total
    while undecided:
        work = _Round(number, rules.items[ids], rules.label[ids], ids, kept, depth, any_case)
        found = cases.table.run(
            work, "choosing rules", rows=undecided, share=undecided / cases.total
        )
        firsts += found.firsts
        stays = (found.marked | found.named)[:-1]
        ids, kept = ids[stays], found.marked[:-1][stays]
        number, undecided = number + 1, found.spilled
    return Coverage.of(ids[kept], firsts, len(cases.classes))
