"""The passes that summarise columns, as many at a time as memory allows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.column_reader import ColumnReader, Members
from diskcarm.cases.column_stats import ENTRIES
from diskcarm.cases.scan import STRIPE, read_columns
from diskcarm.cases.splits import NO_CASE, TARGETS, Selection
from diskcarm.discretise.summaries import (
    EXACT_PAIRS,
    EXACT_VALUES,
    CategorySummary,
    NumberSummary,
    Summary,
)
from diskcarm.engine.pair_counts import entry_counts
from diskcarm.engine.passes import Pass, Shard, Totals
from diskcarm.model import Column
from diskcarm.values import Array

PAIR_BYTES = 120
"""The most memory that a (value, class) pair takes, counting empty slots and merges' copies."""


@dataclass
class _Summarise(Pass[Totals[Summary]]):
    columns: dict[int, Column]
    """By their places in scratch."""
    selection: Selection
    class_cases: Array
    min_counts: Array
    most_pairs: int
    only: dict[int, Array]
    """For a second pass: the keys to count in each column."""
    reads = TARGETS

    def __post_init__(self) -> None:
        columns = self.columns.values()
        self._readers = [ColumnReader(it.kind, it.format) for it in columns if it.kind]

    def start(self) -> Totals[Summary]:
        limits = self.class_cases, self.min_counts, self.most_pairs
        return Totals(
            CategorySummary(column.name, *limits, self.only.get(at))
            if column.categorical
            else NumberSummary()
            for at, column in self.columns.items()
        )

    def visit(self, total: Totals[Summary], block: int, shard: Shard) -> None:
        classes = len(self.class_cases)
        row_labels = self.selection.labels(shard.scratch, block)
        seen = np.bincount(row_labels - NO_CASE, minlength=classes + 1)[1:]
        columns = read_columns(shard.scratch, block, self.columns)
        for column, reader, summary in zip(columns, self._readers, total, strict=True):
            members = reader.members(column)
            pairs = entry_counts(column.cells.codes, row_labels, len(column), classes)
            places, labels, counts = _by_member(members, *pairs)
            if isinstance(summary, NumberSummary):
                summary.add(members.keys[places], labels, counts)
            else:
                summary.add_members(members, places, labels, counts, seen)

    def run(self, cases: Cases, what: str) -> dict[int, Summary]:
        summaries = cases.run(self, what, share=len(self.columns) / len(cases.columns))
        return dict(zip(self.columns, summaries, strict=True))


@dataclass
class _FindTwins(Pass[Counter[tuple[int, str]]]):
    """Finds each (column, category) that a reader takes for another spelling of a listed one."""

    readers: dict[int, ColumnReader]
    selection: Selection
    reads = TARGETS

    def start(self) -> Counter[tuple[int, str]]:
        return Counter()

    def visit(self, total: Counter[tuple[int, str]], block: int, shard: Shard) -> None:
        is_case = self.selection.labels(shard.scratch, block) != NO_CASE
        columns = read_columns(shard.scratch, block, self.readers)
        for column, (at, reader) in zip(columns, self.readers.items(), strict=True):
            members, in_use = reader.members(column), np.zeros(len(column), bool)
            in_use[column.cells.codes[is_case]] = True
            in_use = in_use if members.entries is None else in_use[members.entries]
            if (respelt := members.respelt) is not None:
                total.update((at, name) for name in members.names(respelt[in_use[respelt]]))


def _by_member(
    members: Members, entries: Array, labels: Array, counts: Array
) -> tuple[Array, Array, Array]:
    """Repeat each entry's count for each of its members."""
    if members.entries is None:
        return entries, labels, counts
    sizes = np.bincount(members.entries, minlength=entries.max(initial=0) + 1)
    firsts, sizes = (np.cumsum(sizes) - sizes)[entries], sizes[entries]
    places = np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return places, np.repeat(labels, sizes), np.repeat(counts, sizes)


def summarise(cases: Cases, min_counts: Array) -> Iterator[list[tuple[Column, Summary]]]:
    """Summaries of the columns in use, in batches so that memory holds one at a time.

    A category is sure to be counted, exactly, if it has `min_counts` cases of some class.
    """
    resources = cases.resources
    room = resources.spare // (resources.workers + 1) // PAIR_BYTES
    for batch in _batches(cases, room):
        limits = cases.class_cases, min_counts, room // len(batch)
        yield _summarise_batch(cases, _Summarise(batch, cases.selection, *limits, only={}))


def _summarise_batch(cases: Cases, work: _Summarise) -> list[tuple[Column, Summary]]:
    batch, found = work.columns, work.run(cases, "summarising columns")
    again = {
        at: summary.survivors()
        for at, summary in found.items()
        if isinstance(summary, CategorySummary) and summary.overflowed
    }
    if again:
        work = replace(work, columns={at: batch[at] for at in again}, only=again)
        found |= work.run(cases, "counting frequent values")
        _find_twins(cases, work.columns, found)
    for summary in found.values():
        if isinstance(summary, NumberSummary):
            summary.shrink()
    return [(batch[at], summary) for at, summary in found.items()]


def _find_twins(cases: Cases, columns: dict[int, Column], found: dict[int, Summary]) -> None:
    """Note the uncounted categories that prediction would otherwise read as a frequent one."""
    summaries = {at: it for at in columns if isinstance(it := found[at], CategorySummary)}
    readers = {
        at: ColumnReader(column.kind, replace(column.format, categories=frequent))
        for at, column in columns.items()
        if column.kind and (frequent := tuple(summaries[at].frequent()))
    }
    if readers:
        work, share = _FindTwins(readers, cases.selection), len(readers) / len(cases.columns)
        for at, name in cases.run(work, "finding twins", share=share):
            summaries[at].twins.add(name)


def _batches(cases: Cases, room: int) -> Iterator[dict[int, Column]]:
    """Columns of one stripe, whose summaries together have at most `room` pairs."""
    used = [(at, column) for at, column in enumerate(cases.columns.roles) if column.kind]
    for _, stripe in groupby(used, lambda pair: pair[0] // STRIPE):
        batch: dict[int, Column] = {}
        pairs = 0
        for at, column in stripe:
            distinct = min(int(cases.columns.stats.totals[at, ENTRIES]), EXACT_VALUES)
            most = min(distinct * len(cases.classes), cases.total, EXACT_PAIRS)
            # A basket has any number of items, so a column of them gets a batch to itself.
            most = room if column.kind == "items" else most
            if batch and pairs + most > room:
                yield batch
                batch, pairs = {}, 0
            batch[at], pairs = column, pairs + most
        yield batch
