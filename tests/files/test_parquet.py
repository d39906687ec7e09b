"""What Parquet and its writers declare is honoured."""

import subprocess
import sys
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from diskcarm.errors import DiskcarmWarning, InputError
from diskcarm.sources.files import parquet
from diskcarm.sources.locate import open_source
from diskcarm.values.arrow import to_cells
from tests.sources.reading import read_rows

FAR = pa.array([1_600_000_000 * 10**9, 0, None], pa.timestamp("us"))


@pytest.fixture
def save(tmp_path):
    def save(columns, name="data.parquet", **options):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **options)
        return path

    return save


def test_int96_times_keep_their_dates(load, save):
    ends = [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 5)]
    path = save({"ends": ends}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert load(path).columns["ends"] == ["9999-12-31 00:00:00", "0001-01-01 00:00:00.000005"]


def test_far_times_are_counted_and_missing(load, save):
    table = load(save({"seen": FAR, "day": pa.array([2**31 - 1, -(2**31), 1], pa.date32())}))
    assert table.rows == [(None, None), ("1970-01-01 00:00:00", None), (None, "1970-01-02")]
    assert "read 1 of 'seen' as missing" in table.notes
    assert "read 2 of 'day' as missing" in table.notes


NESTED = {
    "struct": pa.StructArray.from_arrays([FAR], ["first"]),
    "list": pa.ListArray.from_arrays([0, 3], FAR),
    "map": pa.MapArray.from_arrays([0, 3], ["a", "b", "c"], FAR),
}


@pytest.mark.parametrize("kind", NESTED)
def test_a_nested_far_time_is_refused(load, save, kind):
    with pytest.raises(InputError, match=r"column 'seen' of .* outside the years"):
        load(save({"seen": NESTED[kind]}))


@pytest.mark.parametrize("array", [FAR, NESTED["struct"]])
def test_a_far_time_in_a_frame_is_refused(array):
    with pytest.raises(InputError, match="outside the years"):
        to_cells(array)


@pytest.mark.parametrize(
    ("index", "names", "key"),
    [
        (pd.Index([7, 3, 5]), ["x"], ()),
        (pd.Index([7, 3, 5], name="id"), ["x", "id"], ("id",)),
        (pd.Index([7, 3, 5], name="x"), ["x"], ("x",)),
        (pd.MultiIndex.from_arrays([[1, 1, 2], [*"aba"]], names=[*"ab"]), [*"xab"], ("a", "b")),
        (pd.MultiIndex.from_arrays([[1, 1, 2], [*"aba"]], names=["a", None]), [*"xa"], ()),
    ],
)
def test_a_named_index_is_the_key_and_an_unnamed_one_no_column(save, index, names, key):
    source = open_source(save(pd.DataFrame({"x": [7, 3, 5]}, index)))
    assert (list(source.columns), source.key) == (names, key)


def test_an_index_that_is_a_range_is_restored(load, save, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 2)
    path = save(pd.DataFrame({"x": [*"abc"]}, pd.RangeIndex(10, 16, 2, name="id")))
    assert load(path).columns == {"x": [*"abc"], "id": [10, 12, 14]}
    assert open_source(path).key == ("id",)
    filtered = save(pq.read_table(path)[1:], "filtered.parquet")  # its metadata is now stale
    assert load(filtered).names == ["x"]


def test_categories_are_declared(load, save):
    frame = pd.DataFrame({"code": pd.Categorical([10, 20]), "size": [1, 2]})
    assert load(save(frame)).done.categorical == ("code",)
    assert load(save({"code": pa.array([1, 2]).dictionary_encode()})).done.categorical == ("code",)


def test_periods_are_their_first_days(load, save):
    periods = {unit: pd.PeriodIndex(["2024-05-06", None], freq=unit) for unit in "DMQY"}
    assert load(save(pd.DataFrame(periods))).rows == [
        ("2024-05-06", "2024-05-01", "2024-04-01", "2024-01-01"),
        (None,) * 4,
    ]


def test_text_that_is_stored_as_bytes(load, save, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 6)
    columns = {
        "city": ["Köln".encode(), None, b"K\xf6ln"],
        "hash": [b"\xff", b"a", b"b"],
        "tags": [[b"a", b"b"], None, []],
    }
    assert load(save(columns, store_schema=False)).rows == [
        ("Köln", b"\xff", '["a","b"]'),
        (None, b"a", None),
        ("K\\xf6ln", b"b", "[]"),
    ]


@pytest.fixture
def folder(save, tmp_path):
    save({"x": [1]}, "sales/year=2024/region=a%2Fb/part-0.parquet")
    save({"new": ["n"], "x": [2]}, "sales/year=2024/region=007/000000_0")
    save({"x": [3]}, "sales/year=2025/region=__HIVE_DEFAULT_PARTITION__/part-0.parquet")
    save({"x": [4]}, "sales/_temporary/0/part-0.parquet")
    (tmp_path / "sales/_SUCCESS").touch()
    (tmp_path / "sales/README.md").touch()
    return tmp_path / "sales"


def test_a_partitioned_folder_is_one_table(load, folder):
    rows = [("n", 2, 2024, "007"), (None, 1, 2024, "a/b"), (None, 3, 2025, None)]
    table, source = load(folder), open_source(folder)
    assert (table.names, table.rows) == (["new", "x", "year", "region"], rows)
    assert "left out 'README.md'" in table.notes
    assert "lack 'new'" in table.notes
    with pytest.warns(DiskcarmWarning, match=r"left out|lack"):
        assert (source.name, read_rows(source)) == ("sales", rows)
    matched = open_source(str(folder / "year=*/*/*.parquet"))
    assert read_rows(matched) == [row[1:] for row in rows[1:]]


def test_a_folder_with_a_log_of_deletions_is_refused(load, folder):
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        load(folder)


def test_reading_does_not_import_pandas(save):
    frame = pd.DataFrame({"b": [b"a"] * 3, "p": pd.period_range("2024", periods=3, freq="M")})
    path = save(pa.table(frame).append_column("t", FAR), "k=v/a.pq")
    code = (
        "import sys; from diskcarm.sources.files import readers;"
        "from diskcarm.options.settings import FileSettings;"
        f"list(readers.open_table({str(path.parent)!r}, FileSettings.of()).batches());"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_sound_file_is_not_called_damaged(load, save):
    packed = pa.compress(save({"x": [1]}).read_bytes(), "zstd", asbytes=True)
    with pytest.raises(InputError, match="unpack it first"):
        load(packed, "a.parquet.zst")
    with pytest.raises(InputError, match="is an Arrow or Feather file"):
        load(b"ARROW1" + bytes(20), "a.parquet")
