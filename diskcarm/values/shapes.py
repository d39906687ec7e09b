"""The shape of a text: what it could be, by itself. The column's format then says what it is."""

import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from diskcarm import values
from diskcarm.values import Array, dates


class Shape(IntEnum):
    MISSING = 0
    """No value, in a column of any kind."""
    PLACEHOLDER = auto()
    """No value among numbers or dates, and a category elsewhere: NA is also North America."""
    WORD = auto()
    BYTES = auto()
    LIST = auto()
    TRUTH = auto()
    """True or false, which are 1 and 0 as they are to SQLite."""
    CODE = auto()
    """Digits that no number would keep: 007, 12E3, or more than 64 bits of them."""
    ADDRESS = auto()
    """192.168.100.200, which is a number only among other numbers."""
    INTEGER = auto()
    LONG = auto()
    """An integer that a float might round."""
    REAL = auto()
    """Has an exponent but no decimal mark, or was never text."""
    POINT = auto()
    COMMA = auto()
    GROUPS_AND_POINT = auto()
    """1,234.5"""
    POINT_GROUPS = auto()
    """1.234.567, which shows that the decimal mark is a comma."""
    COMMA_GROUPS = auto()
    POINT_EITHER = auto()
    """1.234, which may be a fraction or 1234."""
    COMMA_EITHER = auto()
    ISO_DATE = auto()
    CLEAR_DATE = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_FIRST = auto()
    SHORT_YEAR_FIRST = auto()


_LEAD, _EXPONENT = r"[+-]?[1-9][0-9]{0,2}", r"(?:[eE][+-]?[0-9]{1,3})"
_BYTE = "(?:1[0-9]{2}|2[0-4][0-9]|25[0-5])"
NUMBER_PATTERNS = {
    Shape.INTEGER: r"[+-]?0|-?[1-9][0-9]{0,14}|\+[1-9][0-9]{0,7}",
    Shape.LONG: r"-?(?:[1-9][0-9]{15,17}|(?:[1-8][0-9]|9[01])[0-9]{17})",
    Shape.CODE: r"[+-]?[0-9]+|[0-9]{2,}[eE][0-9]+|[0-9][eE][0-9]{3,}",
    Shape.POINT_EITHER: rf"{_LEAD}\.[0-9]{{3}}",
    Shape.REAL: r"[+-]?[0-9]+[eE][+-]?[0-9]+",
    Shape.POINT: values.NUMBER,
    Shape.GROUPS_AND_POINT: rf"{_LEAD}(?:,[0-9]{{2,3}})*,[0-9]{{3}}\.[0-9]*",
    Shape.COMMA_EITHER: f"{_LEAD},[0-9]{{3}}",
    Shape.COMMA: rf"[+-]?[0-9]*,[0-9]+{_EXPONENT}?|{_LEAD}(?:\.[0-9]{{3}})+,[0-9]+",
    Shape.ADDRESS: rf"(?:[1-9][0-9]?|{_BYTE})(?:\.{_BYTE}){{3}}",
    Shape.POINT_GROUPS: rf"{_LEAD}(?:\.[0-9]{{3}}){{2,4}}",
    Shape.COMMA_GROUPS: f"{_LEAD}(?:,[0-9]{{3}}){{2,4}}|{_LEAD}(?:,[0-9]{{2}}){{1,4}},[0-9]{{3}}",
}
MISSING_WORDS = "", "?", "n/a", "#n/a"
"""In any letter case."""
PATTERNS = NUMBER_PATTERNS | {
    Shape.MISSING: f"(?i:{'|'.join(MISSING_WORDS).replace('?', '[?]')})",
    Shape.PLACEHOLDER: rf"{values.PLACEHOLDER}|[–—]|\\N",
    Shape.TRUTH: dates.any_case("true|false"),
    Shape.LIST: r"(?s:\[.*\])",
    Shape.ISO_DATE: values.DATE,
    Shape.CLEAR_DATE: dates.CLEAR,
    Shape.DAY_FIRST: dates.DAY_FIRST,
    Shape.MONTH_FIRST: dates.MONTH_FIRST,
    Shape.EITHER_FIRST: dates.EITHER_FIRST,
    Shape.SHORT_YEAR_FIRST: dates.SHORT_YEAR_FIRST,
}
"""A text has the shape of the first pattern that matches it."""

GAPS = Shape.MISSING, Shape.PLACEHOLDER
NUMBERS = (Shape.TRUTH, *NUMBER_PATTERNS)
FLOATS = Shape.CODE, Shape.REAL, Shape.POINT, Shape.COMMA, Shape.GROUPS_AND_POINT
PLAIN_NUMBERS = Shape.INTEGER, Shape.LONG, Shape.CODE, Shape.POINT_EITHER, Shape.REAL, Shape.POINT
"""Together they are `values.NUMBER`."""
DATES = tuple(shape for shape in Shape if shape >= Shape.ISO_DATE)
EITHER = {".": Shape.POINT_EITHER, ",": Shape.COMMA_EITHER}
AMBIGUOUS = (*EITHER.values(), Shape.EITHER_FIRST)

