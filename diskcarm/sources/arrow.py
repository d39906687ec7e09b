"""Arrow's arrays as cells, and its record batches as a source.

Values are spelt as `objects.to_cell` spells them. Arrays are built and read through their
buffers, because pyarrow's conversions to and from Python import pandas.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm.sources.base import Source
from diskcarm.sources.objects import IDLE_ZEROS, far_time, from_objects, naming_far_times, to_json
from diskcarm.sources.scanning import BLOCK_BYTES, Blocks, Part, arranged, checked, stopping, stored
from diskcarm.values import Array
from diskcarm.values.cells import BLOB, INTEGER, NULL, REAL, TEXT, Block, Cells

_is = pa.types
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
"""0001-01-01 and 9999-12-31, counted from 1970. ISO text and Python's dates go no further."""


def to_cells(array: Any) -> Cells:
    """Code an array or chunked array of up to `MAX_BLOCK_ROWS` values of any type."""
    if isinstance(array, pa.ChunkedArray):
        if _is.is_dictionary(array.type) and array.num_chunks > 1:  # each has its own dictionary
            array = pa.chunked_array([_decoded(chunk) for chunk in array.chunks])
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if not len(array):
        return Cells.of([])
    if _is.is_dictionary(array.type):
        coded = array.indices.dictionary_encode(null_encoding="encode")
        cells = to_cells(_plain(array.dictionary).take(coded.dictionary))
    elif not _is_hashable((array := _plain(array)).type):
        return _unhashable(array)
    else:
        coded = array.dictionary_encode(null_encoding="encode")
        cells = to_entries(coded.dictionary)
    return cells._replace(codes=cells.codes.take(_values(coded.indices, np.int32)))


def from_numbers(values: Array) -> Any:
    """Wrap numpy's integers or floats as an Arrow array."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _decoded(array: Any) -> Any:
    return _plain(array.dictionary).take(array.indices)


def _plain(array: Any) -> Any:
    """The same values in a type that all of Arrow's functions take."""
    kind = array.type
    if _is.is_string_view(kind):
        return array.cast(pa.large_string())
    if _is.is_binary_view(kind) or _is.is_fixed_size_binary(kind):
        return array.cast(pa.large_binary())
    if _is.is_boolean(kind):
        return array.cast(pa.int8())
    if _is.is_date64(kind):
        return array.cast(pa.date32(), safe=False)
    if _is.is_run_end_encoded(kind):
        return _plain(pc.run_end_decode(array))
    return array


def _is_text(kind: Any) -> bool:
    return bool(_is.is_string(kind) or _is.is_large_string(kind))


def _is_hashable(kind: Any) -> bool:
    tests = _is.is_integer, _is.is_floating, _is_text, _is.is_binary, _is.is_large_binary
    others = _is.is_decimal128, _is.is_decimal256, _is.is_temporal
    return any(test(kind) for test in (*tests, *others)) and not _is.is_interval(kind)


def to_entries(values: Any) -> Cells:
    """Cells with a row for each of these distinct values."""
    kind = values.type
    if _is.is_uint64(kind) and _values(values, np.int64).min() < 0:
        return from_objects(values.to_pylist())
    if _is.is_integer(kind):
        return _numbers(values, INTEGER, _values(values.cast(pa.int64()), np.int64))
    if _is.is_float16(kind):
        return _numbers(values, REAL, _values(values, np.float16).astype(str).astype(np.float64))
    if _is.is_floating(kind):
        exact = values if _is.is_float64(kind) else values.cast(pa.string()).cast(pa.float64())
        return _numbers(values, REAL, _values(exact, np.float64))
    if _is.is_duration(kind):
        return _numbers(values, REAL, _values(values, np.int64) / _PER_SECOND[kind.unit])
    if _is.is_decimal(kind):
        return from_objects(values.to_pylist())
    if _is.is_temporal(kind):
        return _texts(_iso(values), TEXT)
    return _texts(values, TEXT if _is_text(kind) else BLOB)


def without_far_times(array: Any, place: str) -> Any:
    """Times outside the years 1 to 9999 become null. Within lists and structs they are refused."""
    if _is.is_nested(array.type):
        _refuse_far_times(array, place)
    elif (far := _far_times(array)).any():
        is_far = from_numbers(far.view(np.uint8)).cast(pa.bool_())
        return pc.if_else(is_far, pa.nulls(len(array), array.type), array)
    return array


def _far_times(array: Any) -> Array:
    if not len(array) or not (_is.is_timestamp(array.type) or _is.is_date32(array.type)):
        return np.zeros(0, bool)
    if _is.is_date32(array.type):
        days = _values(array, np.int32)
    else:
        days = _values(array, np.int64) // (86_400 * _PER_SECOND[array.type.unit])
    far: Array = ((days < _FIRST_DAY) | (days > _LAST_DAY)) & (_tags(array, TEXT) != NULL)
    return far


def _refuse_far_times(array: Any, place: str = "a column") -> None:
    if _is.is_map(array.type):
        members = [array.keys, array.items]
    elif _is.is_struct(array.type):
        members = array.flatten()
    else:
        members = [array.flatten()] if hasattr(array, "flatten") else []
    for member in members:
        _refuse_far_times(member, place)
    if _far_times(array).any():
        raise far_time(place)


def _iso(moments: Any) -> Any:
    _refuse_far_times(moments)
    zoned = getattr(moments.type, "tz", None)
    if zoned:
        moments = moments.view(pa.timestamp(moments.type.unit))
    text = pc.replace_substring_regex(moments.cast(pa.string()), IDLE_ZEROS, r"\1")
    return pc.replace_substring_regex(text, "(.)$", r"\1Z") if zoned else text


