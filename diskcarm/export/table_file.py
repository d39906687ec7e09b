"""Rows as a file, in the format that its name says."""

import os
from collections.abc import Iterable, Sequence
from typing import IO

from diskcarm.errors import InputError
from diskcarm.sources.files.names import unpacked_name
from diskcarm.values.cells import Block, Cells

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
"""A reader would expect something else than text under these names."""


def suffix_of(out: str | os.PathLike[str] | None) -> str:
    """The one before that of any compression."""
    return unpacked_name(os.fspath(out or "")).suffix.lower()


def format_of(out: str | os.PathLike[str] | None, as_json: bool) -> str:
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
    from diskcarm.export import rows

    names = [name for name, _ in columns]
    if format == "parquet":
        _write_parquet(file, names, [kind for _, kind in columns], blocks)
    elif format in DELIMITERS:
        for_terminal = hasattr(file, "isatty") and file.isatty()
        file.writelines(rows.as_csv(names, blocks, DELIMITERS[format], for_terminal))
    else:
        file.writelines((rows.as_json if format == "json" else rows.as_json_lines)(names, blocks))


def _write_parquet(
    file: IO[bytes], names: list[str], types: list[str], blocks: Iterable[Block]
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from diskcarm.export.rows import as_arrow

    def batch(block: Block) -> "pa.RecordBatch":
        return pa.RecordBatch.from_arrays(list(map(as_arrow, block, types)), names)

    with pq.ParquetWriter(file, batch([Cells.of([])] * len(names)).schema) as writer:
        for block in blocks:
            writer.write_batch(batch(block))
