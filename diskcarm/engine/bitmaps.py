"""A block of cases as one bitmap per item.

Cases are grouped by class, and each class starts on a new word. So a class needs no bitmap of
its own, and one sweep over a condset's words counts all of its classes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diskcarm.engine.simd import LANES, popcount
from diskcarm.jit import kernel
from diskcarm.values import Array


def aligned(rows: int, words: int) -> Array:
    """Zeroed int64 [row, word], each row starting on a cache line."""
    words = -(-words // LANES) * LANES
    memory = np.zeros(rows * words + LANES, np.int64)
    first = -memory.ctypes.data // 8 % LANES
    return memory[first : first + rows * words].reshape(rows, words)


def set_bits(bitmap: Array) -> Array:
    """The positions of the bits that are set."""
    return np.flatnonzero(np.unpackbits(bitmap.view(np.uint8), bitorder="little").view(bool))


@dataclass(frozen=True)
class Bitmaps:
    bits: Array
    """int64 [item, word]. An extra last row has a bit set for every case, so that NO_ITEM, the
    index -1, matches them all."""
    bounds: Array
    """int64 [class + 1]: the word at which each class starts."""
    sizes: Array
    """int64 [class]: the number of its cases. They take its first bits, and the rest is padding."""

    @classmethod
    def blank(cls, items: int, sizes: Array) -> "Bitmaps":
        words = -(-sizes // 64)
        if words.sum() >= 4 * LANES * len(sizes):  # whole vectors count faster, if padding is cheap
            words = -(-words // LANES) * LANES
        bounds = np.concatenate([[0], np.cumsum(words)])
        bits = aligned(items + 1, int(bounds[-1]))
        left = np.repeat(sizes + 64 * bounds[:-1], words) - 64 * np.arange(bounds[-1])
        bits[-1, : bounds[-1]] = np.where(left >= 64, -1, ~(-1 << left.clip(0, 63)))
        return cls(bits, bounds, sizes)

    @property
    def cases(self) -> int:
        return int(self.sizes.sum())

    @property
    def places(self) -> Array:
        """The position of each case's bit."""
        return set_bits(self.bits[-1])

    @property
    def labels(self) -> Array:
        """The class of each case."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def mask(self, chosen: Array) -> Array:
        """The bitmap of the cases for which `chosen` is true."""
        flags = np.zeros(self.bits.shape[1] * 64, bool)
        flags[self.places[chosen]] = True
        return np.packbits(flags, bitorder="little").view(np.int64)

    def class_counts(self, masks: Array) -> Array:
        """int64 [mask, class]: the cases in each of some bitmaps."""
        before = np.zeros((len(masks), masks.shape[1] + 1), np.int64)
        np.cumsum(np.bitwise_count(masks.view(np.uint64)), axis=1, out=before[:, 1:])
        return np.diff(before[:, self.bounds])

    def keep(self, mask: Array) -> "Bitmaps":
        """Only the cases in a bitmap, packed together in the same order."""
        before = np.concatenate([[0], np.cumsum(np.bitwise_count(mask.view(np.uint64)), dtype=int)])
        kept = Bitmaps.blank(len(self.bits) - 1, np.diff(before[self.bounds]))
        shift = np.repeat(64 * kept.bounds[:-1] - before[self.bounds[:-1]], np.diff(self.bounds))
        words = np.flatnonzero(mask)
        steps = np.empty((len(words), 7), np.uint64)
        unsigned = self.bits.view(np.uint64), mask.view(np.uint64), kept.bits.view(np.uint64)
        _pack(*unsigned, words, before[words] + shift[words], steps)
        return kept

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the nonzero words if they are few, as with many rare items."""
        words, places = self.bits.ravel(), None
        if np.count_nonzero(words) * 4 < len(words):
            places = np.flatnonzero(words).astype(np.uint32)
            words = words.take(places)
        return _unpickle, (self.bits.shape, places, words, self.bounds, self.sizes)


def _unpickle(
    shape: tuple[int, int], places: Array | None, words: Array, bounds: Array, sizes: Array
) -> Bitmaps:
    bits = aligned(*shape)
    bits.ravel()[slice(None) if places is None else places] = words
    return Bitmaps(bits, bounds, sizes)


@kernel
def _pack(bits: Array, mask: Array, out: Array, words: Array, starts: Array, steps: Array) -> None:
    """Move the masked bits of each of `words` to consecutive places from its start.

    A bit moves right by the count of unmasked bits below it, one binary digit of that count at
    a time. Which bits move at each step depends on the mask alone, so all items share the plan.
    """
    one = np.uint64(1)
    for at in range(len(words)):
        rest, place = mask[words[at]], 0
        steps[at, :] = 0
        steps[at, 6] = rest
        while rest:
            bit = rest & (~rest + one)
            rest ^= bit
            distance = popcount(np.int64(bit - one)) - place
            place += 1
            for step in range(6):
                if distance >> step & 1:
                    steps[at, step] |= bit
                    bit >>= np.uint64(1 << step)
    for item in range(len(bits) - 1):
        for at in range(len(words)):
            word = bits[item, words[at]] & steps[at, 6]
            if word:
                for step in range(6):
                    moving = word & steps[at, step]
                    word = (word ^ moving) | (moving >> np.uint64(1 << step))
                target, offset = starts[at] >> 6, np.uint64(starts[at] & 63)
                out[item, target] |= word << offset
                if offset and word >> (np.uint64(64) - offset):
                    out[item, target + 1] |= word >> (np.uint64(64) - offset)
