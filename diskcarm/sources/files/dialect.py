"""Splitting delimited text into rows and cells, in Python."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from diskcarm.errors import InputError
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.sources.files.likeness import look_of, looks_numeric
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Row, long_cell

COMMENT_MARKS = "#", "//", "%"
_ESCAPES = {"N": "", "n": "\n", "r": "\r", "t": "\t", "": "\ud801"}
"""Escapes of MySQL and PostgreSQL. Two surrogates, which no text holds, are used as marks while
splitting: U+D800 for a delimiter, and U+D801 for a backslash that ends the line.
"""


class CsvDialect:
    r"""A delimiter and a quote. Unlike `csv`, it leaves `"Big" Joe` as it is, and reads `\"`."""

    def __init__(self, delimiter: str, quote: str, spans_lines: bool = False) -> None:
        self.delimiter, self.quote, self.spans_lines = delimiter, quote, spans_lines
        """With `spans_lines`, quotes may join any lines, even some that each look like a row."""
        self.spaced = not delimiter.strip(" ")
        mark = rf"\s{{{len(delimiter)},}}" if self.spaced else re.escape(delimiter)
        gap, q = "" if self.spaced else " *+", "'" if quote == "'" else '"'
        doubled, escaped = f"(?:[^{q}]++|{q}{q})*+", rf"(?:[^{q}\\]++|\\.)*+"
        bare = ".*?" if self.spaced or delimiter[1:] else f"[^{mark}]*+"
        self._mark, self._escape = re.compile(mark), re.compile(rf"(?s)\\(.?)|({mark})")
        self._field = re.compile(
            rf"(?:{gap}{q}(?:({doubled}){q}{gap}|({escaped}){q}{gap}|{doubled}\Z(?<=(.)))"
            rf"|({bare}))({mark}|\Z)",
            re.DOTALL,
        )
        self.closing = re.compile(rf"{doubled}(?:{q}{gap}(?:{mark}|\Z)|\Z)")
        """Matches a line that continues a quoted cell, and closes it properly or not at all."""

    def unquoted(self, text: str) -> list[str]:
        if self.delimiter == " ":
            return text.split()
        cells = self._mark.split(text.strip()) if self.spaced else text.split(self.delimiter)
        return [cell.strip() for cell in cells]

    def split(self, text: str) -> list[str] | None:
        """The cells, or None if the text ends within quotes."""
        if not self.quote or self.quote not in text:
            return self.unquoted(text)
        if self.quote == "\\":
            text = self._escape.sub(lambda m: "\ud800" if m[2] else _ESCAPES.get(m[1], m[1]), text)
            return None if "\ud801" in text else [cell.strip() for cell in text.split("\ud800")]
        cells, q = [], self.quote
        fields = self._field.findall(text.strip() if self.spaced else text)
        for doubled, escaped, unclosed, bare, mark in fields:
            if unclosed:
                return None
            cell = bare or doubled.replace(q + q, q) or escaped.replace("\\" + q, q)
            cells.append(cell.strip())
            if not mark:
                break
        return cells

    def split_again(self, row: Row) -> Row:
        cells = self.split(row.cells[0]) if row.reach == 1 else None
        return row._replace(cells=cells or row.cells)


class Splitter:
    """Splits a file's chunks into rows, from its start, and counts the lines."""

    def __init__(self, file: DataFile, dialect: CsvDialect, chunks: Iterable[str]) -> None:
        self.file, self.dialect, self.chunks, self.line = file, dialect, iter(chunks), 0
        self._pending: list[str] = []
        """Lines of the current chunk that are still to be read, the next one last."""

    def all_rows(self) -> Iterator[Row]:
        return (row for chunk in self.chunks for row in self.rows(chunk))

    def rows(self, chunk: str) -> Iterator[Row]:
        """The rows of a chunk, and of the next ones for as long as a chunk ends within quotes."""
        self._pending = chunk.split("\n")[-2::-1]
        while self._pending:
            text = self._pending.pop()
            first = self.line = self.line + 1
            if (cells := self.dialect.split(text)) is None:
                cells = self.dialect.unquoted(text) if text[:2] == "# " else self._read_on(text)
            yield Row(first, cells, self.line)

    def _read_on(self, text: str) -> list[str]:
        """The whole of a row whose first line ends within quotes."""
        place, lines, size, dialect = self.file.at(self.line), [text], len(text), self.dialect
        way_out = "give --quote none if quote marks are plain text in this file"
        while self._pending or self._refill():
            lines.append(self._pending.pop())
            self.line += 1
            if (size := size + len(lines[-1]) + 1) > MAX_CELL_BYTES:
                raise long_cell(place)
            if dialect.quote != "\\" and not dialect.closing.match(lines[-1]):
                break
            if dialect.split(dialect.quote.strip("\\") + lines[-1]) is None:
                continue
            cells = dialect.split("\n".join(lines)) or []
            if not dialect.spans_lines and look_like_rows(lines, dialect, len(cells)):
                name = "single" if dialect.quote == "'" else "double"
                raise InputError(
                    f"{place} opens a quote that joins {len(lines):,} lines, each like a row;"
                    f" {way_out}, or --quote {name} if they are one row"
                )
            return cells
        raise InputError(f"{place} opens a quote that is not closed; close it, or {way_out}")

    def _refill(self) -> bool:
        self._pending = next(self.chunks, "").split("\n")[-2::-1]
        return bool(self._pending)


def look_like_rows(lines: list[str], dialect: CsvDialect, width: int) -> bool:
    """Whether lines that a quote joins look like separate rows, so that the quote is a stray.

    Most must have `width` fields, and must not start with a word if the first starts with a number.
    """
    if dialect.delimiter == "," and all(re.search(m, "\n".join(lines)) for m in (", ", r",\S")):
        return False  # prose has ", " where the file's own commas have no space
    first, *others = [dialect.unquoted(line) for line in lines if line.strip()]
    starts_with_figure = looks_numeric(first[0])
    alike = [
        len(cells) == width and not (starts_with_figure and look_of(cells[0]) == "word")
        for cells in others
    ]
    return len(first) == width and 2 * sum(alike) > len(alike)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)
