"""Small tables with known answers, and figures from the papers and another implementation."""

import csv
import gzip
import itertools
import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import diskcarm
from diskcarm.classifiers.kinds import decision_of
from diskcarm.model import measures
from diskcarm.store.store import Store
from tests import naive
from tests.engine.tables import column, listed, mined, repeated


def rows_of(table):
    return zip(*table.values(), strict=True)


def select(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


@pytest.mark.parametrize("block_rows", [1, 7, 64, 100])
def test_seven_percent_of_a_hundred_is_seven(block_rows):
    table = repeated((7, "x", "yes"), (93, "z", "no"))
    options = {"target": "y", "support_of": "all", "block_rows": block_rows}
    found = {
        str(rule): rule.correct for rule in mined(diskcarm.fit(table, min_support=0.07, **options))
    }
    assert found == {"a = z => no": 93, "a = x => yes": 7}
    assert diskcarm.fit(table, min_support=0.0701, **options).rules_mined == 1


@pytest.mark.parametrize("function", [diskcarm.fit, diskcarm.mine])
def test_no_setting_yields_a_rule_without_a_case(function):
    table = {"a": ["x", "z"], "b": ["p", "q"], "y": ["yes", "no"]}
    loosest = {"min_support": "1e-99", "min_confidence": 0, "keep_infrequent": True}
    model = function(table, target="y", support_of="all", prune="none", **loosest)
    assert [rule.correct for rule in mined(model)] == [1] * 6


def test_a_rules_measures_and_counts_can_be_read_with_sql(make_db):
    path = make_db("a, y", rows_of(repeated((3, "x", "yes"), (1, "x", "no"), (6, "z", "no"))))
    diskcarm.fit(path, target="y")
    figures = "correct, cases, support, confidence, lift"
    found = select(path, f"SELECT {figures} FROM carm_rules WHERE conditions = 'a = x'")
    assert found == [pytest.approx((3, 4, 0.3, 0.75, 2.5))]


@pytest.mark.parametrize("support_of", ["class", "all"])
def test_with_no_frequent_value_the_default_rule_stands_alone(support_of):
    table = {"a": [f"v{row}" for row in range(20)], "y": ["no"] * 12 + ["yes"] * 8}
    model = diskcarm.fit(table, target="y", min_support=0.2, support_of=support_of)
    assert listed(model) == ["(default) => no"]
    assert "support removed every candidate" in model.warnings[0]


def test_constant_columns_add_no_conditions_and_no_work():
    rng = random.Random(0)
    table = {f"c{at}": rng.choices("pqr", k=1_000) for at in range(10)}
    table["y"] = [a == b for a, b in zip(table["c0"], table["c1"], strict=True)]
    table |= {f"k{at}": [["same", 1, 2.5][at % 3]] * 1_000 for at in range(30)}
    model = diskcarm.fit(table, target="y", min_support=0.01)
    assert model.complete
    assert model.training_errors == 0
    assert not any(condition.column.startswith("k") for condition in model.conditions)


def test_parity_is_learnt_and_a_limit_that_prevents_it_is_stored(make_db):
    rows = [(*bits, sum(bits) % 2) for bits in itertools.product([0, 1], repeat=3)] * 10
    path = make_db("a, b, c, y", rows)
    model = diskcarm.fit(path, target="y", max_length=3)
    assert (model.training_errors, model.complete, model.warnings) == (0, True, ())

    for model in diskcarm.fit(path, target="y", max_length=2), Store(path).load("cases"):
        assert "--max-length 2 ended the search before longer rules" in model.warnings
    for model in diskcarm.fit(path, target="y", max_candidates=30), Store(path).load("cases"):
        assert model.complete_to == (1, 1)


def test_a_value_on_a_cut_is_below_it_everywhere(make_db):
    path = make_db("a, y", rows_of(repeated((10, 1, "A"), (10, 2, "B"))))
    model = diskcarm.fit(path, target="y")
    assert column(model, "a").cuts == (1.5,)
    assert listed(model) == ["a <= 1.5 => A", "(default) => B"]
    assert diskcarm.evaluate({"a": [1.5], "y": ["A"]}, name=model).accuracy == 1
    [(where,)] = select(path, "SELECT where_sql FROM carm_classifier WHERE position = 1")
    assert select(path, f"SELECT {where} FROM (SELECT 1.5 AS a)") == [(1,)]


def test_close_numbers_stay_apart_in_a_stored_model(make_db):
    path = make_db("a, y", rows_of(repeated((10, 1.00000001, "A"), (10, 1.00000002, "B"))))
    assert diskcarm.fit(path, target="y").training_errors == 0
    assert diskcarm.evaluate(path, name="cases").accuracy == 1
    far = {"a": [-1e9, 1e9], "y": ["A", "B"]}
    assert diskcarm.evaluate(far, name="cases", store=path).accuracy == 1


def test_support_by_class_finds_a_rare_class_that_global_support_loses():
    unique = [(1, f"v{row}", "no") for row in range(90)]
    table = repeated((900, "z", "no"), *unique, (10, "x", "yes"))
    model = diskcarm.fit(table, target="y", min_support=0.05)
    assert "a = x => yes" in listed(model)
    assert model.training_errors == 0
    warnings = diskcarm.fit(table, target="y", min_support=0.05, support_of="all").warnings
    assert "no rule was found for the class 'yes'; try --support-of class" in warnings


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
def test_where_nothing_tells_classes_apart_the_majority_is_likeliest(algorithm):
    model = diskcarm.fit(repeated((7, "x", "no"), (3, "x", "yes")), target="y", algorithm=algorithm)
    assert (model.classes, model.default_class, model.training_errors) == (("no", "yes"), "no", 3)
    assert decision_of(model).by_rule(np.array([0])).tolist() == [pytest.approx([0.7, 0.3])]
    assert any("never predicted" in warning and "'yes'" in warning for warning in model.warnings)


def test_class_weights_let_a_rare_class_win():
    table = repeated((80, "z", "no"), (12, "x", "no"), (8, "x", "yes"))
    assert "a = x => no" in map(str, mined(diskcarm.fit(table, target="y")))
    for weights in "balanced", "yes=2", {"no": 0.5}:
        model = diskcarm.fit(table, target="y", class_weight=weights)
        assert "a = x => yes" in map(str, mined(model))
        assert model.training_errors == 12


def test_the_classes_of_a_boolean_target_can_be_weighted():
    table = repeated((10, "x", False), (10, "z", True))
    assert diskcarm.fit(table, target="y", class_weight={True: 3}).class_weights == (1, 3)


def test_weighted_chi_squared_has_the_values_of_cmars_example():
    cases, correct, members = np.array([[30, 200], [18, 199], [50, 450]])
    chi_squared, most, weighted = [88.6525, 33.4259], [287.2340, 37.0370], [27.3619, 30.1669]
    table = measures.Contingency(cases, correct, members, 500)
    assert table.chi_squared().round(4).tolist() == chi_squared
    assert table.max_chi_squared().round(4).tolist() == most
    assert table.weighted_chi_squared().round(4).tolist() == weighted
    for at, (p, both, c) in enumerate([(30, 18, 50), (200, 199, 450)]):
        assert round(float(naive.chi_squared(p, both, c, 500)), 4) == chi_squared[at]
        assert round(float(naive.max_chi_squared(p, c, 500)), 4) == most[at]


def test_a_graduate_without_a_job_is_approved_as_in_cmars_example():
    table = repeated(
        (199, None, "univ", "approved"),
        (239, None, None, "approved"),
        (12, "no", None, "approved"),
        (1, None, "univ", "rejected"),
        (31, None, None, "rejected"),
        (18, "no", None, "rejected"),
        columns="job ed y",
    )
    model = diskcarm.fit(table, target="y", algorithm="cmar", preset="paper")
    assert {str(rule): rule.points for rule in mined(model)} == {
        "ed = univ => approved": {"approved": pytest.approx(30.1669, abs=1e-4)},
        "job = no => rejected": {"rejected": pytest.approx(27.3619, abs=1e-4)},
    }
    applicant = {"job": ["no"], "ed": ["univ"], "y": ["approved"]}
    assert diskcarm.evaluate(applicant, name=model).accuracy == 1


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("builder", ["m1", "m2"])
@pytest.mark.parametrize(
    ("file", "max_length", "figures"),
    [
        ("uci/tic-tac-toe.csv", None, (7_193, 8, 0)),
        ("large/nursery.csv.gz", None, (1_718, 104, 901)),
        ("large/mushroom.csv.gz", 4, (184_813, 32, 0)),
    ],
)
def test_figures_equal_an_independent_implementations(data, builder, file, max_length, figures):
    options = {"support_of": "all", "max_candidates": 0, "prune": "none", "max_length": max_length}
    model = diskcarm.fit(read(data / file), target="class", builder=builder, **options)
    assert (model.rules_mined, len(model.classifier.rules) - 1, model.training_errors) == figures


@pytest.mark.parametrize(("options", "least"), [({}, 0.97), ({"prune": "none"}, 0.99)])
def test_in_cmar_weak_rules_seldom_outvote_perfect_ones(data, options, least):
    """Pruning a perfect rule's longer forms leaves its cases to be covered by weaker rules."""
    rows = read(data / "uci/tic-tac-toe.csv")
    assert diskcarm.evaluate(rows, target="class", algorithm="cmar", **options).accuracy >= least


def test_cmar_prunes_under_a_more_general_rule_of_another_class():
    groups = (90, "u", "s", "p"), (4, "u", "t", "p"), (16, "u", "t", "q")
    table = repeated(*groups, (60, "v", "s", "q"), (60, "v", "t", "r"), columns="a b y")

    def rules(**options):
        return list(map(str, mined(diskcarm.fit(table, target="y", algorithm="cmar", **options))))

    assert "a = u AND b = t => q" in rules(prune="none")  # at 80%, under a = u => p at 85%
    assert "a = u => p" in rules()
    assert "a = u AND b = t => q" not in rules()
