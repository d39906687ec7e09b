"""Finding the shape of each entry in a block, so that any format can be applied to it later."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from diskcarm.values import Array
from diskcarm.values.cells import BLOB, INTEGER, TEXT, Cells
from diskcarm.values.shapes import EITHER, FLOATS, NUMBERS, Shape, Tokens, numbers_among, token

FEW = 1_024
"""Up to this many texts are parsed in Python, so that most runs need not import Arrow."""
TOGETHER = 2**16
"""Short columns go to Arrow together, up to this many entries, since each call has a fixed cost."""

_SHAPE_OF_TAG = np.array(
    [0, Shape.INTEGER, Shape.REAL, Shape.WORD, Shape.BYTES, Shape.MISSING], np.uint8
)
_IS_FLOAT = np.array([shape in FLOATS for shape in Shape])
_DIVISORS = {
    mark: np.array([1000 if it == either else 1 if it in NUMBERS else np.nan for it in Shape])
    for mark, either in EITHER.items()
}
"""By decimal mark and shape: what a token's value is divided by to give its number."""


@dataclass(frozen=True)
class Parsed:
    cells: Cells
    """The cells, with their text trimmed."""
    shapes: Array
    """uint8 [entry]"""
    styles: Array
    """uint8 [entry]"""
    bits: Array
    """int64 [entry]: each token's value; for the shapes in `FLOATS`, the bits of it."""
    padded: Cells | None = None
    """The cells as they are stored, if trimming changed any."""

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def has_text(self) -> bool:
        return len(self.cells.offsets) > 0

    def among(self, wanted: tuple[Shape, ...]) -> Array:
        """bool [entry]"""
        return _flags(wanted).take(self.shapes)

    def numbers(self, decimal: str | None = None) -> Array:
        """float64 [entry]: every number, whatever its unit, and NaN for the rest."""
        numbers = np.where(_IS_FLOAT.take(self.shapes), self.bits.view(np.float64), self.bits)
        numbers /= _DIVISORS[decimal or "."].take(self.shapes)
        return numbers

    def without(self, words: Sequence[str], decimal: str | None = None) -> "Parsed":
        """A copy in which these words are missing. `-999` also covers `-999.0`."""
        if not words:
            return self
        markers = numbers_among(words)
        gone = np.isin(self.numbers(decimal), markers) if markers else np.zeros(len(self), bool)
        for word in words if self.has_text else ():
            gone[self._spelt(word.encode(errors="replace"))] = True
        return replace(self, shapes=np.where(gone, np.uint8(Shape.MISSING), self.shapes))

    def having(self, shape: Shape) -> Array:
        """bool [entry]. It compares with a plain int, since numpy is slow with an enum's member."""
        return np.asarray(self.shapes == int(shape))

    def _spelt(self, word: bytes) -> Array:
        _, tags, _, offsets, text = self.cells
        found = np.flatnonzero((np.diff(offsets) == len(word)) & (tags == TEXT))
        for place, byte in enumerate(word):
            found = found[text[offsets[found] + place] == byte]
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle compactly for scratch: one byte a row if possible, and no array of zeros."""
        codes, tags, _, offsets, text = self.cells
        codes = codes.astype(np.uint8) if len(tags) <= 256 else codes
        styles, bits = (each if each.any() else None for each in (self.styles, self.bits))
        return _unspill, (codes, tags, offsets, text, self.shapes, styles, bits, self.padded)


def _unspill(*parts: Any) -> Parsed:
    codes, tags, offsets, text, shapes, styles, bits, padded = parts
    styles = np.zeros(len(tags), np.uint8) if styles is None else styles
    bits = np.zeros(len(tags), np.int64) if bits is None else bits
    stored = np.where(tags == TEXT, 0, bits) if len(offsets) else bits
    cells = Cells(codes.astype(np.uint16, copy=False), tags, stored, offsets, text)
    return Parsed(cells, shapes, styles, bits, padded)


@cache
def _flags(wanted: tuple[Shape, ...]) -> Array:
    return np.array([shape in wanted for shape in Shape])


def parse(columns: Sequence[Cells]) -> list[Parsed]:
    found: dict[int, Tokens] = {}
    for group in _groups(columns):
        found.update(zip(group, _tokens([columns[at] for at in group]), strict=True))
    return [_parsed(cells, found.get(at)) for at, cells in enumerate(columns)]


def _groups(columns: Sequence[Cells]) -> Iterator[list[int]]:
    """The places of the columns that have text, grouped as they are to be parsed."""
    group: list[int] = []
    entries = 0
    for at, cells in enumerate(columns):
        if len(cells.offsets) > TOGETHER // 16:
            yield [at]
        elif len(cells.offsets):
            group.append(at)
            entries += len(cells.tags)
        if entries > TOGETHER:
            yield group
            group, entries = [], 0
    if group:
        yield group


def _parsed(cells: Cells, tokens: Tokens | None) -> Parsed:
    shapes = _SHAPE_OF_TAG.take(cells.tags)
    shapes[(cells.tags == INTEGER) & (np.abs(cells.bits) >= 10**15)] = Shape.LONG.value
    if tokens is None:
        return Parsed(cells, shapes, np.zeros(len(shapes), np.uint8), cells.bits)
    shapes = np.where(cells.tags == TEXT, tokens.shapes, shapes)
    parts = shapes, tokens.styles, cells.bits | tokens.bits
    if tokens.trimmed is None:
        return Parsed(cells, *parts)
    return Parsed(cells._replace(offsets=tokens.trimmed[0], text=tokens.trimmed[1]), *parts, cells)


def _tokens(columns: list[Cells]) -> list[Tokens]:
    if sum(len(cells.tags) for cells in columns) > FEW:
        from diskcarm.values.arrow_shapes import tokens_by_arrow

        if (found := tokens_by_arrow(columns)) is not None:
            return found
    return list(map(_one_by_one, columns))


def _one_by_one(cells: Cells) -> Tokens:
    """Parse in Python. Blobs, and text that is not UTF-8, keep their bytes."""
    whole, tags, tokens, kept = cells.text.tobytes(), cells.tags.tolist(), [], []
    for (start, stop), tag in zip(pairwise(cells.offsets.tolist()), tags, strict=True):
        raw = whole[start:stop]
        word = raw.decode(errors="surrogateescape").strip()
        tokens.append((Shape.BYTES, 0, 0) if tag == BLOB else token(word))
        kept.append(raw if tag == BLOB else word.encode(errors="surrogateescape"))
    shapes, styles, numbers = zip(*tokens, strict=True) if tokens else ((), (), ())
    integers = np.array([0 if type(each) is float else each for each in numbers], np.int64)
    is_float = _IS_FLOAT.take(np.array(shapes, np.uint8))
    bits = np.where(is_float, np.array(numbers, np.float64).view(np.int64), integers)
    text, trimmed = bytearray().join(kept), None
    if len(text) < len(whole):
        trimmed = np.cumsum([0, *map(len, kept)], dtype=np.int32), np.frombuffer(text, np.uint8)
    return Tokens(np.array(shapes, np.uint8), np.array(styles, np.uint8), bits, trimmed)
