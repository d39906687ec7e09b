"""Turning the kept rules into a classifier: the default rule, and each rule's class counts."""

from typing import NamedTuple

import numpy as np

from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.rule_counts import class_counts
from diskcarm.model import NO_ITEM, Array, Classifier, Rules
from diskcarm.model.by_class import ByClass


class Built(NamedTuple):
    mined: Rules
    """With the default rule last."""
    classifier: Classifier
    confusion: Array
    """int64 [actual class, predicted class]: the training cases."""
    scores: Array
    """The training cases as in `Model.scores`."""


def default_classes(remaining: Array, class_cases: Array, weights: Array) -> Array:
    """The majority of each row of remaining cases, or of all cases where none remains."""
    counted = np.where(remaining.any(axis=-1, keepdims=True), remaining, class_cases)
    return np.asarray((counted * weights).argmax(axis=-1))


def assemble(
    cases: Cases, rules: Rules, coverage: Coverage, weights: Array, counts: ByClass | None = None
) -> tuple[Rules, Classifier]:
    """The kept rules' class `counts` are counted, unless they are given."""
    remaining = (cases.class_cases - coverage.decided.totals())[None]
    label = default_classes(remaining, cases.class_cases, weights)
    no_items = np.full((1, 1), NO_ITEM, np.int32)
    default = Rules(no_items, label, np.array([cases.total]), cases.class_cases[label])
    kept = rules.take(coverage.kept)
    if counts is None and len(cases.classes) <= 2:  # the miner has counted both classes
        own = kept.label[:, None] == np.arange(len(cases.classes))
        counts = ByClass.of(np.where(own.T, kept.correct, kept.cases - kept.correct).T)
    elif counts is None:
        with cases.table.meter.stage("figures"):
            counts = class_counts(cases, kept.items)
    counts = ByClass.stacked([counts, ByClass.of(cases.class_cases[None])])
    decided = ByClass.stacked([coverage.decided, ByClass.of(remaining)])
    classifier = Classifier(np.append(coverage.kept, len(rules)), counts, decided)
    return Rules.joined([rules, default]), classifier
