"""Integer keys for values, so that kernels can count and look up text and numbers alike.

A number's key keeps its order. A text's key is a 64-bit hash of its bytes: among ten million
distinct values, the odds that one is mistaken for any of a thousand items are 1 in 2 billion.
"""

from collections.abc import Sequence

import numpy as np

from diskcarm.jit import kernel
from diskcarm.values import Array
from diskcarm.values.cells import Cells

MISSING = np.iinfo(np.int64).min
"""The key of no value."""

_QUOTE, _BACKSLASH, _COMMA, _SPACE, _MINUS, _ZERO, _NINE, _OPEN, _CLOSE = b'"\\, -09[]'


def scramble(numbers: Array) -> Array:
    """Well-spread uint64 from integers, one to one (the SplitMix64 finaliser)."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def number_keys(numbers: Array) -> Array:
    """NaN is MISSING. A round number has zeros in its low bits, whatever its sign."""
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


def ranks_within(groups: Array) -> Array:
    """Each element's place within its group, for groups in ascending order."""
    sizes = np.bincount(groups)
    return np.asarray(np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups])


def floors(found: Array, ascending: Array) -> Array:
    """For each key, the place of the last one in `ascending` that is no higher, else 0."""
    places = np.empty(len(found), np.int64)
    _search(found, ascending, places)
    return places


@kernel
def _search(found: Array, ascending: Array, places: Array) -> None:
    for at in range(len(found)):
        last, left = 0, len(ascending)  # a binary search with no branch to mispredict
        while left > 1:
            half = left >> 1
            last += half * (ascending[np.uint64(last + half)] <= found[at])
            left -= half
        places[at] = last


def among(found: Array, ascending: Array) -> Array:
    """Whether each key is one of some, which must be at least one."""
    return np.asarray(ascending[floors(found, ascending)] == found)


def first_mentions(owners: Array, members: Array) -> Array:
    """The places to keep, since an item that a basket lists twice is in it once."""
    largest = int(np.bincount(owners).max(initial=0))
    first = np.ones(len(owners), bool)
    _mark_repeats(owners, members, np.full(4 << largest.bit_length(), -1), first)
    return np.flatnonzero(first)


@kernel
def _mark_repeats(owners: Array, members: Array, table: Array, first: Array) -> None:
    """`table` holds places by their hash. Those of earlier owners count as empty."""
    start = 0
    for at in range(len(owners)):
        start = start if owners[at] == owners[start] else at
        slot = members[at] & (len(table) - 1)
        while table[slot] >= start and members[table[slot]] != members[at]:
            slot = (slot + 1) & (len(table) - 1)
        first[at] = table[slot] < start
        table[slot] = at


def split_arrays(cells: Cells, is_list: Array) -> tuple[Array, Array, Array, Array]:
    """The members of plain JSON arrays, as (entry, start, stop), and which entries were plain.

    Plain means unescaped strings and short integers. The rest need a real JSON parser.
    """
    spans = np.empty((3, np.count_nonzero(cells.text == _COMMA) + len(is_list)), np.int32)
    plain = is_list.copy()
    entries, starts, stops = spans[:, : _split(cells.text, cells.offsets, plain, spans)]
    return entries, starts, stops, plain


@kernel
def _split(text: Array, offsets: Array, plain: Array, spans: Array) -> int:
    found = 0
    for entry in range(len(plain)):
        if not plain[entry]:
            continue
        at, end, before = offsets[entry] + 1, offsets[entry + 1] - 1, found
        good = text[at - 1] == _OPEN and text[end] == _CLOSE
        while good and at < end:
            at += text[at] == _SPACE
            start = at
            if text[at] == _QUOTE:
                start = at = at + 1
                while at < end and text[at] >= _SPACE and text[at] not in (_QUOTE, _BACKSLASH):
                    at += 1
                good = start < at < end and text[at] == _QUOTE and text[start] != _SPACE
                stop, at = at, at + 1
            else:
                digits = at = at + (text[at] == _MINUS)
                while at < end and _ZERO <= text[at] <= _NINE:
                    at += 1
                good = 0 < at - digits < 19 and (text[digits] != _ZERO or at - start == 1)
                stop = at
            good = good and (at == end or (text[at] == _COMMA and at + 1 < end))
            if good:
                spans[0, found], spans[1, found], spans[2, found] = entry, start, stop
                found, at = found + 1, at + 1
        if not good:
            plain[entry], found = False, before
    return found
