"""Timing whole processes, start-up included."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diskcarm.sqlite.connect import quote

# A child's peak memory starts at its parent's size, so a small process in between does the timing.
_TIMER = """
import resource, signal, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[2:])
signal.signal(signal.SIGALRM, lambda *_: child.kill())
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[1]))
status = child.wait()
status = status if signal.getitimer(signal.ITIMER_REAL)[0] else 0
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    printed: str

    @property
    def result(self) -> Any:
        return json.loads(self.printed)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def median(runs: Sequence[Timing]) -> Timing:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def timed(*command: object, repeat: int = 1, limit: float = 86_400) -> Timing:
    """The median run of a command. One that is stopped at the `limit` has printed nothing."""
    runs = []
    for _ in range(repeat):
        words = [sys.executable, "-S", "-c", _TIMER, *map(str, (limit, *command))]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        printed, _, figures = done.stdout.rstrip().rpartition("\n")
        runs.append(Timing(*map(float, figures.split()), printed))
    return median(runs)


def python(*arguments: object, **options: Any) -> Timing:
    return timed(sys.executable, *arguments, **options)


def diskcarm(*arguments: object, repeat: int = 1) -> Timing:
    return timed(Path(sys.executable).with_name("diskcarm"), *arguments, repeat=repeat)


def new_store(database: Path) -> Path:
    """An empty place for models, so that the table's own file stays as it was built."""
    store = database.with_name("store.db")
    store.unlink(missing_ok=True)
    return store


def fit(database: Path, *options: object, repeat: int = 1, command: str = "fit") -> Timing:
    """Each run starts a new store, and leaves its model in `store.db` beside the database."""
    words = command, database, "--target", "class", "--json", *options
    runs = [diskcarm(*words, "--store", new_store(database)) for _ in range(repeat)]
    return median(runs)


def query_seconds(database: Path, query: str, repeat: int = 1) -> float:
    runs = []
    for _ in range(repeat):
        with closing(sqlite3.connect(database)) as db:
            start = time.perf_counter()
            db.execute(query).fetchall()
            runs.append(time.perf_counter() - start)
    return sorted(runs)[repeat // 2]


def bare_scan(database: Path, repeat: int = 3) -> float:
    """Seconds for SQLite to touch every cell once."""
    with closing(sqlite3.connect(database)) as db:
        names = [row[1] for row in db.execute("PRAGMA table_info(cases)")]
    counts = ", ".join(f"count({quote(name)})" for name in names)
    return query_seconds(database, f"SELECT {counts} FROM cases", repeat)
