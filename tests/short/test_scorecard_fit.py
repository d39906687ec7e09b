import sqlite3
from contextlib import closing

import numpy as np
import pytest

import diskcarm
from diskcarm.classifiers.scorecard import build, search
from tests.short.tables import check_figures, essence, listed, mixed, shuffled


def scorecard(source, **options):
    return diskcarm.fit(source, target="y", algorithm="scorecard", **options)


def conditions(model):
    return [condition for rule in listed(model) for condition in rule.conditions]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("sampled", [300, 10_000])
def test_figures_are_exact_and_order_changes_nothing(classes, sampled, monkeypatch):
    monkeypatch.setattr(build, "sample_size", lambda *_: sampled)
    frame = mixed(900, classes=classes)
    model = scorecard(frame, max_rules=8, threads=1)
    check_figures(model, frame)
    assert 3 <= model.rules_mined <= 8
    assert all(rule.label == max(rule.points, key=rule.points.get) for rule in listed(model)[:-1])
    again = scorecard(shuffled(frame), max_rules=8, threads=3, block_rows=100)
    assert essence(again) == essence(model)


def test_every_kind_of_column_is_used_and_cuts_are_the_thresholds_in_use():
    frame = mixed(1_500)
    model = scorecard(frame)
    assert {"x", "z", "colour", "day", "tags"} <= set(model.inputs)
    assert {it.operator for it in conditions(model) if it.column == "tags"} == {"contains"}
    for column in model.columns:
        own = [it for it in conditions(model) if it.column == column.name]
        assert set(column.cuts) == {end for it in own for end in (it.low, it.high)} - {None}
    [x] = [column for column in model.columns if column.name == "x"]
    assert (
        np.sum(x.bins, axis=1).tolist() == np.bincount(np.searchsorted(x.cuts, frame["x"])).tolist()
    )


def test_missing_is_a_condition_unless_skipped():
    frame = {"a": [*"abcdefgh", None] * 20, "y": [*"nnnnnnnny"] * 20}
    assert "a is missing" in map(str, conditions(scorecard(frame)))
    assert "a is missing" not in map(str, conditions(scorecard(frame, missing="skip")))


def test_options_hold():
    frame = mixed(900)
    model = scorecard(frame, max_rules=8, max_length=1, ignore="colour")
    assert model.mined.length.max() == 1
    assert "colour" not in model.inputs
    later = scorecard(mixed(900, seed=1), max_rules=8, cuts_from=model)
    assert any(column.cuts for column in later.columns)
    for old, new in zip(model.columns, later.columns, strict=True):
        assert set(new.cuts) <= set(old.cuts)


def test_a_sharp_boundary_between_quantiles_is_found_and_called_a_giveaway():
    x = np.arange(5_000) / 10
    model = scorecard({"x": x.tolist(), "same": ["a"] * 5_000, "y": (x > 123.45).tolist()})
    assert model.training_errors == 0
    assert "given away by 'x'" in model.warnings[0]
    assert {column.name: column.left_out for column in model.columns}["same"] == "constant"


def test_class_weights_rescue_a_class_that_is_never_predicted():
    frame = {"a": ["x"] * 100 + ["z"] * 900, "y": ["yes"] * 30 + ["no"] * 970}
    assert any("never predicted" in it and "'yes'" in it for it in scorecard(frame).warnings)
    for weight in "balanced", "yes=10":
        assert scorecard(frame, class_weight=weight).training_errors == 70


@pytest.mark.parametrize("column", [["same"] * 20, [None] * 20, [f"id{at}" for at in range(20)]])
def test_with_nothing_to_learn_the_base_points_answer(column):
    frame = {"a": column, "y": ["no"] * 8 + ["yes"] * 12}
    model = scorecard(frame)
    check_figures(model, frame)
    assert (model.rules_mined, model.default_class) == (0, "yes")
    assert "no rule helped" in model.warnings[0]


@pytest.mark.parametrize("algorithm", ["scorecard", "cba", "cmar"])
def test_a_short_model_survives_the_store_and_agrees_with_its_sql(algorithm, make_db):
    frame = mixed(600, classes=3)
    path = make_db(", ".join(frame), zip(*frame.values(), strict=True))
    model = diskcarm.fit(path, target="y", algorithm=algorithm, max_rules=8)
    loaded = diskcarm.load(path)
    assert essence(loaded) == essence(model)
    with closing(sqlite3.connect(path)) as db:
        answers = [label for _, label in sorted(db.execute(loaded.to_sql()))]
        for where, cases in db.execute("SELECT where_sql, cases FROM carm_classifier").fetchall():
            assert db.execute(f"SELECT count(*) FROM cases WHERE {where}").fetchone() == (cases,)
    assert np.count_nonzero(np.array(answers) != frame["y"]) == model.training_errors
    tested = diskcarm.evaluate(path, target="y", algorithm=algorithm, max_rules=8, folds=2)
    assert tested.accuracy > 0.6


@pytest.mark.parametrize("rows", [60, 3_000])
def test_a_clear_cut_table_gets_only_the_rules_that_it_needs(rows):
    random = np.random.default_rng(0)
    amount, kind = random.normal(size=rows), random.choice(list("pqr"), rows)
    table = {"amount": amount.tolist(), "kind": kind.tolist()}
    for concept in amount > 0.3, kind == "q":
        model = scorecard(table | {"y": concept.astype(int).tolist()})
        assert model.training_errors == 0
        assert len(model.rules) == 2  # with the base points


def test_a_small_table_fitted_without_error_keeps_its_spare_rules(monkeypatch):
    random = np.random.default_rng(0)
    labels = np.arange(150) % 5
    table = {
        f"x{at}": (random.normal(size=150) + 7 * (labels == at % 5)).tolist() for at in range(15)
    }
    table["y"] = labels.tolist()
    model = scorecard(table)
    monkeypatch.setattr(search, "FEW_RULES", 25)
    lean = scorecard(table)
    assert model.training_errors == lean.training_errors == 0
    assert len(model.rules) > len(lean.rules)


def test_noisy_classes_do_not_place_the_thresholds_of_a_small_table():
    random = np.random.default_rng(0)
    amount = random.permutation(640)
    labels = (amount + random.normal(0, 60, 640) > 333).astype(int)
    model = scorecard({"amount": amount.tolist(), "y": labels.tolist()})
    bounds = {bound for test in conditions(model) for bound in (test.low, test.high)} - {None}
    assert bounds
    assert all(bound % 10 == 9.5 for bound in bounds)  # 64 bins of ten values
