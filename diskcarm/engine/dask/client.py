"""Passes on a Dask cluster. Shards stay on their workers; only passes and totals travel.

A worker is sent each pass once, for all of its shards, and sends back one total. The passes that
write to scratch are kept, so if a worker is lost, others can make its shards again by replaying
them. A checksum of the cells proves that the second scan saw the rows of the first.
"""

import pickle
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from diskcarm.engine.passes import Advance, Pass, Total
from diskcarm.engine.scratch import Scratch, default_folder
from diskcarm.errors import DiskcarmError, InputError
from diskcarm.options.settings import Resources
from diskcarm.progress import log
from diskcarm.sources.base import Source
from diskcarm.sources.shards import Shards, deal

try:
    import distributed

    from diskcarm.engine.dask.worker import Lease, Report, ShardSpec, accumulate, serve
except ModuleNotFoundError as error:
    raise InputError("--scheduler needs Dask; run: pip install 'diskcarm[dask]'") from error

SHARDS_PER_WORKER = 4
"""With more files than this, a shard takes several. Each shard's scratch costs memory, but with
too few shards a lost worker's load could not be spread over the others."""

MOST_LOSSES = 3
"""A shard that loses this many workers is probably what kills them."""

CONNECT_SECONDS = 5
HISTORY = "history"


@dataclass(eq=False)
class _Worker:
    address: str
    lease: Any


@dataclass(eq=False)
class _RemoteShard:
    spec: ShardSpec
    worker: _Worker | None = None
    steps: int = 0
    """How many writing passes that worker has made over it."""
    checksum: bytes | None = None
    losses: int = 0

    @cached_property
    def rows(self) -> int:
        return self.spec.source.estimate_rows() or 1

    @property
    def label(self) -> str:
        return self.spec.source.label


