"""The worker's side of a cluster: it keeps a run's shards, and visits them one after another.

However many shards a worker has, only one at a time uses its memory and its threads.
"""

import hashlib
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from distributed import get_worker

from diskcarm.engine.passes import Pass, Shard
from diskcarm.errors import DiskcarmError
from diskcarm.options.settings import Resources
from diskcarm.sources.base import Source
from diskcarm.values.cells import Block


@dataclass(frozen=True)
class ShardSpec:
    """All that a worker needs to make a shard. The same spec and rows give the same blocks."""

    number: int
    source: Source
    resources: Resources


@dataclass
class Report:
    """A worker's answer. `served` is false if it lacks a shard, or a pass that came before."""

    worker: str
    served: bool = False
    total: Any = None
    rows: int = 0
    checksums: dict[int, bytes] = field(default_factory=dict)
    """By shard number: a hash of the cells that a scan read."""
    error: DiskcarmError | None = None


def accumulate(total: Any, more: Any) -> Any:
    """Add in place. `total` is None before the first addition."""
    if total is None:
        return more
    total += more
    return total


class _Checksummed(Source):
    """Hashes every cell that is read, block by block."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.name, self.description = source.name, source.description
        self.columns, self.key = source.columns, source.key
        self.checksum = b""

    def estimate_rows(self) -> int | None:
        return self._source.estimate_rows()

    @contextmanager
    def scan(
        self, columns: Sequence[str], block_rows: int, threads: int
    ) -> Iterator[list[Iterator[Block]]]:
        def hashed(part: Iterator[Block], digest: Any) -> Iterator[Block]:
            for block in part:
                for array in (array for cells in block for array in cells):
                    digest.update(len(array).to_bytes(8))
                    digest.update(array)
                yield block

        with self._source.scan(columns, block_rows, threads) as parts:
            digests = [hashlib.sha256() for _ in parts]
            yield list(map(hashed, parts, digests))
        self.checksum = b"".join(digest.digest() for digest in digests)


class _Host:
    """The shards that this worker holds for one run."""

    def __init__(self) -> None:
        self._shards: dict[int, Shard] = {}
        self._steps: dict[int, int] = {}
        """How many writing passes each shard has had."""
        self._visiting, self._closed = threading.Lock(), False

    def visit(self, work: Pass[Any], step: int, specs: list[ShardSpec], report: Report) -> None:
        visited: list[int] = []
        with self._visiting:
            for spec in specs:
                if self._steps.get(spec.number, 0) != step or self._closed:
                    return
                if not step:
                    source = _Checksummed(spec.source)
                    self._shards[spec.number] = Shard(source, _local(spec.resources), spec.number)
                total = self._shards[spec.number].run(work, visited.append)
                report.total = accumulate(report.total, total)
                self._steps[spec.number] = step + work.writes
                if not step:
                    report.checksums[spec.number] = source.checksum
            # Closing cuts a pass short, and its partial total must not be used.
            report.served, report.rows = not self._closed, sum(visited)

    def close(self) -> None:
        self._closed = True
        for shard in list(self._shards.values()):
            shard.stopping.set()
        with self._visiting:
            for shard in self._shards.values():
                shard.close()


def _local(resources: Resources) -> Resources:
    """Scratch goes to the worker's `--local-directory` if it was given one: /tmp may be RAM."""
    folder = Path(get_worker().local_directory)
    chosen = folder.parents[1] != Path(tempfile.gettempdir())
    return replace(resources, scratch=resources.scratch or (folder if chosen else None))


_HOSTS: dict[str, _Host] = {}


class Lease:
    """An actor that keeps a `_Host` open. Dask drops it when the client releases it or dies."""

    def __init__(self, name: str) -> None:
        _HOSTS[name] = _Host()
        weakref.finalize(self, _release, name).atexit = False


def _release(name: str) -> None:
    if host := _HOSTS.pop(name, None):
        threading.Thread(target=host.close, daemon=True).start()  # not in Dask's event loop


def serve(lease: str, work: bytes, step: int, specs: list[ShardSpec], wants_total: bool) -> Report:
    """Make a pickled pass over some shards, each of which must have had `step` writing passes."""
    report = Report(get_worker().address)
    try:
        if host := _HOSTS.get(lease):
            host.visit(pickle.loads(work), step, specs, report)
    except DiskcarmError as error:  # as a value, or Dask would log it as a crash
        report.error = type(error)(str(error))
    return report if report.served and wants_total else replace(report, total=None)
