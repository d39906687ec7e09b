"""Applying a classifier to one row. It needs no compiled code, so it starts at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from diskcarm.classifiers.kinds import Answer, decision_of
from diskcarm.errors import InputError
from diskcarm.model import NO_ITEM, Condition, Model
from diskcarm.prediction.explanation import Explanation
from diskcarm.values import Array, Cell, Kind
from diskcarm.values.settling import Formats
from diskcarm.values.shapes import NUMBERS, Shape, token

Row = Mapping[str, Cell]
"""Cells by column name, spelt as in the model."""


class _ColumnTests:
    """The conditions on one column. Those that name values are looked up, as there may be many."""

    def __init__(self) -> None:
        self.by_value: defaultdict[Any, list[int]] = defaultdict(list)
        self.others: list[tuple[int, Condition]] = []

    def add(self, item: int, condition: Condition) -> None:
        if condition.operator in ("=", "in", "contains"):
            for value in condition.values:
                self.by_value[value].append(item)
        else:
            self.others.append((item, condition))

    def items(self, value: Any) -> Iterator[int]:
        for member in value if isinstance(value, frozenset) else (value,):
            yield from self.by_value.get(member, ())
        yield from (item for item, condition in self.others if condition.holds(value))


class RowScorer:
    def __init__(self, model: Model, formats: Formats) -> None:
        self.model, self.decision, self.formats = model, decision_of(model), formats
        items = self.decision.rules.items
        self._items = np.ascontiguousarray(items.T, np.intp)
        self._tests: defaultdict[tuple[str, Kind], _ColumnTests] = defaultdict(_ColumnTests)
        for item in np.unique(items[items != NO_ITEM]).tolist():
            condition = model.conditions[item]
            self._tests[condition.column, condition.kind].add(item, condition)

    def check(self, row: Row) -> None:
        """Refuse an unreadable cell. A model with no profile cannot tell one from a placeholder."""
        for column, kind in self._tests if self.model.scores else ():
            if column in row and self.formats[column].is_unreadable(cell := row[column], kind):
                raise InputError(f"column {column!r} has {cell!r:.60}, {_fault(cell, kind)}")

    def score(self, row: Row) -> Answer:
        return self.decision.answer(self._matching(row))

    def _matching(self, row: Row) -> Array:
        held = [NO_ITEM]
        for (column, kind), tests in self._tests.items():
            held += tests.items(self.formats[column].read(row[column], kind))
        has = np.zeros(len(self.model.conditions) + 1, bool)
        has[held] = True
        return np.flatnonzero(has.take(self._items).all(axis=0))

    def explain(self, row: Row) -> Explanation:
        model, classifier = self.model, self.decision.classifier
        predicted, probabilities, positions, totals = self.score(row)
        if classifier.points is not None:
            given = classifier.points.at(positions, np.array(predicted))
            # If no rule gives the class any points, list the default rule (the last) first.
            leads = (positions == len(classifier.rules) - 1) & (given.max() <= 0)
            positions = positions[np.lexsort((-given, ~leads))]
        matching = tuple(model.describe(classifier.rules[positions]))
        decided = classifier.decided.row(int(positions[0]))

        def by_class(figures: Array) -> dict[Any, float]:
            return dict(zip(model.classes, figures.tolist(), strict=True))

        return Explanation(
            model=model.name,
            version=model.version,
            algorithm=model.algorithm,
            target=model.target,
            predicted=model.classes[predicted],
            probabilities=by_class(probabilities),
            rule=matching[0],
            matching=matching,
            totals=None if totals is None else by_class(totals),
            row=row,
            decided=int(sum(decided.values())),
            decided_correct=int(decided.get(model.classes.index(matching[0].label), 0)),
        )


def _fault(cell: Cell, kind: Kind) -> str:
    shape = token(str(cell).strip()).shape
    if kind == "date" and shape == Shape.EITHER_FIRST:
        return "which could have its day or its month first; give --date-order, or an ISO date"
    if kind == "number" and shape in NUMBERS:
        return "in a unit that training did not see; give the number as training had it"
    wanted = "list" if kind == "items" else kind
    return f"which is not a {wanted}; mend it, or leave it blank for no value"
