"""Inserting blocks of rows in short transactions, while the next blocks are being made."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from diskcarm.database import explained, file_uri
from diskcarm.sources.source import Block

COMMIT_CELLS = 2**22
COMMIT_BYTES = 2**24
KERNEL_CELLS = 2**21
"""Fewer cells than this are written by Python before numba would have started."""

TURN_SECONDS, PAUSE_SECONDS = 3.0, 0.11
"""A program that waits for SQLite's lock tries it every 0.1 s, so it finds such a pause."""

CACHE = "PRAGMA cache_size = -65536"
"""With room for a whole transaction, readers wait only while it is being committed."""


def insert_blocks(db: Path, table: str, blocks: Iterable[Block], wait: float) -> int:
    """Append to a table whose name needs no quotes. No lock is held while a block is awaited."""
    rows, turn_began, compiled = 0, time.monotonic(), False
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for group, cells in _transactions(blocks):
            compiled = compiled or cells >= KERNEL_CELLS or writing is not None
            if writing:
                writing.result()
            if time.monotonic() - turn_began > TURN_SECONDS:
                time.sleep(PAUSE_SECONDS)
                turn_began = time.monotonic()
            writing = writer.submit(_commit, db, table, group, wait, compiled)
            rows += sum(len(block[0].codes) for block in group)
        if writing:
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


def _commit(db: Path, table: str, blocks: list[Block], wait: float, compiled: bool) -> None:
    if compiled:
        from diskcarm.sources import insert_kernel, native

        if native.LIBRARY is not None:
            with closing(native.Connection(db, "rw", wait)) as direct:
                direct.execute(CACHE)
                direct.execute("BEGIN IMMEDIATE")
                insert_kernel.insert(direct, table, blocks)
                direct.execute("COMMIT")
            return
    uri, marks = file_uri(db, "rw"), ", ".join("?" * len(blocks[0]))
    with explained(db), closing(sqlite3.connect(uri, wait, uri=True)) as connection, connection:
        connection.execute(CACHE)
        connection.execute("BEGIN IMMEDIATE")
        for block in blocks:
            rows = zip(*(column.to_list() for column in block), strict=True)
            connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
