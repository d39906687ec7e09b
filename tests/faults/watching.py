"""Steering a running job, and looking at what it left."""

import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

from scripts.forks import PATIENCE
from tests.shop import sql

FIT = "fit shop.db --table orders --target returned --max-length 2"
FIT_FILE = "fit orders.csv --target returned --max-length 2"

_PAUSE = """
import importlib, pathlib, time
owner = importlib.import_module({module!r})
def pause(*arguments, inner=owner.{function}, **options):
    pathlib.Path({mark!r} + ".here").touch()
    while not pathlib.Path({mark!r} + ".go").exists():
        time.sleep(0.002)
    return inner(*arguments, **options)
owner.{function} = pause
"""


class Checkpoint:
    """Holds a job as it calls a function, so that no test depends on the machine's speed."""

    def __init__(self, place, name="job"):
        module, function = place.split(":")
        Path("marks").mkdir(exist_ok=True)
        self.mark = f"marks/{name}"
        self.setup = _PAUSE.format(module=f"diskcarm.{module}", function=function, mark=self.mark)

    def reached_by(self, job):
        until(Path(f"{self.mark}.here").exists, job)

    def release(self):
        Path(f"{self.mark}.go").touch()


def until(condition, job):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert job.is_running(), job.errors
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextmanager
def holding(*statements):
    """Another program's open transaction."""
    with closing(sqlite3.connect("shop.db", isolation_level=None, timeout=PATIENCE)) as other:
        for statement in statements:
            other.execute(statement)
        yield other


def assert_failed(job, status, words):
    """The job ended with this status, and one line about why."""
    assert job.wait() == status, job.errors
    [line] = [line for line in job.errors.splitlines() if " error: " in line]
    assert words in line
    assert "Traceback" not in job.errors
    assert "unexpected" not in line


def assert_tidy():
    assert sql("PRAGMA integrity_check") == [("ok",)]
    assert not sql("SELECT name FROM sqlite_master WHERE name GLOB 'carm_staging*'")
    assert not [*Path().glob(".*"), *Path().glob("*-journal")]


def versions(db="shop.db"):
    return [version for (version,) in sql("SELECT version FROM carm_models ORDER BY 1", db)]


def last_run():
    return sql("SELECT command, outcome FROM carm_runs ORDER BY run_id")[-1]
