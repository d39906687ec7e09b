"""Random models, and a naive predictor to check their exports against."""

import random
from dataclasses import replace

import numpy as np

from diskcarm.export.predicates import find_dialect
from diskcarm.export.sql import to_sql
from diskcarm.model import NO_ITEM, Classifier, Column, Condition, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.provenance import Provenance
from tests.export import cells

ALGORITHMS = ["cba", "cmar", "scorecard"]
COLUMNS = {"load [MW]": "number", "value": "items", 'say "hi" `x`': "text", "total_1": "date"}


def build(conditions, condsets, labels, classes, algorithm="cba", points=None, **more):
    """A model whose classifier is these rules. The last condset must be empty."""
    items = np.full((len(condsets), max(1, *map(len, condsets))), NO_ITEM, np.int32)
    for row, condset in zip(items, condsets, strict=True):
        row[: len(condset)] = sorted(condset)
    counts = np.ones((len(condsets), len(classes)), np.int64)
    counts[np.arange(len(labels)), labels] += np.arange(len(labels), 0, -1) % 17 + 1
    kinds = {condition.column: condition.kind for condition in conditions}
    fields = {
        "name": "m",
        "algorithm": algorithm,
        "target": "y",
        "classes": tuple(classes),
        "class_cases": tuple(counts.sum(axis=0).tolist()),
        "columns": tuple(Column(name, kind) for name, kind in sorted(kinds.items())),
        "conditions": tuple(conditions),
        "mined": Rules(items, np.array(labels, np.int32), counts.sum(axis=1), counts.max(axis=1)),
        "classifier": Classifier(
            np.arange(len(labels)),
            *[ByClass.of(counts)] * 2,
            None if points is None else ByClass.of(points),
        ),
        "settings": {"min_support": 0.01},
        "provenance": Provenance("cases"),
    }
    return Model(**fields | more)


def random_model(seed, algorithm, conditions, rules=30, classes=("a", "b", "c"), lengths=(1, 3)):
    rng = random.Random(seed)
    condsets = [rng.sample(range(len(conditions)), rng.randint(*lengths)) for _ in range(rules)]
    labels = [rng.randrange(len(classes)) for _ in range(rules + 1)]
    points = None if algorithm == "cba" else np.zeros((rules + 1, len(classes)))
    # Few distinct points make ties common; the large ones need 64 bits.
    for at, label in enumerate(labels):
        if algorithm == "cmar" and at < rules:
            points[at, label] = rng.choice([2**-20, 0.25, 0.25, 1500.5])
        elif algorithm == "scorecard":
            points[at, [label, rng.randrange(len(classes))]] = rng.choices(range(-2, 3), k=2)
    return build(conditions, [*condsets, []], labels, classes, algorithm, points)


def formatted(model, format):
    return replace(model, columns=tuple(replace(it, format=format) for it in model.columns))


def ladder(conditions):
    """Each condition has a class of its own."""
    count = len(conditions)
    condsets = [[item] for item in range(count)] + [[]]
    return build(conditions, condsets, list(range(count + 1)), range(count + 1))


def awkward_conditions(columns=COLUMNS):
    """About as many of each kind."""
    found = []
    for column, kind in columns.items():
        some = cells.conditions(column, kind)
        found += some * (300 // len(some)) or some
    return found


def awkward_rows(seed, count, columns=COLUMNS, allowed=lambda cell: True):
    rng = random.Random(seed)
    typical = {"number": cells.NUMBERS, "date": cells.DATES, "items": cells.LISTS, "text": ["a"]}
    pools = [list(filter(allowed, cells.CELLS + typical[kind] * 8)) for kind in columns.values()]
    return [[rng.choice(pool) for pool in pools] for _ in range(count)]


def thresholds(columns):
    return [
        Condition(f"x{column}", "number", "interval", **side)
        for column in range(columns)
        for side in ({"low": 0.5}, {"high": 0.5})
    ]


def predict(model, row):
    """The class of a row, given as a mapping, by the definition of `Classifier`."""

    def matches(condition):
        return condition.matches(row[condition.column], model.column[condition.column].format)

    rules = model.mined.take(model.classifier.rules)
    matching = [
        position
        for position, items in enumerate(rules.items.tolist())
        if all(matches(model.conditions[item]) for item in items if item != NO_ITEM)
    ]
    if model.algorithm == "cba" or (model.algorithm == "cmar" and len(matching) == 1):
        return model.classes[rules.label[matching[0]]]
    totals = model.classifier.points.dense()[matching].sum(axis=0).tolist()
    return model.classes[totals.index(max(totals))]


def create_view_sql(model, view, dialect="sqlite", **options):
    query = to_sql(model, dialect=dialect, **options)
    return f"CREATE VIEW {find_dialect(dialect).table(view)} AS\n{query}"
