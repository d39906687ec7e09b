"""A compiled loop that binds `Cells` to an INSERT of many rows."""

import sqlite3
from collections.abc import Sequence

import numpy as np
from numba import types

from diskcarm.jit import kernel
from diskcarm.sqlite import native
from diskcarm.sqlite.native import DONE, external
from diskcarm.values import Array
from diskcarm.values.cells import BLOB, INTEGER, REAL, TEXT, Block

ROWS_AT_ONCE = 64

_address, _int = types.intp, types.int32
_bind_null = external("bind_null", _int(_address, _int))
_bind_integer = external("bind_int64", _int(_address, _int, types.int64))
_bind_real = external("bind_double", _int(_address, _int, types.float64))
_bind_text = external("bind_text", _int(_address, _int, _address, _int, _address))
_bind_blob = external("bind_blob", _int(_address, _int, _address, _int, _address))
_step = external("step", _int(_address))
_reset = external("reset", _int(_address))


def insert(connection: native.Connection, table: str, blocks: Sequence[Block]) -> None:
    width = len(blocks[0])
    limit = connection.limit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)
    many = max(1, min(ROWS_AT_ONCE, min(limit, 4_096) // width))
    row = f"({','.join('?' * width)})"
    # OR FAIL spares SQLite a journal for each statement; a failure ends the transaction anyway.
    sql = f"INSERT OR FAIL INTO {table} VALUES {row}"
    with (
        connection.prepare(sql + f",{row}" * (many - 1)) as several,
        connection.prepare(sql) as one,
    ):
        for block in blocks:
            entries, rows = _entries(block), len(block[0].codes)
            whole = rows // many * many
            for part in (several, many, 0, whole), (one, 1, whole, rows):
                if (code := _insert(*part, *entries)) != DONE:
                    raise connection.error(code)


def _entries(block: Block) -> tuple[Array, ...]:
    """All columns' entries in one list. A value is a number's bits or the address of a text."""
    values, sizes = [], []
    for column in block:
        has_text = len(column.offsets) > 0
        starts = column.offsets[:-1].astype(np.int64) if has_text else 0
        values.append(np.where(column.tags <= REAL, column.bits, starts + column.text.ctypes.data))
        sizes.append(np.diff(column.offsets) if has_text else np.zeros(len(column.tags), np.int32))
    return (
        np.stack([column.codes for column in block]),
        np.cumsum([0, *(len(column.tags) for column in block)]),
        np.concatenate([column.tags for column in block]),
        np.concatenate(values),
        np.concatenate(sizes),
    )


@kernel
def _insert(
    statement: int,
    rows: int,
    start: int,
    stop: int,
    codes: Array,
    firsts: Array,
    tags: Array,
    values: Array,
    sizes: Array,
) -> int:
    """Insert rows from `start` to `stop`, `rows` at a time, and return SQLite's result code."""
    width, reals = codes.shape[0], values.view(np.float64)
    for first in range(start, stop, rows):
        for column in range(width):
            for row in range(first, first + rows):
                if first > start and codes[column, row] == codes[column, row - rows]:
                    continue  # the last statement bound the same value here
                entry = firsts[column] + codes[column, row]
                place, tag = (row - first) * width + column + 1, tags[entry]
                # A null address would bind NULL, so empty text gets some other address. The last
                # argument, 0, tells SQLite not to copy the text.
                address = values[entry] if sizes[entry] else statement
                if tag == INTEGER:
                    code: int = _bind_integer(statement, place, values[entry])
                elif tag == REAL:
                    code = _bind_real(statement, place, reals[entry])
                elif tag == TEXT:
                    code = _bind_text(statement, place, address, sizes[entry], 0)
                elif tag == BLOB:
                    code = _bind_blob(statement, place, address, sizes[entry], 0)
                else:
                    code = _bind_null(statement, place)
                if code:
                    return code
        status: int = _step(statement)
        if status != DONE:
            return status
        _reset(statement)
    return DONE
