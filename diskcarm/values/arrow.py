"""The one bridge between Arrow's arrays and numpy, Python's texts and `Cells`.

pyarrow's own conversions import pandas, which takes half a second, so arrays are built and read
through their buffers. Values become the same cells as in `objects.to_cell`.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm.values import Array
from diskcarm.values.cells import BLOB, NO_TEXT, NULL, TEXT, Cells
from diskcarm.values.objects import IDLE_ZEROS, far_time, from_objects, to_json

_is = pa.types
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
"""0001-01-01 and 9999-12-31, counted from 1970. ISO text and Python's dates go no further."""


def _view(array: Any, dtype: Any, extra: int = 0) -> Array:
    """The array's own numbers, or the offsets of its texts, without a copy."""
    skip = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array) + extra, skip)


def numbers(array: Any, dtype: Any) -> Array:
    """Cast an array to numpy's `dtype`. Text is parsed exactly, and a null becomes any number."""
    return _view(array.cast(pa.from_numpy_dtype(dtype)), dtype)


def flags(booleans: Any) -> Array:
    return numbers(booleans, np.uint8).view(bool)


def from_numbers(values: Array) -> Any:
    """Wrap numpy's booleans, integers or floats as an Arrow array."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def matching(texts: Any, pattern: str) -> Array:
    """Which texts the pattern matches whole."""
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def where(array: Any, wanted: Array) -> Any:
    """The elements whose flag is set."""
    return array if wanted.all() else array.filter(from_numbers(wanted))


def text_array(texts: Iterable[str], large: bool = False) -> Any:
    """Python's texts as a `string` array, or as a `large_string` one."""
    given, (kind, dtype) = list(texts), (pa.large_string(), "i8") if large else (pa.string(), "i4")
    joined = "".join(given)
    encoded = given if joined.isascii() else [text.encode(errors="replace") for text in given]
    offsets = np.fromiter(chain([0], map(len, encoded)), dtype).cumsum(dtype=dtype)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))]
    return pa.Array.from_buffers(kind, len(encoded), buffers)


def from_texts(texts: Iterable[str]) -> Any:
    return text_array(texts, large=True)


def text_offsets(texts: Any) -> Array:
    """Where each text starts in the array's bytes, and where the last one ends."""
    large = _is.is_large_string(texts.type) or _is.is_large_binary(texts.type)
    return _view(texts, np.int64 if large else np.int32, extra=1)


def texts_of(cells: Cells) -> Any:
    """Each entry's text, which is empty for a number."""
    buffers = pa.py_buffer(cells.offsets), pa.py_buffer(cells.text)
    return pa.StringArray.from_buffers(len(cells.tags), *buffers)


def with_texts(cells: Cells, texts: Any) -> Cells:
    """The same cells, with their entries' texts replaced by those of an Arrow array."""
    ends = text_offsets(texts)
    text = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
    return cells._replace(offsets=(ends - ends[0]).astype(np.int32, copy=False), text=text.copy())


def to_cells(array: Any) -> Cells:
    """An array or chunked array of any type, of up to `MAX_BLOCK_ROWS` values, as `Cells`."""
    if isinstance(array, pa.ChunkedArray):
        # each chunk has its own dictionary
        if _is.is_dictionary(array.type) and array.num_chunks > 1:
            array = pa.chunked_array(
                [_plain(it.dictionary).take(it.indices) for it in array.chunks]
            )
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
        cells = _entries(coded.dictionary)
    return cells._replace(codes=cells.codes.take(_view(coded.indices, np.int32)))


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


