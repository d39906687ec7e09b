"""One list of items a line: market baskets, and the .num files of LUCS-KDD."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from diskcarm.errors import InputError, find_name
from diskcarm.sources.files.dialect import CsvDialect, Splitter
from diskcarm.sources.files.names import FORMAT_OF_SUFFIX
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, RawTable, in_batches, no_rows
from diskcarm.values.arrow import matching, text_array, where

ITEMS, CLASS = "items", "class"
MAX_SUGGESTIONS = 10_000
_ITEM_NUMBERS = re.compile(r"[0-9]{1,15}(?:\s+[0-9]{1,15})*")
_PLAIN_LINES = r"(?:(?:0|[1-9][0-9]{0,14})(?: (?:0|[1-9][0-9]{0,14}))+ ?\n)+"
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_baskets(file: DataFile) -> RawTable:
    reading, sample = file.reading, [line for _, line in islice(file.lines(), 1_000)]
    if not sample:
        raise no_rows(file.description)
    quote = '"' if reading.quote is None else reading.quote
    dialect = CsvDialect(reading.delimiter or _find_delimiter(sample), quote, spans_lines=True)

    def baskets() -> Iterator[list[str]]:
        for line, cells, last_line in Splitter(file, dialect, file.chunks()).all_rows():
            if last_line > line and reading.quote is None:
                raise InputError(f"{file.at(line)} leaves a quote open; close it, or give --quote")
            if any(cells) and not cells[0].startswith("# "):
                yield list(dict.fromkeys(filter(None, cells)))
            elif line > (reading.skip_rows or 0):
                file.skips["comment line" if any(cells) else "empty row"] += 1

    item = reading.class_item and _find_item(reading.class_item, baskets(), file)

    def row(basket: list[str]) -> list[str]:
        if not item:
            return [_as_json(basket)]
        others = [other for other in basket if other != item]
        return [_as_json(others), "yes" if item in basket else "no"]

    if not item and "basket" not in (reading.format, FORMAT_OF_SUFFIX.get(file.suffix)):
        file.notes.append("read each line as a basket; --class-item makes an item a column")
    names = [ITEMS, item] if item else [ITEMS]
    return RawTable(
        file.description, names, lambda: in_batches(map(row, baskets())), verbatim=range(len(names))
    )


def holds_baskets(file: DataFile) -> bool:
    """Whether lines vary in length, and the first line's items turn up in other fields too."""
    sample = next(file.chunks(2**15), "")
    delimiter = _find_delimiter(sample.splitlines())
    rows: list[list[str]] = []
    with suppress(InputError):  # the sample ends within quotes
        splitter = Splitter(file, CsvDialect(delimiter, '"'), [sample])
        rows.extend(row.cells[: row.reach] for row in splitter.all_rows() if row.filled)
    widths = Counter(map(len, rows))
    if delimiter == " " or len(widths) < 4 or len(rows) < max(20, 2 * max(widths.values())):
        return False
    places = Counter(item for item, _ in {(c, n) for row in rows for n, c in enumerate(row) if c})
    return 2 * sum(places[item] > 1 for item in rows[0]) > len(rows[0])


def _find_delimiter(lines: list[str]) -> str:
    """The mark that most lines have. A space is the last resort, since items may hold spaces."""
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else " "


def _find_item(wanted: str, baskets: Iterator[list[str]], file: DataFile) -> str:
    seen: set[str] = set()
    for basket in baskets:
        if wanted in basket:
            return wanted
        if len(seen) < MAX_SUGGESTIONS:
            seen.update(basket)
    return find_name(wanted, sorted(seen), "item", file.description)


def read_num(file: DataFile) -> RawTable:
    """A line lists a case's item numbers, and last its class."""

    def rows(chunk: str, above: int) -> Iterator[list[str]]:
        for number, line in enumerate(map(str.strip, chunk.split("\n")), above + 1):
            if not line or line.startswith("#"):
                file.skips["comment line"] += bool(line)
                continue
            if not _ITEM_NUMBERS.fullmatch(line):
                raise InputError(
                    f"{file.at(number)} has {line[:40]!r}; a .num file holds only whole numbers"
                    " with spaces between them, the class last"
                )
            *items, label = map(int, line.split())
            yield [str(items).replace(" ", ""), str(label)]

    def batches(characters: int | None = None) -> Iterator[Batch]:
        above = 0
        for chunk in file.chunks(characters):
            if matching(text_array([chunk]), _PLAIN_LINES)[0]:
                yield _plain_batch(chunk)
            else:
                yield from in_batches(rows(chunk, above))
            above += chunk.count("\n")

    if next(batches(2**12), None) is None:
        raise no_rows(file.description)
    return RawTable(file.description, [ITEMS, CLASS], batches, verbatim=[0])


def _plain_batch(chunk: str) -> Batch:
    """Lines `1 2 9` as the cells `[1,2]` and `9`."""
    text = chunk.replace(" \n", "\n")[:-1].replace(" ", ",").replace("\n", "\n[")
    lines = pc.split_pattern(text_array(["[" + text]), "\n").flatten()
    halves = pc.split_pattern(lines, ",", max_splits=1, reverse=True).flatten()
    is_class = np.arange(len(halves)) % 2 == 1
    items = pc.binary_replace_slice(where(halves, ~is_class), len(text), len(text), "]")
    return [items, where(halves, is_class)]
