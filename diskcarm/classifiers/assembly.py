"""Turning chosen rules into a classifier: the default rule, and each rule's class counts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.rule_counts import count_rules
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import NO_ITEM, Classifier, Condition, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.options.settings import Settings
from diskcarm.values import Array


class Built(NamedTuple):
    conditions: Sequence[Condition]
    """What the rules' items stand for."""
    mined: Rules
    """With the default rule last."""
    classifier: Classifier
    confusion: Array
    """int64 [actual class, predicted class]: the training cases."""
    scores: Array
    """The training cases as in `Model.scores`."""


class Builder(ABC):
    """The steps from mined rules to a classifier, which CBA and CMAR each take in their way."""

    one_class: ClassVar[bool] = False
    """Whether a condset yields a rule for its most confident class only."""

    def __init__(self, cases: Cases, settings: Settings, thresholds: Thresholds) -> None:
        self.cases, self.settings, self.thresholds = cases, settings, thresholds
        self.weights = thresholds.weights

    def significant(self, found: Ruleitems) -> Array:
        """Which rules pass the builder's test of significance, if it has one."""
        return np.ones(len(found), bool)

    def prune(self, ranked: Ruleitems) -> Ruleitems:
        """The mined rules that are left to choose from."""
        return ranked

    @abstractmethod
    def choose_rules(self, rules: Rules) -> Coverage: ...

    def cut_off(self, coverage: Coverage, rules: Rules) -> Coverage:
        """Without the last rules, where they do more harm than good."""
        return coverage

    def votes(self, found: Ruleitems) -> Array:
        """What each rule would add to its class's total."""
        return np.zeros(len(found))

    @abstractmethod
    def finish(
        self,
        conditions: Sequence[Condition],
        found: Ruleitems,
        coverage: Coverage,
        counts: ByClass | None = None,
    ) -> Built:
        """The classifier of the chosen rules. Their class `counts` are counted, unless given."""


def default_classes(remaining: Array, class_cases: Array, weights: Array) -> Array:
    """The majority of each row of remaining cases, or of all cases where none remains."""
    counted = np.where(remaining.any(axis=-1, keepdims=True), remaining, class_cases)
    return np.asarray((counted * weights).argmax(axis=-1))


def assemble(
    cases: Cases,
    rules: Rules,
    coverage: Coverage,
    weights: Array,
    counts: ByClass | None = None,
    default_class: int | None = None,
) -> tuple[Rules, Classifier]:
    """The rules with the default rule last. Its class is by default the remaining majority."""
    remaining = (cases.class_cases - coverage.decided.totals())[None]
    label = default_classes(remaining, cases.class_cases, weights)
    label = label if default_class is None else np.array([default_class])
    no_items = np.full((1, 1), NO_ITEM, np.int32)
    default = Rules(no_items, label, np.array([cases.total]), cases.class_cases[label])
    kept = rules.take(coverage.kept)
    if counts is None and len(cases.classes) <= 2:  # the miner has counted both classes
        own = kept.label[:, None] == np.arange(len(cases.classes))
        counts = ByClass.of(np.where(own.T, kept.correct, kept.cases - kept.correct).T)
    elif counts is None:
        counts = count_rules(cases, kept.items, as_list=False).matched
    counts = ByClass.stacked([counts, ByClass.of(cases.class_cases[None])])
    decided = ByClass.stacked([coverage.decided, ByClass.of(remaining)])
    classifier = Classifier(np.append(coverage.kept, len(rules)), counts, decided)
    return Rules.joined([rules, default]), classifier
