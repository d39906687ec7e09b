"""Measure `fit` on a Dask cluster on loopback, and scale it to 4 billion rows on 32 workers.

    python scripts/cluster.py [--rows 4000000] [--data adult.csv.gz]

Each pass's cost for a row is measured, and scaled with the rates below. Linux only.
"""

import argparse
import os
import pickle
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import distributed
import psutil

import diskcarm
from diskcarm.engine import scratch
from diskcarm.engine.dask import client as cluster

WORKERS, FILES = 2, 8
TARGET_ROWS, TARGET_WORKERS = 4_000_000_000, 32
DISK, NETWORK = 500e6, 125e6
"""Bytes a second: an SSD on each worker, and 1 Gbit/s at the scheduler."""

NAMES = {
    "Scan": "scan",
    "Summarise": "summarise",
    "Encode": "encode",
    "CountRuleitems": "count",
    "MarkRules": "choose rules",
}


@dataclass
class Cost:
    """The cost of all passes of one kind. Bytes are totals over the workers."""

    passes: int = 0
    seconds: float = 0
    sent: int = 0
    returned: int = 0
    disk: int = 0


def without_page_cache() -> None:
    """Shards this small would stay in SQLite's cache, and their reads would go uncounted."""
    scratch.PRAGMAS += ("cache_size=4",)


def disk_bytes() -> int:
    counters = psutil.Process().io_counters()
    return int(counters.read_chars + counters.write_chars)


def measured_fit(client: Any, pattern: str, **options: Any) -> tuple[Any, dict[str, Cost], float]:
    """The model, the cost of its passes, and the seconds that the client spent between them."""
    costs: defaultdict[str, Cost] = defaultdict(Cost)
    in_passes = 0.0

    class Measured(cluster.Cluster):
        def run(self, work: Any, advance: Any) -> Any:
            nonlocal in_passes
            entered, kind = time.perf_counter(), type(work).__name__.lstrip("_")
            self.cost = costs[NAMES.get(kind, kind)]
            before, start = sum(client.run(disk_bytes).values()), time.perf_counter()
            total = super().run(work, advance)
            self.cost.passes += 1
            self.cost.seconds += time.perf_counter() - start
            self.cost.disk += sum(client.run(disk_bytes).values()) - before
            in_passes += time.perf_counter() - entered
            return total

        def _submit(self, pickled: bytes, shards: list[Any]) -> Any:
            self.cost.sent += len(pickled) + len(pickle.dumps([shard.spec for shard in shards]))
            return super()._submit(pickled, shards)

        def _await_report(self, future: Any) -> Any:
            report = super()._await_report(future)
            self.cost.returned += len(pickle.dumps(report))
            return report

    with patch.object(cluster, "Cluster", Measured):
        start = time.perf_counter()
        model = diskcarm.fit(pattern, scheduler=client.scheduler.address, **options)
    return model, costs, time.perf_counter() - start - in_passes


def write_shards(data: Path, folder: Path, rows: int) -> str:
    """Repeat the data's rows over FILES files, and return the name of its last column."""
    diskcarm.import_file(folder / "seed.sqlite", data, table="seed")
    for number in range(FILES):
        with closing(sqlite3.connect(folder / f"part-{number}.db")) as db, db:
            db.execute("ATTACH ? AS source", (str(folder / "seed.sqlite"),))
            [(known,)] = db.execute("SELECT count(*) FROM seed")
            first, stop = rows * number // FILES, rows * (number + 1) // FILES
            db.execute(
                f"CREATE TABLE cases AS WITH RECURSIVE place(n) AS"
                f" (SELECT {first} UNION ALL SELECT n + 1 FROM place WHERE n + 1 < {stop})"
                f" SELECT seed.* FROM place JOIN seed ON seed.rowid = 1 + n % {known}"
            )
            target: str = db.execute("SELECT * FROM cases").description[-1][0]
    return target


def contents(model: Any) -> tuple[Any, ...]:
    mined = [array.tobytes() for array in vars(model.mined).values()]
    return model.conditions, model.classifier.rules.tolist(), mined


def print_table(costs: dict[str, Cost], between: float, rows: int) -> None:
    growth = (TARGET_ROWS / TARGET_WORKERS) / (rows / WORKERS)
    print(f"Measured on {rows:,} rows and {WORKERS} workers of one thread; sizes are per worker.\n")
    measured = "passes", "seconds", "MB sent", "MB returned", "MB read and written"
    scaled = "estimate: compute s", "disk s", "network s", "total s"
    print("| pass |", " | ".join([*measured, *scaled]), "|\n|---|" + "--:|" * 9)
    lines = {}
    for name, cost in costs.items():
        sizes = [size / WORKERS for size in (cost.sent, cost.returned, cost.disk)]
        # Each byte goes into the scheduler and out again.
        network = 2 * TARGET_WORKERS * (sizes[0] + sizes[1]) / NETWORK
        parts = cost.seconds * growth, sizes[2] * growth / DISK, network
        lines[name] = [cost.passes, cost.seconds, *(it / 1e6 for it in sizes), *parts, sum(parts)]
    lines["client, between passes"] = [0, between, 0, 0, 0, between, 0, 0, between]
    lines["**all**"] = [sum(column) for column in zip(*lines.values(), strict=True)]
    for name, figures in lines.items():
        decimals = 0, 2, 2, 2, 0, 0, 0, 0, 0
        cells = (f"{it:,.{places}f}" for it, places in zip(figures, decimals, strict=True))
        print(f"| {name} |", " | ".join(cells), "|")
    minutes = lines["**all**"][-1] / 60
    print(
        f"\nEstimate for {TARGET_ROWS:,} rows on {TARGET_WORKERS} workers: {minutes:.0f} minutes."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    adult = Path(__file__).parents[2] / "shared/data/large/adult.csv.gz"
    parser.add_argument("--data", type=Path, default=adult, help="a file with the class last")
    parser.add_argument("--rows", type=int, default=4_000_000)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as name,
        distributed.LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=name,
        ) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        folder, pattern = Path(name), f"{name}/part-*.db"
        options = {"target": write_shards(given.data, folder, given.rows), "store": folder / "m"}
        client.run(without_page_cache)
        alone = diskcarm.fit(pattern, **options)
        measured_fit(client, f"{name}/part-[01].db", **options)  # load the compiled kernels
        model, costs, between = measured_fit(client, pattern, **options)
    if contents(alone) != contents(model):
        raise SystemExit("the cluster's model differs from that of one machine")
    print_table(costs, between, given.rows)


if __name__ == "__main__":
    main()
