"""Reading every spelling of numbers and dates in SQLite, which has no regular expressions.

A reader is a SELECT that takes two names from the query around it: `cell`, the trimmed text, and
`doubt`, the error for an ambiguous cell. It is a chain of small steps, since SQLite's parser allows
little nesting. If a step's WHERE drops the row, the value is NULL.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from diskcarm.export.inputs import Input
from diskcarm.export.sqlite_literals import in_list, literal
from diskcarm.values import dates
from diskcarm.values.formats import TRUTH_WORDS
from diskcarm.values.shapes import INFINITIES, NUMBERS, SPACERS, UNITS, WIDE, token

Y2000 = 946_684_800
"""SQLite puts a bare time on 2000-01-01, this many seconds after 1970."""

ONCE = "LIMIT 1 OFFSET 0"
"""With an OFFSET, SQLite does not copy a subquery's expressions to each place that uses them."""

REPLACEMENTS_A_STEP = 9

Step = str | tuple[str, str]
"""The columns to select from the step before, optionally with a WHERE condition."""

_DIGITS, _LETTERS = "'0123456789'", "'abcdefghijklmnopqrstuvwxyz'"
_STOP = "json_extract('{}', 'diskcarm: ' || cell || doubt)"
"""Ends the query with our message, which SQLite shows as an invalid JSON path."""


def is_plain_number(text: str) -> str:
    # Only well-formed text equals its own cast. The trim rules out tabs and NULs around it.
    return f"{text} = CAST({text} AS NUMERIC) AND trim({text}, ' +-.0123456789eE') = ''"


def has_no_nul(text: str) -> str:
    return f"instr({text}, char(0)) = 0"


def iso_seconds(cell: str) -> str:
    """An ISO date as seconds since 1970, else NULL.

    Day and time are read apart, since SQLite would round fractions and stop at the year 9999.
    """
    text = f"trim({cell})"
    day, time = f"substr({text}, 1, 10)", f"substr({text}, 12)"
    whole_time = f"substr({text}, 12, 8) || ltrim(substr({text}, 20), '.0123456789')"
    return (
        f"CASE WHEN typeof({cell}) = 'text' AND {text} GLOB '[1-9]*' AND {has_no_nul(cell)}"
        f" AND date({day}, '+0 days') = {day} THEN strftime('%s', {day})"
        f" + CASE WHEN length({text}) = 10 THEN 0"
        f" WHEN substr({text}, 11) GLOB '[ T]??:*' AND {time} < '24'"
        f" AND {time} NOT GLOB '*[^0-9:.Z+-]*' AND time({time}) IS NOT NULL"
        f" THEN strftime('%s', {whole_time}) - {Y2000} END END"
    )


def number_reader(column: Input) -> str:
    """A reader that gives the number's plain spelling, such as -1234.5 for ($1,234.50)."""
    format, foreign = column.format, column.foreign_units
    alike = WIDE | dict.fromkeys(SPACERS[1:], " ") | {"−": "-"} | dict.fromkeys(UNITS[2:], "$")
    zeroed = _replaced("digits", [(digit, "0") for digit in "123456789"])
    comma_groups = [",000" * n for n in range(1 + (format.decimal == ","), 5)]
    comma_groups += [",00" * n + ",000" for n in range(1, 5)]
    point_groups = [".000" * n for n in range(2 - (format.decimal == ","), 5)]
    is_address = (
        "frame NOT GLOB '*[-+(]*' AND grouped = '.000.000.000' AND digits + 0 < 256"
        + "".join(f" AND digits NOT GLOB '*.{no}*'" for no in ("[03-9]", "2[6-9]", "25[6-9]"))
    )
    point, ungrouped = "replace(digits, ',', '.')", "replace(digits, '.', '')"

    def comma(number: str, unless: str = "") -> str:
        if not column.ambiguity_error:
            return number
        return f"CASE WHEN {unless} THEN {number} ELSE {_STOP} END" if unless else _STOP

    # `marks` is what follows the first run of digits, up to the last mark, with all digits as 0.
    spelling = f"""CASE
    WHEN digits GLOB '*[eE]*' THEN CASE WHEN {is_plain_number("digits")} THEN digits
      WHEN digits GLOB '*,[0-9]*' AND shape NOT GLOB '*[eE]*0000'
      AND {is_plain_number(point)} THEN {comma(point)} END
    WHEN grouped IN {in_list(comma_groups)} THEN replace(digits, ',', '')
    WHEN grouped IN {in_list(point_groups)} THEN {comma(ungrouped, is_address)}
    WHEN marks IN ('', '.') THEN digits
    WHEN grouped GLOB '*,000.*'
      AND ltrim(replace(replace(marks, ',000', 'e'), ',00', 'e'), 'e') = '.'
      THEN replace(digits, ',', '')
    WHEN shape NOT GLOB '*0' THEN NULL
    WHEN marks = ',' OR grouped > '' AND replace(marks, '.000', '') = ','
      THEN {comma(f"replace({ungrouped}, ',', '.')")}
    WHEN grouped IS NULL THEN NULL
    WHEN replace(grouped, ' 000', '') = '' OR replace(marks, ' 000', '') = '.'
      THEN replace(digits, ' ', '')
    WHEN replace(marks, ' 000', '') = ',' THEN {comma(f"replace({point}, ' ', '')")}
  END"""
    unread = f"WHEN cell GLOB '*[{foreign}]*' THEN NULL " * bool(foreign)
    steps = _steps(
        ("cell AS text", f"cell GLOB '*[0-9\uff10-\uff19]*' AND {has_no_nul('cell')}"),
        *_replacing(list(alike.items())),
        "text, trim(text, '+-()$% ') AS digits",
        (
            f"digits, replace(text, digits, '0') AS frame, {zeroed} AS shape",
            "digits NOT GLOB '*[^0-9., ]*' AND digits GLOB '*[0-9]'"
            " OR digits = ltrim(cell, '+-') AND digits NOT GLOB '*[^0-9.,eE+-]*'",
        ),
        (
            "*, rtrim(ltrim(shape, '0'), '0') AS marks, CASE WHEN digits GLOB '[1-9]*'"
            " AND shape NOT GLOB '0000*' THEN ltrim(shape, '0') END AS grouped",
            f"frame IN {in_list(_frames())}",
        ),
        f"CASE {unread}WHEN frame GLOB '*[-(]*' THEN '-' ELSE '' END || {spelling}",
    )
    truths = "".join(
        f"WHEN lower(cell) = '{word}' THEN '{it}' " for word, it in TRUTH_WORDS.items()
    )
    infinities = "".join(f"WHEN cell = '{word}' THEN '{it}' " for word, it in INFINITIES.items())
    return f"SELECT CASE {truths}{infinities}ELSE ({steps}) END"


