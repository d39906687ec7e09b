"""The store among other processes: races, kills, locks and files that it cannot write."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from diskcarm.errors import BusyError, GateError, InputError
from diskcarm.sqlite import connect as database
from diskcarm.sqlite.ownership import Made, made_by, mark
from diskcarm.store.runs import Run
from diskcarm.store.store import Store
from tests.store.models import make_model, query

PRELUDE = """
import os, sys
from diskcarm.store import runs, versions
from diskcarm.store.store import Store
from tests.store.models import make_model
store = Store(sys.argv[1])
"""


def job(store, script):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, store.path],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def test_jobs_that_race_on_first_use_each_store_a_version(store):
    script = "print(flush=True); sys.stdin.read(); store.save(make_model())"
    with job(store, script) as a, job(store, script) as b, job(store, script) as c:
        for each in a, b, c:
            each.stdout.readline()
        for each in a, b, c:
            each.stdin.close()
    assert a.returncode == b.returncode == c.returncode == 0
    rows = query(
        store.path, "SELECT version, is_current, count(*) FROM carm_rule_history GROUP BY version"
    )
    size = len(make_model().mined)
    assert rows == [(1, 0, size), (2, 0, size), (3, 1, size)]


KILLED_IN_A_SAVE = """
def die(connection, *_):
    # Outgrow the cache, so that the file is half written and needs its journal.
    connection.exec_driver_sql("CREATE TABLE filler AS SELECT zeroblob(8000000)")
    os.kill(os.getpid(), 9)
versions.make_current = die
store.start_run(runs.Run("fit"))
store.save(make_model())
"""


def test_a_killed_job_leaves_the_old_model_and_is_marked_by_the_next(store):
    store.save(make_model())
    store.start_run(Run("alive"))
    with job(store, KILLED_IN_A_SAVE) as killed:
        assert killed.wait() == -signal.SIGKILL
    assert [row["version"] for row in store.models()] == [1]
    store.finish_run(Run("next"))
    rows = query(store.path, "SELECT command, outcome FROM carm_runs")
    assert rows == [("alive", "running"), ("fit", "died"), ("next", "done")]


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (None, ("done", None)),
        (GateError("too low"), ("missed gate", "too low")),
        (OSError("no room"), ("failed", "no room")),
        (KeyboardInterrupt(), ("stopped", "KeyboardInterrupt")),
    ],
)
def test_a_run_is_one_row(store, error, ending):
    run = Run("fit", "shop")
    store.start_run(run)
    run.version, run.rows, run.passes = 2, 150, {"mine": 3.0}
    store.finish_run(run, error)
    assert query(
        store.path,
        "SELECT outcome, error, version, rows, json_extract(passes, '$.mine'), pid FROM carm_runs "
        "WHERE duration >= 0 AND peak_memory > 1e7 OR ended_at IS NULL",
    ) == [(*ending, 2, 150, 3.0, os.getpid())]


def test_a_busy_store_is_waited_for_and_can_still_be_read(store):
    store.save(make_model())
    impatient = Store(store.path, wait=0.05)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert impatient.load().version == 1
        with pytest.raises(BusyError):
            impatient.save(make_model())


def test_nothing_is_created_until_something_is_written(store):
    store.check_writable()
    store.check_name("shop", "label", True)
    for action in store.load, store.models, lambda: store.use("shop", 1):
        with pytest.raises(InputError, match="no database file"):
            action()
    assert not store.path.exists()


def test_a_database_without_models_is_left_alone(store, make_db):
    before = make_db("x", [(1,)]).read_bytes()
    assert store.models() == []
    for action in store.load, lambda: store.drop("shop"):
        with pytest.raises(InputError, match="no models"):
            action()
    assert store.path.read_bytes() == before


def test_an_unusable_path_is_refused_early(store, tmp_path):
    store.path.write_text("a,b\n" * 100)
    with pytest.raises(InputError, match="not a SQLite database"):
        store.check_writable()
    for path in tmp_path, tmp_path / "no" / "store.db":
        with pytest.raises(InputError, match="cannot open"):
            Store(path).check_writable()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_store_is_read(store):
    store.save(make_model())
    store.path.chmod(0o444)
    assert store.load().version == 1
    with pytest.raises(InputError, match="read-only"):
        store.check_writable()


@pytest.mark.parametrize("removal", ["DROP TABLE `a ``b`", "ALTER TABLE `a ``b` RENAME TO kept"])
def test_the_user_s_table_is_never_taken_for_ours(store, removal):
    def remember():
        with database.connect(store.path, "rw") as connection, connection.begin():
            mark(connection, "a `b", Made("import", False, {}))

    def is_ours(name, purpose):
        with database.connect(store.path) as connection:
            return made_by(connection, name) == Made(purpose, False, {})

    query(store.path, "CREATE TABLE `a ``b` (x)")
    remember()
    query(store.path, "VACUUM")
    assert is_ours("A `B", "import")
    assert not is_ours("a `b", "predict")
    query(store.path, removal)
    query(store.path, "CREATE TABLE `a ``b` (x)")
    assert not is_ours("a `b", "import")
    assert not is_ours("kept", "import")
    remember()
    assert is_ours("a `b", "import")
