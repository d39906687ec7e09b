"""Finding copies of rows, and keeping each in the fold of its original.

If a row is in the training set and its copy in the test set, the test flatters the model. But in
a table of few columns, different things have equal rows, and future rows will repeat them too.
Such natural repeats must be split like other rows. `find_copies` tells the two kinds apart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.fingerprints import (
    Fingerprinter,
    RowSample,
    SampleRows,
    identifying_columns,
    sample_rows,
)
from diskcarm.cases.splits import GROUPS, NO_CASE, TARGETS, Selection
from diskcarm.engine.hashing import scramble
from diskcarm.engine.passes import Pass, Shard, WritingPass
from diskcarm.engine.searching import floors
from diskcarm.values import Array

SAMPLE = 2**15
"""How many distinct rows are sampled."""
LEAST_SHARE = 0.01
"""A smaller share of copies cannot move a test figure by much, and is ignored."""
FEWEST_ORIGINALS = 10
WIDE = 6
"""Fewer columns than this may all describe one thing, as a city, its state and its country do."""
UNLIKELY = 1_000
"""Equal rows are suspect if, with independent columns, under 1 row in this many would have one."""
FEW_ORIGINALS = 3
"""Where rows are copied n times, a row that occurs over this many times n is a natural repeat."""
STRETCH = 8
"""This many consecutive rows, with their classes, do not recur by chance."""


@dataclass(frozen=True)
class Copies:
    columns: list[str]
    """The columns in which a copy equals its original."""
    most_equal: int
    """A row that occurs more often than this is a natural repeat."""
    sample: RowSample

    @property
    def share(self) -> float:
        """The share of cases that are copies, not counting their originals."""
        counts = self.sample.repeats()[1]
        return float((counts[counts <= self.most_equal] - 1).sum() / counts.sum())


def find_copies(cases: Cases) -> Copies | None:
    """None unless the cases repeat in a way that chance does not explain. There are four signs:

    - Nearly every row occurs a multiple of some number of times.
    - Stretches of rows recur in the same order.
    - Equal rows are very unlikely in so wide a table, and they share their class.
    - Rows come in pairs far more often than the number of triples allows.
    """
    fingerprints = Fingerprinter(cases.columns, identifying_columns(cases.columns))
    if not fingerprints.names or cases.total < 2 * FEWEST_ORIGINALS:
        return None
    work = _CountByHash(fingerprints, cases.selection, by_column=True)
    buckets = cases.run(work, "counting values", share=0)
    chances = dict(zip(fingerprints.names, map(_chance_of_equal, buckets), strict=True))
    # Leave out constant columns, and all-different ones: a copy may have an id of its own.
    columns = [name for name in sorted(chances) if 0 < chances[name] < 1]
    if not columns:
        return None
    sample = sample_rows(cases, columns, SAMPLE)
    if len(sample.repeats()[0]) < FEWEST_ORIGINALS:
        return None
    counts = sample.pair_counts.pairs()[2]
    times = times_copied(counts, len(columns))
    if times == 1 and counts.sum() - len(counts) >= LEAST_SHARE * counts.sum():
        times = times_appended(cases, columns)
    most_equal = FEW_ORIGINALS * max(times, 2)
    equals_by_chance = cases.total * math.prod(chances[name] for name in columns)
    unlikely = len(columns) >= WIDE and equals_by_chance * UNLIKELY < 1
    if unlikely and _equal_rows_share_class(sample, cases.class_cases):
        most_equal = max(most_equal, 32, cases.total // 100)
    elif times == 1 and not _too_many_pairs(counts):
        return None
    copies = Copies(columns, most_equal, sample)
    return copies if copies.share >= LEAST_SHARE else None


@dataclass
class _CountByHash(Pass[Array]):
    """Counts cases in hash buckets: int64 [column, bucket], or [1, bucket] for whole rows."""

    fingerprints: Fingerprinter
    selection: Selection
    by_column: bool
    reads = TARGETS

    def start(self) -> Array:
        columns = len(self.fingerprints.names) if self.by_column else 1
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


def _chance_of_equal(buckets: Array) -> float:
    """The chance that two cases have the same cell; 0 if hash collisions explain all matches."""
    cases = float(buckets.sum())
    pairs, equal = cases * (cases - 1) / 2, float((buckets * (buckets - 1.0)).sum()) / 2
    colliding = pairs / len(buckets)
    return 0.0 if equal <= colliding + 4 * math.sqrt(colliding) else equal / pairs


def times_copied(counts: Array, columns: int) -> int:
    """The largest number that divides nearly all of the distinct rows' `counts`, or 1."""
    possible = np.unique(counts[counts <= _most_times(len(counts), columns)]).tolist()
    return int(max((it for it in possible if np.mean(counts % it == 0) >= 0.9), default=1))


def _most_times(distinct: int, columns: int) -> int:
    """Few distinct rows that each come many times are a designed experiment, and not copies."""
    return distinct // (10 if columns >= WIDE else 25)


