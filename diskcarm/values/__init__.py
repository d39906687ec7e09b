"""What a cell means, and what kind a column is: one grammar for every source.

`shapes` says what a cell could be, `evidence` counts that over a column, `inference` decides, and
a `ColumnFormat` keeps the decision. This module has the plain spellings that they build on.

Patterns suit both Python's `re` and Arrow's RE2, and must match the whole of a trimmed text.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]

Cell = int | float | str | bytes | None
"""A value as SQLite holds it."""

Label = int | float | str
"""A class, in the SQL type that the target has."""

Kind = Literal["text", "number", "date", "items"]

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
DATE = (
    r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
    r"(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
    r"(?:Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9])?)?"
)
PLACEHOLDER = r"(?i:\?|-+|\.|#?n/?a|nan|null|none)"
"""These words mean no value among numbers or dates. In a text column they are categories."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER, _DATE = re.compile(NUMBER), re.compile(DATE)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
"""JSON can spell half a surrogate pair, which no database can store as text."""


def as_number(cell: Cell) -> float | None:
    """A stored number, or text such as `-1.5e3`; else None."""
    if isinstance(cell, str):
        text = cell.strip(" ")
        return float(text) if _NUMBER.fullmatch(text) else None
    if cell is None or isinstance(cell, bytes) or cell != cell:
        return None
    return float(cell)


def as_date(cell: Cell) -> float | None:
    """ISO text as whole seconds since 1970; else None. No zone means UTC."""
    if not isinstance(cell, str) or not _DATE.fullmatch(text := cell.strip(" ")):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:  # a day that the month lacks
        return None
    return (moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds()


def as_category(cell: Cell) -> str | None:
    """The cell as text; None if blank. 7, 7.0 and '7' are one category; '007' is another."""
    if isinstance(cell, str):
        return cell if cell.strip(" ") else None
    if isinstance(cell, bytes):
        return f"x'{cell.hex()}'"
    if cell is None or cell != cell:
        return None
    return str(int(cell)) if abs(cell) <= 2**63 and cell == int(cell) else repr(cell)


def as_items(cell: Cell) -> frozenset[str] | None:
    """The strings and integers of a JSON array, as categories. None if the cell is no array."""
    try:
        # `int` refuses NaN and Infinity, which are not JSON to a database either.
        members = json.loads(cell, parse_constant=int) if isinstance(cell, str) else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(members, list):
        return None
    categories = (as_category(member) for member in members if type(member) in (str, int))
    return frozenset(name for name in categories if name and not _HALF_CHARACTER.search(name))


def number_text(number: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(float(number)).removesuffix(".0")


def date_text(seconds: float) -> str:
    """Seconds since 1970 as ISO text. The time is left out if it is midnight."""
    moment = (EPOCH + timedelta(seconds=seconds)).replace(tzinfo=None)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def class_order(label: Label) -> tuple[bool, Label]:
    """Sort key of classes: numbers first, then text by code point."""
    return isinstance(label, str), label
