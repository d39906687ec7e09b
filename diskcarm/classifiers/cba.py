"""CBA-CB: cover the cases with rules, then cut the list where it makes the fewest errors."""

import numpy as np

from diskcarm.cases.table import Cases
from diskcarm.classifiers.assembly import Built, assemble, default_classes
from diskcarm.classifiers.coverage import Coverage, cover
from diskcarm.classifiers.m1 import build_m1
from diskcarm.model import Array, Rules


def build_cba(cases: Cases, rules: Rules, weights: Array, builder: str) -> Built:
    return as_list(cases, rules, choose_rules(cases, rules, weights, builder), weights)


def choose_rules(cases: Cases, rules: Rules, weights: Array, builder: str) -> Coverage:
    with cases.table.meter.stage("build"):
        coverage = build_m1(cases, rules) if builder == "m1" else cover(cases, rules)
        return cut_off(coverage, rules.label[coverage.kept], cases.class_cases, weights)


def as_list(
    cases: Cases, rules: Rules, coverage: Coverage, weights: Array, counts: Array | None = None
) -> Built:
    mined, classifier = assemble(cases, rules, coverage, weights, counts)
    by_prediction = np.zeros((len(weights), len(weights)), np.int64)
    np.add.at(by_prediction, mined.label[classifier.rules], classifier.decided)
    return Built(mined, classifier, by_prediction.T)


def cut_off(coverage: Coverage, labels: Array, class_cases: Array, weights: Array) -> Coverage:
    """Keep the rules up to the first with the lowest total of errors, counting the default's."""
    if not len(labels):
        return coverage
    positions = np.arange(len(labels))
    remaining = class_cases - coverage.decided.cumsum(axis=0)
    default = default_classes(remaining, class_cases, weights)
    by_rules = (coverage.decided[positions, labels] * weights[labels]).cumsum()
    length = int((by_rules + remaining[positions, default] * weights[default]).argmax()) + 1
    return Coverage(coverage.kept[:length], coverage.decided[:length])
