"""Tables in memory. pandas and Polars are recognised by their classes, and never imported."""

import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain, pairwise
from typing import Any

import numpy as np

from diskcarm.errors import InputError
from diskcarm.sources import scanning
from diskcarm.sources.base import ROW_ID, OpenScan, Source
from diskcarm.values.cells import Cells
from diskcarm.values.objects import from_objects, naming_far_times, to_cell


def frame_source(data: Any) -> Source:
    """A pandas or Polars frame, Arrow table or stream, dict of columns, or list of dicts."""
    library = _library(data)
    if library == "polars" and hasattr(data, "collect"):
        data = data.collect()
    if library == "polars" and hasattr(data, "get_columns"):
        return FrameSource(data.columns, data.get_columns())
    if library == "pyarrow" and hasattr(data, "column_names"):
        return FrameSource(data.column_names, data.columns)
    if isinstance(data, Mapping) or (library == "pandas" and getattr(data, "ndim", 0) == 2):
        named = list(data.items())
        return FrameSource([name for name, _ in named], [values for _, values in named])
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        names = list(dict.fromkeys(chain.from_iterable(data)))
        return FrameSource(names, [[row.get(name) for row in data] for name in names])
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return _stream_source(data)
    raise InputError(
        f"cannot read rows from type {type(data).__name__!r}; give a path, a database URL or"
        " engine, a data frame, an Arrow table, a dict of columns or a list of dicts"
    )


class FrameSource(Source):
    name, description = "frame", "the data frame"

    def __init__(self, names: Sequence[Any], columns: Sequence[Any]) -> None:
        self.columns = scanning.distinct_names(map(str, names))
        self._values = {
            name: _sliceable(name, values)
            for name, values in zip(self.columns, columns, strict=True)
        }
        self.categorical = tuple(filter(self._is_categorical, self.columns))
        self._rows = len(columns[0]) if columns else 0
        for name, values in self._values.items():
            if len(values) != self._rows:
                raise InputError(
                    f"column {name!r} has {len(values):,} values but {self.columns[0]!r} has"
                    f" {self._rows:,}; give columns of one length"
                )

    def estimate_rows(self) -> int:
        return self._rows

    def _is_categorical(self, name: str) -> bool:
        """Arrow codes ordinary text too, so of its dictionaries only those of integers count."""
        values = self._values[name]
        is_coded = re.match("dictionary<values=u?int", str(getattr(values, "type", "")))
        return bool(is_coded) or hasattr(values, "categories")

    def is_boolean(self, column: str) -> bool:
        values = self._values[column]
        kind = str(getattr(values, "dtype", getattr(values, "type", "object"))).lower()
        if kind not in ("object", "category"):
            return kind.startswith("bool")
        known = (each for each in values if to_cell(each) is not None)
        return all(isinstance(each, bool | np.bool_) for each in known)

    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> OpenScan:
        count = max(1, min(threads, self._rows // scanning.PART_ROWS))
        ranges = pairwise(self._rows * part // count for part in range(count + 1))
        return scanning.hand_out(
            [scanning.Part(self._blocks(columns, block_rows, *each)) for each in ranges]
        )

    def _blocks(
        self, columns: Sequence[str], block_rows: int, start: int, end: int
    ) -> scanning.Blocks:
        rows = block_rows
        while start < end:
            stop = min(start + rows, end)
            coded = {name: self._cells(name, start, stop) for name in dict.fromkeys(columns)}
            size = sum(len(cells.text) for cells in coded.values())
            rows = max(1, min(block_rows, (stop - start) * scanning.BLOCK_BYTES // max(size, 1)))
            if size <= 2 * scanning.BLOCK_BYTES or stop == start + 1:
                yield [coded[name] for name in columns]
                start = stop

    def _cells(self, name: str, start: int, stop: int) -> Cells:
        if name == ROW_ID:
            return scanning.row_numbers(start + 1, stop - start)
        with naming_far_times(name, self.description):
            return scanning.check_size(
                _coded(self._values[name][start:stop]), name, self.description
            )


def _library(value: Any) -> str:
    """The package that defines the value's class, or the class that it derives from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def _sliceable(name: str, values: Any) -> Any:
    """The column in a form whose slices go by position."""
    if _library(values) == "pandas" and hasattr(values, "array"):
        return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return values.tolist() if np.ma.isMaskedArray(values) else values
    if isinstance(values, list | tuple | range) or (_library(values) and isinstance(values, Sized)):
        return values
    raise InputError(
        f"column {name!r} has type {type(values).__name__!r}; give a list of values for each"
        " column, or put a single row in a list"
    )


def _coded(values: Any) -> Cells:
    if isinstance(values, list | tuple | range):
        return from_objects(values)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "biufmM":
        return from_objects(values.tolist())
    if hasattr(values, "categories"):  # pandas, whose categories may be objects of any type
        used, codes = np.unique(values.codes, return_inverse=True)
        labels = values.categories.take(used[used >= 0]).array
        cells = from_objects([None] * int(used[0] < 0) + list(labels))
        return cells._replace(codes=cells.codes[codes])
    from diskcarm.values.arrow import to_cells

    array = _as_arrow(values)
    return from_objects(list(values)) if array is None else to_cells(array)


def _as_arrow(values: Any) -> Any:
    """The values as an Arrow array, or None if Arrow has no type for them."""
    import pyarrow as pa

    from diskcarm.values.arrow import from_numbers

    match _library(values):
        case "pyarrow":
            return values
        case "polars":
            is_foreign = str(values.dtype) in ("Object", "Int128", "UInt128")
            return None if is_foreign else values.to_arrow()
        case "pandas" if str(values.dtype).startswith(("period", "interval", "Sparse")):
            return None
        case "" if values.dtype.kind in "biuf" and values.dtype.itemsize <= 8:
            return from_numbers(values)
    try:
        return pa.array(values)
    except (pa.ArrowException, TypeError):
        return None


def _stream_source(data: Any) -> Source:
    import pyarrow as pa

    from diskcarm.sources.arrow import ArrowSource

    reader = pa.RecordBatchReader.from_stream(data)
    unread = [reader]

    def batches() -> Iterator[Any]:
        if not unread:
            raise InputError("an Arrow stream can be read only once; give its `read_all()` instead")
        yield from unread.pop()

    return ArrowSource(
        "frame", "the Arrow stream", scanning.distinct_names(reader.schema.names), batches
    )
