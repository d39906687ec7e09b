"""A column's format in SQLite's SQL, for any affinity and collation.

`read` turns a cell into a value and `test` compares that value, so a query with many rules reads
each cell once. `where` does both in the fewest words. Stored numbers, ISO dates and trained
categories are tried first, so that other spellings cost a clean table nothing.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from diskcarm import values
from diskcarm.export.inputs import NUL_MARK, SPACES, Input, is_numeral, letter_cases, marked
from diskcarm.export.sqlite_literals import listed, literal, may_misread, numeral
from diskcarm.export.sqlite_spellings import (
    ONCE,
    date_reader,
    has_no_nul,
    is_plain_number,
    iso_seconds,
    number_reader,
)
from diskcarm.model import Condition
from diskcarm.sqlite.connect import quote
from diskcarm.values import Cell, Label
from diskcarm.values.formats import LITERAL, ColumnFormat
from diskcarm.values.shapes import MISSING_WORDS

GREATEST = "max"
ZERO = "0"

IN_TURN = 16
"""So many of the commonest categories are tried one by one, which is quicker than a lookup."""

_READERS = {"number": number_reader, "date": date_reader}
_SPACES = f"char({','.join(str(ord(space)) for space in SPACES)})"


def where(condition: Condition, format: ColumnFormat) -> str:
    """Training's cells need no aliases, and mostly no more than their plain reading."""
    cell = name(condition.column)
    column = Input((condition,), replace(format, categories=()), stops=False)
    is_plain = format.plain or format.literal
    if condition.kind in ("text", "items") and condition.operator in ("=", "in", "contains"):
        if condition.kind == "text" or not column.missing:
            return _plain_where(cell if is_plain else _trimmed(cell), condition)
    elif condition.kind == "number" and is_plain:
        plain, markers = _plain_where(cell, condition), column.markers
        if condition.operator != "missing":
            markers = list(filter(condition.holds, markers))
        if not markers:
            return plain
        equal = Condition(condition.column, "number", "in", tuple(markers))
        is_marker = _plain_where(cell, equal)
        if condition.operator == "missing":
            return f"({plain} OR {is_marker})"
        return f"{plain} AND NOT ({is_marker})"
    elif is_plain and not column.missing:
        return _plain_where(cell, condition)
    elif is_plain and condition.kind == "date":
        return _plain_where(_unless_missing(cell, column, cell), condition)
    value = f"(SELECT {read(cell, column)} AS value)"
    return f"({prelude([column])}SELECT {test('value', condition)} FROM {value})"


def _plain_where(cell: str, condition: Condition) -> str:
    column = Input((condition,), LITERAL)
    if condition.kind == "text":
        return _test_category(cell, condition)
    if condition.operator == "contains":
        item = str(condition.values[0])
        return f"EXISTS (SELECT 1 FROM {_members(cell, [item])} WHERE {_is_item(item)})"
    if condition.kind == "items":
        return f"{_array(cell)} IS NULL"
    if condition.kind == "date":
        return test(iso_seconds(cell), condition)
    is_number = f"typeof({cell}) IN ('integer', 'real') OR {is_plain_number(cell)}"
    if condition.operator == "missing":
        return f"({cell} IS NULL OR NOT ({is_number}))"
    return " AND ".join([*_comparisons(_cast(cell, column), condition), f"({is_number})"])


def prelude(columns: Iterable[Input]) -> str:
    """The readers of other spellings, once for all columns that are read alike.

    SQLite puts a common table in the place of its name, so it can take arguments from there.
    """
    readers = {}
    for column in columns:
        column = column.as_markers if column.kind == "text" and column.markers else column
        if column.kind in _READERS and not column.format.literal:
            readers[_reader_name(column)] = column
    defined = [f"{title} AS ({_READERS[it.kind](it)})" for title, it in readers.items()]
    return "WITH " + ",\n".join(defined) + "\n" if defined else ""


def _reader_name(column: Input) -> str:
    format = column.format
    choices = (format.date_order,) if column.kind == "date" else (format.decimal, *format.units)
    return name(" ".join(filter(None, ("read", column.kind, *choices, column.doubt and "or stop"))))


def _spelt(cell: str, column: Input) -> str:
    """What the column's reader makes of a text."""
    doubt = f", {literal(column.doubt)} AS doubt" if column.doubt else ""
    value = f"(SELECT * FROM {_reader_name(column)})"
    where = f" WHERE cell NOT IN {listed(column.missing)}" if column.missing else ""
    return f"(SELECT {value} FROM (SELECT trim({cell}, {_SPACES}) AS cell{doubt}){where})"


def read(cell: str, column: Input) -> str:
    readers = {"text": _category, "number": _number, "date": _seconds, "items": _item_lines}
    return readers[column.kind](cell, column)


def test(value: str, condition: Condition) -> str:
    if condition.kind == "text":
        return _test_category(value, condition)
    if condition.operator == "missing":
        return f"{value} IS NULL"
    if condition.operator == "contains":
        item = literal(marked(str(condition.values[0])))
        return f"instr({value}, char(10) || json_quote({item}))"
    comparisons = _date_comparisons if condition.kind == "date" else _comparisons
    return " AND ".join(comparisons(value, condition)) or f"{value} IS NOT NULL"


