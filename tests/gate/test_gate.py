"""What passes the gate, and on which rows two versions are compared."""

import logging
import random
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import diskcarm
from diskcarm import GateError, InputError
from tests.gate.tables import people, towns, write_csv

PEOPLE = people(600)
QUICK = {"target": "y", "max_length": 3}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refit(tmp_path, caplog):
    """Fit a file with --no-worse. Give the old accuracy, the cases, and what they are called."""

    def run(rows, **options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "diskcarm"):
            diskcarm.fit(write_csv(tmp_path / "t.csv", rows), no_worse=True, **QUICK, **options)
        found = re.search(r"accuracy is .* is ([\d.]+)%, on (\d+) (.*)", caplog.text)
        return found and (float(found[1]), int(found[2]), found[3])

    return run


def sql(statement, path="t.db"):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def test_a_version_that_ranks_worse_fails_though_it_answers_the_same():
    dice = random.Random(0)
    rows = [
        {"risk": risk, "noise": dice.choice("ab"), "y": dice.random() < (0.3 if risk else 0.02)}
        for risk in dice.choices([0, 0, 0, 1], k=3_000)
    ]
    options = {"target": "y", "algorithm": "scorecard", "store": "s.db", "no_worse": True}
    first = diskcarm.fit(rows, **options)
    with pytest.raises(GateError, match=r"current: its AUC is 0\.5") as missed:
        diskcarm.fit(rows, columns="noise", **options)
    assert missed.value.model.evaluation.accuracy == first.evaluation.accuracy


