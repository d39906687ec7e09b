"""JSON Lines: one object a line. Nested objects become columns such as `address.city`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from diskcarm.errors import InputError
from diskcarm.settings import MAX_COLUMNS
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import (
    BATCH_CELLS,
    Batch,
    Table,
    no_rows,
    spelled,
    text_array,
    too_wide,
)

MAX_ARRAY_CHARACTERS = 2**24
"""A file that is one JSON array cannot be streamed."""
RUN_CHARACTERS = 2**20

Record = dict[str, Any]
_decode = json.JSONDecoder(
    parse_constant=lambda word: None if word == "NaN" else float(word)
).decode


def read_json_lines(file: DataFile, reading: ReadOptions) -> Table:
    """Any line may bring a new key, so even the names take a pass."""
    keys: dict[str, None] = {}
    count = 0
    for records in _runs(file, reading):
        keys |= dict.fromkeys(chain.from_iterable(records))
        count += len(records)
        if len(keys) > MAX_COLUMNS:
            raise too_wide(file.description, len(keys))
    if not keys:
        raise no_rows(file.description)

    def batches() -> Iterator[Batch]:
        most = BATCH_CELLS // len(keys)
        for records in _runs(file, reading):
            for start in range(0, len(records), most):
                some = records[start : start + most]
                yield [_column([record.get(key) for record in some]) for key in keys]

    return Table(file.description, list(keys), batches, rows=count)


def _column(cells: list[Any]) -> Any:
    plain = set(map(type, cells)) <= {str, int}
    return text_array(map(str if plain else spelled, cells))


def _runs(file: DataFile, reading: ReadOptions) -> Iterator[list[Record]]:
    """Flat records, about a megabyte of the file at a time."""
    skipped = reading.skip_rows or 0
    lines = (each for each in file.lines() if each[0] > skipped)
    held: list[tuple[int, str]] = []
    size = 0
    for number, line in lines:
        if line[0] == "[":
            line = _rest_of_array(file, chain([(number, line)], lines))
        if line[0] != "#" and line[:2] != "//":
            held.append((number, line))
            size += len(line)
        if size > RUN_CHARACTERS:
            yield _records(file, held)
            held, size = [], 0
    yield _records(file, held)


def _records(file: DataFile, lines: list[tuple[int, str]]) -> list[Record]:
    with suppress(ValueError, RecursionError):  # then line by line, to name the faulty one
        records = _decode("[" + ",\n".join([line for _, line in lines]) + "]")
        if len(records) == len(lines):
            return _flat(records)
    records = []
    for number, line in lines:
        try:
            records += _flat(_decode(line) if line[0] == "[" else [_decode(line)])
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file.at(number)} is no JSON record ({getattr(error, 'msg', error)});"
                ' write one object a line, such as {"a": 1}'
            ) from error
    return records


def _flat(records: list[Any]) -> list[Record]:
    if set(map(type, records)) - {dict}:
        raise ValueError("not an object")
    nested = {dict, list} & set(map(type, chain.from_iterable(map(dict.values, records))))
    return list(map(_flattened, records)) if nested else records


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
            flat[prefix + key] = value
    return flat
