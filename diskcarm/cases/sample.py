"""A bounded sample of cases that depends only on which rows the table holds, and how often.

Each case gets a hash of its class and its items, so equal cases share one. There are three passes:

1. Shortlist the lowest hashes, which are a random draw of distinct cases. That could miss one case
   that makes up half of its class, so also shortlist the frequent hashes, by lossy counting.
2. Count the shortlist exactly. Each class is then resampled from it, to the class's quota.
3. Fetch the items of the chosen cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.column_reader import add_by_entry
from diskcarm.cases.encode import ItemPass
from diskcarm.cases.splits import NO_CASE
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.hashing import scramble
from diskcarm.engine.lossy_counts import LossyCounts
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Additive, Pass, Shard
from diskcarm.engine.searching import ranks_within
from diskcarm.jit import kernel
from diskcarm.model import Condition
from diskcarm.values import Array

HASHES = "hashes"
"""The scratch table of each block's distinct cases: ascending hashes, labels, counts and rows."""

EQUAL_SHARE = 0.25
"""The part of a sample that the classes share equally, so that rare ones get enough cases."""


class ByteCoding(NamedTuple):
    """How a case is written as bytes: item `i` sets the bits `codes[i]` in byte `features[i]`."""

    width: int
    features: Array
    codes: Array


class Sample(NamedTuple):
    """Cases in random order."""

    codes: Array
    """uint8 [feature, case]."""
    labels: Array
    class_weights: Array
    """float64 [class]: the weight that one sampled case stands for."""


def draw_sample(
    cases: Cases, conditions: Sequence[Condition], coding: ByteCoding, size: int, weights: Array
) -> Sample:
    """About `size` cases, or all if there are fewer. `weights` has one weight for each class."""
    quotas = class_quotas(cases.class_cases, weights, size)
    shortlist = cases.run(_HashCases(cases, conditions, quotas), "sampling cases")
    recount = _Recount(shortlist.hashes())
    exact = cases.run(recount, "counting sampled cases", rows=cases.total, share=0)
    keys, labels, copies = _resample(exact, cases.class_cases, quotas)
    codes = np.empty((coding.width, len(keys)), np.uint8)
    for at, some in cases.run(_Fetch(cases, conditions, coding, keys), "sampling").parts:
        codes[:, at] = some
    drawn = np.repeat(np.arange(len(keys)), copies)
    order = scramble(scramble(keys[drawn]) + ranks_within(drawn).astype(np.uint64))
    drawn = drawn[np.argsort(order)]
    stands_for = weights * (cases.class_cases / quotas)
    return Sample(codes.take(drawn, axis=1), labels[drawn].astype(np.int32), stands_for)


