"""SQLite expressions that read a cell as its column's format does, for any affinity or collation.

Stored numbers, ISO dates and trained categories are tried first, so that other spellings cost a
clean table nothing.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from diskcarm import values
from diskcarm.export.inputs import NUL_MARK, SPACES, Input, is_numeral, letter_cases, mark_nuls
from diskcarm.export.sqlite_literals import in_list, literal, may_misread, numeral
from diskcarm.export.sqlite_spellings import (
    date_reader,
    has_no_nul,
    is_plain_number,
    iso_seconds,
    number_reader,
)
from diskcarm.sqlite.connect import quote
from diskcarm.values import Cell
from diskcarm.values.shapes import MISSING_WORDS

IN_TURN = 16
"""How many of the commonest categories get a WHEN each, which is quicker than IN's lookup."""

_READERS = {"number": number_reader, "date": date_reader}
_SPACES = f"char({','.join(str(ord(space)) for space in SPACES)})"


def prelude(columns: Iterable[Input]) -> str:
    """A WITH clause of the number and date readers, each shared by the columns that need it.

    SQLite expands such a table where it is named, so a reader sees that place's `cell`, much as
    a function sees an argument.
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
    words = "read", column.kind, *choices, column.ambiguity_error and "or stop"
    return quote(" ".join(filter(None, words)))


def _call_reader(cell: str, column: Input) -> str:
    """A call of the column's reader from `prelude` on a text cell."""
    doubt = f", {literal(column.ambiguity_error)} AS doubt" if column.ambiguity_error else ""
    value = f"(SELECT * FROM {_reader_name(column)})"
    where = f" WHERE cell NOT IN {in_list(column.missing)}" if column.missing else ""
    return f"(SELECT {value} FROM (SELECT trim({cell}, {_SPACES}) AS cell{doubt}){where})"


def read(cell: str, column: Input) -> str:
    readers = {"text": _category, "number": _number, "date": _seconds, "items": _item_lines}
    return readers[column.kind](cell, column)


def trimmed(cell: str) -> str:
    return f"CASE typeof({cell}) WHEN 'text' THEN trim({cell}, {_SPACES}) ELSE {cell} END"


def unless_missing(cell: str, column: Input, value: str) -> str:
    if not column.missing:
        return value
    return f"CASE WHEN trim({cell}, {_SPACES}) NOT IN {in_list(column.missing)} THEN {value} END"


def _number(cell: str, column: Input) -> str:
    format, is_plain = column.format, is_plain_number(cell)
    if format.decimal == "," and not format.literal:
        is_plain += f" AND {cell} NOT GLOB '*.???*'"
    # Numbers sort before any text, and this comparison is quicker than typeof().
    branches = f"WHEN +{cell} < '' THEN CAST({cell} AS REAL)"
    branches += f" WHEN {is_plain} THEN {as_real(cell, column)}"
    if not format.literal:
        spelt = (
            f"SELECT {as_real('text', column)} FROM (SELECT {_call_reader(cell, column)} AS text)"
        )
        branches += f" WHEN typeof({cell}) = 'text' THEN ({spelt})"
    number, markers = f"CASE {branches} END", column.markers
    if len(markers) > 1:
        return f"(SELECT n FROM (SELECT {number} AS n) WHERE n NOT IN {in_list(markers)})"
    return f"nullif({number}, {numeral(markers[0])})" if markers else number


def as_real(cell: str, column: Input) -> str:
    """The cell as a REAL. SQLite parses a few texts one bit off; repair those next to a bound."""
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


