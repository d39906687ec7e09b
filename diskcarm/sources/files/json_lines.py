"""JSON Lines: one object a line. Nested objects become columns such as `address.city`."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from diskcarm.errors import InputError
from diskcarm.settings import MAX_COLUMNS
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Table, in_batches, no_rows, spelled, too_wide

MAX_ARRAY_CHARACTERS = 2**24
"""A file that is one JSON array cannot be streamed."""


def read_json_lines(file: DataFile, reading: ReadOptions) -> Table:
    """Any line may bring a new key, so even the names take a pass."""
    keys: dict[str, Any] = {}
    count = 0
    for record in _records(file, reading):
        keys |= record
        count += 1
        if len(keys) > MAX_COLUMNS:
            raise too_wide(file.description, len(keys))
    if not keys:
        raise no_rows(file.description)
    names = list(keys)

    def rows() -> Iterator[list[str]]:
        return ([spelled(row.get(name)) for name in names] for row in _records(file, reading))

    return Table(file.description, names, lambda: in_batches(rows()), rows=count)


def _records(file: DataFile, reading: ReadOptions) -> Iterator[dict[str, Any]]:
    lines = (each for each in file.lines() if each[0] > (reading.skip_rows or 0))
    for number, line in lines:
        if line.startswith(("#", "//")):
            continue
        try:
            if line.startswith("["):
                records = json.loads(_rest_of_array(file, chain([(number, line)], lines)))
            else:
                records = [json.loads(line)]
            if not all(isinstance(record, dict) for record in records):
                raise ValueError("not an object")
            yield from map(_flattened, records)
        except (ValueError, RecursionError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{file.at(number)} is no JSON record ({getattr(error, 'msg', error)});"
                ' write one object a line, such as {"a": 1}'
            ) from error


def _rest_of_array(file: DataFile, lines: Iterator[tuple[int, str]]) -> str:
    text = bytearray()
    for _, line in lines:
        text += line.encode(errors="replace") + b"\n"
        if len(text) > MAX_ARRAY_CHARACTERS:
            raise InputError(
                f"{file.description} is one JSON array of over {MAX_ARRAY_CHARACTERS >> 20} MB;"
                " write one object a line, as `jq -c '.[]'` does"
            )
    return text.decode()


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            flat[prefix + key] = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        else:
            flat[prefix + key] = value if value == value else None
    return flat
