import random
from dataclasses import replace

import pytest

from diskcarm.errors import InputError
from diskcarm.export.postgresql import name
from diskcarm.export.predicates import condition_sql
from diskcarm.export.sql import to_sql
from diskcarm.model import Condition
from diskcarm.model.provenance import Provenance
from diskcarm.values import as_category
from diskcarm.values.formats import LITERAL, READ_PLAIN, ColumnFormat
from diskcarm.values.objects import to_cell
from tests.export import cells, models, spellings
from tests.export.models import ALGORITHMS, COLUMNS


@pytest.fixture
def db(postgres_url):
    """A transaction that is never committed."""
    psycopg = pytest.importorskip("psycopg")
    connection = psycopg.connect(postgres_url.replace("+psycopg", ""))
    connection.execute("CREATE SCHEMA export; SET search_path = export")
    connection.execute("SET datestyle = 'SQL, DMY'; SET timezone = 'Europe/Amsterdam'")
    yield connection
    connection.close()


def is_text(cell):
    return cell is None or (isinstance(cell, str) and "\0" not in cell)


def fill(db, columns, rows, declared="text"):
    listed = ", ".join(f"{name(column)} {declared}" for column in columns)
    db.execute(f"CREATE TABLE cases (id int, {listed})")
    with db.cursor().copy("COPY cases FROM STDIN") as copy:
        for at, row in enumerate(rows):
            copy.write_row([at, *row])
    return [dict(zip(columns, row, strict=True)) for row in rows]


def check(db, model, rows):
    expected = [(at, models.predict(model, row)) for at, row in enumerate(rows)]
    assert repr(db.execute(to_sql(model, dialect="postgresql", key="id")).fetchall()) == repr(
        expected
    )


def check_conditions(db, conditions, meanings, format=LITERAL):
    for condition in conditions:
        where = condition_sql(condition, "postgresql", format)
        found = [meanings[at] for (at,) in db.execute(f"SELECT id FROM cases WHERE {where}")]
        assert found == [cell for cell in meanings if condition.matches(cell, format)], condition


@pytest.mark.parametrize("kind", ["text", "number", "date", "items"])
def test_awkward_text(db, kind):
    texts = [*filter(is_text, cells.CELLS), "1e123456", "-1e-123456", "0e999999", "2e-324"]
    texts.append("[" * 12 + "]" * 11 + ', "a"]')
    texts += ['["\\ud800", "\\ud83d\\ude00", "a"]', "[S]", '[{"k": [1, {}]}, "a"]', '[{1: 2}, "a"]']
    fill(db, ["value"], [[text] for text in texts])
    check_conditions(db, cells.conditions("value", kind), texts)


@pytest.mark.parametrize(
    ("kind", "pool", "alphabet"),
    [("date", cells.DATES, "01249:.-+TZ "), ("items", cells.LISTS, '[]{},:"\\07 aV')],
)
def test_random_text_that_is_nearly_right(db, kind, pool, alphabet):
    rng = random.Random(0)
    texts = []
    for text in rng.choices(pool, k=1500):
        at = rng.randint(0, len(text))
        texts.append(text[:at] + rng.choice([*alphabet, ""]) + text[at + rng.randint(0, 1) :])
    fill(db, ["x"], [[text] for text in texts])
    check_conditions(db, cells.conditions("x", kind)[:4], texts)


@pytest.mark.parametrize("kind", READ_PLAIN)
@pytest.mark.parametrize("seed", [1, 3, 4, 5, 6])
def test_each_cell_is_read_as_the_format_does_or_stops(db, kind, seed):
    format = spellings.FORMATS[seed]
    texts = list(filter(is_text, [spellings.HALFWAY, *spellings.cells(kind, 400, seed)]))
    doubtful = [text for text in texts if spellings.is_in_doubt(text, kind, format)]
    sure = [text for text in texts if text not in doubtful]
    fill(db, ["x"], [[text] for text in sure + doubtful])
    conditions = spellings.telling_conditions(kind, format, sure)
    model = models.formatted(models.ladder(conditions), format)
    db.execute(models.create_view_sql(model, "scored", dialect="postgresql", key="id"))
    found = db.execute(f"SELECT predicted FROM scored WHERE case_id < {len(sure)}")
    wanted = zip(sure, spellings.expected(conditions, format, sure), strict=True)
    assert [(text, label) for text, (label,) in zip(sure, found, strict=True)] == list(wanted)
    for at in range(len(sure), len(texts))[::8]:
        with pytest.raises(Exception, match=r'in column "x" .* export with --'), db.transaction():
            db.execute(f"SELECT predicted FROM scored WHERE case_id = {at}")


