"""Folds, holdouts, the figures of a test, and the quality gate."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diskcarm
from diskcarm import GateError, InputError
from diskcarm.cases.snapshot import scan
from diskcarm.cases.splits import GROUPS, Holdout
from diskcarm.classifiers.kinds import decision_of
from diskcarm.evaluation import auc
from diskcarm.options.settings import Resources, Settings
from diskcarm.progress import Meter
from diskcarm.sources.frames import frame_source
from diskcarm.store.store import Store
from diskcarm.values.cells import Cells
from tests.engine.tables import RESOURCES, SEEDS, random_table, repeated


def folds_of(y, folds, seed, **resources):
    source = frame_source({"y": y})
    with scan(source, "y", Settings.of(), Resources.of(**resources), Meter()) as table:
        table.deal_folds(folds, seed)
        scratch = table.executor.runner.scratch
        return [int(it) for block, _ in scratch.cursor(GROUPS) for it in scratch.get(GROUPS, block)]


def spread(groups, folds):
    counts = Counter(groups)
    return np.ptp([counts[fold] for fold in range(folds)])


@given(SEEDS, st.sampled_from([2, 3, 10, 255]), RESOURCES)
def test_folds_are_even_within_each_class_and_overall(seed, folds, resources):
    y = random_table(seed, kinds="k")["y"]
    groups = folds_of(y, folds, 0, **resources)
    assert groups == folds_of(y, folds, 0)
    cases = [(group, label) for group, label in zip(groups, y, strict=True) if label is not None]
    assert spread([group for group, _ in cases], folds) <= 1
    for label in set(y) - {None}:
        assert spread([group for group, of in cases if of == label], folds) <= 1


def test_folds_follow_the_seed_and_no_period_of_the_rows():
    y = ["no", "yes"] * 70_000
    groups = np.array(folds_of(y, 10, 0, threads=1))
    assert groups.tolist() == folds_of(y, 10, 0, threads=3, block_rows=9_999)
    assert (groups == folds_of(y, 10, 1)).mean() == pytest.approx(0.1, abs=0.01)
    assert (groups[20:] == groups[:-20]).mean() == pytest.approx(0.1, abs=0.01)


def some_rows(table, chosen):
    return {name: [cells[row] for row in np.flatnonzero(chosen)] for name, cells in table.items()}


@settings(max_examples=12)
@given(SEEDS, RESOURCES, st.sampled_from(["cba", "cmar"]))
def test_cross_validation_is_a_fit_and_a_test_for_each_fold(seed, resources, algorithm):
    table = random_table(seed, rows=90, kinds="nnt")
    options = {"target": "y", "algorithm": algorithm, "numeric": list(table)[:2]}
    result = diskcarm.evaluate(table, folds=3, seed=5, **options, **resources)
    groups = np.array(folds_of(table["y"], 3, 5))
    for at, fold in enumerate(result.folds):
        model = diskcarm.fit(some_rows(table, groups != at), **options)
        assert diskcarm.evaluate(some_rows(table, groups == at), name=model).folds == (fold,)
    assert [sum(row) for row in result.confusion] == list(map(table["y"].count, result.classes))


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
@pytest.mark.parametrize("others", [0, 10])
def test_a_class_may_be_missing_from_a_training_fold(algorithm, others):
    table = repeated((1, "w", "lone"), (10, "x", "yes"), (others, "z", "no"))
    options = {"algorithm": algorithm, "class_weight": {"lone": 3}}
    result = diskcarm.evaluate(table, target="y", folds=5, **options)
    assert result.cases == 11 + others
    assert [row["recall"] for row in result.per_class] == [0] + [1] * (len(result.classes) - 1)


def held_out(keys, seed=0):
    return Holdout(0.25, seed, ("key",)).deal([Cells.of(part) for part in keys])[0] > 0


@pytest.mark.parametrize(
    "keys",
    [
        [range(4_000)],
        [range(0, 4_000 << 32, 1 << 32)],
        [[f"k{row}" for row in range(4_000)]],
        [[row if row % 2 else row + 0.5 for row in range(4_000)]],
        [[row // 60 for row in range(4_000)], [row % 60 for row in range(4_000)]],
    ],
)
def test_a_key_is_held_out_by_itself_and_the_seed(keys):
    chosen = held_out(keys)
    assert chosen.mean() == pytest.approx(0.25, abs=0.025)
    assert np.array_equal(held_out([part[1::2] for part in keys]), chosen[1::2])
    assert (chosen & held_out(keys, seed=1)).mean() == pytest.approx(0.25**2, abs=0.015)


def append(path, rows):
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO cases (a, y) VALUES (?, ?)", rows)


@pytest.mark.parametrize("columns", ["a, y", "id INTEGER PRIMARY KEY, a, y"])
def test_held_out_rows_stay_held_out_and_equal_rows_are_split(make_db, columns):
    path = make_db(columns, [])
    append(path, [("x", "no"), ("z", "yes")] * 200)
    before = diskcarm.fit(path, target="y", holdout="25%")
    assert all(30 < sum(row) < 70 for row in before.evaluation.confusion)
    assert before.cases + before.evaluation.cases == 400
    append(path, [("w", "zoo")] * 100)
    after = diskcarm.fit(path, target="y", holdout="25%", block_rows=7)
    assert after.class_cases[:2] == before.class_cases
    assert diskcarm.evaluate(path, target="y", holdout="25%") == after.evaluation


@given(SEEDS, st.sampled_from([1, 3, 15]))
def test_the_area_under_the_curve_is_scikit_learns(seed, digits):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(seed)
    scores = np.append([0, 1], rng.random(300).round(digits))
    is_member = np.append([False, True], rng.random(300) < scores[2:])
    counts = rng.integers(1, 4, len(scores))
    summary = auc.new_summary(2)
    auc.add_scores(summary, scores, is_member, counts)
    expected = metrics.roc_auc_score(is_member, scores, sample_weight=counts)
    assert auc.area(summary) == pytest.approx(expected)


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
def test_the_figures_of_a_test_are_scikit_learns(algorithm):
    metrics = pytest.importorskip("sklearn.metrics")
    table = random_table(7, rows=900, kinds="ttnb", classes=3)
    table["y"] = [str(label) for label in table["y"]]
    first = np.arange(900) < 300
    model = diskcarm.fit(some_rows(table, first), target="y", algorithm=algorithm)
    rows = some_rows(table, ~first)
    result = diskcarm.evaluate(rows, name=model, block_rows=100)

    def matches(condition):
        cells = rows[condition.column]
        if condition.kind == "items":
            cells = [None if cell is None else str(cell).replace("'", '"') for cell in cells]
        return [condition.matches(cell) for cell in cells]

    rules, answers = model.describe(model.classifier.rules), decision_of(model)
    hits = np.array([np.all([[True] * 600, *map(matches, it.conditions)], axis=0) for it in rules])
    if algorithm == "cba":
        probabilities = answers.by_rule(hits.argmax(axis=0))
    else:
        probabilities = answers.by_totals(hits.T @ model.classifier.points.dense())
    actual, predicted = np.array(rows["y"]), np.array(model.classes)[probabilities.argmax(axis=1)]
    assert np.array_equal(result.confusion, metrics.confusion_matrix(actual, predicted))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(actual, predicted)
    )
    assert result.auc == pytest.approx(
        metrics.roc_auc_score(actual, probabilities, multi_class="ovr")
    )
    assert result.baseline == np.mean(actual == model.classes[np.argmax(model.class_cases)])
    assert [(check.rule_id, check.cases, check.correct) for check in result.rule_checks] == [
        (rule.rule_id, hit.sum(), (actual[hit] == rule.label).sum())
        for rule, hit in zip(rules[:-1], hits, strict=False)
    ]


def test_a_stored_model_meets_new_classes_and_shows_its_decayed_rules(make_db):
    trained = repeated((50, "u", 1), (40, "v", 2), (30, "w", 3), (20, "x", 4))
    path = make_db("a, y", zip(*trained.values(), strict=True))
    model = diskcarm.fit(path, target="y")
    fresh = repeated((49, "u", "1"), (1, "u", 0), (20, "v", 2), (20, "v", "new"), columns="A Y")
    result = diskcarm.evaluate(fresh, name="cases", store=path)
    assert result.classes == (0, 1, 2, 3, 4, "new")
    assert (result.accuracy, result.baseline) == (69 / 90, 49 / 90)
    assert [row["recall"] for row in result.per_class] == [0, 1, 1, None, None, 0]
    assert [row["auc"] is None for row in result.per_class] == [True, False, False] + [True] * 3
    checks = [(it.rule_id, it.cases, it.correct, it.decayed) for it in result.rule_checks]
    ids = model.ids(model.classifier.rules).tolist()
    assert checks == [(ids[0], 50, 49, False), (ids[1], 40, 20, True), (ids[2], 0, 0, True)]
    with pytest.raises(InputError, match="no column 'a'"):
        diskcarm.evaluate({"b": ["u"], "y": [1]}, name=model)


def test_a_test_table_has_the_classes_that_the_model_has():
    model = diskcarm.fit(
        repeated((9, "u", "1"), (9, "v", "2"), (9, "w", "x"), (9, "z", "-")), target="y"
    )
    result = diskcarm.evaluate(repeated((3, "u", "1"), (3, "v", "2"), (3, "z", "-")), name=model)
    assert (result.cases, result.accuracy) == (9, 1)
    model = diskcarm.fit(repeated((9, "u", 1), (9, "v", 2), (9, "w", "?")), target="y")
    result = diskcarm.evaluate(repeated((3, "u", 1), (3, "w", "?")), name=model)
    assert (model.skipped, result.cases, result.accuracy) == (9, 3, 1)


@pytest.fixture
def nightly(make_db):
    """A table whose `a` tells the class nine times in ten."""
    rng = random.Random(0)
    rows = [(a, a.upper() if rng.random() < 0.9 else "P") for a in rng.choices("qr", k=1_000)]
    return make_db("a, y", rows)


def test_a_version_below_the_minimum_accuracy_is_stored_but_not_current(nightly):
    first = diskcarm.fit(nightly, target="y", holdout="20%", min_accuracy=0.8)
    fold = first.evaluation.folds[0]
    with pytest.raises(GateError, match=r"version 2 .* not current.*below 99.00%") as failure:
        diskcarm.fit(nightly, target="y", holdout="20%", min_accuracy="99%")
    assert failure.value.model.evaluation.folds == (fold,)
    assert Store(nightly).current_version("cases") == 1
    assert Store(nightly).load("cases", 2).version == 2


def test_an_accuracy_equal_to_the_minimum_passes():
    table = repeated((100, "x", "no"), (100, "z", "yes"))
    assert diskcarm.fit(table, target="y", min_accuracy="100%").evaluation.accuracy == 1


def test_a_worse_version_does_not_become_current(nightly):
    for _ in range(2):
        model = diskcarm.fit(nightly, target="y", no_worse=True)
    with pytest.raises(GateError, match=f"of version 2 is .* on {model.evaluation.cases} cases"):
        diskcarm.fit(nightly, target="y", no_worse=True, ignore="a")
    assert Store(nightly).current_version("cases") == 2


def test_versions_are_compared_only_on_rows_that_neither_trained_on(nightly):
    diskcarm.fit(nightly, target="y", holdout="20%", seed=1)
    append(nightly, [("q", "Q"), ("r", "R")] * 100)
    rowids = [range(1, 1_201)]
    earlier, now = (Holdout(0.2, seed, ()).deal([Cells.of(*rowids)])[0] > 0 for seed in (1, 2))
    fair = np.count_nonzero(now & (earlier | (np.arange(1_200) >= 1_000)))
    with pytest.raises(GateError, match=f"on {fair} cases that neither trained on"):
        diskcarm.fit(nightly, target="y", holdout="20%", seed=2, no_worse=True, ignore="a")


def test_a_version_that_trained_on_every_row_is_no_fair_rival(nightly):
    diskcarm.fit(nightly, target="y")
    with pytest.raises(GateError, match="cannot be compared fairly"):
        diskcarm.fit(nightly, target="y", no_worse=True)
    append(nightly, [("q", "Q"), ("r", "R")] * 100)
    assert diskcarm.fit(nightly, target="y", no_worse=True).version == 3
    assert Store(nightly).current_version("cases") == 3
