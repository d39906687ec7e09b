"""A stored case_id leads back to its row."""

import json
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

import diskcarm
from diskcarm.values.cells import Cells
from diskcarm.writing import case_ids
from tests.keeping.conftest import HEADER, ROWS, sql, write
from tests.keeping.test_tables import FIT, PREDICT, refused

LATE = "SELECT * FROM t WHERE rowid > 100"


def ids(table="p"):
    return [case_id for (case_id,) in sql(f"SELECT case_id FROM {table} ORDER BY rowid")]


def added(run, *arguments):
    return json.loads(run(*arguments, "--new", "--json"))["rows"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("--query", LATE, "--into", "p"), "has no key"),
        (("--query", LATE, "--out", "p.csv"), "has no key"),
        (("--table", "v", "--into", "p"), "has no key"),
        (("--table", "v", "--where", "size > 9"), "has no key"),
        (("--key", "colour", "--into", "p"), "several rows have the colour 'blue'"),
        (("--query", "SELECT *, nullif(id, 13) k FROM t", "--key=k", "--into=p"), "have no k"),
        (("t.db", "--store", "t.db", "--into", "p"), "repeat in each file"),
        (("--where", '"sise" > 9'), "no such column: sise"),
        (("--where", "1) OR (1"), "syntax error"),
        (("--where", " "), "blank"),
        (("--new",), "--into"),
        (("--into", "t", "--new"), "not made by predict"),
    ],
)
def test_a_case_id_that_would_mislead_is_refused(run, arguments, complaint):
    sql(f"CREATE VIEW v AS {LATE}")
    assert complaint in refused(run, "predict", "t.db", *arguments)
    assert not Path("p.csv").exists()


@pytest.mark.parametrize(
    "rows",
    [
        ("--where", "t.rowid > 100 -- the latest"),
        ("--query", LATE.replace("*", "rowid, *")),
        ("--query", "SELECT rowid, * FROM t", "--where", "rowid > 100"),
    ],
)
def test_some_rows_keep_their_rowids(run, rows):
    run(*PREDICT, *rows)
    run("predict", "t.db", "--into", "whole")
    assert sql("SELECT * FROM p") == sql("SELECT * FROM whole WHERE case_id > 100")


def test_the_key_is_found_in_any_letter_case(run):
    sql("CREATE TABLE keyed (id INTEGER PRIMARY KEY, size, colour, sold)")
    sql("INSERT INTO keyed SELECT * FROM t")
    model = diskcarm.fit("t.db", table="keyed", target="sold", ignore="id")
    file = write("new.csv", ROWS[:3], ("ID", *HEADER[1:]))
    assert diskcarm.predict(file, name=model).columns["case_id"].tolist() == [10, 13, 16]


def test_several_files_are_numbered_as_one(run):
    files = write("a.csv", ROWS[:50]), write("b.csv", ROWS[50:])
    run("predict", *files, "--store", "t.db", "--into", "p")
    assert ids() == list(range(1, 121))
    row = diskcarm.explain(list(files), store="t.db", key=60).row
    assert (float(row["size"]), row["colour"]) == ROWS[59][1:3]


@pytest.mark.parametrize(
    ("declared", "key", "kind"),
    [
        ("INTEGER PRIMARY KEY", "id", "INTEGER"),
        ("BIGINT", "-id", "INTEGER"),
        ("TEXT", "'0' || id", "TEXT"),
        ("INTEGER", "iif(id > 99, 'x' || id, id)", "INTEGER"),
        ("", "iif(id % 2, id || '', id + 3)", "BLOB"),
        ("", "id / 7.0", "REAL"),
    ],
)
def test_case_id_keeps_its_keys_and_joins_by_an_index(run, declared, key, kind):
    sql(f"CREATE TABLE u (k {declared}, size, colour)")
    sql(f"INSERT INTO u SELECT {key}, size, colour FROM t")
    run(*PREDICT, "--table", "u", "--key", "k")
    assert repr(ids()) == repr([k for (k,) in sql("SELECT k FROM u")])
    assert sql("SELECT type FROM pragma_table_info('p')")[0] == (kind,)
    plan = sql("EXPLAIN QUERY PLAN SELECT * FROM u LEFT JOIN p ON case_id = k")[1][3]
    assert plan.startswith("SEARCH p USING IN")


def test_explain_tells_keys_that_are_one_number_apart():
    sql("CREATE TABLE u (k TEXT PRIMARY KEY, size, colour)")
    sql("INSERT INTO u VALUES ('1.1', 1, 'red'), ('1.10', 2, 'red')")
    assert diskcarm.explain("t.db", table="u", key="1.10").row["size"] == 2


@pytest.mark.parametrize("key", ["rowid", "id", "id,colour"])
def test_new_adds_just_the_rows_that_the_table_lacks(run, key):
    predict = *PREDICT, "--key", key
    assert added(run, *predict, "--where", "rowid > 10") == 110
    sql("INSERT INTO t SELECT id + 1000, size, colour, sold FROM t LIMIT 5")
    assert [added(run, *predict), added(run, *predict)] == [15, 0]
    sql("DELETE FROM p WHERE case_id = ?", ids()[50])
    sql("ALTER TABLE p ADD COLUMN note DEFAULT 'mine'")
    assert added(run, *predict) == 1
    run("predict", "t.db", "--key", key, "--into", "whole")
    assert sorted(sql("SELECT * FROM p")) == sorted(sql("SELECT *, 'mine' FROM whole"))
    assert "has been changed" in refused(run, *predict)


