"""Python's objects as cells. Decimals, times and lists get one spelling, whatever their source."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np

from diskcarm.errors import InputError
from diskcarm.values import Cell
from diskcarm.values.cells import Cells

IDLE_ZEROS = r"\.0+$|(\.[0-9]*[1-9])0+$"
"""The zeros that end a time's fraction of a second. Replace a match by its group to drop them."""

_MISSING_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_SEVERAL = (list, tuple, set, frozenset, np.ndarray, Mapping)


class FarTimeError(InputError):
    """A time that neither ISO text nor Python can hold."""


def far_time(place: str) -> FarTimeError:
    return FarTimeError(
        f"{place} holds a time outside the years 1 to 9999; its unit may be declared wrongly,"
        " so write it again with the right one, or as a number"
    )


@contextmanager
def naming_far_times(column: str, source: str) -> Iterator[None]:
    try:
        yield
    except (FarTimeError, OverflowError) as error:  # Arrow overflows on a nested duration
        raise far_time(f"column {column!r} of {source}") from error


def from_objects(values: Sequence[Any]) -> Cells:
    """Code a column of objects of any types."""
    # Convert each distinct value once. With mixed types a dict would merge 1, 1.0 and True.
    if len(set(map(type, values)) - {str, type(None)}) <= 1:
        with suppress(TypeError):  # lists have no hash
            code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
            codes = np.fromiter(map(code_of.__getitem__, values), np.intp, len(values))
            distinct = Cells.of(map(to_cell, code_of))
            return distinct._replace(codes=distinct.codes[codes])
    return Cells.of(map(to_cell, values))


def to_cell(value: Any) -> Cell:
    """The value as SQLite would best hold it. A whole number past 64 bits stays exact, as text."""
    if type(value) is str:
        return value
    match value:
        case Enum():
            return to_cell(value.value)
        case _ if type(value).__name__ in _MISSING_TYPES:
            return None
        case np.datetime64() if isinstance(value.astype("M8[D]").item(), int):
            raise far_time("a column")
        case np.datetime64() | np.timedelta64():
            return to_cell(value.astype(f"{value.dtype.kind}8[us]").item())
        case float():
            return None if math.isnan(value) else float(value)
        case int() | np.integer() | np.bool_():
            return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
        case np.floating():  # by its shortest decimal, so that a float32's 0.1 is 0.1
            return to_cell(float(str(value)))
        case Decimal():
            whole = value.is_finite() and value.adjusted() < 400 and value == int(value)
            return None if value.is_nan() else to_cell(int(value) if whole else float(value))
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case datetime() if value.utcoffset() is not None:
            with suppress(OverflowError):  # converting to UTC may pass the year 9999
                return f"{to_cell(value.astimezone(UTC).replace(tzinfo=None))!s}Z"
            return value.isoformat(" ")
        case datetime() | time():
            return re.sub(IDLE_ZEROS, r"\1", value.isoformat().replace("T", " "))
        case date():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case _ if isinstance(value, _SEVERAL):
            return to_json(value)
    return str(value)


def to_json(value: Any) -> str:
    """Compact JSON that any database can parse."""
    return json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(member) for name, member in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, _SEVERAL):
        return [_plain(member) for member in value]
    if isinstance(value, bool | np.bool_):
        return bool(value)
    cell = to_cell(value)
    if isinstance(cell, bytes):
        return cell.hex()
    return None if isinstance(cell, float) and math.isinf(cell) else cell