FLOATS = ["1.5", "0.1", "7.00", "1e19", "1e-7", "1.234", "NaN", "-Infinity", "9007199254740993"]
TYPED = {
    "bigint": ["7", "-3", "9007199254740993"],
    "real": FLOATS,
    "float8": [*FLOATS, "506.984769", "9223372036854775808"],
    "numeric": FLOATS,
    "boolean": ["true", "false"],
    "varchar(9)": ["7", " ", "a ", "true"],
    "char(3)": ["7", "", "a"],
    "date": ["2024-03-01", "1000-01-01"],
    "timestamp": ["2024-03-01", "2024-03-01 00:00:00.75", "2024-03-01 00:00:01"],
    "timestamptz": ["2024-03-01 01:00+01", "2024-03-01 00:00-01", "1800-03-01 01:00Z"],
    "time": ["12:30", "12:30:00.5"],
    "interval": ["7 seconds", "2 days 00:00:01.5", "2 years 1 month"],
    "uuid": ["12345678-1234-1234-1234-123456789abc"],
    "json": ['["a", 7]', '{"a b": 1}', '"a"', "7", "null", "true", '"7"', "7.0", "1.234", '"[7]"'],
    "jsonb": ['["a",7]', "[]", '"a"'],
    "text[]": ["{a,7}", "{}"],
    "int[]": ["{7,NULL}"],
    "bytea": ["a"],
}


@pytest.mark.parametrize("declared", TYPED)
def test_columns_of_each_type_mean_what_they_do_in_training(db, declared):
    fill(db, ["x"], [[text] for text in [*TYPED[declared], None]], declared)
    db.execute("SET datestyle = ISO")
    stored = [to_cell(value) for (value,) in db.execute("SELECT x FROM cases")]
    db.execute("SET datestyle = SQL")
    named = [Condition("x", "text", "=", (as_category(c),)) for c in stored if as_category(c)]
    check_conditions(db, [*named, Condition("x", "text", "missing")], stored)
    for kind in ("number", "date", "items"):
        check_conditions(db, cells.conditions("x", kind)[:16], stored)
    format = ColumnFormat(("7",), decimal=",", categories=("True", "A", "1.50"))
    for kind in READ_PLAIN:
        conditions = spellings.telling_conditions(kind, format, stored)
        check_conditions(db, conditions[:4], stored, format)


def test_json_that_python_would_respell_stops_the_query(db):
    fill(db, ["x"], [['{"a": 1.50}']], "jsonb")
    with pytest.raises(Exception, match="cast the column to text"):
        check_conditions(db, [Condition("x", "text", "=", ('{"a":1.5}',))], [None])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("classes", [["a", "it's", "\\"], [3, 7], [0.1, 2.0]])
def test_random_models_on_dirty_rows(db, algorithm, classes):
    rows = fill(db, COLUMNS, models.awkward_rows(1, 100, allowed=is_text))
    conditions = models.awkward_conditions()
    for seed, rules in enumerate([0, 5, 60]):
        check(db, models.random_model(seed, algorithm, conditions, rules, classes), rows)


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
def test_large_models_stay_within_limits(db, algorithm):
    rng = random.Random(0)
    names = [f"x{column}" for column in range(1500)]
    rows = fill(db, names, [rng.choices([0, 1], k=1500) for _ in range(3)], "int2")
    conditions = models.thresholds(1500)
    check(db, models.random_model(0, algorithm, conditions, 5000, range(500), (4, 10)), rows)


def test_a_long_classifier_is_not_compiled(db):
    fill(db, ["x0", "x1"], [[0, 1]] * 5000, "int")
    db.execute("ANALYZE cases")
    for algorithm in ALGORITHMS:
        model = models.random_model(0, algorithm, models.thresholds(2), 5000)
        assert "JIT" not in str(
            db.execute(f"EXPLAIN {to_sql(model, dialect='postgresql')}").fetchall()
        )


def test_views_keys_and_queries(db):
    fill(db, ["x0"], [["1"]])
    model = models.build(models.thresholds(1), [[0], []], [1, 0], [0, "yes"])
    db.execute(
        models.create_view_sql(
            replace(model, provenance=Provenance("cases", key=("id", "x0"))),
            'a "b"',
            dialect="postgresql",
        )
    )
    assert db.execute('SELECT * FROM "a ""b"""').fetchall() == [('[0,"1"]', "yes")]
    constant = replace(model, provenance=Provenance(query="SELECT 'n/a'::text AS x0"))
    assert db.execute(to_sql(model, dialect="postgresql", table="export.cases")).rowcount == 1
    assert db.execute(to_sql(constant, dialect="postgresql")).fetchall() == [(1, "0")]


def test_a_class_with_a_nul_is_refused():
    model = models.build([Condition("a", "text", "missing")], [[0], []], [1, 0], ["a", "\0"])
    with pytest.raises(InputError, match="NUL"):
        to_sql(model, dialect="postgresql")
