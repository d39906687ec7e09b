"""SQLite reads each cell as its column's format does."""

import math
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from diskcarm.export.predicates import condition_sql
from diskcarm.export.sql import to_sql
from diskcarm.model import Condition
from diskcarm.values.formats import READ_PLAIN, ColumnFormat
from tests.export import models, spellings
from tests.export.spellings import FORMATS, is_in_doubt

DECLARED = ["", "TEXT COLLATE NOCASE", "REAL", "INTEGER COLLATE RTRIM"]


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


def fill(db, cells, declared=""):
    db.execute("DROP TABLE IF EXISTS cases")
    db.execute(f"CREATE TABLE cases (x {declared})")
    db.executemany("INSERT INTO cases VALUES (?)", [(cell,) for cell in cells])
    return [cell for (cell,) in db.execute("SELECT x FROM cases")]


@pytest.mark.parametrize("kind", READ_PLAIN)
@pytest.mark.parametrize("seed", range(len(FORMATS)))
def test_a_view_reads_each_cell_as_the_format_does_or_stops(db, kind, seed):
    format, cells = FORMATS[seed], spellings.cells(kind, 300, seed)
    conditions = spellings.telling_conditions(kind, format, cells)
    model = models.formatted(models.ladder(conditions), format)
    db.execute(models.create_view_sql(model, "scored"))
    for declared in "", DECLARED[1 + seed % 3]:
        stored = fill(db, cells, declared)
        wanted = spellings.expected(conditions, format, stored)
        for at, (cell, label) in enumerate(zip(stored, wanted, strict=True), 1):
            query = "SELECT predicted FROM (SELECT * FROM scored) WHERE case_id = ?"
            if is_in_doubt(cell, kind, format):
                with pytest.raises(sqlite3.OperationalError, match=r"in column .*export with --"):
                    db.execute(query, [at])
            else:
                assert db.execute(query, [at]).fetchone() == (label,), cell


def test_columns_that_share_a_reader_keep_their_own_cells(db):
    db.execute("CREATE TABLE cases (x0, x1)")
    db.execute("INSERT INTO cases VALUES ('$1', '$0'), ('$0', '$1'), ('$1', '(1)'), ('1%', '1%')")
    model = models.build(models.thresholds(2), [[0, 3], []], [1, 0], [0, 1])
    found = db.execute(to_sql(models.formatted(model, ColumnFormat())))
    assert [label for _, label in found] == [1, 0, 1, 0]


def test_text_that_is_not_utf8_is_no_alias(db):
    fill(db, [b"CAF\xe9", b"\xe0\x83\x89", "CAF\ufffd".encode(), "É".encode()])
    db.execute("UPDATE cases SET x = CAST(x AS TEXT)")
    names = "caf\ufffd", "é"
    model = models.ladder([Condition("x", "text", "=", (name,)) for name in names])
    found = db.execute(to_sql(models.formatted(model, ColumnFormat(categories=names))))
    assert [label for _, label in found] == [2, 2, 0, 1]


def test_a_number_that_sqlite_misreads_is_told_from_its_neighbours(db):
    cut = 506.984769
    near = [math.nextafter(cut, towards) for towards in (0, cut, math.inf)]
    fill(db, [f"{unit}{number!r}" for unit in ("", "$") for number in near])
    model = models.ladder([Condition("x", "number", "=", (number,)) for number in near])
    found = db.execute(to_sql(models.formatted(model, ColumnFormat())))
    assert [label for _, label in found] == [0, 1, 2] * 2


@pytest.mark.parametrize("kind", READ_PLAIN)
@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("seed", [3, 5, 6])
def test_a_condition_selects_the_cells_that_training_counted(db, kind, plain, seed):
    format = replace(FORMATS[seed], categories=(), plain=plain)
    cells = fill(db, spellings.cells(kind, 100, seed), DECLARED[seed % 4])
    if plain:
        unlisted = replace(format, missing=())
        cells = [it for it in cells if unlisted.read(it, kind) == READ_PLAIN[kind](it)]
        cells = fill(db, [*cells, *format.missing], DECLARED[seed % 4])
    missing, *named = spellings.telling_conditions(kind, format, cells)
    conditions = [missing, *named[:: len(named) // 4 + 1]]
    if kind == "text":
        conditions = [missing, *(it for it in named if it.matches(it.values[0], format))]
        conditions.append(replace(conditions[-1], operator="!="))
    elif kind != "items":
        conditions.append(replace(missing, operator="interval", high=2e9))
    for condition in conditions:
        where = condition_sql(condition, format=format)
        found = [cell for (cell,) in db.execute(f"SELECT x FROM cases WHERE 1 AND ({where})")]
        assert found == [cell for cell in cells if condition.matches(cell, format)], condition
        assert not db.execute(f"SELECT 1 FROM cases WHERE 0 AND {where}").fetchall()
