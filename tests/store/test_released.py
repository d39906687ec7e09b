"""What the first release stored opens whole, and gives the answers that it gave."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas
import pytest

import diskcarm
from diskcarm.store import migrate
from tests.store.models import query

FILES = Path(__file__).with_name("released")
TABLES = {"cba": "raw", "cmar": "raw", "scorecard": "raw", "prices": "prices"}


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.db")) as db:
        db.executescript((FILES / "store.sql").read_text("utf-8"))
    return path


def answers(path, name):
    return query(path, f"SELECT case_id, predicted, probability, rule_id FROM answers_{name}")


def predicted(source, **options):
    columns = list(diskcarm.predict(source, **options).columns.values())
    return list(zip(*(column.tolist() for column in columns[:4]), strict=True))


def test_migrating_changes_no_row_of_any_view(old):
    views = [name for (name,) in query(old, "SELECT name FROM sqlite_master WHERE type = 'view'")]
    selects = [
        f"SELECT {', '.join(f'[{name}]' for (name,) in columns)} FROM {view}"
        for view in views
        if (columns := query(old, "SELECT name FROM pragma_table_info(?)", view))
        # A test on the training rows no longer counts as a model's test figure.
        and (columns := [each for each in columns if each != ("test_accuracy",)])
    ]
    before = [query(old, select) for select in selects]
    diskcarm.models(old)
    assert query(old, "SELECT * FROM carm_schema_version") == [(migrate.REVISIONS[-1],)]
    assert [query(old, select) for select in selects] == before


@pytest.mark.parametrize(("name", "table"), TABLES.items())
def test_every_way_of_scoring_gives_the_old_answers(old, name, table):
    expected = answers(old, name)
    assert predicted(old, name=name) == expected
    model = diskcarm.load(old, name)
    assert [row[:2] for row in query(old, model.to_sql())] == [row[:2] for row in expected]
    names = [column for (column,) in query(old, "SELECT name FROM pragma_table_info(?)", table)]
    rows = [dict(zip(names, row, strict=True)) for row in query(old, f"SELECT * FROM {table}")]
    assert [model.predict(row) for row in rows] == [row[1] for row in expected]
    accuracy = 1 - model.training_errors / model.cases
    assert model.evaluate(old, table=table).accuracy == pytest.approx(accuracy)


@pytest.mark.parametrize("name", ["cba", "prices"])
def test_json_of_format_1_gives_them_too_and_after_a_new_export(old, tmp_path, name):
    (again := tmp_path / "again.json").write_text(diskcarm.load(FILES / f"{name}.json").to_json())
    for store in FILES / f"{name}.json", again:
        assert predicted(old, store=store, table=TABLES[name]) == answers(old, name)


def test_a_model_of_a_file_reads_that_file_and_its_frame_as_before(old):
    assert predicted(FILES / "prices.csv", store=old, name="prices") == answers(old, "prices")
    model = diskcarm.load(old, "prices")
    assert model.evaluate(FILES / "prices.csv").folds[0].correct == 120 - model.training_errors
    with closing(sqlite3.connect(old)) as db:
        frame = pandas.read_sql("SELECT * FROM prices", db)
    frame["member"] = frame["member"] == "True"
    assert "member" in model.inputs
    assert model.predict(frame).tolist() == [row[1] for row in answers(old, "prices")]


def test_a_read_only_store_opens_unchanged(old, monkeypatch):
    before = old.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(old.parent))
    assert predicted(old, name="cmar") == answers(old, "cmar")
    assert len(diskcarm.models(old)) == len(TABLES)
    assert old.read_bytes() == before


def test_a_check_needs_a_profile(old):
    with pytest.raises(diskcarm.InputError, match=r"no profile.*fit it again"):
        diskcarm.check(old, name="cba")
