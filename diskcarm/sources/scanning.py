"""What the scans of all sources share: row numbers, size limits, and stopping their threads."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar

import numpy as np

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.base import ROW_ID, OpenScan, Parts
from diskcarm.values.cells import Block, Cells

BLOCK_BYTES = 4 * 2**20
"""A block ends early once it holds this much text."""
PART_ROWS = 10_000
"""Fewer rows than this are not worth a thread of their own."""

Blocks = Generator[Block, None, None]

_ENCLOSING: ContextVar[tuple["Part", ...]] = ContextVar("parts", default=())
"""The parts that this thread is now reading. There are two when a part reads a shard's part."""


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
        # Keep interrupting, since an interrupt that comes just before a statement starts is lost.
        while not self._reading.acquire(timeout=0.01):
            self._interrupt()
        try:
            self._blocks.close()
        finally:
            self._reading.release()


def raise_if_stopped() -> None:
    """Readers call this while they wait. It raises, since a quiet end would look like all rows."""
    if any(part.stopped for part in _ENCLOSING.get()):
        raise DiskcarmError("the scan was stopped before its end")


@contextmanager
def hand_out(parts: Sequence[Part]) -> Iterator[Parts]:
    """Hand out the parts, and stop them all on the way out."""
    with ExitStack() as stack:
        for part in parts:
            stack.callback(part.stop)
        yield list(parts)


def one_part(blocks: Blocks, read: Sequence[str], columns: Sequence[str]) -> OpenScan:
    """The scan of a source that only one thread can read."""
    return hand_out([Part(arrange(blocks, read, columns))])


def to_read(columns: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns to read, each once. At least one is read, so that rows can be counted."""
    return list(dict.fromkeys(name for name in columns if name != ROW_ID)) or list(known[:1])


def arrange(blocks: Blocks, read: Sequence[str], columns: Sequence[str]) -> Blocks:
    """Put the columns `read` in the order of `columns`, and add row numbers if those lack."""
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
    """Return the cells, or raise if one is too long."""
    if len(cells.text) > MAX_CELL_BYTES and np.diff(cells.offsets).max() > MAX_CELL_BYTES:
        raise too_long(column, place)
    return cells


def too_long(column: str, place: str) -> InputError:
    return InputError(
        f"column {column!r} of {place} has a cell of over {MAX_CELL_BYTES // 2**20} MB;"
        " leave the column out with --ignore"
    )


def distinct_names(names: Iterable[str], for_sqlite: bool = False) -> tuple[str, ...]:
    """Make repeated names distinct, as `id`, `id_2`.

    With `for_sqlite`, names must differ by more than letter case, and blank ones become c1, c2, ...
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
