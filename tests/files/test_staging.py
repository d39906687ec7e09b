import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from diskcarm.errors import BusyError, InputError
from diskcarm.sqlite import insert, insert_kernel, tables
from diskcarm.sqlite.publish import NewTable, publishing, sweep
from diskcarm.values.cells import Cells
from diskcarm.writing.imported import import_files

COLUMNS = [("x", "INTEGER")]
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"


def block(*cells):
    return [Cells.of(cells)]


def write_table(db, name, columns, blocks, append=False, wait=60, on_publish=lambda: None):
    def publish(connection, hidden, old):
        (tables.append if append else tables.swap)(connection, hidden, old if append else name)

    with publishing(db, [NewTable(name, columns, blocks, publish)], wait):
        on_publish()


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"


@pytest.mark.parametrize("way", ["kernel", "small input", "no native symbols"])
@pytest.mark.parametrize("width", [1, 3, 70])
def test_every_cell_is_written_as_it_is(db, query, monkeypatch, way, width):
    if way != "small input":
        monkeypatch.setattr(insert, "KERNEL_CELLS", 0)
        monkeypatch.setattr(insert, "COMMIT_CELLS", 100)
    if way == "no native symbols":
        monkeypatch.setattr(insert_kernel.native, "LIBRARY", None)
    choices = [
        None,
        0,
        -(2**63),
        2**63 - 1,
        506.984769,
        float("inf"),
        "",
        "é\0x",
        "7",
        b"",
        b"\xff",
    ]
    rng = random.Random(width)
    pools = [rng.sample(choices, rng.choice([1, 2, 11])) for _ in range(width - 1)] + [choices]
    parts = [[tuple(map(rng.choice, pools)) for _ in range(n)] for n in (1, 63, 64, 65, 300)]
    blocks = [[Cells.of(column) for column in zip(*rows, strict=True)] for rows in parts]
    write_table(db, "a `b`", [(f"c {n}?", "") for n in range(width)], blocks)
    assert repr(query(db, 'SELECT * FROM "a `b`"')) == repr([row for rows in parts for row in rows])


def test_replacing_keeps_views_indexes_and_pragmas(db, query, write):
    write_table(db, "t", COLUMNS, [block(1)])
    for sql in (
        "PRAGMA journal_mode = WAL",
        "CREATE VIEW v AS SELECT x FROM t",
        "CREATE INDEX i ON t (x)",
    ):
        query(db, sql)
    with pytest.raises(InputError, match="--replace"):
        import_files(db, [file := write("x\n2\n")], table="T")
    import_files(db, [file], table="t", if_exists="replace")
    assert query(db, "SELECT x FROM v") == query(db, "SELECT x FROM t INDEXED BY i") == [(2,)]
    assert query(db, "PRAGMA journal_mode") == [("wal",)]
    for name in "v", "carm_rules", "sqlite_x", " ":
        with pytest.raises(InputError, match="name"):
            import_files(db, [file], table=name, if_exists="replace")


def test_a_failure_leaves_things_as_they_were(db, query, tmp_path):
    def interrupted():
        yield block(2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(db, "t", COLUMNS, interrupted())
    assert not list(tmp_path.iterdir())
    write_table(db, "t", COLUMNS, [block(1)])
    with pytest.raises(ZeroDivisionError):
        write_table(db, "t", COLUMNS, [block(2)], on_publish=lambda: 1 / 0)
    assert (query(db, TABLES), query(db, "SELECT x FROM t")) == ([("t",)], [(1,)])
    assert list(tmp_path.iterdir()) == [db]


def test_others_read_write_and_sweep_meanwhile(db, query, monkeypatch):
    monkeypatch.setattr(insert, "COMMIT_CELLS", 1)
    write_table(db, "t", COLUMNS, [block(1)])

    def blocks():
        yield block(2)
        assert sweep(db) == 0
        write_table(db, "other", COLUMNS, [block(9)])
        assert query(db, "SELECT x FROM t") == [(1,)]
        yield block(3)

    write_table(db, "t", COLUMNS, blocks(), append=True)
    assert query(db, "SELECT x FROM t") == [(1,), (2,), (3,)]
    assert query(db, TABLES) == [("other",), ("t",)]


def test_a_lock_that_outlasts_the_wait(db, query):
    write_table(db, "t", COLUMNS, [block(1)])
    with closing(sqlite3.connect(db)) as other:

        def blocks():
            other.execute("BEGIN IMMEDIATE")
            yield block(2)

        with pytest.raises(BusyError):
            write_table(db, "t", COLUMNS, blocks(), wait=0)
    assert sweep(db) == 1
    assert query(db, "SELECT x FROM t") == [(1,)]


KILLED = """
import os, pathlib, signal, sys
from diskcarm.sqlite import insert
from diskcarm.sqlite import publish, tables
from diskcarm.values.cells import Cells

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def blocks():
    yield from [[Cells.of(range(1000))]] * 3
    if sys.argv[2] == "writing":
        die()

insert.COMMIT_CELLS = 1
db = pathlib.Path(sys.argv[1])
table = publish.NewTable("t", [("x", "")], blocks(), lambda c, new, _: tables.swap(c, new, "t"))
with publish.publishing(db, [table]):
    die()
"""


@pytest.mark.parametrize("moment", ["writing", "publishing"])
def test_the_next_run_clears_up_after_a_killed_one(db, query, tmp_path, moment):
    write_table(db, "t", COLUMNS, [block(1)])
    assert subprocess.run([sys.executable, "-c", KILLED, db, moment]).returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob(".*"))) == 1
    write_table(db, "next", COLUMNS, [block(2)])
    assert query(db, "PRAGMA integrity_check") == [("ok",)]
    assert (query(db, TABLES), query(db, "SELECT x FROM t")) == ([("next",), ("t",)], [(1,)])
    assert list(tmp_path.iterdir()) == [db]


def test_files_go_to_tables_of_their_own_or_to_one(db, query, write):
    files = [write("a,b\n7,x\n", "one.csv"), write("B,A\ny,007\n", "two.csv")]
    assert [each.table for each in import_files(db, files)] == ["one", "two"]
    import_files(db, files, table="both")
    assert query(db, "SELECT * FROM both") == [("7", "x"), ("007", "y")]


def test_one_bad_file_stops_them_all(db, write):
    with pytest.raises(InputError, match="line 3"):
        import_files(db, [write("a,b\n1,2\n", "one.csv"), write("a,b\n1,2\n3\n", "two.csv")])
    assert not db.exists()


def test_appending_matches_names_and_loses_nothing(db, query, write):
    query(db, "CREATE TABLE data (id INTEGER PRIMARY KEY, n INTEGER, code TEXT, z DEFAULT 'z')")

    def append(text):
        return import_files(db, [write(text)], if_exists="append")[0]

    assert append("Code,N,id\n1.10,5,1\n").notes == ("the new rows have no 'z'",)
    for text, message in [
        ("id,m\n2,5\n", "no column 'm'"),
        ("id,n\n2,007\n", "would change '007'"),
        ("id,n\n2,5\n1,5\n", "UNIQUE"),
    ]:
        with pytest.raises(InputError, match=message):
            append(text)
    assert query(db, "SELECT * FROM data") == [(1, 5, "1.10", "z")]
    assert query(db, TABLES) == [("data",)]
