"""The loop that reads SQLite's rows and codes each cell as it arrives.

Each column has a hash table, `slots`, over its `entries`. An entry is two words:

    key     a number's bits; up to 8 bytes of text, packed; or a hash of longer text
    shape   tag | size << 3 | (start in `text`) << 32

A slot is `stamp << 16 | entry`. It is empty unless its stamp is the block's, so no table is
cleared between blocks, and pages that no cell hashes to are never touched.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from diskcarm.jit import kernel
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.scanning import BLOCK_BYTES
from diskcarm.sqlite.native import ROW, external
from diskcarm.values import Array
from diskcarm.values.cells import BLOB, INTEGER, NULL, REAL, TEXT

LONG_CELL, LONG_ROW, NO_MEMORY = -1, -2, -3
"""Ways for a block to end, besides SQLite's result codes."""

FEW, NARROW = 24, 200
"""Numbers are looked up while their column has FEW entries; beyond that, only in a NARROW table."""

_step = external("step", types.intc(types.intp))
_column_value = external("column_value", types.intp(types.intp, types.intc))
_value_type = external("value_type", types.intc(types.intp))
_value_int64 = external("value_int64", types.int64(types.intp))
_value_double = external("value_double", types.float64(types.intp))
_value_text = external("value_text", types.intp(types.intp))
_value_blob = external("value_blob", types.intp(types.intp))
_value_bytes = external("value_bytes", types.intc(types.intp))

_MIX = -0x61C8864680B583EB
"""2^64 over the golden ratio, as a signed word."""


def _loader(bits: int) -> Any:
    """Read an unsigned integer of this width from an address, aligned or not."""

    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
        return builder.zext(builder.load(place, align=1), ir.IntType(64))

    return intrinsic(lambda context, address: (types.int64(types.intp), load))


def _copier() -> Any:
    """C's memcpy(target, source, size)."""

    def copy(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        memcpy = builder.module.declare_intrinsic("llvm.memcpy", [pointer, pointer, ir.IntType(64)])
        target, source = (builder.inttoptr(address, pointer) for address in arguments[:2])
        builder.call(memcpy, [target, source, arguments[2], ir.IntType(1)(0)])

    signature = types.void(types.intp, types.intp, types.int64)
    return intrinsic(lambda context, target, source, size: (signature, copy))


_load8, _load32, _load64, _copy = _loader(8), _loader(32), _loader(64), _copier()


@kernel
def _key(data: int, size: int) -> Any:
    """A text's key. Up to 8 bytes it is exact. Loads overlap, so that none passes the end."""
    if size > 8:
        key = _load64(data + size - 8)
        at = 0
        while at < size - 8:
            key *= _MIX
            key = (key ^ (key >> 32)) + _load64(data + at)
            at += 8
        return key
    if size >= 4:
        return _load32(data) | _load32(data + size - 4) << 32
    if size > 0:
        return _load8(data) | _load8(data + (size >> 1)) << 8 | _load8(data + size - 1) << 16
    return 0


@kernel
def _same(one: int, other: int, size: int) -> Any:
    """Compare two texts of over 8 bytes."""
    difference = _load64(one + size - 8) ^ _load64(other + size - 8)
    at = 0
    while difference == 0 and at < size - 8:
        difference = _load64(one + at) ^ _load64(other + at)
        at += 8
    return difference == 0


@kernel
def read_rows(
    statement: int,
    places: Array,
    most_rows: int,
    stamp: int,
    mask: int,
    slots: Array,
    entries: Array,
    counts: Array,
    codes: Array,
    text: Array,
) -> tuple[int, int, int]:
    """Step through a block. Returns why it ended, its rows, and its bytes of text.

    After LONG_CELL the last figure is the column at fault.
    """
    base, used, narrow = np.int64(text.ctypes.data), 0, len(places) <= NARROW
    for row in range(most_rows):
        status = _step(statement)
        if status != ROW:
            return status, row, used
        for signed in range(len(places)):
            column = np.uint64(signed)  # unsigned indices need no test for wrapping around
            value = _column_value(statement, places[column])
            tag, key, size, data = np.int64(_value_type(value)), 0, 0, 0
            if tag == INTEGER:
                key = _value_int64(value)
            elif tag == REAL:
                key = int(np.float64(_value_double(value)).view(np.int64))
            elif tag != NULL:
                data = _value_blob(value) if tag == BLOB else _value_text(value)
                size = _value_bytes(value)
                if size > MAX_CELL_BYTES:
                    return LONG_CELL, row, signed
                if data == 0 and (size > 0 or tag == TEXT):
                    return NO_MEMORY, row, used
                key = _key(data, size)
            shape, count = tag | size << 3, counts[column]
            entry = count
            # A lookup costs a cache miss, so skip it for numbers that have hardly repeated, except
            # in every eighth row in case they start to. In a wide table, skip it beyond FEW
            # entries.
            repeats = count < 512 or count * 64 < row * 63 or row & 7 == 0
            if count < FEW or tag > REAL or (narrow and repeats):
                slot = ((key ^ (key >> 32)) * _MIX) >> 40
                while True:
                    held = np.int64(slots[column, np.uint64(slot & mask)])
                    if held >> 16 != stamp:
                        slots[column, np.uint64(slot & mask)] = stamp << 16 | count
                        break
                    at = np.uint64(held & 0xFFFF)
                    found = entries[column, at, 1]
                    if (
                        entries[column, at, 0] == key
                        and found & 0xFFFFFFFF == shape
                        and (size <= 8 or _same(data, base + (found >> 32), size))
                    ):
                        entry = held & 0xFFFF
                        break
                    slot += 1
            codes[column, np.uint64(row)] = entry
            if entry == count:
                entries[column, np.uint64(count), 0] = key
                entries[column, np.uint64(count), 1] = shape | used << 32
                counts[column] = count + 1
                if size > 0:
                    if used + size > len(text):
                        return LONG_ROW, row, used
                    _copy(base + used, data, size)
                    used += size
        if used >= BLOCK_BYTES:  # numba caches this constant until this file changes
            return ROW, row + 1, used
    return ROW, most_rows, used


@kernel
def gather(
    entries: Array,
    counts: Array,
    text: Array,
    tags: Array,
    bits: Array,
    offsets: Array,
    packed: Array,
    sizes: Array,
) -> None:
    """Lay the columns' entries end to end. `sizes` gets each one's bytes, or -1 if it has no text.

    `offsets` start from 0 in each column, and have one place more for it than `tags`.
    """
    source, target = np.int64(text.ctypes.data), np.int64(packed.ctypes.data)
    at = 0
    for column in range(len(counts)):
        used, has_text = 0, False
        offsets[at + column] = 0
        for entry in range(counts[column]):
            shape = entries[column, entry, 1]
            tag, size = shape & 7, (shape & 0xFFFFFFFF) >> 3
            tags[at] = tag
            bits[at] = entries[column, entry, 0] if tag <= REAL else 0
            if REAL < tag < NULL:
                _copy(target + used, source + (shape >> 32), size)
                used, has_text = used + size, True
            at += 1
            offsets[at + column] = used
        sizes[column] = used if has_text else -1
        target += used
