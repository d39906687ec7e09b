"""From column blocks to bitmaps: the one place where conditions meet many cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.column_reader import ColumnReader, Members
from diskcarm.cases.scan import read_columns
from diskcarm.cases.splits import NO_CASE, TARGETS
from diskcarm.engine import hashing
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.engine.passes import Pass, Shard, Total, WritingPass
from diskcarm.engine.searching import floors
from diskcarm.engine.simd import LANES
from diskcarm.jit import kernel
from diskcarm.model import Condition, Model
from diskcarm.values import Array, Kind
from diskcarm.values.cells import MAX_BLOCK_ROWS, Cells

BITMAPS = "bitmaps"
"""The scratch table of the training cases."""

BLOCK_BYTES = 4 * 2**20
"""The size that a block of bitmaps aims at. With many items, a block holds fewer cases."""


class ColumnEncoder:
    """The conditions on one column, as a lookup from a value's key to the items that it has.

    The keys that the conditions mention, sorted with MISSING first, cut all keys into atoms. Atom
    `2i + 1` is the `i`th of them, and atom `2i` is the range of keys between it and the one before.
    """

    def __init__(self, column: str, kind: Kind, conditions: dict[int, Condition]) -> None:
        self.column, self.kind = column, kind
        named = {
            value
            for condition in conditions.values()
            for value in (*condition.values, condition.low, condition.high)
            if value is not None
        }
        listed: list[Any] = list(named)
        if kind in ("number", "date"):
            found = hashing.number_keys(np.array(listed, float))
        else:
            found = hashing.text_keys(listed)
        self._keys, ranks = np.unique(np.append(found, hashing.MISSING), return_inverse=True)
        atom_of = dict(zip(listed, (2 * ranks + 1).tolist(), strict=False))
        atoms = 2 * len(self._keys) + 1
        items: list[list[int]] = [[] for _ in range(atoms)]
        for item, condition in conditions.items():
            for atom in self._atoms(condition, atom_of, atoms):
                items[atom].append(item)
        self._starts = np.cumsum([0, *map(len, items)])
        self._items = np.array([item for some in items for item in some], np.int64)

    @staticmethod
    def _atoms(condition: Condition, atom_of: dict[Any, int], atoms: int) -> Sequence[int]:
        named = [atom_of[value] for value in condition.values]
        match condition.operator:
            case "missing":
                return [1]
            case "interval":
                low, high = atom_of.get(condition.low, 1), atom_of.get(condition.high, atoms - 1)
                return range(low + 1, high + 1)
            case "!=":
                return [atom for atom in range(2, atoms) if atom not in named]
        return named

    def write(self, cells: Cells, members: Members, places: Array, bitmaps: Bitmaps) -> None:
        """Set bit `places[row]` in the bitmap of each item that a row has. -1 skips the row."""
        _set_bits(cells.codes, places, *self.items_of(cells, members), bitmaps.bits)

    def items_of(self, cells: Cells, members: Members) -> tuple[Array, Array]:
        """`firsts` and `items`, where entry `e` has `items[firsts[e]:firsts[e + 1]]`."""
        entries = np.arange(len(members.keys)) if members.entries is None else members.entries
        below = floors(members.keys, self._keys)
        atoms = 2 * below + 1 + (self._keys.take(below) != members.keys)
        firsts = np.zeros(len(cells.tags) + 1, np.int32)
        items = np.empty(np.diff(self._starts).take(atoms).sum(), np.int32)
        _list_items(entries, atoms, self._starts, self._items, firsts, items)
        return firsts, items


@kernel
def _list_items(
    entries: Array, atoms: Array, starts: Array, of_atoms: Array, firsts: Array, items: Array
) -> None:
    listed = 0
    for member in range(len(atoms)):
        for at in range(starts[atoms[member]], starts[atoms[member] + 1]):
            items[listed] = of_atoms[at]
            listed += 1
        firsts[entries[member] + 1] = listed
    for entry in range(1, len(firsts)):
        firsts[entry] = max(firsts[entry], firsts[entry - 1])


@kernel
def _set_bits(codes: Array, places: Array, firsts: Array, items: Array, bits: Array) -> None:
    for row in range(len(codes)):
        place = places[row]
        if place >= 0:
            at, stop = np.uint64(firsts[codes[row]]), np.uint64(firsts[codes[row] + np.uint64(1)])
            while at < stop:
                bits[np.uint64(items[at]), np.uint64(place >> 6)] |= 1 << (place & 63)
                at += np.uint64(1)


def column_encoders(conditions: Sequence[Condition]) -> list[ColumnEncoder]:
    """Item `i` is `conditions[i]`."""
    by_column: defaultdict[tuple[str, Kind], dict[int, Condition]] = defaultdict(dict)
    for item, condition in enumerate(conditions):
        by_column[condition.column, condition.kind][item] = condition
    return [ColumnEncoder(*column, some) for column, some in by_column.items()]


class ItemPass(Pass[Total]):
    """A pass that finds the items of each row from its columns in scratch."""

    reads = TARGETS

    def __init__(
        self,
        cases: Cases,
        conditions: Sequence[Condition],
        consume: bool = False,
        model: Model | None = None,
    ) -> None:
        """Cells are read in the formats of `model`, or without one in the table's own."""
        formats, self.selection = cases.columns.formats_for(model), cases.selection
        self.classes, self.items, self.consume = len(cases.classes), len(conditions), consume
        places = cases.columns.places
        self.encoders = sorted(column_encoders(conditions), key=lambda it: places[it.column])
        self.places = [places[it.column] for it in self.encoders]
        self.readers = [ColumnReader(it.kind, formats[it.column]) for it in self.encoders]

    def columns(self, block: int, shard: Shard) -> Iterator[tuple[Array, Array, Array]]:
        """For each column: each row's entry, then what `ColumnEncoder.items_of` gives."""
        columns = read_columns(shard.scratch, block, self.places, self.consume)
        for column, reader, encoder in zip(columns, self.readers, self.encoders, strict=True):
            yield column.cells.codes, *encoder.items_of(column.cells, reader.members(column))


