import math
import random
import sqlite3

import pytest

from diskcarm.errors import InputError
from diskcarm.export.predicates import condition_sql
from diskcarm.model import Condition
from diskcarm.sqlite.connect import quote
from tests.export.cells import CELLS, DATES, conditions


def check(cells, tests, declared=""):
    """Each condition selects the cells that it matches, as SQLite has stored them."""
    db = sqlite3.connect(":memory:")
    column = quote(tests[0].column)
    db.execute(f"CREATE TABLE t ({column} {declared})")
    db.executemany("INSERT INTO t VALUES (?)", [(cell,) for cell in cells])
    stored = [cell for (cell,) in db.execute("SELECT * FROM t")]
    for condition in tests:
        rows = db.execute(f"SELECT * FROM t WHERE 1 AND {condition_sql(condition)} AND 1")
        assert [cell for (cell,) in rows] == list(filter(condition.matches, stored)), condition
        assert not db.execute(f"SELECT 1 FROM t WHERE 0 AND {condition_sql(condition)}").fetchall()
    db.close()


@pytest.mark.parametrize("kind", ["text", "number", "date", "items"])
@pytest.mark.parametrize(
    "declared", ["", "TEXT", "REAL", "INTEGER", "TEXT COLLATE NOCASE", "COLLATE RTRIM"]
)
def test_every_awkward_cell(kind, declared):
    check(CELLS, conditions("x", kind), declared)


@pytest.mark.parametrize("column", ["value", "list", "type", "true", 'a`b"c', "load [MW]", "?"])
def test_awkward_names(column):
    for kind in ("text", "number", "date", "items"):
        check(CELLS, conditions(column, kind)[:4])


def test_values_on_a_cut_stored_and_as_text():
    rng = random.Random(1)
    cuts = [round(rng.uniform(0, 1000), 6) for _ in range(20_000)]
    db = sqlite3.connect(":memory:")
    misread = [cut for cut in cuts if db.execute(f"SELECT {cut!r}").fetchone() != (cut,)]
    db.close()
    for cut in misread + cuts[:100] + [rng.random() * 10.0**power for power in range(-320, 308, 5)]:
        cells = [cut, repr(cut), math.nextafter(cut, 0), math.nextafter(cut, math.inf)]
        sides = [{"low": cut}, {"high": cut}]
        check(cells, [Condition("x", "number", "interval", **side) for side in sides])


def test_random_text_that_is_nearly_a_number():
    rng = random.Random(2)
    cells = ["".join(rng.choices("0179.eE+- \t", k=rng.randint(1, 6))) for _ in range(5000)]
    tests = [Condition("x", "number", "missing"), Condition("x", "number", "interval", high=7.0)]
    check(cells, tests)


def test_random_text_that_is_nearly_a_date():
    rng = random.Random(3)
    cells = []
    for text in rng.choices(DATES, k=5000):
        at = rng.randint(0, len(text))
        cells.append(text[:at] + rng.choice([*"01249:.-+TZ ", ""]) + text[at + rng.randint(0, 1) :])
    check(cells, conditions("x", "date"))


def test_ordinary_conditions_are_readable():
    assert condition_sql(Condition("a", "text", "=", ("x",))) == "`a` COLLATE BINARY = 'x'"
    interval = condition_sql(Condition("a", "number", "interval", low=0.1, high=30.0))
    assert interval.startswith("CAST(`a` AS REAL) > 0.1 AND CAST(`a` AS REAL) <= 30 AND (")


def test_unknown_dialect():
    with pytest.raises(InputError, match="did you mean 'sqlite'"):
        condition_sql(Condition("a", "text", "missing"), "sqlite3")
