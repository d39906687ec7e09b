"""The grammar of `diskcarm.values` in SQLite's SQL, for any affinity and collation.

`read` turns a cell into a value and `test` compares that value, so a query with many rules reads
each cell once. `where` does both in the fewest words.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from diskcarm import values
from diskcarm.model import Condition
from diskcarm.sqlite.connect import quote
from diskcarm.values import Label

GREATEST = "max"
ZERO = "0"

Y2000 = 946_684_800
"""SQLite puts a bare time on 2000-01-01, this many seconds after 1970."""

NUL_MARK = "\uffff"
"""Stands in for NUL in JSON strings, which SQLite would cut short."""


def where(condition: Condition) -> str:
    cell = name(condition.column)
    if condition.kind == "text":
        return _test_category(cell, condition)
    if condition.operator == "contains":
        item = str(condition.values[0])
        return f"EXISTS (SELECT 1 FROM {_members(cell, [item])} WHERE {_is_item(item)})"
    if condition.kind == "items":
        return f"{_array(cell)} IS NULL"
    if condition.kind == "date":
        return test(read(cell, [condition]), condition)
    if condition.operator == "missing":
        return f"({cell} IS NULL OR NOT ({_is_number(cell)}))"
    comparisons = _comparisons(_cast(cell, [condition]), condition)
    return " AND ".join([*comparisons, f"({_is_number(cell)})"])


def read(cell: str, conditions: Sequence[Condition]) -> str:
    match conditions[0].kind:
        case "number":
            return f"CASE WHEN {_is_number(cell)} THEN {_cast(cell, conditions)} END"
        case "date":
            return _seconds(cell)
        case "items":
            return _item_lines(cell, [str(item) for c in conditions for item in c.values])
    return cell


def test(value: str, condition: Condition) -> str:
    if condition.kind == "text":
        return _test_category(value, condition)
    if condition.operator == "missing":
        return f"{value} IS NULL"
    if condition.operator == "contains":
        return f"instr({value}, char(10) || json_quote({_item(str(condition.values[0]))}))"
    comparisons = _date_comparisons if condition.kind == "date" else _comparisons
    return " AND ".join(comparisons(value, condition)) or f"{value} IS NOT NULL"


def stage(columns: Mapping[str, str], before: str | None) -> str:
    """With an OFFSET, SQLite does not copy these expressions into each place that uses them."""
    listed = ",\n".join(f"{sql} AS {name}" for name, sql in columns.items())
    return f"SELECT\n{listed}\n" + (f"FROM ({before})\n" if before else "") + "LIMIT 1 OFFSET 0"


def name(name: str) -> str:
    return quote(name)


def table(table: str) -> str:
    return quote(table)


def labels(classes: Sequence[Label]) -> list[str]:
    return [literal(label) for label in classes]


def json_key(cells: Sequence[str]) -> str:
    # JSON cannot hold a BLOB.
    parts = (f"CASE typeof({c}) WHEN 'blob' THEN lower(quote({c})) ELSE {c} END" for c in cells)
    return f"json_array({', '.join(parts)})"


def literal(value: Label) -> str:
    """A constant of exactly this value and type."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return re.sub(r"^-?\d+$", r"\g<0>.0", _number(value))
    text = "'" + value.replace("'", "''") + "'"
    # NUL would end the statement, and shells and editors drop carriage returns.
    spare = (mark for mark in map(chr, range(0x2400, 0xD800)) if mark not in value)
    for control, mark in zip([c for c in "\0\r" if c in value], spare, strict=False):
        text = f"replace({text.replace(control, mark)}, '{mark}', char({ord(control)}))"
    return text


def _number(number: float) -> str:
    """A literal that SQLite reads as exactly this number: the short one where that is safe."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if 0 < abs(number) < 1e-250:  # no literal this small is safe, but halving is exact
        return f"({_number(number * 2.0**400)} / {_number(2.0**400)})"
    if 2**53 <= abs(number) < 2**63:
        return str(int(number))
    return f"{number:.17g}" if _misread(number) else values.number_text(number)


def _misread(number: float) -> bool:
    """Whether SQLite, which rounds twice, may read the number's short form one bit off."""
    if math.isinf(number) or number == 0:
        return False
    gap = Fraction(abs(number) - math.nextafter(abs(number), 0))
    error = abs(Fraction(values.number_text(number)) - Fraction(number))
    return abs(number) < 1e-250 or error > gap * Fraction(49, 100)


def _is_number(cell: str) -> str:
    # Only well-formed text equals its own cast. The trim rules out tabs and NULs around it.
    text = f"{cell} = CAST({cell} AS NUMERIC) AND trim({cell}, ' +-.0123456789eE') = ''"
    return f"typeof({cell}) IN ('integer', 'real') OR {text}"


