"""Testing as the LUCS-KDD program does: splits by position in the file, and its own figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import encode
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import GROUPS, TARGETS, CountClasses, Selection
from diskcarm.classifiers.kinds import ChiSquaredVote
from diskcarm.classifiers.scoring import count_votes
from diskcarm.discretise.items import Items, learn_items
from diskcarm.engine.passes import Shard, WritingPass
from diskcarm.errors import InputError
from diskcarm.lucs_kdd.classifier import build_lucs, item_numbers, percent_confidence
from diskcarm.model import NO_ITEM, Rules
from diskcarm.model.evaluation import Evaluation, Fold
from diskcarm.options.settings import Settings
from diskcarm.values import Array, Label

UNCLASSIFIED = "unclassified"


@dataclass(frozen=True)
class LucsRule:
    items: tuple[int, ...]
    label: int
    confidence: float
    """From 0 to 1, truncated to four decimals."""
    correct: int
    cases: int
    class_cases: int

    def __str__(self) -> str:
        return f"{{{' '.join(map(str, self.items))}}} -> {{{self.label}}}"


@dataclass(frozen=True)
class LucsEvaluation(Evaluation):
    """If some test case matched no rule, the last of the `classes` is "unclassified"."""

    classifiers: tuple[tuple[LucsRule, ...], ...] = ()
    """The rule list of each fold."""
    limits: tuple[str, ...] = ()
    """The program's limits that cut mining short in some fold."""

    @property
    def accuracy(self) -> float:
        """The plain mean of the folds, though some have one case more."""
        return fmean(fold.accuracy for fold in self.folds)

    @property
    def unclassified(self) -> int:
        return sum(row[-1] for row in self.confusion) if UNCLASSIFIED in self.classes else 0

    def to_dict(self) -> dict[str, Any]:
        figures = super().to_dict()
        figures.update(unclassified=self.unclassified, limits=self.limits)
        for fold, rules in zip(figures["folds"], self.classifiers, strict=True):
            fold["rule_list"] = [
                {"class" if name == "label" else name: it for name, it in vars(rule).items()}
                for rule in rules
            ]
        return figures


@dataclass
class _AssignFolds(WritingPass):
    """Puts each run of consecutive rows, up to each of the `ends`, in a group of its own."""

    ends: Array
    firsts: dict[int, int]
    """The number of rows before each block."""
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        rows = self.firsts[block] + np.arange(len(shard.scratch.get(TARGETS, block)[0]))
        groups = np.searchsorted(self.ends, rows, side="right").astype(np.uint8)
        shard.scratch.put(GROUPS, block, len(rows), groups)


def _split_in_file_order(snapshot: Snapshot, runs: int) -> None:
    """Split the rows into equal runs. If they do not divide evenly, the first are one longer."""
    size, longer = divmod(snapshot.rows, runs)
    if not size:
        raise InputError(
            f"{snapshot.source.description} has too few cases to split in {runs}; give more"
        )
    one_class = Selection(dict.fromkeys(snapshot.target.labels, 0))
    sizes = snapshot.executor.run(CountClasses(one_class, by_block=True), "counting cases", share=0)
    blocks = sorted(block for block, _ in sizes)
    firsts = accumulate((sizes[block, 0] for block in blocks), initial=0)
    ends = np.cumsum(size + (np.arange(runs) < longer))
    work = _AssignFolds(ends, dict(zip(blocks, firsts, strict=False)))
    snapshot.executor.run(work, "splitting", share=0)


def _cases(snapshot: Snapshot, classes: list[int], groups: tuple[int, ...] | None = None) -> Cases:
    """The cases of some groups, with all the classes in the order that `build_lucs` needs."""
    selection = Selection({str(label): at for at, label in enumerate(classes[::-1])}, groups)
    found = snapshot.executor.run(CountClasses(selection), "counting classes", share=0)
    counts = np.array([found[None, at] for at in range(len(classes) + 1)])
    labels: tuple[Label, ...] = (*classes[::-1], UNCLASSIFIED)
    return Cases(snapshot.executor, snapshot.columns, snapshot.target, selection, labels, counts)


