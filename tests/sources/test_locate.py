import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
import sqlalchemy as sa

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.options.settings import FileSettings
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.locate import open_source
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from tests.sources.reading import read_parts, read_rows


@pytest.mark.parametrize("file", ["shop.db", "shop", "shop.csv", "shop[1].db"])
def test_a_database_by_any_name(make_db, file):
    path = make_db("a", [(1,)], file=file)
    url = f"sqlite:///{path}"
    for named in path, str(path), [path], url, sa.create_engine(url), open_source(path):
        source = open_source(named)
        assert isinstance(source, SqliteSource)
        assert read_rows(source) == [(1,)]


def test_data_files_and_frames(tmp_path):
    for name in "part-1.csv", "part-2.csv", "plain":
        (tmp_path / name).write_text("a,b\n1,x\n")
    assert read_rows(open_source(tmp_path / "part-1.csv")) == [(1, "x")]
    assert read_rows(open_source(tmp_path / "plain", reading=FileSettings.of(format="csv"))) == [
        (1, "x")
    ]
    assert read_rows(open_source([{"a": 1, "b": "x"}])) == [(1, "x")]
    shards = open_source(str(tmp_path / "*.csv"))
    assert (shards.name, read_rows(shards, threads=2)) == ("part", [(1, "x")] * 2)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("shpo.db", {}, r"did you mean '.*shop\.db'"),
        ("absent/shop.db", {}, "check the path"),
        ("*.parquet", {}, "no file matches"),
        ("", {}, "is a folder"),
        ("x" * 999, {}, "cannot open"),
        ("notes", {}, "give its --format"),
        ("notes.db", {}, "not a SQLite database"),
        ("notes.csv", {"query": "SELECT 1"}, "--query needs a database"),
        ("shop.db", {"query": "SELECT 1", "table": "cases"}, "give one of them"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_mistakes_are_named_and_create_nothing(make_db, tmp_path, name, options, message):
    make_db("a", [], file="shop.db")
    for text in "notes", "notes.db", "notes.csv":
        (tmp_path / text).write_text("a,b\n" * 256)
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=message):
        open_source(str(tmp_path / name), **options)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("threads", [1, 2, 9])
def test_shards_are_one_table_in_order(make_db, tmp_path, threads):
    make_db("a, b", [(1, "x"), (2, "y")], file="1.db")
    make_db("a, b", [], file="2.db")
    make_db("b, A", [("z", 3), ("w", 4)], file="3.db")
    (tmp_path / "3.db-journal").touch()
    shards = pickle.loads(pickle.dumps(open_source(tmp_path / "*")))
    assert (shards.name, len(shards.shards), shards.estimate_rows()) == ("cases", 3, 4)
    assert len(read_parts(shards, threads=threads)) == min(threads, 3)
    rows = read_rows(shards, ["a", "b", ROW_ID], threads=threads)
    assert rows == [(1, "x", 1), (2, "y", 2), (3, "z", 1), (4, "w", 2)]


def test_a_shard_with_other_columns_is_named(make_db):
    paths = [make_db("a, b", [], file="one.db"), make_db("a", [], file="two.db")]
    for order in paths, paths[::-1]:
        with pytest.raises(InputError, match=r"two\.db' has no column 'b'"):
            open_source(order)


@pytest.mark.parametrize("locked", [False, True])
def test_leaving_stops_a_shard_that_is_slow_or_locked(make_db, locked):
    paths = [make_db("a", [], file=name) for name in ("one.db", "two.db")]
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) a FROM n"
    shards = open_source(paths, query=endless, wait=600)
    with closing(sqlite3.connect(paths[0], timeout=0)) as writer, ThreadPoolExecutor(1) as pool:
        writer.execute("BEGIN EXCLUSIVE" if locked else "BEGIN")
        with shards.scan(["a"], 10, 1) as (part,):
            reading = pool.submit(next, part)
            wait([reading], 0.2)
        assert isinstance(reading.exception(), DiskcarmError)
        writer.rollback()
        writer.execute("BEGIN EXCLUSIVE")


def test_the_widest_table_leaves_no_room_for_its_rowid(make_db):
    source = open_source(make_db(", ".join(f"c{n}" for n in range(2_000)), []))
    with pytest.raises(InputError, match="leave a column out"):
        read_rows(source, [*source.columns, ROW_ID])
