"""JSON records: one a line, or a whole document. Nested objects become columns like `a.city`."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

from diskcarm.errors import InputError, counted
from diskcarm.limits import MAX_CELL_BYTES, MAX_COLUMNS
from diskcarm.sources.files.header import table_of_rows
from diskcarm.sources.files.json_shapes import find_records
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import BATCH_CELLS, Batch, RawTable, Row, cell_text
from diskcarm.values.arrow import text_array

RUN_CHARACTERS = 2**20
COMMENT_MARKS = "#", "//", "```"
_PAGE = re.compile(r'^\{[^{]*?"(data|results|records|rows|value)": ?\[ ?\{')
_VISIBLE = re.compile(r"\S")

Record = dict[str, Any]
_decoder = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))


def read_json_lines(file: DataFile) -> RawTable:
    first = [line for _, line in islice(file.lines(COMMENT_MARKS), 2)]
    by_line = first[1:] or (first and file.suffix in (".jsonl", ".ndjson"))
    if by_line and first[0][0] + first[0][-1] == "{}" and not file.reading.records:
        if page := _PAGE.search(first[0]):
            file.notes.append(f"read each line as one row; for pages, give --records {page[1]}")
        return _table(file, lambda: _runs(file))
    records = find_records(file, _documents(file))
    if set(map(type, records)) == {list}:
        grid = [[cell_text(value).strip() for value in record] for record in records]
        if short := sum(len(cells) < len(grid[0]) for cells in grid):  # as Google Sheets sends them
            grid = [cells + [""] * (len(grid[0]) - len(cells)) for cells in grid]
            file.notes.append(f"took the last cells of {counted(short, 'short row')} as missing")
        return table_of_rows(file, lambda: (Row(n, cells, n) for n, cells in enumerate(grid, 1)))
    with _blaming(file.description):
        flat = _flat(records)
    return _table(file, lambda: iter([flat]))


def _table(file: DataFile, runs: Callable[[], Iterator[list[Record]]]) -> RawTable:
    """Finding the columns takes a pass of its own, since any record may bring a new key."""
    keys, count = dict[str, None](), 0
    for records in runs():
        keys |= dict.fromkeys(chain.from_iterable(records))
        count += len(records)
        if len(keys) > MAX_COLUMNS:
            break

    def batches() -> Iterator[Batch]:
        most = BATCH_CELLS // len(keys)
        for records in runs():
            for start in range(0, len(records), most):
                some = records[start : start + most]
                yield [_column([record.get(key) for record in some]) for key in keys]

    return RawTable(file.description, list(keys), batches, rows=count)


def _column(cells: list[Any]) -> Any:
    plain = set(map(type, cells)) <= {str, int}
    return text_array(map(str if plain else cell_text, cells))


def _runs(file: DataFile) -> Iterator[list[Record]]:
    """Flat records, about a megabyte of the file at a time."""
    held, size = [], 0
    for number, line in file.lines(COMMENT_MARKS):
        held.append((number, line))
        if (size := size + len(line)) > RUN_CHARACTERS:
            yield _records(file, held)
            held, size = [], 0
    yield _records(file, held)


def _records(file: DataFile, lines: list[tuple[int, str]]) -> list[Record]:
    with suppress(ValueError, RecursionError):  # then line by line, to name the faulty one
        records = _decoder.decode("[" + ",\n".join([line for _, line in lines]) + "]")
        if len(records) == len(lines):
            return _flat(records)
    records = []
    for number, line in lines:
        with _blaming(file.at(number)):
            records += _flat([_decoder.decode(line)])
    return records


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        reason = str(error).replace("line 1 ", "")
        raise InputError(f"{place} is not made of JSON objects ({reason}); mend it") from error


def _documents(file: DataFile) -> list[Any]:
    """Read the whole file as JSON documents. `jq` and paged services write several in a row."""
    text, documents, end = "", [], 0
    for chunk in file.chunks():
        if len(text := text + re.sub(r"(?m)^[ \t]*(?:#|//|```).*", "", chunk)) > MAX_CELL_BYTES:
            raise InputError(
                f"{file.description} is a JSON document of over {MAX_CELL_BYTES >> 20} MB;"
                " write one object a line, as `jq -c '.[]'` does"
            )
    with _blaming(file.description):
        while start := _VISIBLE.search(text, end):
            document, end = _decoder.raw_decode(text, start.start())
            documents.append(document)
    return documents


def _flat(records: list[Any]) -> list[Record]:
    if set(map(type, records)) - {dict}:
        other = next(each for each in records if type(each) is not dict)
        raise ValueError(f"{json.dumps(other)[:40]} is not an object")
    nested = {dict, list} & set(map(type, chain.from_iterable(map(dict.values, records))))
    return [_flattened(record, "", {}) for record in records] if nested else records


def _flattened(record: Record, prefix: str, flat: Record) -> Record:
    for key, value in record.items():
        if isinstance(value, dict):
            _flattened(value, f"{prefix}{key}.", flat)
        elif prefix + key in flat:
            raise ValueError(f"two of its keys both make the column {prefix + key!r}")
        else:
            flat[prefix + key] = cell_text(value) if isinstance(value, list) else value
    return flat
