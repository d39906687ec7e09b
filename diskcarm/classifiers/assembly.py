"""Turning chosen rules into a classifier: the default rule, and each rule's class counts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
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
    conditions: list[Condition]
    """What the rules' items stand for."""
    mined: Rules
    """All rules, kept or not, and then the default rule."""
    classifier: Classifier
    confusion: Array
    """int64 [actual class, predicted class]: the training cases."""
    scores: Array
    """The histogram of the training cases' scores, as in `Model.scores`."""


@dataclass
class Builder(ABC):
    """The steps from mined rules to a classifier. CBA and CMAR each have a subclass."""

    cases: Cases
    settings: Settings
    thresholds: Thresholds
    one_class: ClassVar[bool] = False
    """Whether a condset yields a rule for its most confident class only."""

    def __post_init__(self) -> None:
        self.weights = self.thresholds.weights

    def significant(self, found: Ruleitems) -> Array:
        """Which rules pass the builder's test of significance, if it has one."""
        return np.ones(len(found), bool)

    def prune(self, ranked: Ruleitems) -> Ruleitems:
        """The mined rules that are left to choose from."""
        return ranked

    @abstractmethod
    def choose_rules(self, rules: Rules) -> Coverage: ...

    def cut_off(self, coverage: Coverage, rules: Rules) -> Coverage:
        """Drop the last rules, if the default class does as well without them."""
        return coverage

    def votes(self, found: Ruleitems) -> Array:
        """What each rule would add to its class's total."""
        return np.zeros(len(found))

    @abstractmethod
    def finish(self, conditions: list[Condition], found: Ruleitems, coverage: Coverage) -> Built:
        """Make the classifier of the kept rules, and count how it does on the training cases."""


def majority_class(remaining: Array, class_cases: Array, weights: Array) -> int:
    """The weighted majority of the `remaining` cases, or of all cases if none remains."""
    return int(((remaining if remaining.any() else class_cases) * weights).argmax())


def assemble(
    cases: Cases, rules: Rules, coverage: Coverage, weights: Array, default_class: int | None = None
) -> tuple[Rules, Classifier]:
    """Append the default rule. Unless given, its class is the majority of the uncovered cases."""
    remaining = cases.class_cases - coverage.decided.totals()
    if default_class is None:
        default_class = majority_class(remaining, cases.class_cases, weights)
    label = np.array([default_class])
    no_items = np.full((1, 1), NO_ITEM, np.int32)
    default = Rules(no_items, label, np.array([cases.total]), cases.class_cases[label])
    kept, counts = rules.take(coverage.kept), coverage.matched
    if counts is None and len(cases.classes) <= 2:  # the miner has counted both classes
        own = kept.label[:, None] == np.arange(len(cases.classes))
        counts = ByClass.of(np.where(own.T, kept.correct, kept.cases - kept.correct).T)
    elif counts is None:
        counts = count_rules(cases, kept.items, as_list=False).matched
    counts = ByClass.stacked([counts, ByClass.of(cases.class_cases[None])])
    decided = ByClass.stacked([coverage.decided, ByClass.of(remaining[None])])
    classifier = Classifier(np.append(coverage.kept, len(rules)), counts, decided)
    return Rules.joined([rules, default]), classifier
