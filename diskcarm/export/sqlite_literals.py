"""Constants that SQLite reads as exactly the values that they stand for."""

import json
import math
import re
from collections.abc import Iterable
from fractions import Fraction

from diskcarm import values
from diskcarm.export.text import printable
from diskcarm.values import Cell


def in_list(cells: Iterable[Cell]) -> str:
    return f"({', '.join(map(literal, cells))})"


def literal(value: Cell) -> str:
    """A constant of exactly this value and type."""
    if value is None or isinstance(value, bytes):
        return values.as_category(value) or "NULL"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return re.sub(r"^-?\d+$", r"\g<0>.0", numeral(value))
    if "\0" in value:  # json_extract would end the text there
        mark = next(mark for mark in map(chr, range(0x2400, 0xD800)) if mark not in value)
        marked = literal(value.replace("\0", mark))
        return f"replace({marked}, '{mark}', char(0))"
    if printable(value) != value:  # terminals obey control characters, and editors drop them
        escaped = json.dumps(value).replace("\x7f", "\\u007f")
        return f"json_extract({literal(escaped)}, '$')"
    return "'" + value.replace("'", "''") + "'"


def numeral(number: float) -> str:
    """A literal that SQLite reads as exactly this number: the short one where that is safe."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if 0 < abs(number) < 1e-250:  # SQLite may misread a literal this small, but divides exactly
        return f"({numeral(number * 2.0**400)} / {numeral(2.0**400)})"
    if 2**53 <= abs(number) < 2**63:
        return str(int(number))
    return f"{number:.17g}" if may_misread(number) else values.number_text(number)


def may_misread(number: float) -> bool:
    """Whether SQLite, which rounds twice, may read the number's short form one bit off."""
    if math.isinf(number) or number == 0:
        return False
    gap = Fraction(abs(number) - math.nextafter(abs(number), 0))
    error = abs(Fraction(values.number_text(number)) - Fraction(number))
    return abs(number) < 1e-250 or error > gap * Fraction(49, 100)
