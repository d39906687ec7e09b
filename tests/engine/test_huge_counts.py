"""Counts past 2**32, and their products, without the data."""

import copy
from fractions import Fraction
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings

import diskcarm
from diskcarm.engine.passes import Shard
from diskcarm.mining.ruleitems import Ruleitems, precedence
from diskcarm.mining.thresholds import Thresholds, class_weights
from diskcarm.model import Rules, measures
from diskcarm.options.settings import Settings
from tests import naive
from tests.engine.tables import SEEDS, check_cba, check_cmar, random_table
from tests.engine.test_against_naive import random_options

DOUBLINGS = 33


class Multiplying(Shard):
    """As if every block were there 2**33 times."""

    def run(self, work, advance):
        total = super().run(work, advance)
        for _ in range(DOUBLINGS):
            total += copy.deepcopy(total)
        return total


def multiplied():
    return mock.patch("diskcarm.cases.snapshot.open_runner", Multiplying)


@pytest.mark.parametrize(
    ("method", "check"),
    [({"builder": "m1"}, check_cba), ({}, check_cba), ({"algorithm": "cmar"}, check_cmar)],
)
@settings(max_examples=12)
@given(seed=SEEDS)
def test_billions_of_cases_give_the_naive_model(method, check, seed):
    table = random_table(seed, rows=40, kinds="tnb")
    options = random_options(seed, table, prune=["redundant", "none"])
    with multiplied():
        model = diskcarm.fit(table, target="y", max_candidates=0, **method, **options)
    assert model.cases > 2**37
    check(model, naive.Learner(table, copies=2**DOUBLINGS, **options))


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
def test_billions_of_test_cases_give_the_same_figures(algorithm):
    table = random_table(3, rows=200, kinds="ttn", classes=3)
    model = diskcarm.fit(table, target="y", algorithm=algorithm)
    plain = diskcarm.evaluate(table, name=model)
    with multiplied():
        huge = diskcarm.evaluate(table, name=model)
    assert np.array_equal(huge.confusion, np.array(plain.confusion) << DOUBLINGS)
    assert (huge.accuracy, huge.auc) == pytest.approx((plain.accuracy, plain.auc))
    assert not any(check.decayed for check in huge.rule_checks)


def test_precedence_tells_apart_confidences_that_floats_cannot():
    big = 2**40
    correct = np.array([big - 1, big, 2 * big - 2, big + 1, 1])
    cases = np.array([big, big + 1, 2 * big, big + 2, 1])
    assert len(set(correct[:4] / cases[:4])) == 1
    rules = Rules(np.zeros((5, 1), np.int32), np.zeros(5, np.int32), cases, correct)
    assert precedence(Ruleitems(rules, cases), np.ones(1, np.int64)).tolist() == [4, 3, 1, 2, 0]


def cases_of(*sizes):
    return SimpleNamespace(class_cases=np.array(sizes), total=sum(sizes))


def test_thresholds_are_exact_to_the_last_case():
    options = Settings.of(min_support="0.07", min_confidence="0.333333333333")
    thresholds = Thresholds.of(cases_of(10**13, 10**13 + 1), options)
    assert thresholds.min_counts.tolist() == [7 * 10**11, 7 * 10**11 + 1]
    correct, weighted_cases = np.array([3_333_333_333_330, 3_333_333_333_329]), np.full(2, 10**13)
    assert thresholds.confident(np.zeros(2, int), correct, weighted_cases).tolist() == [True, False]


def test_balanced_weights_of_huge_coprime_classes_stay_exact_in_a_float():
    sizes = 2**33 + 1, 2**34 - 1, 10**10 + 19, 7
    weights = class_weights(cases_of(*sizes), "balanced").tolist()
    masses = [weight * size for weight, size in zip(weights, sizes, strict=True)]
    assert sum(masses) < 2**53
    assert masses == pytest.approx([masses[0]] * 4, rel=1e-4)


def test_measures_of_huge_counts():
    cases, correct, members, total = 2**40 + 1, 2**39 + 5, 2**41 + 3, 2**44 + 7
    figures = measures.of_rules(*(np.array([it]) for it in (cases, correct, members)), total)
    assert figures["lift"] == pytest.approx(float(Fraction(correct * total, cases * members)))
    expected = naive.chi_squared(cases, correct, members, total)
    assert figures["chi_squared"] == pytest.approx(float(expected))
