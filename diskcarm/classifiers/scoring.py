"""Applying a classifier to blocks of cases."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from diskcarm.cases.encode import BITMAPS
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.kinds import Answers
from diskcarm.classifiers.matching import NO_RULE, Ballot, first_matches
from diskcarm.engine.bitmaps import Bitmaps, set_bits
from diskcarm.engine.passes import Pass, Shard
from diskcarm.engine.simd import LANES
from diskcarm.model import NO_ITEM, Array, Classifier, Condition, Model, Rules
from diskcarm.model.profile import score_bins

MOST_SCORES = 2**17
"""Cases times classes that are scored at a time, so that the totals stay in the cache."""


@dataclass(frozen=True)
class Scores:
    """The answers for some consecutive cases of a block."""

    answers: Answers
    cases: slice
    predicted: Array
    first: Array | None = None
    """CBA: the position, from 0, of the rule that decided."""
    totals: Array | None = None
    """The others: float64 [case, class]."""

    @cached_property
    def probabilities(self) -> Array:
        if self.totals is None:
            positions, of_case = np.unique(np.asarray(self.first), return_inverse=True)
            return self.answers.by_rule(positions).take(of_case, axis=0)
        return self.answers.by_totals(self.totals)

    def add_to(self, histogram: Array) -> None:
        """Count these cases into `Answers.no_scores`."""
        has_odds = self.answers.classifier.counts.shape[1] == 2
        bins = score_bins(self.probabilities) if has_odds else self.predicted
        histogram += np.bincount(bins, minlength=len(histogram))


class Scorer:
    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        points = answers.classifier.points
        self._ballot = None if points is None else Ballot(answers.rules.items, points)

    @classmethod
    def of(cls, model: Model) -> tuple["Scorer", list[Condition]]:
        """A scorer, and the conditions that its bitmaps must hold: only those that it uses."""
        answers = Answers.of(model)
        rules, conditions = with_used_conditions(answers.rules, model.conditions)
        return cls(replace(answers, rules=rules)), conditions

    def score(self, bitmaps: Bitmaps) -> Iterator[Scores]:
        answers, words, done = self.answers, int(bitmaps.bounds[-1]), 0
        classes = answers.classifier.counts.shape[1]
        step = max(MOST_SCORES // classes // 64 // LANES, 2) * LANES
        firsts = None if self._ballot else first_matches(bitmaps, answers.rules.items)[0]
        for first in range(0, words, step):
            stop = min(first + step, words)
            places = set_bits(bitmaps.bits[-1, first:stop])
            cases, done = slice(done, done + len(places)), done + len(places)
            if self._ballot:
                totals = self._ballot.totals(bitmaps, first, stop).take(places, axis=1).T
                yield Scores(answers, cases, answers.winners(totals), totals=totals)
            elif firsts is not None:
                yield Scores(answers, cases, answers.rules.label[firsts[cases]], firsts[cases])

    def strongest(self, bitmaps: Bitmaps, predicted: Array) -> Array:
        """For a vote: the position of the rule that did most for each case's predicted class."""
        assert self._ballot
        found = self._ballot.strongest(bitmaps, predicted)
        return np.where(found == NO_RULE, len(self.answers.rules) - 1, found)


def with_used_conditions(
    rules: Rules, conditions: tuple[Condition, ...] | list[Condition]
) -> tuple[Rules, list[Condition]]:
    """Renumber the rules' items, in the same order, to leave out conditions that none uses."""
    used = np.zeros(len(conditions) + 1, bool)
    used[rules.items] = True
    renumbered = np.append(np.cumsum(used[:-1]) - 1, NO_ITEM).astype(np.int32)
    longest = max(int(np.count_nonzero((rules.items != NO_ITEM).any(axis=0))), 1)
    kept = [conditions[item] for item in np.flatnonzero(used[:-1]).tolist()]
    return replace(rules, items=renumbered.take(rules.items[:, :longest])), kept


def add_confusion(confusion: Array, actual: Array, predicted: Array) -> None:
    """Count cases into int64 [actual class, predicted class]."""
    np.add.at(confusion.reshape(-1), actual * len(confusion) + predicted, 1)


@dataclass
class _Votes:
    confusion: Array
    scores: Array

    def __iadd__(self, other: Self) -> Self:
        self.confusion += other.confusion
        self.scores += other.scores
        return self


@dataclass
class _Vote(Pass[_Votes]):
    scorer: Scorer
    classes: int
    reads = BITMAPS

    def start(self) -> _Votes:
        return _Votes(np.zeros((self.classes,) * 2, np.int64), self.scorer.answers.no_scores())

    def visit(self, total: _Votes, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        labels = bitmaps.labels
        for scores in self.scorer.score(bitmaps):
            add_confusion(total.confusion, labels[scores.cases], scores.predicted)
            scores.add_to(total.scores)


def training_votes(
    cases: Cases, algorithm: str, mined: Rules, classifier: Classifier, weights: Array
) -> tuple[Array, Array]:
    """The confusion matrix and the histogram of scores of the encoded cases."""
    answers = Answers(algorithm, mined.take(classifier.rules), classifier, tuple(weights.tolist()))
    votes = cases.table.run(_Vote(Scorer(answers), len(cases.classes)), "voting", rows=cases.total)
    return votes.confusion, votes.scores
