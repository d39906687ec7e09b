"""PostgreSQL expressions that read a cell as its column's format does.

A model does not know the types of the columns that it will score, so every cell goes through
text, and is cast only once it has been checked: a failed cast would end the whole query.
Numbers, ISO dates and trained categories are tried before other spellings.
"""

from collections.abc import Mapping

from diskcarm import values
from diskcarm.errors import InputError
from diskcarm.export import rewriting
from diskcarm.export.inputs import SPACES, Input, is_numeral, letter_cases, mark_nuls
from diskcarm.export.text import CONTROL
from diskcarm.values.formats import LITERAL
from diskcarm.values.shapes import MISSING_WORDS

SAFE_NUMBER = r"[+-]?[0-9]{1,40}(?:\.[0-9]{0,40})?(?:[eE][+-]?[0-9]{1,2})?"
"""Numbers whose cast to a float cannot overflow or underflow, which would end the query."""
JSON_STRING = r'"(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
JSON_SCALAR = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null"
ODD_JSON = r"[0-9][eE]|\.[0-9]+0\y|[0-9.]{17}|0\.0000|-0\y(?!\.)"
"""JSON numbers that Python might spell differently, and so take for another category."""
ODD_ESCAPE = r"\\[u/]"
UNHOLDABLE_ESCAPE = r"\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."


def read(cell: str, column: Input) -> str:
    readers = {"text": _category, "number": _number, "date": _seconds, "items": _items}
    return readers[column.kind](cell, column)


def constant(value: str | float) -> str:
    if isinstance(value, str):
        return string(value)
    text = values.number_text(value)
    return f"'{text}'::float8" if "inf" in text else text


def string(text: str) -> str:
    """A literal that means the same under either setting of standard_conforming_strings."""
    if "\0" in text:
        raise InputError(f"PostgreSQL cannot hold the NUL in {text!r}; use the sqlite dialect")
    quoted = "'" + text.replace("'", "''") + "'"
    escaped = CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted.replace("\\", "\\\\"))
    return quoted if escaped == quoted else f"E{escaped}"


def _text(cell: str) -> str:
    return f'({cell}::text COLLATE "C")'


def _has_type(cell: str, *types: str) -> str:
    # COALESCE with NULL gives the base type of a domain.
    return f"pg_typeof(coalesce({cell}, NULL)) = ANY('{{{','.join(types)}}}'::regtype[])"


def _is(text: str, pattern: str) -> str:
    return f"{text} ~ {string(f'^ *(?:{pattern}) *$')}"


def _replace(text: str, pattern: str, by: str, flags: str = "g") -> str:
    return f"regexp_replace({text}, {string(pattern)}, {string(by)}, '{flags}')"


class _Functions:
    """PostgreSQL's `rewriting.TextFunctions`."""

    sub = staticmethod(_replace)

    def swap(self, text: str, pairs: Mapping[str, str]) -> str:
        if all(len(old) == len(new) == 1 for old, new in pairs.items()):
            olds, news = "".join(pairs), "".join(pairs.values())
            return f"translate({text}, {string(olds)}, {string(news)})" if pairs else text
        for old, new in pairs.items():
            text = f"replace({text}, {string(old)}, {string(new)})"
        return text

    def lower(self, text: str) -> str:
        return f"lower({text})"


_FUNCTIONS = _Functions()


def _with(value: str, **given: str) -> str:
    """`value`, with names for the `given` expressions. Each runs once, and may use earlier ones."""
    rows = ""
    for alias, expression in given.items():
        rows = f"(SELECT {'*, ' * bool(rows)}{expression} AS {alias}{f' FROM {rows}' * bool(rows)}"
        rows += " OFFSET 0) AS step"
    return f"(SELECT {value} FROM {rows})"


def _trimmed(text: str) -> str:
    spaces = "".join(f"\\u{ord(space):04x}" for space in SPACES)
    return f"btrim({text}, E'{spaces}')"


def _when_missing(text: str, column: Input) -> str:
    """A first branch for a CASE, if the format has missing words."""
    words = ", ".join(string(word) for word in column.missing if "\0" not in word)
    return f"WHEN {text} IN ({words}) THEN NULL " * bool(words)


