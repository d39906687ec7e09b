"""What each cell could be, seen by itself. `column_types` then decides what it is."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from diskcarm import values
from diskcarm.model import Array
from diskcarm.sources.arrow import to_entries
from diskcarm.sources.files import dates
from diskcarm.values import cells as storage
from diskcarm.values.arrow import matching, numbers, where
from diskcarm.values.cells import Cells


class Shape(IntEnum):
    MISSING = 0
    PLACEHOLDER = auto()
    WORD = auto()
    BYTES = auto()
    CODE = auto()
    """Digits that no number would keep: 007, or more than 64 bits of them."""
    INTEGER = auto()
    LONG = auto()
    """An integer that a float might round."""
    REAL = auto()
    """Has an exponent but no decimal mark, or was never text."""
    POINT = auto()
    COMMA = auto()
    POINT_GROUPS = auto()
    """1.234.567, which shows that the decimal mark is a comma."""
    COMMA_GROUPS = auto()
    POINT_EITHER = auto()
    """1.234, which is a fraction or a thousand and more."""
    COMMA_EITHER = auto()
    ISO_DATE = auto()
    CLEAR_DATE = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_FIRST = auto()
    SHORT_YEAR_FIRST = auto()


_LEAD, _EXPONENT = r"[+-]?[1-9][0-9]{0,2}", r"(?:[eE][+-]?[0-9]{1,3})"
NUMBER_PATTERNS = {
    Shape.INTEGER: r"[+-]?0|-?[1-9][0-9]{0,14}|\+[1-9][0-9]{0,7}",
    Shape.LONG: r"-?(?:[1-9][0-9]{15,17}|(?:[1-8][0-9]|9[01])[0-9]{17})",
    Shape.CODE: rf"{values.CODE}|[+-]?[0-9]+|[0-9]+[eE][0-9]{{3,}}",
    Shape.POINT_EITHER: rf"{_LEAD}\.[0-9]{{3}}",
    Shape.REAL: f"[+-]?[0-9]+{_EXPONENT}",
    Shape.POINT: rf"{values.NUMBER}|{_LEAD}(?:,[0-9]{{2,3}})*,[0-9]{{3}}\.[0-9]*",
    Shape.COMMA_EITHER: f"{_LEAD},[0-9]{{3}}",
    Shape.COMMA: rf"[+-]?[0-9]*,[0-9]+{_EXPONENT}?|{_LEAD}(?:\.[0-9]{{3}})+,[0-9]+",
    Shape.POINT_GROUPS: rf"{_LEAD}(?:\.[0-9]{{3}}){{2,4}}",
    Shape.COMMA_GROUPS: f"{_LEAD}(?:,[0-9]{{3}}){{2,4}}|{_LEAD}(?:,[0-9]{{2}}){{1,4}},[0-9]{{3}}",
}
PATTERNS = NUMBER_PATTERNS | {
    Shape.MISSING: r"|\?|(?i:#?n/a)",
    Shape.PLACEHOLDER: rf"{values.PLACEHOLDER}|[–—]|\\N",
    Shape.ISO_DATE: values.DATE,
    Shape.CLEAR_DATE: dates.CLEAR,
    Shape.DAY_FIRST: dates.DAY_FIRST,
    Shape.MONTH_FIRST: dates.MONTH_FIRST,
    Shape.EITHER_FIRST: dates.EITHER_FIRST,
    Shape.SHORT_YEAR_FIRST: dates.SHORT_YEAR_FIRST,
}
"""The first that matches is the shape."""

FRACTIONS = Shape.REAL, Shape.POINT, Shape.COMMA
NUMBERS = tuple(shape for shape in NUMBER_PATTERNS if shape != Shape.CODE)
DATES = tuple(shape for shape in Shape if shape >= Shape.ISO_DATE)

UNITS = "", "%", "$", "€", "£", "¥", "₹"
_GAP, _MONEY = "[ '\u2019\u00a0\u202f\u2009]", "[$€£¥₹]"
_DIGITS = f"(?:[1-9][0-9]{{0,2}}(?:{_GAP}[0-9]{{3}})+(?:[.,][0-9]+)?|[0-9.,]*[0-9])"
_AMOUNT = f"(?:{_MONEY}{_GAP}?[-−]?{_DIGITS}|{_DIGITS}(?:{_GAP}?(?:%|{_MONEY}))?)"
FORMATTED = rf"[-+−]?{_AMOUNT}|\({_AMOUNT}\)|{_AMOUNT}-"
"""A number as a spreadsheet shows it: with a unit, spaced thousands or an accountant's minus."""