def stage(columns: Mapping[str, str], before: str | None) -> str:
    selected = ",\n".join(f"{sql} AS {name}" for name, sql in columns.items())
    return f"SELECT\n{selected}\n" + (f"FROM ({before})\n" if before else "") + ONCE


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


def _trimmed(cell: str) -> str:
    return f"CASE typeof({cell}) WHEN 'text' THEN trim({cell}, {_SPACES}) ELSE {cell} END"


def _unless_missing(cell: str, column: Input, value: str) -> str:
    if not column.missing:
        return value
    return f"CASE WHEN trim({cell}, {_SPACES}) NOT IN {listed(column.missing)} THEN {value} END"


def _number(cell: str, column: Input) -> str:
    format, is_plain = column.format, is_plain_number(cell)
    if format.decimal == "," and not format.literal:
        is_plain += f" AND {cell} NOT GLOB '*.???*'"
    # Numbers sort before any text, which is quicker to ask than their type.
    branches = f"WHEN +{cell} < '' THEN CAST({cell} AS REAL)"
    branches += f" WHEN {is_plain} THEN {_cast(cell, column)}"
    if not format.literal:
        spelt = f"SELECT {_cast('text', column)} FROM (SELECT {_spelt(cell, column)} AS text)"
        branches += f" WHEN typeof({cell}) = 'text' THEN ({spelt})"
    number, markers = f"CASE {branches} END", column.markers
    if len(markers) > 1:
        return f"(SELECT n FROM (SELECT {number} AS n) WHERE n NOT IN {listed(markers)})"
    return f"nullif({number}, {numeral(markers[0])})" if markers else number


def _cast(cell: str, column: Input) -> str:
    """The cell as a REAL. SQLite reads a few texts one bit off, which matters beside a bound."""
    cast = f"CAST({cell} AS REAL)"
    named = {number for c in column.conditions for number in (c.low, c.high, *c.values)}
    near = {
        math.nextafter(number, towards)
        for number in (*named, *column.markers)
        if isinstance(number, float) and number
        for towards in (-math.inf, number, math.inf)
    }
    mantissa = f"substr({cell}, 1, instr(lower({cell}) || 'e', 'e') - 1)"
    digits = f"rtrim(replace({mantissa}, '.', ''), '0 ')"
    repairs = [
        f"WHEN typeof({cell}) = 'text' AND {cast} = {number!r}"
        f" AND {digits} GLOB '*{_significant(number)}' THEN {numeral(number)} "
        for number in sorted(filter(may_misread, near))
    ]
    return f"CASE {''.join(repairs)}ELSE {cast} END" if repairs else cast


def _significant(number: float) -> str:
    return repr(abs(number)).partition("e")[0].replace(".", "").strip("0")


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
    cells = [literal(it) for category in condition.values for it in _cells_of(str(category))]
    # The plus drops the column's affinity, under which '007' would equal 7.
    plus = "+" if any(re.search(r"^\W*\d", sql) or "char(" in sql for sql in cells) else ""
    among = _among(f"{plus}{cell} COLLATE BINARY", cells, condition)
    return f"{among} AND {cell} != '' COLLATE RTRIM" if condition.operator == "!=" else among


def _cells_of(category: str) -> Iterator[Cell]:
    """Every stored value whose plain reading is this category."""
    yield category
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", category) and abs(int(category)) <= 2**63:
        yield int(category)
    elif re.fullmatch(r"x'([0-9a-f]{2})*'", category):
        yield bytes.fromhex(category[2:-1])
    elif (
        re.fullmatch(rf"{values.NUMBER}|-?inf", category)
        and values.as_category(float(category)) == category
    ):
        yield float(category)


def _category(cell: str, column: Input) -> str:
    """A stored value whose plain reading is the category, as far as the conditions can tell."""
    format = column.format
    stored = [
        f"WHEN +{cell} = {literal(each)} THEN {literal(category)}"
        for spelling, category in column.aliases.items()
        for each in _cells_of(spelling)
        if not isinstance(each, str) and format.read(each, "text") == category != spelling
    ]
    if format.literal:
        return f"CASE {' '.join(stored)} ELSE {cell} END" if stored else cell
    known = [
        each
        for category in column.known
        for each in _cells_of(category)
        if format.read(each, "text") == category
    ]
    exact, (first, rest) = f"+{cell} COLLATE BINARY", (known[:IN_TURN], known[IN_TURN:])
    branches = [f"WHEN {exact} IN {listed(rest)} THEN {cell}"] * bool(rest)
    if column.markers:
        branches.append(
            f"WHEN {_number(cell, column.as_markers)} IN {listed(column.markers)} THEN NULL"
        )
    text = _respelt("text", column.aliases, MISSING_WORDS, "text")
    where = f" WHERE text NOT IN {listed(column.missing)}" if column.missing else ""
    trimmed = f"SELECT {text} FROM (SELECT trim({cell}, {_SPACES}) AS text){where}"
    branches.append(f"WHEN typeof({cell}) = 'text' THEN ({trimmed})")
    category = f"CASE {' '.join(branches + stored)} ELSE {cell} END"
    quickest = "".join(f"WHEN {each} THEN {each} " for each in map(literal, first))
    return f"CASE {exact} {quickest}ELSE {category} END" if first else category


