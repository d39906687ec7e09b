from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from diskcarm.errors import InputError
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.frames import frame_source
from tests.sources.reading import read_parts, read_rows, typed

COLUMNS = {"a": [1, 2, 3], "b": ["x", None, "x"], "c": [0.5, None, 2.0]}
ROWS = list(zip(*COLUMNS.values(), strict=True))


class Derived(pd.DataFrame):
    pass


@pytest.mark.parametrize(
    "make",
    [
        dict,
        lambda columns: pd.DataFrame(columns, index=[9, 0, 4]),
        lambda columns: pd.DataFrame(columns).astype({"a": "Int8", "b": "string", "c": "Float32"}),
        lambda columns: pd.DataFrame(columns).astype("category"),
        Derived,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pa.record_batch,
        lambda columns: pa.table(columns).to_reader(),
        lambda columns: {name: np.array(values) for name, values in columns.items()},
        lambda columns: [{"a": 1, "b": "x", "c": 0.5}, {"a": 2}, {"c": 2.0, "b": "x", "a": 3}],
    ],
)
def test_every_kind_of_frame_gives_the_same_rows(make):
    source = frame_source(make(COLUMNS))
    assert source.columns == ("a", "b", "c")
    rows = read_rows(source, [*source.columns, ROW_ID], block_rows=2)
    assert typed(rows) == typed((*row, number) for number, row in enumerate(ROWS, 1))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (
            pd.Series([1, 1.0, True, "1", pd.NA, pd.NaT, np.nan, np.int8(2), Decimal("NaN"), [1]]),
            [1, 1.0, 1, "1", None, None, None, 2, None, "[1]"],
        ),
        (pd.Series([2**62 + 1, None], dtype="Int64"), [2**62 + 1, None]),
        (pd.Series([True, None], dtype="boolean"), [1, None]),
        (pd.Series([0.1, None], dtype="float32"), [0.1, None]),
        (pd.Series([0.1, None], dtype="float32").astype("category"), [0.1, None]),
        (pd.Series([0.0, 1.5], dtype="Sparse[float]"), [0.0, 1.5]),
        (pd.Series(["x", None], dtype=pd.ArrowDtype(pa.string())), ["x", None]),
        (pd.cut(pd.Series([1, 9]), [0, 5]), ["(0, 5]", None]),
        (pd.Series([1, "a", None], dtype="category"), [1, "a", None]),
        (pd.Series(pd.period_range("2024-01", periods=1, freq="M")), ["2024-01"]),
        (pd.Series([datetime(2024, 1, 2), None]), ["2024-01-02 00:00:00", None]),
        (pd.Series(pd.to_datetime(["2024-01-02 09:00+09:00"])), ["2024-01-02 00:00:00Z"]),
        (pd.Series(pd.to_timedelta(["1min", None])), [60.0, None]),
        (pl.Series(["b", None], dtype=pl.Categorical), ["b", None]),
        (pl.Series(["b"], dtype=pl.Enum(["a", "b"])), ["b"]),
        (pl.Series([["a", "b"], None]), ['["a","b"]', None]),
        (pl.Series([date(2024, 1, 2)]), ["2024-01-02"]),
        (pl.Series([2**100], dtype=pl.Int128), [str(2**100)]),
        (pl.Series([1, "a"], dtype=pl.Object), [1, "a"]),
        (np.array([[True, False], [False, True]])[:, 0], [1, 0]),
        (np.array([1, 2], ">i4"), [1, 2]),
        (np.array(["2024-01-02", "NaT"], "M8[D]"), ["2024-01-02", None]),
        (np.array(["2024-01-02T10"], "M8[h]"), ["2024-01-02 10:00:00"]),
        (np.ma.array([1, 2], mask=[True, False]), [None, 2]),
    ],
    ids=lambda each: str(getattr(each, "dtype", "")),
)
def test_kinds_of_column(column, cells):
    assert typed(cell for (cell,) in read_rows(frame_source({"a": column}))) == typed(cells)


def test_names_become_distinct_text():
    frame = pd.DataFrame([[1, 2, 3]], columns=[0, "0", "b"])
    assert frame_source(frame).columns == ("0", "0_2", "b")
    assert read_rows(frame_source(frame)) == [(1, 2, 3)]


def test_a_tall_frame_is_split_and_bulky_text_is_rationed():
    tall = frame_source({"a": np.arange(1, 20_002)})
    assert len(read_parts(tall, threads=4)) == 2
    assert read_rows(tall, ["a", ROW_ID], 4_096, 4) == [(a, a) for a in range(1, 20_002)]
    (blocks,) = read_parts(frame_source({"a": [f"{row:<1000000}" for row in range(20)]}))
    assert [len(block) for block in blocks] == [4] * 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "columns of one length"),
        ({"a": "text"}, "put a single row in a list"),
        (pd.Series([1]), "cannot read rows from type .Series."),
        (pd.NA, "cannot read rows from type .NAType."),
        (7, "cannot read rows from type .int."),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        frame_source(data)


def test_a_stream_is_not_read_twice():
    source = frame_source(pa.table(COLUMNS).to_reader())
    read_rows(source)
    with pytest.raises(InputError, match="only once"):
        read_rows(source)


FAR = pa.array([2**40], pa.timestamp("s"))


@pytest.mark.parametrize(
    "data",
    [
        pa.table({"seen": FAR}),
        pa.table({"seen": FAR}).to_reader(),
        pd.DataFrame({"seen": np.array(["12000-01-01"], "M8[s]")}),
        {"seen": [np.datetime64("12000-01-01")]},
        {"seen": pa.array([[2**60]], pa.list_(pa.duration("s")))},
    ],
)
def test_a_far_time_names_its_column(data):
    with pytest.raises(InputError, match=r"column 'seen' of the .* outside the years"):
        read_rows(frame_source(data))


def test_the_last_day_keeps_its_zone():
    text = "9999-12-31 23:59:59-05:00"
    assert read_rows(frame_source({"until": [datetime.fromisoformat(text)]})) == [(text,)]
