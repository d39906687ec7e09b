"""The outcome of comparing new rows with a model's training cases, as plain values."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class ColumnCheck:
    """How one column of the new rows compares with training. Shares are of the new rows."""

    column: str
    psi: float
    moved: bool
    """Whether the population stability index is large, and beyond chance for this many rows."""
    missing: float
    trained_missing: float
    unreadable: float
    """The part of `missing` that is not empty but cannot be read, such as a word among numbers."""
    unseen: float | None
    """The share of categories, or of basket items, that training never saw. None if training had
    too many to list."""
    broken: bool
    fault: str | None


@dataclass(frozen=True)
class RuleRate:
    """How often a rule's conditions match in the new rows, and how often they did in training."""

    rule_id: int
    cases: int
    rate: float
    trained_rate: float
    moved: bool
    rule: str


@dataclass(frozen=True, repr=False)
class Check:
    model: str
    version: int
    source: str
    rows: int
    score_psi: float
    score_moved: bool
    columns: tuple[ColumnCheck, ...]
    """Broken columns first, then by falling PSI."""
    rules: tuple[RuleRate, ...]

    @property
    def broken(self) -> bool:
        """Whether `predict` would refuse these rows."""
        return any(column.broken for column in self.columns)

    @property
    def moved_rules(self) -> list[RuleRate]:
        """The rules whose match rate has moved, the largest change first."""
        moved = (rule for rule in self.rules if rule.moved)
        return sorted(moved, key=lambda rule: -abs(rule.rate - rule.trained_rate))

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        return {"broken": self.broken} | asdict(self)

    def __repr__(self) -> str:
        state = "broken" if self.broken else f"score PSI {self.score_psi:.3f}"
        return f"<Check of {self.rows:,} rows against {self.model!r}: {state}>"