SEPARATORS = {
    **dict.fromkeys((Shape.GROUPS_AND_POINT, Shape.COMMA_GROUPS, Shape.COMMA_EITHER), ","),
    **dict.fromkeys((Shape.COMMA, Shape.ADDRESS, Shape.POINT_GROUPS, Shape.POINT_EITHER), "."),
}
"""What to drop from a number of each shape. A comma that is left is its decimal mark."""

UNITS = "%", "$", "€", "£", "¥", "₹"
BARE, STYLED, FIRST_UNIT = range(3)
"""A number's style: plain, styled but without a unit, and then one style for each of `UNITS`."""

WIDE = {chr(ord(narrow) + 0xFEE0): narrow for narrow in "0123456789.,+-%$"} | {"\uffe5": "¥"}
"""The full-width forms that East Asian keyboards type."""
SPACERS = " '\u2019\u00a0\u202f\u2009"
_GAP, _MONEY = f"[{SPACERS}]", f"[{''.join(UNITS[1:])}]"
_DIGITS = f"(?:[1-9][0-9]{{0,2}}(?:{_GAP}[0-9]{{3}})+(?:[.,][0-9]+)?|[0-9.,]*[0-9])"
_AMOUNT = f"(?:{_MONEY}{_GAP}?[-−]?{_DIGITS}|{_DIGITS}(?:{_GAP}?(?:%|{_MONEY}))?)"
STYLED_NUMBER = rf"[-+−]?{_AMOUNT}|\({_AMOUNT}\)|{_AMOUNT}[-−]"
"""A number as a spreadsheet shows it: with a unit, spaced thousands or an accountant's minus."""
UNSTYLING = (f"{_GAP}|{_MONEY}|[%)]", ""), ("[(−]", "-"), ("^(.+)-$", r"-\1")
"""Replacements that leave such a number bare."""

INFINITY_WORDS = "inf", "Inf", "Infinity"
"""As pandas, R and JSON write it."""
INFINITIES = {sign + word: f"{sign}1e999" for sign in ("", "-") for word in INFINITY_WORDS}
"""Each spelling of infinity, with a plain number that overflows to it."""

_NARROW = str.maketrans(WIDE)


class Token(NamedTuple):
    shape: int
    style: int = BARE
    value: int | float = 0
    """A number, or an ISO date's seconds. For 1.234 and 1,234 it is 1234."""


_WORD = Token(Shape.WORD)


def token(text: str) -> Token:
    """The shape of a trimmed text."""
    return (_short_token if len(text) < 100 else _token)(text)


def numbers_among(words: Iterable[str]) -> list[float]:
    found = (values.as_number(INFINITIES.get(word, word)) for word in words)
    return [number for number in found if number is not None]


def _token(text: str) -> Token:
    if text in INFINITIES:
        return Token(Shape.REAL, STYLED, float(text))
    shape = _shape(text)
    if shape == Shape.WORD:
        return _styled(text.translate(_NARROW))
    if shape == Shape.ISO_DATE:
        seconds = values.as_date(text)
        return _WORD if seconds is None else Token(shape, BARE, int(seconds))
    if shape == Shape.TRUTH:
        return Token(shape, BARE, int(len(text) == len("true")))
    return Token(shape, BARE, _number(text, shape) if shape in NUMBER_PATTERNS else 0)


_short_token = lru_cache(maxsize=2**15)(_token)


def _styled(text: str) -> Token:
    if not re.fullmatch(STYLED_NUMBER, text):
        return _WORD
    style = next((at for at, unit in enumerate(UNITS, FIRST_UNIT) if unit in text), STYLED)
    for pattern, replacement in UNSTYLING:
        text = re.sub(pattern, replacement, text)
    shape = _shape(text)
    return Token(shape, style, _number(text, shape)) if shape in NUMBER_PATTERNS else _WORD


def _shape(text: str) -> Shape:
    # The patterns of dates take long to compile, and most texts have no digit.
    found = _any_of(with_digits=re.search("[0-9]", text) is not None).fullmatch(text)
    return Shape[found.lastgroup] if found and found.lastgroup else Shape.WORD


@cache
def _any_of(with_digits: bool) -> re.Pattern[str]:
    shapes = (each for each in PATTERNS if with_digits or each not in (*NUMBER_PATTERNS, *DATES))
    return re.compile("|".join(f"(?P<{shape.name}>{PATTERNS[shape]})" for shape in shapes))


def _number(text: str, shape: Shape) -> int | float:
    plain = text.replace(SEPARATORS.get(shape, " "), "").replace(",", ".")
    return float(plain) if shape in FLOATS else int(plain)


class Tokens(NamedTuple):
    """A `Token` for each text, as arrays."""

    shapes: Array
    styles: Array
    bits: Array
    trimmed: tuple[Array, Array] | None = None
    """Offsets and bytes without outer spaces, if any text had them."""
