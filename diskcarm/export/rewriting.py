"""Numbers and dates in all the spellings of `diskcarm.values`, for a target that has patterns.

A trimmed text is rewritten step by step into a plain spelling. One that has no value gets an `x`
in front, and so ends as no plain spelling. The patterns suit both PostgreSQL and Java.
"""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from diskcarm import values
from diskcarm.export.calendar import CALENDAR_DAY
from diskcarm.values import dates
from diskcarm.values.formats import TRUTH_WORDS, ColumnFormat
from diskcarm.values.shapes import (
    EITHER,
    INFINITY_WORDS,
    NUMBER_PATTERNS,
    STYLED_NUMBER,
    UNSTYLING,
    WIDE,
    Shape,
)

Text = TypeVar("Text")


class TextFunctions(Protocol[Text]):
    """A target's way to make one expression of another."""

    def sub(self, text: Text, pattern: str, by: str) -> Text:
        """As `re.sub`."""

    def swap(self, text: Text, pairs: Mapping[str, str]) -> Text:
        """Each key replaced by its value."""

    def lower(self, text: Text) -> Text:
        """ASCII letters in lower case. Others may go either way."""


def _any_of(*shapes: Shape) -> str:
    return f"(?:{'|'.join(NUMBER_PATTERNS[shape] for shape in shapes)})"


_ANY_NUMBER = _any_of(*(shape for shape in NUMBER_PATTERNS if shape >= Shape.POINT))
"""The shapes before POINT are special cases of it."""

SHOWS_COMMA = (
    f"^(?!{_any_of(Shape.COMMA_EITHER, Shape.ADDRESS)}$){_any_of(Shape.COMMA, Shape.POINT_GROUPS)}$"
)
"""Matches what `bare_number` gives, if it has a decimal comma or implies one."""

_GAP = "[-/. ]+"
_TWICE = "|".join(f"0?{month}{_GAP}0?{month}" for month in range(1, 13))
TWO_DAYS = f"^(?!(?:{_TWICE}){_GAP})(?:{dates.EITHER_FIRST})$"
"""Matches a trimmed text whose day and month could change places."""

DATE_PARTS = (
    *("year", "month", "day", "hour", "minute", "second"),
    *("half", "zone sign", "zone hour", "zone minute"),
)
PLAIN_DATE = (
    f"^(?={CALENDAR_DAY})(?!.*T(?:2[4-9]|[3-9])[^m]*$)([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})"
    "(?:T([0-9]{2}):([0-5][0-9])(?::([0-5][0-9]))?(?:([ap])m)?"
    "(?:([+-])(0[0-9]|1[0-4]):?([0-5][0-9])?)?)?$"
)
"""Matches what `plain_date` gives, if there is such a moment. Its groups are `DATE_PARTS`."""


def _only(functions: TextFunctions[Text], text: Text, pattern: str) -> Text:
    return functions.sub(text, f"^(?!(?:{pattern})$)", "x")


def bare_number(functions: TextFunctions[Text], text: Text) -> Text:
    """Without its style, but with its marks as they were."""
    for word, digit in TRUTH_WORDS.items():
        text = functions.sub(text, f"^{dates.any_case(word)}$", digit)
    text = functions.sub(text, f"^(?:{'|'.join(INFINITY_WORDS)})$", "1e999")
    text = functions.sub(text, f"^-(?:{'|'.join(INFINITY_WORDS)})$", "-1e999")
    # Full-width characters make a number styled, and those have no exponent or final point.
    text = functions.sub(text, f"^(?=.*[{''.join(WIDE)}])(?=.*(?:[eE]|[.\uff0e]$))", "x")
    text = _only(functions, functions.swap(text, WIDE), f"{_ANY_NUMBER}|{STYLED_NUMBER}")
    for pattern, by in UNSTYLING:
        text = functions.sub(text, pattern, by)
    return _only(functions, text, _ANY_NUMBER)


def plain_number(functions: TextFunctions[Text], bare: Text, format: ColumnFormat) -> Text:
    """A whole number gets a decimal mark at its end, and then only the last mark is kept."""
    decimal = format.decimal or "."
    for mark, other, shape in (".", ",", Shape.COMMA_GROUPS), (",", ".", Shape.POINT_GROUPS):
        whole = _any_of(shape, *[EITHER[other]] * (mark == decimal))
        bare = functions.sub(bare, f"^({whole})$", rf"\1{mark}")
    return functions.swap(functions.sub(bare, "[.,](?=.*[.,])", ""), {",": "."})


def plain_date(functions: TextFunctions[Text], text: Text, format: ColumnFormat) -> Text:
    """ISO's form, but for AM and PM. Where the format gives no order, the day comes first."""
    is_ymd, beside = format.date_order == "ymd", f"[{dates.BESIDE_NAME}]*"
    shapes = [dates.CLEAR, dates.DAY_FIRST, dates.MONTH_FIRST, dates.EITHER_FIRST]
    days = "|".join(
        it.removesuffix(dates.TIME) for it in shapes + [dates.SHORT_YEAR_FIRST] * is_ymd
    )
    text = functions.lower(_only(functions, text, f"{values.DATE}|(?:{days}){dates.TIME}"))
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