def draw_bitmaps(
    cases: Cases, conditions: Sequence[Condition], size: int, weights: Array
) -> tuple[Bitmaps, Array]:
    """A sample as one block of bitmaps, and its `class_weights`."""
    items = np.arange(len(conditions))
    coding = ByteCoding(-(-len(items) // 8), items // 8, (1 << items % 8).astype(np.uint8))
    sample = draw_sample(cases, conditions, coding, size, weights)
    bitmaps = Bitmaps.blank(len(items), np.bincount(sample.labels))
    codes = np.zeros((coding.width, 64 * bitmaps.bits.shape[1]), np.uint8)
    codes[:, bitmaps.places] = sample.codes[:, np.argsort(sample.labels, kind="stable")]
    for row, feature, code in zip(bitmaps.bits, coding.features, coding.codes, strict=False):
        row[:] = np.packbits(codes[feature] & code, bitorder="little").view(np.int64)
    return bitmaps, sample.class_weights


def class_quotas(class_cases: Array, weights: Array, size: int) -> Array:
    """How many cases to draw from each class. What a small class cannot fill goes to the rest."""
    weighted = class_cases * weights
    shares = (1 - EQUAL_SHARE) * weighted / weighted.sum() + EQUAL_SHARE / len(weighted)
    quotas = class_cases.copy()
    if class_cases.sum() > size:
        order = np.argsort(class_cases / shares, kind="stable")
        for at, unserved in zip(order, shares[order][::-1].cumsum()[::-1], strict=True):
            quotas[at] = min(class_cases[at], max(round(size * shares[at] / unserved), 1))
            size -= quotas[at]
    return quotas


def _resample(exact: PairCounts, class_cases: Array, quotas: Array) -> tuple[Array, Array, Array]:
    """The chosen hashes, ascending, with their labels and how many copies of each to take."""
    keys, labels, counts = _by_class(exact)
    copies = np.zeros_like(counts)
    starts = np.searchsorted(labels, np.arange(len(quotas) + 1))
    for label, (members, quota) in enumerate(zip(class_cases, quotas, strict=True)):
        own = slice(starts[label], starts[label + 1])
        often = counts[own] * quota >= members
        # Use only the `quota` lowest hashes: which others are here depends on the order of rows.
        rare = np.where(often, 0, counts[own])
        rare[quota:] = 0
        repeated = counts[own] * often
        ends = np.cumsum(repeated + rare * ((members - repeated.sum()) / max(rare.sum(), 1)))
        copies[own] = np.diff(np.rint(ends * (quota / ends[-1])), prepend=0)
    taken = np.flatnonzero(copies)
    taken = taken[np.argsort(keys[taken])]
    return keys[taken], labels[taken], copies[taken]


def _by_class(pair_counts: PairCounts) -> tuple[Array, Array, Array]:
    """The pairs by class, then by key."""
    keys, labels, counts = pair_counts.pairs()
    order = np.argsort(keys)
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
    return keys[order], labels[order], counts[order]


def _shared(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """For the values that two ascending arrays share: their places in the first and the second."""
    places = np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)
    found = np.flatnonzero(wanted[places] == keys)
    return found, places[found]


class _Shortlist:
    """For each class, its `quota` lowest hashes, and all that may make up 1 / `quota` of it."""

    def __init__(self, class_cases: Array, quotas: Array) -> None:
        self._quotas, self._lowest = quotas, PairCounts()
        self._highest = np.full(len(quotas), np.iinfo(np.int64).max)
        self._repeated = LossyCounts(class_cases, -(-class_cases // quotas))

    def add(self, keys: Array, labels: Array, counts: Array) -> None:
        seen = np.bincount(labels, counts, len(self._quotas)).astype(np.int64)
        self._repeated.add(keys, labels, counts, seen)
        self._repeated.forget_rare()
        self._add_lowest(keys, labels, counts)

    def _add_lowest(self, keys: Array, labels: Array, counts: Array) -> None:
        low = keys <= self._highest[labels]
        self._lowest.add(keys[low], labels[low], counts[low])
        if len(self._lowest) > 2 * self._quotas.sum():
            keys, labels, counts = _by_class(self._lowest)
            room = self._quotas[labels] - ranks_within(labels)
            self._highest[labels[room == 1]] = keys[room == 1]
            self._lowest.replace(keys[room > 0], labels[room > 0], counts[room > 0])

    def hashes(self) -> Array:
        return np.sort(np.append(self._lowest.pairs()[0], self._repeated.survivors()))

    def __iadd__(self, other: Self) -> Self:
        self._repeated += other._repeated
        self._add_lowest(*other._lowest.pairs())
        return self


class _HashCases(ItemPass[_Shortlist]):
    writes = True

    def __init__(self, cases: Cases, conditions: Sequence[Condition], quotas: Array) -> None:
        super().__init__(cases, conditions)
        self.class_cases, self.quotas = cases.class_cases, quotas
        self.salts = scramble(np.arange(self.items + self.classes)).view(np.int64)

    def start(self) -> _Shortlist:
        return _Shortlist(self.class_cases, self.quotas)

    def visit(self, total: _Shortlist, block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        sums = self.salts[self.items :].take(labels)
        for entries, firsts, items in self.columns(block, shard):
            running = np.append(0, self.salts.take(items[: firsts[-1]]).cumsum())
            add_by_entry(entries, np.diff(running.take(firsts)), sums)
        rows = np.flatnonzero(labels != NO_CASE)
        keys = scramble(sums[rows]).view(np.int64)
        order = np.argsort(keys)
        keys = keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
        rows = rows[order[firsts]].astype(np.uint16)
        distinct = keys[firsts], labels[rows], np.diff(firsts, append=len(keys))
        total.add(*distinct)
        shard.scratch.put(HASHES, block, len(keys), (*distinct, rows))


@dataclass
class _Recount(Pass[PairCounts]):
    wanted: Array
    reads = HASHES

    def start(self) -> PairCounts:
        return PairCounts()

    def visit(self, total: PairCounts, block: int, shard: Shard) -> None:
        keys, labels, counts, _ = shard.scratch.get(self.reads, block)
        found, _ = _shared(keys, self.wanted)
        total.add(keys[found], labels[found], counts[found])


@dataclass
class _Fetched(Additive):
    lacking: Array
    """bool [wanted case]: whether this thread has yet to fetch it."""
    parts: list[tuple[Array, Array]] = field(default_factory=list)
    """Places among the wanted cases, and their uint8 [feature, case]."""


class _Fetch(ItemPass[_Fetched]):
    def __init__(
        self, cases: Cases, conditions: Sequence[Condition], coding: ByteCoding, wanted: Array
    ) -> None:
        super().__init__(cases, conditions)
        self.coding, self.wanted = coding, wanted

    def start(self) -> _Fetched:
        return _Fetched(np.ones(len(self.wanted), bool))

    def visit(self, total: _Fetched, block: int, shard: Shard) -> None:
        keys, _, _, rows = shard.scratch.get(HASHES, block)
        found, places = _shared(keys, self.wanted)
        rows, places = rows[found[total.lacking[places]]], places[total.lacking[places]]
        if len(rows):
            codes = np.zeros((self.coding.width, len(rows)), np.uint8)
            for entries, firsts, items in self.columns(block, shard):
                _write_codes(entries.take(rows), firsts, items, *self.coding[1:], codes)
            total.lacking[places] = False
            total.parts.append((places, codes))


@kernel
def _write_codes(
    entries: Array, firsts: Array, items: Array, features: Array, codes: Array, out: Array
) -> None:
    for case in range(len(entries)):
        for at in range(firsts[entries[case]], firsts[np.int64(entries[case]) + 1]):
            out[features[items[at]], case] |= codes[items[at]]
