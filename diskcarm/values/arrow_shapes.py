"""`shapes.token` for many texts at once, with Arrow matching the same patterns."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm import values
from diskcarm.values import Array
from diskcarm.values.arrow import matching, numbers, text_offsets, texts_of, where, with_texts
from diskcarm.values.cells import BLOB, Cells
from diskcarm.values.shapes import (
    BARE,
    FIRST_UNIT,
    FLOATS,
    INFINITIES,
    NUMBER_PATTERNS,
    PATTERNS,
    SEPARATORS,
    STYLED,
    STYLED_NUMBER,
    UNITS,
    UNSTYLING,
    WIDE,
    Shape,
    Tokens,
    token,
)

LEFT_TO_PYTHON = 48
"""Python matches this many texts in less time than Arrow takes to compile a pattern."""

_STYLED, _UNUSUAL = len(Shape), len(Shape) + 1
_CASCADE: list[tuple[int, str]] = [
    *PATTERNS.items(),
    (_STYLED, STYLED_NUMBER),
    (_UNUSUAL, f"(?s:.*[{''.join(WIDE)}].*)|{'|'.join(INFINITIES)}"),
]
_SHORTCUTS: dict[int, str] = {
    Shape.POINT: r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})",
    **{shape: PATTERNS[shape] for shape in (Shape.LIST, Shape.ISO_DATE)},
}
"""Patterns for common shapes. No earlier pattern matches the same texts, so these can go first."""


def tokens_by_arrow(columns: list[Cells]) -> list[Tokens] | None:
    """The tokens of each column. None if there are blobs or invalid UTF-8, which Arrow refuses."""
    if any((cells.tags == BLOB).any() for cells in columns):
        return None
    given = pa.concat_arrays([texts_of(cells) for cells in columns])
    try:
        given.validate(full=True)
    except pa.ArrowInvalid:
        return None
    texts = pc.utf8_trim_whitespace(given)
    if len(columns) == 1:
        found = _tokens(texts)
    else:  # columns often share texts, so each is parsed once
        coded = texts.dictionary_encode()
        at = numbers(coded.indices, np.int64)
        found = [each.take(at) for each in _tokens(coded.dictionary)]
    is_padded = text_offsets(texts)[-1] < text_offsets(given)[-1]
    bounds = np.cumsum([0, *(len(cells.tags) for cells in columns)]).tolist()
    tokens = []
    for cells, (start, stop) in zip(columns, pairwise(bounds), strict=True):
        trimmed = with_texts(cells, texts[start:stop]) if is_padded else cells
        changed = (trimmed.offsets, trimmed.text) if len(trimmed.text) < len(cells.text) else None
        shapes, styles, bits = (each[start:stop] for each in found)
        tokens.append(Tokens(shapes, styles, bits, changed))
    return tokens


def _tokens(texts: Any) -> list[Array]:
    shapes = _shapes(texts)
    styles, bits = np.zeros(len(texts), np.uint8), _numbers(texts, shapes)
    if (styled := shapes == _STYLED).any():
        shown = bare = where(texts, styled)
        for pattern, replacement in UNSTYLING:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
        found = _shapes(bare)
        found[~np.isin(found, [*NUMBER_PATTERNS, _UNUSUAL])] = Shape.WORD
        units = [matching(shown, f".*[{unit}].*") for unit in UNITS]
        styles[styled] = np.select(units, range(FIRST_UNIT, FIRST_UNIT + len(UNITS)), STYLED)
        shapes[styled], bits[styled] = found, _numbers(bare, found)
        styles[shapes == Shape.WORD] = BARE
    if (dated := shapes == Shape.ISO_DATE).any():
        seconds = _seconds(where(texts, dated))
        shapes[np.flatnonzero(dated)[np.isnan(seconds)]] = Shape.WORD
        bits[dated] = np.nan_to_num(seconds)
    if (rest := (shapes == _UNUSUAL) | (shapes == Shape.TRUTH)).any():
        for at, text in zip(np.flatnonzero(rest), where(texts, rest).to_pylist(), strict=True):
            shapes[at], styles[at], value = token(text)
            (bits.view(np.float64) if isinstance(value, float) else bits)[at] = value
    return [shapes, styles, bits]


def _shapes(texts: Any) -> Array:
    shapes, places = np.full(len(texts), Shape.WORD, np.uint8), np.arange(len(texts))
    # Most texts of a column have the same shape, so try the shape of one of them first.
    likely, cascade = token(texts[len(texts) // 2].as_py()), _CASCADE
    if likely.shape == Shape.WORD:
        others = matching(texts, "|".join(pattern for _, pattern in _CASCADE))
        texts, places = where(texts, others), places[others]
    elif likely.shape in _SHORTCUTS:
        cascade = [(likely.shape, _SHORTCUTS[likely.shape]), *_CASCADE]
    for shape, pattern in cascade:
        if len(texts) <= LEFT_TO_PYTHON:
            shapes[places] = _UNUSUAL
            break
        if (found := matching(texts, pattern)).any():
            shapes[places[found]] = shape
            texts, places = where(texts, ~found), places[~found]
    return shapes


def _numbers(texts: Any, shapes: Array) -> Array:
    bits = np.zeros(len(texts), np.int64)
    for shape in NUMBER_PATTERNS.keys() & np.flatnonzero(np.bincount(shapes)).tolist():
        plain = pc.ascii_ltrim(where(texts, chosen := shapes == shape), "+")
        if shape in SEPARATORS:
            plain = pc.replace_substring(plain, SEPARATORS[Shape(shape)], "")
        if shape == Shape.COMMA:
            plain = pc.replace_substring(plain, ",", ".")
        bits[chosen] = numbers(plain, float if shape in FLOATS else np.int64).view(np.int64)
    return bits


def _seconds(texts: Any) -> Array:
    """float64, with NaN for a day that its month lacks."""
    try:
        return numbers(texts.cast(pa.timestamp("s")), np.int64).astype(float)
    except pa.ArrowInvalid:  # Arrow refuses time zones, fractions of a second, and such days
        return np.array([values.as_date(text) for text in texts.to_pylist()], float)
