"""Seeded tables, and a check of a classifier's figures that goes case by case."""

import json

import numpy as np


def mixed(rows, seed=0, classes=2):
    """Columns of every kind, each with a bearing on the class `y`."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows)).round(2)
    colour, day = random.integers(7, size=rows), random.integers(300, size=rows)
    tags, gap = random.random((rows, 4)) < 0.4, random.random(rows) < 0.15
    score = 2 * (abs(x) < 0.6) + 2 * (colour < 2) + (z > 0.3) * (day > 150) * 2 + 2 * gap
    score = score - 2 * tags[:, 0] + random.normal(size=rows) * 0.7
    y = np.searchsorted(np.quantile(score, np.arange(1, classes) / (classes + 1)), score)
    return {
        "x": x.tolist(),
        "z": [None if missing else value for missing, value in zip(gap, z.tolist(), strict=True)],
        "colour": [f"c{value}" for value in colour],
        "day": (np.datetime64("2020-01-01") + day).astype(str).tolist(),
        "flag": random.integers(2, size=rows).tolist(),
        "tags": [json.dumps([f"t{at}" for at in np.flatnonzero(row)]) for row in tags],
        "y": [f"class {label}" for label in y],
    }


def shuffled(frame):
    order = np.random.default_rng(1).permutation(len(frame["y"]))
    return {name: [frame[name][at] for at in order] for name in reversed(frame)}


def listed(model):
    return model.describe(model.classifier.rules)


def essence(model):
    return [(str(rule), rule.cases, rule.correct, rule.points) for rule in listed(model)]


def check_figures(model, frame):
    rules, classifier = listed(model), model.classifier
    counts, decided = np.zeros((2, len(rules), len(model.classes)), int)
    errors = 0
    for row, label in enumerate(map(model.classes.index, frame["y"])):
        matching = [
            position
            for position, rule in enumerate(rules)
            if all(test.matches(frame[test.column][row]) for test in rule.conditions)
        ]
        counts[matching, label] += 1
        decided[matching[0], label] += 1
        predicted = model.classes.index(rules[matching[0]].label)
        if model.algorithm != "cba" and len(matching) > 1:
            predicted = classifier.points.dense()[matching].sum(axis=0).argmax()
        errors += predicted != label
    assert classifier.counts.dense().tolist() == counts.tolist()
    assert classifier.decided.dense().tolist() == decided.tolist()
    assert model.training_errors == errors
    for rule, row in zip(rules, counts, strict=True):
        assert (rule.cases, rule.correct) == (row.sum(), row[model.classes.index(rule.label)])
        columns = [test.column for test in rule.conditions]
        assert columns == sorted(columns)
