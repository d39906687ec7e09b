"""Reading files to their end before a column's type is decided.

Each file is parsed once. Its blocks wait in a nameless scratch file, in their compact coded form,
until the types are known.
"""

import pickle
import tempfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from diskcarm.errors import InputError, find_name, listed
from diskcarm.progress import rows_bar
from diskcarm.settings import MAX_CELL_BYTES
from diskcarm.sources.arrow import to_cells
from diskcarm.sources.files.column_types import ColumnType, Judge, Tally
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.shapes import Parsed, parse, parse_together
from diskcarm.sources.files.table import Batch, Table, no_scratch, too_long
from diskcarm.values.cells import MAX_BLOCK_ROWS, TEXT, Block, Cells

SPILL_IN_MEMORY = 2**22
FEW_ENTRIES = 2**12
"""Columns with fewer entries are parsed together, or the start of each would cost the most."""
COLUMNS_TOGETHER = 256


class Survey:
    """The rows of files that have the same columns, in whatever order, as one table."""

    def __init__(
        self,
        tables: Sequence[Table],
        reading: ReadOptions,
        spill: IO[bytes],
        places: Sequence[int] | None,
    ) -> None:
        """Only the columns at `places` are kept, but all are read: any may show a decimal mark."""
        self.tables, self.reading, self.spill = tables, reading, spill
        self.names = tuple(tables[0].names)
        self.places = range(len(self.names)) if places is None else places
        self.tallies = [Tally(name) for name in self.names]
        self.types: list[ColumnType] = []
        self.notes: list[str] = []
        self.rows = self._blocks = 0

    def read(self, as_text: Collection[str]) -> None:
        """Decide the types. Columns named in `as_text` get no numbers, but may get dates."""
        orders = [self._order(table) for table in self.tables]
        for table, order in zip(self.tables, orders, strict=True):
            self._read(table, order)
        first = self.tables[0]
        judge = Judge(self.tallies, self.reading, first.description, first.delimiter)
        as_text = {*as_text, *categorical_columns(first, self.reading)}
        typed = all(table.typed for table in self.tables)
        self.types = [
            judge.decide(tally, tally.name in as_text, typed)
            for tally in (self.tallies[place] for place in self.places)
        ]
        layout_notes = dict.fromkeys(note for table in self.tables for note in table.notes)
        self.notes = [*layout_notes, *judge.notes]

    def blocks(self, only: Sequence[int] | None = None) -> Iterator[Block]:
        """The columns that were kept, or `only` some of them."""
        only = range(len(self.types)) if only is None else only
        self.spill.seek(0)
        for _ in range(self._blocks):
            block: list[Parsed] = pickle.load(self.spill)
            cells = [self.types[at].stored(block[at]) for at in only]
            del block  # or it would be held while the next is loaded
            yield cells

    def _order(self, table: Table) -> list[int]:
        """The place in the table of each of our columns."""
        first = self.tables[0]
        names = [find_name(name, table.names, "column", table.description) for name in self.names]
        if extra := [name for name in table.names if name not in names]:
            raise InputError(
                f"{table.description} has {listed(extra)}, which {first.description} lacks;"
                " import it into a table of its own"
            )
        return [table.names.index(name) for name in names]

    def _read(self, table: Table, order: list[int]) -> None:
        parser = BlockParser(table, self.reading, order)
        with rows_bar(f"reading {table.description}", table.rows) as advance:

            def keep(batch: Batch) -> None:
                for block in parser.blocks(batch):
                    self._keep(block)
                advance(len(batch[0]))

            # One batch is parsed while the next is split into fields.
            with ThreadPoolExecutor(1) as helper:
                keeping = None
                for batch in table.batches():
                    if keeping:
                        keeping.result()
                    keeping = helper.submit(keep, batch)
                if keeping:
                    keeping.result()

    def _keep(self, block: list[Parsed]) -> None:
        for tally, column in zip(self.tallies, block, strict=True):
            tally.add(column)
        try:
            pickle.dump([block[place] for place in self.places], self.spill, protocol=4)
            self.spill.flush()
        except OSError as error:
            raise no_scratch(error) from error
        self._blocks += 1
        self.rows += len(block[0].cells.codes)


class BlockParser:
    def __init__(self, table: Table, reading: ReadOptions, places: Sequence[int]) -> None:
        self.table, self.na, self.places = table, reading.na, places
        categorical = set(categorical_columns(table, reading))
        self.verbatim = [
            table.typed or place in table.verbatim or name in categorical
            for place, name in enumerate(table.names)
        ]

    def blocks(self, batch: Batch) -> Iterator[list[Parsed]]:
        for start in range(0, len(batch[0]), MAX_BLOCK_ROWS):
            yield self._parsed({place: self._coded(batch, place, start) for place in self.places})

    def _parsed(self, columns: dict[int, Cells]) -> list[Parsed]:
        parsed: dict[int, Parsed] = {}
        short: dict[bool, list[int]] = {False: [], True: []}
        for place, cells in columns.items():
            if len(cells.offsets) and len(cells.tags) < FEW_ENTRIES and (cells.tags == TEXT).all():
                short[self.verbatim[place]].append(place)
            else:
                parsed[place] = parse(cells, self.na, self.verbatim[place])
        for verbatim, places in short.items():
            for first in range(0, len(places), COLUMNS_TOGETHER):
                group = places[first : first + COLUMNS_TOGETHER]
                found = parse_together([columns[place] for place in group], self.na, verbatim)
                parsed.update(zip(group, found, strict=True))
        return [parsed[place] for place in self.places]

    def _coded(self, batch: Batch, place: int, start: int) -> Cells:
        cells = to_cells(batch[place].slice(start, MAX_BLOCK_ROWS))
        if len(cells.text) > MAX_CELL_BYTES and np.diff(cells.offsets).max() > MAX_CELL_BYTES:
            raise too_long(f"column {self.table.names[place]!r} of {self.table.description}")
        return cells


def categorical_columns(table: Table, reading: ReadOptions) -> tuple[str, ...]:
    """The columns that the file or the user declares to be categories."""
    asked = [
        find_name(name, table.names, "column", table.description) for name in reading.categorical
    ]
    return tuple(dict.fromkeys([*(table.names[place] for place in table.categorical), *asked]))


@contextmanager
def surveyed(
    tables: Sequence[Table],
    reading: ReadOptions,
    scratch: Path | None,
    as_text: Collection[str] = (),
    places: Sequence[int] | None = None,
) -> Iterator[Survey]:
    folder = None if scratch is None else str(scratch)
    with tempfile.SpooledTemporaryFile(SPILL_IN_MEMORY, dir=folder) as spill:
        survey = Survey(tables, reading, spill, places)
        survey.read(as_text)
        yield survey
