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
        """A one-row SELECT of `columns`, which may use the source's row and the stage `before`."""

    def name(self, name: str) -> str:
        """A quoted name."""

    def table(self, table: str) -> str:
        """A quoted table."""

    def labels(self, classes: Sequence[Label]) -> list[str]:
        """The classes as constants that one CASE can return."""

    def json_key(self, cells: Sequence[str]) -> str:
        """A composite key as the text of a JSON array."""

    def prelude(self, columns: Iterable[Input]) -> str:
        """What must come before a SELECT that reads these columns."""

    def read(self, cell: str, column: Input) -> str:
        """A cell read by its column's format, as a value for `test`."""

    def test(self, value: str, condition: Condition) -> str:
        """Whether a value from `read` meets the condition."""

    def where(self, condition: Condition, format: ColumnFormat) -> str:
        """`read` and `test` in one, for a WHERE on the training table."""


DIALECTS: dict[str, Dialect] = {"sqlite": sqlite, "postgresql": postgresql}


def find_dialect(name: str) -> Dialect:
    name = "postgresql" if name == "postgres" else name
    return DIALECTS[find_name(name, DIALECTS, "dialect", "the SQL export")]


def condition_sql(
    condition: Condition, dialect: str = "sqlite", format: ColumnFormat = LITERAL
) -> str:
    """The condition for a WHERE clause. Several can be joined by AND without parentheses."""
    return find_dialect(dialect).where(condition, format)
