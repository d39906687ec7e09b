"""Between Arrow and numpy by their buffers, since pyarrow's own conversions import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm.values import Array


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
