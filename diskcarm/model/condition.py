"""Conditions: the tests on one column each that rules are made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from diskcarm import values
from diskcarm.values import Cell, Kind
from diskcarm.values.formats import LITERAL, ColumnFormat

Operator = Literal["=", "!=", "in", "interval", "contains", "missing"]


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
        """Like `matches`, for a cell that has already been read as the column's kind."""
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


def conditions_text(parts: Iterable[str]) -> str:
    return " AND ".join(parts) or "(default)"
