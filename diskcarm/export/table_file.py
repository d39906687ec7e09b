"""Rows as a file, in the format that its name says."""

import os
from collections.abc import Iterable, Sequence
from typing import IO

from diskcarm.errors import InputError
from diskcarm.paths import PathLike
from diskcarm.sources.files.names import unpacked_name
from diskcarm.values.cells import Block

FORMATS = {
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    ".psv": "psv",
    ".json": "json",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
DELIMITERS = {"csv": ",", "tsv": "\t", "psv": "|"}
NOT_WRITTEN = (
    *(".xlsx", ".xlsm", ".xls", ".ods", ".arff", ".names", ".feather", ".arrow", ".orc", ".avro"),
    *(".db", ".sqlite", ".sqlite3", ".duckdb"),
)
"""Formats that we cannot write. CSV under such a name would mislead whoever opens it."""


def suffix_of(out: PathLike | None) -> str:
    """The file's suffix, ignoring that of any compression: `.csv` for `a.csv.gz`."""
    return unpacked_name(os.fspath(out or "")).suffix.lower()


def format_of(out: PathLike | None, as_json: bool) -> str:
    suffix = suffix_of(out)
    if suffix in NOT_WRITTEN:
        raise InputError(
            f"cannot write a {suffix} file; end --out in .csv, .tsv, .json, .jsonl or .parquet,"
            " or write a table with --into"
        )
    return FORMATS.get(suffix, "json" if as_json else "csv")


def write_rows(
    file: IO[bytes], format: str, columns: Sequence[tuple[str, str]], blocks: Iterable[Block]
) -> None:
    """`columns` are names and SQL types."""
    from diskcarm.export import rows  # Arrow is slow to import

    names = [name for name, _ in columns]
    if format == "parquet":
        rows.write_parquet(file, dict(columns), blocks)
    elif format in DELIMITERS:
        for_terminal = hasattr(file, "isatty") and file.isatty()
        file.writelines(rows.as_csv(names, blocks, DELIMITERS[format], for_terminal))
    else:
        file.writelines((rows.as_json if format == "json" else rows.as_json_lines)(names, blocks))
