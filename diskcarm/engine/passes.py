"""A pass is a map over blocks and a sum. That one idea gives threads, folds and a cluster."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from operator import iadd
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from diskcarm.engine.scratch import Scratch, default_folder
from diskcarm.options.settings import Resources
from diskcarm.sources.base import Source

Total = TypeVar("Total")
Advance = Callable[[int], None]


class Additive:
    """A total whose `+=` adds each attribute: flags in a bool array by "or", lists end to end."""

    def __iadd__(self, other: Self) -> Self:
        for name, part in vars(self).items():
            part += getattr(other, name)
            setattr(self, name, part)
        return self


class Totals(list[Total]):
    """A list of totals, whose `+=` adds them pair by pair."""

    def __iadd__(self, other: Self) -> Self:  # type: ignore[override, misc]
        self[:] = map(iadd, self, other)
        return self


class Pass(ABC, Generic[Total]):
    """Work to do on every block. Totals add up with `+=`, in any order, to the same result.

    A pass and its total must be picklable, since they travel in a cluster.
    """

    reads: str
    """The scratch table whose blocks it visits."""
    writes: ClassVar[bool] = False
    """Whether later passes need what it writes to scratch. A cluster replays such passes."""

    @abstractmethod
    def start(self) -> Total:
        """The total of no blocks."""

    @abstractmethod
    def visit(self, total: Total, block: Any, shard: "Shard") -> None:
        """Add one block to a thread's total. By default, `block` is its number in `reads`."""

    def blocks(self, shard: "Shard") -> Iterator[tuple[Any, int]]:
        """Each block, and how many rows it has."""
        return shard.scratch.cursor(self.reads)

    def streams(self, shard: "Shard") -> AbstractContextManager[list[Iterator[tuple[Any, int]]]]:
        """The blocks of each thread. By default, all draw from one cursor."""
        cursor, lock = self.blocks(shard), threading.Lock()

        def draw() -> tuple[Any, int] | None:
            with lock:
                return next(cursor, None)

        return nullcontext([iter(draw, None) for _ in range(shard.resources.workers)])


class WritingPass(Pass[int]):
    """A pass that is made only for what it leaves in scratch."""

    writes = True

    def start(self) -> int:
        return 0


class Runner(Protocol):
    """Whatever holds the blocks: one shard here, or many on a cluster."""

    def run(self, work: Pass[Total], advance: Advance) -> Total:
        """Make one pass, calling `advance` with the rows visited."""

    def close(self) -> None: ...


class Shard:
    """A source's blocks in one scratch file, and the threads that visit them."""

    def __init__(self, source: Source, resources: Resources, number: int = 0) -> None:
        self.source, self.resources, self.number = source, resources, number
        self.scratch = Scratch(resources.scratch or default_folder(None))
        self.stopping = threading.Event()
        """Set when a pass has failed or was interrupted. A long `visit` should check it."""
        self._pool = ThreadPoolExecutor(resources.workers, "diskcarm")

    def run(self, work: Pass[Total], advance: Advance) -> Total:
        def drain(stream: Iterator[tuple[Any, int]]) -> Total | None:
            total = None
            for block, rows in stream:
                if self.stopping.is_set():
                    break
                total = work.start() if total is None else total
                work.visit(total, block, self)
                advance(rows)
            return total

        with work.streams(self) as streams:
            try:
                # This thread only waits, so that it answers signals at once.
                futures = [self._pool.submit(drain, stream) for stream in streams]
                for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            except BaseException:
                self.stopping.set()
                raise
        totals = [total for future in futures if (total := future.result()) is not None]
        return reduce(iadd, totals) if totals else work.start()

    def close(self) -> None:
        self.stopping.set()
        self._pool.shutdown(cancel_futures=True)
        self.scratch.close()
