"""A hash of each row's cells, by which equal rows are known in any order and from any source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

import numpy as np

from diskcarm.cases.cases import Cases, ScannedColumns
from diskcarm.cases.scan import stripe_of
from diskcarm.cases.splits import NO_CASE, TARGETS, Selection
from diskcarm.engine import hashing
from diskcarm.engine.pair_counts import PairCounts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.engine.scratch import Scratch
from diskcarm.jit import kernel
from diskcarm.model import Model
from diskcarm.values import Array
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.parsed import Parsed
from diskcarm.values.shapes import NUMBERS, Shape

HIGHEST = 2**63 - 1
"""Fingerprints are int64 from 0 to this."""


def _cell_keys(column: Parsed, format: ColumnFormat) -> Array:
    """int64 [entry]. Sources differ in how they store a number, so 7, 7.0 and '7' are one."""
    column = column.without(format.missing, format.decimal)
    found = (column.numbers(format.decimal) + 0.0).view(np.int64)
    if column.has_text:
        _, _, _, offsets, text = column.cells
        texts = hashing.span_keys(text, offsets[:-1], offsets[1:])
        found = np.where(column.among(NUMBERS), found, texts)
    found[column.shapes == Shape.MISSING] = hashing.MISSING
    return found


@dataclass(frozen=True)
class Fingerprints:
    """Hashes of some columns of a table, by their names and not their order."""

    columns: tuple[tuple[int, str, ColumnFormat], ...]
    """Each one's place in scratch, ascending, its name, and how it is read."""

    @classmethod
    def of(
        cls, columns: ScannedColumns, names: Sequence[str], model: Model | None = None
    ) -> "Fingerprints":
        """With the cells read as a `model` reads them, or else as they themselves show."""
        trained = {column.name: column.format for column in model.columns} if model else {}
        places = sorted((columns.places[name], name) for name in names)
        return cls(
            tuple((at, name, trained.get(name, columns.roles[at].format)) for at, name in places)
        )

    @property
    def names(self) -> list[str]:
        return [name for _, name, _ in self.columns]

    def of_cells(self, scratch: Scratch, block: int) -> Iterator[tuple[Array, Array]]:
        """For each column: each row's entry, and the uint64 hash of each entry."""
        salts = iter(hashing.text_keys([name.strip().casefold() for name in self.names]))
        for scratch_table, group in groupby(self.columns, lambda column: stripe_of(column[0])[0]):
            stripe = scratch.get(scratch_table, block)
            for at, _, format in group:
                column = stripe[stripe_of(at)[1]]
                yield column.cells.codes, hashing.scramble(_cell_keys(column, format) ^ next(salts))

    def of_rows(self, scratch: Scratch, block: int, rows: int) -> Array:
        sums = np.zeros(rows, np.uint64)
        for codes, hashes in self.of_cells(scratch, block):
            _add_hashes(codes, hashes, sums)
        return (sums >> np.uint64(1)).view(np.int64)


@kernel
def _add_hashes(codes: Array, hashes: Array, sums: Array) -> None:
    for row in range(len(codes)):
        sums[row] += hashes[codes[row]]


def identifying_columns(columns: ScannedColumns) -> list[str]:
    """Those that rules may use, except dates, since a row may be stamped each time it is loaded."""
    return sorted(it.name for it in columns.roles if not it.left_out and it.kind != "date")


@dataclass
class RowSample:
    """Cases by fingerprint and label, for all fingerprints up to a `limit` that keeps them few.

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
            self._lower(int(np.partition(self.pair_counts.pairs()[0], self.most)[self.most]) - 1)

    def _lower(self, limit: int) -> None:
        held, self.pair_counts, self.limit = self.pair_counts.pairs(), PairCounts(), limit
        self.add(*held)

    def __iadd__(self, other: Self) -> Self:
        self._lower(min(self.limit, other.limit))
        self.add(*other.pair_counts.pairs())
        return self

    def repeats(self) -> tuple[Array, Array]:
        """The fingerprints in ascending order, and the cases of each, of any label."""
        prints, _, counts = self.pair_counts.pairs()
        distinct, of_pair = np.unique(prints, return_inverse=True)
        return distinct, np.bincount(of_pair, counts, len(distinct)).astype(np.int64)


@dataclass
class _Sample(Pass[RowSample]):
    fingerprints: Fingerprints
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
    work = _Sample(Fingerprints.of(cases.columns, names, model), cases.selection, most)
    return cases.run(work, "sampling rows", share=0)
