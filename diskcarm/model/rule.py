"""Rules as arrays, the classifier that chooses among them, and a single rule for display."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from diskcarm.model.by_class import ByClass
from diskcarm.model.condition import Condition, conditions_text
from diskcarm.model.measures import MEASURES
from diskcarm.values import Array, Label

NO_ITEM = -1
"""Pads a condset that is shorter than the longest."""


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules as parallel arrays, since there may be millions."""

    items: Array
    """int32 [rule, longest]: ascending indexes of the model's conditions, then NO_ITEM."""
    label: Array
    """int32: the index of the rule's class."""
    cases: Array
    """int64: training cases that match the conditions."""
    correct: Array
    """int64: those of them that have the rule's class."""

    def __len__(self) -> int:
        return len(self.label)

    @property
    def length(self) -> Array:
        return np.asarray((self.items != NO_ITEM).sum(axis=1))

    def condsets(self) -> list[list[int]]:
        """Each rule's items, without the padding."""
        return [[item for item in row if item != NO_ITEM] for row in self.items.tolist()]

    @classmethod
    def joined(cls, parts: Sequence["Rules"]) -> "Rules":
        """The parts concatenated, with their condsets padded to the longest."""
        ends = np.cumsum([0, *map(len, parts)])
        longest = max((part.items.shape[1] for part in parts), default=1)
        items = np.full((ends[-1], longest), NO_ITEM, np.int32)
        counts = np.empty((3, ends[-1]), np.int64)
        for part, first, stop in zip(parts, ends, ends[1:], strict=False):
            items[first:stop, : part.items.shape[1]] = part.items
            for row, array in zip(counts, (part.label, part.cases, part.correct), strict=True):
                row[first:stop] = array
        return cls(items, counts[0].astype(np.int32), counts[1], counts[2])

    def take(self, index: Array) -> "Rules":
        """The rules at some indexes, or where a mask is true."""
        index = np.flatnonzero(index) if index.dtype == bool else index
        return Rules(*(array.take(index, axis=0) for array in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Classifier:
    """The rules that predict, by position. The last is the default rule, of length 0.

    CBA answers with the first matching rule. CMAR and a scorecard add up the `points` of all
    matching rules, and the first class with the highest total wins. CMAR's default rule has no
    points and answers when no other rule matches; a scorecard's holds the base points.
    """

    rules: Array
    """int64 [position]: indexes into the model's rules."""
    counts: ByClass
    """int64 [position, class]: training cases that match the rule."""
    decided: ByClass
    """int64 [position, class]: training cases that match the rule and none before it."""
    points: ByClass | None = None
    """float64 [position, class]. Points are small multiples of one power of two, so their sums are
    exact in any order, also in SQL. A scorecard's are whole numbers."""
    scale: float = 1.0
    """A scorecard's probabilities are the softmax of its totals divided by this."""


@dataclass(frozen=True)
class Rule:
    """One rule with its measures, for people and programs to read."""

    rule_id: int
    position: int | None
    conditions: tuple[Condition, ...]
    label: Label
    cases: int
    correct: int
    support: float
    class_support: float
    confidence: float
    lift: float
    chi_squared: float
    points: Mapping[Label, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{conditions_text(map(str, self.conditions))} => {self.label}"

    def to_dict(self) -> dict[str, Any]:
        """JSON values, named as in the view `carm_rules`."""
        return {
            "rule_id": self.rule_id,
            "position": self.position,
            "conditions": conditions_text(map(str, self.conditions)),
            "length": len(self.conditions),
            "class": self.label,
            **{name: getattr(self, name) for name in MEASURES},
            **({"points": dict(self.points)} if self.points else {}),
        }
