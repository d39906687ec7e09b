import os
import pickle
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest

from diskcarm.errors import BusyError, DiskcarmError, InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.sqlite import fast_scan
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from diskcarm.sqlite import native
from tests.sources.reading import read_parts, read_rows, typed

needs_native = pytest.mark.skipif(native.LIBRARY is None, reason="needs SQLite's symbols")
COUNT = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"


@pytest.fixture(params=[pytest.param("native", marks=needs_native), "cursor"])
def either_scan(request, monkeypatch):
    if request.param == "cursor":
        monkeypatch.setattr(native, "LIBRARY", None)


@pytest.fixture
def build(tmp_path):
    def run(script):
        with closing(sqlite3.connect(tmp_path / "odd #name?.db")) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {script}")
        return tmp_path / "odd #name?.db"

    return run


def numbered(rows, rowid="i"):
    insert = f"INSERT INTO t (rowid, a) SELECT {rowid}, i FROM n"
    return f"CREATE TABLE t (a); {COUNT.format(rows)} {insert};"


def random_cell(rng):
    text = "".join(rng.choices("aaaaaaaaab\0é", k=rng.randrange(20)))
    extremes = [0, 1, 1.0, "1", b"1", "", b"", -(2**63), 2**63 - 1, float("inf"), 5e-324, None]
    return rng.choice([text, text.encode(), rng.random(), rng.randrange(99), rng.choice(extremes)])


@pytest.mark.parametrize("block_rows", [1, 7, 64, 65_536])
def test_mixed_cells_come_back_as_written(make_db, either_scan, block_rows):
    rng = random.Random(block_rows)
    rows = [
        (random_cell(rng), random_cell(rng), rng.random(), row % 700, None)
        for row in range(min(128 * block_rows, 4_000))
    ]
    source = SqliteSource(make_db("a, b, c, d, e", rows))
    assert typed(read_rows(source, block_rows=block_rows)) == typed(rows)


@needs_native
def test_equal_cells_share_an_entry_and_stamps_wrap(make_db, monkeypatch):
    monkeypatch.setattr(fast_scan, "_STAMPS", 2)
    rows = [(f"a rather long text {row // 100 + row % 3}", row % 5) for row in range(1_000)]
    source = SqliteSource(make_db("a, b", rows))
    assert read_rows(source, block_rows=100) == rows
    with source.scan(["a", "b"], 100, 1) as (part,):
        assert {tuple(len(cells.tags) for cells in block) for block in part} == {(3, 5)}


@needs_native
def test_a_full_block_of_distinct_text(build):
    source = SqliteSource(build(""), query=f"{COUNT.format(65_537)} SELECT 'id' || i FROM n")
    ((full, rest),) = read_parts(source)
    assert full + rest == [(f"id{i}",) for i in range(1, 65_538)]
    assert len(rest) == 1


@pytest.mark.parametrize(
    ("script", "columns", "key", "rows"),
    [
        (
            "CREATE TABLE t (a PRIMARY KEY DESC, b) WITHOUT ROWID; CREATE INDEX i ON t (b);"
            "INSERT INTO t VALUES (1, 'x'), (2, 'y')",
            ("a", "b"),
            ("a",),
            [(1, "y"), (2, "x")],
        ),
        (
            "CREATE TABLE t (a, b, c, PRIMARY KEY (c, a)); CREATE INDEX i ON t (b);"
            "INSERT INTO t (rowid, a, b) VALUES (-4, 1, 'y'), (9, 2, 'x')",
            ("a", "b", "c"),
            ("c", "a"),
            [(-4, "y"), (9, "x")],
        ),
        (
            "CREATE TABLE t (RowId, b AS (rowid * 2)); INSERT INTO t VALUES (21)",
            ("RowId", "b"),
            (),
            [(1, 42)],
        ),
        (
            "CREATE TABLE t (rowid, oid, _rowid_, b); CREATE INDEX i ON t (b);"
            "INSERT INTO t VALUES (7, 7, 7, 'y'), (7, 7, 7, 'x')",
            ("rowid", "oid", "_rowid_", "b"),
            (),
            [(1, "y"), (2, "x")],
        ),
        (
            "CREATE VIRTUAL TABLE t USING fts5 (b); INSERT INTO t (rowid, b) VALUES (5, 'x')",
            ("b",),
            (),
            [(5, "x")],
        ),
        ("CREATE VIEW t AS SELECT 1 a, 'x' b", ("a", "b"), (), [(1, "x")]),
        (
            "PRAGMA encoding = 'UTF-16be'; CREATE TABLE t (b);"
            "INSERT INTO t VALUES ('é😀'), (x'01')",
            ("b",),
            (),
            [(1, "é😀"), (2, b"\1")],
        ),
        ("CREATE TABLE t (b); CREATE TABLE carm_x (a); CREATE VIEW v AS SELECT 1", ("b",), (), []),
    ],
)
def test_kinds_of_table(build, either_scan, script, columns, key, rows):
    source = pickle.loads(pickle.dumps(SqliteSource(build(script))))
    assert (source.table, source.columns, source.key) == ("t", columns, key)
    assert read_rows(source, [ROW_ID, "b"]) == rows
    assert read_rows(source, [ROW_ID]) == [row[:1] for row in rows]


