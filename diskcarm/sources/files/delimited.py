"""CSV, TSV and C4.5's .data files.

Arrow parses each chunk of lines that is a plain grid. `Splitter` takes any other chunk, since it
knows the line that it is on, and tolerates comments and spaces around quotes.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from diskcarm.errors import InputError
from diskcarm.sources.files.body import Body
from diskcarm.sources.files.dialect import (
    COMMENT_MARKS,
    CsvDialect,
    Splitter,
    look_like_rows,
    usual_width,
)
from diskcarm.sources.files.header import find_header
from diskcarm.sources.files.likeness import look_of
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, RawTable, Row, in_batches, join_batches
from diskcarm.values import Array
from diskcarm.values.arrow import flags, matching, numbers, text_array, where
from diskcarm.values.shapes import DATES, token

DELIMITERS = "\t", ";", "|", ","
"""In a tie the earlier one wins, being less likely to occur within cells."""

HEAD_CHARACTERS = 2**18
_C45_COMMENT = re.compile(r"\|.*")
_C45_FULL_STOP = re.compile(r"\.[ \t]*$", re.MULTILINE)


def read_csv(file: DataFile, c45: bool = False) -> RawTable:
    reading, start = file.reading, next(file.chunks(HEAD_CHARACTERS), "")
    bare = _C45_COMMENT.sub("", start) if c45 else ""
    comments = "," in bare and reading.delimiter != "|"
    full_stops = comments and 2 * len(_C45_FULL_STOP.findall(bare)) > bare.count("\n")

    def chunks(characters: int | None = None) -> Iterator[str]:
        for chunk in file.chunks(characters):
            chunk = _C45_COMMENT.sub("", chunk) if comments else chunk
            yield _C45_FULL_STOP.sub("", chunk) if full_stops else chunk

    sample = next((chunk for chunk in chunks(HEAD_CHARACTERS) if chunk.strip()), "")
    quote = _find_quote(sample) if reading.quote is None else reading.quote
    delimiter = reading.delimiter or _find_delimiter(file, sample, quote)
    dialect = CsvDialect(delimiter, quote, spans_lines=reading.quote is not None)
    body = find_header(file, Splitter(file, dialect, chunks(2**16)).all_rows(), expected=not c45)
    names, notes, declared = body.names, file.notes, {}
    if quote == "'" and not reading.quote:
        notes.append("took ' as the quote mark; --quote none keeps it in the values")
    if c45 and not any(names) and not reading.no_header:
        declared = _declared_columns(file, len(names))
    if declared:
        names = list(declared)
        notes.append(f"took the column names from {file.path.with_suffix('.names').name}")

    def batches() -> Iterator[Batch]:
        splitter = Splitter(file, dialect, _ending_outside_quotes(chunks(), quote))
        return join_batches(body.without_footer(_batches(splitter, body)), len(names))

    nominal = [place for place, is_nominal in enumerate(declared.values()) if is_nominal]
    return RawTable(file.description, names, batches, nominal, delimiter=delimiter)


def _declared_columns(file: DataFile, width: int) -> dict[str, bool]:
    """From the .names file beside the data: each column, and whether it is nominal."""
    path = file.path.with_suffix(".names")
    if not path.is_file() or path.stat().st_size > 2**20:
        return {}
    text = _C45_COMMENT.sub("", path.read_text(file.reading.encoding, errors="replace"))
    found = re.findall(r"^([^:;\n]+):[ \t]*(.*)\.[ \t]*$", text, re.MULTILINE)
    columns = {name: kind != "continuous" for name, kind in found} | {"class": True}
    return columns if len(columns) == width else {}


def _find_quote(sample: str) -> str:
    """The single quote if it encloses many cells, is never left open, and `"` starts no cell."""
    start = r"(?m)(?:^|(?<=[,;|\t])) *"
    if "'" not in sample or re.search(start + '"', sample):
        return '"'
    closed = re.findall(start + r"'(?:((?:[^'\\\n]|''|\\.)*+' *)(?=[,;|\t]|$))?", sample)
    return "'" if all(closed) and 10 * len(closed) >= sample.count("\n") else '"'


def _find_delimiter(file: DataFile, sample: str, quote: str) -> str:
    """The mark that splits the most rows into the same number of fields."""
    shares, in_first_row, decimal = {}, set(), file.reading.decimal
    for mark in (mark for mark in (*DELIMITERS, " ") if mark in sample):
        rows: list[Row] = []
        splitter = Splitter(file, CsvDialect(mark, quote, spans_lines=True), [sample])
        with suppress(InputError):  # the sample ends within quotes, or this mark misreads them
            rows.extend(islice((row for row in splitter.all_rows() if row.filled), 200))
        rows = [row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)] or rows
        width = usual_width(rows)
        if width > 1:
            shares[mark] = sum(len(row.cells) == width for row in rows) / len(rows)
            if mark == " " and _may_be_phrases(rows, width, sample):
                del shares[mark]
            elif len(rows[0].cells) > 1:
                in_first_row.add(mark)
            elif width == 2 and mark in (" ", decimal):
                del shares[mark]  # one column, of people's names or of fractions
    spaces = shares.pop(" ", 0)
    fitting = [mark for mark in shares if shares[mark] > 0.5 or mark in in_first_row]
    best = max(fitting, key=shares.__getitem__, default=None)
    if spaces > 0.75 and (best is None or (best not in in_first_row and spaces > shares[best])):
        return " "
    # A comma before a digit or a space is likely part of a cell. Others may be delimiters.
    if best in (";", "|") and shares.get(",") == 1 and len(re.findall(r",[^\d ]", sample)) > 1:
        raise InputError(
            f"{best!r} and ',' both split every line of {file.description}, which starts"
            f" {sample.lstrip()[:80]!r}; say which is meant with --delimiter"
        )
    return best or (";" if decimal == "," else ",")


def _may_be_phrases(rows: list[Row], width: int, sample: str) -> bool:
    """Whether the spaces may lie within the cells of one column, as in `Ann Lee` or a timestamp."""
    body = [row.cells for row in rows[1:] if len(row.cells) == width]
    if not body or re.search(r'(?m)\S  +\S|^"', sample):  # aligned or quoted fields
        return False
    if all(token(" ".join(cells)).shape in DATES for cells in body):
        return True
    columns = list(zip(*body, strict=True))
    if any(2 * list(map(look_of, column)).count("word") <= len(body) for column in columns):
        return False
    # First names and surnames recur too, so it takes three columns for categories to count.
    return width == 2 or all(2 * len(set(column)) > len(body) for column in columns)


def _batches(splitter: Splitter, body: Body) -> Iterator[Batch]:
    for chunk in splitter.chunks:
        if (above := body.first_line - 1 - splitter.line) > 0:
            *lines, chunk = chunk.split("\n", above)
            splitter.line += len(lines)
        lines_in_chunk = chunk.count("\n")
        fields = [] if body.inner else _by_arrow(chunk, splitter.dialect, len(body.header))
        rows = len(fields[0]) if fields else 0
        margins = [fields[place] for place in set(range(len(fields))).difference(body.kept)]
        doubtful = 0 < rows != lines_in_chunk and _has_stray_quote(chunk, fields, splitter.dialect)
        if not rows or doubtful or not _rows_like(margins, [], rows).all():
            yield from in_batches(body.cells(splitter.rows(chunk)))
            continue
        splitter.line += lines_in_chunk
        skipped = _rows_like(fields, [], rows)
        splitter.file.skips["empty row"] += int(skipped.sum())
        for cells in body.copies:
            skipped |= (copies := _rows_like(fields, cells, rows))
            splitter.file.skips["repeated header"] += int(copies.sum())
        if not skipped.all():
            yield [where(fields[place], ~skipped) for place in body.kept]


def _has_stray_quote(chunk: str, fields: Batch, dialect: CsvDialect) -> bool:
    """Whether Arrow made one row of lines that each look like a row."""
    if dialect.spans_lines:
        return False
    lines, width = chunk.split("\n")[:-1], len(fields)
    spans = np.sum([numbers(pc.count_substring(field, "\n"), np.int32) for field in fields], 0) + 1
    if spans.sum() != len(lines):
        return True
    starts = spans.cumsum() - spans
    is_full = np.array([line.count(dialect.delimiter) for line in lines]) == width - 1
    suspects = np.flatnonzero(np.add.reduceat(is_full, starts, dtype=int) > 1)
    joined_lines = (lines[starts[row] : starts[row] + spans[row]] for row in suspects)
    return any(look_like_rows(some, dialect, width) for some in joined_lines)


def _by_arrow(chunk: str, dialect: CsvDialect, width: int) -> Batch:
    """The chunk's columns, or none if Arrow would not read the chunk as `Splitter` does."""
    mark, q = re.escape(dialect.delimiter), dialect.quote
    if len(dialect.delimiter.encode()) > 1 or (q == "\\" and q in chunk):
        return []
    if q and q in chunk:
        plain = rf"(?:(?:{q}(?:[^{q}]|{q}{q})*{q}| *(?:[^ {q}{mark}\n][^{mark}\n]*)?)[{mark}\n])*"
        if dialect.spaced or not matching(text_array([chunk]), plain)[0]:
            return []
    elif dialect.spaced:
        chunk = "\n".join(" ".join(line.split()) for line in chunk.split("\n"))
    names, data = list(map(str, range(width))), chunk.encode(errors="replace")
    read = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
    parse = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    parse.delimiter, parse.quote_char = dialect.delimiter, q or False
    as_text = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    try:
        grid = csv.read_csv(pa.py_buffer(data), read, parse, as_text)
    except pa.ArrowInvalid:
        return []
    return [column.chunk(0) for column in grid.columns] if grid.num_rows else []


def _ending_outside_quotes(chunks: Iterable[str], quote: str) -> Iterator[str]:
    """If a chunk ends within quotes, move its last row to the next, so Arrow can read both."""
    rest = ""
    for chunk in chunks:
        chunk, rest = rest + chunk, ""
        if quote and quote in chunk and chunk.count(quote) % 2:
            lines = chunk.rsplit("\n", 100)[1:]
            while lines and not rest.count(quote) % 2:
                rest = "\n" + lines.pop() + rest
            rest = rest[1:] if rest.count(quote) % 2 else ""
            chunk = chunk.removesuffix(rest)
        yield chunk
    if rest:
        yield rest


def _rows_like(fields: Batch, cells: list[str], rows: int) -> Array:
    """Which rows consist of these cells and then blanks."""
    alike = np.ones(rows, bool)
    for field, cell in zip(fields, text_array(cells + [""] * len(fields)), strict=False):
        alike &= flags(pc.equal(pc.ascii_trim_whitespace(field), cell))
        if not alike.any():
            break
    return alike
