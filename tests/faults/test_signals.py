"""Each job here would go on for minutes or for ever, if it did not answer the signal."""

import signal
import time
from pathlib import Path

import pytest

from tests.faults.watching import (
    FIT,
    Checkpoint,
    assert_failed,
    assert_tidy,
    holding,
    last_run,
    until,
    versions,
)
from tests.shop import sql

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
IMPORT = "import shop.db orders.csv --table more --wait 600"
UNAIDED = "from diskcarm.cli import signals; signals.GRACE = 600\n"
"""The job must unwind by itself."""


def stop(job, number=signal.SIGTERM):
    time.sleep(0.1)  # to get well into it
    job.send(number)
    assert_failed(job, 128 + number, f"stopped by {number.name}")


def started(forks, command, place, setup=UNAIDED):
    point = Checkpoint(place)
    job = forks.start(command, setup=setup + point.setup)
    point.reached_by(job)
    return job, point


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_in_the_middle_of_a_save(forks, shop, number):
    default = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    job, _ = started(forks, FIT, "store.versions:make_current", UNAIDED + default)
    stop(job, number)
    assert (versions(), last_run()) == ([1], ("fit", "stopped"))
    assert_tidy()


def test_in_a_scan_that_yields_no_row(forks, shop):
    sql(f"CREATE VIEW slow AS {ENDLESS} SELECT i, i AS y FROM n WHERE i < 0")
    job, point = started(forks, "fit shop.db --table slow --target y", "cases.scan:Scan.streams")
    point.release()
    stop(job)
    assert last_run() == ("fit", "stopped")
    assert_tidy()


def test_in_a_long_append(forks, shop):
    sql("CREATE TABLE more AS SELECT * FROM orders LIMIT 1")
    sql(f"CREATE VIEW slow AS {ENDLESS} SELECT count(*) FROM n")
    sql("CREATE TRIGGER slowly AFTER INSERT ON more BEGIN SELECT * FROM slow; END")
    job, point = started(forks, f"{IMPORT} --append", "sqlite.tables:append")
    point.release()
    stop(job)
    assert (sql("SELECT count(*) FROM more"), last_run()) == ([(1,)], ("import", "stopped"))
    assert_tidy()


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("models shop.db --wait 600", "store.store:Store._revision"),
        (f"{FIT} --wait 600", "store.store:Store.save"),
        (IMPORT, "sqlite.publish:_job"),
        (IMPORT, "sqlite.publish:insert_blocks"),
        (IMPORT, "sqlite.publish:_ddl_transaction"),
    ],
)
def test_while_waiting_for_a_lock(forks, shop, command, place):
    job, point = started(forks, command, place)
    with holding("BEGIN EXCLUSIVE"):
        point.release()
        stop(job)
    assert not list(Path().glob(".*"))
    assert not sql("SELECT 1 FROM sqlite_master WHERE name = 'more'")


def test_a_step_that_cannot_be_interrupted_is_abandoned(forks, shop):
    """As a worker in the compiler or in a long kernel would be."""
    job, _ = started(forks, FIT, "mining.counting:CountRuleitems.visit", setup="")
    stop(job)
    assert (versions(), last_run()) == ([1], ("fit", "stopped"))
    assert_tidy()


def test_an_interrupt_that_comes_out_as_another_error(forks, shop):
    setup = """
import diskcarm, pathlib, time
def fit(*_, **__):
    try:
        pathlib.Path("here").touch()
        time.sleep(600)
    except KeyboardInterrupt:
        raise ImportError
diskcarm.fit = fit
"""
    job = forks.start(FIT, setup=setup)
    until(Path("here").exists, job)
    stop(job)