LONGEST = 100
"""Text of this length is a word, whatever it holds."""

FEW = 48
"""Up to this many texts, Python matches them sooner than Arrow compiles its patterns."""


class Parsed(NamedTuple):
    """A column of a block, with every reading of its entries that it may yet be given."""

    cells: Cells
    """Text is trimmed. `bits` has each number's value; for 1.234 and 1,234 that is 1234."""
    shapes: Array
    """uint8 [entry]"""
    units: Array
    """uint8 [entry]: the place in `UNITS`."""


def parse(cells: Cells, na: Sequence[str], verbatim: bool) -> Parsed:
    """Cells that are not text keep their value. Verbatim text is never a number or a date."""
    shapes = _SHAPE_OF_TAG.take(cells.tags)
    if (is_integer := cells.tags == storage.INTEGER).any():
        shapes[is_integer & (np.abs(cells.bits) >= 10**15)] = Shape.LONG.value
    units, is_text = np.zeros(len(shapes), np.uint8), cells.tags == storage.TEXT
    if is_text.any():
        texts = pc.utf8_trim_whitespace(texts_of(cells))
        cells = with_texts(cells, texts)
        texts = where(texts, is_text)
        if verbatim:
            found = _shapes(texts, verbatim=True)
        else:
            found, cells.bits[is_text], units[is_text] = _read(texts)
        if na:
            found[matching(texts, "|".join(map(re.escape, na)))] = Shape.MISSING
        shapes[is_text] = found
    for marker in (number for text in na if (number := values.as_number(text)) is not None):
        whole = (shapes == Shape.INTEGER) & (cells.bits == marker)
        shapes[whole | (among(shapes, FRACTIONS) & (cells.bits.view(float) == marker))] = (
            Shape.MISSING
        )
    return Parsed(cells, shapes, units)


def parse_together(columns: Sequence[Cells], na: Sequence[str], verbatim: bool) -> list[Parsed]:
    """`parse` columns that hold only text, compiling patterns and matching each text just once."""
    texts = pc.utf8_trim_whitespace(pa.concat_arrays([texts_of(cells) for cells in columns]))
    coded = texts.dictionary_encode()
    distinct = parse(to_entries(coded.dictionary), na, verbatim)
    at = numbers(coded.indices, np.int64)
    bits, shapes, units = (each.take(at) for each in (distinct.cells.bits, *distinct[1:]))
    *_, offsets, text = with_texts(distinct.cells, texts)
    bounds = np.cumsum([0, *(len(cells.tags) for cells in columns)]).tolist()
    parsed = []
    for (codes, tags, *_), (start, stop) in zip(columns, pairwise(bounds), strict=True):
        ends = offsets[start : stop + 1]
        cells = Cells(codes, tags, bits[start:stop], ends - ends[0], text[ends[0] : ends[-1]])
        parsed.append(Parsed(cells, shapes[start:stop], units[start:stop]))
    return parsed


_SHAPE_OF_TAG = np.array(
    [0, Shape.INTEGER, Shape.REAL, Shape.WORD, Shape.BYTES, Shape.MISSING], np.uint8
)


def among(shapes: Array, wanted: tuple[Shape, ...]) -> Array:
    return _flag_of_shape(wanted).take(shapes)


@cache
def _flag_of_shape(wanted: tuple[Shape, ...]) -> Array:
    return np.array([shape in wanted for shape in Shape])