def _entries(values: Any) -> Cells:
    """Cells with a row for each of these distinct values."""
    kind = values.type
    if _is.is_decimal(kind) or (_is.is_uint64(kind) and _view(values, np.int64).min() < 0):
        return from_objects(values.to_pylist())
    if _is.is_integer(kind):
        return _numbers(values, numbers(values, np.int64))
    if _is.is_float16(kind):
        return _numbers(values, _view(values, np.float16).astype(str).astype(np.float64))
    if _is.is_floating(kind):  # by way of text, so that a float32's 0.1 is 0.1
        exact = values if _is.is_float64(kind) else values.cast(pa.string())
        return _numbers(values, numbers(exact, np.float64))
    if _is.is_duration(kind):
        return _numbers(values, _view(values, np.int64) / _PER_SECOND[kind.unit])
    if _is.is_temporal(kind):
        return _texts(_iso(values), TEXT)
    return _texts(values, TEXT if _is_text(kind) else BLOB)


def without_far_times(array: Any, place: str) -> Any:
    """Times outside the years 1 to 9999 become null. Within lists and structs they are refused."""
    if _is.is_nested(array.type):
        _refuse_far_times(array, place)
    elif (far := _far_times(array)).any():
        return pc.if_else(from_numbers(far), pa.nulls(len(array), array.type), array)
    return array


def _far_times(array: Any) -> Array:
    if not len(array) or not (_is.is_timestamp(array.type) or _is.is_date32(array.type)):
        return np.zeros(0, bool)
    if _is.is_date32(array.type):
        days = _view(array, np.int32)
    else:
        days = _view(array, np.int64) // (86_400 * _PER_SECOND[array.type.unit])
    far: Array = ((days < _FIRST_DAY) | (days > _LAST_DAY)) & ~_is_null(array)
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


def _numbers(values: Any, plain: Array) -> Cells:
    """`plain` has the same values as int64 or float64, and anything at all for a null."""
    cells = Cells.of_numbers(plain.copy(), np.arange(len(plain), dtype=np.uint16))
    missing = _is_null(values) | np.isnan(plain)
    cells.tags[missing], cells.bits[missing] = NULL, 0
    return cells


def _texts(values: Any, tag: int) -> Cells:
    if values.null_count == len(values):
        return Cells.of([None] * len(values))
    rows, bits = np.arange(len(values), dtype=np.uint16), np.zeros(len(values), np.int64)
    tags = np.where(_is_null(values), np.uint8(NULL), np.uint8(tag))
    return with_texts(Cells(rows, tags, bits, *NO_TEXT), values)


def _is_null(array: Any) -> Array:
    return flags(array.is_null()) if array.null_count else np.zeros(len(array), bool)


def _unhashable(array: Any) -> Cells:
    kind = array.type
    if _is.is_list(kind) or _is.is_large_list(kind):
        member = kind.value_type
        if _is_text(member) or _is.is_string_view(member) or _is.is_integer(member):
            return to_cells(_json_arrays(array))
    _refuse_far_times(array)
    return from_objects(array.to_pylist())


def _json_arrays(lists: Any) -> Any:
    """Lists of text or integers as JSON text. Only the distinct members pass through Python."""
    members = _plain(lists.flatten()).dictionary_encode(null_encoding="encode")
    lengths = numbers(lists.value_lengths(), np.int64) * ~_is_null(lists)
    offsets = from_numbers(np.concatenate([[0], lengths.cumsum()]))
    spelt = from_texts(map(to_json, members.dictionary.to_pylist())).take(members.indices)
    arrays = pa.LargeListArray.from_arrays(offsets, spelt, mask=lists.is_null())
    comma, start, end, nothing = from_texts([",", "[", "]", ""])
    return pc.binary_join_element_wise(start, pc.binary_join(arrays, comma), end, nothing)


def text_bytes(array: Any) -> int:
    """About how many bytes of text the array holds. A slice counts only its own rows."""
    kind = array.type
    if _is.is_list(kind) or _is.is_large_list(kind) or _is.is_fixed_size_list(kind):
        members = array.flatten()
        return text_bytes(members) + 8 * len(members)
    if _is.is_struct(kind):
        return sum(map(text_bytes, array.flatten()))
    if _is.is_string_view(kind) or _is.is_binary_view(kind):
        return int(_view(array, (np.int32, 4))[:, 0].sum()) if len(array) else 0
    return int(array.nbytes) if _is_hashable(kind) and not _is.is_primitive(kind) else 0