def _cast(cell: str, conditions: Sequence[Condition]) -> str:
    """The cell as a REAL. Text that spells a bound is that bound, even if SQLite misreads it."""
    cast = f"CAST({cell} AS REAL)"
    named = {number for c in conditions for number in (c.low, c.high, *c.values)}
    repairs = [
        f"WHEN typeof({cell}) = 'text' AND {cast} = {float(number)!r} THEN {_number(number)} "
        for number in sorted(n for n in named if isinstance(n, float) and _misread(n))
    ]
    return f"CASE {''.join(repairs)}ELSE {cast} END" if repairs else cast


def _comparisons(value: str, condition: Condition) -> Iterator[str]:
    if condition.values:
        yield _among(value, [_number(float(number)) for number in condition.values], condition)
    if condition.low is not None:
        yield f"{value} > {_number(condition.low)}"
    if condition.high is not None:
        yield f"{value} <= {_number(condition.high)}"


def _among(value: str, literals: Sequence[str], condition: Condition) -> str:
    negated = condition.operator == "!="
    if len(literals) == 1:
        return f"{value} {'!=' if negated else '='} {literals[0]}"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"


def _test_category(cell: str, condition: Condition) -> str:
    if condition.operator == "missing":
        return f"({cell} IS NULL OR {cell} = '' COLLATE RTRIM)"
    cells = [sql for category in condition.values for sql in _cells_of(str(category))]
    # The plus drops the column's affinity, under which '007' would equal 7.
    plus = "+" if any(re.search(r"^\W*\d", sql) or "char(" in sql for sql in cells) else ""
    among = _among(f"{plus}{cell} COLLATE BINARY", cells, condition)
    return f"{among} AND {cell} != '' COLLATE RTRIM" if condition.operator == "!=" else among


def _cells_of(category: str) -> Iterator[str]:
    """Every stored value that reads as this category."""
    yield literal(category)
    is_integer = re.fullmatch(r"0|-?[1-9][0-9]{0,18}", category) and abs(int(category)) <= 2**63
    if is_integer or re.fullmatch(r"x'([0-9a-f]{2})*'", category):
        yield category
    elif (
        re.fullmatch(rf"{values.NUMBER}|-?inf", category)
        and values.as_category(float(category)) == category
    ):
        yield _number(float(category))


def _has_no_nul(cell: str) -> str:
    return f"instr({cell}, char(0)) = 0"


def _seconds(cell: str) -> str:
    """Day and time are read apart, since SQLite rounds fractions and ends with the year 9999."""
    text = f"trim({cell})"
    day, time = f"substr({text}, 1, 10)", f"substr({text}, 12)"
    whole_time = f"substr({text}, 12, 8) || ltrim(substr({text}, 20), '.0123456789')"
    return (
        f"CASE WHEN typeof({cell}) = 'text' AND {text} GLOB '[1-9]*' AND {_has_no_nul(cell)}"
        f" AND date({day}, '+0 days') = {day} THEN strftime('%s', {day})"
        f" + CASE WHEN length({text}) = 10 THEN 0"
        f" WHEN substr({text}, 11) GLOB '[ T]??:*' AND {time} < '24'"
        f" AND {time} NOT GLOB '*[^0-9:.Z+-]*' AND time({time}) IS NOT NULL"
        f" THEN strftime('%s', {whole_time}) - {Y2000} END END"
    )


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


def _array(cell: str) -> str:
    """The cell if it is a JSON array."""
    valid = f"typeof({cell}) = 'text' AND json_valid({cell}) AND {_has_no_nul(cell)}"
    return f"CASE WHEN {valid} THEN CASE json_type({cell}) WHEN 'array' THEN {cell} END END"


def _members(cell: str, items: Sequence[str]) -> str:
    array = _array(cell)
    if any("\\" in item for item in items):  # an escaped backslash does not start \u0000
        array = rf"replace({array}, '\\', '\u005c')"
    array = rf"replace({array}, '\u0000', '\u{ord(NUL_MARK):04x}')"
    # The inner SELECT keeps a column named `value` or `key` from meaning json_each's own.
    return f"(SELECT {array} AS list), json_each(list)"


def _item(item: str) -> str:
    return literal(item.replace("\0", NUL_MARK))


def _is_long_integer(item: str) -> bool:
    """SQLite may round these, so their digits must be found in the list too."""
    return bool(re.fullmatch(r"-?[1-9][0-9]{18,}", item))


def _is_item(item: str) -> str:
    found = f"type = 'text' AND atom = {_item(item)}"
    if re.fullmatch(r"0|-?[1-9][0-9]*", item):
        found += f" OR type = 'integer' AND atom = {item}"
    return f"{found} AND instr(list, '{item}')" if _is_long_integer(item) else found


def _item_lines(cell: str, items: Sequence[str]) -> str:
    """The items as JSON strings, each after a line feed, so that `instr` finds one exactly."""
    long = [f"WHEN {_is_item(item)} THEN '{item}' " for item in items if _is_long_integer(item)]
    text = f"CASE {''.join(long)}ELSE atom || '' END" if long else "atom || ''"
    lines = (
        f"SELECT group_concat(char(10) || json_quote({text}), '')"
        f" FROM {_members(cell, items)} WHERE type IN ('text', 'integer')"
    )
    return f"coalesce(({lines}), substr({_array(cell)}, 1, 0))"