def texts_of(cells: Cells) -> Any:
    buffers = pa.py_buffer(cells.offsets), pa.py_buffer(cells.text)
    return pa.StringArray.from_buffers(len(cells.tags), *buffers)


def with_texts(cells: Cells, texts: Any) -> Cells:
    _, offsets, text = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1).copy()
    return cells._replace(offsets=ends, text=np.frombuffer(text or b"", np.uint8, ends[-1]).copy())


def _read(texts: Any) -> tuple[Array, Array, Array]:
    """The shape, the value and the unit of each text."""
    shapes = _shapes(texts)
    bits, units = _values(texts, shapes), np.zeros(len(texts), np.uint8)
    if (formatted := shapes == _FORMATTED).any():
        shown = where(texts, formatted)
        bare = pc.replace_substring_regex(shown, f"{_GAP}|{_MONEY}|[%)]", "")
        bare = pc.replace_substring_regex(bare, "[(−]", "-")
        bare = pc.replace_substring_regex(bare, "^(.+)-$", r"-\1")
        found = _shapes(bare)
        found[~np.isin(found, NUMBERS)] = Shape.WORD
        shapes[formatted], bits[formatted] = found, _values(bare, found)
        has = [matching(shown, f".*[{unit}].*") for unit in UNITS[1:]]
        units[formatted] = np.select(has, range(1, len(UNITS))) * (found != Shape.WORD)
    return shapes, bits, units


_FORMATTED = len(Shape)
_CASCADES: dict[bool, list[tuple[int, str]]] = {
    False: [*PATTERNS.items(), (_FORMATTED, FORMATTED)],
    True: [(Shape.MISSING, PATTERNS[Shape.MISSING]), (Shape.CODE, f"{values.CODE}|-?[0-9]{{19,}}")],
}
"""The patterns to try, by whether the text is verbatim."""


def _shapes(texts: Any, verbatim: bool = False) -> Array:
    if len(texts) <= FEW:
        few = (_shape(text[:LONGEST], verbatim) for text in texts.to_pylist())
        return np.fromiter(few, np.uint8, len(texts))
    shapes = np.full(len(texts), Shape.WORD, np.uint8)
    undecided = numbers(pc.utf8_length(texts), np.int32) < LONGEST
    if _shape(texts[0].as_py()[:LONGEST], verbatim) == Shape.WORD:  # then most will be words
        undecided &= matching(texts, "|".join(pattern for _, pattern in _CASCADES[verbatim]))
    texts, places = where(texts, undecided), np.flatnonzero(undecided)
    for shape, pattern in _CASCADES[verbatim]:
        if len(texts) <= FEW:
            shapes[places] = _shapes(texts, verbatim)
            break
        if (found := matching(texts, pattern)).any():
            shapes[places[found]] = shape
            texts, places = where(texts, ~found), places[~found]
    return shapes


@lru_cache(maxsize=2**14)
def _shape(text: str, verbatim: bool) -> int:
    found = (shape for shape, pattern in _CASCADES[verbatim] if re.fullmatch(pattern, text))
    return next(found, Shape.WORD) if len(text) < LONGEST else Shape.WORD


def _values(texts: Any, shapes: Array) -> Array:
    bits = np.zeros(len(texts), np.int64)
    for shape in set(NUMBERS).intersection(np.flatnonzero(np.bincount(shapes)).tolist()):
        plain = where(texts, chosen := shapes == shape)
        for old, new in _REWRITES.get(shape, ()):
            plain = pc.replace_substring(plain, old, new)
        plain = pc.ascii_ltrim(plain, "+")
        bits[chosen] = numbers(plain, float if shape in FRACTIONS else np.int64).view(np.int64)
    return bits


_REWRITES = {
    Shape.POINT: [(",", "")],
    Shape.COMMA: [(".", ""), (",", ".")],
    Shape.POINT_GROUPS: [(".", "")],
    Shape.POINT_EITHER: [(".", "")],
    Shape.COMMA_GROUPS: [(",", "")],
    Shape.COMMA_EITHER: [(",", "")],
}
