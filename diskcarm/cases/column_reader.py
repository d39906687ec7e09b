"""A column's format applied to a whole block: each entry's values, as keys that kernels take."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from diskcarm import values
from diskcarm.cases.json_arrays import first_mentions, split_arrays
from diskcarm.engine import hashing
from diskcarm.engine.searching import floors
from diskcarm.jit import kernel
from diskcarm.values import Array, Kind
from diskcarm.values.cells import BLOB, INTEGER, NULL, REAL, TEXT, Cells
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import FLOATS, Shape

UNLISTED = -1
_SPACE, _MISSING = ord(" "), hashing.MISSING


class Members(NamedTuple):
    """The values in a column's entries: one each, or any number in a set-valued column."""

    keys: Array
    entries: Array | None
    """The entry of each key, ascending; None where key `i` is of entry `i`."""
    names: Callable[[Array], list[Any]]
    """The values at these places of `keys`, as their cells spell them."""
    listed: Array | None = None
    """Each key's place among the format's `categories`, or UNLISTED. None if it has none."""
    respelt: Array | None = None
    """The places of `keys` whose cells are another spelling of a listed category."""


class ColumnReader:
    """`ColumnFormat.read` for a whole block, giving keys in place of values."""

    def __init__(self, kind: Kind, format: ColumnFormat) -> None:
        self.kind, self.format = kind, format
        self._keys = hashing.text_keys(format.categories)
        self._order = np.argsort(self._keys)
        self._ascending = self._keys.take(self._order)
        self._place = {name: place for place, name in enumerate(format.categories)}

    @cached_property
    def _alias_filter(self) -> Array:
        """A one-hash Bloom filter of the caseless keys of the format's aliases."""
        flags = np.zeros(256 << len(self.format.aliases).bit_length(), bool)
        flags[_caseless_keys(Cells.of(self.format.aliases)) & (len(flags) - 1)] = True
        return flags

    def _in_filter(self, caseless: Array) -> Array:
        return np.asarray(self._alias_filter.take(caseless & (len(self._alias_filter) - 1)))

    def members(self, column: Parsed) -> Members:
        if self.kind in ("number", "date"):
            found = hashing.number_keys(self.format.values(column, self.kind))
            return Members(found, None, lambda at: list(hashing.key_numbers(found[at]).tolist()))
        cells = (
            (column.padded or column.cells)
            if self.format.literal
            else self._missing_as_null(column)
        )
        if self.kind == "items":
            members, spans = _items(cells, column.having(Shape.LIST) & (cells.tags == TEXT))
        else:
            members = Members(category_keys(cells), None, lambda at: _categories(cells, at))
        if not self.format.categories or (self.format.literal and self.kind == "items"):
            return members
        listed = self._order.take(floors(members.keys, self._ascending))
        listed[self._keys.take(listed) != members.keys] = UNLISTED
        at = np.flatnonzero((listed == UNLISTED) & (members.keys != hashing.MISSING))
        # Looking for an alias runs in Python, so first rule out most values, such as ids.
        if len(at) and self.kind == "items":
            at = at[self._may_be_item_alias(cells, spans(at))]
        elif len(at):
            at = at[self._may_be_alias(column)[at]]
        return self._resolve_aliases(members._replace(listed=listed), at)

    def _missing_as_null(self, column: Parsed) -> Cells:
        column = column.without(self.format.missing, self.format.decimal)
        absent = column.having(Shape.MISSING)
        return column.cells._replace(tags=np.where(absent, np.uint8(NULL), column.cells.tags))

    def _may_be_alias(self, column: Parsed) -> Array:
        """bool [entry]: whether it could be another spelling of a listed category."""
        if self.format.literal:
            return np.asarray(column.cells.tags <= REAL)
        alike = self._in_filter(_caseless_keys(column.cells))
        return np.asarray(alike | column.among((*FLOATS[1:], Shape.POINT_EITHER)))

    def _may_be_item_alias(self, cells: Cells, spans: tuple[Array, Array]) -> Array:
        """The same for items, given as spans of the text. An empty span is always let through."""
        starts, stops = spans
        alike = self._in_filter(hashing.span_keys(_caseless(cells.text), starts, stops))
        lasts = cells.text.take(stops - 1)  # an alias may differ in outer spaces or final zeros
        unusual = (starts == stops) | (lasts >= 128) | (cells.text.take(starts) >= 128)
        has_points = bool((cells.text == ord(".")).any())
        return np.asarray(alike | unusual | np.isin(lasts, [*b" .", *b"0" * has_points]))

    def _resolve_aliases(self, members: Members, at: Array) -> Members:
        """Give each member in `at` that respells a listed category the key of that category."""
        listed = members.listed
        if listed is None or not len(at):
            return members
        _, first, again = np.unique(members.keys[at], return_index=True, return_inverse=True)
        names = map(self.format.category, members.names(at[first]))
        listed[at] = np.array([self._place.get(name, UNLISTED) for name in names])[again]
        found = np.where(listed == UNLISTED, members.keys, self._keys.take(listed))
        return members._replace(keys=found, respelt=at[listed[at] != UNLISTED])


