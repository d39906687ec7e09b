"""Spellings of dates other than ISO's."""

import re
from functools import lru_cache

from diskcarm.values import as_date


def any_case(pattern: str) -> str:
    """The pattern with `[Aa]` for `a`, since regex engines differ on what `(?i:)` matches."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0].upper()}{letter[0]}]", pattern)


MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
MONTHS = [name[:3] for name in MONTH_NAMES]
MONTH_WORDS = tuple(dict.fromkeys((*MONTH_NAMES, "sept", *MONTHS)))
WEEKDAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
ORDINALS = "st", "nd", "rd", "th"
UTC_WORDS = "z", "utc", "gmt"
BESIDE_NAME = "-/., "
"""What may stand between the parts of a date that names its month."""


def _one_of(words: tuple[str, ...]) -> str:
    return f"(?:{any_case('|'.join(words))})"


_NAME, _GAP = _one_of(MONTH_WORDS), f"[{BESIDE_NAME}]"
WEEKDAY = f"(?:{_one_of(WEEKDAYS)}[A-Za-z]*,? )?"
MONTH, LATE = r"(?:0?[1-9]|1[0-2])", r"(?:1[3-9]|2[0-9]|3[01])"
_DAY, _YEAR = f"(?:{MONTH}|{LATE})", r"[12][0-9]{3}"
_NTH, _ANY_YEAR = f"{_DAY}{_one_of(ORDINALS)}?", f"(?:{_YEAR}|[0-9]{{2}})"
TIME = (
    r"(?:(?:[Tt]|,? +)([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:[.,][0-9]+)?)? *([AaPp][Mm])?"
    f" *({_one_of(UTC_WORDS)}|[+-][0-9]{{2}}(?::?[0-9]{{2}})?)?)?"
)


def _year_last(first: str, second: str) -> str:
    """A date that ends in its year. `1.2.24` could be a version, so it must be `01.02.24`."""
    slashed = f"{first}/{second}/{_ANY_YEAR}|{first}-{second}-{_ANY_YEAR}"
    padded = rf"{first}\.{second}\.[0-9]{{2}}".replace("0?", "0")
    return rf"(?:{slashed}|{first}\. ?{second}\. ?{_YEAR}|{padded}){TIME}"


CLEAR = (
    f"(?:{_YEAR}(?:[-/.]{MONTH}[-/.]|{_GAP}*{_NAME}{_GAP}*){_DAY}"
    f"|{WEEKDAY}(?:{_NTH}{_GAP}*{_NAME}|{_NAME}{_GAP}*{_NTH}{_GAP}){_GAP}*{_ANY_YEAR}){TIME}"
)
DAY_FIRST = _year_last(LATE, MONTH)
MONTH_FIRST = _year_last(MONTH, LATE)
EITHER_FIRST = _year_last(MONTH, MONTH)
SHORT_YEAR_FIRST = f"[0-9]{{2}}[-/.]{MONTH}[-/.]{_DAY}{TIME}"

CENTURY_TURNS = 69
"""As in POSIX, a year of two digits is one of 1969 to 2068."""

_PARTS = f"[0-9]+|{_NAME}"


def to_iso(text: str, order: str) -> str:
    """A date that one of the patterns matches, in ISO form; unchanged if there is no such day."""
    day, time = _parts(text, order)
    return day[0] + time[0] if day and time else text


def to_seconds(text: str, order: str) -> float | None:
    """Such a date as seconds since 1970; None if there is no such day."""
    day, time = _parts(text, order)
    return day[1] + time[1] if day and time else None


def _parts(text: str, order: str) -> tuple[tuple[str, float] | None, ...]:
    """The day and the time. Each repeats more often than the whole, so each has its own cache."""
    day = text[: text.index(":")].rstrip("0123456789")[:-1] if ":" in text else text
    return _day(day, order), _time(text[len(day) :])


@lru_cache(maxsize=2**16)
def _day(text: str, order: str) -> tuple[str, float] | None:
    parts = re.findall(_PARTS, re.sub(f"^{WEEKDAY}", "", text))
    if not parts[0].isdecimal():
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif not parts[1].isdecimal():
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    century = 0 if len(year) == 4 else 1900 if int(year) >= CENTURY_TURNS else 2000
    number = int(month) if month.isdecimal() else MONTHS.index(month[:3].casefold()) + 1
    iso = f"{century + int(year)}-{number:02}-{int(day):02}"
    return None if (seconds := as_date(iso)) is None else (iso, seconds)


@lru_cache(maxsize=2**17)
def _time(text: str) -> tuple[str, float] | None:
    found = re.fullmatch(TIME, text)
    assert found
    if not text:
        return "", 0.0
    hour, minute, second, half, zone = found.groups()
    hours = int(hour) % 12 + 12 * (half[0] in "Pp") if half else int(hour)
    iso = f" {hours:02}:{minute}{(second or ':00').replace(',', '.')}"
    if zone:
        iso += "Z" if zone.isalpha() else f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
    return None if (seconds := as_date(f"1970-01-01{iso}")) is None else (iso, seconds)
