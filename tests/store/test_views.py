import json
from dataclasses import replace

import numpy as np
import pytest

from diskcarm.model.condition import conditions_text
from diskcarm.sqlite.connect import quote
from tests.store.models import COLUMNS, CUT, make_evaluation, make_model, query, table

MEASURES = "cases, correct, support, class_support, confidence, lift, chi_squared"


@pytest.mark.parametrize("times", [1, 10**9])
def test_rules_read_as_in_python(store, times):
    model = make_model()
    rules = replace(
        model.mined, cases=model.mined.cases * times, correct=model.mined.correct * times
    )
    model = replace(model, mined=rules, class_cases=tuple(n * times for n in model.class_cases))
    store.save(model)
    model = store.save(model)
    rows = query(
        store.path,
        f"SELECT rule_id, position, conditions, length, class, {MEASURES} FROM carm_rules",
    )
    for row, rule in zip(rows, model.describe(np.arange(len(rules))), strict=True):
        text = conditions_text(map(str, rule.conditions))
        assert row[:5] == (rule.rule_id, rule.position, text, len(rule.conditions), rule.label)
        assert row[5:] == pytest.approx([getattr(rule, name) for name in MEASURES.split(", ")])
    assert query(store.path, "SELECT count(*) FROM carm_rule_history") == [(2 * len(rules),)]


def test_where_sql_and_date_bounds_select_a_rule_s_cases(store, make_db):
    make_db(", ".join(map(quote, [*COLUMNS, "label"])), table())
    store.save(make_model())
    for where, cases in query(store.path, "SELECT where_sql, cases FROM carm_rules"):
        assert query(store.path, f"SELECT count(*) FROM cases WHERE {where}") == [(cases,)]
    same = query(
        store.path,
        "SELECT count(*) = r.cases FROM carm_rules r JOIN carm_conditions USING (rule_id) "
        "JOIN cases ON coalesce(day > low, day <= high) "
        "WHERE length = 1 AND column_name = 'day' GROUP BY rule_id",
    )
    assert same == [(1,), (1,)]


def test_conditions_in_parts(store):
    store.save(make_model())
    rows = query(store.path, "SELECT operator, value, low, high FROM carm_conditions LIMIT 7")
    assert rows == [
        ("interval", None, None, "2024-01-05 00:00:00"),
        ("interval", None, "2024-01-05 00:00:00", None),
        ("=", "ü' AND 1", None, None),
        ("in", json.dumps(["007", "a"]), None, None),
        ("!=", "a", None, None),
        ("interval", None, 0, CUT),
        ("=", 0.1 + 0.2, None, None),
    ]


def test_the_classifier_is_in_order_with_what_it_decided(store):
    store.save(make_model("rules", name="mined"))
    model = store.save(make_model())
    rules, decided = model.classifier.rules, model.classifier.decided.dense()
    correct = decided[range(4), model.mined.label[rules]]
    rows = query(
        store.path, "SELECT position, rule_id, decided, decided_correct FROM carm_classifier"
    )
    assert rows == list(zip([1, 2, 3, 4], model.ids(rules), decided.sum(1), correct, strict=True))
    assert query(store.path, "SELECT conditions, where_sql FROM carm_classifier")[-1] == (
        "(default)",
        "1",
    )
    rows = query(store.path, "SELECT cases, decided FROM carm_rule_classes")
    assert rows == list(zip(model.classifier.counts.dense().flat, decided.flat, strict=True))


def test_a_scorecard_s_points(store):
    model = store.save(make_model("scorecard"))
    assert query(store.path, "SELECT points FROM carm_classifier")[0] == ("1 +3, 2.5 -2",)
    rows = query(store.path, "SELECT points FROM carm_rule_classes")
    assert [points for (points,) in rows] == model.classifier.points.dense().ravel().tolist()


def test_models_and_their_columns(store):
    model = store.save(make_model())
    (row,) = store.models()
    expected = {"rules": 3, "rules_mined": model.rules_mined, "default_class": model.default_class}
    expected |= {
        "training_accuracy": 0.75,
        "min_support": 0.07,
        "settings": model.settings | {"holdout": 0.1, "seed": 3, "last_key": None},
    }
    assert {name: row[name] for name in expected} == expected
    assert query(store.path, "SELECT complete_to FROM carm_classes") == [(None,), (2,), (None,)]
    assert query(store.path, "SELECT cuts FROM carm_columns") == [(1,), (0,), (0,), (2,), (0,)]
    assert query(store.path, "SELECT cut FROM carm_cuts") == [
        ("2024-01-05 00:00:00",),
        (0,),
        (CUT,),
    ]
    assert query(
        store.path,
        "SELECT bin, low, high, class, cases FROM carm_bins WHERE column_name = 'price' AND cases",
    ) == [(1, None, 0, "1", 1), (2, 0, CUT, 1, 2), (3, CUT, None, 2.5, 3)]


def test_evaluations(store):
    evaluation = make_evaluation(31)
    store.save(make_model(), evaluation=evaluation)
    for sql, expected in {
        "folds, accuracy, balanced_accuracy FROM carm_evaluations": [(2, 0.65, 0.65)],
        "class, recall FROM carm_evaluation_classes": [(1, 0.5), (2.5, 0.8), ("1", None)],
        "fold, accuracy, baseline FROM carm_evaluation_folds": [(1, 0.5, 0.4), (2, 0.8, 0.6)],
        "predicted, cases FROM carm_confusion WHERE actual = 2.5": [(1, 2), (2.5, 8), ("1", 0)],
        "position, confidence, decayed FROM carm_rule_checks": [(1, 0.25, 1)],
    }.items():
        assert query(store.path, f"SELECT {sql}") == expected


@pytest.mark.parametrize("view", ["carm_classifier", "carm_rules", "carm_conditions"])
def test_no_view_walks_the_rules_of_other_models(store, view):
    store.save(make_model())
    plan = query(store.path, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE model = 'shop'")
    assert not [step for *_, step in plan if step.startswith(("SCAN r", "MATERIALIZE"))]
