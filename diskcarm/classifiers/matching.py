"""Kernels that match a list of rules against a block of cases."""

from typing import Any

import numpy as np

from diskcarm.engine.bitmaps import Bitmaps, aligned, set_bits
from diskcarm.engine.simd import LANES, count_shared, intersect, lowest_bit
from diskcarm.jit import kernel
from diskcarm.model.by_class import ByClass
from diskcarm.values import Array

NO_RULE = -1
ANY_CLASS = -1

WORTH_PACKING = 16
"""Packing the bitmaps to leave out finished cases copies every item's bitmap. That pays only if
more than this many rules for each item are still to be matched."""


def first_matches(
    bitmaps: Bitmaps,
    items: Array,
    depth: int = 1,
    only: Array | None = None,
    among: Array | None = None,
) -> Array:
    """int32 [depth, case]: the first `depth` rules that match each case, then NO_RULE.

    Rule `r` looks only at the cases of class `only[r]`, unless that is ANY_CLASS. If the bitmap
    `among` is given, no rule looks at a case outside it.
    """
    taken = np.full((depth, bitmaps.cases), NO_RULE, np.int32)
    filled = np.zeros(bitmaps.cases, np.uint8)
    only = np.full(len(items), ANY_CLASS, np.int32) if only is None else only
    waiting, rule = np.arange(bitmaps.cases, dtype=np.int32), 0
    while len(waiting):
        words = bitmaps.bits.shape[1]
        case_at = np.empty(words * 64, np.int32)
        case_at[bitmaps.places] = waiting
        work = aligned(2, words)
        work[0] = bitmaps.bits[-1] if among is None or rule else among
        packs = words > 4 * LANES and len(items) - rule > WORTH_PACKING * len(bitmaps.bits)
        enough = len(waiting) - len(waiting) // 2 * packs
        block = bitmaps.bits, bitmaps.bounds, work, case_at
        rule = _first_matches(*block, items, only, rule, enough, taken, filled)
        if rule == len(items) or not packs:
            break
        waiting, bitmaps = case_at[set_bits(work[0])], bitmaps.keep(work[0])
    return taken


@kernel
def _match(
    bits: Array, items: Array, rule: int, among: Any, out: Any, first: int, stop: int
) -> bool:
    """Write to `out` which cases of `among` a rule matches, and tell whether there are any.

    Both are addresses of bitmaps. Only the words from `first` to `stop` count.
    """
    start = first & -LANES
    words, base = ((stop + LANES - 1) & -LANES) - start, np.int64(bits.ctypes.data) + 8 * start
    among, out = among + 8 * start, out + 8 * start
    for place in range(items.shape[1]):
        item = items[rule, place]
        if item < 0 and place:
            break
        row = base + (item if item >= 0 else len(bits) - 1) * 8 * bits.shape[1]
        if not intersect(out, out if place else among, row, words):
            return False
    return True


@kernel
def _first_matches(
    bits: Array,
    bounds: Array,
    work: Array,
    case_at: Array,
    items: Array,
    only: Array,
    first_rule: int,
    enough: int,
    taken: Array,
    filled: Array,
) -> int:
    """Match rules until `enough` more cases have all their matches, and return the next rule.

    Row 0 of `work` is the bitmap of the cases that still need a match.
    """
    waiting = np.int64(work.ctypes.data)
    for rule in range(first_rule, len(items)):
        first, stop = 0, bounds[-1]
        if only[rule] != ANY_CLASS:
            first, stop = bounds[only[rule]], bounds[only[rule] + 1]
        if _match(bits, items, rule, waiting, waiting + 8 * work.shape[1], first, stop):
            for at in range(first, stop):
                word = work[1, np.uint64(at)]
                while word:
                    case = np.uint64(case_at[np.uint64(64 * at + lowest_bit(word))])
                    taken[filled[case], case] = rule
                    filled[case] += 1
                    if filled[case] == len(taken):
                        work[0, at] ^= word & -word
                        enough -= 1
                    word &= word - 1
            if enough <= 0:
                return rule + 1
    return len(items)


def add_matches(bitmaps: Bitmaps, items: Array, counts: Array) -> None:
    """Add the cases that each rule matches to int64 [rule, class]."""
    _add_matches(bitmaps.bits, bitmaps.bounds, aligned(1, bitmaps.bits.shape[1]), items, counts)


@kernel
def _add_matches(bits: Array, bounds: Array, work: Array, items: Array, counts: Array) -> None:
    everyone = np.int64(bits.ctypes.data) + 8 * (len(bits) - 1) * bits.shape[1]
    matched = np.int64(work.ctypes.data)
    for rule in range(len(items)):
        if _match(bits, items, rule, everyone, matched, bounds[0], bounds[-1]):
            for label in range(counts.shape[1]):
                first, stop = bounds[label], bounds[label + 1]
                counts[rule, label] += count_shared(matched, matched, first, stop)


class Ballot:
    """A classifier's points as a list of votes, each of one rule for one class, largest first."""

    def __init__(self, items: Array, points: ByClass) -> None:
        order = np.argsort(-points.value, kind="stable")
        self.rules, self._labels = points.rule[order], points.label[order]
        self._items, self._points = items[self.rules], points.value[order]
        self._classes = points.shape[1]

    def totals(self, bitmaps: Bitmaps, first: int, stop: int) -> Array:
        """float64 [class, place]: the points of the cases in the words `first` to `stop`."""
        totals = np.zeros((self._classes, 64 * (stop - first)))
        votes = self._items, self._labels, self._points
        _vote(bitmaps.bits, aligned(1, bitmaps.bits.shape[1]), *votes, first, stop, totals)
        return totals

    def strongest(self, bitmaps: Bitmaps, predicted: Array) -> Array:
        """For each case, the matching rule that gives its predicted class most, or NO_RULE."""
        found = np.full(len(predicted), NO_RULE)
        for label in np.unique(predicted).tolist():
            votes = np.flatnonzero((self._labels == label) & (self._points > 0))
            chosen = predicted == label
            first = first_matches(bitmaps, self._items[votes], among=bitmaps.mask(chosen))[0]
            found[chosen] = np.append(self.rules[votes], NO_RULE)[first[chosen]]
        return found


@kernel
def _vote(
    bits: Array,
    work: Array,
    items: Array,
    labels: Array,
    points: Array,
    first: int,
    stop: int,
    totals: Array,
) -> None:
    everyone = np.int64(bits.ctypes.data) + 8 * (len(bits) - 1) * bits.shape[1]
    for vote in range(len(labels)):
        if _match(bits, items, vote, everyone, np.int64(work.ctypes.data), first, stop):
            label, given = np.uint64(labels[vote]), points[vote]
            for at in range(first, stop):
                word = work[0, np.uint64(at)]
                while word:
                    totals[label, np.uint64(64 * (at - first) + lowest_bit(word))] += given
                    word &= word - 1
