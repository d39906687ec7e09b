"""What M1, M2 and CMAR's database coverage share: the form of their result and their passes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diskcarm.cases.encode import BITMAPS
from diskcarm.classifiers.matching import ANY_CLASS
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Additive, Pass, Shard
from diskcarm.model.by_class import ByClass
from diskcarm.values import Array

SPILLS = "undecided0", "undecided1"
"""Two scratch tables of cases. Each pass reads the one that the pass before it wrote."""


@dataclass(frozen=True)
class Coverage:
    kept: Array
    """The indexes of the kept rules, in the classifier's order."""
    decided: ByClass
    """int64 [kept rule, class]: the cases that match the rule and no kept rule before it."""
    matched: ByClass | None = None
    """int64 [kept rule, class]: all cases that match the rule, if they have been counted."""

    @classmethod
    def of(cls, kept: Array, class_cases_covered: PairCounts, classes: int) -> "Coverage":
        rules, labels, counts = class_cases_covered.pairs()
        at = np.isin(rules, kept)
        cells = np.searchsorted(kept, rules[at]), labels[at], counts[at]
        return cls(kept, ByClass.of_cells((len(kept), classes), *cells))

    def head(self, rules: int) -> "Coverage":
        return Coverage(self.kept[:rules], self.decided.head(rules))


def add_cases(counts: PairCounts, rules: Array, labels: Array) -> None:
    """Count each case under its rule and its class."""
    counts.add(rules.astype(np.int64), labels, np.ones(len(labels), np.int64))


@dataclass
class Marks(Additive):
    """What a pass found for each rule. The flags have a spare last entry, which NO_RULE indexes."""

    marked: Array
    """The paper's mark: the rule correctly classifies a case that it covers, so it is kept."""
    reachable: Array
    """The rule may yet be marked, if some rules before it are dropped."""
    class_cases_covered: PairCounts
    """The paper's classCasesCovered: the number of cases for each covering rule and class."""
    spilled: int = 0
    """How many cases were written for the next pass."""


@dataclass
class SpillingPass(Pass[Marks]):
    """Reads the cases that the pass before it spilled, and spills those that the next needs."""

    number: int
    """Counts from 0. Pass 0 reads all cases."""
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
        """Of the rules that the cases match `first`, those that have their case's class: cRules."""
        return np.asarray(first[np.append(self.labels, ANY_CLASS).take(first) == labels])
