"""Why a classifier gave one row its class, as plain values that print well."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from diskcarm.classifiers.kinds import KINDS, ModelKind
from diskcarm.model import Condition, Rule
from diskcarm.values import Cell, Label

MOST_SHOWN = 8
"""How many voting rules, and classes, are printed. The fields hold them all."""


@dataclass(frozen=True, repr=False)
class Explanation:
    model: str
    version: int
    algorithm: str
    target: str
    predicted: Label
    probabilities: Mapping[Label, float]
    rule: Rule
    """The rule that decided, or that did most for the predicted class; else the default rule."""
    matching: tuple[Rule, ...]
    """The rules that counted, the strongest for the predicted class first."""
    totals: Mapping[Label, float] | None
    """CMAR's votes or a scorecard's points, by class."""
    row: Mapping[str, Cell]
    """The row's cells in the columns that the classifier reads."""
    decided: int
    """Training cases that matched `rule` and none before it."""
    decided_correct: int

    @property
    def probability(self) -> float:
        return self.probabilities[self.predicted]

    @property
    def rule_id(self) -> int:
        return self.rule.rule_id

    @property
    def _kind(self) -> ModelKind:
        return KINDS[self.algorithm]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        names = "model", "version", "algorithm", "target", "predicted", "probability", "rule_id"
        first_matches = {"decided": self.decided, "decided_correct": self.decided_correct}
        return {name: getattr(self, name) for name in names} | {
            "rule": self.rule.to_dict() | ({} if self._kind.votes else first_matches),
            "matching": [rule.to_dict() for rule in self.matching],
            "probabilities": dict(self.probabilities),
            "totals": self.totals and dict(self.totals),
            "row": {
                name: f"x'{cell.hex()}'" if isinstance(cell, bytes) else cell
                for name, cell in self.row.items()
            },
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.target} = {self.predicted}, with probability {self.probability:.1%}"
        if self.totals is not None and any(self.totals.values()):
            what = "Points" if self._kind.has_base_points else "Votes"
            yield f"{what}: {self._points(self.totals)}"
        # A scorecard's rules are few, and the reader will want to add them up.
        shown = self.matching if self._kind.has_base_points else self.matching[:MOST_SHOWN]
        for rule in shown:
            yield ""
            yield from self._rule_lines(rule)
        if len(self.matching) > len(shown):
            yield ""
            yield f"and {len(self.matching) - len(shown):,} more matching rules"

    def _rule_lines(self, rule: Rule) -> Iterator[str]:
        outcome = self._points(rule.points, "+") or f"{self.target} = {rule.label}"
        yield f"Rule {rule.rule_id} (position {rule.position}): {outcome}"
        tests = [str(condition) for condition in rule.conditions]
        width = min(max(map(len, tests), default=0), 40)
        for test, condition in zip(tests, rule.conditions, strict=True):
            yield f"  {test:{width}}   this row: {self._cell(condition)}"
        if not tests and self._kind.has_base_points:
            yield "  the base points, which every row gets"
            return
        if not tests:
            yield "  the default rule, since no other matches this row"
        if not tests and self.decided:
            yield (
                f"  {self.decided_correct:,} of the {self.decided:,} training cases that no other "
                f"rule matches are {rule.label} ({self.decided_correct / self.decided:.1%})"
            )
            return
        yield (
            f"  {rule.correct:,} of the {rule.cases:,} training cases that match are "
            f"{rule.label} ({rule.confidence:.1%}, lift {rule.lift:.2f})"
        )

    def _points(self, by_class: Mapping[Label, float], sign: str = "") -> str:
        """The points of the few top classes, and always of the predicted class."""
        ranked = sorted(by_class.items(), key=lambda pair: -pair[1])
        shown = [
            f"{label} {points:{sign},.{0 if points % 1 == 0 else 2}f}"
            for at, (label, points) in enumerate(ranked)
            if at < MOST_SHOWN or label == self.predicted
        ]
        return ", ".join(shown) + ", ..." * (len(by_class) > len(shown))

    def _cell(self, condition: Condition) -> str:
        cell = self.row[condition.column]
        shown = "NULL" if cell is None else repr(cell)
        return shown if len(shown) <= 80 else shown[:77] + "..."

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
