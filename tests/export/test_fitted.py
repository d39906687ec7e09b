"""The exports of models that were really fitted, against what training counted."""

import json
import random
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest

import diskcarm
from diskcarm.classifiers.kinds import decision_of
from diskcarm.export.json_format import from_json, to_json
from diskcarm.export.pmml import to_pmml
from diskcarm.export.predicates import condition_sql
from diskcarm.export.report_data import report_data
from diskcarm.export.sql import to_sql
from tests.export import models

NAMES = ["id", "price", "kind", "day", "tags", "y"]
COLUMNS = "id INTEGER PRIMARY KEY, price, kind TEXT COLLATE NOCASE, day, tags, y"


def dirty_rows():
    rng = random.Random(0)
    for key in range(1500):
        price, month = rng.randrange(100) / 4, rng.randint(1, 9)
        kind, tags = rng.choice(["a", "A", "it's", None]), rng.sample(["x", "y", 7, "z"], 2)
        score = (price > 12) + (kind == "A") + (month > 6) + (7 in tags) + rng.gauss(0, 0.3)
        price = rng.choices([price, f" {price}", "n/a", None], [10, 5, 1, 1])[0]
        day = f"2024-0{month}-1{rng.randrange(9)}" + rng.choice(["", "T10:00:00.5+02:00"])
        yield key * 2, price, kind, day, json.dumps(tags), min(3, max(1, round(score)))


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
def test_sql_and_json(make_db, algorithm):
    rows = list(dirty_rows())
    path = make_db(COLUMNS, rows)
    model = diskcarm.fit(path, table="cases", target="y", algorithm=algorithm, items=["tags"])
    assert model.inputs == ("day", "kind", "price", "tags")
    with closing(sqlite3.connect(path)) as db:
        scored = db.execute(to_sql(from_json(to_json(model)))).fetchall()
        for rule in model.describe(model.classifier.rules[:-1]):
            where = " AND ".join(map(condition_sql, rule.conditions))
            assert (
                db.execute(f"SELECT count(*) FROM cases WHERE {where}").fetchone()[0] == rule.cases
            )
    named = [dict(zip(NAMES, row, strict=True)) for row in rows]
    assert scored == [(row["id"], models.predict(model, row)) for row in named]
    assert [label for _, label in scored] == model.predict(path, table="cases").tolist()
    errors = sum(label != row["y"] for (_, label), row in zip(scored, named, strict=True))
    assert errors == model.training_errors
    if algorithm == "cba":
        accuracy = report_data(model, None)["growth"]["accuracy"][-1]
        assert accuracy == pytest.approx(1 - errors / len(rows), abs=1e-6)


def test_pmml(make_db, pypmml):
    rows = list(dirty_rows())
    model = diskcarm.fit(make_db(COLUMNS, rows), table="cases", target="y", ignore=["tags"])
    scorer = pypmml.Model.fromString(to_pmml(model))
    for row in rows[:200]:
        named = dict(zip(NAMES, row, strict=True))
        answer = scorer.predict({column: named[column] for column in model.inputs})
        assert answer["predicted_y"] == model.predict(named)
    rules = ElementTree.fromstring(to_pmml(model)).findall(".//{*}SimpleRule")
    written = [
        [float(s.get("probability")) for s in r.findall("{*}ScoreDistribution")] for r in rules
    ]
    assert written == decision_of(model).by_rule(np.arange(len(written))).tolist()


def test_a_long_list_tests_each_condition_once(make_db):
    """Values that differ only in case, or that cannot be printed, make no names."""
    kinds = [f"{start}{at}" for start in ("k", "K", "`\r") for at in range(40)]
    rows = [(kind, at % 7) for at, kind in enumerate(kinds) for _ in range(3)]
    path = make_db("kind, y", [*rows, *[("other", 7)] * 9])
    sql = diskcarm.fit(path, target="y").to_sql()
    assert "WHEN `kind = other` THEN 7" in sql
    with closing(sqlite3.connect(path)) as db:
        assert [label for _, label in db.execute(sql)] == [y for _, y in rows] + [7] * 9
