"""Choosing the reader of a file."""

import re
from collections.abc import Callable
from pathlib import Path

from diskcarm.errors import InputError
from diskcarm.sources.files.arff import read_arff
from diskcarm.sources.files.baskets import holds_baskets, read_baskets, read_num
from diskcarm.sources.files.delimited import read_c45, read_csv
from diskcarm.sources.files.json_lines import read_json_lines
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import FORMAT_OF_SUFFIX, ReadOptions
from diskcarm.sources.files.parquet import read_parquet
from diskcarm.sources.files.table import Table
from diskcarm.sources.files.workbook import read_workbook

READERS: dict[str, Callable[[DataFile, ReadOptions], Table]] = {
    "csv": read_csv,
    "c45": read_c45,
    "parquet": read_parquet,
    "xlsx": read_workbook,
    "jsonl": read_json_lines,
    "arff": read_arff,
    "basket": read_baskets,
    "num": read_num,
}
OPENINGS = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "xlsx": rb"PK\x03\x04",
    "arff": rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\n]*+)*+@relation",
    "jsonl": rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"',
}
"""For standard input, and for suffixes such as .dat that say little."""


def open_table(path: str | Path, reading: ReadOptions, scratch: Path | None = None) -> Table:
    """Read as little of the file as shows its columns."""
    file = DataFile(path, reading.encoding, scratch)
    return READERS[reading.format or _format_of(file, reading)](file, reading)


def _format_of(file: DataFile, reading: ReadOptions) -> str:
    with file.unpacked() as stream:
        start = stream.read(2**16)
    if start.startswith(b"SQLite format 3\0"):
        raise InputError(f"{file.description} is a SQLite database; give a data file here")
    if file.suffix == ".names":
        raise InputError(f"{file.description} only describes columns; give the .data file")
    if reading.class_item is not None:
        return "basket"
    named = FORMAT_OF_SUFFIX.get(file.suffix, "csv")
    shown = (name for name, opening in OPENINGS.items() if re.match(opening, start))
    found = next(shown, named) if named in ("csv", "c45") else named
    is_grid = reading.no_header or reading.delimiter or reading.skip_rows is not None
    return "basket" if found == "csv" and not is_grid and holds_baskets(file) else found
