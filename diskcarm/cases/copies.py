"""Telling copies of a row from rows that are equal by nature, and keeping copies together.

A copy on each side of a split is a test row that was trained on. But a table of few columns has
equal rows anyway, as its future rows will, and keeping those together would test only the unknown.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.fingerprints import Fingerprints, RowSample, identifying_columns, sample_rows
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import GROUPS, NO_CASE, TARGETS, Selection
from diskcarm.engine import hashing
from diskcarm.engine.passes import Pass, Shard, WritingPass
from diskcarm.engine.searching import floors
from diskcarm.values import Array

SAMPLE = 2**15
LEAST_SHARE = 0.01
"""Fewer repeats than this cannot move a figure by much."""
FEWEST_ORIGINALS = 10
WIDE = 6
"""Fewer columns may all describe one thing, as a city, its state and its country do."""
UNLIKELY = 1_000
"""In a wide table, equal rows are copies if chance gives under one row in this many a twin."""
FEW_ORIGINALS = 3
"""Equal rows that stand for more originals than this are common by nature, even among copies."""
STRETCH = 8
"""So many rows in the same order, and of the same classes, do not come again by chance."""


@dataclass
class _Buckets(Pass[Array]):
    """Cases by hash, as int64 [column, bucket]: of each column's cell, or of the whole row."""

    fingerprints: Fingerprints
    selection: Selection
    by_column: bool
    reads = TARGETS

    def start(self) -> Array:
        columns = len(self.fingerprints.columns) if self.by_column else 1
        return np.zeros((columns, 2**19 // max(columns, 2)), np.int64)

    def visit(self, total: Array, block: int, shard: Shard) -> None:
        is_case = self.selection.labels(shard.scratch, block) != NO_CASE
        if not self.by_column:
            prints = self.fingerprints.of_rows(shard.scratch, block, len(is_case))
            np.add.at(total[0], prints[is_case] % total.shape[1], 1)
            return
        cells = self.fingerprints.of_cells(shard.scratch, block)
        for counts, (codes, hashes) in zip(total, cells, strict=True):
            cases = np.bincount(codes[is_case], minlength=len(hashes))
            np.add.at(counts, hashes % np.uint64(len(counts)), cases)


@dataclass
class _Stretches(Pass[RowSample]):
    """A sample of the stretches of consecutive cases in which no row comes twice."""

    fingerprints: Fingerprints
    selection: Selection
    reads = TARGETS

    def start(self) -> RowSample:
        return RowSample(SAMPLE)

    def visit(self, total: RowSample, block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        prints = self.fingerprints.of_rows(shard.scratch, block, len(labels))
        cases = (prints ^ labels)[labels != NO_CASE].view(np.uint64)
        if (stretches := len(cases) - STRETCH + 1) <= 0:
            return
        parts = [cases[at : at + stretches] for at in range(STRETCH)]
        hashes, varied = np.zeros(stretches, np.uint64), np.ones(stretches, bool)
        for at, part in enumerate(parts):
            hashes = hashing.scramble(hashes ^ part)
            for earlier in parts[:at]:
                varied &= part != earlier
        found = (hashes[varied] >> np.uint64(1)).view(np.int64)
        total.add(found, np.zeros(len(found), labels.dtype))


@dataclass(frozen=True)
class Together:
    """Which rows go where their cells send them: all but those that are common by nature."""

    fingerprints: Fingerprints
    common: Array
    """bool [bucket of fingerprints]."""

    @classmethod
    def of(cls, snapshot: Snapshot, names: Sequence[str], most_equal: int) -> "Together":
        fingerprints = Fingerprints.of(snapshot.columns, names)
        work = _Buckets(fingerprints, snapshot.cases().selection, by_column=False)
        (counts,) = snapshot.executor.run(work, "counting equal rows", share=0)
        others = float(np.median(counts))  # in a large table, every bucket is shared
        return cls(fingerprints, counts > most_equal + others + 6 * math.sqrt(others * most_equal))

    def rows(self, shard: Shard, block: int, rows: int) -> tuple[Array, Array]:
        """Each row's fingerprint, and whether it goes by that."""
        prints = self.fingerprints.of_rows(shard.scratch, block, rows)
        return prints, ~self.common[prints % len(self.common)]


def draws(prints: Array, seed: int) -> Array:
    """A number from 0 to 1 for each fingerprint."""
    return hashing.scramble(prints.view(np.uint64) ^ hashing.scramble(np.array([seed]))) / 2.0**64


@dataclass(frozen=True)
class Copies:
    columns: list[str]
    """Those in which a copy equals its original."""
    most_equal: int
    """More equal rows than this are common by nature."""
    sample: RowSample

    @property
    def share(self) -> float:
        """Of the cases, those that repeat an earlier one, leaving out the common."""
        counts = self.sample.repeats()[1]
        return float((counts[counts <= self.most_equal] - 1).sum() / counts.sum())


def find_copies(snapshot: Snapshot) -> Copies | None:
    """None unless the cases repeat in a way that chance does not explain."""
    fingerprints, cases = (
        Fingerprints.of(snapshot.columns, identifying_columns(snapshot.columns)),
        snapshot.cases(),
    )
    if not fingerprints.columns or cases.total < 2 * FEWEST_ORIGINALS:
        return None
    buckets = snapshot.executor.run(
        _Buckets(fingerprints, cases.selection, True), "counting values", share=0
    )
    chances = dict(zip(fingerprints.names, map(_chance_of_equal, buckets), strict=True))
    # A copy may have an id of its own.
    chances = {name: chance for name, chance in sorted(chances.items()) if 0 < chance < 1}
    if not chances:
        return None
    sample = sample_rows(cases, list(chances), SAMPLE)
    counts = sample.pair_counts.pairs()[2]
    times = times_copied(counts, len(chances))
    if len(sample.repeats()[0]) < FEWEST_ORIGINALS:
        return None
    if times == 1 and counts.sum() - len(counts) >= LEAST_SHARE * counts.sum():
        times = times_appended(cases, list(chances))
    most_equal = FEW_ORIGINALS * max(times, 2)
    twins = cases.total * math.prod(chances.values())
    unlikely = len(chances) >= WIDE and twins * UNLIKELY < 1
    if unlikely and _keep_their_class(sample, cases.class_cases):
        most_equal = max(most_equal, 32, cases.total // 100)
    elif times == 1 and not _too_many_pairs(counts):
        return None
    copies = Copies(list(chances), most_equal, sample)
    return copies if copies.share >= LEAST_SHARE else None


def _chance_of_equal(counts: Array) -> float:
    """That two cases have the same cell; 0 for a column that may well be all different."""
    cases = float(counts.sum())
    pairs, equal = cases * (cases - 1) / 2, float((counts * (counts - 1.0)).sum()) / 2
    colliding = pairs / len(counts)
    return 0.0 if equal <= colliding + 4 * math.sqrt(colliding) else equal / pairs


def times_copied(counts: Array, columns: int) -> int:
    """The number that divides nearly all counts of equal rows, if they are too many for luck."""
    most = len(counts) // (10 if columns >= WIDE else 25)  # a small grid repeats by design
    possible = np.unique(counts[counts <= most]).tolist()
    return int(max((it for it in possible if np.mean(counts % it == 0) >= 0.9), default=1))


def times_appended(cases: Cases, columns: Sequence[str]) -> int:
    """How often stretches of rows come, as when a file that grows is appended every night."""
    work = _Stretches(Fingerprints.of(cases.columns, columns), cases.selection)
    counts = cases.run(work, "comparing stretches of rows", share=0).repeats()[1]
    again = counts[counts > 1]
    if len(again) < max(FEWEST_ORIGINALS, LEAST_SHARE * len(counts)):
        return 1
    times = int(np.quantile(again, 0.9, method="higher"))
    return times if times <= len(counts) // (10 if len(columns) >= WIDE else 25) else 1


def _keep_their_class(sample: RowSample, class_cases: Array) -> bool:
    """Whether equal rows differ in class far more rarely than two cases at random do."""
    repeats = sample.repeats()[1]
    differing = 1 - ((class_cases / class_cases.sum()) ** 2).sum()
    return bool(
        len(sample.pair_counts) - len(repeats) <= differing * np.count_nonzero(repeats > 1) / 4
    )


def _too_many_pairs(repeats: Array) -> bool:
    """Rows drawn at random give at least 2/3 * pairs² / singles triples, whatever their odds."""
    _, singles, pairs, triples = np.bincount(repeats.clip(max=4), minlength=4)[:4].tolist()
    least = min(2 / 3 * pairs**2 / max(singles, 1), pairs)
    return bool(triples < least / 2 - 1.5 * math.sqrt(least))


@dataclass
class _JoinFolds(WritingPass):
    together: Together
    folds: int
    seed: int
    dealt: Array
    """The sample's fingerprints, ascending. Their folds are even; the others' are drawn."""
    their_folds: Array
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        groups = shard.scratch.get(GROUPS, block)
        prints, moved = self.together.rows(shard, block, len(groups))
        at = floors(prints, self.dealt)
        drawn = (draws(prints, self.seed) * self.folds).clip(max=self.folds - 1)
        groups[moved] = np.where(self.dealt[at] == prints, self.their_folds[at], drawn)[moved]
        shard.scratch.put(GROUPS, block, len(groups), groups)


def join_folds(snapshot: Snapshot, copies: Copies, folds: int, seed: int) -> None:
    """Deal the originals again, evenly within each class, and each copy with its original."""
    prints, labels, _ = copies.sample.pair_counts.pairs(ordered=True)
    prints, first = np.unique(prints, return_index=True)
    turns = np.argsort(np.lexsort((draws(prints, seed), labels[first])))
    together = Together.of(snapshot, copies.columns, copies.most_equal)
    snapshot.executor.run(
        _JoinFolds(together, folds, seed, prints, turns % folds), "dealing folds", share=0
    )
