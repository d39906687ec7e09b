"""CBA-CB: cover the cases with rules, then cut the list where it makes the fewest errors."""

import numpy as np

from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.assembly import Built, assemble
from diskcarm.classifiers.cba.m1 import build_m1
from diskcarm.classifiers.coverage import Coverage, cover
from diskcarm.classifiers.kinds import Answers
from diskcarm.model import Array, Rules
from diskcarm.model.by_class import ByClass


def build_cba(cases: Cases, rules: Rules, weights: Array, builder: str) -> Built:
    return as_list(cases, rules, choose_rules(cases, rules, weights, builder), weights)


def choose_rules(cases: Cases, rules: Rules, weights: Array, builder: str) -> Coverage:
    with cases.table.meter.stage("build"):
        coverage = build_m1(cases, rules) if builder == "m1" else cover(cases, rules)
        return cut_off(coverage, rules.label[coverage.kept], cases.class_cases, weights)


def as_list(
    cases: Cases, rules: Rules, coverage: Coverage, weights: Array, counts: ByClass | None = None
) -> Built:
    mined, classifier = assemble(cases, rules, coverage, weights, counts)
    confusion, decided = np.zeros((len(weights), len(weights)), np.int64), classifier.decided
    np.add.at(
        confusion, (decided.label, mined.label[classifier.rules][decided.rule]), decided.value
    )
    answers = Answers("cba", mined.take(classifier.rules), classifier, tuple(weights.tolist()))
    scores = answers.no_scores()
    np.add.at(scores, answers.bins_of_rules()[decided.rule], decided.value)
    return Built(mined, classifier, confusion, scores)


def cut_off(coverage: Coverage, labels: Array, class_cases: Array, weights: Array) -> Coverage:
    """Keep the rules up to the first with the lowest total of errors, counting the default's."""
    if not len(labels):
        return coverage
    by_rules = (coverage.decided.at(np.arange(len(labels)), labels) * weights[labels]).cumsum()
    by_default = [
        ((class_cases - taken) * weights).max(axis=1) for taken in coverage.decided.running_totals()
    ]
    return coverage.head(int((by_rules + np.concatenate(by_default)).argmax()) + 1)
