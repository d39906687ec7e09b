"""What shows only in a process of its own."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import diskcarm
from tests.cli.calling import PROGRAM
from tests.shop import sql


def test_reading_commands_import_nothing_heavy(shop):
    program = """
import sys
from diskcarm.cli import run
assert run(["--help"]) == 0
assert not {"numpy", "sqlalchemy"} & set(sys.modules)
for line in "rules shop.db --all", "models shop.db", "export shop.db":
    assert run(line.split()) == 0
assert not {"numba", "pyarrow", "alembic", "pandas"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_unwinds(shop, number):
    before = set(shop.iterdir())
    slow = ["evaluate", "shop.db", "--target", "returned", "--folds", "50"]
    with subprocess.Popen(
        [*PROGRAM, *slow],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        assert any("scan" in line for line in job.stderr)
        job.send_signal(number)
        assert job.stderr.read().endswith(f"error: stopped by {number.name}\n")
    assert job.returncode == 128 + number
    assert set(shop.iterdir()) == before
    assert sql("SELECT outcome FROM carm_runs ORDER BY run_id")[-1] == ("stopped",)


def test_the_next_job_records_a_kill(call):
    command = [*PROGRAM, "evaluate", "shop.db", "--target", "returned", "--folds", "50"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        assert any("fold 1 " in line for line in job.stderr)
        job.kill()
    call("use shop.db --version 1")
    assert sql("SELECT outcome FROM carm_runs WHERE command = 'evaluate'") == [("died",)]


def writing_to(descriptor):
    command = [*PROGRAM, "models", "shop.db"]
    done = subprocess.run(command, stdout=descriptor, stderr=subprocess.PIPE, text=True)
    os.close(descriptor)
    return done.returncode, done.stderr


def test_a_closed_pipe_ends_the_job_quietly(shop):
    reader, writer = os.pipe()
    os.close(reader)
    assert writing_to(writer) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line(shop):
    status, message = writing_to(os.open("/dev/full", os.O_WRONLY))
    assert (status, message.count("\n")) == (1, 1)
    assert "No space left" in message


def test_a_busy_database_says_try_later(call):
    with closing(sqlite3.connect("shop.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "--wait" in call("use shop.db --version 1 --wait 0", 75).err


@pytest.mark.parametrize(("error", "message"), [(MemoryError, "--memory"), (KeyError, "KeyError")])
def test_no_failure_shows_a_traceback(call, monkeypatch, error, message):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(diskcarm, "models", fail)
    assert message in call("models shop.db", 1).err
