import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diskcarm.errors import InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.arrow import ArrowSource
from diskcarm.sources.base import ROW_ID
from diskcarm.values import as_date, as_items
from diskcarm.values.arrow import to_cells
from diskcarm.values.objects import from_objects, to_cell
from tests.sources.reading import read_parts, read_rows, typed, values

NOON = datetime(2024, 2, 29, 12, 0, 10)
CODED = pa.dictionary(pa.int8(), pa.string())
SPELLINGS = [
    (pa.bool_(), [True, False], [1, 0]),
    (pa.uint64(), [1, 2**64 - 1], [1, "18446744073709551615"]),
    (pa.float64(), [float("nan"), float("inf"), 1.0], [None, float("inf"), 1.0]),
    (pa.float32(), [np.float32(0.1), np.float32("nan")], [0.1, None]),
    (pa.float16(), [np.float16(0.1)], [0.1]),
    (pa.string_view(), ["", "more than twelve bytes"], ["", "more than twelve bytes"]),
    (pa.binary(2), [b"ab"], [b"ab"]),
    (pa.binary_view(), [b""], [b""]),
    (CODED, ["b", "a", "b"], ["b", "a", "b"]),
    (pa.decimal128(30, 2), [Decimal("7.00"), Decimal("0.10"), 10**25], [7, 0.1, str(10**25)]),
    (pa.decimal256(50, 2), [Decimal("-1.25")], [-1.25]),
    (pa.date64(), [date(1969, 1, 2)], ["1969-01-02"]),
    (pa.timestamp("ns"), [NOON], ["2024-02-29 12:00:10"]),
    (pa.timestamp("ms"), [NOON.replace(microsecond=50_000)], ["2024-02-29 12:00:10.05"]),
    (pa.timestamp("s", "Asia/Tokyo"), [NOON.replace(tzinfo=UTC)], ["2024-02-29 12:00:10Z"]),
    (pa.time64("us"), [time(10)], ["10:00:00"]),
    (pa.time32("s"), [time(10)], ["10:00:00"]),
    (pa.duration("ms"), [timedelta(minutes=1.5)], [90.0]),
    (pa.list_(pa.string()), [['é"', None], []], ['["é\\"",null]', "[]"]),
    (pa.large_list(pa.string_view()), [["a", "b"]], ['["a","b"]']),
    (pa.list_(pa.int8(), 2), [[1, 2]], ["[1,2]"]),
    (pa.list_(CODED), [["a"]], ['["a"]']),
    (pa.list_(pa.float64()), [[0.5, float("inf")]], ["[0.5,null]"]),
    (pa.struct({"a": pa.bool_()}), [{"a": True}], ['{"a":true}']),
    (pa.uuid(), [UUID(int=1)], ["00000000-0000-0000-0000-000000000001"]),
    (pa.null(), [], []),
]


@pytest.mark.parametrize(("kind", "given", "cells"), SPELLINGS, ids=lambda each: str(each)[:20])
def test_arrow_and_python_spell_values_alike(kind, given, cells):
    array = pa.array([None, *given, None], kind)
    assert typed(values(to_cells(array[1:]))) == typed([*cells, None])
    assert typed(values(from_objects([*given, None]))) == typed([*cells, None])
    assert values(to_cells(pa.chunked_array([array[:1], array[1:]]))) == [None, *cells, None]
    assert values(to_cells(array[:1])) == [None]
    assert read_rows(source_of([pa.record_batch([array], ["a"])])) == [
        (cell,) for cell in (None, *cells, None)
    ]


@pytest.mark.parametrize(
    ("kind", "strategy"),
    [
        (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
        (pa.uint8(), st.integers(0, 255)),
        (pa.float32(), st.floats(width=32).map(np.float32)),
        (pa.large_string(), st.text(max_size=3)),
        (pa.binary(), st.binary(max_size=3)),
        (pa.date32(), st.dates()),
        (pa.timestamp("us"), st.datetimes()),
        (pa.list_(pa.string()), st.lists(st.text(max_size=2), max_size=3)),
        (pa.list_(pa.int32()), st.lists(st.none() | st.integers(-2, 2), max_size=3)),
    ],
)
@given(data=st.data())
def test_arrays_agree_with_a_cell_at_a_time(kind, strategy, data):
    column = data.draw(st.lists(st.none() | strategy, min_size=2, max_size=9))
    assert typed(values(to_cells(pa.array(column, kind)[1:]))) == typed(map(to_cell, column[1:]))


def test_the_spellings_are_those_that_training_reads():
    assert as_date(to_cell(NOON.replace(tzinfo=UTC))) == NOON.replace(tzinfo=UTC).timestamp()
    assert as_items(to_cell({"milk", 7})) == {"milk", "7"}


def test_dictionaries_may_differ_between_chunks_and_hold_unused_values():
    one = pa.DictionaryArray.from_arrays([2, 0], ["x", "unused", None])
    other = pa.DictionaryArray.from_arrays([0], ["y"])
    assert values(to_cells(one)) == [None, "x"]
    assert values(to_cells(pa.chunked_array([one, other]))) == [None, "x", "y"]


def source_of(batches):
    return ArrowSource("name", "the batches", ("a",), lambda: iter(batches))


def test_batches_are_cut_and_joined_into_blocks():
    column = pa.array(range(20))
    pieces = column[:3], column[:0], column[3:16], column[16:], pa.array(["text"])
    source = source_of([pa.record_batch([piece], ["a"]) for piece in pieces])
    (blocks,) = read_parts(source, ["a", ROW_ID, "a"], block_rows=6)
    assert [len(block) for block in blocks] == [6, 6, 6, 2, 1]
    rows = [row for block in blocks for row in block]
    assert rows == [(a, number, a) for number, a in enumerate([*range(20), "text"], 1)]


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_bulky_text_makes_short_blocks(kind):
    column = pa.array([f"{row:<1000000}" for row in range(24)], kind)
    (blocks,) = read_parts(source_of([pa.record_batch([column], ["a"])]))
    assert 2 <= len(blocks) <= 4
    assert sum(map(len, blocks)) == 24
    with pytest.raises(InputError, match="column 'a' of the batches has a cell of over"):
        read_rows(source_of([pa.record_batch([["x" * (MAX_CELL_BYTES + 1)]], ["a"])]))


def test_pandas_is_not_imported(tmp_path):
    columns = [pa.array([*given, None][-2:], kind) for kind, given, _ in SPELLINGS if given]
    table = pa.table(columns, [str(place) for place in range(len(columns))])
    with pa.ipc.new_stream(tmp_path / "all", table.schema) as writer:
        writer.write(table)
    program = f"""
import sys, pyarrow
from diskcarm.sources.frames import frame_source
source = frame_source(pyarrow.ipc.open_stream({str(tmp_path / "all")!r}))
with source.scan(source.columns, 10, 1) as (part,):
    print(len(next(part)), "pandas" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == f"{len(columns)} False\n"
