"""What the scans of all sources share: row numbers, limits, and letting go on time."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar

import numpy as np

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.base import ROW_ID, Parts
from diskcarm.values.cells import Block, Cells

BLOCK_BYTES = 4 * 2**20
"""A block ends early once it holds this much text."""
PART_ROWS = 10_000
"""Fewer rows than this do not repay a thread of their own."""

Blocks = Generator[Block, None, None]

_ENCLOSING: ContextVar[tuple["Part", ...]] = ContextVar("parts", default=())
"""The parts that this thread is reading a block of: one, or a shard's within another."""


class Part(Iterator[Block]):
    """Blocks that one thread reads and another may stop."""

    def __init__(self, blocks: Blocks, interrupt: Callable[[], object] = lambda: None) -> None:
        self._blocks, self._interrupt = blocks, interrupt
        self._reading, self.stopped = threading.Lock(), False

    def __next__(self) -> Block:
        token = _ENCLOSING.set((*_ENCLOSING.get(), self))
        try:
            with self._reading:
                raise_if_stopped()
                return next(self._blocks)
        finally:
            _ENCLOSING.reset(token)

    def stop(self) -> None:
        self.stopped = True
        # Again and again, since an interrupt that comes just before a statement starts is lost.
        while not self._reading.acquire(timeout=0.01):
            self._interrupt()
        try:
            self._blocks.close()
        finally:
            self._reading.release()


def raise_if_stopped() -> None:
    """For readers to call in a long wait. To end quietly would pass off some rows as all."""
    if any(part.stopped for part in _ENCLOSING.get()):
        raise DiskcarmError("the scan was stopped before its end")


@contextmanager
def hand_out(parts: Sequence[Part]) -> Iterator[Parts]:
    """Hand out the parts, and stop them all on the way out."""
    with ExitStack() as stack:
        for part in parts:
            stack.callback(part.stop)
        yield list(parts)


def to_read(columns: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns to read, each once. At least one is read, so that rows can be counted."""
    return list(dict.fromkeys(name for name in columns if name != ROW_ID)) or list(known[:1])


def arrange(blocks: Blocks, read: Sequence[str], columns: Sequence[str]) -> Blocks:
    """Turn blocks of the columns `read` into those asked for, numbering rows if they have no id."""
    first = 1
    with closing(blocks):
        for block in blocks:
            rows = len(block[0].codes)
            by_name = dict(zip(read, block, strict=True))
            if ROW_ID in columns and ROW_ID not in by_name:
                by_name[ROW_ID] = row_numbers(first, rows)
            first += rows
            yield [by_name[name] for name in columns]


def row_numbers(first: int, rows: int) -> Cells:
    return Cells.of_numbers(np.arange(first, first + rows), np.arange(rows, dtype=np.uint16))


def check_size(cells: Cells, column: str, place: str) -> Cells:
    """The same cells, if none is past the limit."""
    if len(cells.text) > MAX_CELL_BYTES and np.diff(cells.offsets).max() > MAX_CELL_BYTES:
        raise too_long(column, place)
    return cells


def too_long(column: str, place: str) -> InputError:
    return InputError(
        f"column {column!r} of {place} has a cell of over {MAX_CELL_BYTES // 2**20} MB;"
        " leave the column out with --ignore"
    )


def distinct_names(names: Iterable[str], for_sqlite: bool = False) -> tuple[str, ...]:
    """Tell repeated names apart, as `id`, `id_2`.

    A SQLite table's must differ by more than case, and there a blank one is c1, c2, ...
    """
    given = list(names)
    fold: Callable[[str], str] = str.lower if for_sqlite else str
    taken, found = set(map(fold, given)), dict[str, str]()
    for place, name in enumerate(given, 1):
        stem = unique = f"c{place}" if for_sqlite and not name else name
        number = 1
        while fold(unique) in found or (unique != name and fold(unique) in taken):
            number += 1
            unique = f"{stem}_{number}"
        found[fold(unique)] = unique
    return tuple(found.values())
