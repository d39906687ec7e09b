"""The grammar of `diskcarm.values`, applied to a whole column of a block at once."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from diskcarm import values
from diskcarm.cases import keys
from diskcarm.model import Array, Kind
from diskcarm.values import cells as stored
from diskcarm.values.cells import Cells

BLANK, PLACEHOLDER, NUMBER, CODE, DATE, LIST, WORD = FORMS = range(7)
"""What an entry looks like."""

PATTERNS = {
    BLANK: "",
    PLACEHOLDER: values.PLACEHOLDER,
    CODE: values.CODE,
    NUMBER: values.NUMBER,
    DATE: values.DATE,
    LIST: r"(?s:\[.*\])",
}
FEW = 400
"""Up to this many texts are read one by one, which spares most runs the loading of Arrow."""

_FORM_OF_TAG = np.array([BLANK, NUMBER, NUMBER, WORD, WORD, BLANK], np.uint8)
_ANY_FORM = re.compile("|".join(f"({pattern})" for pattern in PATTERNS.values()))


class Members(NamedTuple):
    """The values in a column's entries: one each, or any number in a set-valued column."""

    keys: Array
    entries: Array | None
    """The entry of each key, ascending; None where key `i` is of entry `i`."""
    names: Callable[[Array], list[Any]]
    """The categories at these places of `keys`."""


