"""Fingerprints: hashes of rows' cells, equal for equal rows from any source or column order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from diskcarm.cases.cases import Cases, ScannedColumns
from diskcarm.cases.column_reader import add_by_entry
from diskcarm.cases.scan import read_columns
from diskcarm.cases.splits import NO_CASE, TARGETS, Selection
from diskcarm.engine import hashing
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.engine.scratch import Scratch
from diskcarm.model import Model
from diskcarm.values import Array
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import NUMBERS, Shape

HIGHEST = 2**63 - 1
"""Fingerprints are int64 from 0 to this."""


def _cell_keys(column: Parsed, format: ColumnFormat) -> Array:
    """int64 [entry]. Sources differ in how they store a number, so 7, 7.0 and '7' match."""
    column = column.without(format.missing, format.decimal)
    found = (column.numbers(format.decimal) + 0.0).view(np.int64)
    if column.has_text:
        _, _, _, offsets, text = column.cells
        texts = hashing.span_keys(text, offsets[:-1], offsets[1:])
        found = np.where(column.among(NUMBERS), found, texts)
    found[column.having(Shape.MISSING)] = hashing.MISSING
    return found


class Fingerprinter:
    """Hashes some columns of each row, in the formats of `model` or else the table's own."""

    def __init__(
        self, columns: ScannedColumns, names: Sequence[str], model: Model | None = None
    ) -> None:
        self.names = sorted(names, key=columns.places.__getitem__)
        self._places = [columns.places[name] for name in self.names]
        formats = {name: columns.roles[columns.places[name]].format for name in names}
        formats |= {column.name: column.format for column in model.columns} if model else {}
        self._formats = [formats[name] for name in self.names]
        self._salts = hashing.text_keys([name.strip().casefold() for name in self.names])

    def of_cells(self, scratch: Scratch, block: int) -> Iterator[tuple[Array, Array]]:
        """For each column: each row's entry, and the uint64 hash of each entry."""
        columns = read_columns(scratch, block, self._places)
        for column, format, salt in zip(columns, self._formats, self._salts, strict=True):
            yield column.cells.codes, hashing.scramble(_cell_keys(column, format) ^ salt)

    def of_rows(self, scratch: Scratch, block: int, rows: int) -> Array:
        sums = np.zeros(rows, np.uint64)
        for codes, hashes in self.of_cells(scratch, block):
            add_by_entry(codes, hashes, sums)
        return (sums >> np.uint64(1)).view(np.int64)


def identifying_columns(columns: ScannedColumns) -> list[str]:
    """The columns to fingerprint: those in use, less dates, which each load may stamp anew."""
    return sorted(it.name for it in columns.roles if not it.left_out and it.kind != "date")


@dataclass
class RowSample:
    """Case counts by fingerprint and class, for the `most` lowest fingerprints: up to `limit`.

    Equal rows are all in or all out, and the order of rows cannot change the sample.
    """

    most: int
    limit: int = HIGHEST
    pair_counts: PairCounts = field(default_factory=PairCounts)

    def add(self, prints: Array, labels: Array, counts: Array | None = None) -> None:
        kept = np.flatnonzero((prints <= self.limit) & (labels != NO_CASE))
        counts = np.ones(len(kept), np.int64) if counts is None else counts[kept]
        self.pair_counts.add(prints[kept], labels[kept], counts)
        if len(self.pair_counts) > self.most:
            self._lower_limit(
                int(np.partition(self.pair_counts.pairs()[0], self.most)[self.most]) - 1
            )

    def _lower_limit(self, limit: int) -> None:
        held, self.pair_counts, self.limit = self.pair_counts.pairs(), PairCounts(), limit
        self.add(*held)

    def __iadd__(self, other: Self) -> Self:
        self._lower_limit(min(self.limit, other.limit))
        self.add(*other.pair_counts.pairs())
        return self

    def repeats(self) -> tuple[Array, Array]:
        """The fingerprints in ascending order, and how many cases have each."""
        return self.pair_counts.key_totals()


@dataclass
class SampleRows(Pass[RowSample]):
    fingerprints: Fingerprinter
    selection: Selection
    most: int
    reads = TARGETS

    def start(self) -> RowSample:
        return RowSample(self.most)

    def visit(self, total: RowSample, block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        total.add(self.fingerprints.of_rows(shard.scratch, block, len(labels)), labels)


def sample_rows(
    cases: Cases, names: Sequence[str], most: int, model: Model | None = None
) -> RowSample:
    work = SampleRows(Fingerprinter(cases.columns, names, model), cases.selection, most)
    return cases.run(work, "sampling rows", share=0)