def cells_of(category: str) -> Iterator[Cell]:
    """The text, and any number or BLOB, that `values.as_category` turns into this category."""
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
    """The cell's category, as one of its `cells_of`. Only categories in conditions are exact."""
    format = column.format
    stored = [
        f"WHEN +{cell} = {literal(each)} THEN {literal(category)}"
        for spelling, category in column.aliases.items()
        for each in cells_of(spelling)
        if not isinstance(each, str) and format.read(each, "text") == category != spelling
    ]
    if format.literal:
        return f"CASE {' '.join(stored)} ELSE {cell} END" if stored else cell
    known = [
        each
        for category in column.known
        for each in cells_of(category)
        if format.read(each, "text") == category
    ]
    exact, (first, rest) = f"+{cell} COLLATE BINARY", (known[:IN_TURN], known[IN_TURN:])
    branches = [f"WHEN {exact} IN {in_list(rest)} THEN {cell}"] * bool(rest)
    if column.markers:
        branches.append(
            f"WHEN {_number(cell, column.as_markers)} IN {in_list(column.markers)} THEN NULL"
        )
    text = _respelt("text", column.aliases, MISSING_WORDS, "text")
    where = f" WHERE text NOT IN {in_list(column.missing)}" if column.missing else ""
    select = f"SELECT {text} FROM (SELECT trim({cell}, {_SPACES}) AS text){where}"
    branches.append(f"WHEN typeof({cell}) = 'text' THEN ({select})")
    category = f"CASE {' '.join(branches + stored)} ELSE {cell} END"
    quickest = "".join(f"WHEN {each} THEN {each} " for each in map(literal, first))
    return f"CASE {exact} {quickest}ELSE {category} END" if first else category


def _respelt(text: str, aliases: Mapping[str, str], missing: Sequence[str], other: str) -> str:
    """The category of which a trimmed text is another spelling, else `other`."""
    by_lower, rest = dict.fromkeys(missing, "NULL"), []
    for spelling, category in aliases.items():
        if not spelling.isascii():  # lower() knows only ASCII; json_quote hides NULs from GLOB
            pattern = "".join(
                f"[{cases}]" if len(cases := letter_cases(it)) > 1 or it in "*?[" else _in_json(it)
                for it in spelling
            )
            # GLOB may also match invalid UTF-8, so compare the lengths in bytes too.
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
    spelt = f"CASE WHEN typeof({cell}) = 'text' THEN {_call_reader(cell, column)} END"
    return unless_missing(cell, column, f"coalesce({iso_seconds(cell)}, {spelt})")


def json_array(cell: str) -> str:
    """The cell if it is a JSON array."""
    valid = f"typeof({cell}) = 'text' AND json_valid({cell}) AND {has_no_nul(cell)}"
    return f"CASE WHEN {valid} THEN CASE json_type({cell}) WHEN 'array' THEN {cell} END END"


def contains(cell: str, item: str) -> str:
    return f"EXISTS (SELECT 1 FROM {_members(cell, [item])} WHERE {_is_item(item)})"


def _members(cell: str, items: Sequence[str]) -> str:
    array = json_array(cell)
    if any("\\" in item for item in items):  # an escaped backslash does not start \u0000
        array = rf"replace({array}, '\\', '\u005c')"
    array = rf"replace({array}, '\u0000', '\u{ord(NUL_MARK):04x}')"
    # The inner SELECT keeps a column named `value` or `key` from meaning json_each's own.
    return f"(SELECT {array} AS list), json_each(list)"


def _is_long_integer(item: str) -> bool:
    """SQLite may round these, so their digits must be found in the list too."""
    return bool(re.fullmatch(r"-?[1-9][0-9]{18,}", item))


def _is_item(item: str) -> str:
    found = f"type = 'text' AND atom = {literal(mark_nuls(item))}"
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
        aliases = {mark_nuls(spelling): mark_nuls(item) for spelling, item in aliases.items()}
        select = f"SELECT {text} AS item, trim({text}, {_SPACES}) AS text"
        text = (
            f"CASE WHEN atom IN {in_list(map(mark_nuls, column.known))} THEN atom"
            f" ELSE (SELECT {_respelt('text', aliases, (), 'item')} FROM ({select})) END"
        )
    basket = cell if format.literal else "basket"
    lines = (
        f"SELECT char(10) || group_concat(json_quote({text}), char(10))"
        f" FROM {_members(basket, items)} WHERE type IN ('text', 'integer')"
    )
    found = f"coalesce(({lines}), substr({json_array(basket)}, 1, 0))"
    if format.literal:
        return found
    bare = f"CASE WHEN {cell} GLOB '[[]*]' THEN {cell} ELSE {trimmed(cell)} END"
    return f"(SELECT {found} FROM (SELECT {unless_missing(cell, column, bare)} AS basket))"