@dataclass
class Reading:
    """A column's cells, with the form of each entry, and its text parsed once."""

    cells: Cells
    forms: Array
    parsed: Array | None
    """float64 [entry]: the number or date in a text. None if no text holds one."""

    @classmethod
    def of(cls, cells: Cells) -> "Reading":
        forms = _FORM_OF_TAG[cells.tags]
        texts = np.flatnonzero(cells.tags == stored.TEXT) if len(cells.offsets) else ()
        if not len(texts):
            return cls(cells, forms, None)
        texts = np.asarray(texts)
        forms[texts], found = (_read_few if len(texts) <= FEW else _read_many)(cells, texts)
        if np.isnan(found).all():
            return cls(cells, forms, None)
        parsed = np.full(len(forms), np.nan)
        parsed[texts] = found
        return cls(cells, forms, parsed)

    def numbers(self, kind: Kind) -> Array:
        """Each entry as a number or a date; NaN is missing."""
        tags, bits = self.cells.tags, self.cells.bits
        numbers = np.full(len(tags), np.nan)
        if self.parsed is not None:
            np.copyto(numbers, self.parsed, where=(self.forms == DATE) == (kind == "date"))
        if kind == "number":
            np.copyto(numbers, bits, where=tags == stored.INTEGER)
            np.copyto(numbers, bits.view(np.float64), where=tags == stored.REAL)
        return numbers

    def members(self, kind: Kind) -> Members:
        if kind == "items":
            return self._items()
        if kind == "text":
            return Members(self._category_keys(), None, self._categories)
        found = keys.number_keys(self.numbers(kind))
        return Members(found, None, lambda at: list(keys.key_numbers(found[at]).tolist()))

    def _categories(self, at: Array) -> list[Any]:
        return [values.as_category(cell) for cell in self.cells.entries(at)]

    def _category_keys(self) -> Array:
        cells = self.cells
        found = np.empty(len(cells.tags), np.int64)
        if len(cells.offsets):
            found = keys.span_keys(cells.text, cells.offsets[:-1], cells.offsets[1:])
        others = np.flatnonzero((cells.tags != stored.TEXT) & (cells.tags != stored.NULL))
        if len(others):
            found[others] = keys.text_keys(self._categories(others))
        found[self.forms == BLANK] = keys.MISSING
        return found

    def _items(self) -> Members:
        text = self.cells.text
        entries, starts, stops, plain = keys.split_arrays(self.cells, self.forms == LIST)
        rest = np.flatnonzero(~plain)
        sets = [values.as_items(cell) for cell in self.cells.entries(rest)]
        names = [name for members in sets for name in members or ()]
        missing = rest[np.array([members is None for members in sets], bool)]
        sizes = np.array([len(members or ()) for members in sets], np.int64)
        owners = np.concatenate([entries, np.repeat(rest, sizes), missing])
        found = [keys.span_keys(text, starts, stops), keys.text_keys(names)]
        members = np.concatenate([*found, np.full(len(missing), keys.MISSING)])
        order = np.argsort(owners, kind="stable")
        order = order[keys.first_mentions(owners[order], members[order])]

        def name(at: int) -> str:
            if at >= len(entries):
                return names[at - len(entries)]
            return text[starts[at] : stops[at]].tobytes().decode(errors="replace")

        return Members(
            members[order],
            owners[order],
            lambda at: [name(place) for place in order[at].tolist()],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Spill one byte a row where that is enough, and nothing that can be derived."""
        codes, tags, bits, offsets, text = self.cells
        codes = codes.astype(np.uint8) if len(tags) <= 256 else codes
        parts = codes, tags, bits if bits.any() else None, offsets, text
        return _unspill, (*parts, self.forms if len(offsets) else None, self.parsed)


def _unspill(*parts: Any) -> Reading:
    codes, tags, bits, offsets, text, forms, parsed = parts
    bits = np.zeros(len(tags), np.int64) if bits is None else bits
    cells = Cells(codes.astype(np.uint16, copy=False), tags, bits, offsets, text)
    return Reading(cells, _FORM_OF_TAG[tags] if forms is None else forms, parsed)


def _read_one(text: str) -> tuple[int, float]:
    found = _ANY_FORM.fullmatch(text.strip(" "))
    form = list(PATTERNS)[found.lastindex - 1] if found and found.lastindex else WORD
    if form not in (NUMBER, CODE, DATE):
        return form, np.nan
    value = values.as_date(text) if form == DATE else values.as_number(text)
    return (WORD, np.nan) if value is None else (form, value)


_read_short = lru_cache(8_192)(_read_one)


def _read_few(cells: Cells, at: Array) -> tuple[Array, Array]:
    texts: list[Any] = cells.entries(at)
    read = np.array([(_read_short if len(text) < 100 else _read_one)(text) for text in texts])
    return read[:, 0], read[:, 1]


def _read_many(cells: Cells, at: Array) -> tuple[Array, Array]:
    import pyarrow as pa
    import pyarrow.compute as pc

    def numpy(array: Any, dtype: type) -> Array:
        wide = array.cast(pa.from_numpy_dtype(dtype))
        return np.frombuffer(wide.buffers()[1], dtype, len(wide), wide.offset * dtype().itemsize)

    buffers = [None, pa.py_buffer(cells.offsets), pa.py_buffer(cells.text)]
    texts = pc.ascii_trim(pa.Array.from_buffers(pa.string(), len(cells.tags), buffers), " ")
    forms, parsed = np.full(len(texts), WORD, np.uint8), np.full(len(texts), np.nan)
    unread = np.arange(len(texts))
    for form in (CODE, NUMBER, DATE, BLANK, PLACEHOLDER, LIST):
        fits = pc.match_substring_regex(texts.view(pa.binary()), f"^(?:{PATTERNS[form]})$")
        if not fits.true_count:
            continue
        taken = numpy(fits, np.uint8).view(bool)
        places, unread = unread[taken], unread[~taken]
        forms[places] = form
        if form in (CODE, NUMBER):
            parsed[places] = numpy(texts.filter(fits).cast(pa.float64()), np.float64)
        elif form == DATE:
            try:
                parsed[places] = numpy(texts.filter(fits).cast(pa.timestamp("s")), np.int64)
            except pa.ArrowInvalid:  # zones, fractions, or a day that the month lacks
                found: list[Any] = texts.filter(fits).to_pylist()
                parsed[places] = np.array([values.as_date(text) for text in found], float)
                forms[places[np.isnan(parsed[places])]] = WORD
        texts = texts.filter(pc.invert(fits))
    return forms[at], parsed[at]
