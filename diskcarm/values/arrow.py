"""Between Arrow and numpy by their buffers, since pyarrow's own conversions import pandas."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm.values import Array
from diskcarm.values.cells import Cells


def flags(booleans: Any) -> Array:
    return numbers(booleans, np.uint8).view(bool)


def numbers(array: Any, dtype: Any) -> Array:
    """Cast an array without nulls; text is parsed exactly."""
    cast = array.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(cast.buffers()[1] or b"", dtype)[cast.offset :][: len(cast)]


def matching(texts: Any, pattern: str) -> Array:
    """Which texts the pattern matches whole."""
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def where(array: Any, wanted: Array) -> Any:
    """The elements whose flag is set."""
    if wanted.all():
        return array
    bits = pa.py_buffer(np.packbits(wanted, bitorder="little"))
    return array.filter(pa.Array.from_buffers(pa.bool_(), len(wanted), [None, bits]))


def text_array(texts: Iterable[str]) -> Any:
    """Like `pyarrow.array`, which would spend half a second on importing pandas."""
    given = list(texts)
    joined = "".join(given)
    encoded = given if joined.isascii() else [text.encode(errors="replace") for text in given]
    offsets = np.fromiter(chain([0], map(len, encoded)), np.int32).cumsum(dtype=np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))
    return pa.StringArray.from_buffers(len(encoded), *buffers)


def texts_of(cells: Cells) -> Any:
    """Each entry's text, which is empty for a number."""
    buffers = pa.py_buffer(cells.offsets), pa.py_buffer(cells.text)
    return pa.StringArray.from_buffers(len(cells.tags), *buffers)


def with_texts(cells: Cells, texts: Any) -> Cells:
    """The cells with another text for each entry."""
    ends = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    text = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
    return cells._replace(offsets=ends - ends[0], text=text.copy())
