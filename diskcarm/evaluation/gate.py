"""The quality gate: whether a new version is good enough to become current."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diskcarm.cases.copies import SAMPLE
from diskcarm.cases.fingerprints import sample_rows
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import NEW_TO_BOTH
from diskcarm.errors import InputError, find_name
from diskcarm.evaluation.holdout import Split
from diskcarm.evaluation.paired import compare_models
from diskcarm.model import Model
from diskcarm.model.evaluation import FIGURES, Evaluation
from diskcarm.options.parsers import share
from diskcarm.progress import log
from diskcarm.values import as_category

LEVELS = {"accuracy": 0.01, "AUC": 0.002}
"""Significance levels of the paired tests. The tests allow for chance in the choice of test cases,
but not for chance in training. That moves the AUC most, so its level is stricter."""
LEAST_LOSS = 0.05
"""To be worse, a version must have this share more errors, or wrongly ranked pairs. On millions of
rows any gap is significant, even that between two fits on nearly the same rows."""
FEW_CASES = 50
GATE_HOLDOUT = 0.1
"""The share that is held out for a gate if the user gives no --holdout."""

CLASS_FIGURES = ("cases", "predicted", "precision", "recall", "auc")
COUNTS = ("cases", "predicted", "rules")
SIGNS = {
    ">=": (operator.ge, "below"),
    "<=": (operator.le, "above"),
    ">": (operator.gt, "not above"),
    "<": (operator.lt, "not below"),
}
_FIGURE = r"([A-Za-z][\w -]*?)\s*(?:\((.+?)\))?"
_NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*(%?)"
_THRESHOLD = re.compile(rf"\s*{_FIGURE}\s*({'|'.join(SIGNS)})\s*(?:{_NUMBER}|{_FIGURE})\s*")


@dataclass(frozen=True)
class Figure:
    """A figure of an evaluation, or of one of its classes."""

    name: str
    label: str | None = None

    @classmethod
    def parse(cls, name: str, label: str | None) -> "Figure":
        name = re.sub(r"[ -]", "_", name)
        if label is not None:
            return cls(find_name(name, CLASS_FIGURES, "figure", "a class's evaluation"), label)
        if name.lower() in set(CLASS_FIGURES) - set(FIGURES):
            raise InputError(f"--gate needs the class of {name}; write it as {name}(CLASS)")
        return cls(find_name(name, FIGURES, "figure", "an evaluation"))

    def __str__(self) -> str:
        return self.name if self.label is None else f"{self.name}({self.label})"

    def class_among(self, classes: Sequence[Any]) -> int:
        names = [str(as_category(label)) for label in classes]
        label = self.label if self.label in names else str(self.label).strip().strip("'\"")
        return names.index(find_name(str(label), names, "class", "the target"))

    def of(self, result: Evaluation) -> Any:
        if self.label is None:
            return getattr(result, self.name)
        return result.per_class[self.class_among(result.classes)][self.name]

    def show(self, value: float) -> str:
        if self.name in COUNTS:
            return f"{value:,.0f}"
        return f"{value:.4f}" if self.name.lower() == "auc" else f"{value:.2%}"


@dataclass(frozen=True)
class Threshold:
    figure: Figure
    sign: str
    bound: float | Figure

    @classmethod
    def parse(cls, text: Any) -> "Threshold":
        if not (found := _THRESHOLD.fullmatch(str(text))):
            raise InputError(
                f"--gate is {text!r}; compare a figure by >=, >, <= or <, and quote it for the "
                "shell, as 'auc >= 0.7', 'recall(yes) >= 50%' or 'accuracy > baseline'"
            )
        name, label, sign, number, percent, *other = found.groups()
        figure = Figure.parse(name, label)
        if number is None:
            return cls(figure, sign, Figure.parse(*other))
        bound = float(f"{number}e-2" if percent else number)
        if percent if figure.name in COUNTS else bound > 1:
            kind = "a count" if figure.name in COUNTS else "a share, such as 0.7 or 70%"
            raise InputError(f"--gate is {text!r}, but {figure} is {kind}; change the number")
        return cls(figure, sign, bound)

    @property
    def figures(self) -> list[Figure]:
        return [each for each in (self.figure, self.bound) if isinstance(each, Figure)]

    def failure(self, result: Evaluation) -> str | None:
        cases = f"on {result.cases:,} held-out cases"
        for figure in self.figures:
            if figure.of(result) is None:
                return f"its {figure} cannot be measured {cases}"
        value, (holds, otherwise) = self.figure.of(result), SIGNS[self.sign]
        bound = self.bound.of(result) if isinstance(self.bound, Figure) else self.bound
        if holds(value, bound):
            return None
        named = f"its {self.bound} of " if isinstance(self.bound, Figure) else ""
        shown, limit = self.figure.show(value), self.figures[-1].show(bound)
        return f"its {self.figure} {cases} is {shown}, {otherwise} {named}{limit}"


@dataclass(frozen=True)
class Gate:
    thresholds: Sequence[Threshold]
    rival: Model | None
    """The current version, if the new one must be no worse than it."""

    @classmethod
    def of(cls, gate: str | Sequence[str] | None, min_accuracy: Any, rival: Model | None) -> "Gate":
        """From the options of `fit`."""
        texts = gate if isinstance(gate, list | tuple) else () if gate is None else [gate]
        thresholds = list(map(Threshold.parse, texts))
        if min_accuracy is not None:
            least = float(share("min_accuracy", min_accuracy, zero=True))
            thresholds.insert(0, Threshold(Figure("accuracy"), ">=", least))
        return cls(thresholds, rival)

    def check_classes(self, snapshot: Snapshot) -> None:
        """Refuse a mistyped class before the long work of learning."""
        for figure in (each for threshold in self.thresholds for each in threshold.figures):
            if figure.label is not None:
                figure.class_among(snapshot.classes)

    def failures(
        self, model: Model, result: Evaluation, snapshot: Snapshot, split: Split
    ) -> list[str]:
        missed = filter(None, (threshold.failure(result) for threshold in self.thresholds))
        worse = (
            _test_against(self.rival, model, snapshot, split, result.cases) if self.rival else ()
        )
        return [*missed, *worse]


def _test_against(
    rival: Model, model: Model, snapshot: Snapshot, split: Split, held_out: int
) -> Iterator[str]:
    cases, version = snapshot.cases(NEW_TO_BOTH), f"version {rival.version}"
    if not cases.total:
        key = "" if snapshot.source.key else ", and with --key if rows can change places"
        yield (
            f"{version} may have trained on every held-out row, so the two cannot be compared "
            f"fairly; fit once with --holdout and without --no-worse{key}"
        )
        return
    if cases.total < min(FEW_CASES, held_out):
        log.warning(
            "only %d of the held-out cases are new to %s, so --no-worse can show little",
            cases.total,
            version,
        )
    copies = 1.0
    if split.by_cells:  # copies agree with each other, so they are no further evidence
        counts = sample_rows(cases, split.columns, SAMPLE).repeats()[1]
        copies = float((counts**2).sum() / counts.sum())
    which = "cases that neither trained on" if split.unseen_is_known else "held-out cases"
    unsure = not split.unseen_is_known and not snapshot.source.key
    doubt = " (without --key, an edited row may pass for a new one)" if unsure else ""
    for name, gap in compare_models(model, rival, cases, copies).items():
        new, old = map(Figure(name).show, (gap.new, gap.old))
        both = f"its {name} is {new} and that of {version} is {old}, on {cases.total:,} {which}"
        if gap.p_value < LEVELS[name] and 1 - gap.new > (1 - gap.old) * (1 + LEAST_LOSS):
            yield f"{both}, which chance does not explain{doubt}"
        else:
            log.info("no worse: %s", both)