class EncodingPass(ItemPass[Total]):
    """A pass that turns cases into bitmaps as it goes."""

    def blocks(self, shard: Shard) -> Iterator[tuple[list[int], int]]:
        """Runs of the scan's blocks. A wide table's are too short to make good bitmaps singly."""
        most = min(
            shard.resources.block_rows or MAX_BLOCK_ROWS, BLOCK_BYTES * 8 // (self.items + 1)
        )
        run: list[int] = []
        total = 0
        for block, rows in shard.scratch.cursor(TARGETS):
            if run and total + rows > most:
                yield run, total
                run, total = [], 0
            run.append(block)
            total += rows
        if run:
            yield run, total

    def encode(self, run: list[int], shard: Shard) -> Iterator[Bitmaps]:
        """The cases of a run as bitmaps: one block, or several if one would be too large."""
        parts = [self.selection.labels(shard.scratch, block) for block in run]
        labels, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
        unselected, *sizes = np.bincount(labels - NO_CASE, minlength=self.classes + 1)
        rows = np.argsort(labels.astype(np.int16), kind="stable")[unselected:]
        pieces = list(_pieces(np.array(sizes), BLOCK_BYTES * 5 // 4 // (8 * (self.items + 1))))
        columns: list[Iterable[Any]] = [self.columns(block, shard) for block in run]
        if len(pieces) > 1:
            columns = [list(some) for some in columns]
        for piece in pieces:
            bitmaps, places = Bitmaps.blank(self.items, piece), np.full(len(labels), -1)
            places[rows[: bitmaps.cases]], rows = bitmaps.places, rows[bitmaps.cases :]
            for some, block_places in zip(columns, np.split(places, ends[:-1]), strict=True):
                for codes, firsts, items in some:
                    _set_bits(codes, block_places, firsts, items, bitmaps.bits)
            yield bitmaps


def _pieces(sizes: Array, most_words: int) -> Iterator[Array]:
    """Cut cases, sorted by class, into blocks of `most_words`. Yields each block's class sizes."""
    words = -(-sizes // 64)
    firsts, step = 64 * (words.cumsum() - words), 64 * max(most_words // LANES, 1) * LANES
    for start in range(0, 64 * int(words.sum()), step):
        yield (start + step - firsts).clip(0, sizes) - (start - firsts).clip(0, sizes)


class _Encode(EncodingPass[int], WritingPass):
    def streams(self, shard: Shard) -> Any:
        shard.scratch.clear(BITMAPS)
        return super().streams(shard)

    def visit(self, total: int, block: list[int], shard: Shard) -> None:
        for number, bitmaps in enumerate(self.encode(block, shard), block[0]):
            if shard.stopping.is_set():
                return
            shard.scratch.put(BITMAPS, number, bitmaps.cases, bitmaps)


def encode(cases: Cases, conditions: Sequence[Condition], consume: bool) -> None:
    """Write the cases to BITMAPS. With `consume`, the columns are deleted to make room."""
    with cases.stage("encode"):
        cases.run(_Encode(cases, conditions, consume), "encoding cases")
