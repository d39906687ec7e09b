"""One pass that counts a level's candidates: AND and popcount over each block's bitmaps."""

from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import BITMAPS
from diskcarm.engine.bitmaps import Bitmaps, aligned
from diskcarm.engine.passes import Pass, Shard
from diskcarm.engine.simd import count_shared, intersect
from diskcarm.jit import kernel
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Rules
from diskcarm.values import Array

CASES, CORRECT, WEIGHTED_CASES = range(3)
"""The columns of the counts: condsupCount, rulesupCount, and a weighted condsupCount if needed."""
SLICE = 2**18
"""Candidates per call of the kernel. An interrupt is noticed only between calls."""


@dataclass
class CountRuleitems(Pass[Array]):
    items: Array
    labels: Array
    weights: Array
    reads = BITMAPS

    @property
    def weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def start(self) -> Array:
        return np.zeros((len(self.labels), 3 if self.weighted else 2), np.int64)

    def visit(self, total: Array, block: int, shard: Shard) -> None:
        self.add(total, shard.scratch.get(self.reads, block), shard)

    def add(self, total: Array, bitmaps: Bitmaps, shard: Shard | None = None) -> None:
        prefixes = aligned(self.items.shape[1], bitmaps.bits.shape[1])
        every_class = self.weighted or len(self.weights) <= 4
        by_class = np.zeros(len(self.weights) if every_class else 0, np.int64)
        for first in range(0, len(total), SLICE):
            if not (shard and shard.stopping.is_set()):
                some = slice(first, first + SLICE)
                candidates = self.items[some], self.labels[some], total[some]
                _count(bitmaps.bits, bitmaps.bounds, self.weights, *candidates, prefixes, by_class)


def count_ruleitems(
    cases: Cases, items: Array, labels: Array, weights: Array, what: str
) -> Ruleitems:
    """Count condsupCount and rulesupCount in one pass, which is fastest in `condset_order`."""
    counts = cases.run(CountRuleitems(items, labels, weights), what, rows=cases.total)
    matched, correct, *weighted = (column.copy() for column in counts.T)
    return Ruleitems(Rules(items, labels, matched, correct), weighted[0] if weighted else matched)


@kernel
def _count(
    bits: Array,
    bounds: Array,
    weights: Array,
    items: Array,
    labels: Array,
    counts: Array,
    prefixes: Array,
    by_class: Array,
) -> None:
    """Row `d` of `prefixes` holds the cases that have a condset's first `d` items.

    The next condset reuses the rows of the items that it shares. If `by_class` is not empty, a
    condset is counted once for each class. With many classes it is quicker to count the condset
    over all cases, and then over the cases of only the classes that it has a candidate for.
    """
    length, words = items.shape[1], bits.shape[1]
    first_item, first_prefix = np.int64(bits.ctypes.data), np.int64(prefixes.ctypes.data)
    row = 8 * words
    everyone = first_item + (len(bits) - 1) * row
    intersect(first_prefix, everyone, everyone, words)
    prefix = first_prefix + (length - 1) * row
    last = matched = weighted_cases = 0
    for at in range(len(labels)):
        shared = 0
        while at and shared < length and items[at, shared] == items[at - 1, shared]:
            shared += 1
        for depth in range(shared, length):
            last = first_item + items[at, depth] * row if items[at, depth] >= 0 else everyone
            if depth + 1 < length:
                intersect(first_prefix + (depth + 1) * row, first_prefix + depth * row, last, words)
        if shared < length:
            matched = 0 if len(by_class) else count_shared(prefix, last, 0, words)
            weighted_cases = 0
            for label in range(len(by_class)):
                by_class[label] = count_shared(prefix, last, bounds[label], bounds[label + 1])
                matched += by_class[label]
                weighted_cases += by_class[label] * weights[label]
        label = labels[at]
        counts[at, CASES] += matched
        if len(by_class):
            counts[at, CORRECT] += by_class[label]
        else:
            counts[at, CORRECT] += count_shared(prefix, last, bounds[label], bounds[label + 1])
        if counts.shape[1] > WEIGHTED_CASES:
            counts[at, WEIGHTED_CASES] += weighted_cases
