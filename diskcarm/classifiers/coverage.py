"""What M1, M2 and CMAR's database coverage share: their result, and the passes that find it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from diskcarm.cases.encode import BITMAPS
from diskcarm.classifiers.matching import ANY_CLASS
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.model.by_class import ByClass
from diskcarm.values import Array

SPILLS = "undecided0", "undecided1"
"""In scratch. Passes take turns to read one and write the other."""


@dataclass(frozen=True)
class Coverage:
    kept: Array
    """The indexes of the kept rules, in the classifier's order."""
    decided: ByClass
    """int64 [kept rule, class]: the cases of which it is the first kept rule to match."""

    @classmethod
    def of(cls, kept: Array, class_cases_covered: PairCounts, classes: int) -> "Coverage":
        rules, labels, counts = class_cases_covered.pairs()
        at = np.isin(rules, kept)
        cells = np.searchsorted(kept, rules[at]), labels[at], counts[at]
        return cls(kept, ByClass.of_cells((len(kept), classes), *cells))

    def head(self, rules: int) -> "Coverage":
        return Coverage(self.kept[:rules], self.decided.head(rules))


@dataclass
class Marks:
    """What a pass learnt about each rule. Flags have one more entry, for NO_RULE to index."""

    marked: Array
    """It correctly classifies a case that reaches it, so it is kept."""
    reachable: Array
    """It might do so once some earlier rules are dropped."""
    class_cases_covered: PairCounts
    """Cases by (the rule that covers them, their class)."""
    spilled: int = 0

    def __iadd__(self, other: Self) -> Self:
        self.marked |= other.marked
        self.reachable |= other.reachable
        self.class_cases_covered += other.class_cases_covered
        self.spilled += other.spilled
        return self


@dataclass
class SpillingPass(Pass[Marks]):
    """Reads the cases that the pass before it spilled, and spills those that the next needs."""

    number: int
    """Of passes before this one. The first reads all cases."""
    items: Array
    labels: Array
    writes = True

    def __post_init__(self) -> None:
        self.reads = SPILLS[self.number % 2] if self.number else BITMAPS
        self.spill = SPILLS[(self.number + 1) % 2]

    def streams(self, shard: Shard) -> Any:
        for stale in set(SPILLS) - {self.reads}:
            shard.scratch.clear(stale)
        return super().streams(shard)

    def start(self) -> Marks:
        flags = np.zeros(len(self.labels) + 1, bool)
        return Marks(flags, flags.copy(), PairCounts())

    def c_rules(self, first: Array, labels: Array) -> Array:
        """Those of the cases' first rules that classify their case correctly."""
        return np.asarray(first[np.append(self.labels, ANY_CLASS).take(first) == labels])