def _stop(text: str, why: str) -> str:
    """An expression that ends the query with this message, by a cast that must fail."""
    return f"('diskcarm: ' || {text} || {string(why)})::float8"


def _number(cell: str, column: Input) -> str:
    text, format = _text(cell), column.format
    is_safe = _is(text, SAFE_NUMBER)
    if format.decimal == "," and not format.literal:
        is_safe += f" AND {text} NOT LIKE '%.___%'"
    interval = f"{text}::interval"  # PostgreSQL's year has 365.25 days, and Python's 365
    seconds = f"date_part('epoch', {interval}) - 21600 * date_part('year', {interval})"
    number = (
        f"nullif(CASE WHEN {_has_type(cell, 'int2', 'int4', 'int8', 'float4', 'float8')}"
        f" OR {is_safe} THEN {text}"
        f" WHEN {_has_type(cell, 'interval')} THEN ({seconds})::text"
        f" WHEN {cell} IS NOT NULL THEN {_spelt_number(cell, column)} END::float8, 'NaN')"
    )
    for marker in column.markers:
        number = f"nullif({number}, {constant(marker)})"
    return number


def _spelt_number(cell: str, column: Input) -> str:
    """A number in any spelling, as text safe to cast. The cell's JSON, `j`, shows its type."""
    is_stored = f"{_has_type(cell, 'numeric')} OR jsonb_typeof(j) = 'number'"
    exact = _replace("plain", r"([eE][+-]?)0*[1-9][0-9]{4,}", r"\19999") + "::numeric"
    steps = {"j": f"to_jsonb({cell})", "t": """(j #>> '{}') COLLATE "C\""""}
    checks = _when_missing("t", column)
    if column.format.literal:
        spelt = "CASE WHEN jsonb_typeof(j) = 'boolean' THEN (t = 'true')::int::text ELSE t END"
    else:
        steps["t"] = _trimmed(steps["t"])
        steps["bare"] = rewriting.bare_number(_FUNCTIONS, "t")
        spelt = rewriting.plain_number(_FUNCTIONS, "bare", column.format)
        if column.ambiguity_error:
            stop = _stop("t", column.ambiguity_error)
            checks += f"WHEN bare ~ {string(rewriting.SHOWS_COMMA)} THEN {stop}::text "
        if column.foreign_units:
            checks += f"WHEN t ~ '[{column.foreign_units}]' THEN NULL "
    steps["plain"] = f"CASE WHEN {is_stored} THEN t {checks}ELSE {spelt} END"
    steps["n"] = f"CASE WHEN {_is('plain', values.NUMBER)} THEN {exact} END"
    in_range = (
        f"CASE WHEN {_is('plain', SAFE_NUMBER)} OR n IS NULL AND ({is_stored}) THEN plain"
        " WHEN abs(n) >= 2::numeric ^ 1024 - 2::numeric ^ 970"
        " THEN replace(sign(n)::text, '1', 'Infinity')"
        " WHEN abs(n) * 2::numeric ^ 1075 <= 1 THEN '0' ELSE n::text END"
    )
    return _with(in_range, **steps)


def _iso(cell: str) -> str:
    """Dates come out of JSON in ISO form, whatever the DateStyle."""
    text = f"""(to_jsonb({cell}) #>> '{{}}' COLLATE "C")"""
    in_utc = f"(to_jsonb({text}::timestamptz AT TIME ZONE 'UTC') #>> '{{}}') || 'Z'"
    return f"CASE WHEN {_has_type(cell, 'timestamptz')} THEN {in_utc} ELSE {text} END"