def _frames() -> Iterator[str]:
    """Every valid way to put a sign and a unit around a number, with 0 standing for the number."""
    befores, afters = ("", "$", "$ ", "$-", "$ -"), ("", "%", " %", "$", " $")
    for signed, before, after in product(("{}", "-{}", "+{}", "({})", "{}-"), befores, afters):
        if token(frame := signed.format(f"{before}0{after}")).shape in NUMBERS:
            yield frame


def date_reader(column: Input) -> str:
    """A reader that gives seconds since 1970. `a`, `b` and `c` are the date's parts as written."""
    format, stops, beside = column.format, column.ambiguity_error, literal(dates.BESIDE_NAME)
    either = literal(format.date_order)
    if not format.date_order:
        either = f"CASE a + 0 WHEN b + 0 THEN 'dmy' ELSE {literal('open' if stops else None)} END"
    if format.date_order == "ymd":
        numeric = """WHEN length(a) = 2 AND gaps GLOB '[-/.]0[-/.]'
      OR a GLOB '[1-9]' AND gaps IN ('/0/', '-0-') AND length(c) = 2 THEN 'ymd'"""
    else:
        numeric = f"""WHEN gaps IN ('/0/', '-0-') OR gaps = '.0.' AND length(a || b) = 4
      OR gaps IN ('.0.', '. 0.', '.0. ', '. 0. ') AND length(c) = 4
      THEN CASE WHEN length(c) = 1 THEN NULL WHEN a + 0 > 12 THEN 'dmy'
      WHEN b + 0 > 12 THEN 'mdy' ELSE {either} END"""
    seconds = "strftime('%s', day) + time"
    if stops:
        seconds = f"CASE layout WHEN 'open' THEN {_STOP} ELSE {seconds} END"
    return _steps(
        (
            "lower(cell) AS text,"
            f" rtrim(lower(substr(cell, 1, instr(cell, ':') - 1)), {_DIGITS}) AS day",
            f"cell GLOB '*[0-9]*' AND {has_no_nul('cell')}",
        ),
        "CASE WHEN text NOT GLOB '*:*' THEN text"
        " WHEN day GLOB '*t' THEN substr(day, 1, length(day) - 1)"
        " WHEN day GLOB '* ' AND rtrim(day) NOT GLOB '*,,' THEN rtrim(rtrim(day), ',') END AS day,"
        " CASE WHEN text GLOB '*:*' THEN substr(text, length(day) + 1) END AS time",
        f"day GLOB '[a-z]*' AS worded, CASE WHEN substr(day, 1, 3) NOT IN {in_list(dates.WEEKDAYS)}"
        f" THEN day WHEN ltrim(day, {_LETTERS}) GLOB ', *' OR ltrim(day, {_LETTERS}) GLOB ' *'"
        " THEN substr(day, instr(day, ' ') + 1) END AS day,"
        f" CASE WHEN time IS NULL THEN 0 ELSE ({_time_reader()}) END AS time",
        f"*, trim(day, {_DIGITS}) AS middle, {_tail('day', _DIGITS)} AS c",
        # A month's name moves from the front to the middle.
        f"worded, time, c, CASE WHEN day GLOB '[0-9]*' THEN rtrim(day, {_DIGITS})"
        f" WHEN day GLOB '[a-z]*' AND middle GLOB '*[{dates.BESIDE_NAME}]'"
        f" THEN trim(ltrim(middle, {_LETTERS}), {beside}) || ' ' || {_head('middle', _LETTERS)}"
        " END AS day",
        f"*, {_head('day', _DIGITS)} AS a, ltrim(day, {_DIGITS}) AS middle",
        f"*, trim(substr(middle, 1 + 2 * (length(a) < 3 AND substr(middle, 1, 2)"
        f" IN {in_list(dates.ORDINALS)})), {beside}) AS b",
        "*, replace(middle, b, '0') AS gaps",
        f"""a, b, c, time, CASE
    WHEN b IN {in_list(dates.MONTH_WORDS)}
      THEN CASE WHEN length(a) = 4 AND NOT worded THEN 'ymd' WHEN length(c) > 1 THEN 'dmy' END
    WHEN worded OR b GLOB '*[^0-9]*' OR length(b) > 2 THEN NULL
    WHEN length(a) = 4 AND gaps GLOB '[-/.]0[-/.]' THEN 'ymd'
    WHEN length(a) > 2 THEN NULL
    {numeric}
  END AS layout""",
        (
            "time, layout, CASE layout WHEN 'ymd' THEN a ELSE c END AS y,"
            f" CASE WHEN b > 'a' THEN (instr('{' '.join(dates.MONTHS)}', substr(b, 1, 3)) + 3) / 4"
            " WHEN layout = 'mdy' THEN a ELSE b END AS m,"
            " CASE layout WHEN 'ymd' THEN c WHEN 'mdy' THEN b ELSE a END AS d",
            "layout NOT NULL AND time NOT NULL",
        ),
        (
            "time, layout, printf('%d-%02d-%02d', y + CASE WHEN length(y) = 4 THEN 0"
            f" WHEN y + 0 < {dates.CENTURY_TURNS} THEN 2000 ELSE 1900 END, m, d) AS day",
            "length(d) < 3 AND (length(y) IN (1, 2) OR y GLOB '[12]???')",
        ),
        (seconds, "date(day, '+0 days') = day"),
    )