def test_any_characters_in_names(make_db, either_scan):
    path = make_db('"a`b", "say ""hi"" :x?", "", "order"', [(1, 2, 3, 4)], table='"my `t`"')
    source = SqliteSource(path, " MY `T`")
    assert source.columns == ("a`b", 'say "hi" :x?', "", "order")
    assert read_rows(source, [*source.columns, "a`b"]) == [(1, 2, 3, 4, 1)]


def test_choosing_a_table(build):
    with pytest.raises(InputError, match="no table of data"):
        SqliteSource(build("CREATE TABLE alembic_version (a)"))
    path = build("CREATE TABLE orders (a); CREATE TABLE people (a)")
    with pytest.raises(InputError, match="'orders', 'people'; choose one with --table"):
        SqliteSource(path)
    with pytest.raises(InputError, match="did you mean 'orders'"):
        SqliteSource(path, "ordrs")


@pytest.mark.parametrize("ending", ["", ";", " -- note", "; /* ; */ -- note"])
def test_a_query_keeps_its_order_and_gets_distinct_names(build, either_scan, ending):
    query = f"SELECT a, -a a, a, a, a, a, a, ';' a_2 FROM t ORDER BY 2{ending}"
    source = SqliteSource(build(numbered(2)), query=query)
    assert source.columns == ("a", "a_3", "a_4", "a_5", "a_6", "a_7", "a_8", "a_2")
    assert read_rows(source, [ROW_ID, "a_3", "a_2"]) == [(1, -2, ";"), (2, -1, ";")]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELECT b FROM t",
        "SELECT * FROM absent",
        "SELECT ?",
        "SELECT 1\0",
        "DELETE FROM t RETURNING a",
        "SELECT 1; DROP TABLE t",
        "PRAGMA user_version = 3",
        "SELECT json('{' || a) FROM t",
        "SELECT 'a\udcff'",
    ],
)
def test_bad_queries_are_refused(build, either_scan, query):
    path = build(numbered(2))
    before = path.read_bytes()
    with pytest.raises(InputError, match="cannot read the query"):
        read_rows(SqliteSource(path, query=query))
    assert path.read_bytes() == before


def test_bulky_text_ends_a_block_and_a_huge_cell_is_refused(build, either_scan):
    path = build("")
    query = f"{COUNT.format(12)} SELECT i || hex(zeroblob(500000)) FROM n"
    assert [len(block) for block in read_parts(SqliteSource(path, query=query))[0]] == [5, 5, 2]
    with pytest.raises(InputError, match="column 'b' of the query has a cell of over 16 MB"):
        read_rows(SqliteSource(path, query=f"SELECT 1 a, zeroblob({MAX_CELL_BYTES + 1}) b"))
    with pytest.raises(InputError, match="row of over 64 MB"):
        read_rows(SqliteSource(path, query="SELECT zeroblob(900000000)"))


@needs_native
@pytest.mark.parametrize(
    "rowid",
    [
        "i",
        "i * 1000 - 5000000",
        "iif(i = 40000, 9223372036854775807, i)",
        "iif(i < 9000, i, i * 77777)",
        "i * i * i",
    ],
)
def test_parts_are_balanced_and_consecutive(build, rowid):
    source = SqliteSource(build(numbered(40_000, rowid)))
    parts = [[a for block in part for (a,) in block] for part in read_parts(source, threads=3)]
    assert [a for part in parts for a in part] == list(range(1, 40_001))
    assert all(11_000 < len(part) < 16_000 for part in parts)
    assert 36_000 < source.estimate_rows() < 44_000