def times_appended(cases: Cases, columns: Sequence[str]) -> int:
    """How often stretches of rows recur, as when a growing file is appended every night, or 1."""
    work = _SampleStretches(Fingerprinter(cases.columns, columns), cases.selection, SAMPLE)
    counts = cases.run(work, "comparing stretches of rows", share=0).repeats()[1]
    again = counts[counts > 1]
    if len(again) < max(FEWEST_ORIGINALS, LEAST_SHARE * len(counts)):
        return 1
    times = int(np.quantile(again, 0.9, method="higher"))
    return times if times <= _most_times(len(counts), len(columns)) else 1


class _SampleStretches(SampleRows):
    """Samples stretches of consecutive cases, leaving out those in which a row comes twice."""

    def visit(self, total: RowSample, block: int, shard: Shard) -> None:
        labels = self.selection.labels(shard.scratch, block)
        prints = self.fingerprints.of_rows(shard.scratch, block, len(labels))
        cases = (prints ^ labels)[labels != NO_CASE].view(np.uint64)
        if (stretches := len(cases) - STRETCH + 1) <= 0:
            return
        parts = [cases[at : at + stretches] for at in range(STRETCH)]
        hashes, varied = np.zeros(stretches, np.uint64), np.ones(stretches, bool)
        for at, part in enumerate(parts):
            hashes = scramble(hashes ^ part)
            for earlier in parts[:at]:
                varied &= part != earlier
        found = (hashes[varied] >> np.uint64(1)).view(np.int64)
        total.add(found, np.zeros(len(found), labels.dtype))


def _equal_rows_share_class(sample: RowSample, class_cases: Array) -> bool:
    """Whether equal rows differ in class far more rarely than two random cases do."""
    repeats = sample.repeats()[1]
    expected = (1 - ((class_cases / class_cases.sum()) ** 2).sum()) * np.count_nonzero(repeats > 1)
    return bool(len(sample.pair_counts) - len(repeats) <= expected / 4)


def _too_many_pairs(counts: Array) -> bool:
    """Random draws from any distribution give triples >= 2/3 * pairs² / singles. Copies do not."""
    _, singles, pairs, triples = np.bincount(counts.clip(max=4), minlength=4)[:4].tolist()
    least = min(2 / 3 * pairs**2 / max(singles, 1), pairs)
    return bool(triples < least / 2 - 1.5 * math.sqrt(least))


class PossibleCopies:
    """All rows but the natural repeats. Splitting these by fingerprint keeps copies together."""

    def __init__(self, cases: Cases, columns: Sequence[str], most_equal: int) -> None:
        """Makes a pass, to count equal rows."""
        self._fingerprints = Fingerprinter(cases.columns, columns)
        work = _CountByHash(self._fingerprints, cases.selection, by_column=False)
        (counts,) = cases.run(work, "counting equal rows", share=0)
        # In a large table, each bucket also counts unequal rows whose hashes collide.
        others = float(np.median(counts))
        self._is_rare = counts <= most_equal + others + 6 * math.sqrt(others * most_equal)

    def in_block(self, shard: Shard, block: int, rows: int) -> tuple[Array, Array]:
        """Each row's fingerprint, and whether the row may be a copy or have one."""
        prints = self._fingerprints.of_rows(shard.scratch, block, rows)
        return prints, self._is_rare[prints % len(self._is_rare)]


def draws(prints: Array, seed: int) -> Array:
    """A pseudo-random number from 0 to 1 for each fingerprint."""
    return scramble(prints.view(np.uint64) ^ scramble(np.array([seed]))) / 2.0**64


def join_folds(cases: Cases, copies: Copies, folds: int, seed: int) -> None:
    """Deal the originals again, evenly within each class, and each copy with its original."""
    prints, labels, _ = copies.sample.pair_counts.pairs(ordered=True)
    prints, first = np.unique(prints, return_index=True)
    turns = np.argsort(np.lexsort((draws(prints, seed), labels[first])))
    possible = PossibleCopies(cases, copies.columns, copies.most_equal)
    cases.run(_JoinFolds(possible, folds, seed, prints, turns % folds), "dealing folds", share=0)


@dataclass
class _JoinFolds(WritingPass):
    possible_copies: PossibleCopies
    folds: int
    seed: int
    sampled: Array
    """Ascending fingerprints whose folds were dealt evenly. Any other draws its fold at random."""
    their_folds: Array
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        groups = shard.scratch.get(GROUPS, block)
        prints, moved = self.possible_copies.in_block(shard, block, len(groups))
        at = floors(prints, self.sampled)
        drawn = (draws(prints, self.seed) * self.folds).clip(max=self.folds - 1)
        groups[moved] = np.where(self.sampled[at] == prints, self.their_folds[at], drawn)[moved]
        shard.scratch.put(GROUPS, block, len(groups), groups)
