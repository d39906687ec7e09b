"""The passes that summarise columns, as many at a time as memory allows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.column_reader import ColumnReader, Members
from diskcarm.cases.column_stats import ENTRIES
from diskcarm.cases.scan import stripe_of
from diskcarm.cases.splits import NO_CASE, Selection
from diskcarm.discretise.summaries import (
    EXACT_PAIRS,
    EXACT_VALUES,
    CategorySummary,
    NumberSummary,
    Summary,
)
from diskcarm.engine.pair_counts import entry_counts
from diskcarm.engine.passes import Pass, Shard
from diskcarm.model import Column
from diskcarm.values import Array

PAIR_BYTES = 120
"""A pair's slot at the lowest load, and its share of the copies made while merging."""


@dataclass
class Summaries:
    by_column: dict[int, Summary]

    def __iadd__(self, other: Self) -> Self:
        for at, summary in self.by_column.items():
            summary += other.by_column[at]  # type: ignore[operator]
        return self


@dataclass
class Summarise(Pass[Summaries]):
    """Summarise some columns of one stripe."""

    reads: str
    columns: dict[int, Column]
    selection: Selection
    class_cases: Array
    min_counts: Array
    most_pairs: int
    only: dict[int, Array]

    def __post_init__(self) -> None:
        self._readers = {
            at: ColumnReader(column.kind, column.format)
            for at, column in self.columns.items()
            if column.kind
        }

    def start(self) -> Summaries:
        limits = self.class_cases, self.min_counts, self.most_pairs
        return Summaries(
            {
                at: CategorySummary(column.name, *limits, self.only.get(at))
                if column.categorical
                else NumberSummary()
                for at, column in self.columns.items()
            }
        )

    def visit(self, total: Summaries, block: int, shard: Shard) -> None:
        classes = len(self.class_cases)
        row_labels = self.selection.labels(shard.scratch, block)
        seen = np.bincount(row_labels - NO_CASE, minlength=classes + 1)[1:]
        stripe = shard.scratch.get(self.reads, block)
        for at, summary in total.by_column.items():
            column = stripe[stripe_of(at)[1]]
            members = self._readers[at].members(column)
            pairs = entry_counts(column.cells.codes, row_labels, len(column), classes)
            places, labels, counts = _by_member(members, *pairs)
            if isinstance(summary, NumberSummary):
                summary.add(members.keys[places], labels, counts)
            else:
                summary.add_members(members, places, labels, counts, seen)


@dataclass
class _FindTwins(Pass[Counter[tuple[int, str]]]):
    """Counts, by column, the blocks in which each category would pass for a listed one."""

    reads: str
    readers: dict[int, ColumnReader]
    selection: Selection

    def start(self) -> Counter[tuple[int, str]]:
        return Counter()

    def visit(self, total: Counter[tuple[int, str]], block: int, shard: Shard) -> None:
        is_case = self.selection.labels(shard.scratch, block) != NO_CASE
        stripe = shard.scratch.get(self.reads, block)
        for at, reader in self.readers.items():
            column = stripe[stripe_of(at)[1]]
            members, in_use = reader.members(column), np.zeros(len(column), bool)
            in_use[column.cells.codes[is_case]] = True
            in_use = in_use if members.entries is None else in_use[members.entries]
            if members.respelt is not None:
                total.update(
                    (at, name) for name in members.names(members.respelt[in_use[members.respelt]])
                )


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
    """Summaries of the columns in use, a batch at a time so that each can be let go.

    A category is sure to be counted, exactly, if it has `min_counts` cases of some class.
    """
    resources = cases.resources
    room = resources.spare // (resources.workers + 1) // PAIR_BYTES
    for scratch_table, batch in _batches(cases, room):
        limits = cases.class_cases, min_counts, room // len(batch)
        yield _run_summarise(
            cases, Summarise(scratch_table, batch, cases.selection, *limits, only={})
        )


def _run_summarise(cases: Cases, work: Summarise) -> list[tuple[Column, Summary]]:
    batch = work.columns
    found = cases.run(work, "summarising columns", share=len(batch) / len(cases.columns)).by_column
    again = {
        at: summary.survivors()
        for at, summary in found.items()
        if isinstance(summary, CategorySummary) and summary.overflowed
    }
    if again:
        work = replace(work, columns={at: batch[at] for at in again}, only=again)
        share = len(again) / len(cases.columns)
        found |= cases.run(work, "counting frequent values", share=share).by_column
        _find_twins(cases, work, found)
    for summary in found.values():
        if isinstance(summary, NumberSummary):
            summary.settle()
    return [(batch[at], summary) for at, summary in found.items()]


def _find_twins(cases: Cases, work: Summarise, found: dict[int, Summary]) -> None:
    """Where rare categories went uncounted, those that resemble a frequent one must be found."""
    summaries = {at: it for at in work.columns if isinstance(it := found[at], CategorySummary)}
    readers = {
        at: ColumnReader(column.kind, replace(column.format, categories=frequent))
        for at, column in work.columns.items()
        if column.kind and (frequent := tuple(summaries[at].frequent()))
    }
    if readers:
        finding, share = _FindTwins(work.reads, readers, work.selection), len(readers)
        for at, name in cases.run(finding, "finding twins", share=share / len(cases.columns)):
            summaries[at].twins.add(name)


def _batches(cases: Cases, room: int) -> Iterator[tuple[str, dict[int, Column]]]:
    used = [(at, column) for at, column in enumerate(cases.columns.roles) if column.kind]
    for scratch_table, stripe in groupby(used, lambda pair: stripe_of(pair[0])[0]):
        batch: dict[int, Column] = {}
        pairs = 0
        for at, column in stripe:
            distinct = min(int(cases.columns.stats.figures[at, ENTRIES]), EXACT_VALUES)
            most = min(distinct * len(cases.classes), cases.total, EXACT_PAIRS)
            # Rare categories pile up between two rounds of forgetting.
            most = room if column.kind == "items" else most
            if batch and pairs + most > room:
                yield scratch_table, batch
                batch, pairs = {}, 0
            batch[at], pairs = column, pairs + most
        yield scratch_table, batch
