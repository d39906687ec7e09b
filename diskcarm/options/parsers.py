"""From an option's value, as a user gives it, to a checked one. `name` is for the message."""

import codecs
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from diskcarm.errors import InputError, listed
from diskcarm.limits import MIN_MEMORY

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
DELIMITERS["none"] = "\x1f"
QUOTES = {"double": '"', "single": "'", "backslash": "\\", "none": ""}


def flag(name: str) -> str:
    return "--class" if name == "classes" else "--" + name.replace("_", "-")


def choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if str(value).lower() not in choices:
        raise InputError(f"{flag(name)} is {value!r}; choose from {listed(choices)}")
    return str(value).lower()


def as_tuple(name: str, value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int | float) else tuple(value)


def texts(name: str, value: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(name, value)))


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not re.fullmatch(r"-?[0-9]{1,20}", str(value)) or not least <= int(value) <= most:
        raise InputError(f"{flag(name)} is {value}; give a whole number from {least} to {most:,}")
    return int(value)


def version_number(value: Any) -> int:
    return whole_number("version", value, 1, 2**31)


def bins(name: str, value: Any) -> int:
    if (number := whole_number(name, value, 0, 65_536)) == 1:
        raise InputError(f"{flag(name)} is 1; give 2 or more, or 0 for no limit")
    return number


def _fraction(text: str) -> Fraction | None:
    plain = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?", text.strip())
    return Fraction(text) if plain else None


def share(name: str, value: Any, zero: bool = False) -> Fraction:
    """Read `1%` or `0.01` as an exact fraction, so that 7% of 100 cases is 7."""
    text = str(float(value) if isinstance(value, Fraction) else value).strip()
    number = _fraction(text.removesuffix("%"))
    valid = f"give a share {'from 0' if zero else 'above 0 and up'} to 1, such as 0.01 or 1%"
    if number is not None and text.endswith("%"):
        number /= 100
    elif number is not None and 1 < number <= 100:
        valid = f"that is ambiguous: write {text}% for a percentage, or {valid}"
    if number is None or not 0 <= number <= 1 or (number == 0 and not zero):
        raise InputError(f"{flag(name)} is {text}; {valid}")
    return number


def positive(name: str, value: Any) -> Fraction:
    number = _fraction(str(value))
    if number is None or number <= 0:
        raise InputError(f"{flag(name)} has {value!r}; give a number above 0")
    return number


def seconds(name: str, value: Any) -> float:
    number = _fraction(str(value))
    if number is None or not 0 <= number <= 10**6:
        raise InputError(f"{flag(name)} is {value}; give seconds from 0 to 1,000,000")
    return float(number)


def memory(name: str, value: Any) -> int:
    found = re.fullmatch(r"([0-9]+\.?[0-9]*)\s*(?:([kmgt])i?)?b?", str(value).strip().lower())
    size = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if size < MIN_MEMORY:
        raise InputError(f"--memory is {value}; give a size from 256MB up, such as 512MB or 4GB")
    return size


def class_weight(name: str, value: Any) -> str | dict[str, float]:
    if value == "balanced":
        return "balanced"
    if not isinstance(value, Mapping):
        # A label may itself hold "=" or ",", as "<=50K" does.
        pair = r"(.+?)=\s*([-+.0-9eE]+)\s*(?:,\s*|$)"
        if not isinstance(value, str) or not re.fullmatch(f"(?:{pair})", value):
            raise InputError(
                f"--class-weight is {value!r}; give 'balanced', or costs such as 'yes=5,no=1'"
            )
        value = dict(re.findall(pair, value))
    costs = {int(it) if isinstance(it, bool) else it: cost for it, cost in value.items()}
    return {str(label): float(positive(name, cost)) for label, cost in costs.items()}


def delimiter(name: str, value: str) -> str:
    mark = DELIMITERS.get(value.lower(), value)
    if not mark or set(mark) & set('"\r\n\0'):
        raise InputError(
            f"--delimiter is {value!r}; give a mark, or comma, semicolon, tab, bar or space"
        )
    return mark


def quote(name: str, value: str) -> str:
    return value if value in QUOTES.values() else QUOTES[choice(name, value, tuple(QUOTES))]


def encoding(name: str, value: str) -> str:
    try:
        "".encode(value)
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding is {value!r}; give one such as utf-8, cp1252, latin-1 or utf-16"
        ) from None
    return codecs.lookup(value).name
