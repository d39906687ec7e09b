"""One condition as SQL that is true exactly where `Condition.matches` is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from diskcarm.errors import find_name
from diskcarm.export import postgresql, sqlite
from diskcarm.export.inputs import Input
from diskcarm.model import Condition
from diskcarm.values import Label
from diskcarm.values.formats import LITERAL, ColumnFormat


class Dialect(Protocol):
    """What differs between databases. Each is a module."""

    GREATEST: str
    """The function that gives its largest argument."""
    ZERO: str
    """A 64-bit zero."""

    def stage(self, columns: Mapping[str, str], before: str | None) -> str:
        """A SELECT of one row, worked out once from the stage before and the source's row."""

    def name(self, name: str) -> str:
        """A quoted name."""

    def table(self, table: str) -> str:
        """A quoted table."""

    def labels(self, classes: Sequence[Label]) -> list[str]:
        """Constants that can be results of one CASE."""

    def json_key(self, cells: Sequence[str]) -> str:
        """A composite key as the text of a JSON array."""

    def prelude(self, columns: Iterable[Input]) -> str:
        """What must come before a SELECT that reads these columns."""

    def read(self, cell: str, column: Input) -> str:
        """The value of a cell, ready for tests of the column's conditions."""

    def test(self, value: str, condition: Condition) -> str:
        """Whether a value that was read meets the condition."""

    def where(self, condition: Condition, format: ColumnFormat) -> str:
        """Whether the condition's own column meets it, in a row that training saw."""


DIALECTS: dict[str, Dialect] = {"sqlite": sqlite, "postgresql": postgresql}


def find_dialect(name: str) -> Dialect:
    name = "postgresql" if name == "postgres" else name
    return DIALECTS[find_name(name, DIALECTS, "dialect", "the SQL export")]


def condition_sql(
    condition: Condition, dialect: str = "sqlite", format: ColumnFormat = LITERAL
) -> str:
    """The condition for a WHERE clause. Several can be joined by AND without parentheses."""
    return find_dialect(dialect).where(condition, format)