def _time_reader() -> str:
    """A SELECT of the text `time` as seconds since midnight, less its zone's offset."""
    return _steps(
        (
            "time + 0 AS h, substr(time, instr(time, ':') + 1, 2) AS m,"
            " substr(time, instr(time, ':') + 3) AS rest",
            "time GLOB '[0-9]:[0-5][0-9]*' OR time GLOB '[0-9][0-9]:[0-5][0-9]*'",
        ),
        "h, m, CASE WHEN rest GLOB ':*' THEN substr(rest, 2, 2) ELSE 0 END AS s, ltrim(CASE"
        f" WHEN rest GLOB ':[0-5][0-9][.,][0-9]*' THEN ltrim(substr(rest, 5), {_DIGITS})"
        " WHEN rest GLOB ':[0-5][0-9]*' THEN substr(rest, 4) ELSE rest END) AS rest",
        "CASE WHEN rest GLOB '[ap]m*' THEN h % 12 + 12 * (rest > 'p') ELSE h END AS h, m, s,"
        " ltrim(substr(rest, 1 + 2 * (rest GLOB '[ap]m*'))) AS zone",
        f"3600 * h + 60 * m + s - CASE WHEN h > 23 THEN NULL"
        f" WHEN zone IN {in_list(('', *dates.UTC_WORDS))} THEN 0"
        " WHEN zone GLOB '[+-][0-9][0-9]*' AND substr(zone, 2, 2) < '15' AND (length(zone) = 3"
        " OR zone GLOB '???[0-5][0-9]' OR zone GLOB '???:[0-5][0-9]')"
        " THEN (substr(zone, 1, 1) || 60) * (60 * substr(zone, 2, 2) + ltrim(substr(zone, 4), ':'))"
        " END",
    )


def _steps(*steps: Step) -> str:
    selects = []
    for at, step in enumerate(steps):
        columns, where = (step, "") if isinstance(step, str) else (step[0], f" WHERE {step[1]}")
        selects.append(f"SELECT {columns}{f' FROM s{at}' * bool(at)}{where}")
    named = (f"\n  s{at} AS ({select} {ONCE})" for at, select in enumerate(selects[:-1], 1))
    return f"WITH{','.join(named)}\n  {selects[-1]}"


def _replacing(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    for start in range(0, len(pairs), REPLACEMENTS_A_STEP):
        yield f"{_replaced('text', pairs[start : start + REPLACEMENTS_A_STEP])} AS text"


def _replaced(text: str, pairs: Sequence[tuple[str, str]]) -> str:
    for old, new in pairs:
        text = f"replace({text}, {literal(old)}, {literal(new)})"
    return text


def _head(text: str, characters: str) -> str:
    """The run of these characters that starts the text."""
    return f"substr({text}, 1, length({text}) - length(ltrim({text}, {characters})))"


def _tail(text: str, characters: str) -> str:
    return f"substr({text}, length(rtrim({text}, {characters})) + 1)"
