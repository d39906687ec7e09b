"""The outcome of an evaluation, as plain values."""

from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any, Literal

from diskcarm.values import Label

Method = Literal["cross-validation", "holdout", "test", "in-sample"]
"""`in-sample` means that the model may have trained on the rows, so the figures may flatter it."""

FIGURES = ("cases", "accuracy", "baseline", "balanced_accuracy", "auc", "rules")
"""The headline figures, which are stored with every evaluation."""


@dataclass(frozen=True)
class Fold:
    """One classifier on one set of test cases."""

    cases: int
    correct: int
    baseline_correct: int
    """Test cases of the class that was commonest in training."""
    rules: int
    auc: float | None

    @property
    def accuracy(self) -> float:
        return self.correct / self.cases


@dataclass(frozen=True)
class RuleCheck:
    """How a rule of a stored classifier did on the test cases that match it."""

    rule_id: int
    cases: int
    correct: int
    trained_confidence: float
    decayed: bool
    """Its confidence fell by more than chance explains, or it stopped firing."""
    rule: str = field(default="", compare=False)
    """The rule as text. The store keeps only `rule_id`."""
    expected_cases: float | None = field(default=None, compare=False)
    """How many test cases the rule would match at its training rate."""
    stopped: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Evaluation:
    method: Method
    classes: tuple[Label, ...]
    confusion: tuple[tuple[int, ...], ...]
    """Cases by [actual class][predicted class], over all folds."""
    class_auc: tuple[float | None, ...]
    """The AUC of each class against the rest, averaged over the folds."""
    folds: tuple[Fold, ...]
    rule_checks: tuple[RuleCheck, ...] = ()
    source: str | None = None
    """The table, query or file of the test cases."""
    seed: int | None = None

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Evaluation":
        """From what `dataclasses.asdict` gives."""
        folds = tuple(Fold(**fold) for fold in fields["folds"])
        checks = tuple(RuleCheck(**check) for check in fields["rule_checks"])
        return replace(cls(**fields), folds=folds, rule_checks=checks)

    @property
    def cases(self) -> int:
        return sum(fold.cases for fold in self.folds)

    @property
    def accuracy(self) -> float:
        return sum(fold.correct for fold in self.folds) / self.cases

    @property
    def accuracy_sd(self) -> float | None:
        """The standard deviation between folds."""
        return stdev(fold.accuracy for fold in self.folds) if len(self.folds) > 1 else None

    @property
    def baseline(self) -> float:
        return sum(fold.baseline_correct for fold in self.folds) / self.cases

    @property
    def balanced_accuracy(self) -> float:
        return fmean(row["recall"] for row in self.per_class if row["cases"])

    @property
    def auc(self) -> float | None:
        known = [fold.auc for fold in self.folds if fold.auc is not None]
        return fmean(known) if known else None

    @property
    def rules(self) -> float:
        return fmean(fold.rules for fold in self.folds)

    @property
    def per_class(self) -> list[dict[str, Any]]:
        rows = []
        predictions = [sum(column) for column in zip(*self.confusion, strict=True)]
        for at, (label, predicted) in enumerate(zip(self.classes, predictions, strict=True)):
            cases, correct = sum(self.confusion[at]), self.confusion[at][at]
            rows.append(
                {
                    "class": label,
                    "cases": cases,
                    "predicted": predicted,
                    "precision": correct / predicted if predicted else None,
                    "recall": correct / cases if cases else None,
                    "auc": self.class_auc[at],
                }
            )
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as JSON values."""
        figures = ["method", *FIGURES, "accuracy_sd", "classes", "confusion", "per_class"]
        return {name: getattr(self, name) for name in figures} | {
            "folds": [vars(fold) | {"accuracy": fold.accuracy} for fold in self.folds],
            "rule_checks": [vars(check) for check in self.rule_checks],
        }
