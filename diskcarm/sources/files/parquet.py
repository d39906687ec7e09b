"""Parquet, whose columns keep the types that it and its writer's metadata declare."""

import base64
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, groupby
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from diskcarm.errors import InputError
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.partitions import partition_of
from diskcarm.sources.files.raw_table import BATCH_BYTES, Batch, RawTable, no_scratch, widening
from diskcarm.values.arrow import from_numbers, numbers, text_array, without_far_times
from diskcarm.values.cells import MAX_BLOCK_ROWS

BATCH_CELLS = 2**21
STRIP_COLUMNS = 32
"""Arrow holds a page and a dictionary, some 3 MB, for each column that it is reading."""
SMALL_GROUP_BYTES = 2**25
"""A row group of up to this size is read with all its columns at once."""
_UNNAMED_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_PERIODS = {"D": "D", "M": "M", "Q-DEC": "3M", "Y-DEC": "Y", "A-DEC": "Y"}
"""For each of pandas' periods, the numpy unit that counts from 1970 in the same steps."""


def read_parquet(file: DataFile) -> RawTable:
    with file.unpacked() as stream:
        if not stream.seekable():
            raise InputError(f"{file.description} is Parquet packed once more; unpack it first")
        parquet = pq.ParquetFile(stream)
        stored, pandas = parquet.schema_arrow.names, parquet.schema_arrow.pandas_metadata or {}
    described = {each.get("field_name", each["name"]): each for each in pandas.get("columns", ())}
    index = pandas.get("index_columns", ())
    # An index of evenly spaced integers is stored in the metadata alone.
    spaced = (each for each in index if isinstance(each, dict) and each["name"])
    ranges = {str(r["name"]): range(r["start"], r["stop"], r["step"]) for r in spaced}
    ranges = {name: ids for name, ids in ranges.items() if len(ids) == parquet.metadata.num_rows}
    kept = [place for place, name in enumerate(stored) if not _UNNAMED_INDEX.fullmatch(name)]
    partition = partition_of(file.path)
    added = [name for name in (*ranges, *partition) if name not in stored]
    names = [stored[place] for place in kept] + added
    key = [*ranges, *(each["name"] for name, each in described.items() if name in index)]
    categories = _dictionary_columns(parquet.metadata.metadata or {})
    categories += [name for name, each in described.items() if each["pandas_type"] == "categorical"]

    def batches() -> Iterator[Batch]:
        above, far, is_text = 0, Counter[str](), dict[int, bool]()
        for batch in _stored_batches(file):
            columns, rows = [], np.arange(above, above := above + len(batch[0]))
            for place in kept:
                name, column = stored[place], batch[place]
                if column.type in (pa.binary(), pa.large_binary()):
                    column = _as_text(column, is_text.get(place))
                    is_text[place] = pa.types.is_string(column.type)
                elif column.type == pa.list_(pa.binary()):
                    with suppress(pa.ArrowInvalid):
                        column = column.cast(pa.list_(pa.string()))
                column = _as_days(column, described.get(name, {}).get("numpy_type"))
                columns.append(without_far_times(column, f"column {name!r} of {file.description}"))
                far[name] += columns[-1].null_count - column.null_count
            for name in added:
                if name in ranges:
                    columns.append(from_numbers(ranges[name].start + ranges[name].step * rows))
                else:
                    columns.append(partition[name].take(from_numbers(np.zeros_like(rows))))
            yield columns
        for name, count in (+far).items():
            file.notes.append(f"read {count:,} of {name!r} as missing: beyond the years 1 to 9999")

    return RawTable(
        file.description,
        names,
        batches,
        categorical=[place for place, name in enumerate(names) if name in categories],
        typed=True,
        rows=parquet.metadata.num_rows,
        key=tuple(key) if set(key) <= set(names) else (),
    )


def _dictionary_columns(metadata: dict[bytes, bytes]) -> list[str]:
    """The columns that the writer declared as dictionaries. Arrow reads numeric ones as plain."""
    written = base64.b64decode(metadata.get(b"ARROW:schema", b""))
    fields = pa.ipc.read_schema(pa.py_buffer(written)) if written else ()
    return [field.name for field in fields if pa.types.is_dictionary(field.type)]


def _as_text(column: Any, is_text: bool | None) -> Any:
    """Impala and older writers store text as plain bytes. The first batch decides."""
    if is_text is not False:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.string())
    if not is_text:
        return column
    cells = column.to_pylist()
    return text_array((cell or b"").decode(errors="backslashreplace") for cell in cells)


def _as_days(column: Any, numpy_type: str | None) -> Any:
    """Turn pandas' periods, which are stored as numbers, into their first days."""
    if not (unit := _PERIODS.get((numpy_type or "").partition("period[")[2][:-1])):
        return column
    coded = getattr(column, "storage", column).dictionary_encode()
    days = numbers(coded.dictionary, np.int64).view(f"M8[{unit}]").astype("M8[D]")
    return from_numbers(days.astype(np.int32)).view(pa.date32()).take(coded.indices)


def _stored_batches(file: DataFile) -> Iterator[Batch]:
    with file.unpacked() as stream:
        # Without a buffer, Arrow reads the whole of each column of a row group at once. In
        # nanoseconds, Spark's and Hive's INT96 times would wrap around after the year 2262.
        parquet = pq.ParquetFile(
            stream, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        width = len(parquet.schema_arrow)
        groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
        sizes = (each.total_byte_size // max(each.num_rows, 1) for each in groups)
        fitting = BATCH_BYTES * widening(width) // (1 + max(sizes, default=0))
        rows = max(1, min(MAX_BLOCK_ROWS, BATCH_CELLS // width, fitting))
        if width > STRIP_COLUMNS and any(g.total_byte_size > SMALL_GROUP_BYTES for g in groups):
            for group in range(parquet.num_row_groups):
                yield from _by_strips(file, parquet.reader, group, rows)
        else:
            for batch in parquet.iter_batches(rows, use_threads=False):
                yield batch.columns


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
                if error.errno is None:  # Arrow raises such an error for a damaged file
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
