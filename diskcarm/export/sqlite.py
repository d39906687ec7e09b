"""SQLite's dialect.

`read` turns a cell into a value and `test` compares that value, so a query with many rules reads
each cell once. `where` does both in one expression, as short as the training data allows.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from diskcarm import values
from diskcarm.export import sqlite_cells
from diskcarm.export.inputs import Input, mark_nuls
from diskcarm.export.sqlite_cells import prelude as prelude
from diskcarm.export.sqlite_cells import read as read
from diskcarm.export.sqlite_literals import literal, numeral
from diskcarm.export.sqlite_spellings import ONCE, is_plain_number, iso_seconds
from diskcarm.model import Condition
from diskcarm.sqlite.connect import quote
from diskcarm.values import Label
from diskcarm.values.formats import LITERAL, ColumnFormat

GREATEST = "max"
ZERO = "0"
name = table = quote


def where(condition: Condition, format: ColumnFormat) -> str:
    """The training table spells categories as the model does, so other spellings are skipped."""
    cell = name(condition.column)
    column = Input((condition,), replace(format, categories=()), stops=False)
    is_plain = format.plain or format.literal
    names_a_value = condition.operator in ("=", "in", "contains")
    if condition.kind == "text" and names_a_value:  # a named value is never a missing word
        return _plain_where(cell if is_plain else sqlite_cells.trimmed(cell), condition)
    if condition.kind == "number" and is_plain:
        return _without_markers(cell, condition, column.markers)
    if is_plain and not column.missing:
        return _plain_where(cell, condition)
    if is_plain and condition.kind == "date":
        return _plain_where(sqlite_cells.unless_missing(cell, column, cell), condition)
    value = f"(SELECT {read(cell, column)} AS value)"
    return f"({prelude([column])}SELECT {test('value', condition)} FROM {value})"


def _without_markers(cell: str, condition: Condition, markers: Sequence[float]) -> str:
    plain, is_missing = _plain_where(cell, condition), condition.operator == "missing"
    markers = tuple(marker for marker in markers if is_missing or condition.holds(marker))
    if not markers:
        return plain
    is_marker = _plain_where(cell, Condition(condition.column, "number", "in", markers))
    return f"({plain} OR {is_marker})" if is_missing else f"{plain} AND NOT ({is_marker})"


def _plain_where(cell: str, condition: Condition) -> str:
    if condition.kind == "text":
        return _test_category(cell, condition)
    if condition.operator == "contains":
        return sqlite_cells.contains(cell, str(condition.values[0]))
    if condition.kind == "items":
        return f"{sqlite_cells.json_array(cell)} IS NULL"
    if condition.kind == "date":
        return test(iso_seconds(cell), condition)
    is_number = f"typeof({cell}) IN ('integer', 'real') OR {is_plain_number(cell)}"
    if condition.operator == "missing":
        return f"({cell} IS NULL OR NOT ({is_number}))"
    number = sqlite_cells.as_real(cell, Input((condition,), LITERAL))
    return " AND ".join([*_comparisons(number, condition), f"({is_number})"])


def test(value: str, condition: Condition) -> str:
    if condition.kind == "text":
        return _test_category(value, condition)
    if condition.operator == "missing":
        return f"{value} IS NULL"
    if condition.operator == "contains":
        item = literal(mark_nuls(str(condition.values[0])))
        return f"instr({value}, char(10) || json_quote({item}))"
    comparisons = _date_comparisons if condition.kind == "date" else _comparisons
    return " AND ".join(comparisons(value, condition)) or f"{value} IS NOT NULL"


def stage(columns: Mapping[str, str], before: str | None) -> str:
    selected = ",\n".join(f"{sql} AS {name}" for name, sql in columns.items())
    return f"SELECT\n{selected}\n" + (f"FROM ({before})\n" if before else "") + ONCE


def labels(classes: Sequence[Label]) -> list[str]:
    return [literal(label) for label in classes]


def json_key(cells: Sequence[str]) -> str:
    # JSON cannot hold a BLOB.
    parts = (f"CASE typeof({c}) WHEN 'blob' THEN lower(quote({c})) ELSE {c} END" for c in cells)
    return f"json_array({', '.join(parts)})"


def _comparisons(value: str, condition: Condition) -> Iterator[str]:
    if condition.values:
        yield _among(value, [numeral(float(number)) for number in condition.values], condition)
    if condition.low is not None:
        yield f"{value} > {numeral(condition.low)}"
    if condition.high is not None:
        yield f"{value} <= {numeral(condition.high)}"


def _among(value: str, literals: Sequence[str], condition: Condition) -> str:
    negated = condition.operator == "!="
    if len(literals) == 1:
        return f"{value} {'!=' if negated else '='} {literals[0]}"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"


def _test_category(cell: str, condition: Condition) -> str:
    if condition.operator == "missing":
        return f"({cell} IS NULL OR {cell} = '' COLLATE RTRIM)"
    cells = [
        literal(it) for category in condition.values for it in sqlite_cells.cells_of(str(category))
    ]
    # The plus drops the column's affinity, under which '007' would equal 7.
    plus = "+" if any(re.search(r"^(\W*\d|\w+\()", sql) for sql in cells) else ""
    among = _among(f"{plus}{cell} COLLATE BINARY", cells, condition)
    return f"{among} AND {cell} != '' COLLATE RTRIM" if condition.operator == "!=" else among


def _date_comparisons(value: str, condition: Condition) -> Iterator[str]:
    def moment(seconds: float, later: int = 0) -> str:
        return f"strftime('%s', '{values.date_text(math.floor(seconds))}') + {later}"

    low, high = condition.low, condition.high
    if condition.values:
        yield from _comparisons(value, condition)
    elif low is not None and high is not None:
        yield f"{value} BETWEEN {moment(low, 1)} AND {moment(high)}"
    elif low is not None:
        yield f"{value} > {moment(low)}"
    elif high is not None:
        yield f"{value} <= {moment(high)}"
