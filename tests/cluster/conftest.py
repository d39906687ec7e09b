import random
import sqlite3
from contextlib import closing
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COLUMNS = "id", "size", "price", "colour", "shop", "outcome"
ENDS = 0, 300, 300, 1000, 1100, 1500, 1501, 1900, 2200, 2500, 2800, 3000
"""Shards of uneven sizes, one of them empty."""


def write_table(path, rows):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE orders (id INTEGER PRIMARY KEY, {', '.join(COLUMNS[1:])})")
        db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)", rows)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the same rows in whole.db, shards/*.db and shards/*.parquet."""
    draw, rows = random.Random(0), []
    for key in range(1, ENDS[-1] + 1):
        size, price = draw.randrange(9), draw.choice([None, *[draw.random() * 90] * 9])
        colour, shop = draw.choice("rgb"), f"s{draw.randrange(3) + key // 900}"
        risk = size / 9 + (price or 0) / 120 + (colour == "r") / 2 + draw.gauss(0, 0.3)
        outcome = "late" if key > 2000 and shop == "s4" else "back" if risk > 1 else "kept"
        rows.append((key, size, price, colour, shop, outcome))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shards").mkdir()
    write_table("whole.db", rows)
    for at, (first, stop) in enumerate(pairwise(ENDS)):
        write_table(f"shards/orders-{at:02}.db", rows[first:stop])
        if part := [dict(zip(COLUMNS, row, strict=True)) for row in rows[first:stop]]:
            pq.write_table(pa.Table.from_pylist(part), f"shards/orders-{at:02}.parquet")
    return tmp_path
