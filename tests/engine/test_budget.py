"""What holds when `max_candidates` cuts the search short."""

import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import diskcarm
from diskcarm.discretise import items
from diskcarm.mining import cba_rg
from tests import naive
from tests.engine.tables import RESOURCES, SEEDS, essence, random_table, rules_of, shuffled

BUDGETS = st.sampled_from([1, 7, 40, 150, 600])


def with_candidates(function, table, **options):
    """A model, and every (class, condset) that was counted for it."""
    with mock.patch.object(cba_rg, "count_ruleitems", wraps=cba_rg.count_ruleitems) as count:
        model = function(table, target="y", **options)
    levels = [call.args[1:3] for call in count.call_args_list]
    return model, [
        (label, frozenset(condset))
        for condsets, labels in levels
        for condset, label in zip(condsets.tolist(), labels.tolist(), strict=True)
    ]


@given(SEEDS, BUDGETS, RESOURCES, st.sampled_from(["cba", "cmar"]))
def test_the_model_does_not_depend_on_order_blocks_or_threads(seed, budget, resources, algorithm):
    table = random_table(seed, kinds="ttfnbbt")
    options = {"target": "y", "max_candidates": budget, "algorithm": algorithm}
    again = diskcarm.fit(shuffled(table, seed), **options, **resources)
    assert essence(again) == essence(diskcarm.fit(table, **options))


@given(SEEDS, BUDGETS, st.sampled_from(["redundant", "none"]), st.integers(0, 2))
def test_a_search_cut_short_stays_in_budget_and_tells_the_truth(seed, budget, prune, required):
    table = random_table(seed, kinds="btfnt")
    options = {"prune": prune, "min_confidence": "0.3", "require": list(table)[:required]}
    model, candidates = with_candidates(diskcarm.mine, table, max_candidates=budget, **options)
    assert len(set(candidates)) == len(candidates) <= budget

    twin, rules = naive.Learner(table, **options), rules_of(model)
    assert all(rule == twin.counted(*rule[:2]) and twin.is_rule(rule) for rule in rules)
    assert rules == sorted(rules, key=twin.rank)
    if prune == "redundant":
        assert rules == naive.without_redundant(rules)

    complete_to = dict(zip(model.classes, model.complete_to, strict=True))

    def promised(rule):
        return complete_to[rule.label] is None or len(rule.condset) <= complete_to[rule.label]

    assert list(filter(promised, rules)) == list(filter(promised, twin.rules(one_class=False)))


@given(SEEDS, BUDGETS)
def test_the_classifier_is_the_papers_for_the_rules_that_were_found(seed, budget):
    table = random_table(seed, kinds="ttfnbt")
    model = diskcarm.fit(table, target="y", max_candidates=budget)
    twin = naive.Learner(table)
    assert model.training_errors == twin.first_match_errors(twin.m1(rules_of(model)))


def test_a_search_well_within_the_budget_is_complete():
    table = random_table(1, rows=200, kinds="ttttff", classes=3)
    whole, candidates = with_candidates(diskcarm.fit, table, max_candidates=0)
    model = diskcarm.fit(table, target="y", max_candidates=2 * len(candidates))
    assert model.complete
    assert essence(model) == essence(whole)


def test_no_class_or_column_is_starved():
    rng = random.Random(0)
    y = ["common"] * 900 + ["middling"] * 80 + ["rare"] * 20
    table = {f"c{at:02}": [rng.choice("pq") for _ in y] for at in range(30)} | {"y": y}
    model, candidates = with_candidates(diskcarm.mine, table, max_candidates=3_000)
    assert model.complete_to == (1, 1, 1)
    for label in range(3):
        pairs = [condset for of, condset in candidates if of == label and len(condset) == 2]
        assert len(pairs) > 200
        assert {item // 2 for condset in pairs for item in condset} == set(range(30))
        assert any(of == label and len(condset) > 3 for of, condset in candidates)


@pytest.mark.parametrize("support_of", ["class", "all"])
def test_a_mistyped_label_gets_a_small_share_and_is_named(support_of):
    rng = random.Random(0)
    y = ["no", "yes"] * 49
    table = {f"c{at}": [rng.choice("pq") for _ in y] + ["p", "p"] for at in range(30)}
    table["y"] = [*y, "yse", "yse"]
    options = {"support_of": support_of, "max_candidates": 20_000, "prune": "none"}
    model, candidates = with_candidates(diskcarm.fit, table, **options)
    assert 30 <= sum(label == 2 for label, _ in candidates) <= 2_000
    assert any("short search: 'yse'" in warning for warning in model.warnings)


def test_too_many_single_conditions_are_thinned_alike_in_any_order(monkeypatch):
    monkeypatch.setattr(items, "MOST_SINGLES", 20)
    table = {"a": [f"v{row % 40}" for row in range(200)], "y": [row % 2 for row in range(200)]}
    model = diskcarm.fit(table, target="y")
    assert model.complete_to == (0, 0)
    assert sorted(rule.label for rule in rules_of(model)) == [0] * 10 + [1] * 10
    assert essence(diskcarm.fit(shuffled(table, 1), target="y", block_rows=9)) == essence(model)


def test_an_unbounded_search_stops_before_memory_runs_out(monkeypatch):
    monkeypatch.setattr("diskcarm.options.settings.Resources.spare", 2**22)
    table = {f"c{at}": list("ppqq") for at in range(30)} | {"y": list("aabb")}
    with pytest.raises(diskcarm.DiskcarmError, match=r"do not fit in --memory.*--max-length"):
        diskcarm.fit(table, target="y", prune="none", max_candidates=0)
