"""The engine finds the rules and classifiers that the papers' plain algorithms find."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diskcarm
from diskcarm.cases import encode
from diskcarm.classifiers.kinds import decision_of
from tests import naive
from tests.engine.tables import (
    RESOURCES,
    SEEDS,
    check_cba,
    check_cmar,
    classifier_of,
    essence,
    random_table,
    rules_of,
    shuffled,
)

CHOICES = {
    "min_support": ["0.01", "0.07", "0.2"],
    "min_confidence": ["0", "0.3", "0.5", "0.5", "0.75"],
    "min_lift": [None, None, None, "1.25"],
    "support_of": ["class", "all"],
    "max_length": [2, 3, 4, 4],
    "max_bins": [0, 2, 3, 16],
    "prune": ["redundant", "redundant", "pessimistic", "none"],
    "keep_infrequent": [False, False, True],
    "missing": ["item", "skip"],
    "class_weight": [None, None, "balanced", "costs"],
}


def random_options(seed, table, **more):
    rng = random.Random(seed + 1)
    options = {name: rng.choice(values) for name, values in (CHOICES | more).items()}
    if options["class_weight"] == "costs":
        options["class_weight"] = {table["y"][0]: 2.5, table["y"][1]: 0.4}
    return {name: value for name, value in options.items() if value is not None}


def learnt(function, table, seed, **options):
    return function(shuffled(table, seed), target="y", max_candidates=0, **options)


@settings(max_examples=100)
@given(SEEDS, RESOURCES)
def test_our_m1_and_m2_and_the_slides_m1_and_m2_build_one_classifier(seed, resources):
    table = random_table(seed)
    options = random_options(seed, table)
    m2 = learnt(diskcarm.fit, table, seed, **options, **resources)
    check_cba(m2, naive.Learner(table, **options))
    m1 = learnt(diskcarm.fit, table, seed + 1, builder="m1", **options)
    assert essence(m1) == essence(m2)


@settings(max_examples=80)
@given(SEEDS, RESOURCES)
def test_cmar_keeps_the_papers_rules_and_votes(seed, resources):
    table = random_table(seed)
    options = random_options(seed, table, min_cover=[0, 1, 3], cover_by=["correct", "any"])
    model = learnt(diskcarm.fit, table, seed, algorithm="cmar", **options, **resources)
    check_cmar(model, naive.Learner(table, **options))


@settings(max_examples=80)
@given(SEEDS, RESOURCES)
def test_mining_for_some_classes_and_columns_finds_all_their_rules(seed, resources):
    table, rng = random_table(seed), random.Random(seed + 2)
    options = random_options(seed, table, keep_infrequent=[False], prune=["redundant", "none"])
    columns = [name for name in table if name != "y"]
    options["require"] = rng.sample(columns, min(len(columns), rng.randint(0, 2)))
    options["classes"] = table["y"][: rng.randint(0, 2)]
    model = learnt(diskcarm.mine, table, seed, **options, **resources)
    one_class = float(options["min_confidence"]) >= 0.5
    assert rules_of(model) == naive.Learner(table, **options).rules(one_class)


@given(SEEDS, st.sampled_from([1, 3, 10, 1_000]))
def test_top_rules_are_those_of_most_support(seed, top):
    table = random_table(seed)
    choices = {"min_support": [None, "0.07"], "min_confidence": ["0.3", "0.6"]}
    options = random_options(seed, table, keep_infrequent=[False], **choices)
    model = learnt(diskcarm.mine, table, seed, top=top, **options)
    twin = naive.Learner(table, **{"min_support": "0"} | options)
    rules = twin.rules(one_class=False)
    best = sorted(rules, key=lambda rule: -twin.share(rule))[:top]
    assert rules_of(model) == [rule for rule in rules if rule in best]


@settings(max_examples=30)
@given(SEEDS)
def test_dropping_redundant_rules_leaves_the_classifier_as_it_was(seed):
    table = random_table(seed, kinds="ttfnbc")
    pruned, whole = (learnt(diskcarm.fit, table, seed, prune=it) for it in ("redundant", "none"))
    assert classifier_of(pruned) == classifier_of(whole)


@settings(max_examples=30)
@given(SEEDS)
def test_probabilities_sum_to_one_and_favour_the_rules_class(seed):
    table = random_table(seed)
    answers = decision_of(learnt(diskcarm.fit, table, seed, **random_options(seed, table)))
    probabilities = answers.by_rule(np.arange(len(answers.rules)))
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities >= 0).all()
    assert np.array_equal(probabilities.argmax(axis=1), answers.rules.label)


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
@pytest.mark.parametrize("classes", [2, 5])
def test_thousands_of_cases_and_rules(algorithm, classes):
    table = random_table(classes, rows=5_000, kinds="ttttff", classes=classes)
    options = {"min_confidence": "0.2", "prune": "none", "max_length": 4}
    model = learnt(diskcarm.fit, table, 0, algorithm=algorithm, **options)
    (check_cba if algorithm == "cba" else check_cmar)(model, naive.Learner(table, **options))
    builder = "m1" if algorithm == "cba" else None
    for other in {"block_rows": 2_300, "threads": 2}, {"block_rows": 1_000, "builder": builder}:
        again = learnt(diskcarm.fit, table, 1, algorithm=algorithm, **options, **other)
        assert essence(again) == essence(model)


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
@pytest.mark.parametrize("classes", [2, 5])
def test_blocks_cut_into_pieces_change_nothing(monkeypatch, algorithm, classes):
    table = random_table(classes, rows=3_000, kinds="ttff", classes=classes)
    table["rare"] = [f"v{row * row % 701}" for row in range(3_000)]
    options = {"target": "y", "algorithm": algorithm, "min_support": "0.001", "holdout": 0.4}
    whole = diskcarm.fit(table, **options)
    monkeypatch.setattr(encode, "BLOCK_BYTES", 1)
    pieces = diskcarm.fit(table, **options)
    assert essence(pieces) == essence(whole)
    assert pieces.evaluation == whole.evaluation
