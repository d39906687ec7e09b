"""One list of items a line: market baskets, and the .num files of LUCS-KDD."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from diskcarm.errors import InputError, find_name
from diskcarm.sources.files.delimited import Splitter
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Table, in_batches, no_rows

ITEMS, CLASS = "items", "class"
MAX_SUGGESTIONS = 10_000
_ITEM_NUMBERS = re.compile(r"[0-9]{1,15}(?:\s+[0-9]{1,15})*")
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_baskets(file: DataFile, reading: ReadOptions) -> Table:
    sample = [line for _, line in islice(file.lines(), 1_000)]
    if not sample:
        raise no_rows(file.description)
    delimiter = reading.delimiter or _find_delimiter(sample)

    def baskets() -> Iterator[list[str]]:
        for line, cells, _ in Splitter(file, delimiter, file.chunks()).all_rows():
            if line > (reading.skip_rows or 0) and not cells[0].startswith("# "):
                yield list(dict.fromkeys(filter(None, cells)))

    if reading.class_item is None:
        return Table(
            file.description,
            [ITEMS],
            lambda: in_batches([_as_json(basket)] for basket in baskets()),
            verbatim=[0],
        )
    item = _find_item(reading.class_item, baskets(), file)

    def labelled(basket: list[str]) -> list[str]:
        others = [other for other in basket if other != item]
        return [_as_json(others), "yes" if item in basket else "no"]

    return Table(
        file.description,
        [ITEMS, item],
        lambda: in_batches(map(labelled, baskets())),
        verbatim=[0, 1],
    )


def _find_delimiter(lines: list[str]) -> str:
    """The mark on most lines. Items may have spaces, so those count only where no other mark is."""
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


def read_num(file: DataFile, reading: ReadOptions) -> Table:
    """A line lists a case's item numbers, and last its class."""

    def rows() -> Iterator[list[str]]:
        for number, line in file.lines():
            if number <= (reading.skip_rows or 0) or line.startswith("#"):
                continue
            if not _ITEM_NUMBERS.fullmatch(line):
                raise InputError(
                    f"{file.at(number)} has {line[:40]!r}; a .num file holds only whole numbers"
                    " with spaces between them, the class last"
                )
            *items, label = map(int, line.split())
            yield [str(items).replace(" ", ""), str(label)]

    if next(rows(), None) is None:
        raise no_rows(file.description)
    return Table(file.description, [ITEMS, CLASS], lambda: in_batches(rows()), verbatim=[0])
