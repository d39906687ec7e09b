"""One condition as SQL that is true exactly where `Condition.matches` is."""

from collections.abc import Sequence
from typing import Protocol

from diskcarm.errors import find_name
from diskcarm.export import sqlite
from diskcarm.model import Condition


class Dialect(Protocol):
    def where(self, condition: Condition) -> str:
        """A test of the condition's own column."""

    def read(self, cell: str, conditions: Sequence[Condition]) -> str:
        """The value of a cell, for conditions of one kind."""


DIALECTS: dict[str, Dialect] = {"sqlite": sqlite}


def find_dialect(name: str) -> Dialect:
    return DIALECTS[find_name(name, DIALECTS, "dialect", "the SQL export")]


def condition_sql(condition: Condition, dialect: str = "sqlite") -> str:
    """The condition for a WHERE clause. Several can be joined by AND without parentheses."""
    return find_dialect(dialect).where(condition)
