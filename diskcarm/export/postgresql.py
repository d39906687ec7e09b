"""PostgreSQL's dialect."""

from collections.abc import Iterable, Mapping, Sequence

from diskcarm.export.inputs import Input, mark_nuls
from diskcarm.export.postgresql_cells import constant, string
from diskcarm.export.postgresql_cells import read as read
from diskcarm.model import Condition
from diskcarm.values import Label
from diskcarm.values.formats import ColumnFormat

GREATEST = "greatest"
ZERO = "0::bigint"


def stage(columns: Mapping[str, str], before: str | None) -> str:
    """A stage is a row of VALUES, since PostgreSQL's JIT takes minutes to compile a long SELECT.

    PostgreSQL never compiles VALUES of two or more rows, hence the second row of NULLs. It plans
    a row once, and not for each source row, only if it has a subquery, hence `0 IN (SELECT 0)`.
    """
    names, listed = ", ".join(columns), ",\n".join(columns.values())
    rows = f"(\n{listed},\n0 IN (SELECT 0)), ({'NULL, ' * len(columns)}NULL)"
    sources = f"({before}) AS before, LATERAL " if before else ""
    chosen = ", ".join(f"stage.{name}" for name in columns)
    return f'SELECT {chosen} FROM {sources}(VALUES {rows} LIMIT 1) AS stage({names}, "once?")'


def name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table(table: str) -> str:
    """A table may name its schema, as `sales.orders`."""
    return ".".join(map(name, table.split(".", 1)))


def labels(classes: Sequence[Label]) -> list[str]:
    """A column has one type, so a mix of numbers and text becomes text."""
    if any(isinstance(label, str) for label in classes):
        return [string(str(label)) for label in classes]
    return [f"'{label}'::float8" if isinstance(label, float) else str(label) for label in classes]


def json_key(cells: Sequence[str]) -> str:
    parts = ", ".join(f"to_json({cell})" for cell in cells)
    return f"array_to_json(ARRAY[{parts}])::text"


def prelude(columns: Iterable[Input]) -> str:
    return ""


def where(condition: Condition, format: ColumnFormat) -> str:
    value = read(name(condition.column), Input((condition,), format, stops=False))
    return f"(SELECT {test('value', condition)} FROM (SELECT {value} AS value OFFSET 0) AS cell)"


def test(value: str, condition: Condition) -> str:
    if condition.operator == "missing":
        return f"{value} IS NULL"
    if condition.operator == "interval":
        bounds = [(">", condition.low), ("<=", condition.high)]
        tests = [f"{value} {sign} {constant(at)}" for sign, at in bounds if at is not None]
        return " AND ".join(tests) or f"{value} IS NOT NULL"
    if condition.operator == "contains":
        return f"{string(mark_nuls(str(condition.values[0])))} = ANY({value})"
    # No text in PostgreSQL holds a NUL.
    named = [constant(one) for one in condition.values if "\0" not in str(one)]
    if condition.operator == "!=":
        return f"{value} <> {named[0]}" if named else f"{value} IS NOT NULL"
    if len(named) == 1:
        return f"{value} = {named[0]}"
    return f"{value} IN ({', '.join(named)})" if named else "FALSE"
