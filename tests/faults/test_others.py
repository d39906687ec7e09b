"""Jobs among other programs, and among each other."""

import time
from pathlib import Path

import pytest

import diskcarm
from diskcarm.errors import InputError
from diskcarm.sources.files import survey
from tests.faults.watching import (
    FIT,
    FIT_FILE,
    Checkpoint,
    assert_failed,
    assert_tidy,
    holding,
    last_run,
    versions,
)
from tests.shop import ROWS, sql

MODES = pytest.mark.parametrize("mode", ["delete", "wal"])


@MODES
def test_the_table_is_free_after_the_scan_and_the_model_is_of_the_scan(forks, shop, mode):
    sql(f"PRAGMA journal_mode = {mode}")
    sql("PRAGMA user_version = 7")
    sql("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    point = Checkpoint("classifiers.training:learn_items")
    job = forks.start(FIT, setup=point.setup)
    point.reached_by(job)
    assert last_run() == ("fit", "running")
    with holding("PRAGMA busy_timeout = 0", "DELETE FROM orders"):
        point.release()
    assert job.wait() == 0
    assert sql("SELECT cases FROM carm_models WHERE is_current") == [(ROWS,)]
    theirs = "SELECT * FROM alembic_version, pragma_user_version, pragma_journal_mode"
    assert (sql(theirs), last_run()) == ([("theirs", 7, mode)], ("fit", "done"))


def test_a_commit_in_the_middle_of_a_scan_is_not_seen(forks, shop):
    sql("PRAGMA journal_mode = wal")
    point = Checkpoint("cases.scan:Scan.visit")
    parts = "from diskcarm.sources.sqlite import ranges; ranges.PART_ROWS = 100"
    job = forks.start(f"{FIT} --threads 3", setup=point.setup + parts)
    point.reached_by(job)
    sql("DELETE FROM orders")
    point.release()
    assert job.wait() == 0
    assert sql("SELECT cases FROM carm_models WHERE is_current") == [(ROWS,)]


@pytest.mark.parametrize(
    ("mode", "statements"),
    [
        ("delete", ["BEGIN EXCLUSIVE"]),
        ("delete", ["BEGIN", "SELECT count(*) FROM orders"]),
        ("wal", ["BEGIN IMMEDIATE"]),
    ],
)
def test_a_lock_that_outlasts_the_wait(forks, shop, mode, statements):
    sql(f"PRAGMA journal_mode = {mode}")
    with holding(*statements):
        commands = FIT, "import shop.db orders.csv --table more", "predict shop.db --into more"
        for job in [forks.start(f"{command} --wait 0.05") for command in commands]:
            assert_failed(job, 75, "locked by another program")
    assert versions() == [1]
    assert_tidy()


def test_a_long_run_waits_longer_to_save_and_lets_readers_in(forks, shop):
    point = Checkpoint("store.store:Store.save")
    an_hour = """
from diskcarm.api.learning_job import NewVersion
def saved(version, *arguments, inner=NewVersion.save, **options):
    version._job.meter.seconds["mine"] += 3600
    return inner(version, *arguments, **options)
NewVersion.save = saved
"""
    job = forks.start(f"{FIT} --wait 0", setup=point.setup + an_hour)
    point.reached_by(job)
    with holding("BEGIN", "SELECT count(*) FROM orders"):
        point.release()
        time.sleep(0.3)
        assert versions() == [1]
        assert job.is_running()
    assert (job.wait(), versions()) == (0, [1, 2])


def test_a_job_runs_though_its_start_cannot_be_recorded(forks, shop):
    point = Checkpoint("store.store:Store.save")
    with holding("BEGIN IMMEDIATE"):
        job = forks.start(f"{FIT} --wait 600", setup=point.setup)
        point.reached_by(job)
    point.release()
    assert (job.wait(), versions(), last_run()) == (0, [1, 2], ("fit", "done"))


def race(forks, command, place):
    """Three jobs that have all got as far as `place` before any goes on."""
    points = [Checkpoint(place, name) for name in "abc"]
    jobs = [forks.start(command, setup=point.setup) for point in points]
    for point, job in zip(points, jobs, strict=True):
        point.reached_by(job)
    for point in points:
        point.release()
    assert [job.wait() for job in jobs] == [0, 0, 0], [job.errors for job in jobs]


@pytest.mark.parametrize("command", [FIT, FIT_FILE])
def test_jobs_side_by_side_on_first_use_under_one_name(forks, shop, command):
    race(forks, f"{command} --store new.db", "api.learning_job:NewVersion.save")
    sizes = sql("SELECT is_current, count(*) FROM carm_rule_history GROUP BY version", "new.db")
    assert sizes == [(current, sizes[0][1]) for current in (0, 0, 1)]
    if command == FIT_FILE:
        assert sql("SELECT count(*) FROM orders", "new.db") == [(ROWS,)]
    assert_tidy()


def test_predictions_side_by_side_into_one_new_table(forks, shop):
    race(forks, "predict shop.db --into scores", "sqlite.publish:insert_blocks")
    assert sql("SELECT count(*) FROM scores") == [(ROWS,)]
    assert_tidy()


def test_a_table_that_the_user_makes_meanwhile_is_not_replaced(forks, shop):
    point = Checkpoint("sqlite.publish:insert_blocks")
    job = forks.start(f"{FIT_FILE} --store shop.db --table more", setup=point.setup)
    point.reached_by(job)
    sql("CREATE TABLE more AS SELECT 'theirs'")
    point.release()
    assert_failed(job, 2, "not ours to replace")
    assert (sql("SELECT * FROM more"), versions()) == ([("theirs",)], [1])
    assert_tidy()


def test_a_file_is_read_once_for_its_model_and_its_table(shop, monkeypatch):
    def read_and_delete(self, as_text, inner=survey.Survey.read):
        inner(self, as_text)
        Path("orders.csv").unlink()

    monkeypatch.setattr(survey.Survey, "read", read_and_delete)
    diskcarm.fit("orders.csv", target="returned", max_length=2)
    assert sql("SELECT * FROM orders", "orders.db") == sql("SELECT * FROM orders")
    assert sql("SELECT cases FROM carm_models", "orders.db") == [(ROWS,)]


def test_a_refusal_is_recorded_only_where_there_is_a_store_and_rows_were_read(shop):
    before = Path("shop.db").read_bytes()
    with pytest.raises(InputError, match="no column"):
        diskcarm.fit("shop.db", target="returned", ignore="typo")
    with pytest.raises(InputError, match="already exists"):
        diskcarm.import_file("shop.db", "orders.csv")
    assert Path("shop.db").read_bytes() == before
    sql("DELETE FROM orders")
    sql("CREATE TABLE theirs (x)", "bare.db")
    bare = Path("bare.db").read_bytes()
    for store in "shop.db", "bare.db", "new.db":
        with pytest.raises(InputError):
            diskcarm.fit("shop.db", target="returned", store=store)
    assert last_run() == ("fit", "refused")
    assert Path("bare.db").read_bytes() == bare
    assert not Path("new.db").exists()
