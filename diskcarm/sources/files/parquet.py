"""Parquet, whose columns keep the types that it declares."""

from collections.abc import Iterator

import pyarrow.parquet as pq

from diskcarm.sources.cells import MAX_BLOCK_ROWS
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import BATCH_BYTES, Batch, Table, no_rows

BATCH_CELLS = 2**21


def read_parquet(file: DataFile, _: ReadOptions) -> Table:
    with file.unpacked() as stream:
        parquet = pq.ParquetFile(stream)
        names, metadata = parquet.schema_arrow.names, parquet.metadata
    if not names:
        raise no_rows(file.description)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max(
        (1 + each.total_byte_size // max(each.num_rows, 1) for each in groups), default=1
    )
    rows = max(1, min(MAX_BLOCK_ROWS, BATCH_CELLS // len(names), BATCH_BYTES // row_bytes))

    def batches() -> Iterator[Batch]:
        with file.unpacked() as stream:
            # Without a buffer, Arrow reads the whole of each column of a row group at once.
            parquet = pq.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
            for batch in parquet.iter_batches(rows, use_threads=False):
                yield batch.columns

    return Table(file.description, names, batches, typed=True, rows=metadata.num_rows)
