"""Splitting a block of baskets, each a JSON array, into their items without leaving numba."""

import numpy as np

from diskcarm.jit import kernel
from diskcarm.values import Array
from diskcarm.values.cells import Cells

_QUOTE, _BACKSLASH, _COMMA, _SPACE, _MINUS, _ZERO, _NINE, _OPEN, _CLOSE = b'"\\, -09[]'


def split_arrays(cells: Cells, is_list: Array) -> tuple[Array, Array, Array, Array]:
    """The entry, start and stop of each member of a plain array, and which entries are plain.

    A plain array holds only unescaped strings and short integers. The rest need a JSON parser.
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


def first_mentions(baskets: Array, members: Array) -> Array:
    """The places in `members` that do not repeat an earlier member of the same basket."""
    largest = int(np.bincount(baskets).max(initial=0))
    first = np.ones(len(baskets), bool)
    _mark_repeats(baskets, members, np.full(4 << largest.bit_length(), -1), first)
    return np.flatnonzero(first)


@kernel
def _mark_repeats(baskets: Array, members: Array, table: Array, first: Array) -> None:
    """`table` is a hash table of places. A slot that an earlier basket filled counts as empty."""
    start = 0
    for at in range(len(baskets)):
        start = start if baskets[at] == baskets[start] else at
        slot = members[at] & (len(table) - 1)
        while table[slot] >= start and members[table[slot]] != members[at]:
            slot = (slot + 1) & (len(table) - 1)
        first[at] = table[slot] < start
        table[slot] = at
