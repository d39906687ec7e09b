"""Tables to learn from, and models in the naive learner's terms."""

import random

import numpy as np
import pytest
from hypothesis import strategies as st

from diskcarm.model.by_class import ByClass
from tests import naive

SEEDS = st.integers(0, 2**32)
RESOURCES = st.fixed_dictionaries(
    {"block_rows": st.sampled_from([None, 9, 63, 64, 65]), "threads": st.integers(1, 3)}
)


def repeated(*groups, columns="a y"):
    """A table from (count, cell, ..., class) groups."""
    rows = [row for count, *row in groups for _ in range(count)]
    return dict(zip(columns.split(), map(list, zip(*rows, strict=True)), strict=True))


def random_table(seed, rows=None, kinds=None, classes=None):
    """Noisy columns of these kinds: t text, f flag, n number, b basket, c copy, k constant."""
    rng = random.Random(seed)
    rows = rows or rng.choice([6, 19, 40, 63, 64, 65, 130])
    kinds = kinds or rng.choices("tttfnnbck", k=rng.randint(1, 5))
    classes = classes or rng.choice([2, 2, 3, 6])
    y = [0, 1, *rng.choices(range(classes), [1 + at % 3 for at in range(classes)], k=rows - 2)]
    table = {}
    for at, kind in enumerate(kinds):
        lean, holes, shift = rng.choice([0, 0.4, 0.8]), rng.choice([0, 0, 0.15]), rng.randrange(3)
        hints = [label + shift if rng.random() < lean else rng.randrange(6) for label in y]
        cells = {
            "t": ["pQé"[hint % 3] for hint in hints],
            "f": [hint % 2 for hint in hints],
            "n": [hint * 2 - 5.5 + rng.randrange(3) for hint in hints],
            "b": [
                ["uvw"[hint % 3], *rng.choices("uvwx", k=2)][: rng.randrange(4)] for hint in hints
            ],
            "c": next(iter(table.values()), ["same"] * rows),
            "k": ["same"] * rows,
        }[kind]
        table[f"{rng.choice('abZ')}{at}"] = [None if rng.random() < holes else it for it in cells]
    names = rng.choice([[3, 7, 10, -1, 20, 5], ["no", "yes", "Maybe", 10, "9", "é"]])
    unlabelled = rng.choice([0, 0, 0.1])
    table["y"] = [
        None if row > 1 and rng.random() < unlabelled else names[label]
        for row, label in enumerate(y)
    ]
    return table


def shuffled(table, seed):
    """In another order of rows and columns."""
    rng = random.Random(seed)
    rows = rng.sample(range(len(table["y"])), len(table["y"]))
    return {
        name: [table[name][row] for row in rows] for name in rng.sample(list(table), len(table))
    }


def rules_of(model):
    """The mined rules as the naive learner writes them, without the default rule."""
    cuts = {column.name: column.cuts for column in model.columns}

    def item(condition):
        if condition.operator == "interval":
            at = 0 if condition.low is None else cuts[condition.column].index(condition.low) + 1
            return condition.column, False, at
        return condition.column, not condition.values, next(iter(condition.values), None)

    items, rules = [item(condition) for condition in model.conditions], model.mined
    figures = (part.tolist() for part in (rules.items, rules.label, rules.cases, rules.correct))
    return [
        naive.Rule(tuple(items[at] for at in condset if at >= 0), model.classes[label], *counts)
        for condset, label, *counts in zip(*figures, strict=True)
    ][: model.rules_mined]


def classifier_of(model):
    rules, classifier = rules_of(model), model.classifier
    kept = [rules[at] for at in classifier.rules[:-1]]
    return naive.Classifier(kept, model.default_class, classifier.decided.dense().tolist())


def essence(model):
    """All that must not depend on how a model was computed."""
    arrays = vars(model.classifier).values() if model.classifier else ()
    facts = model.classes, model.class_cases, model.columns, model.conditions, model.complete_to
    figures = [np.asarray(it.dense() if isinstance(it, ByClass) else it).tolist() for it in arrays]
    return *facts, rules_of(model), figures, model.training_errors, model.warnings


def mined(model):
    return model.describe(np.arange(model.rules_mined))


def listed(model):
    """The classifier's rules as text."""
    return [str(rule) for rule in model.describe(model.classifier.rules)]


def column(model, name):
    return next(column for column in model.columns if column.name == name)


def check_cuts(model, twin):
    for name, gaps in twin.gaps.items():
        cuts = column(model, name).cuts
        assert all(low <= cut < high for cut, (low, high) in zip(cuts, gaps, strict=True))


def check_classifier(model, twin, expected):
    assert classifier_of(model) == expected
    counts = [twin.by_class(twin.matched(rule.condset)) for rule in expected.rules]
    assert model.classifier.counts.dense().tolist() == [*counts, twin.by_class(set(twin.y))]


def check_cba(model, twin):
    check_cuts(model, twin)
    rules = twin.rules(one_class=True)
    assert rules_of(model) == rules
    check_classifier(model, twin, expected := twin.m1(rules))
    assert twin.m2(rules) == expected
    assert model.training_errors == twin.first_match_errors(expected)


def check_cmar(model, twin):
    rules = twin.cmar_rules()
    assert rules_of(model) == rules
    check_classifier(model, twin, expected := twin.cover(rules))
    votes = [
        [float(twin.vote(rule)) * (label == rule.label) for label in twin.labels]
        for rule in expected.rules
    ]
    points = np.array([*votes, [0] * len(twin.labels)])
    assert model.classifier.points.dense() == pytest.approx(
        points, rel=1e-9, abs=points.sum() * 1e-15
    )
    fewest, most = twin.vote_errors(expected)
    assert fewest <= model.training_errors <= most
