"""Hostile shapes with little --memory, in fresh processes whose peak is their own."""

import csv
import subprocess
import sys

import numpy as np
import pytest

from diskcarm.limits import FILE_MEMORY, MIN_MEMORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

MEASURED = """
import atexit, re
from diskcarm.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def run(source, options, memory=FILE_MEMORY):
    command = [sys.executable, "-c", MEASURED, "fit", source, "--target", "y", "--quiet"]
    command += ["--memory", str(memory), "--threads", "64", *options.split()]
    done = subprocess.run(command, cwd=source.parent, capture_output=True, text=True)
    assert int(done.stdout) * 1024 <= memory
    return done


def test_dense_columns_with_no_budget_stop_early(tmp_path):
    dice = np.random.default_rng(0)
    cells = dice.integers(0, 2, (2_000, 1)) ^ (dice.random((2_000, 31)) < 0.2)
    with (tmp_path / "dense.csv").open("w") as file:
        csv.writer(file).writerows([[f"c{n}" for n in range(30)] + ["y"], *cells.tolist()])
    done = run(tmp_path / "dense.csv", "--max-candidates 0 --prune none --min-support 0.001")
    assert done.returncode == 1
    assert "--max-candidates" in done.stderr
    assert not (tmp_path / "dense.db").exists()


def test_the_least_memory_holds_a_default_search_of_a_table(make_db):
    dice = np.random.default_rng(0)
    cells = dice.integers(0, 2, (100_000, 1)) ^ (dice.random((100_000, 31)) < 0.3)
    db = make_db(", ".join([f"c{n}" for n in range(30)] + ["y"]), cells.tolist())
    run(db, "")  # compiling takes memory of its own
    assert run(db, "", MIN_MEMORY).returncode == 0


def test_a_large_file_is_refused_where_its_buffers_would_not_fit(tmp_path):
    (tmp_path / "large.csv").write_text("a,y\n" + "some words,yes\nothers,no\n" * 400_000)
    done = run(tmp_path / "large.csv", "", MIN_MEMORY)
    assert done.returncode == 2
    assert "--memory 384MB" in done.stderr


@pytest.mark.parametrize(("values", "status"), [(160, 0), (40, 1)])
def test_huge_texts_are_held_only_if_frequent_and_few(make_db, values, status):
    rows = ((n % 3, f"{n % values}{'x' * 2**20}", n % 2) for n in range(160))
    db = make_db("a, notes, y", rows)
    done = run(db, "")
    db.unlink()
    assert done.returncode == status, done.stderr
    assert ("--ignore" in done.stderr) == bool(status)
