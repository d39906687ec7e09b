"""Escaping users' text, so that neither a terminal nor a spreadsheet takes it for a command."""

import re
from typing import Any

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER_OR_SIGNS = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[+-]+")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    if text.isprintable():
        return text
    return CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def csv_cell(value: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula, unlike `-1` or `-`."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER_OR_SIGNS.fullmatch(value):
        return "'" + value
    return value
