"""The fast scan of SQLite: connections that share a snapshot, each feeding the compiled loop."""

import mmap
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import count
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from diskcarm.errors import BusyError
from diskcarm.sources.scanning import BLOCK_BYTES, Blocks, raise_if_stopped, too_long
from diskcarm.sources.sqlite import kernels
from diskcarm.sources.sqlite.cursor import MAX_ROW_BYTES, Select
from diskcarm.sqlite import native
from diskcarm.sqlite.connect import FIRST_READ, MOMENT, reading_uri, retry_if_busy
from diskcarm.values import Array
from diskcarm.values.cells import NO_TEXT, Block, Cells

_STAMPS = 0xFFFF
_PAD = 40
"""Added to each column's length, so that columns do not compete for one set of the CPU cache."""


@contextmanager
def read_transactions(path: Path, wait: float, wanted: int) -> Iterator[list[native.Connection]]:
    """`wanted` connections that see the same rows, or just one if a writer got in the way."""
    with reading_uri(path) as uri, ExitStack() as stack:

        def connect() -> native.Connection:
            return stack.enter_context(closing(native.Connection(path, uri, MOMENT)))

        connections = [connect() for _ in range(wanted)] if wanted > 1 else []
        if not connections or not _begin_together(connections, wait):
            stack.close()
            connections = [connect()]
            connections[0].execute("BEGIN")
            retry_if_busy(path, lambda: connections[0].execute(FIRST_READ), wait, raise_if_stopped)
        yield connections


def _begin_together(connections: Sequence[native.Connection], wait: float) -> bool:
    """Begin a read on each connection. False if a commit came between the first and the last."""
    witness = connections[-1]
    version = partial(witness.execute, "PRAGMA data_version")
    before = retry_if_busy(witness.path, version, wait, raise_if_stopped)
    try:
        for connection in connections:
            connection.execute("BEGIN")
            connection.execute(FIRST_READ)
    except BusyError:  # waiting could deadlock: the writer waits for our other connections
        return False
    return version() == before


def blocks(connection: native.Connection, select: Select, block_rows: int) -> Blocks:
    """Run a statement to its end."""
    connection.limit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
    coder = _Coder(select.places, block_rows)
    with connection.prepare(select.sql) as statement:
        select.check_width(native.LIBRARY.sqlite3_column_count(statement))
        for number in count():
            status, rows, used = coder.read(statement, number)
            if status == kernels.LONG_CELL:
                raise too_long(select.names[used], select.description)
            if status == kernels.NO_MEMORY:
                raise MemoryError
            if status not in (native.ROW, native.DONE):
                code = sqlite3.SQLITE_TOOBIG if status == kernels.LONG_ROW else status
                raise select.failure(code, connection.message(), connection.path)
            if rows:
                yield coder.block(rows, used)
            if status == native.DONE:
                return


class _Coder:
    """The working memory of one reader, laid out as `kernels` describes."""

    def __init__(self, places: Sequence[int], block_rows: int) -> None:
        width, slots = len(places), 1 << (2 * block_rows - 1).bit_length()
        self.places, self.block_rows, self.mask = np.array(places, np.intc), block_rows, slots - 1
        self.slots = _untouched((width, slots + _PAD), np.uint32)
        self.entries = _untouched((width, block_rows + _PAD, 2), np.int64)
        self.codes = _untouched((width, block_rows + _PAD), np.uint16)
        self.text = _untouched((BLOCK_BYTES + MAX_ROW_BYTES,), np.uint8)
        self.counts = np.zeros(width, np.int64)

    def read(self, statement: int, number: int) -> tuple[int, int, int]:
        if number and number % _STAMPS == 0:
            self.slots.fill(0)
        self.counts.fill(0)
        tables = self.mask, self.slots, self.entries, self.counts, self.codes, self.text
        stamp = number % _STAMPS + 1
        return kernels.read_rows(statement, self.places, self.block_rows, stamp, *tables)

    def block(self, rows: int, used: int) -> Block:
        width, total = len(self.counts), int(self.counts.sum())
        tags, bits = np.empty(total, np.uint8), np.empty(total, np.int64)
        offsets, text = np.empty(total + width, np.int32), np.empty(used, np.uint8)
        sizes, codes = np.empty(width, np.int64), self.codes[:, :rows].copy()
        kernels.gather(self.entries, self.counts, self.text, tags, bits, offsets, text, sizes)
        block, start, byte = [], 0, 0
        stops = self.counts.cumsum().tolist()
        for column, (stop, size) in enumerate(zip(stops, sizes.tolist(), strict=True)):
            texts: tuple[Array, Array] = NO_TEXT
            if size >= 0:
                texts = offsets[start + column : stop + column + 1], text[byte : byte + size]
                byte += size
            block.append(Cells(codes[column], tags[start:stop], bits[start:stop], *texts))
            start = stop
        return block


def _untouched(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that take memory only where they are written. numpy's would come in huge pages."""
    pages = mmap.mmap(-1, prod(shape) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    if hasattr(mmap, "MADV_NOHUGEPAGE"):
        with suppress(OSError):  # a kernel without huge pages
            pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, dtype).reshape(shape)