def category_keys(cells: Cells) -> Array:
    """The key of each entry's `values.as_category`."""
    tags, found = cells.tags, np.empty(len(cells.tags), np.int64)
    if len(cells.offsets):
        found = hashing.span_keys(cells.text, cells.offsets[:-1], cells.offsets[1:])
    if not _mark_blanks(tags, cells.offsets, cells.text, found):
        return found
    if len(whole := np.flatnonzero(tags == INTEGER)):
        digits = cells.bits[whole].astype("S20")
        starts = np.arange(len(whole), dtype=np.int32) * 20
        stops = starts + np.strings.str_len(digits).astype(np.int32)
        found[whole] = hashing.span_keys(digits.view(np.uint8), starts, stops)
    if len(others := np.flatnonzero((tags == REAL) | (tags == BLOB))):
        found[others] = hashing.text_keys(_categories(cells, others))
    return found


@kernel
def _mark_blanks(tags: Array, offsets: Array, text: Array, found: Array) -> bool:
    """Give NULL and blank text the key MISSING. Returns whether any entry is a number or blob."""
    has_others = False
    for entry, tag in enumerate(tags):
        is_blank = tag == NULL
        if tag == TEXT:
            at = offsets[entry]
            while at < offsets[entry + 1] and text[at] == _SPACE:
                at += 1
            is_blank = at == offsets[entry + 1]
        elif not is_blank:
            has_others = True
        if is_blank:
            found[entry] = _MISSING
    return has_others


def _categories(cells: Cells, at: Array) -> list[Any]:
    return [values.as_category(cell) for cell in cells.entries(at)]


def _caseless_keys(cells: Cells) -> Array:
    return category_keys(cells._replace(text=_caseless(cells.text)))


def _caseless(text: Array) -> Array:
    """Bytes that are the same for any two spellings that differ only in letter case."""
    return np.asarray(np.minimum(text | np.uint8(32), np.uint8(128)))


def _items(cells: Cells, is_list: Array) -> tuple[Members, Callable[[Array], tuple[Array, Array]]]:
    """A column's items, and a lookup of their spans in its text (empty if JSON was parsed)."""
    text = cells.text
    entries, starts, stops, plain = split_arrays(cells, is_list)
    rest = np.flatnonzero(~plain)
    sets = [values.as_items(cell) for cell in cells.entries(rest)]
    names = [name for members in sets for name in members or ()]
    missing = rest[np.array([members is None for members in sets], bool)]
    sizes = np.array([len(members or ()) for members in sets], np.int64)
    owners = np.concatenate([entries, np.repeat(rest, sizes), missing])
    found = [hashing.span_keys(text, starts, stops), hashing.text_keys(names)]
    members = np.concatenate([*found, np.full(len(missing), hashing.MISSING)])
    order = np.argsort(owners, kind="stable")
    order = order[first_mentions(owners[order], members[order])]

    def name(at: int) -> str:
        if at >= len(entries):
            return names[at - len(entries)]
        return text[starts[at] : stops[at]].tobytes().decode(errors="replace")

    def spans(at: Array) -> tuple[Array, Array]:
        places = order[at].clip(max=len(entries))
        return np.append(starts, np.int32(1))[places], np.append(stops, np.int32(1))[places]

    members = members[order]
    return Members(members, owners[order], lambda at: list(map(name, order[at].tolist()))), spans


def rows_by_entry(cells: Cells) -> Array:
    """int64 [entry]: its rows. `np.bincount` would spend longer widening the codes to int64."""
    rows = np.zeros(len(cells.tags), np.int64)
    _count(cells.codes, rows)
    return rows


@kernel
def _count(codes: Array, rows: Array) -> None:
    for code in codes:
        rows[code] += 1


@kernel
def add_by_entry(codes: Array, amounts: Array, sums: Array) -> None:
    """`sums += amounts[codes]`, with no array in between."""
    for row in range(len(codes)):
        sums[row] += amounts[codes[row]]
