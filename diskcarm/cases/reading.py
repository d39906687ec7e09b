"""A column's format applied to a whole block: each entry's values, as keys that kernels take."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from diskcarm import values
from diskcarm.cases import keys
from diskcarm.jit import kernel
from diskcarm.model import Array, Kind
from diskcarm.values.cells import INTEGER, NULL, REAL, TEXT, Cells
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import FLOATS, Shape

UNLISTED = -1

_CASELESS = np.array([*bytes(range(128)).lower(), *[128] * 128], np.uint8)
"""Maps the bytes of any two spellings that differ only in letter case to the same bytes."""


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
    """Gives the keys of what `ColumnFormat.read` gives."""

    def __init__(self, kind: Kind, format: ColumnFormat) -> None:
        self.kind, self.format = kind, format
        self._keys = keys.text_keys(format.categories)
        self._order = np.argsort(self._keys)
        self._place = {name: place for place, name in enumerate(format.categories)}
        self._aliases = np.sort(_caseless_keys(Cells.of(["", *format.aliases])))

    def members(self, column: Parsed) -> Members:
        if self.kind in ("number", "date"):
            found = keys.number_keys(self.format.values(column, self.kind))
            return Members(found, None, lambda at: list(keys.key_numbers(found[at]).tolist()))
        if self.format.literal:
            cells = column.padded or column.cells
        else:
            column = column.without(self.format.missing, self.format.decimal)
            absent = column.shapes == Shape.MISSING
            cells = column.cells._replace(tags=np.where(absent, np.uint8(NULL), column.cells.tags))
        if self.kind == "items":
            members = _items(cells, (column.shapes == Shape.LIST) & (cells.tags == TEXT))
        else:
            members = Members(category_keys(cells), None, lambda at: _categories(cells, at))
        has_aliases = self.format.categories and not (self.format.literal and self.kind == "items")
        return self._as_trained(members, column) if has_aliases else members

    def _as_trained(self, members: Members, column: Parsed) -> Members:
        """Give each other spelling of a trained value that value's key."""
        listed = self._order.take(keys.floors(members.keys, self._keys.take(self._order)))
        listed[self._keys.take(listed) != members.keys] = UNLISTED
        unseen = (listed == UNLISTED) & (members.keys != keys.MISSING)
        if self.kind == "text" and unseen.any():
            unseen &= self._may_be_aliases(column)
        if len(at := np.flatnonzero(unseen)):
            _, first, again = np.unique(members.keys[at], return_index=True, return_inverse=True)
            names = map(self.format.category, members.names(at[first]))
            listed[at] = np.array([self._place.get(name, UNLISTED) for name in names])[again]
        found = np.where(listed == UNLISTED, members.keys, self._keys.take(listed))
        return members._replace(keys=found, listed=listed, respelt=at[listed[at] != UNLISTED])

    def _may_be_aliases(self, column: Parsed) -> Array:
        """bool [entry]: a quick sieve, so that Python need not fold a column of ids."""
        cells = column.cells
        if self.format.literal:
            return np.asarray(cells.tags <= REAL)
        alike = keys.among(_caseless_keys(cells), self._aliases)
        return np.asarray(alike | column.among((*FLOATS[1:], Shape.POINT_EITHER)))


def category_keys(cells: Cells) -> Array:
    """The key of each entry's `values.as_category`."""
    found = np.full(len(cells.tags), keys.MISSING)
    is_text = cells.tags == TEXT
    if len(cells.offsets):
        starts, stops = cells.offsets[:-1], cells.offsets[1:]
        found = np.where(is_text, keys.span_keys(cells.text, starts, stops), found)
        found[is_text & (starts == stops)] = keys.MISSING
        spaced = np.flatnonzero(is_text & (starts < stops))
        is_text[spaced[cells.text.take(starts[spaced]) == ord(" ")]] = False  # it may be blank
    if len(whole := np.flatnonzero(cells.tags == INTEGER)):
        digits = cells.bits[whole].astype("S20")
        starts = np.arange(len(whole), dtype=np.int32) * 20
        stops = starts + np.strings.str_len(digits).astype(np.int32)
        found[whole] = keys.span_keys(digits.view(np.uint8), starts, stops)
    if len(others := np.flatnonzero(~is_text & (cells.tags != INTEGER) & (cells.tags != NULL))):
        names = _categories(cells, others)
        found[others] = keys.text_keys([name or "" for name in names])
        found[others[[name is None for name in names]]] = keys.MISSING
    return found


def _categories(cells: Cells, at: Array) -> list[Any]:
    return [values.as_category(cell) for cell in cells.entries(at)]


def _caseless_keys(cells: Cells) -> Array:
    return category_keys(cells._replace(text=_CASELESS.take(cells.text)))


def _items(cells: Cells, is_list: Array) -> Members:
    text = cells.text
    entries, starts, stops, plain = keys.split_arrays(cells, is_list)
    rest = np.flatnonzero(~plain)
    sets = [values.as_items(cell) for cell in cells.entries(rest)]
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


def rows_by_entry(cells: Cells) -> Array:
    """int64 [entry]. numpy would first widen the codes, which costs more than counting them."""
    rows = np.zeros(len(cells.tags), np.int64)
    _count(cells.codes, rows)
    return rows


@kernel
def _count(codes: Array, rows: Array) -> None:
    for code in codes:
        rows[code] += 1
