"""The ways of reading many columns give what reading each by itself gives."""

import errno
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.sources.files import opening, parquet
from diskcarm.values import parsed

KINDS = [
    ["1", " 2", "2 ", "-99", "", "NA"],
    ["1.234", "0.5", "-99.0", "1e3", "?"],
    ["1", "2", "007", "é"],
    ["$12", "$3.50", "(4)", "x"],
    ["2024-01-02", "13/01/2024", "-"],
    ["9007199254740993", "1"],
    ["", " "],
]


@pytest.mark.parametrize("options", [{}, {"na": ("-99", "x"), "categorical": ("c0", "c8")}])
def test_columns_parsed_together_are_as_if_parsed_alone(load, monkeypatch, options):
    choose = random.Random(1).choice
    rows = [[f"c{place}" for place in range(21)]]
    rows += [[choose(kind) for kind in KINDS * 3] for _ in range(80)]
    text = "\n".join(map(",".join, rows))
    monkeypatch.setattr(parsed, "FEW", 0)
    monkeypatch.setattr(parsed, "TOGETHER", 160)
    together = load(text, **options)
    monkeypatch.setattr(parsed, "TOGETHER", 0)
    assert repr(together) == repr(load(text, **options))


@pytest.fixture
def wide(tmp_path, monkeypatch):
    columns = {
        "a.b": [1.5, None, 3.0] * 4,
        "a": [{"b": n, "c": "x", "d": [n]} for n in range(12)],
        "grade": pa.array(["x", None, "y", "z"] * 3).dictionary_encode(),
        "tags": [["a"], [], None] * 4,
        "seen": pa.array(range(12), pa.timestamp("s", "UTC")),
        "nothing": [None] * 12,
    }
    table = pa.table(columns).append_column("grade", pa.array(range(12)))
    with pq.ParquetWriter(path := tmp_path / "wide.parquet", table.schema) as writer:
        for part in table[:7], table[:0], table[7:]:
            writer.write_table(part)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 21)
    monkeypatch.setattr(parquet, "SMALL_GROUP_BYTES", 0)
    monkeypatch.setattr(parquet, "STRIP_COLUMNS", 2)
    return path


def test_parquet_read_in_strips_is_as_if_read_whole(load, wide, monkeypatch):
    in_strips = load(wide)
    monkeypatch.setattr(parquet, "STRIP_COLUMNS", 100)
    assert len(in_strips.rows) == 12
    assert repr(in_strips) == repr(load(wide))


def test_a_damaged_strip_is_told_from_a_full_disk(load, wide, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    wide.write_bytes(b"PAR1" + bytes(40) + wide.read_bytes()[44:])
    with pytest.raises(InputError, match="damaged"):
        load(wide)
    monkeypatch.setattr(parquet, "_write", full)
    with pytest.raises(DiskcarmError, match="--scratch"):
        load(wide)


def test_joined_batches_keep_every_row_in_order(load, monkeypatch):
    monkeypatch.setattr(opening, "CHUNK_CHARACTERS", 5_000)
    rows = [tuple(range(first, first + 800)) for first in range(20)]
    lines = [[f"c{place}" for place in range(800)], *rows, ["Source: a survey"]]
    assert load("\n".join(",".join(map(str, line)) for line in lines)).rows == rows
