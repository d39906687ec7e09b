"""Integer keys for values, so that kernels can count and look up text and numbers alike.

A number's key keeps its order. A text's key is a 64-bit hash of its bytes: among ten million
distinct values, the odds that one is mistaken for any of a thousand items are 1 in 2 billion.
"""

from collections.abc import Sequence

import numpy as np

from diskcarm.jit import kernel
from diskcarm.values import Array

MISSING = np.iinfo(np.int64).min
"""The key of a missing value."""


def scramble(numbers: Array) -> Array:
    """Well-spread uint64 from integers, one to one (the SplitMix64 finaliser)."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def number_keys(numbers: Array) -> Array:
    """The float's own bits, negated if it is negative, so that keys sort. NaN is MISSING."""
    size = np.abs(numbers).view(np.int64)
    return np.where(np.isnan(numbers), MISSING, np.where(numbers < 0, -size, size))


def key_numbers(keys: Array) -> Array:
    return np.asarray(np.copysign(np.abs(keys).view(np.float64), keys))


def text_keys(texts: Sequence[str]) -> Array:
    if not texts:
        return np.empty(0, np.int64)
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return span_keys(np.frombuffer(bytearray().join(encoded), np.uint8), offsets[:-1], offsets[1:])


def span_keys(text: Array, starts: Array, stops: Array) -> Array:
    keys = np.empty(len(starts), np.int64)
    _hash_spans(text, starts, stops, keys)
    return keys


@kernel
def _hash_spans(text: Array, starts: Array, stops: Array, keys: Array) -> None:
    for span in range(len(keys)):
        state = np.uint64(stops[span] - starts[span])
        for first in range(starts[span], stops[span], 8):
            word = np.uint64(0)
            for at in range(first, min(first + 8, stops[span])):
                word = (word << np.uint64(8)) | np.uint64(text[at])
            state = (state * np.uint64(0x9E3779B97F4A7C15)) ^ word
            state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
        keys[span] = np.int64(state)