@needs_native
@pytest.mark.parametrize(("moment", "count"), [("between the starts", 1), ("after them", 2)])
def test_one_snapshot_despite_a_writer(build, monkeypatch, moment, count):
    path = build(f"PRAGMA journal_mode = WAL; {numbered(25_000)}")
    source, execute, begun = SqliteSource(path), native.Connection.execute, []

    def meddle(connection, sql):
        begun.extend([sql] if sql == "BEGIN" else [])
        if moment == "between the starts" and sql == "BEGIN" and len(begun) == 2:
            build("UPDATE t SET a = 0")
        return execute(connection, sql)

    build("UPDATE t SET a = 1")
    monkeypatch.setattr(native.Connection, "execute", meddle)
    with source.scan(["a"], 65_536, 2) as parts:
        build("UPDATE t SET a = 2")
        seen = {cell for part in parts for (cells,) in part for cell in cells.entries()}
    assert (len(parts), seen) == (count, {count - 1})


def test_locks_are_waited_for_and_released(build, either_scan):
    path = build(numbered(25_000))
    source = SqliteSource(path, wait=0)
    with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as writer:
        with source.scan(["a"], 10, 2) as parts:
            next(parts[0])
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(DiskcarmError, match="stopped"):
            next(parts[0])
        writer.execute("BEGIN EXCLUSIVE")
        for attempt in lambda: read_rows(source, threads=2), lambda: SqliteSource(path, wait=0):
            with pytest.raises(BusyError):
                attempt()
        threading.Timer(0.2, writer.rollback).start()
        assert SqliteSource(path).columns == ("a",)


def test_leaving_interrupts_an_endless_query(build, either_scan):
    source = SqliteSource(build(""), query=f"{COUNT.format(-1)} SELECT max(i) FROM n")
    with ThreadPoolExecutor(1) as pool:
        with source.scan(source.columns, 10, 1) as (part,):
            reading = pool.submit(next, part)
            wait([reading], 0.1)
        assert isinstance(reading.exception(), DiskcarmError)


def test_a_killed_writer_leaves_the_file_readable(build, either_scan):
    path = build(numbered(25_000))
    source = SqliteSource(path)
    writer = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "db.execute('PRAGMA cache_size = 1'); db.execute('UPDATE t SET a = -a'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", writer, path], check=False)
    assert path.with_name(f"{path.name}-journal").exists()
    assert read_rows(source, threads=2) == [(i,) for i in range(1, 25_001)]


def test_a_wal_database_in_a_read_only_folder(build, either_scan):
    written = build(f"PRAGMA journal_mode = WAL; {numbered(25_000)}")
    rows, user = read_rows(SqliteSource(written)), os.geteuid()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        path = Path(folder, "copy.db")
        path.write_bytes(written.read_bytes())
        path.chmod(0o666)
        path.parent.chmod(0o555)
        os.seteuid(user or 65_534)  # root may write anywhere
        try:
            source = SqliteSource(path)
            assert read_rows(source, threads=2) == rows
            with pytest.raises(BusyError, match="changed"), source.scan(["a"], 10, 1):
                os.utime(path)
        finally:
            os.seteuid(user)


def test_a_corrupt_file_is_named(build, either_scan):
    path = build(numbered(5_000))
    source = SqliteSource(path)
    with path.open("r+b") as file:
        file.seek(5 * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(InputError, match="is corrupt"):
        read_rows(source)


@needs_native
def test_a_new_process_loads_the_kernel_and_no_arrow(build):
    path = build(numbered(3))
    read_rows(SqliteSource(path))
    program = f"""
import sys
from diskcarm.sources.locate import open_source
with open_source({str(path)!r}).scan(["a"], 10, 1) as (part,):
    print(next(part)[0].to_list(), "pyarrow" in sys.modules)
from diskcarm.sources.sqlite.kernels import read_rows
print(len(read_rows.stats.cache_misses))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "[1, 2, 3] False\n0\n"
