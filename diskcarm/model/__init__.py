"""What a run produces, as plain values: columns, conditions, rules and a classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from diskcarm import values
from diskcarm.model import measures
from diskcarm.model.by_class import ByClass
from diskcarm.model.profile import ColumnProfile
from diskcarm.values import Array as Array
from diskcarm.values import Cell, Label
from diskcarm.values import Kind as Kind
from diskcarm.values.formats import LITERAL, ColumnFormat

Operator = Literal["=", "!=", "in", "interval", "contains", "missing"]

NO_ITEM = -1
"""Pads a condset that is shorter than the longest."""


@dataclass(frozen=True)
class Condition:
    """A test of one column. Only `missing` matches a cell that has no value of the kind.

    `=` and `!=` take one of `values`, and `in` several: text, or numbers for the kind `number`.
    `contains` takes one item. An `interval` is `low < x <= high`, where None is an open end and
    dates are seconds since 1970.
    """

    column: str
    kind: Kind
    operator: Operator
    values: tuple[str | float, ...] = ()
    low: float | None = None
    high: float | None = None

    def matches(self, cell: Cell, format: ColumnFormat = LITERAL) -> bool:
        return self.holds(format.read(cell, self.kind))

    def holds(self, value: Any) -> bool:
        """The test itself, of a cell that has been read as this kind."""
        if value is None or self.operator == "missing":
            return value is None and self.operator == "missing"
        if self.operator == "interval":
            return (self.low is None or value > self.low) and (
                self.high is None or value <= self.high
            )
        if self.operator == "contains":
            return self.values[0] in value
        return (value in self.values) != (self.operator == "!=")

    def show(self, value: str | float) -> str:
        """One of this condition's values or bounds, for people."""
        if isinstance(value, str):
            return value
        return values.date_text(value) if self.kind == "date" else values.number_text(value)

    def __str__(self) -> str:
        if self.operator == "missing":
            return f"{self.column} is missing"
        if self.operator != "interval":
            shown = ", ".join(map(self.show, self.values))
            shown = f"({shown})" if self.operator == "in" else shown
            return f"{self.column} {self.operator} {shown}"
        if self.high is None:
            if self.low is None:
                return f"{self.column} is not missing"
            return f"{self.column} > {self.show(self.low)}"
        above = "" if self.low is None else f"{self.show(self.low)} < "
        return f"{above}{self.column} <= {self.show(self.high)}"


@dataclass(frozen=True)
class Column:
    """What training decided about one column of the source."""

    name: str
    kind: Kind | None
    """How its cells are read; None if it was not read."""
    categorical: bool = False
    """Whether conditions name its values, rather than intervals of them."""
    cuts: tuple[float, ...] = ()
    left_out: str | None = None
    """Why no rule can use it, such as "constant"; None for a column in use."""
    bins: tuple[tuple[int, ...], ...] = ()
    """Training cases per class in each interval between the cuts, lowest first."""
    format: ColumnFormat = LITERAL
    profile: ColumnProfile | None = None
    """Of a column that a classifier could use."""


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

    @classmethod
    def joined(cls, parts: Sequence["Rules"]) -> "Rules":
        """One after another, padded to the longest."""
        ends = np.cumsum([0, *map(len, parts)])
        longest = max((part.items.shape[1] for part in parts), default=1)
        items = np.full((ends[-1], longest), NO_ITEM, np.int32)
        counts = np.empty((3, ends[-1]), np.int64)
        for part, first, stop in zip(parts, ends, ends[1:], strict=False):
            items[first:stop, : part.items.shape[1]] = part.items
            for row, figures in zip(counts, (part.label, part.cases, part.correct), strict=True):
                row[first:stop] = figures
        return cls(items, counts[0].astype(np.int32), counts[1], counts[2])

    def take(self, index: Array) -> "Rules":
        """The rules at some indexes, or where a mask is true."""
        index = np.flatnonzero(index) if index.dtype == bool else index
        return Rules(*(figures.take(index, axis=0) for figures in vars(self).values()))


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
    """float64 [position, class]. All are multiples of one power of two, few enough that every
    total is exact in any order, also in SQL. A scorecard's are whole numbers."""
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
        figures = "cases", "correct", "support", "class_support", "confidence", "lift"
        return {
            "rule_id": self.rule_id,
            "position": self.position,
            "conditions": conditions_text(map(str, self.conditions)),
            "length": len(self.conditions),
            "class": self.label,
            **{name: getattr(self, name) for name in (*figures, "chi_squared")},
            **({"points": dict(self.points)} if self.points else {}),
        }


