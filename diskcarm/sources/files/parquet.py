"""Parquet, whose columns keep the types that it declares."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, groupby
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import BATCH_BYTES, Batch, Table, no_rows, no_scratch, widening
from diskcarm.values.cells import MAX_BLOCK_ROWS

BATCH_CELLS = 2**21
STRIP_COLUMNS = 32
"""Arrow holds a page and a dictionary, some 3 MB, for each column that it is reading."""
SMALL_GROUP_BYTES = 2**25
"""All the pages of a row group of this size may be in memory."""


def read_parquet(file: DataFile, _: ReadOptions) -> Table:
    with file.unpacked() as stream:
        parquet = pq.ParquetFile(stream)
        names, metadata = parquet.schema_arrow.names, parquet.metadata
    if not names:
        raise no_rows(file.description)
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    row_bytes = max(
        (1 + each.total_byte_size // max(each.num_rows, 1) for each in groups), default=1
    )
    most_bytes = BATCH_BYTES * widening(len(names))
    rows = max(1, min(MAX_BLOCK_ROWS, BATCH_CELLS // len(names), most_bytes // row_bytes))
    in_strips = len(names) > STRIP_COLUMNS and any(
        each.total_byte_size > SMALL_GROUP_BYTES for each in groups
    )

    def batches() -> Iterator[Batch]:
        with file.unpacked() as stream:
            # Without a buffer, Arrow reads the whole of each column of a row group at once.
            parquet = pq.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
            if in_strips:
                for group in range(parquet.num_row_groups):
                    yield from _by_strips(file, parquet.reader, group, rows)
            else:
                for batch in parquet.iter_batches(rows, use_threads=False):
                    yield batch.columns

    return Table(file.description, names, batches, typed=True, rows=metadata.num_rows)


def _by_strips(file: DataFile, reader: Any, group: int, rows: int) -> Iterator[Batch]:
    """Unpack a few columns at a time into scratch files, and then read those side by side."""
    if not reader.metadata.row_group(group).num_rows:
        return
    with ExitStack() as stack:
        strips = []
        for leaves in _strips(reader.column_paths):
            batches = reader.iter_batches(rows, [group], leaves, use_threads=False)
            try:
                copy = stack.enter_context(tempfile.TemporaryFile(dir=file.scratch))
                _write(batches, copy)
                copy.seek(0)
            except OSError as error:
                if error.errno is None:  # Arrow's word for a damaged file
                    raise
                with suppress(OSError):  # closing tries to write the rest again
                    stack.close()
                raise no_scratch(error) from error
            strips.append(pa.ipc.open_stream(copy))
        for parts in zip(*strips, strict=True):
            yield [column for part in parts for column in part.columns]


def _strips(paths: list[list[str]]) -> Iterator[list[int]]:
    """The numbers of Parquet's leaf columns, with those of one nested column kept together."""
    strip: list[int] = []
    for _, leaves in groupby(range(len(paths)), lambda leaf: paths[leaf][0]):
        if len(strip) >= STRIP_COLUMNS:
            yield strip
            strip = []
        strip += leaves
    yield strip


def _write(batches: Iterator[Any], copy: IO[bytes]) -> None:
    first = next(batches)
    with pa.ipc.new_stream(copy, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
