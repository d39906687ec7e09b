"""A short sweep of what scripts/kills.py does at length."""

import signal
from pathlib import Path

import pytest

from scripts import kills
from tests.faults.watching import FIT, Checkpoint, assert_tidy, last_run
from tests.shop import sql


@pytest.fixture(scope="module")
def root(forks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kills")
    kills.prepare(forks, folder, 2_000)
    return folder


@pytest.mark.parametrize(
    ("job", "mode"),
    [
        ("first fit", "delete"),
        ("import --append", "delete"),
        ("import --replace", "wal"),
        ("fit FILE", "delete"),
        ("predict --into", "wal"),
    ],
)
def test_a_kill_at_a_random_moment(forks, root, job, mode):
    assert kills.sweep(forks, root, job, mode, kills=3, seed=1).total() == 3


def killed_at(forks, place, command):
    point = Checkpoint(place)
    job = forks.start(command, setup=point.setup)
    point.reached_by(job)
    job.send(signal.SIGKILL)
    job.wait()


def test_any_writing_command_clears_up_and_marks_the_dead(forks, shop):
    killed_at(forks, "sqlite.tables:swap", "import shop.db orders.csv --table more")
    assert last_run() == ("import", "running")
    assert sql("SELECT 1 FROM sqlite_master WHERE name GLOB 'carm_staging*'")
    Path(".diskcarm-scratch-left").touch()
    assert forks.run("use shop.db --version 1").status == 0
    assert sql("SELECT outcome FROM carm_runs")[-2:] == [("died",), ("done",)]
    assert_tidy()


def test_a_kill_in_the_first_migration_leaves_no_trace_of_it(forks, shop):
    sql("CREATE TABLE mine (x)", "new.db")
    killed_at(forks, "store.versions:assign_ids", f"{FIT} --store new.db")
    assert sql("SELECT name FROM sqlite_master", "new.db") == [("mine",)]


def test_a_killed_job_s_partial_file_goes_with_the_next(forks, shop):
    killed_at(forks, "api.predict:answer_blocks", "predict shop.db --out scores.csv")
    assert not Path("scores.csv").exists()
    assert forks.run("predict shop.db --out scores.csv").status == 0
    assert_tidy()
