"""CSV, TSV and C4.5's .data files.

Arrow parses each chunk of lines that is a plain grid. Python's `csv` takes any other chunk, since
it knows the line that it is on, and tolerates comments and spaces around quotes.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from diskcarm.errors import InputError
from diskcarm.model import Array
from diskcarm.settings import MAX_CELL_BYTES
from diskcarm.sources.files.layout import (
    COMMENT_MARKS,
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    usual_width,
    without_footer,
)
from diskcarm.sources.files.opening import MAX_LINE, DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Batch, Table, in_batches, joined, text_array, too_long
from diskcarm.values.arrow import flags, matching, where

DELIMITERS = "\t", ";", "|", ","
"""The rarest within cells comes first, and wins a tie."""

HEAD_CHARACTERS = 2**18
_C45_COMMENT = re.compile(r"\|.*")
_C45_FULL_STOP = re.compile(r"\.[ \t]*$", re.MULTILINE)


def read_csv(file: DataFile, reading: ReadOptions) -> Table:
    return _read(file, reading, c45=False)


def read_c45(file: DataFile, reading: ReadOptions) -> Table:
    return _read(file, reading, c45=True)


def _read(file: DataFile, reading: ReadOptions, c45: bool) -> Table:
    start = next(file.chunks(HEAD_CHARACTERS), "")
    skipped = reading.skip_rows or 0
    bare = _C45_COMMENT.sub("", start) if c45 else ""
    comments = "," in bare and reading.delimiter != "|"
    full_stops = comments and 2 * len(_C45_FULL_STOP.findall(bare)) > bare.count("\n")

    def chunks(characters: int | None = None) -> Iterator[str]:
        """The text, with skipped lines left blank so that the others keep their numbers."""
        to_skip = skipped
        for chunk in file.chunks(characters):
            if to_skip:
                *above, chunk = chunk.split("\n", to_skip)
                chunk, to_skip = "\n" * len(above) + chunk, to_skip - len(above)
            chunk = _C45_COMMENT.sub("", chunk) if comments else chunk
            yield _C45_FULL_STOP.sub("", chunk) if full_stops else chunk

    sample = next((chunk for chunk in chunks(HEAD_CHARACTERS) if chunk.strip()), "")
    delimiter = reading.delimiter or _find_delimiter(file, sample, reading)
    head = _head(Splitter(file, delimiter, chunks(2**16)).all_rows())
    layout = find_layout(head, reading, file.description, expect_header=not c45)
    names, notes, declared = layout.names, layout.notes, {}
    if c45 and not any(names) and not reading.no_header:
        declared = _declared_columns(file, len(names))
    if declared:
        names = list(declared)
        notes.append(f"took the column names from {file.path.with_suffix('.names').name}")

    def batches() -> Iterator[Batch]:
        split = Splitter(file, delimiter, chunks()).batches(layout)
        return joined(without_footer(split, notes), len(names))

    return Table(
        file.description,
        names,
        batches,
        categorical=[place for place, nominal in enumerate(declared.values()) if nominal],
        delimiter=delimiter,
        notes=notes,
    )


def _head(rows: Iterator[Row]) -> list[Row]:
    head, size = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        size += len(row.cells) + sum(map(len, row.cells))
        if size > 4 * HEAD_CHARACTERS and len(head) > 2:
            break
    return head


def _declared_columns(file: DataFile, width: int) -> dict[str, bool]:
    """From the .names file beside the data: each column, and whether it is nominal."""
    path = file.path.with_suffix(".names")
    if not path.is_file() or path.stat().st_size > 2**20:
        return {}
    text = _C45_COMMENT.sub("", path.read_text(file.encoding, errors="replace"))
    found = re.findall(r"^([^:;\n]+):[ \t]*(.*)\.[ \t]*$", text, re.MULTILINE)
    columns = {name: kind != "continuous" for name, kind in found} | {"class": True}
    return columns if len(columns) == width else {}


def _find_delimiter(file: DataFile, sample: str, reading: ReadOptions) -> str:
    """The mark that splits the most rows into the same number of fields."""
    shares, in_first_row = {}, set()
    for mark in (mark for mark in (*DELIMITERS, " ") if mark in sample):
        rows: list[Row] = []
        with suppress(InputError):  # the sample ends within quotes, or this mark misreads them
            for row in islice(Splitter(file, mark, [sample]).all_rows(), 200):
                rows.append(row)
        rows = [row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)] or rows
        width = usual_width(rows)
        if width > 1:
            shares[mark] = sum(len(row.cells) == width for row in rows) / len(rows)
            if len(rows[0].cells) > 1:
                in_first_row.add(mark)
            elif width == 2 and mark in (" ", reading.decimal):
                del shares[mark]  # one column, of people's names or of fractions
    spaces = shares.pop(" ", 0)
    fitting = [mark for mark in shares if shares[mark] > 0.5 or mark in in_first_row]
    best = max(fitting, key=shares.__getitem__, default=None)
    if spaces > 0.75 and (best is None or (best not in in_first_row and spaces > shares[best])):
        return " "
    return best or (";" if reading.decimal == "," else ",")


class Splitter:
    """One reading of a file's text from its start."""

    def __init__(self, file: DataFile, delimiter: str, chunks: Iterable[str]) -> None:
        self.file, self.delimiter, self.chunks = file, delimiter, _ending_outside_quotes(chunks)
        self.line = 0
        self.pending: list[str] = []
        """Lines of the current chunk that are still to be read, the next one last."""
        mark = re.escape(delimiter)
        gap = "" if delimiter in " \t" else " *+"
        inside = r'(?:[^"]|"")*+'
        cell = rf'(?:{gap}"{inside}" *|(?!{gap}")[^{mark}\n]*+)'
        self.closed = re.compile(rf"(?:{cell}{mark})*{cell}")
        self.open = re.compile(rf'(?:{cell}{mark})*{gap}"{inside}')
        self.plain_grid = rf'(?:(?:"(?:[^"]|"")*"| *(?:[^ "{mark}\n][^{mark}\n]*)?)[{mark}\n])*'
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))

    def batches(self, layout: Layout) -> Iterator[Batch]:
        for chunk in self.chunks:
            if (above := layout.first_line - 1 - self.line) > 0:
                *lines, chunk = chunk.split("\n", above)
                self.line += len(lines)
            if (batch := self._by_arrow(chunk, layout)) is None:
                yield from in_batches(layout.body(self._rows(chunk)))
            else:
                self.line += chunk.count("\n")
                if len(batch[0]):
                    yield batch

    def all_rows(self) -> Iterator[Row]:
        return (row for chunk in self.chunks for row in self._rows(chunk) if any(row.cells))

    def _by_arrow(self, chunk: str, layout: Layout) -> Batch | None:
        if '"' in chunk:
            if self.delimiter == " " or not matching(text_array([chunk]), self.plain_grid)[0]:
                return None
        elif self.delimiter == " ":
            chunk = "\n".join(" ".join(line.split()) for line in chunk.split("\n"))
        names = list(map(str, range(len(layout.header))))
        encoded = chunk.encode(errors="replace")
        try:
            grid = arrow_csv.read_csv(
                pa.py_buffer(encoded),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(encoded) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        fields = [column.chunk(0) for column in grid.columns] if grid.num_rows else []
        if not fields:
            return None
        kept = set(layout.kept)
        margins = [field for place, field in enumerate(fields) if place not in kept]
        if not _rows_like(margins, [""] * len(margins), grid.num_rows).all():
            return None
        batch = [fields[place] for place in layout.kept]
        skipped = _rows_like(batch, [""] * len(batch), grid.num_rows)
        if layout.repeats_header:
            skipped |= _rows_like(batch, layout.names, grid.num_rows)
        return [where(field, ~skipped) for field in batch] if skipped.any() else batch

    def _rows(self, chunk: str) -> Iterator[Row]:
        """The rows of a chunk, and of the next ones for as long as a chunk ends within quotes."""
        self.pending = chunk.split("\n")[-2::-1]
        while self.pending:
            text = self.pending.pop()
            first = self.line = self.line + 1
            if '"' in text:
                cells = self._quoted(text.strip() if self.delimiter == " " else text)
            else:
                cells = text.split(None if self.delimiter == " " else self.delimiter)
            yield Row(first, [cell.strip() for cell in cells], self.line)

    def _quoted(self, text: str) -> list[str]:
        if not self.closed.fullmatch(text):
            if self.closed.fullmatch(doubled := text.replace('\\"', '""')):
                text = doubled
            elif self.open.fullmatch(text) and not text.startswith("# "):
                text = self._continued(text)
            else:  # such as "Big" Joe, where the quotes are part of the value
                return text.split(self.delimiter)
        return next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))

    def _continued(self, text: str) -> str:
        """The whole of a row whose first line ends within quotes."""
        place, lines, size = self.file.at(self.line), [text], len(text)
        while self.pending or self._refill():
            lines.append(self.pending.pop())
            self.line += 1
            if (size := size + len(lines[-1]) + 1) > MAX_CELL_BYTES:
                raise too_long(place)
            if '"' not in lines[-1]:
                continue
            if self.closed.fullmatch('"' + lines[-1]):
                return "\n".join(lines)
            if not self.open.fullmatch('"' + lines[-1]):
                break
        raise InputError(f"{place} opens a quote that is not closed; close it, or remove it")

    def _refill(self) -> bool:
        self.pending = next(self.chunks, "").split("\n")[-2::-1]
        return bool(self.pending)


def _ending_outside_quotes(chunks: Iterable[str]) -> Iterator[str]:
    """Move the lines of a row that seems cut off to the next chunk, so that Arrow can take both."""
    rest = ""
    for chunk in chunks:
        chunk, rest = rest + chunk, ""
        if '"' in chunk and chunk.count('"') % 2:
            end = len(chunk)
            for _ in range(100):
                start = chunk.rfind("\n", 0, end - 1) + 1
                if start and chunk.count('"', start) % 2:
                    chunk, rest = chunk[:start], chunk[start:]
                    break
                end = max(start, 1)
        yield chunk
    if rest:
        yield rest


def _rows_like(fields: Batch, cells: list[str], rows: int) -> Array:
    """Which rows hold just these cells. Mostly the first field shows that none does."""
    alike = np.ones(rows, bool)
    for field, cell in zip(fields, text_array(cells), strict=True):
        alike &= flags(pc.equal(pc.ascii_trim_whitespace(field), cell))
        if not alike.any():
            break
    return alike
