"""Counts of (key, class) pairs in a hash table."""

from typing import Self

import numpy as np

from diskcarm.jit import kernel
from diskcarm.values import Array

CLASS_BITS = 12
"""A slot is a key and one more word: the count, with the class in its low bits. 0 is empty."""

_CLASS_MASK = (1 << CLASS_BITS) - 1


class PairCounts:
    def __init__(self) -> None:
        self._slots = np.zeros((64, 2), np.int64)
        self._used = 0

    def __len__(self) -> int:
        return self._used

    def add(self, keys: Array, labels: Array, counts: Array) -> None:
        """Count each pair; `keys` and `counts` are int64."""
        words = counts << CLASS_BITS | labels
        keys, done = np.ascontiguousarray(keys), 0
        while True:
            done, self._used = _insert(self._slots, self._used, keys, words, done)
            if done == len(keys):
                return
            held = self._slots[self._slots[:, 1] != 0]
            self._slots = np.zeros((len(self._slots) * (8 if len(held) < 4096 else 2), 2), np.int64)
            _insert(self._slots, 0, held[:, 0].copy(), held[:, 1].copy(), 0)

    def pairs(self, ordered: bool = False) -> tuple[Array, Array, Array]:
        """Keys, labels and counts; if `ordered`, by key and then label."""
        keys, words = self._slots[self._slots[:, 1] != 0].T
        labels, counts = words & _CLASS_MASK, words >> CLASS_BITS
        if not ordered:
            return keys.copy(), labels, counts
        rank = np.unique(keys, return_inverse=True)[1]
        order = np.argsort(rank << CLASS_BITS | labels)
        return keys[order], labels[order], counts[order]

    def key_totals(self) -> tuple[Array, Array]:
        """The keys in ascending order, and the count of each over all classes."""
        keys, _, counts = self.pairs()
        distinct, of_pair = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(of_pair, counts, len(distinct)).astype(np.int64)

    def replace(self, keys: Array, labels: Array, counts: Array) -> None:
        self._slots[:], self._used = 0, 0
        self.add(keys, labels, counts)

    def __iadd__(self, other: Self) -> Self:
        self.add(*other.pairs())
        return self


@kernel
def _insert(slots: Array, used: int, keys: Array, words: Array, first: int) -> tuple[int, int]:
    """Insert from `first` on, until done or the table is too full. Returns (done, used)."""
    size = np.uint64(len(slots))
    for at in range(first, len(keys)):
        if used * 8 >= len(slots) * 5:
            return at, used
        key, label = keys[at], words[at] & _CLASS_MASK
        # Without the size in the hash, keys copied in slot order would crowd the same slots.
        mixed = (np.uint64(key) + size) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(label)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        slot = (mixed >> np.uint64(32)) & (size - np.uint64(1))
        while slots[slot, 1] and (slots[slot, 0] != key or slots[slot, 1] & _CLASS_MASK != label):
            slot = (slot + np.uint64(1)) & (size - np.uint64(1))
        if slots[slot, 1]:
            slots[slot, 1] += words[at] - label
        else:
            slots[slot, 0], slots[slot, 1] = key, words[at]
            used += 1
    return len(keys), used


def entry_counts(
    codes: Array, labels: Array, entries: int, classes: int
) -> tuple[Array, Array, Array]:
    """A block's cases as (entry, label, count). Equal pairs are merged only if entries are few."""
    if entries * classes > len(codes):
        rows = np.flatnonzero(labels >= 0)
        return codes[rows].astype(np.int64), labels[rows], np.ones(len(rows), np.int64)
    counts = np.zeros((entries, classes + 1), np.int64)
    _cross_tabulate(codes, labels, counts)
    entry, label = np.nonzero(counts[:, 1:])
    return entry, label, counts[entry, label + 1]


@kernel
def _cross_tabulate(codes: Array, labels: Array, counts: Array) -> None:
    for row in range(len(codes)):
        counts[codes[row], np.uint64(labels[row] + 1)] += 1
