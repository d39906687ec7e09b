"""Blocks of rows as CSV, JSON or Parquet. Arrow writes plain cells, and Python the others."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm.export.text import csv_cell, printable
from diskcarm.values import Array, Cell, as_category
from diskcarm.values.arrow import flags, from_numbers, from_texts, text_offsets, texts_of, to_cells
from diskcarm.values.cells import INTEGER, NULL, REAL, TEXT, Block, Cells

PLAIN = r"^[0-9A-Za-z_][0-9A-Za-z_ .:/@+-]*$"
"""Text that needs no escape in either format, and is no formula."""


def _csv(cell: Cell, for_terminal: bool) -> str:
    if cell is None:
        return ""
    text = csv_cell(_text(cell)) if isinstance(cell, str) else _text(cell)
    text = printable(text) if for_terminal else text
    needs_quotes = not text or any(mark in text for mark in ',;|"\t\r\n')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _json_as_sqlite(cell: Cell) -> str:
    if isinstance(cell, float) and math.isinf(cell):
        return "9e999" if cell > 0 else "-9e999"
    return json.dumps(as_category(cell) if isinstance(cell, bytes) else cell, ensure_ascii=False)


def _json(cell: Cell) -> str:
    """Escape all unprintable text: JSON itself leaves some characters that a terminal obeys."""
    text = _json_as_sqlite(cell)
    return text if text.isprintable() else json.dumps(cell)


def _text(cell: Cell) -> str:
    return str(as_category(cell) if isinstance(cell, bytes) else cell)


class _Style(NamedTuple):
    spell: Callable[[Cell], str]
    quote: str
    """What to put on both sides of text that matches `PLAIN`."""


JSON, JSON_AS_SQLITE = _Style(_json, '"'), _Style(_json_as_sqlite, '"')


def as_csv(
    names: Sequence[str], blocks: Iterable[Block], delimiter: str = ",", for_terminal: bool = False
) -> Iterator[bytes | memoryview]:
    style = _Style(partial(_csv, for_terminal=for_terminal), "")
    yield (delimiter.join(map(style.spell, names)) + "\n").encode()
    for block in blocks:
        yield _bytes(_lines(block, style, ["", *[delimiter] * (len(names) - 1)], "\n"))


def as_json(names: Sequence[str], blocks: Iterable[Block]) -> Iterator[bytes | memoryview]:
    """One array of objects, each on a line."""
    yield b"["
    for number, block in enumerate(blocks):
        yield _objects(names, block, ",\n{", "}")[0 if number else 1 :]
    yield b"\n]\n"


def as_json_lines(names: Sequence[str], blocks: Iterable[Block]) -> Iterator[bytes | memoryview]:
    return (_objects(names, block, "{", "}\n") for block in blocks)


def _objects(names: Sequence[str], block: Block, start: str, end: str) -> memoryview:
    leads = [f"{', ' if at else start}{_json(name)}: " for at, name in enumerate(names)]
    return _bytes(_lines(block, JSON, leads, end))


def json_arrays(block: Block) -> Cells:
    """Each row as one cell, as SQLite's `json_array` makes it."""
    return to_cells(_lines(block, JSON_AS_SQLITE, ["[", *[","] * (len(block) - 1)], "]"))


def write_parquet(file: IO[bytes], types: dict[str, str], blocks: Iterable[Block]) -> None:
    import pyarrow.parquet as pq

    def batch(block: Block) -> Any:
        return pa.RecordBatch.from_arrays(list(map(as_arrow, block, types.values())), list(types))

    with pq.ParquetWriter(file, batch([Cells.of([])] * len(types)).schema) as writer:
        for block in blocks:
            writer.write_batch(batch(block))


def as_arrow(cells: Cells, sql_type: str) -> Any:
    """A column as numbers if its type says so, and otherwise as text."""
    if sql_type in ("INTEGER", "REAL"):
        entries = from_numbers(cells.bits if sql_type == "INTEGER" else cells.bits.view(np.float64))
    else:
        entries = _entries(cells, _Style(_text, ""))
    if (cells.tags == NULL).any():
        entries = pc.if_else(from_numbers(cells.tags - NULL).cast(pa.bool_()), entries, None)
    return entries.take(from_numbers(cells.codes))


def _lines(block: Block, style: _Style, leads: Sequence[str], end: str) -> Any:
    """One text per row: each column's lead and then its cell, and `end` after the last."""
    parts = (
        _joined(lead, _entries(cells, style)).take(from_numbers(cells.codes))
        for lead, cells in zip(leads, block, strict=True)
    )
    return _joined(*parts, end)


def _entries(cells: Cells, style: _Style) -> Any:
    """The text of each distinct cell, in the order of `Cells`' entries."""
    tags, reals = cells.tags, cells.bits.view(np.float64)
    whole, finite = tags == INTEGER, (tags == REAL) & np.isfinite(reals)
    groups = [(whole, _digits(cells.bits[whole])), (finite, _decimals(reals[finite]))]
    if len(cells.offsets):
        raw = texts_of(cells).view(pa.binary())  # since a blob is no valid text
        plain = flags(pc.match_substring_regex(raw, PLAIN)) & (tags == TEXT)
        texts = raw.take(from_numbers(np.flatnonzero(plain))).cast(pa.large_string())
        groups.append((plain, _joined(style.quote, texts, style.quote)))
    rest = ~np.logical_or.reduce([chosen for chosen, _ in groups])
    groups.append((rest, from_texts(list(map(style.spell, cells.entries(np.flatnonzero(rest)))))))
    order = np.empty(len(tags), np.int64)
    order[np.concatenate([np.flatnonzero(chosen) for chosen, _ in groups])] = np.arange(len(tags))
    return pa.concat_arrays([texts for _, texts in groups]).take(from_numbers(order))


def _digits(numbers: Array) -> Any:
    return from_numbers(numbers).cast(pa.large_string())


def _decimals(numbers: Array) -> Any:
    """Arrow writes 2.0 as 2, which would read back as an integer."""
    texts = _digits(numbers)
    has_whole = (numbers == np.floor(numbers)).any()
    return pc.replace_substring_regex(texts, r"^-?[0-9]+$", r"\0.0") if has_whole else texts


def _joined(*parts: Any) -> Any:
    """Concatenate arrays of text and constant texts, row by row."""
    pieces = [from_texts([part])[0] if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*pieces)


def _bytes(lines: Any) -> memoryview:
    return memoryview(lines.buffers()[2])[: text_offsets(lines)[-1]]