def conditions_text(parts: Iterator[str]) -> str:
    return " AND ".join(parts) or "(default)"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Everything learnt from one table. It predicts without the miner or the table."""

    name: str
    algorithm: str
    """`cba`, `cmar` or `scorecard`; `rules` for mined rules with no classifier."""
    target: str
    classes: tuple[Label, ...]
    class_cases: tuple[int, ...]
    columns: tuple[Column, ...]
    """Every column of the source but the target, by name."""
    conditions: tuple[Condition, ...]
    mined: Rules
    """Every rule in order of precedence, then the default rule if there is a classifier."""
    classifier: Classifier | None
    settings: Mapping[str, Any]
    """The options of the run, as JSON values."""
    class_weights: tuple[float, ...] | None = None
    complete_to: tuple[int | None, ...] = ()
    """Per class, the length up to which mining was complete; None if no budget cut it short."""
    table: str | None = None
    query: str | None = None
    """The source was `table`, or `query`, or neither (a frame)."""
    key: tuple[str, ...] = ()
    """The source's primary key."""
    skipped: int = 0
    """Rows that had no target."""
    training_errors: int | None = None
    warnings: tuple[str, ...] = ()
    passes: Mapping[str, float] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    version: int = 0
    """From 1 once stored."""
    first_rule_id: int = 1
    """Rule `i` of `mined` has the id `first_rule_id + i`."""
    created_at: str | None = None
    rule_ids: Array | None = None
    """The ids of `mined` instead, when only the classifier's rules were loaded. Use `ids`."""
    rules_not_loaded: int = 0
    target_kind: Kind | None = "text"
    target_format: ColumnFormat = LITERAL
    scores: tuple[int, ...] = ()
    """Training cases by `score_bins` or, with over two classes, by predicted class. A model that
    has them has the profiles of its columns too."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.headline}>"

    @property
    def title(self) -> str:
        return f"{self.name!r} version {self.version}" if self.version else repr(self.name)

    @property
    def headline(self) -> str:
        rules = len(self.classifier.rules) - 1 if self.classifier else self.rules_mined
        return (
            f"{self.title}: {rules:,} {self.algorithm if self.classifier else 'mined'} "
            f"rule{'s' * (rules != 1)} for {self.target!r}, from {self.cases:,} cases"
        )

    def ids(self, index: Array) -> Array:
        """The ids of the rules at these indexes of `mined`."""
        return index + self.first_rule_id if self.rule_ids is None else self.rule_ids[index]

    @property
    def cases(self) -> int:
        return sum(self.class_cases)

    @property
    def complete(self) -> bool:
        return all(length is None for length in self.complete_to)

    @property
    def rules_mined(self) -> int:
        return len(self.mined) + self.rules_not_loaded - (self.classifier is not None)

    @property
    def default_class(self) -> Label | None:
        return self.classes[int(self.mined.label[-1])] if self.classifier else None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the classifier reads."""
        rules = self.mined.take(self.classifier.rules) if self.classifier else self.mined
        used = np.unique(rules.items[rules.items != NO_ITEM]).tolist()
        return tuple(sorted({self.conditions[item].column for item in used}))

    @property
    def target_column(self) -> Column:
        return Column(self.target, self.target_kind, format=self.target_format)

    @cached_property
    def column(self) -> Mapping[str, Column]:
        """By name."""
        return {column.name: column for column in self.columns}

    @cached_property
    def formats(self) -> Mapping[str, ColumnFormat]:
        """Of the columns that the classifier reads."""
        return {name: self.column[name].format for name in self.inputs}

    def describe(self, index: Array) -> list[Rule]:
        """The rules at these indexes of `mined`."""
        rules = self.mined.take(index)
        figures = measures.of_rules(
            rules.cases, rules.correct, np.array(self.class_cases)[rules.label], self.cases
        )
        rows = zip(*(figure.tolist() for figure in figures.values()), strict=True)
        return [
            Rule(
                rule_id=rule_id,
                position=self.positions.get(at),
                conditions=tuple(self.conditions[item] for item in items if item != NO_ITEM),
                label=self.classes[label],
                points=self.points_of(at),
                **dict(zip(figures, row, strict=True)),
            )
            for at, rule_id, items, label, row in zip(
                index.tolist(),
                self.ids(index).tolist(),
                rules.items.tolist(),
                rules.label.tolist(),
                rows,
                strict=True,
            )
        ]

    @cached_property
    def positions(self) -> dict[int, int]:
        """The classifier's positions, from 1, by index of `mined`."""
        listed = self.classifier.rules.tolist() if self.classifier else []
        return {at: position for position, at in enumerate(listed, 1)}

    def points_of(self, at: int) -> dict[Label, float]:
        if not self.classifier or self.classifier.points is None or at not in self.positions:
            return {}
        points = self.classifier.points.row(self.positions[at] - 1)
        return {self.classes[label]: given for label, given in points.items()}
