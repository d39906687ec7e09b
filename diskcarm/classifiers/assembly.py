"""Turning the kept rules into a classifier: the default rule, and each rule's class counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diskcarm.cases.bitmaps import Bitmaps
from diskcarm.cases.encode import BITMAPS
from diskcarm.cases.passes import Pass, Shard
from diskcarm.cases.table import Cases
from diskcarm.classifiers.coverage import Coverage
from diskcarm.mining.counting import count
from diskcarm.model import NO_ITEM, Array, Classifier, Rules


class Built(NamedTuple):
    mined: Rules
    """With the default rule last."""
    classifier: Classifier
    confusion: Array
    """int64 [actual class, predicted class]: the training cases."""


def default_classes(remaining: Array, class_cases: Array, weights: Array) -> Array:
    """The majority of each row of remaining cases, or of all cases where none remains."""
    counted = np.where(remaining.any(axis=-1, keepdims=True), remaining, class_cases)
    return np.asarray((counted * weights).argmax(axis=-1))


def assemble(
    cases: Cases, rules: Rules, coverage: Coverage, weights: Array, counts: Array | None = None
) -> tuple[Rules, Classifier]:
    """The kept rules' class `counts` are counted, unless they are given."""
    remaining = cases.class_cases - coverage.decided.sum(axis=0)
    label = default_classes(remaining[None], cases.class_cases, weights)
    no_items = np.full((1, 1), NO_ITEM, np.int32)
    default = Rules(no_items, label, np.array([cases.total]), cases.class_cases[label])
    counts = class_counts(cases, rules.take(coverage.kept)) if counts is None else counts
    counts = np.vstack([counts, cases.class_cases])
    decided = np.vstack([coverage.decided, remaining])
    classifier = Classifier(np.append(coverage.kept, len(rules)), counts, decided)
    return Rules.joined([rules, default]), classifier


def class_counts(cases: Cases, rules: Rules) -> Array:
    """int64 [rule, class]: the cases that match. With two classes, the miner has told us."""
    classes = len(cases.classes)
    if classes <= 2 or not len(rules):
        own = rules.label[:, None] == np.arange(classes)
        return np.where(own, rules.correct[:, None], (rules.cases - rules.correct)[:, None])
    labels, ones = np.arange(classes, dtype=np.int32), np.ones(classes, np.int64)
    step = max(cases.table.resources.spare // (200 * classes), 1)
    parts = []
    with cases.table.meter.stage("figures"):
        for first in range(0, len(rules), step):
            items = rules.items[first : first + step]
            each = items.repeat(classes, axis=0), np.tile(labels, len(items))
            parts.append(count(cases, *each, ones, "counting classes").rules.correct)
    return np.concatenate(parts).reshape(len(rules), classes)


@dataclass
class _CountMatches(Pass[Array]):
    items: Array
    classes: int
    shelf = BITMAPS

    def start(self) -> Array:
        return np.zeros((2, len(self.items), self.classes), np.int64)

    def visit(self, total: Array, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.shelf, block)
        remaining = bitmaps.bits[-1].copy()
        for position, items in enumerate(self.items):
            matched = np.bitwise_and.reduce(bitmaps.bits[items])
            total[:, position] += bitmaps.class_counts(np.stack([matched, matched & remaining]))
            remaining &= ~matched


def match_counts(cases: Cases, items: Array) -> Array:
    """int64 [2, rule, class]: the cases that each of a few rules matches, and matches first."""
    work = _CountMatches(items, len(cases.classes))
    return cases.table.run(work, "counting classes", rows=cases.total)
