"""Choosing the reader of a file."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from diskcarm.errors import InputError, counted
from diskcarm.options.settings import FileSettings
from diskcarm.sources.files.arff import read_arff
from diskcarm.sources.files.baskets import holds_baskets, read_baskets, read_num
from diskcarm.sources.files.delimited import read_csv
from diskcarm.sources.files.json_lines import read_json_lines
from diskcarm.sources.files.names import FORMAT_OF_SUFFIX, is_parquet_folder
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.parquet import read_parquet
from diskcarm.sources.files.partitions import read_folder
from diskcarm.sources.files.raw_table import Batch, RawTable
from diskcarm.sources.files.workbook import read_workbook

READERS: dict[str, Callable[[DataFile], RawTable]] = {
    "csv": read_csv,
    "ragged": read_csv,
    "c45": partial(read_csv, c45=True),
    "parquet": read_parquet,
    "xlsx": read_workbook,
    "jsonl": read_json_lines,
    "arff": read_arff,
    "basket": read_baskets,
    "num": read_num,
}
OPENINGS = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "arff": rb"(?i)(?:\s|%[^\n]*+)*+@relation",
    "jsonl": rb'[\s\[]*\{\s*"',
}
"""How each format's files begin. This overrules the suffix, which may be absent or wrong."""
NO_TABLES = {
    rb"SQLite format 3\0": "a SQLite database; give a data file here",
    rb"(?i)\s*<(?:\?xml|!doctype|html|table|meta)\b": "HTML or XML; save it as .xlsx or CSV",
    rb"%PDF-": "a PDF document; export the table as CSV",
    rb"ARROW1\0|FEA1": "an Arrow or Feather file; write it as Parquet",
    rb"PARE[^\n]*[\x00-\x08]": "an encrypted Parquet file; write it without encryption",
    rb"(?s).{257}ustar": "a tar archive; unpack it and name one file",
    rb"version https://git-lfs": "only a pointer to a file; fetch that with `git lfs pull`",
}


def open_table(path: str | Path, reading: FileSettings, scratch: Path | None = None) -> RawTable:
    """Read as little of the file, or of a folder of Parquet files, as shows its columns."""
    if is_parquet_folder(Path(path)):
        parquet = FileSettings.of(format="parquet")
        return read_folder(Path(path), lambda each: open_table(each, parquet, scratch))
    file = DataFile(path, reading, scratch)
    table = READERS[reading.format or _format_of(file, reading)](file)
    file.notes += table.notes

    def batches() -> Iterator[Batch]:
        file.skips.clear()  # those were counted while the columns were being found
        yield from table.batches()
        file.notes += [f"skipped {counted(count, kind)}" for kind, count in (+file.skips).items()]

    return replace(table, batches=batches, notes=file.notes)


def _format_of(file: DataFile, reading: FileSettings) -> str:
    with file.unpacked() as stream:
        start = stream.read(2**16).removeprefix(codecs.BOM_UTF8)
    for opening, what in NO_TABLES.items():
        if re.match(opening, start):
            raise InputError(f"{file.description} is {what}")
    if file.suffix == ".names":
        raise InputError(f"{file.description} only describes columns; give the .data file")
    if reading.class_item is not None:
        return "basket"
    named = FORMAT_OF_SUFFIX.get(file.suffix, "csv")
    if named in ("xlsx", "parquet") and re.match(rb"\xff\xfe|[^\x00-\x08]*$", start):
        named = "csv"  # many programs export text under the name of a workbook
    found = next((name for name, opening in OPENINGS.items() if re.match(opening, start)), named)
    is_grid = reading.no_header or reading.delimiter or reading.header_rows
    may_be_baskets = found == "csv" and not is_grid and reading.skip_rows is None
    return "basket" if may_be_baskets and holds_baskets(file) else found