def _respelt(text: str, aliases: Mapping[str, str], missing: Sequence[str], other: str) -> str:
    """The value that a trimmed text is an alias of, else `other`."""
    by_lower, rest = dict.fromkeys(missing, "NULL"), []
    for spelling, category in aliases.items():
        if not spelling.isascii():  # lower() stops at ASCII, and GLOB at a NUL
            pattern = "".join(
                f"[{cases}]" if len(cases := letter_cases(it)) > 1 or it in "*?[" else _in_json(it)
                for it in spelling
            )
            # The sizes differ where GLOB has made sense of bytes that are not UTF-8.
            sizes = (f"length(CAST({it} AS BLOB))" for it in (text, literal(spelling)))
            test = f"{' = '.join(sizes)} AND json_quote({text}) GLOB {literal(f'?{pattern}?')}"
            rest.append(f"WHEN {test} THEN {literal(category)} ")
            continue
        by_lower.setdefault(spelling, literal(category))
        if is_numeral(spelling):
            unpadded = spelling if "." in spelling else f"{spelling}."
            rest.append(f"WHEN rtrim({text}, '0') = '{unpadded}' THEN {literal(category)} ")
    if rest:
        other = f"CASE {''.join(rest)}ELSE {other} END"
    cases = "".join(f"WHEN {literal(word)} THEN {value} " for word, value in by_lower.items())
    return f"CASE lower({text}) {cases}ELSE {other} END" if cases else other


def _in_json(character: str) -> str:
    return json.dumps(character, ensure_ascii=False)[1:-1]


def _seconds(cell: str, column: Input) -> str:
    if column.format.literal:
        return iso_seconds(cell)
    spelt = f"CASE WHEN typeof({cell}) = 'text' THEN {_spelt(cell, column)} END"
    return _unless_missing(cell, column, f"coalesce({iso_seconds(cell)}, {spelt})")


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
    valid = f"typeof({cell}) = 'text' AND json_valid({cell}) AND {has_no_nul(cell)}"
    return f"CASE WHEN {valid} THEN CASE json_type({cell}) WHEN 'array' THEN {cell} END END"


def _members(cell: str, items: Sequence[str]) -> str:
    array = _array(cell)
    if any("\\" in item for item in items):  # an escaped backslash does not start \u0000
        array = rf"replace({array}, '\\', '\u005c')"
    array = rf"replace({array}, '\u0000', '\u{ord(NUL_MARK):04x}')"
    # The inner SELECT keeps a column named `value` or `key` from meaning json_each's own.
    return f"(SELECT {array} AS list), json_each(list)"


def _is_long_integer(item: str) -> bool:
    """SQLite may round these, so their digits must be found in the list too."""
    return bool(re.fullmatch(r"-?[1-9][0-9]{18,}", item))


def _is_item(item: str) -> str:
    found = f"type = 'text' AND atom = {literal(marked(item))}"
    if re.fullmatch(r"0|-?[1-9][0-9]*", item):
        found += f" OR type = 'integer' AND atom = {item}"
    return f"{found} AND instr(list, '{item}')" if _is_long_integer(item) else found


def _item_lines(cell: str, column: Input) -> str:
    """The items as JSON strings, each after a line feed, so that `instr` finds one exactly."""
    format = column.format
    aliases = {} if format.literal else column.aliases
    items = [*column.named, *aliases]
    long = [f"WHEN {_is_item(item)} THEN '{item}' " for item in items if _is_long_integer(item)]
    text = f"CASE {''.join(long)}ELSE atom || '' END" if long else "atom || ''"
    if aliases:
        aliases = {marked(spelling): marked(item) for spelling, item in aliases.items()}
        trimmed = f"SELECT {text} AS item, trim({text}, {_SPACES}) AS text"
        text = (
            f"CASE WHEN atom IN {listed(map(marked, column.known))} THEN atom"
            f" ELSE (SELECT {_respelt('text', aliases, (), 'item')} FROM ({trimmed})) END"
        )
    basket = cell if format.literal else "basket"
    lines = (
        f"SELECT char(10) || group_concat(json_quote({text}), char(10))"
        f" FROM {_members(basket, items)} WHERE type IN ('text', 'integer')"
    )
    found = f"coalesce(({lines}), substr({_array(basket)}, 1, 0))"
    if format.literal:
        return found
    bare = f"CASE WHEN {cell} GLOB '[[]*]' THEN {cell} ELSE {_trimmed(cell)} END"
    return f"(SELECT {found} FROM (SELECT {_unless_missing(cell, column, bare)} AS basket))"
