"""Finding rows by their key: through an index where there is a database, else by a scan."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from diskcarm.errors import InputError, find_names, listed
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.case_id import is_numbered_through
from diskcarm.sources.keys import key_spellings
from diskcarm.sources.scanning import row_numbers
from diskcarm.values import Array, Cell
from diskcarm.values.cells import MAX_BLOCK_ROWS, Cells
from diskcarm.values.objects import to_cell

ENOUGH = 2
"""Two rows are enough to show that a key is not unique."""


def find_rows(
    source: Source, columns: Sequence[str], key: Mapping[str, Cell]
) -> list[tuple[Cell, ...]]:
    """Up to two rows with the key. '7' also finds 7, since a command's arguments are all text."""
    if (found := source.look_up(columns, key, ENOUGH)) is not None:
        return found
    found = []
    with source.scan([*key, *columns], MAX_BLOCK_ROWS // 8, 1) as parts:
        first = 1
        for block in chain(*parts):
            if is_numbered_through(source, list(key)):
                block[0] = row_numbers(first, len(block[0].codes))
                first += len(block[0].codes)
            matches = list(map(_equals, block, key.values()))
            for row in np.flatnonzero(np.logical_and.reduce(matches))[:ENOUGH]:
                cells = (it.entries(it.codes[[row]].astype(int))[0] for it in block[len(key) :])
                found.append(tuple(cells))
            if len(found) >= ENOUGH or (found and ROW_ID in key):
                break
    return found[:ENOUGH]


def _equals(cells: Cells, cell: Cell) -> Array:
    column, (given, other) = cells.to_array(), key_spellings(cell)
    return np.asarray((column == given) | (column == other))


def find_row(
    source: Source, columns: Sequence[str], key_columns: Sequence[str], key: Any
) -> dict[str, Cell]:
    """The one row whose `case_id` is `key`."""
    spelling = find_names(columns, source.columns, source.description)
    wanted = dict(zip(key_columns, _key_cells(key, key_columns), strict=True))
    found = find_rows(source, list(spelling.values()), wanted)
    if len(found) != 1:
        test = " and ".join(
            f"{'row id' if name == ROW_ID else name} {cell!r}" for name, cell in wanted.items()
        )
        how_many, way_out = ("several rows", "a unique") if found else ("no row", "the right")
        raise InputError(
            f"{source.description} has {how_many} with {test}; "
            f"check --key, or name {way_out} --key-column"
        )
    return dict(zip(spelling, found[0], strict=True))


def _key_cells(key: Any, columns: Sequence[str]) -> list[Cell]:
    """One cell for each key column. Several may come as the JSON array that `predict` wrote."""
    parts = list(key) if isinstance(key, list | tuple) else [key]
    if len(parts) == 1 and len(columns) > 1:
        with suppress(ValueError, TypeError):
            parts = list(json.loads(parts[0]))
    if len(parts) != len(columns):
        names = listed("row id" if name == ROW_ID else name for name in columns)
        raise InputError(f"the key is {names}; give --key once for each, in that order")
    return list(map(to_cell, parts))
