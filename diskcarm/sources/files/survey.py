"""Reading files to their end before a column's type is decided.

Each file is parsed once. Its blocks wait in a nameless scratch file, in their compact coded form,
until the types are known.
"""

import pickle
import tempfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from diskcarm.errors import InputError, find_name, listed
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.options.settings import FileSettings
from diskcarm.progress import rows_bar
from diskcarm.sources.files.raw_table import Batch, RawTable, long_cell, no_scratch
from diskcarm.values import Kind
from diskcarm.values.arrow import to_cells
from diskcarm.values.cells import MAX_BLOCK_ROWS, Block
from diskcarm.values.column_types import ColumnType
from diskcarm.values.conventions import Hints
from diskcarm.values.evidence import Evidence
from diskcarm.values.inference import Inferred, infer, kind_of
from diskcarm.values.parsed import Parsed, parse
from diskcarm.values.shapes import Shape

SPILL_IN_MEMORY = 2**22


class Survey:
    """The rows of files that have the same columns, in whatever order, as one table."""

    def __init__(
        self,
        tables: Sequence[RawTable],
        reading: FileSettings,
        key: Collection[str],
        spill: IO[bytes],
    ) -> None:
        self.tables, self.reading, self.key, self.spill = tables, reading, key, spill
        self.names = tuple(tables[0].names)
        self.evidence = [Evidence(name) for name in self.names]
        self.types: list[ColumnType] = []
        self.inferred: dict[str, Inferred] = {}
        """The reading of each column whose kind was not declared."""
        self.notes: list[str] = []
        self.rows = self._blocks = 0
        self._tags: list[set[int]] = [set() for _ in self.names]
        self._is_typed = all(table.typed for table in tables)

    def read(self, as_text: Collection[str]) -> None:
        """Decide the types. Columns named in `as_text` get no numbers, but may get dates."""
        orders = [self._order(table) for table in self.tables]
        for table, order in zip(self.tables, orders, strict=True):
            self._read(table, order)
        first, reading = self.tables[0], self.reading
        options = reading.na, reading.decimal, reading.date_order
        hints = Hints(first.description, *options, first.delimiter)
        categorical = categorical_columns(first, reading)
        verbatim = self.names if self._is_typed else [self.names[at] for at in first.verbatim]
        declared: dict[str, Kind] = dict.fromkeys([*categorical, *verbatim], "text")
        declared |= {
            column.name: "text"
            for column in self.evidence
            if column.name in as_text and kind_of(column, hints) != "date"
        }
        for table in self.tables:
            about = f"{table.description}: " if len(self.tables) > 1 else ""
            self.notes += [about + note for note in table.notes]
        decisions, key = infer(self.evidence, hints, declared), () if self._is_typed else self.key
        for column, tags, inferred in zip(self.evidence, self._tags, decisions, strict=True):
            is_text = column.name in as_text or column.name in categorical
            if self._is_typed and not is_text:
                self.types.append(ColumnType.of_tags(tags))
                continue
            is_text |= column.name in declared and column.filled > 0
            kind = ColumnType.of(column, inferred, hints, is_text)
            notes = list(kind.notes(column))
            is_whole = kind.declared == "INTEGER" and not notes
            if column.name in key and kind.kind != "text" and not is_whole:
                # As `predict --key` reads it from the file. As a number, 1.10 would be the key 1.1.
                kind = ColumnType("TEXT")
            elif column.name not in declared:
                self.inferred[column.name] = inferred
            self.types.append(kind)
            self.notes += [*notes, *inferred.reading_warnings]

    def blocks(self, only: Sequence[int] | None = None) -> Iterator[Block]:
        """The blocks as SQLite will store them, with all columns or `only` some."""
        only = range(len(self.types)) if only is None else only
        self.spill.seek(0)
        for _ in range(self._blocks):
            block: list[Parsed] = pickle.load(self.spill)
            cells = [self.types[at].stored(block[at]) for at in only]
            del block  # or it would be held while the next is loaded
            yield cells

    def _order(self, table: RawTable) -> list[int]:
        """The place in the table of each of our columns."""
        first = self.tables[0]
        names = [find_name(name, table.names, "column", table.description) for name in self.names]
        if extra := [name for name in table.names if name not in names]:
            raise InputError(
                f"{table.description} has {listed(extra)}, which {first.description} lacks;"
                " import it into a table of its own"
            )
        return [table.names.index(name) for name in names]

    def _read(self, table: RawTable, order: list[int]) -> None:
        bar = rows_bar(f"reading {table.description}", table.rows)
        with bar as advance, ThreadPoolExecutor(1) as helper:

            def keep(batch: Batch) -> None:
                for block in to_blocks(table, batch, order):
                    self._keep(block)
                advance(len(batch[0]))

            # One batch is parsed while the next is split into fields.
            keeping = helper.submit(lambda: None)
            for batch in table.batches():
                keeping.result()
                keeping = helper.submit(keep, batch)
            keeping.result()

    def _keep(self, block: Block) -> None:
        columns = []
        for evidence, tags, column in zip(self.evidence, self._tags, parse(block), strict=True):
            column = column.without(self.reading.na, self.reading.decimal)
            evidence.add(column, np.bincount(column.cells.codes, minlength=len(column)))
            if self._is_typed:
                tags.update(np.unique(column.cells.tags[column.shapes != Shape.MISSING]).tolist())
            columns.append(replace(column, padded=None))
        try:
            pickle.dump(columns, self.spill, protocol=4)
            self.spill.flush()
        except OSError as error:
            raise no_scratch(error) from error
        self._blocks += 1
        self.rows += len(block[0].codes)


def to_blocks(table: RawTable, batch: Batch, places: Sequence[int]) -> Iterator[Block]:
    """Some columns of a batch, as the file has them."""
    for start in range(0, len(batch[0]), MAX_BLOCK_ROWS):
        block = [to_cells(batch[place].slice(start, MAX_BLOCK_ROWS)) for place in places]
        for place, cells in zip(places, block, strict=True):
            if len(cells.text) > MAX_CELL_BYTES and np.diff(cells.offsets).max() > MAX_CELL_BYTES:
                raise long_cell(f"column {table.names[place]!r} of {table.description}")
        yield block


def categorical_columns(table: RawTable, reading: FileSettings) -> tuple[str, ...]:
    """The columns that the file or the user declares to be categories."""
    asked = (find_name(it, table.names, "column", table.description) for it in reading.categorical)
    return tuple(dict.fromkeys([*(table.names[place] for place in table.categorical), *asked]))


@contextmanager
def survey_files(
    tables: Sequence[RawTable],
    reading: FileSettings,
    scratch: Path | None,
    as_text: Collection[str] = (),
    key: Collection[str] = (),
) -> Iterator[Survey]:
    folder = str(scratch) if scratch else None
    with tempfile.SpooledTemporaryFile(SPILL_IN_MEMORY, dir=folder) as spill:
        survey = Survey(tables, reading, key, spill)
        survey.read(as_text)
        yield survey
