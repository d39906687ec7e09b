"""One classifier on one set of test cases, in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from diskcarm import values
from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import EncodingPass
from diskcarm.classifiers.scoring import Scorer, Scores, add_confusion
from diskcarm.discretise.summaries import NumberSummary
from diskcarm.engine.passes import Additive, Shard, Totals
from diskcarm.evaluation import auc
from diskcarm.evaluation.proportions import is_lower
from diskcarm.mining.counting import CASES, CORRECT, CountRuleitems
from diskcarm.model import Model
from diskcarm.model.evaluation import Fold, RuleCheck
from diskcarm.values import Array, Label

DECAY_LEVEL = 0.01
"""The chance that an unchanged rule is called decayed."""
STOPPED = 0.1
"""A rule has stopped firing if it matches at most this share of the expected cases."""


@dataclass(frozen=True)
class Figures:
    """One test's results. Its classes may include some that the model or the cases lack."""

    fold: Fold
    confusion: Array
    class_auc: list[float | None]
    rule_checks: tuple[RuleCheck, ...]
    scores: list[NumberSummary]
    """For each of the model's classes, the summary that its AUC comes from."""


@dataclass
class _Outcomes(Additive):
    confusion: Array
    scores: Totals[NumberSummary]
    rule_counts: Array


class _Test(EncodingPass[_Outcomes]):
    def __init__(self, model: Model, cases: Cases, classes: list[Label], check_rules: bool) -> None:
        self.scorer, conditions = Scorer.of(model)
        place = {values.as_category(label): at for at, label in enumerate(classes)}
        # Bitmaps are laid out by the evaluation's classes, so that a rule's class is among them.
        chosen = {name: place[name] for name in cases.selection.classes}
        selection = replace(cases.selection, classes=chosen)
        cases = replace(cases, selection=selection, classes=tuple(classes))
        super().__init__(cases, conditions, model=model)
        self.of_model = np.array([place[values.as_category(it)] for it in model.classes], np.int32)
        rules = self.scorer.decision.rules
        rules = rules.take(np.arange(len(rules) - 1 if check_rules else 0))
        self.count = CountRuleitems(
            rules.items, self.of_model[rules.label], np.ones(len(classes), np.int64)
        )

    def start(self) -> _Outcomes:
        scores = Totals(auc.new_summary(self.classes) for _ in self.of_model)
        return _Outcomes(np.zeros((self.classes,) * 2, np.int64), scores, self.count.start())

    def visit(self, total: _Outcomes, block: list[int], shard: Shard) -> None:
        for bitmaps in self.encode(block, shard):
            labels = bitmaps.labels
            for scores in self.scorer.score(bitmaps):
                actual = labels[scores.cases]
                add_confusion(total.confusion, actual, self.of_model[scores.predicted])
                self._add_scores(total, scores, actual)
            self.count.add(total.rule_counts, bitmaps, shard)

    def _add_scores(self, total: _Outcomes, scores: Scores, actual: Array) -> None:
        if scores.first is None:
            probabilities, counts = scores.probabilities, np.ones(len(actual), np.int64)
        else:  # the cases of one rule and class share their probabilities
            pairs, counts = np.unique(scores.first * self.classes + actual, return_counts=True)
            rules, actual = np.divmod(pairs, self.classes)
            probabilities = scores.decision.by_rule(rules)
        for at, label in enumerate(self.of_model):
            auc.add_scores(total.scores[at], probabilities[:, at], actual == label, counts)


def classes_of(model: Model, cases: Cases) -> list[Label]:
    """The classes of the model and of the cases, which may have new ones, in class order."""
    labels = {values.as_category(label): label for label in (*cases.classes, *model.classes)}
    return sorted(labels.values(), key=values.class_order)


def evaluate_on(
    model: Model, cases: Cases, classes: list[Label], check_rules: bool = False
) -> Figures:
    assert model.classifier
    work = _Test(model, cases, classes, check_rules)
    with cases.stage("test"):
        outcomes = cases.run(work, "testing")
    confusion = outcomes.confusion
    areas = dict(zip(work.of_model.tolist(), map(auc.area, outcomes.scores), strict=True))
    known = [area for area in areas.values() if area is not None]
    fold = Fold(
        cases=cases.total,
        correct=int(confusion.trace()),
        baseline_correct=int(confusion[work.of_model[np.argmax(model.class_cases)]].sum()),
        rules=len(model.classifier.rules) - 1,
        auc=fmean(known) if known else None,
    )
    class_auc = [areas.get(label) for label in range(len(classes))]
    checks = tuple(_rule_checks(model, outcomes.rule_counts, cases.total))
    return Figures(fold, confusion, class_auc, checks, outcomes.scores)


def _rule_checks(model: Model, counts: Array, tested: int) -> Iterator[RuleCheck]:
    assert model.classifier
    rules = model.describe(model.classifier.rules[: len(counts)])
    for rule, (cases, correct) in zip(rules, counts[:, [CASES, CORRECT]].tolist(), strict=True):
        expected = rule.cases * tested / model.cases
        is_rare = cases <= STOPPED * expected
        stopped = is_rare and is_lower(cases, tested, rule.cases, model.cases, DECAY_LEVEL)
        decayed = stopped or is_lower(correct, cases, rule.correct, rule.cases, DECAY_LEVEL)
        yield RuleCheck(
            rule.rule_id, cases, correct, rule.confidence, decayed, str(rule), expected, stopped
        )