def test_a_version_that_trails_by_chance_passes(refit):
    refit(PEOPLE)
    behind = 0
    for night in range(1, 7):
        old = refit(PEOPLE + people(20 * night, seed=1))[0]
        behind += diskcarm.load("t.db").evaluation.accuracy < old / 100 - 0.001
    assert behind


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [*people(1, seed=1), *rows],
        lambda rows: [*rows[:300], *people(1, seed=1), *rows[300:]],
        lambda rows: random.Random(0).sample(rows, len(rows)),
        lambda rows: rows * 2,
    ],
    ids=["on top", "midway", "shuffled", "doubled"],
)
def test_rows_that_moved_are_found_by_their_cells(refit, change):
    refit(PEOPLE)
    first = diskcarm.load("t.db").evaluation
    rows = change(PEOPLE)
    assert refit(rows) == (
        round(100 * first.accuracy, 2),
        first.cases * (len(rows) // 600),
        "cases that neither trained on",
    )
    second = refit(rows[::-1])
    assert second[0] < 85
    assert second[1] == diskcarm.load("t.db").evaluation.cases


def test_appended_rows_are_known_to_be_new(refit):
    refit(towns(500))
    assert refit(towns(700))[2] == "cases that neither trained on"
    assert refit(towns(700)[::-1])[2] == "held-out cases"


def test_a_file_may_have_a_key(refit):
    rows = [{"id": f"p{at}"} | row for at, row in enumerate(PEOPLE)]
    refit(rows, key="id")
    first = diskcarm.load("t.db")
    edited = [row | {"h": "changed"} for row in reversed(rows)]
    assert refit(edited, key="ID")[1:] == (first.evaluation.cases, "cases that neither trained on")
    assert first.provenance.key == ("id",)
    assert diskcarm.evaluate(rows, holdout=0.1, key="id", **QUICK).folds == first.evaluation.folds


def test_a_key_that_was_dealt_out_again_is_not_trusted(refit):
    def numbered(rows):
        return [{"id": at} | row for at, row in enumerate(rows)]

    refit(numbered(PEOPLE), key="id")
    accuracy = diskcarm.load("t.db").evaluation.accuracy
    assert refit(numbered(PEOPLE[::-1]), key="id")[0] == round(100 * accuracy, 2)


def test_rows_above_the_last_rowid_are_not_new_after_a_reload(tmp_path):
    diskcarm.fit(write_csv(tmp_path / "t.csv", PEOPLE), **QUICK)
    write_csv(tmp_path / "t.csv", people(300, seed=1) + PEOPLE)
    with pytest.raises(GateError, match=r"cannot be compared fairly.* --key"):
        diskcarm.fit("t.csv", no_worse=True, **QUICK)


@pytest.mark.parametrize("key", [None, "id"])
def test_a_comparison_on_a_handful_of_new_rows_is_pointed_out(tmp_path, refit, key):
    rows = [{"id": 2 * at} | row for at, row in enumerate(PEOPLE + people(60, seed=1))]
    diskcarm.fit(write_csv(tmp_path / "t.csv", rows[:600]), key=key, **QUICK)
    with pytest.warns(diskcarm.DiskcarmWarning, match="--no-worse can show little"):
        assert refit(rows, key=key)[1] < 20


def test_a_missed_gate_leaves_the_table_as_it_was(tmp_path):
    for rows in PEOPLE, PEOPLE[:200]:
        with pytest.raises(GateError):
            diskcarm.fit(write_csv(tmp_path / "t.csv", rows), gate="auc > 0.99", **QUICK)
        assert sql("SELECT count(*) FROM t") == [(600,)]
    assert sql("SELECT version, is_current FROM carm_models") == [(1, 0), (2, 0)]


SURE = [{"a": "x", "y": "a<=b"}, {"a": "z", "y": "(no)"}] * 100


@pytest.mark.parametrize(
    "gate",
    ["auc >= 1", "AUC>0.7", "accuracy > baseline", "recall(a<=b) >= 100%", "precision((no)) > .5"],
)
def test_a_gate_that_holds(gate):
    assert diskcarm.fit(SURE, target="y", gate=[gate, "rules <= 2"]).evaluation


@pytest.mark.parametrize(
    ("gate", "error", "message"),
    [
        ("auc > 1", GateError, "auc on .* is 1.0000, not above 1.0000"),
        ("balanced-accuracy < 60%", GateError, "is 100.00%, not below 60.00%"),
        ("baseline >= accuracy", GateError, "below its accuracy of 100.00%"),
        ("cases >= 1000", GateError, "below 1,000"),
        ("auc", InputError, "quote it for the shell"),
        ("auc = 0.7", InputError, "compare a figure"),
        ("auk >= 0.7", InputError, "did you mean 'auc'"),
        ("auc >= 70", InputError, "is a share"),
        ("rules <= 5%", InputError, "is a count"),
        ("recall >= 0.7", InputError, r"recall\(CLASS\)"),
        ("recall(maybe) >= 0.7", InputError, "no class 'maybe'"),
    ],
)
def test_a_gate_that_is_missed_or_mistyped(gate, error, message):
    with pytest.raises(error, match=message):
        diskcarm.fit(SURE, target="y", gate=gate)


def test_a_figure_that_cannot_be_measured_misses():
    rows = SURE + [{"a": "x", "y": "rare"}] * 20
    with pytest.raises(GateError, match=r"precision\(rare\) cannot be measured"):
        diskcarm.fit(rows, target="y", gate="precision(rare) < 0.5")


@pytest.mark.parametrize("make", [people, towns])
@pytest.mark.parametrize("holdout", [None, "20%"])
def test_training_rows_never_give_the_test_figure(tmp_path, make, holdout):
    rows = make(600)
    model = diskcarm.fit(write_csv(tmp_path / "t.csv", rows), holdout=holdout, **QUICK)
    sql("CREATE VIEW some AS SELECT * FROM t WHERE rowid % 3")
    sql("CREATE TABLE copy AS SELECT * FROM t")
    calls = [("t.csv", {}), ("t.db", {"table": "t"}), ("t.db", {"table": "some"})]
    calls += [("t.db", {"query": f"SELECT y, {', '.join(model.inputs)} FROM t LIMIT 50"})]
    calls += [("t.db", {"table": "copy"}), (rows[::-1], {})]
    if make is people:
        calls += [(rows[:30] + people(300, seed=1), {})]
    for source, options in calls:
        with pytest.warns(diskcarm.DiskcarmWarning, match="may have trained on"):
            result = diskcarm.evaluate(source, name="t", store="t.db", save=True, **options)
        assert result.method == "in-sample"
    figure = "SELECT test_accuracy, test_method, test_source, test_cases FROM carm_models"
    held = model.evaluation
    before = (held.accuracy, "holdout", held.source, held.cases) if held else (None,) * 4
    assert sql(figure) == [before]
    assert diskcarm.load("t.db").evaluation == held
    fresh = write_csv(tmp_path / "fresh.csv", make(200, seed=1))
    result = diskcarm.evaluate(fresh, name="t", store="t.db", save=True)
    assert sql(figure) == [(result.accuracy, "test", result.source, 200)]
    assert "fresh.csv" in result.source


@pytest.mark.parametrize(("make", "key"), [(people, ""), (towns, "PRIMARY KEY")])
def test_new_rows_of_the_training_table_are_a_test(make_db, make, key):
    rows = [(7 * at, *row.values()) for at, row in enumerate(make(700))]
    path = make_db(f"id INTEGER {key}, {', '.join(make(1)[0])}", rows)
    sql("CREATE TABLE later AS SELECT * FROM cases WHERE id >= 3500", path)
    sql("DELETE FROM cases WHERE id >= 3500", path)
    diskcarm.fit(path, table="cases", ignore="id", **QUICK)
    sql("INSERT INTO cases SELECT * FROM later", path)
    for first, method in (3_500, "test"), (3_000, "in-sample"):
        query = f"SELECT * FROM cases WHERE id >= {first}"
        result = diskcarm.evaluate(path, name="cases", query=query)
        assert (result.method, result.source) == (method, f"the query {query}")


def test_rows_that_cannot_be_checked_are_no_silent_test(tmp_path, monkeypatch):
    monkeypatch.setattr("diskcarm.evaluation.seen.TRAINING_KEPT", 20)
    rows = [row | {"idle": at % 2} for at, row in enumerate(people(600))]
    model = diskcarm.fit(write_csv(tmp_path / "t.csv", rows), target="y", max_rules=1)
    narrower = [{name: row[name] for name in "abcdefghy"} for row in rows[:400]]
    with pytest.warns(diskcarm.DiskcarmWarning, match="with 'idle' to know them by"):
        assert model.evaluate(narrower).method == "in-sample"
    few = [row | {"idle": 0} for row in people(60, seed=1)]
    with pytest.warns(diskcarm.DiskcarmWarning, match="too few rows to show"):
        assert diskcarm.evaluate(few, store="t.db", save=True).method == "test"


def test_no_worse_names_a_column_that_only_the_current_version_reads(tmp_path):
    diskcarm.fit(write_csv(tmp_path / "t.csv", people(300)), holdout="20%", **QUICK)
    rows = [{name: row[name] for name in "bcdefghy"} for row in people(300)]
    with pytest.raises(diskcarm.InputError, match="version 1, which reads 'a'"):
        diskcarm.fit(write_csv(tmp_path / "t.csv", rows), no_worse=True, **QUICK)


def test_a_growing_file_that_is_appended_every_night_is_still_known(tmp_path):
    rows = people(1_000)
    for size in range(600, 1_001, 100):
        diskcarm.import_file("t.db", write_csv(tmp_path / "t.csv", rows[:size]), append=True)
        model = diskcarm.fit("t.db", no_worse=True, **QUICK)
    assert model.evaluate(rows[:300]).method == "in-sample"
    assert model.evaluate(people(300, seed=1)).method == "test"


@pytest.mark.parametrize(("first_columns_vary", "needed"), [(True, 64), (False, 90)])
def test_a_wide_table_s_rows_are_known_by_few_columns_if_those_suffice(first_columns_vary, needed):
    random = np.random.default_rng(0)
    cells = random.choice(["a", "b"], (90, 400))
    if not first_columns_vary:
        cells[:64] = cells[0]
    rows = {f"c{at:02}": column.tolist() for at, column in enumerate(cells)}
    rows["y"] = random.choice(["p", "q"], 400).tolist()
    model = diskcarm.fit(rows, target="y", max_length=1)
    assert len(model.provenance.rows_seen.columns) == needed
    assert model.evaluate({name: some[:200] for name, some in rows.items()}).method == "in-sample"