def _values(array: Any, dtype: Any, extra: int = 0) -> Array:
    """A view of the array's first buffer after the nulls: its numbers, or its offsets."""
    skip = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, skip)


def _tags(values: Any, tag: int) -> Array:
    tags = np.full(len(values), tag, np.uint8)
    if values.null_count:
        tags[_values(values.is_null().cast(pa.uint8()), np.bool_)] = NULL
    return tags


def _numbers(values: Any, tag: int, numbers: Array) -> Cells:
    tags, bits = _tags(values, tag), numbers.view(np.int64).copy()
    if tag == REAL:
        tags[np.isnan(numbers)] = NULL
    bits[tags == NULL] = 0
    rows = np.arange(len(tags), dtype=np.uint16)
    return Cells(rows, tags, bits, np.empty(0, np.int32), np.empty(0, np.uint8))


def _texts(values: Any, tag: int) -> Cells:
    if values.null_count == len(values):
        return Cells.of([None] * len(values))
    large = _is.is_large_string(values.type) or _is.is_large_binary(values.type)
    offsets = _values(values, np.int64 if large else np.int32, extra=1)
    text = np.frombuffer(values.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]].copy()
    rows, bits = np.arange(len(values), dtype=np.uint16), np.zeros(len(values), np.int64)
    return Cells(rows, _tags(values, tag), bits, (offsets - offsets[0]).astype(np.int32), text)


def _unhashable(array: Any) -> Cells:
    kind = array.type
    if _is.is_list(kind) or _is.is_large_list(kind):
        member = kind.value_type
        if _is_text(member) or _is.is_string_view(member) or _is.is_integer(member):
            return to_cells(_json_arrays(array))
    _refuse_far_times(array)
    return from_objects(array.to_pylist())


def _json_arrays(lists: Any) -> Any:
    """Lists of text or integers as JSON, with Python spelling only the distinct members."""
    members = _plain(lists.flatten()).dictionary_encode(null_encoding="encode")
    words = from_texts([",", "[", "]", "", *map(to_json, members.dictionary.to_pylist())])
    present = _tags(lists, TEXT) != NULL
    lengths = _values(lists.value_lengths().cast(pa.int64()), np.int64) * present
    offsets = from_numbers(np.concatenate([[0], lengths.cumsum()]))
    spelt = words[4:].take(members.indices)
    joined = pc.binary_join(
        pa.LargeListArray.from_arrays(offsets, spelt, mask=lists.is_null()), words[0]
    )
    return pc.binary_join_element_wise(words[1], joined, words[2], words[3])


def from_texts(texts: Sequence[str]) -> Any:
    raw = [text.encode() for text in texts]
    buffers = np.cumsum([0, *map(len, raw)], dtype=np.int64), b"".join(raw)
    return pa.Array.from_buffers(pa.large_string(), len(raw), [None, *map(pa.py_buffer, buffers)])


@dataclass
class ArrowSource(Source):
    """Each call of `batches` starts anew; fields follow `columns` in order."""

    name: str
    description: str
    columns: tuple[str, ...]
    batches: Callable[[], Iterator[Any]]
    rows: int | None = None
    key: tuple[str, ...] = ()

    def estimate_rows(self) -> int | None:
        return self.rows

    @contextmanager
    def scan(
        self, columns: Sequence[str], block_rows: int, threads: int
    ) -> Iterator[list[Iterator[Block]]]:
        read = stored(columns, self.columns)
        with stopping([Part(arranged(self._blocks(read, block_rows), read, columns))]) as parts:
            yield parts

    def _blocks(self, read: Sequence[str], block_rows: int) -> Blocks:
        places = [self.columns.index(name) for name in read]
        for run in _runs((batch.select(places) for batch in self.batches()), block_rows):
            table = pa.Table.from_batches(run)
            yield [self._cells(*each) for each in zip(read, table.columns, strict=True)]

    def _cells(self, name: str, column: Any) -> Cells:
        with naming_far_times(name, self.description):
            return checked(to_cells(column), name, self.description)


def _runs(batches: Iterable[Any], block_rows: int) -> Iterator[list[Any]]:
    """Cut and group batches into runs of one schema that each make a block."""
    run: list[Any] = []
    rows = size = 0
    for batch in batches:
        while len(batch):
            if run and not run[0].schema.equals(batch.schema):
                yield run
                run, rows, size = [], 0, 0
            piece = batch.slice(0, block_rows - rows)
            while (bulk := sum(map(_bulk, piece.columns))) > BLOCK_BYTES and len(piece) > 1:
                piece = piece.slice(0, len(piece) // 2)
            run.append(piece)
            batch, rows, size = batch.slice(len(piece)), rows + len(piece), size + bulk
            if rows == block_rows or size >= BLOCK_BYTES:
                yield run
                run, rows, size = [], 0, 0
    if run:
        yield run


def _bulk(array: Any) -> int:
    """About how many bytes of text the array's own rows hold, not those it was sliced from."""
    kind = array.type
    if _is.is_list(kind) or _is.is_large_list(kind) or _is.is_fixed_size_list(kind):
        members = array.flatten()
        return _bulk(members) + 8 * len(members)
    if _is.is_struct(kind):
        return sum(map(_bulk, array.flatten()))
    if _is.is_string_view(kind) or _is.is_binary_view(kind):
        return int(_values(array, (np.int32, 4))[:, 0].sum()) if len(array) else 0
    return int(array.nbytes) if _is_hashable(kind) and not _is.is_primitive(kind) else 0
