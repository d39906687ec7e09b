"""Reading every spelling of numbers and dates with regular expressions, for PostgreSQL and PMML.

A trimmed text is rewritten step by step into a plain spelling. Invalid text gets an `x` in front,
so that it fails the final match. The patterns work in both PostgreSQL and Java.
"""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from diskcarm import values
from diskcarm.values import dates, shapes
from diskcarm.values.formats import TRUTH_WORDS, ColumnFormat
from diskcarm.values.shapes import NUMBER_PATTERNS, WIDE, Shape

Text = TypeVar("Text")


class TextFunctions(Protocol[Text]):
    """How PostgreSQL or PMML writes the three text functions that the steps need."""

    def sub(self, text: Text, pattern: str, by: str) -> Text:
        """As `re.sub`."""

    def swap(self, text: Text, pairs: Mapping[str, str]) -> Text:
        """Each key replaced by its value."""

    def lower(self, text: Text) -> Text:
        """ASCII letters in lower case. Others may go either way."""


def _any_of(*choices: Shape) -> str:
    return f"(?:{'|'.join(NUMBER_PATTERNS[shape] for shape in choices)})"


_ANY_NUMBER = _any_of(*(shape for shape in NUMBER_PATTERNS if shape >= Shape.POINT))
"""The shapes before POINT are left out, since POINT's pattern matches them too."""

SHOWS_COMMA = (
    f"^(?!{_any_of(Shape.COMMA_EITHER, Shape.ADDRESS)}$){_any_of(Shape.COMMA, Shape.POINT_GROUPS)}$"
)
"""Matches a result of `bare_number` that implies a decimal comma, such as 1,5 or 1.234.567."""

_GAP = "[-/. ]+"
_DAY_IS_MONTH = "|".join(f"0?{month}{_GAP}0?{month}" for month in range(1, 13))
AMBIGUOUS_DATE = f"^(?!(?:{_DAY_IS_MONTH}){_GAP})(?:{dates.EITHER_FIRST})$"
"""Matches a date such as 01/02/2024, which gives another day if its day and month are swapped."""

_LEAP_YEAR = "..(?:0[48]|[2468][048]|[13579][26])|(?:[2468][048]|[13579][26])00"
CALENDAR_DAY = (
    "....-(?:0[1-9]|1[0-2])-(?:0[1-9]|1.|2[0-8])|....-(?:0[13-9]|1[0-2])-(?:29|30)"
    f"|....-(?:0[13578]|1[02])-31|(?:{_LEAP_YEAR})-02-29"
)
"""Matches the start of an ISO date if that day exists. A target may fail on one that does not."""

DATE_PARTS = (
    *("year", "month", "day", "hour", "minute", "second"),
    *("half", "zone sign", "zone hour", "zone minute"),
)
PLAIN_DATE = (
    f"^(?={CALENDAR_DAY})(?!.*T(?:2[4-9]|[3-9])[^m]*$)([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})"
    "(?:T([0-9]{2}):([0-5][0-9])(?::([0-5][0-9]))?(?:([ap])m)?"
    "(?:([+-])(0[0-9]|1[0-4]):?([0-5][0-9])?)?)?$"
)
"""Matches a result of `plain_date` that is a valid day and time. Its groups are `DATE_PARTS`."""


def _spoil_unless(functions: TextFunctions[Text], text: Text, pattern: str) -> Text:
    return functions.sub(text, f"^(?!(?:{pattern})$)", "x")


def bare_number(functions: TextFunctions[Text], text: Text) -> Text:
    """Strip units, brackets and the like from a number, keeping its points and commas."""
    for word, digit in TRUTH_WORDS.items():
        text = functions.sub(text, f"^{dates.any_case(word)}$", digit)
    text = functions.sub(text, f"^(?:{'|'.join(shapes.INFINITY_WORDS)})$", "1e999")
    text = functions.sub(text, f"^-(?:{'|'.join(shapes.INFINITY_WORDS)})$", "-1e999")
    # As in Python's reading, full-width digits allow neither an exponent nor a final point.
    text = functions.sub(text, f"^(?=.*[{''.join(WIDE)}])(?=.*(?:[eE]|[.\uff0e]$))", "x")
    text = _spoil_unless(
        functions, functions.swap(text, WIDE), f"{_ANY_NUMBER}|{shapes.STYLED_NUMBER}"
    )
    for pattern, by in shapes.UNSTYLING:
        text = functions.sub(text, pattern, by)
    return _spoil_unless(functions, text, _ANY_NUMBER)


def plain_number(functions: TextFunctions[Text], bare: Text, format: ColumnFormat) -> Text:
    """Drop the thousands separators of a bare number, and make its decimal mark a point.

    Only the last mark is kept, so a grouped whole number first gets a mark at its end.
    """
    decimal = format.decimal or "."
    for mark, other, shape in (".", ",", Shape.COMMA_GROUPS), (",", ".", Shape.POINT_GROUPS):
        whole = _any_of(shape, *[shapes.EITHER[other]] * (mark == decimal))
        bare = functions.sub(bare, f"^({whole})$", rf"\1{mark}")
    return functions.swap(functions.sub(bare, "[.,](?=.*[.,])", ""), {",": "."})


def plain_date(functions: TextFunctions[Text], text: Text, format: ColumnFormat) -> Text:
    """Rewrite a date in ISO form, keeping any AM or PM. The day comes first by default."""
    is_ymd, beside = format.date_order == "ymd", f"[{dates.BESIDE_NAME}]*"
    layouts = [dates.CLEAR, dates.DAY_FIRST, dates.MONTH_FIRST, dates.EITHER_FIRST]
    days = "|".join(
        it.removesuffix(dates.TIME) for it in layouts + [dates.SHORT_YEAR_FIRST] * is_ymd
    )
    text = functions.lower(_spoil_unless(functions, text, f"{values.DATE}|(?:{days}){dates.TIME}"))
    month_first = (
        f"^({dates.MONTH}){_GAP}({'[0-9]+' if format.date_order == 'mdy' else dates.LATE})"
    )
    last_century = "|".join(map(str, range(dates.CENTURY_TURNS, 100)))
    day_steps = [
        ("(?:t|,? +)([0-9]{1,2}:)", r"T\1"),
        (f"^(?:{'|'.join(dates.WEEKDAYS)})[a-z]*,? |(?<=[0-9])(?:{'|'.join(dates.ORDINALS)})", ""),
        (f"^(?!x)([a-z]+){beside}([0-9]+)", r"\2\1"),
        (f"^([0-9]+){beside}([a-z]{{3}})[a-z]*{beside}", r"\1-\2-"),
        *[(month_first, r"\2-\1")] * (not is_ymd),
        (f"^([0-9]{{1,2}}){_GAP}([{'0-9' * (not is_ymd)}a-z]+){_GAP}([0-9]+)", r"\3-\2-\1"),
    ]
    last_steps = [
        (f"^([0-9]+){_GAP}([0-9]+){_GAP}", r"\1-\2-"),
        (f"[.,][0-9]+| |{'|'.join(dates.UTC_WORDS)}", ""),
        ("(?<![0-9])(?=[0-9](?![0-9]))", "0"),
        (f"^(?=(?:{last_century})-)", "19"),
        ("^(?=[0-9]{2}-)", "20"),
    ]
    for pattern, by in day_steps:
        text = functions.sub(text, pattern, by)
    text = functions.swap(text, {name: str(at) for at, name in enumerate(dates.MONTHS, 1)})
    for pattern, by in last_steps:
        text = functions.sub(text, pattern, by)
    return text
