"""The grammar of `diskcarm.values` in PostgreSQL's SQL.

A model does not know the types of the columns that it will score, so every cell goes through
text, and is cast only once it has been checked: a failed cast would end the whole query.
"""

from collections.abc import Iterable, Mapping, Sequence

from diskcarm import values
from diskcarm.errors import InputError
from diskcarm.export.calendar import CALENDAR_DAY
from diskcarm.export.inputs import Input
from diskcarm.model import Condition
from diskcarm.values import Label
from diskcarm.values.formats import ColumnFormat

GREATEST = "greatest"
ZERO = "0::bigint"

TAME_NUMBER = r"[+-]?[0-9]{1,40}(?:\.[0-9]{0,40})?(?:[eE][+-]?[0-9]{1,2})?"
"""Cannot overflow or underflow a float."""
JSON_STRING = r'"(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
JSON_SCALAR = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null"
JSON_DEPTH = 8
"""The deepest JSON that is recognised in a text column."""
UNHOLDABLE_ESCAPE = r"\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."


def stage(columns: Mapping[str, str], before: str | None) -> str:
    """A row of VALUES, because PostgreSQL's JIT would take minutes to compile a long classifier.

    It never compiles VALUES, as long as there is a second row, and it prepares a row only once,
    as long as the row holds an IN subquery.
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
        return [_string(str(label)) for label in classes]
    return [f"'{label}'::float8" if isinstance(label, float) else str(label) for label in classes]


def json_key(cells: Sequence[str]) -> str:
    parts = ", ".join(f"to_json({cell})" for cell in cells)
    return f"array_to_json(ARRAY[{parts}])::text"


def prelude(columns: Iterable[Input]) -> str:
    return ""


def where(condition: Condition, format: ColumnFormat) -> str:
    value = read(name(condition.column), Input((condition,), format, stops=False))
    return f"(SELECT {test('value', condition)} FROM (SELECT {value} AS value OFFSET 0) AS cell)"


def read(cell: str, column: Input) -> str:
    readers = {"text": _category, "number": _number, "date": _seconds, "items": _items}
    return readers[column.kind](cell)


def test(value: str, condition: Condition) -> str:
    if condition.operator == "missing":
        return f"{value} IS NULL"
    if condition.operator == "interval":
        bounds = [(">", condition.low), ("<=", condition.high)]
        tests = [f"{value} {sign} {_constant(at)}" for sign, at in bounds if at is not None]
        return " AND ".join(tests) or f"{value} IS NOT NULL"
    # No text in PostgreSQL holds a NUL; in JSON one is read as U+FFFF.
    if condition.operator == "contains":
        item = str(condition.values[0]).replace("\0", "\uffff")
        return f"{_string(item)} = ANY({value})"
    named = [_constant(one) for one in condition.values if "\0" not in str(one)]
    if condition.operator == "!=":
        return f"{value} <> {named[0]}" if named else f"{value} IS NOT NULL"
    if len(named) == 1:
        return f"{value} = {named[0]}"
    return f"{value} IN ({', '.join(named)})" if named else "FALSE"


def _constant(value: str | float) -> str:
    if isinstance(value, str):
        return _string(value)
    text = values.number_text(value)
    return f"'{text}'::float8" if "inf" in text else text


def _string(text: str) -> str:
    """A literal that means the same under either setting of standard_conforming_strings."""
    if "\0" in text:
        raise InputError(f"PostgreSQL cannot hold the NUL in {text!r}; use the sqlite dialect")
    quoted = "'" + text.replace("'", "''") + "'"
    escaped = quoted.replace("\\", "\\\\").replace("\r", "\\r")
    return quoted if escaped == quoted else f"E{escaped}"


def _text(cell: str) -> str:
    return f'({cell}::text COLLATE "C")'


def _has_type(cell: str, *types: str) -> str:
    # COALESCE with NULL gives the base type of a domain.
    return f"pg_typeof(coalesce({cell}, NULL)) = ANY('{{{','.join(types)}}}'::regtype[])"


def _is(text: str, pattern: str) -> str:
    return f"{text} ~ {_string(f'^ *(?:{pattern}) *$')}"


def _replace(text: str, pattern: str, by: str, flags: str = "g") -> str:
    return f"regexp_replace({text}, {_string(pattern)}, {_string(by)}, '{flags}')"


def _number(cell: str) -> str:
    text = _text(cell)
    huge_exponent = r"([eE][+-]?)0*[1-9][0-9]{4,}"
    exact = _replace(text, huge_exponent, r"\19999") + "::numeric"
    in_range = (
        "SELECT CASE WHEN abs(n) >= 2::numeric ^ 1024 - 2::numeric ^ 970"
        " THEN replace(sign(n)::text, '1', 'Infinity')"
        " WHEN abs(n) * 2::numeric ^ 1075 <= 1 THEN '0' ELSE n::text END"
        f" FROM (SELECT {exact} AS n) AS exact"
    )
    return (
        f"nullif(CASE WHEN {_has_type(cell, 'int2', 'int4', 'int8', 'float4', 'float8')}"
        f" OR {_is(text, TAME_NUMBER)} THEN {text}"
        f" WHEN {_has_type(cell, 'bool')} THEN ({text} = 'true')::int::text"
        f" WHEN {_has_type(cell, 'interval')} THEN date_part('epoch', {text}::interval)::text"
        f" WHEN {_is(text, values.NUMBER)} THEN ({in_range})"
        f" WHEN {_has_type(cell, 'numeric')} THEN {text} END::float8, 'NaN')"
    )


def _iso(cell: str) -> str:
    """Dates come out of JSON in ISO form, whatever the DateStyle."""
    text = f"""(to_jsonb({cell}) #>> '{{}}' COLLATE "C")"""
    in_utc = f"(to_jsonb({text}::timestamptz AT TIME ZONE 'UTC') #>> '{{}}') || 'Z'"
    return f"CASE WHEN {_has_type(cell, 'timestamptz')} THEN {in_utc} ELSE {text} END"


def _category(cell: str) -> str:
    text = _text(cell)
    number = (
        f"SELECT CASE WHEN {_has_type(cell, 'numeric')} AND {text} ~ '^-?[0-9]+([.]0*)?$'"
        f" THEN split_part({text}, '.', 1)"
        f" WHEN n = 2 ^ 63 THEN '{2**63}'"
        " WHEN n = trunc(n) AND abs(n) <= 2 ^ 63 THEN n::bigint::text"
        " ELSE replace(n::text, 'Infinity', 'inf') END"
        f" FROM (SELECT {_number(cell)} AS n) AS number"
    )
    compact = _replace(f"to_json({cell})::text", rf"({JSON_STRING})|\s+", r"\1")
    return (
        f"CASE WHEN {_has_type(cell, 'text', 'varchar', 'bpchar')}"
        f" THEN CASE WHEN btrim({text}) <> '' THEN concat({cell}) END"  # a cast drops padding
        f" WHEN {_has_type(cell, 'float4', 'float8', 'numeric', 'interval')} THEN ({number})"
        f" WHEN {_has_type(cell, 'bool')} THEN ({text} = 'true')::int::text"
        f" WHEN {_has_type(cell, 'bytea')} THEN 'x''' || substr({text}, 3) || ''''"
        f" WHEN {_has_type(cell, 'date', 'timestamp', 'timestamptz')}"
        f" THEN replace({_iso(cell)}, 'T', ' ')"
        f" WHEN json_typeof(to_json({cell})) IN ('array', 'object') THEN {compact}"
        f" ELSE nullif(to_json({cell}) #>> '{{}}', '') END COLLATE \"C\""
    )


def _seconds(cell: str) -> str:
    whole = _replace("t", r"\.[0-9]+", "")
    return (
        f"(SELECT CASE WHEN {_is('t', values.DATE)} AND t ~ '^ *(?:{CALENDAR_DAY})' THEN"
        f" CASE WHEN t ~ ':.*[Z+-]' THEN date_part('epoch', {whole}::timestamptz)"
        f" ELSE date_part('epoch', {whole}::timestamp) END END"
        f" FROM (SELECT {_iso(cell)} AS t OFFSET 0) AS iso)"
    )


def _is_json_array(text: str) -> str:
    """Shrink strings to S and other values to V, from the inside out, until one value is left."""
    shrunk = _replace(_replace(text, JSON_STRING, "S"), JSON_SCALAR, "V")
    shrunk = _replace(shrunk, r"[ \t\n\r]", "")
    for _ in range(JSON_DEPTH):
        shrunk = _replace(shrunk, r"\[([SV](,[SV])*)?\]|\{(S:[SV](,S:[SV])*)?\}", "V")
    no_marks = f"{_replace(text, JSON_STRING, '')} !~ '[SV]'"
    return f"{text} ~ '^[[:space:]]*[[]' AND {no_marks} AND {shrunk} = 'V'"


def _items(cell: str) -> str:
    text = _text(cell)
    array = (
        f"CASE WHEN json_typeof(to_json({cell})) = 'array' THEN to_json({cell})::text"
        f" WHEN {_is_json_array(text)} THEN {text} END"
    )
    plain = _replace("list", r"\\\\", r"\\u005c")  # now every backslash starts an escape
    holdable = _replace(plain, UNHOLDABLE_ESCAPE, r"\\uffff", "gi")
    members = (
        "SELECT CASE item::text WHEN '-0' THEN '0' ELSE item #>> '{}' END"
        f" FROM json_array_elements({holdable}::json) AS item"
        """ WHERE item::text ~ '^"|^-?[0-9]+$'"""
    )
    return (
        f"(SELECT ARRAY({members}) FROM (SELECT {array} AS list OFFSET 0) AS cell"
        " WHERE list IS NOT NULL)"
    )
