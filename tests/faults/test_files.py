"""Disks that are full, files that are read-only or damaged, and pipes that close."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from diskcarm.engine.scratch import default_folder
from tests.faults.watching import FIT, FIT_FILE, Checkpoint, assert_failed, assert_tidy, versions
from tests.shop import ROWS, sql

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own calls")

UNPRIVILEGED = """
import ctypes, os
if os.geteuid() == 0:  # without its capabilities, root obeys permissions like any owner
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522), bytes(24)) == 0
"""
SMALL_DISK = """
import ctypes, os
libc, user, group = ctypes.CDLL(None), os.geteuid(), os.getegid()
if libc.unshare(0x10020000):  # users and mounts of its own, which end with the process
    os._exit(77)
try:
    maps = {{"setgroups": "deny", "uid_map": f"0 {{user}} 1", "gid_map": f"0 {{group}} 1"}}
    for name, text in maps.items():
        with open(f"/proc/self/{{name}}", "w") as file:
            file.write(text)
except OSError:
    os._exit(77)
if libc.mount(b"none", b"small", b"tmpfs", 0, b"size={size}"):
    os._exit(77)
"""
MANY_RULES = """mine shop.db --table orders --target returned
    --max-length 5 --prune none --min-support 0.1% --categorical customer_age,discount,quantity"""
QUOTA = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
MANY_ROWS = """CREATE VIEW many AS SELECT random() AS a, random() AS b, random() AS c, o.returned
    FROM orders AS o, (SELECT 1 FROM orders LIMIT 150)"""


@linux
@pytest.mark.parametrize(
    ("size", "command", "words", "is_early"),
    [
        ("8k", f"{FIT} --scratch small", "--scratch", True),
        ("512k", f"{FIT} --store small/new.db", "is full", True),
        ("1m", "fit shop.db --table many --target returned --scratch small", "--scratch", False),
        ("1100k", f"{MANY_RULES} --store small/new.db", "is full", False),
        ("8k", "predict shop.db --out small/scores.csv", "No space left", False),
    ],
)
def test_a_full_disk(forks, shop, size, command, words, is_early):
    sql(MANY_ROWS)
    Path("small").mkdir()
    job = forks.run(command, setup=SMALL_DISK.format(size=size))
    if job.status == 77:
        pytest.skip("may not mount a small disk")
    assert_failed(job, 1, words)
    assert not is_early or "scan:" not in job.errors
    assert versions() == [1]
    assert_tidy()


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_database_that_cannot_grow_keeps_what_it_had(forks, shop, mode):
    sql("VACUUM")
    sql(f"PRAGMA journal_mode = {mode}")
    quota = QUOTA.format(Path("shop.db").stat().st_size + 20_000 if mode == "delete" else 100_000)
    for command in MANY_RULES, "import shop.db orders.csv --replace":
        assert_failed(forks.run(command, setup=quota), 1, "space")
    assert (versions(), sql("SELECT count(*) FROM orders")) == ([1], [(ROWS,)])
    assert forks.run(FIT).status == 0
    assert_tidy()


@linux
@pytest.mark.parametrize("mode", ["delete", "wal"])
@pytest.mark.parametrize("locked", ["file", "folder"])
def test_what_is_read_only_can_be_read_and_is_not_written(forks, shop, mode, locked):
    sql(f"PRAGMA journal_mode = {mode}")
    Path("ro").mkdir()
    db = Path(shutil.copy("shop.db", "ro"))
    before = db.read_bytes()
    (db if locked == "file" else db.parent).chmod(0o555)

    def start(command):
        return forks.start(command.replace("shop.db", str(db)), setup=UNPRIVILEGED)

    try:
        for job in map(start, [FIT, "import shop.db orders.csv --replace"]):
            assert_failed(job, 2, "read-only")
        assert_failed(start("drop shop.db --name orders"), 2, "read-only")
        for job in map(start, [f"{FIT} --store new.db", "rules shop.db", "evaluate shop.db"]):
            assert job.wait() == 0, job.errors
    finally:
        db.parent.chmod(0o755)
    assert (db.read_bytes(), versions("new.db")) == (before, [1])


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: b"not a database\n" * 1024, "not a SQLite database"),
        (lambda content: content[:50_000], "corrupt"),
        (lambda content: content[:4096] + b"\xff" * (len(content) - 4096), "corrupt"),
    ],
)
def test_a_damaged_file_is_left_as_it_is(forks, shop, damage, words):
    db = Path("shop.db")
    db.write_bytes(damaged := damage(db.read_bytes()))
    commands = FIT, f"{FIT_FILE} --store shop.db", "predict shop.db --into scores"
    for job in [forks.start(command) for command in commands]:
        assert_failed(job, 2, words)
    assert db.read_bytes() == damaged


@pytest.mark.parametrize("command", ["predict shop.db", "rules shop.db --all", f"{FIT} --json"])
def test_a_closed_pipe(forks, shop, command):
    closed = "import os; reading, writing = os.pipe(); os.close(reading); os.dup2(writing, 1)"
    job = forks.run(command, setup=closed)
    assert job.wait() == 141
    assert "error" not in job.errors
    assert versions() == ([1, 2] if command.startswith("fit") else [1])


@linux
def test_all_scratch_is_private_nameless_and_where_it_was_told_to_be(forks, shop):
    Path("scratch").mkdir()
    point = Checkpoint("classifiers.training:learn_items")
    piped = """
import os
from diskcarm.sources.files import survey
survey.SPILL_IN_MEMORY = 1
os.dup2(os.open("orders.csv", os.O_RDONLY), 0)
"""
    command = "fit - --target returned --store new.db --max-length 1 --scratch scratch"
    job = forks.start(command, setup=point.setup + piped)
    point.reached_by(job)
    opened = {link: link.readlink() for link in Path(f"/proc/{job.pid}/fd").iterdir()}
    nameless = {link: file for link, file in opened.items() if file.name.endswith("(deleted)")}
    assert [file.parent for file in nameless.values()] == [shop / "scratch"] * 3
    assert {link.stat().st_mode & 0o777 for link in nameless} == {0o600}
    assert not list(Path("scratch").iterdir())
    point.release()
    assert job.wait() == 0


@pytest.mark.skipif(not os.path.ismount("/dev/shm"), reason="needs a folder in RAM")
def test_scratch_is_not_put_in_ram():
    assert default_folder(Path("/dev/shm")) != Path("/dev/shm")
