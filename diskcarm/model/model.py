"""Everything that a run learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from diskcarm.model.column import Column
from diskcarm.model.condition import Condition
from diskcarm.model.measures import of_rules
from diskcarm.model.provenance import Provenance
from diskcarm.model.rule import NO_ITEM, Classifier, Rule, Rules
from diskcarm.values import Array, Kind, Label
from diskcarm.values.formats import LITERAL, ColumnFormat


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
    provenance: Provenance = field(default_factory=Provenance)
    skipped: int = 0
    """Rows that had no target."""
    training_errors: int | None = None
    warnings: tuple[str, ...] = ()
    passes: Mapping[str, float] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    version: int = 0
    """Counts from 1 once the model is stored."""
    first_rule_id: int = 1
    """Rule `i` of `mined` has the id `first_rule_id + i`."""
    created_at: str | None = None
    rule_ids: Array | None = None
    """The id of each rule, if only the classifier's rules were loaded. Use `ids` to get any id."""
    rules_not_loaded: int = 0
    target_kind: Kind | None = "text"
    target_format: ColumnFormat = LITERAL
    scores: tuple[int, ...] = ()
    """A histogram of the training cases' scores, for `check`: by `score_bins` with two classes,
    else by predicted class. Empty if the model has no column profiles."""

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
        """Each column by its name."""
        return {column.name: column for column in self.columns}

    @cached_property
    def formats(self) -> Mapping[str, ColumnFormat]:
        """The format of each column that the classifier reads."""
        return {name: self.column[name].format for name in self.inputs}

    @property
    def training_accuracy(self) -> float | None:
        return None if self.training_errors is None else 1 - self.training_errors / self.cases

    def measures(self, index: Array) -> dict[str, Array]:
        """The measures, by name, of the rules at these indexes of `mined`."""
        class_cases = np.array(self.class_cases)[self.mined.label[index]]
        counts = self.mined.cases[index], self.mined.correct[index]
        return of_rules(*counts, class_cases, self.cases)

    def describe(self, index: Array) -> list[Rule]:
        """The rules at these indexes of `mined`, as objects with their conditions and measures."""
        rules, ids = self.mined.take(index), self.ids(index).tolist()
        condsets, labels = rules.condsets(), rules.label.tolist()
        measures = {name: values.tolist() for name, values in self.measures(index).items()}
        return [
            Rule(
                rule_id=ids[row],
                position=self.positions.get(at),
                conditions=tuple(self.conditions[item] for item in condsets[row]),
                label=self.classes[labels[row]],
                points=self.points_of(at),
                **{name: values[row] for name, values in measures.items()},
            )
            for row, at in enumerate(index.tolist())
        ]

    @cached_property
    def positions(self) -> dict[int, int]:
        """Each classifier rule's position, from 1, by its index in `mined`."""
        listed = self.classifier.rules.tolist() if self.classifier else []
        return {at: position for position, at in enumerate(listed, 1)}

    def points_of(self, at: int) -> dict[Label, float]:
        """The points that the rule at this index of `mined` gives to each class."""
        if not self.classifier or self.classifier.points is None or at not in self.positions:
            return {}
        points = self.classifier.points.row(self.positions[at] - 1)
        return {self.classes[label]: given for label, given in points.items()}