def _plain_category(cell: str, column: Input) -> str:
    text, kind = _text(cell), f"json_typeof(to_json({cell}))"
    number = _with(
        f"CASE WHEN {text} ~ '^-?[0-9]+$' OR {_has_type(cell, 'numeric')} AND {text} ~ '[.]0*$'"
        f" THEN split_part({text}, '.', 1)"
        f" WHEN n = 2 ^ 63 THEN '{2**63}'"
        " WHEN n = trunc(n) AND abs(n) <= 2 ^ 63 THEN n::bigint::text"
        " ELSE replace(n::text, 'Infinity', 'inf') END",
        n=_number(cell, Input(column.conditions, LITERAL)),
    )
    why = f' in column "{column.name}" is JSON that has other spellings; cast the column to text'
    compact = _with(
        f"CASE WHEN j ~ {string(ODD_ESCAPE)} OR {_replace('j', JSON_STRING, '')}"
        f" ~ {string(ODD_JSON)} THEN {_stop('j', why)}::text ELSE j END",
        j=_replace(f"to_json({cell})::text", rf"({JSON_STRING})|\s+", r"\1"),
    )
    return (
        f"CASE WHEN {_has_type(cell, 'text', 'varchar', 'bpchar')}"
        f" THEN CASE WHEN btrim({text}) <> '' THEN concat({cell}) END"  # a cast would drop padding
        f" WHEN {_has_type(cell, 'int2', 'int4', 'int8')} THEN {text}"
        f" WHEN {kind} = 'boolean' THEN ({text} = 'true')::int::text"
        f" WHEN {_is_number(cell)} THEN {number}"
        f" WHEN {_has_type(cell, 'bytea')} THEN 'x''' || substr({text}, 3) || ''''"
        f" WHEN {_has_type(cell, 'date', 'timestamp', 'timestamptz')}"
        f" THEN replace({_iso(cell)}, 'T', ' ')"
        f" WHEN {kind} IN ('array', 'object') THEN {compact}"
        f" ELSE nullif(to_json({cell}) #>> '{{}}', '') END COLLATE \"C\""
    )


def _is_number(cell: str) -> str:
    """Whether Python gets the cell as a number."""
    types = _has_type(cell, "float4", "float8", "numeric", "interval")
    return f"({types} OR json_typeof(to_json({cell})) IN ('number', 'boolean'))"


def _category(cell: str, column: Input) -> str:
    plain, text = _plain_category(cell, column), _text(cell)
    if column.format.literal:
        cases = "".join(
            f"WHEN {string(spelling)} THEN {string(category)} "
            for spelling, category in column.aliases.items()
        )
        respelt = f"CASE CASE WHEN {_is_number(cell)} THEN t END {cases}ELSE t END"
        return _with(respelt, t=plain) if cases else plain
    checks = _when_missing("t", column)
    if column.markers:
        checks += f"WHEN {_number(cell, column.as_markers)} = ANY(ARRAY["
        checks += f"{', '.join(map(constant, column.markers))}]::float8[]) THEN NULL "
    checks += f"WHEN lower(t) IN ({', '.join(map(string, MISSING_WORDS))}) THEN NULL "
    category = _with(
        f"CASE {checks}ELSE {_respelt('t', column.aliases, 't')} END", t=_trimmed(plain)
    )
    known = ", ".join(string(it) for it in column.known if "\0" not in it)
    is_known = (
        f"{_has_type(cell, 'text', 'varchar', 'int2', 'int4', 'int8')} AND {text} IN ({known})"
    )
    return f"CASE WHEN {is_known} THEN {text} ELSE {category} END" if known else category


def _respelt(text: str, aliases: Mapping[str, str], other: str) -> str:
    """The category of which a trimmed text is another spelling, else `other`."""
    aliases = {spelling: it for spelling, it in aliases.items() if "\0" not in it}
    letters = sorted(it for it in set("".join(aliases)) if not it.isascii())
    small = {capital: letter for letter in letters for capital in letter_cases(letter)[1:]}
    folded = _FUNCTIONS.swap(_FUNCTIONS.lower(text), small)
    if any(map(is_numeral, aliases)):
        folded = _replace(folded, r"^(-?[0-9]+)(?:\.0*|(\.[0-9]*[1-9])0*)$", r"\1\2")
    cases = "".join(f"WHEN {string(it)} THEN {string(aliases[it])} " for it in aliases)
    return f"CASE {folded} {cases}ELSE {other} END" if cases else other


def _seconds(cell: str, column: Input) -> str:
    whole = _replace("t", r"\.[0-9]+", "")
    spelt = "" if column.format.literal else f" WHEN t <> '' THEN {_spelt_date('t', column)}"
    return _with(
        f"CASE {_when_missing(_trimmed('t'), column)}"
        f"WHEN {_is('t', values.DATE)} AND t ~ '^ *(?:{rewriting.CALENDAR_DAY})' THEN"
        f" CASE WHEN t ~ ':.*[Z+-]' THEN date_part('epoch', {whole}::timestamptz)"
        f" ELSE date_part('epoch', {whole}::timestamp) END{spelt} END",
        t=_iso(cell),
    )