@pytest.mark.parametrize(
    ("kind", "options"), [("INTEGER", ""), ("TEXT COLLATE NOCASE", ""), ("TEXT", "WITHOUT ROWID")]
)
def test_new_finds_rows_anywhere_in_a_primary_key(run, kind, options):
    sql(f"CREATE TABLE u (k {kind} PRIMARY KEY, size, colour) {options}")
    predict = *PREDICT, "--table", "u"
    assert added(run, *predict) == 0
    for first in 0, 1:
        sql("INSERT INTO u SELECT id + ?, size, colour FROM t", first)
        assert added(run, *predict) == 120
    assert sorted(ids()) == sorted(k for (k,) in sql("SELECT k FROM u"))


def test_new_reads_no_row_that_has_a_prediction(run):
    """The condition fails on any old row."""
    run(*PREDICT)
    sql("INSERT INTO t (rowid, size) VALUES (500, 1), (-4, 1)")
    fails = "abs(-9223372036854775807 - (rowid BETWEEN 1 AND 120)) > 0"
    assert added(run, *PREDICT, "--where", fails) == 2


def test_new_keeps_to_the_same_rows_and_columns(run):
    run(*PREDICT, "--where", "rowid > 3")
    run(*PREDICT, "--new")
    sql("CREATE TABLE u AS SELECT * FROM t")
    for more, complaint in [
        (("--key", "id"), "for the key 'rowid', not 'id'"),
        (("--table", "u"), "for the table 't', not 'u'"),
        (("--probabilities",), "differ in 'probability_no'"),
    ]:
        assert complaint in refused(run, *PREDICT, "--new", *more)
    assert "--key" in refused(run, "predict", "t.csv", *PREDICT[2:], "--new")
    sql("DELETE FROM t WHERE rowid = 5")
    sql("VACUUM")
    assert "VACUUM" in refused(run, *PREDICT, "--new")


def test_new_rows_of_files_keep_their_keys_as_typed(run):
    def predict(*keys):
        file = write("new.csv", [(key, 1, "red") for key in keys], HEADER[:3])
        return "predict", file, "--store", "t.db", "--into", "p", "--key", "id"

    assert [added(run, *predict(1, 2)), added(run, *predict(2, 3))] == [2, 1]
    assert added(run, *predict(3, "1.10", "12E3", "01", "x")) == 4
    assert sorted(ids()) == ["01", "1", "1.10", "12E3", "2", "3", "x"]
    assert "several rows" in refused(run, *predict(8, 9, 9), "--new")


@pytest.mark.parametrize("again", [FIT, ("import", "t.db", "t.csv", "--replace")])
@pytest.mark.parametrize("source", ["t.db", "t.csv"])
def test_an_import_deletes_the_predictions_of_rows_that_it_moves(run, caplog, source, again):
    run("predict", source, "--into", "p")
    run("predict", source, "--into", "keyed", "--key", "id")
    write("t.csv", [ROWS[1], ROWS[0], (*ROWS[2][:3], "relabelled"), *ROWS[3:], (1, 1, "red", "no")])
    run(*again)
    assert ids() == list(range(3, 121))
    assert len(ids("keyed")) == 120
    assert "deleted 2 of the predictions in table 'p'" in caplog.text


def test_an_import_does_not_move_rows_from_under_the_user_s_notes(run):
    run(*PREDICT)
    sql("ALTER TABLE p ADD COLUMN note")
    write("t.csv", ROWS + ROWS[:1])
    run(*FIT)
    write("t.csv", ROWS[::-1])
    assert "holds changes of yours" in refused(run, *FIT)


@given(st.lists(st.sets(st.integers(-9, 9) | st.sampled_from([-(2**63), 2**63 - 1]), min_size=1)))
def test_runs_hold_only_ids_that_were_seen(jobs):
    runs, seen = [], set().union(*jobs)
    for job in jobs:
        blocks = filter(len, np.array_split(np.array(sorted(job)), 2))
        runs = case_ids.united(runs, case_ids.CaseIds.of(Cells.of(b.tolist()) for b in blocks).runs)
    for number in (*range(-10, 11), -(2**63), 2**63 - 1):
        inside, outside = (
            any(first <= number <= last for first, last in ranges)
            for ranges in (runs, case_ids.between(runs))
        )
        assert inside != outside
        assert number in seen or outside


def test_rows_of_postgresql(run, postgres_url):
    engine = sa.create_engine(postgres_url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE t (id int, size real, colour text, sold text)")
        connection.exec_driver_sql("INSERT INTO t VALUES (%s, %s, %s, %s)", ROWS)
        try:
            predict = "predict", postgres_url, "--store", "t.db", "--into", "p"
            assert "has no key" in refused(run, *predict)
            run(*predict, "--key", "id", "--where", "colour LIKE 'r%' AND id::text != ':x'")
            assert ids() == [row[0] for row in ROWS if row[2] == "red"]
            assert len(ids()) + added(run, *predict, "--key", "id") == len(ids()) == 120
        finally:
            connection.exec_driver_sql("DROP TABLE t")


@pytest.mark.parametrize(("spelling", "stored"), [("1.{}", str), ("${}", str), ("{}", int)])
@pytest.mark.parametrize("source", ["k.csv", "k.db"])
def test_the_table_of_a_fit_keeps_its_key_as_typed(spelling, stored, source):
    rows = [(spelling.format(at), *row[1:]) for at, row in enumerate(ROWS)]
    diskcarm.fit(write("k.csv", rows), target="sold", key="ID")
    diskcarm.predict(source, into="p")
    joined = sql("SELECT id FROM k JOIN p ON id = case_id ORDER BY k.rowid", db="k.db")
    assert joined == [(stored(row[0]),) for row in rows]
