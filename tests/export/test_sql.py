import math
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from diskcarm.errors import InputError
from diskcarm.export.sql import to_sql
from diskcarm.model import Column, Condition
from diskcarm.model.provenance import Provenance
from diskcarm.sqlite.connect import quote
from diskcarm.values.formats import ColumnFormat
from tests.export import cells, models
from tests.export.models import ALGORITHMS, COLUMNS

IS_X = models.build([Condition("a", "text", "=", ("x",))], [[0], []], [1, 0], ["no", "yes"])


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


def fill(db, columns, rows, declared=""):
    db.execute(f"CREATE TABLE cases ({', '.join(f'{quote(c)} {declared}' for c in columns)})")
    db.executemany(f"INSERT INTO cases VALUES ({','.join('?' * len(columns))})", rows)
    return [dict(zip(columns, row, strict=True)) for row in db.execute("SELECT * FROM cases")]


def check(db, model, rows):
    expected = [(at, models.predict(model, row)) for at, row in enumerate(rows, 1)]
    assert repr(db.execute(to_sql(model)).fetchall()) == repr(expected)  # types too


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("declared", ["", "REAL", "TEXT COLLATE NOCASE"])
def test_random_models_on_dirty_rows(db, algorithm, declared):
    rows = fill(db, COLUMNS, models.awkward_rows(1, 200), declared)
    conditions = models.awkward_conditions()
    for seed, rules in enumerate([0, 1, 5, 30, 100]):
        check(db, models.random_model(seed, algorithm, conditions, rules), rows)


@pytest.mark.parametrize("kind", ["text", "number", "date", "items"])
def test_each_condition_on_each_cell(db, kind):
    rows = fill(db, ["x"], [[cell] for cell in cells.CELLS])
    for condition in cells.conditions("x", kind):
        check(db, models.build([condition], [[0], []], [1, 0], [0, 1]), rows)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "classes", [[7], [-1, 2.0, 506.984769, 1e18, math.inf, "7", "it's", "a\0\r\nb"]]
)
def test_classes_keep_their_types(db, algorithm, classes):
    rows = fill(db, COLUMNS, models.awkward_rows(2, 100))
    check(db, models.random_model(0, algorithm, models.awkward_conditions(), 60, classes), rows)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("columns", "classes"), [(1500, 500), (100, 2)])
def test_large_models_stay_within_limits(db, algorithm, columns, classes):
    rng = random.Random(0)
    names = [f"x{column}" for column in range(columns)]
    rows = fill(db, names, [rng.choices([0, 1], k=columns) for _ in range(5)])
    conditions = models.thresholds(columns)
    model = models.random_model(0, algorithm, conditions, 5000, range(classes), (4, 10))
    check(db, model, rows)
    db.execute(models.create_view_sql(model, "scored"))
    assert db.execute("SELECT count(predicted) FROM (SELECT * FROM scored)").fetchone() == (5,)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_reader_leaves_the_parser_room_to_nest_the_query(db, algorithm):
    fill(db, COLUMNS, [["$1", '["A"]', "A", "1 Jan 2024"]])
    model = models.random_model(0, algorithm, models.awkward_conditions(), 200)
    query = to_sql(models.formatted(model, ColumnFormat(("-9", "99"), categories=("a", "é"))))
    db.execute(f"CREATE VIEW scored AS SELECT * FROM (SELECT * FROM ({query}))")
    assert len(db.execute("SELECT * FROM scored").fetchall()) == 1


def test_each_cell_is_read_once(db):
    reads = []
    db.create_function("spy", 1, lambda cell: reads.append(cell) or cell)
    fill(db, ["x"], [[1]])
    db.execute("CREATE VIEW spied AS SELECT spy(x) AS x0, 0 AS x1 FROM cases")
    for algorithm in ALGORITHMS:
        model = models.random_model(0, algorithm, models.thresholds(2), 200)
        reads.clear()
        db.execute(to_sql(model, table="spied", rowid=False)).fetchall()
        assert len(reads) <= 2  # its type and its value


def test_case_id(db):
    db.execute("CREATE TABLE cases (a, b, rowid)")
    db.execute("INSERT INTO cases (_rowid_, a, b, rowid) VALUES (5, 'x', x'ff', 9)")
    db.execute("CREATE VIEW seen AS SELECT a FROM cases")

    def case_id(model, **options):
        ((found, predicted),) = db.execute(to_sql(model, **options))
        assert predicted == "yes"
        return found

    model = replace(IS_X, columns=(*IS_X.columns, Column("rowid", None)))
    assert case_id(model) == 5
    assert case_id(model, key="rowid") == 9
    assert case_id(replace(model, provenance=Provenance("cases", key=("a",)))) == "x"
    assert case_id(replace(model, provenance=Provenance("cases", key=("a",))), key=()) == 5
    assert (
        case_id(replace(model, provenance=Provenance("cases", key=("a", "rowid", "b"))))
        == """["x",9,"x'ff'"]"""
    )
    assert case_id(model, table="seen", rowid=False) == 1
    assert case_id(replace(model, provenance=Provenance(query="SELECT a FROM cases; "))) == 1
    for ending in "-- all", "; -- it's all", "; /* open", "AS `it's;--`;\n", "AS [--];":
        assert (
            case_id(replace(model, provenance=Provenance(query=f"SELECT a FROM cases {ending}")))
            == 1
        )


def test_a_view_finds_one_case_by_its_key(db):
    db.execute("CREATE TABLE cases (id INTEGER PRIMARY KEY, a)")
    db.execute(models.create_view_sql(IS_X, "odd `name`", key="id"))
    plan = db.execute("EXPLAIN QUERY PLAN SELECT * FROM `odd ``name``` WHERE case_id = 1")
    assert "USING INTEGER PRIMARY KEY" in str(plan.fetchall())


def test_a_missing_column_is_an_error(db):
    db.execute("CREATE TABLE cases (b)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        db.execute(to_sql(IS_X))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classifier": None}, "no classifier"),
        ({"provenance": Provenance()}, "--table"),
        ({"provenance": Provenance("\0")}, "NUL"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        to_sql(replace(IS_X, **changes))


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_values_send_no_control_characters_to_a_terminal(dialect):
    texts = ["\x1b[2J", "a\rb", "\x7f\x9b", "\u202eabc"]
    conditions = [Condition("a", "text", "=", (text,)) for text in texts]
    query = to_sql(models.random_model(0, "cba", conditions, 20), dialect=dialect)
    assert not set("\x1b\r\x7f\x9b\u202e") & set(query)
