"""Kill writing commands at random moments, and check what each leaves behind.

Usage: python scripts/kills.py [KILLS [SEED]]
"""

import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

from scripts.forks import Forks
from scripts.orders import write_csv

DB = "shop.db"
LEARN = "--target returned --max-candidates 10000"
FIT = f"fit {DB} --table orders {LEARN}"
FIT_FILE = f"fit ../new.csv --store {DB} {LEARN}"
PREDICT = f"predict {DB} --name orders --into scores"
JOBS = {
    "first import": f"import {DB} ../new.csv",
    "first fit": FIT,
    "import --replace": f"import {DB} ../new.csv --table orders --replace",
    "import --append": f"import {DB} ../new.csv --table orders --append",
    "fit --keep": f"{FIT} --keep 1",
    "fit FILE": FIT_FILE,
    "predict --into": f"{PREDICT} --probabilities",
}
"""The first two meet a database with no store, so they also run the migrations."""

NEXT = [f"import {DB} ../few.csv", f"{FIT} --max-length 1"]
NEXT_WITH_A_MODEL = [*NEXT, PREDICT, f"drop {DB} --name new"]
SMALL_STEPS = """
from diskcarm.sqlite import insert
from diskcarm.sources.files import opening
insert.COMMIT_CELLS, opening.CHUNK_CHARACTERS = 1, 2**17
"""
"""So that a small table takes several commits, as a large one does."""


def query(folder: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(folder / DB)) as db, db:
        return db.execute(sql).fetchall()


def names(folder: Path, test: str) -> list[str]:
    return sorted(name for (name,) in query(folder, f"SELECT name FROM sqlite_master WHERE {test}"))


def store_objects(folder: Path) -> list[str]:
    ours = "name GLOB 'carm_*' AND name NOT GLOB 'carm_staging_*' AND type != 'trigger'"
    return names(folder, ours)


def visible(folder: Path) -> dict[str, int]:
    """A digest of all that a reader can see: the user's tables, and every stored model."""
    reads = dict.fromkeys(names(folder, "type = 'table' AND name NOT GLOB 'carm_*'"), "*")
    if store_objects(folder):
        reads["carm_models"] = "model, version, is_current, cases"
        reads["carm_rule_history"] = "rule_id, version, position, conditions, cases, correct"
    found = {name: query(folder, f"SELECT {what} FROM {name}") for name, what in reads.items()}
    return {
        name: hash(frozenset(Counter(rows).items()))
        for name, rows in found.items()
        if rows or not name.startswith("carm_")
    }


def litter(folder: Path) -> list[str]:
    files = {path.name for path in folder.iterdir()} - {DB, f"{DB}-wal", f"{DB}-shm"}
    return [*files, *names(folder, "name GLOB 'carm_staging_*'")]


class Scenario:
    """One job on a database in one journal mode, and what it looks like before and after."""

    def __init__(self, forks: Forks, root: Path, job: str, mode: str) -> None:
        self.forks, self.root, self.job, self.mode = forks, root, job, mode
        self.template = root / ("bare" if job.startswith("first") else "used")
        self.before = visible(self.template)
        folder, start = self._fresh(), time.monotonic()
        self._succeed(JOBS[job], folder)
        self.seconds = time.monotonic() - start
        self.after, self.schema = visible(folder), store_objects(folder)
        assert self.after != self.before

    def kill(self, dice: random.Random) -> str | None:
        """Say what a reader then sees; None if the job ended first."""
        folder = self._fresh()
        process = self.forks.start(JOBS[self.job], folder, SMALL_STEPS)
        time.sleep(dice.uniform(0, self.seconds))
        journal = folder / f"{DB}-journal"
        if self.mode == "delete" and dice.random() < 0.5:  # aim at a transaction
            while not journal.exists() and process.is_running():
                time.sleep(0.0003)
            time.sleep(dice.expovariate(500))
        process.send(signal.SIGKILL)
        if process.wait() != -signal.SIGKILL:
            assert process.status == 0, process.errors
            self.seconds *= 0.9
            return None
        in_transaction = journal.exists()
        seen = self._inspect(self._copy(folder, "seen"))  # a copy, since reading rolls back
        self._run_next(folder, dice)
        return f"{seen}, in a transaction" if in_transaction else seen

    def _inspect(self, folder: Path) -> str:
        assert query(folder, "PRAGMA integrity_check") == [("ok",)]
        assert store_objects(folder) in ([], self.schema), "half a store"
        seen = visible(folder)
        assert seen in (self.before, self.after), f"{self.job} was left half done"
        return "old" if seen == self.before else "new"

    def _run_next(self, folder: Path, dice: random.Random) -> None:
        self._succeed(dice.choice(NEXT if "first" in self.job else NEXT_WITH_A_MODEL), folder)
        assert not litter(folder), litter(folder)
        assert not query(folder, "SELECT * FROM carm_runs WHERE outcome = 'running'")
        assert query(folder, "PRAGMA journal_mode") == [(self.mode,)]

    def _succeed(self, command: str, folder: Path) -> None:
        process = self.forks.run(command, folder, SMALL_STEPS)
        assert process.status == 0, process.errors

    def _fresh(self) -> Path:
        folder = self._copy(self.template, "work")
        query(folder, f"PRAGMA journal_mode = {self.mode}")
        return folder

    def _copy(self, folder: Path, name: str) -> Path:
        shutil.rmtree(self.root / name, ignore_errors=True)
        return Path(shutil.copytree(folder, self.root / name))


def prepare(forks: Forks, root: Path, rows: int) -> None:
    """The files to import, a database with no store, and one that has been in use."""
    for name, size in ("orders", rows), ("new", rows + 100), ("few", 10):
        write_csv(root / f"{name}.csv", size)
    bare, used = root / "bare", root / "used"
    used.mkdir()
    assert forks.run(f"import {DB} ../orders.csv", used).status == 0
    shutil.copytree(used, bare)
    for kind in "view", "table":
        for name in names(bare, f"name GLOB 'carm_*' AND type = '{kind}'"):
            query(bare, f"DROP {kind} {name}")
    for command in FIT, PREDICT, FIT_FILE.replace("new.csv", "orders.csv --table new"):
        assert forks.run(command, used).status == 0


def sweep(forks: Forks, root: Path, job: str, mode: str, kills: int, seed: int) -> Counter[str]:
    dice, scenario = random.Random(f"{seed} {job} {mode}"), Scenario(forks, root, job, mode)
    seen: Counter[str] = Counter()
    while seen.total() < kills:
        seen.update(filter(None, [scenario.kill(dice)]))
    return seen


def main(kills: int = 500, seed: int = 0) -> None:
    scenarios = [(job, mode) for job in JOBS for mode in ("delete", "wal")]
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as root, closing(Forks()) as forks:
        prepare(forks, Path(root), 4_000)
        for number, (job, mode) in enumerate(scenarios):
            share = len(range(number, kills, len(scenarios)))
            total += (seen := sweep(forks, Path(root), job, mode, share, seed))
            print(f"{job:17}{mode:7}", dict(sorted(seen.items())), flush=True)
    print(f"{total.total()} kills left nothing wrong:", dict(sorted(total.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
