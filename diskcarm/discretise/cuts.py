"""Fayyad and Irani's entropy discretisation with the MDL stop (IJCAI 1993), best cut first."""

import heapq
import math
import sys
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from diskcarm.discretise.summaries import NumberSummary
from diskcarm.engine.hashing import MISSING, key_numbers
from diskcarm.jit import kernel
from diskcarm.values import Array, Kind

TIE = 1e-12
"""Entropies this close, relative to their size, differ only by rounding: the lower cut wins."""
LAST_MOMENT = 253_402_300_799.0
"""The end of the year 9999. A value may lie past it, but a cut must be a printable date."""
MANY_CASES = 2_000
"""With fewer cases, entropy cuts fit noise. A scorecard's validation cases cannot detect that,
since they too were used to place the cuts."""


@dataclass(frozen=True)
class Histogram:
    """A numeric summary in ascending order. Value `v` has the pairs `starts[v]:starts[v + 1]`."""

    keys: Array
    starts: Array
    labels: Array
    counts: Array
    missing: Array
    """Cases of each class that have no value."""
    grid: int
    """A key stands for itself and the `grid` - 1 keys below it."""

    @classmethod
    def of(cls, summary: NumberSummary, classes: int) -> "Histogram":
        keys, labels, counts = summary.pair_counts.pairs(ordered=True)
        absent = np.count_nonzero(keys == MISSING)
        missing = np.zeros(classes, np.int64)
        missing[labels[:absent]] = counts[:absent]
        keys, labels, counts = keys[absent:], labels[absent:], counts[absent:]
        starts = np.flatnonzero(np.diff(keys, prepend=MISSING, append=MISSING))
        starts = starts if len(keys) else np.zeros(1, np.int64)
        return cls(keys[starts[:-1]], starts, labels, counts, missing, 1 << summary.dropped_bits)

    def class_counts(self, cuts: tuple[float, ...]) -> Array:
        """Cases by [interval, class]. On a coarse grid, those next to a cut may be misplaced."""
        middles = key_numbers(self.keys - self.grid // 2)
        intervals = np.repeat(np.searchsorted(cuts, middles), np.diff(self.starts))
        counts = np.zeros((len(cuts) + 1, len(self.missing)), np.int64)
        np.add.at(counts, (intervals, self.labels), self.counts)
        return counts

    def cut_below(self, value: int, kind: Kind) -> float:
        """A readable cut between value `value` and the one before it."""
        lower, upper = int(self.keys[value - 1]), int(self.keys[value]) - self.grid + 1
        if self.grid > 1 and upper == lower + 1:  # neighbours on the grid leave no gap
            # Cut inside the grid cell with fewer cases: the other may be one very common value.
            start, middle, stop = self.starts[value - 1 : value + 2]
            below, above = self.counts[start:middle].sum(), self.counts[middle:stop].sum()
            reach = self.grid // 2 - 1
            first = lower - reach if below <= above else lower
            low, high = key_numbers(np.array([first, first + reach])).tolist()
            if kind == "number":
                return _shortest(low, high, high if below <= above else low)
            return _round_moment(math.floor(low), math.floor(high) + 1)
        low, high = key_numbers(np.array([lower, upper])).tolist()
        return _round_moment(low, high) if kind == "date" else short_decimal(low, high)


def fine_cuts(histogram: Histogram, kind: Kind, max_bins: int) -> tuple[float, ...]:
    """A scorecard's thresholds: every gap if they fit, else some entropy cuts and quantiles."""
    splits, best = np.arange(1, len(histogram.keys)), set[float]()
    if max_bins and len(splits) >= max_bins:
        supervised = entropy_cuts if histogram.counts.sum() >= MANY_CASES else _clean_cuts
        best.update(supervised(histogram, kind, max(max_bins // 4, 2)))
        # Cap each value's weight at one bin's, or a column of mostly zeros would get few cuts.
        sizes, bins = np.add.reduceat(histogram.counts, histogram.starts[:-1]), max_bins - len(best)
        for _ in range(8):
            sizes = np.minimum(sizes, -(-sizes.sum() // bins))
        quantiles = np.searchsorted(sizes.cumsum() * bins, np.arange(1, bins) * sizes.sum())
        splits = splits[quantiles.clip(max=len(splits) - 1)]
    return tuple(sorted(best | {histogram.cut_below(split, kind) for split in splits.tolist()}))


def _clean_cuts(histogram: Histogram, kind: Kind, max_bins: int) -> tuple[float, ...]:
    """The entropy cuts that have each class wholly on one side."""
    cuts = entropy_cuts(histogram, kind, max_bins)
    below = histogram.class_counts(cuts).cumsum(axis=0)
    straddled = ((below > 0) & (below < below[-1])).any(axis=1)
    return tuple(cut for cut, mixed in zip(cuts, straddled, strict=False) if not mixed)


def entropy_cuts(histogram: Histogram, kind: Kind, max_bins: int) -> tuple[float, ...]:
    splits: list[int] = []
    waiting: list[tuple[float, int, int, int]] = []

    def consider(first: int, stop: int) -> None:
        if stop - first > 1:
            sides = np.zeros((2, len(histogram.missing)), np.int64)
            arrays = histogram.starts[first : stop + 1], histogram.labels, histogram.counts
            split = first + _best_split(*arrays, sides)
            if (gain := _accepted_gain(sides)) is not None:
                heapq.heappush(waiting, (-gain, split, first, stop))

    consider(0, len(histogram.keys))
    while waiting and len(splits) + 1 != max_bins:
        _, split, first, stop = heapq.heappop(waiting)
        splits.append(split)
        consider(first, split)
        consider(split, stop)
    return tuple(sorted({histogram.cut_below(split, kind) for split in splits}))


@kernel
def _best_split(starts: Array, labels: Array, counts: Array, sides: Array) -> int:
    """How many values lie left of the best split. Fills `sides` with each side's class counts."""
    total = 0
    for pair in range(starts[0], starts[-1]):
        sides[1, labels[pair]] += counts[pair]
        total += counts[pair]
    # The entropy of n cases, times n, is f(n) less f of each class's count, where f(n) = n log n.
    terms = np.zeros(sides.shape[1])
    for label in range(len(terms)):
        terms[label] = _n_log_n(sides[1, label])
    classes_term, left = 0.0, 0  # relative to that of no split
    best, least, tie = 1, np.inf, TIE * _n_log_n(total)
    for value in range(1, len(starts) - 1):
        for pair in range(starts[value - 1], starts[value]):
            label = labels[pair]
            sides[0, label] += counts[pair]
            sides[1, label] -= counts[pair]
            left += counts[pair]
            term = _n_log_n(sides[0, label]) + _n_log_n(sides[1, label])
            classes_term += term - terms[label]
            terms[label] = term
        entropy = _n_log_n(left) + _n_log_n(total - left) - classes_term
        if entropy < least - tie:
            best, least = value, entropy
    for pair in range(starts[best], starts[-2]):
        sides[0, labels[pair]] -= counts[pair]
        sides[1, labels[pair]] += counts[pair]
    return best


@kernel
def _n_log_n(count: int) -> float:
    return count * math.log(count) if count else 0.0


def _accepted_gain(sides: Array) -> float | None:
    """The bits that a split saves, or None if it fails the MDL test."""
    parts = np.vstack([sides.sum(axis=0), sides])
    sizes = parts.sum(axis=1)
    shares = parts / sizes[:, None]
    entropies = -(shares * np.log2(np.where(parts > 0, shares, 1))).sum(axis=1)
    classes = np.count_nonzero(parts, axis=1)
    signs = np.array([1, -1, -1])
    gain = float((signs * sizes * entropies).sum())
    cost = math.log2(int(sizes[0] - 1) * (3 ** int(classes[0]) - 2))
    return gain if gain > cost - (signs * classes * entropies).sum() else None


def short_decimal(low: float, high: float) -> float:
    """The shortest decimal near the middle of a gap, with `low <= cut < high`."""
    # A gap with an infinite end has no middle, so the cut stays near its other end.
    if math.isinf(high):
        return 0.0 if low <= 0 else _shortest(low, min(2 * low, sys.float_info.max), low)
    if math.isinf(low):
        below = min(high - 1, math.nextafter(high, low))
        least = max(below - abs(below), -sys.float_info.max)
        return _shortest(least, below, below) if math.isfinite(below) else below
    quarter = high / 4 - low / 4
    cut = _shortest(low + quarter, high - quarter, low / 2 + high / 2)
    return cut if low <= cut < high else low


def _shortest(least: float, most: float, near: float) -> float:
    """The number of fewest digits in a closed range."""
    if least <= 0 <= most:
        return 0.0
    for digits in range(17):
        rounded = Decimal(f"{near:.{digits}e}")
        step = Decimal(1).scaleb(rounded.adjusted() - digits)
        for choice in (rounded, rounded - step, rounded + step):
            if least <= float(choice) <= most:
                return float(choice)
    return near


def _round_moment(low: float, high: float) -> float:
    """The roundest moment with `low <= cut < high`: a new year if any, else a month, and so on."""
    if low >= LAST_MOMENT:
        return LAST_MOMENT
    high = min(high, LAST_MOMENT + 1)
    middle = np.datetime64(int((low + high) // 2), "s")
    for unit in "YMDhm":
        start = middle.astype(f"datetime64[{unit}]")
        for choice in (start, start + 1):
            seconds = float(choice.astype("datetime64[s]").astype(np.int64))
            if low <= seconds < high:
                return seconds
    return float((low + high) // 2)