class Cluster:
    """A `Runner` whose shards live on Dask workers."""

    def __init__(self, source: Source, resources: Resources) -> None:
        self._sources = [shard.portable() for shard in source.shards]
        self._resources, self._address = resources, resources.scheduler
        self._workers: dict[str, _Worker] = {}
        self._shards: list[_RemoteShard] = []
        self._history, self._steps = Scratch(default_folder(resources.scratch)), 0
        try:
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                self._address, timeout=CONNECT_SECONDS, set_as_default=False, name="diskcarm"
            )
        except (OSError, ValueError, TypeError) as error:
            self._history.close()
            raise (DiskcarmError if isinstance(error, OSError) else InputError)(
                f"no Dask scheduler answers at {self._address!r}; start one with 'dask scheduler',"
                " and give its address, such as tcp://10.0.0.5:8786"
            ) from error

    def run(self, work: Pass[Total], advance: Advance) -> Total:
        pickled, total = pickle.dumps(work, protocol=5), None
        with self._client.as_current(), self._translate_errors():
            self._shards = self._shards or self._make_shards()
            waiting, running = list(self._shards), dict[Any, list[_RemoteShard]]()
            while waiting:
                self._place([shard for shard in waiting if shard.worker is None])
                busy = {shards[0].worker for shards in running.values()}
                for worker in {shard.worker for shard in waiting} - busy:
                    running |= self._submit(pickled, [it for it in waiting if it.worker is worker])
                while not (future := _await_first(list(running))):
                    self._await_workers()
                shards, report = running.pop(future), self._await_report(future)
                if not report.served:
                    self._recover(shards, report)
                    continue
                replayed = shards[0].steps < self._steps
                for shard in shards:
                    _check_rows(shard, report)
                    shard.steps += replayed
                if not replayed:
                    total = accumulate(total, report.total)
                    waiting = [shard for shard in waiting if shard not in shards]
                    advance(report.rows)
        if work.writes:
            self._history.put(HISTORY, self._steps, 0, pickled)
            self._steps += 1
            for shard in self._shards:
                shard.steps += shard.worker is not None
        return cast(Total, total)

    def close(self) -> None:
        """Once we disconnect, the scheduler drops our leases and the workers free their scratch."""
        self._history.close()
        with suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _make_shards(self) -> list[_RemoteShard]:
        runs = deal(self._sources, SHARDS_PER_WORKER * len(self._await_workers()))
        names = self._sources[0].columns  # `Shards` finds them where a file spells them otherwise
        sources = [r[0] if len(r) == 1 and r[0].columns == names else Shards(r) for r in runs]
        return [
            _RemoteShard(ShardSpec(at, source, self._resources))
            for at, source in enumerate(sources)
        ]

    def _await_workers(self) -> dict[str, int]:
        """The thread count of each living worker. If there is none, wait for one."""
        deadline = time.monotonic() + self._resources.wait
        while not (threads := dict(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise DiskcarmError(
                    f"the cluster at {self._address!r} has had no worker for "
                    f"{self._resources.wait:g} s; start some with 'dask worker', or raise --wait"
                )
            time.sleep(0.1)
        return threads

    def _place(self, unplaced: list[_RemoteShard]) -> None:
        """Give each shard, the largest first, to the worker with the fewest rows."""
        if not unplaced:
            return
        living, load, new = self._await_workers(), Counter[str](), []
        for shard in self._shards:
            load[shard.worker.address if shard.worker else ""] += shard.rows
        for shard in sorted(unplaced, key=lambda shard: -shard.rows):
            address = min(sorted(living), key=load.__getitem__)
            if address not in self._workers:
                name = f"diskcarm-lease-{uuid.uuid4().hex}"
                lease = self._client.submit(Lease, name, key=name, actor=True, workers=[address])
                self._workers[address] = _Worker(address, lease)
                new.append(self._workers[address])
            shard.worker = self._workers[address]
            load[address] += shard.rows
            if shard.checksum is None:  # a replay needs the same blocks, so the same threads
                threads = min(self._resources.threads, living[address])
                resources = replace(self._resources, threads=threads)
                shard.spec = replace(shard.spec, resources=resources)
        for worker in new:
            while not _await_first([worker.lease]) and worker.address in self._await_workers():
                pass
            if worker.lease.status == "error":
                with suppress(distributed.KilledWorker):  # its first pass will find it lost
                    worker.lease.result()

    def _submit(self, pickled: bytes, shards: list[_RemoteShard]) -> dict[Any, list[_RemoteShard]]:
        """Send a worker's least advanced shards their next pass: this one, or one to replay."""
        step, worker = min(shard.steps for shard in shards), shards[0].worker
        assert worker
        shards, current = [shard for shard in shards if shard.steps == step], step == self._steps
        work = pickled if current else self._history.get(HISTORY, step)
        arguments = worker.lease.key, work, step, [shard.spec for shard in shards], current
        key = f"diskcarm-pass-{uuid.uuid4().hex}"
        # If the worker is dead, another gets the task and reports at once that it lacks the shards.
        where = {"workers": [worker.address], "allow_other_workers": True}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return {self._client.submit(serve, *arguments, key=key, **where): shards}

    def _await_report(self, future: Any) -> Report:
        try:
            report: Report = future.result(timeout=max(self._resources.wait, 60))
        except (distributed.KilledWorker, TimeoutError):
            return Report(worker="")
        if report.error:
            raise report.error
        return report

    def _recover(self, shards: list[_RemoteShard], report: Report) -> None:
        """Mark all of a lost worker's shards to be read again. A living worker is just retried."""
        worker = shards[0].worker
        assert worker
        if report.worker not in ("", worker.address) and worker.address in self._await_workers():
            time.sleep(0.2)  # Dask found it busy or paused, and tried another
            return
        lost = [shard for shard in self._shards if shard.worker is worker]
        for shard in lost:
            shard.worker, shard.steps, shard.losses = None, 0, shard.losses + 1
            if shard.losses >= MOST_LOSSES:
                raise DiskcarmError(
                    f"{MOST_LOSSES} workers died while they held {shard.label}; see their logs, "
                    "and keep --memory below the limit that Dask sets them"
                )
        self._workers.pop(worker.address).lease.release()
        log.warning("lost the worker %s; reading its %d shards again", worker.address, len(lost))

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise DiskcarmError(
                f"the cluster cannot import {error.name}; install the same diskcarm[dask] on the "
                "scheduler and on every worker"
            ) from error
        except (CancelledError, OSError, RuntimeError) as error:
            raise DiskcarmError(
                f"the job failed on the cluster at {self._address!r} ({error}); see its logs"
            ) from error


def _await_first(futures: list[Any]) -> Any:
    """A future that has finished, or None after two seconds."""
    with suppress(TimeoutError):
        return distributed.wait(futures, 2, "FIRST_COMPLETED").done.pop()  # type: ignore[no-untyped-call]
    return None


def _check_rows(shard: _RemoteShard, report: Report) -> None:
    seen = report.checksums.get(shard.spec.number, shard.checksum)
    if shard.checksum not in (None, seen):
        raise DiskcarmError(
            f"a worker was lost, and {shard.label} has changed since it was first read; "
            "run the job again"
        )
    shard.checksum = seen
