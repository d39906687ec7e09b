"""One column of one block of rows, with each distinct cell held once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from diskcarm.values import Array, Cell

INTEGER, REAL, TEXT, BLOB, NULL = 1, 2, 3, 4, 5
"""SQLite's own numbers for its storage classes."""

MAX_BLOCK_ROWS = 65_536
"""So that a code fits in 16 bits."""

NO_TEXT = np.empty(0, np.int32), np.empty(0, np.uint8)
"""The `offsets` and `text` of a column that has no TEXT or BLOB."""


class Cells(NamedTuple):
    """A dictionary-coded column that, unlike Arrow's, may mix types as SQLite does.

    An *entry* is a value of the dictionary, and row `i` holds entry `codes[i]`. Later stages work
    on the entries, which are usually few. The arrays are contiguous, writable and of exactly these
    types, so that numba compiles each kernel once.
    """

    codes: Array
    """uint16 [row]. Every entry is used by some row. Two entries may hold equal cells."""
    tags: Array
    """uint8 [entry]: the storage class."""
    bits: Array
    """int64 [entry]: an INTEGER, or the bits of a REAL that is not NaN; else 0."""
    offsets: Array
    """int32 [entry + 1]: where the entry's bytes lie in `text`. Empty if none is TEXT or BLOB."""
    text: Array
    """uint8: UTF-8 of TEXT, and the bytes of BLOBs."""

    @classmethod
    def of(cls, column: Iterable[Cell]) -> "Cells":
        """Code a column of Python values."""
        seen: dict[tuple[type, Cell], int] = {}
        codes = [seen.setdefault((type(cell), cell), len(seen)) for cell in column]
        tags = np.full(len(seen), NULL, np.uint8)
        bits = np.zeros(len(seen), np.int64)
        reals, texts = bits.view(np.float64), [b""] * len(seen)
        for entry, (_, cell) in enumerate(seen):
            if isinstance(cell, str):
                tags[entry], texts[entry] = TEXT, cell.encode(errors="replace")
            elif isinstance(cell, bytes):
                tags[entry], texts[entry] = BLOB, cell
            elif isinstance(cell, int):
                tags[entry], bits[entry] = INTEGER, cell
            elif cell is not None and cell == cell:
                tags[entry], reals[entry] = REAL, cell
        has_text = ((tags == TEXT) | (tags == BLOB)).any()
        offsets = np.cumsum([0, *map(len, texts)] if has_text else [], dtype=np.int32)
        text = np.frombuffer(bytearray().join(texts), np.uint8)
        return cls(np.array(codes, np.uint16), tags, bits, offsets, text)

    @classmethod
    def of_numbers(cls, entries: Array, codes: Array) -> "Cells":
        """From entries that are int64, or float64 and not NaN."""
        tags = np.full(len(entries), REAL if entries.dtype.kind == "f" else INTEGER, np.uint8)
        bits = np.ascontiguousarray(entries).view(np.int64)
        return cls(codes, tags, bits, *NO_TEXT)

    def entries(self, which: Array | None = None) -> list[Cell]:
        """The entries, or some of them, as Python values."""
        at = np.arange(len(self.tags)) if which is None else which
        tags = self.tags[at]
        cells = np.full(len(at), None, object)
        cells[tags == INTEGER] = self.bits[at[tags == INTEGER]]
        cells[tags == REAL] = self.bits.view(np.float64)[at[tags == REAL]]
        found: list[Cell] = cells.tolist()
        places = np.flatnonzero((tags == TEXT) | (tags == BLOB))
        starts, stops = self.offsets[at[places]].tolist(), self.offsets[at[places] + 1].tolist()
        text, is_text = self.text.data, (tags[places] == TEXT).tolist()
        for place, start, stop, decode in zip(places.tolist(), starts, stops, is_text, strict=True):
            raw = text[start:stop]
            found[place] = str(raw, "utf-8", "replace") if decode else bytes(raw)
        return found

    def to_list(self) -> list[Cell]:
        """The cell of each row."""
        entries = self.entries()
        return [entries[code] for code in self.codes.tolist()]

    def to_array(self) -> Array:
        """The cell of each row: as integers or floats if all are, else as objects."""
        for tag, kind in (INTEGER, np.int64), (REAL, np.float64):
            if (self.tags == tag).all():
                return self.bits.view(kind).take(self.codes)
        return np.array(self.entries(), object).take(self.codes)


Block = list[Cells]
"""Consecutive rows, as one `Cells` for each column asked for."""
