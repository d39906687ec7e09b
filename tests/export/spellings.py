"""Cells in every spelling that a format reads, and near misses of them."""

import json
import random

from diskcarm.model import Condition
from diskcarm.values import dates
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.shapes import Shape, token
from tests.engine import test_reading

CATEGORIES = (
    *("male", "Aa", "AA", "été", "ΟΔΟΣ", "Straße", "True", "False", "007", "7.5", "12", "it's"),
    *('a*[É]"\\', "K", "-999", "12345678901234567890123", " pad", "a\0É", "x'61'"),
)
FORMATS = [
    *test_reading.FORMATS,
    ColumnFormat(("NA", "$12", "2024-02-29", "01/02/2024", "[]"), ("%", "¥"), ".", False, "dmy"),
    ColumnFormat(("-999", "1", "Male"), categories=CATEGORIES),
    ColumnFormat(decimal=",", date_order="dmy", categories=CATEGORIES),
]

HALFWAY = "1.00000000000000011102230246251566"
"""Between two floats, which is where SQLite may round the other way."""
_DIGITS = (
    *("0", "7", "12", "999", "007", "1234", "1.5", ".5", "5.", ",5", "1,5", "12,50", "1.234"),
    *("1,234", "0,234", "1234,567", "1,234.5", "1,234.", "12,34,567.25", "1,234,56,789.5"),
    *("1.234,5", "1.234.567,89", "1.234.567", "1,234,567", "12,34,567", "1 234", "12 345 678,9"),
    *("1'234.5", "1\u202f234", "1,000,000,000,000", "1.000.000.000.000", "192.168.100.255"),
    *("256.168.100.200", "10.100.100.099", "1e3", "1,5e-3", "1,5E1000", "\uff11\uff12\uff0e5"),
)
_BEFORE = *[""] * 8, "-", "+", "−", "(", "$", "-$", "$-", "£ ", "(€", "\uffe5", "₹\u2009-", "\t"
_AFTER = *[""] * 8, "%", " %", "\uff05", "\xa0€", ")", "%)", "-", "−", "$-", "\u3000"
_PARTS = "1", "01", "2", "02", "12", "13", "28", "29", "30", "31", "00", "68", "69"
_YEARS = "2024", "2023", "1900", "1000", "24", "69", "68", "00"
_DAYS = (
    *("{a}/{b}/{y}", "{a}-{b}-{y}", "{a}.{b}.{y}", "{a}. {b}. {y}", "{y}/{a}/{b}", "{y}-{a}-{b}"),
    *("{y}.{a}-{b}", "{a} {m} {y}", "{a}-{m}-{y}", "{a}{m}{y}", "{a}th {m}., {y}", "{y}-{m}-{a}"),
    *("{m} {a}, {y}", "{m}. {a}ST {y}", "Tue, {a} {m} {y}", "MONDAY {m} {a} {y}", "{a}/{b}/{a}"),
)
_TIMES = (
    *[""] * 8,
    *(" 1:05", "T13:05:59", ", 12:00 AM", " 12:30pm", " 25:05 PM", " 24:00", " 9:05:07,25 utc"),
    *("  23:59:59.5Z", " 10:00:00 +0100", "t10:00-05", " 1:05 am -14:59", " 10:00+15:00", " 0:60"),
)


def numbers(rng):
    return rng.choice(_BEFORE) + rng.choice(_DIGITS) + rng.choice(_AFTER)


def days(rng):
    month = rng.choice([str, str.upper, str.title])(rng.choice(dates.MONTH_WORDS))
    a, b = rng.choices(_PARTS, k=2)
    return rng.choice(_DAYS).format(a=a, b=b, m=month, y=rng.choice(_YEARS)) + rng.choice(_TIMES)


def words(rng):
    word = rng.choice([*CATEGORIES, "é", "a", "b", "7", "1", "0", "n/a", "?", "(999)", "\u212a"])
    word = rng.choice([str, str.upper, str.lower, str.title])(word)
    return rng.choice(["", "", " ", "\xa0"]) + word + rng.choice(["", "", "", "\n", "0", ".0", "."])


def baskets(rng):
    items = [rng.choice([words(rng), words(rng), 7, 1, 12]) for _ in range(rng.randrange(3))]
    return rng.choice(["", "", "\u3000"]) + json.dumps(items, ensure_ascii=rng.random() < 0.5)


def cells(kind, count, seed=0):
    """A third of them have a slip."""
    rng = random.Random(seed)
    make = {"number": numbers, "date": days, "text": words, "items": baskets}[kind]
    found = [make(rng) for _ in range(count)]
    for place, text in enumerate(found[: count // 3]):
        at = rng.randint(0, len(text))
        slip = rng.choice([*"0013.,-/ :+e$t", "", "", "", rng.choice(text or " ")])
        found[place] = text[:at] + slip + text[at + rng.randint(0, 1) :]
    nasty = (cell for cell in test_reading.NASTY if cell != HALFWAY)
    return [*nasty, 1, 12, 7.5, -999, *found]


def is_in_doubt(cell, kind, format):
    """Whether `predict` would ask the other rows what it means."""
    if format.literal or not isinstance(cell, str) or (text := cell.strip()) in format.missing:
        return False
    if kind == "number":
        return not format.decimal and token(text).shape in (Shape.COMMA, Shape.POINT_GROUPS)
    is_open = kind == "date" and not format.date_order and token(text).shape == Shape.EITHER_FIRST
    return is_open and dates.to_seconds(text, "dmy") != dates.to_seconds(text, "mdy")


def telling_conditions(kind, format, cells):
    """Enough of them that the first to match gives a cell's value away."""
    found = [Condition("x", kind, "missing")]
    if kind in ("number", "date"):
        seen = sorted({format.read(cell, kind) for cell in cells} - {None})
        return found + [Condition("x", kind, "=", (value,)) for value in seen]
    operator = "=" if kind == "text" else "contains"
    named = *format.categories[1:], "a", "1", "MALE"
    return found + [Condition("x", kind, operator, (name,)) for name in named]


def expected(conditions, format, cells):
    """The place of the first condition that each cell meets."""
    values = [format.read(cell, conditions[0].kind) for cell in cells]
    places = {
        value: next((at for at, it in enumerate(conditions) if it.holds(value)), len(conditions))
        for value in set(values)
    }
    return [places[value] for value in values]