def evaluate_lucs(
    snapshot: Snapshot, test: Snapshot | None, ten_fold: bool, classes: list[int]
) -> LucsEvaluation:
    """Test on a `test` table, in ten folds, or else on the second half. `classes` must ascend."""
    select, settings = partial(_cases, snapshot, classes), snapshot.settings
    whole = select()
    method: Literal["cross-validation", "holdout", "test"]
    if test:
        method, splits = "test", [(whole, _cases(test, classes))]
    else:
        method, runs = ("cross-validation", 10) if ten_fold else ("holdout", 2)
        _split_in_file_order(snapshot, runs)
        tested = range(runs) if ten_fold else [1]
        splits = [(select(tuple({*range(runs)} - {run})), select((run,))) for run in tested]
    # An item that is frequent over all classes has at least its mean count in one of them.
    fewest = settings.min_support * min(training.total for training, _ in splits)
    min_counts = np.full(len(whole.classes), math.ceil(fewest / len(classes)))
    with whole.stage("discretise"):
        items = learn_items(whole, settings, min_counts, {})
    results = [_learn_and_test(*split, settings, items) for split in splits]
    confusion = np.sum([result.confusion for result in results], axis=0)
    labels: tuple[Label, ...] = (*classes, UNCLASSIFIED)
    shown = len(classes) + bool(confusion[:, -1].any())
    return LucsEvaluation(
        method,
        labels[:shown],
        tuple(map(tuple, confusion[:shown, :shown].tolist())),
        class_auc=(None,) * shown,
        folds=tuple(result.fold for result in results),
        source=snapshot.source.description,
        classifiers=tuple(result.rules for result in results),
        limits=tuple(dict.fromkeys(result.limit for result in results if result.limit)),
    )


class _FoldResult(NamedTuple):
    fold: Fold
    confusion: Array
    """With the classes ascending, and then UNCLASSIFIED."""
    rules: tuple[LucsRule, ...]
    limit: str | None


def _learn_and_test(training: Cases, test: Cases, settings: Settings, items: Items) -> _FoldResult:
    built, limit = build_lucs(training, settings, items)
    encode(test, items.conditions, consume=False)
    with test.stage("test"):
        vote = ChiSquaredVote(built.mined.take(built.classifier.rules), built.classifier)
        confusion, _ = count_votes(test, vote)
    rules = tuple(_rule_list(built.mined.take(built.classifier.rules[:-1]), training, items))
    baseline = int(test.class_cases[training.class_cases.argmax()])
    fold = Fold(test.total, int(confusion.trace()), baseline, len(rules), _auc(confusion[:-1, :-1]))
    order = np.roll(np.arange(len(confusion))[::-1], -1)
    return _FoldResult(fold, confusion[np.ix_(order, order)], rules, limit)


def _auc(confusion: Array) -> float:
    """The program's AUC: a Mann-Whitney statistic of yes-or-no answers, over all pairs of classes.

    It leaves out unclassified cases, and breaks ties so that a pair scores its mean recall, or 0
    if one of the two has no case.
    """
    cases = confusion.sum(axis=1)
    recalls = confusion.diagonal()[cases > 0] / cases[cases > 0]
    return float(recalls.sum() * max(len(recalls) - 1, 0) / (len(cases) * (len(cases) - 1)))


def _rule_list(rules: Rules, cases: Cases, items: Items) -> Iterator[LucsRule]:
    numbers = item_numbers(items).tolist()
    for at, percent in enumerate(percent_confidence(rules).tolist()):
        condset = tuple(sorted(numbers[item] for item in rules.items[at] if item != NO_ITEM))
        label, confidence = rules.label[at], round(percent / 100, 4)
        counts = rules.correct[at], rules.cases[at], cases.class_cases[label]
        yield LucsRule(condset, int(cases.classes[label]), confidence, *map(int, counts))
