"""Inserting blocks of rows in short transactions, while the next blocks are being made."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from diskcarm.errors import DiskcarmError
from diskcarm.sqlite.connect import PAUSE, file_uri, open_uri, retry_if_busy, translating_errors
from diskcarm.values.cells import Block

COMMIT_CELLS = 2**22
COMMIT_BYTES = 2**24
KERNEL_CELLS = 2**21
"""Python writes this many cells in less time than numba takes to start."""

TURN_SECONDS = 3.0
"""After writing for this long, pause so that other writers get their turn."""

RETRY_SECONDS = 0.25
CACHE = "PRAGMA cache_size = -40960"
"""The cache holds a whole transaction, so readers are locked out only during its commit."""


def insert_blocks(db: Path, table: str, blocks: Iterable[Block], wait: float) -> int:
    """Append to a table whose name needs no quotes. No lock is held while a block is awaited."""
    rows, cells, turn_began = 0, 0, time.monotonic()
    writer = _Writer(db, table, wait)
    with ThreadPoolExecutor(1) as helper, ExitStack() as on_exit:
        on_exit.callback(writer.stopped.set)
        writing = helper.submit(lambda: None)
        for group, size in _transactions(blocks):
            cells += size
            writing.result()
            if time.monotonic() - turn_began > TURN_SECONDS:
                time.sleep(PAUSE)
                turn_began = time.monotonic()
            writing = helper.submit(writer.commit, group, cells >= KERNEL_CELLS)
            rows += sum(len(block[0].codes) for block in group)
        writing.result()
    return rows


def _transactions(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], int]]:
    """Groups of blocks, each with its number of cells."""
    group: list[Block] = []
    cells = size = 0
    for block in blocks:
        group.append(block)
        cells += len(block) * len(block[0].codes)
        size += sum(len(column.text) + 13 * len(column.tags) + 512 for column in block)
        if cells >= COMMIT_CELLS or size >= COMMIT_BYTES:
            yield group, cells
            group, cells, size = [], 0, 0
    if group:
        yield group, cells


@dataclass(frozen=True)
class _Writer:
    db: Path
    table: str
    wait: float
    stopped: threading.Event = field(default_factory=threading.Event)

    def commit(self, blocks: list[Block], compiled: bool) -> None:
        uri = file_uri(self.db, "rw")
        if compiled:
            from diskcarm.sqlite import insert_kernel, native

            if native.LIBRARY is not None:
                direct = native.Connection(self.db, uri, RETRY_SECONDS)
                with closing(direct), self._transaction(direct.execute):
                    insert_kernel.insert(direct, self.table, blocks)
                return
        statement = f"INSERT INTO {self.table} VALUES ({', '.join('?' * len(blocks[0]))})"
        with (
            translating_errors(self.db),
            closing(open_uri(uri, RETRY_SECONDS)) as db,
            self._transaction(db.execute),
        ):
            for block in blocks:
                db.executemany(statement, zip(*(cells.to_list() for cells in block), strict=True))

    @contextmanager
    def _transaction(self, execute: Callable[[str], object]) -> Iterator[None]:
        """On an error the caller closes the connection, which rolls the transaction back."""
        self._retry_if_busy(execute, "BEGIN IMMEDIATE")
        execute(CACHE)
        yield
        self._retry_if_busy(execute, "COMMIT")

    def _retry_if_busy(self, execute: Callable[[str], object], sql: str) -> None:
        """Wait for a lock in short spells, so that an interrupted job need not sit out `wait`."""
        retry_if_busy(self.db, lambda: execute(sql), self.wait, self._raise_if_stopped)

    def _raise_if_stopped(self) -> None:
        if self.stopped.is_set():
            raise DiskcarmError("writing was stopped before its end")