def _spelt_date(text: str, column: Input) -> str:
    def part(name: str) -> str:
        return f"parts[{rewriting.DATE_PARTS.index(name) + 1}]"

    def times(name: str, factor: int) -> str:
        return f"{factor} * coalesce({part(name)}::int, 0)"

    day = ", ".join(f"{part(name)}::int" for name in ("year", "month", "day"))
    hour = f"{part('hour')}::int"
    zone = f"{times('zone hour', 3600)} + {times('zone minute', 60)}"
    seconds = (
        f"date_part('epoch', make_date({day}))"
        f" + 3600 * CASE {part('half')} WHEN 'a' THEN {hour} % 12"
        f" WHEN 'p' THEN {hour} % 12 + 12 ELSE coalesce({hour}, 0) END"
        f" + {times('minute', 60)} + {times('second', 1)}"
        f" + CASE {part('zone sign')} WHEN '+' THEN -1 ELSE 1 END * ({zone})"
    )
    if not column.format.date_order:
        stop = _stop("spelt", column.ambiguity_error) if column.ambiguity_error else "NULL"
        is_open = f"parts IS NOT NULL AND spelt ~ {string(rewriting.AMBIGUOUS_DATE)}"
        seconds = f"CASE WHEN {is_open} THEN {stop} ELSE {seconds} END"
    plain = rewriting.plain_date(_FUNCTIONS, "spelt", column.format)
    parts = f"regexp_match({plain}, {string(rewriting.PLAIN_DATE)})"
    return _with(seconds, spelt=_trimmed(text), parts=parts)


def _is_json_array(text: str) -> str:
    """Whether the text is a valid JSON array, without a cast that could fail.

    Strings shrink to S and other values to V, from the inside out, until one V is left.
    """
    shrunk = _replace(_replace(text, JSON_STRING, "S"), JSON_SCALAR, "V")
    shrunk = _replace(shrunk, r"[ \t\n\r]", "")
    inner = _replace("s", r"\[([SV](,[SV])*)?\]|\{(S:[SV](,S:[SV])*)?\}", "V")
    levels = f"WITH RECURSIVE levels(s) AS (SELECT {shrunk} UNION SELECT {inner} FROM levels)"
    no_marks = f"{_replace(text, JSON_STRING, '')} !~ '[SV]'"
    is_nested = f"{text} ~ '^[[:space:]]*[[]' AND {no_marks} AND 'V' IN ({levels} TABLE levels)"
    flat = rf"\[(?:(?:{JSON_STRING}|[1-9][0-9]*)(?:, ?(?!\])|(?=\])))*\]"
    return f"{_is(text, flat)} OR {is_nested}"


def _items(cell: str, column: Input) -> str:
    text = f"""(to_json({cell}) #>> '{{}}') COLLATE "C\""""
    array = (
        f"CASE {_when_missing('t', column)}WHEN json_typeof(to_json({cell})) = 'array'"
        f" OR {_is_json_array('t')} THEN t END"
    )
    plain = _replace("list", r"\\\\", r"\\u005c")  # now every backslash starts an escape
    holdable = _replace(plain, UNHOLDABLE_ESCAPE, r"\\uffff", "gi")
    item = "CASE item::text WHEN '-0' THEN '0' ELSE item #>> '{}' END"
    if not column.format.literal:
        text = _trimmed(text)
        aliases = {mark_nuls(spelling): mark_nuls(it) for spelling, it in column.aliases.items()}
        respelt = _respelt(_trimmed(f'{item} COLLATE "C"'), aliases, item)
        known = ", ".join(string(mark_nuls(it)) for it in column.known)
        if aliases and known:
            respelt = f"CASE WHEN {item} IN ({known}) THEN {item} ELSE {respelt} END"
        item = respelt
    members = (
        f"SELECT {item} FROM json_array_elements({holdable}::json) AS item"
        """ WHERE item::text ~ '^"|^-?[0-9]+$'"""
    )
    return _with(f"CASE WHEN list IS NOT NULL THEN ARRAY({members}) END", t=text, list=array)
