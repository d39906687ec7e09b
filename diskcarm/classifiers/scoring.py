"""Applying a classifier to blocks of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import BITMAPS
from diskcarm.classifiers.kinds import Decision, Vote, decision_of
from diskcarm.classifiers.matching import NO_RULE, Ballot, first_matches
from diskcarm.engine.bitmaps import Bitmaps, set_bits
from diskcarm.engine.passes import Additive, Pass, Shard
from diskcarm.engine.simd import LANES
from diskcarm.model import NO_ITEM, Condition, Model, Rules
from diskcarm.model.profile import score_bins
from diskcarm.values import Array

MOST_SCORES = 2**17
"""Cases times classes that are scored at a time, so that the totals stay in the cache."""


@dataclass(frozen=True)
class Scores:
    """The answers for some consecutive cases of a block."""

    decision: Decision
    cases: slice
    predicted: Array
    first: Array | None = None
    """For `FirstMatch`: the position, from 0, of the rule that decided each case."""
    totals: Array | None = None
    """For a `Vote`: float64 [case, class], the points of the matching rules."""

    @cached_property
    def probabilities(self) -> Array:
        if isinstance(self.decision, Vote) and self.totals is not None:
            return self.decision.by_totals(self.totals)
        positions, of_case = np.unique(np.asarray(self.first), return_inverse=True)
        return self.decision.by_rule(positions).take(of_case, axis=0)

    def add_to(self, histogram: Array) -> None:
        """Add these cases to a histogram of scores, which starts as `Decision.no_scores()`."""
        has_odds = self.decision.classes == 2
        bins = score_bins(self.probabilities) if has_odds else self.predicted
        histogram += np.bincount(bins, minlength=len(histogram))


class Scorer:
    def __init__(self, decision: Decision) -> None:
        self.decision = decision
        self._ballot = None
        if isinstance(decision, Vote):
            self._ballot = Ballot(decision.rules.items, decision.points)

    @classmethod
    def of(cls, model: Model) -> tuple["Scorer", list[Condition]]:
        """A model's scorer, and the conditions to encode for it: those of the kept rules."""
        decision = decision_of(model)
        rules, conditions = with_used_conditions(decision.rules, model.conditions)
        return cls(replace(decision, rules=rules)), conditions

    def score(self, bitmaps: Bitmaps) -> Iterator[Scores]:
        decision, words, done = self.decision, int(bitmaps.bounds[-1]), 0
        classes = decision.classes
        step = max(MOST_SCORES // classes // 64 // LANES, 2) * LANES
        firsts = None if self._ballot else first_matches(bitmaps, decision.rules.items)[0]
        for first in range(0, words, step):
            stop = min(first + step, words)
            places = set_bits(bitmaps.bits[-1, first:stop])
            cases, done = slice(done, done + len(places)), done + len(places)
            if self._ballot and isinstance(decision, Vote):
                totals = self._ballot.totals(bitmaps, first, stop).take(places, axis=1).T
                yield Scores(decision, cases, decision.winners(totals), totals=totals)
            elif firsts is not None:
                yield Scores(decision, cases, decision.rules.label[firsts[cases]], firsts[cases])

    def strongest(self, bitmaps: Bitmaps, predicted: Array) -> Array:
        """For a vote: the position of the rule that did most for each case's predicted class."""
        assert self._ballot
        found = self._ballot.strongest(bitmaps, predicted)
        return np.where(found == NO_RULE, len(self.decision.rules) - 1, found)


def with_used_conditions(
    rules: Rules, conditions: Sequence[Condition]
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
class _Votes(Additive):
    confusion: Array
    scores: Array


@dataclass
class _CountVotes(Pass[_Votes]):
    scorer: Scorer
    reads = BITMAPS

    def start(self) -> _Votes:
        decision = self.scorer.decision
        return _Votes(np.zeros((decision.classes,) * 2, np.int64), decision.no_scores())

    def visit(self, total: _Votes, block: int, shard: Shard) -> None:
        bitmaps: Bitmaps = shard.scratch.get(self.reads, block)
        labels = bitmaps.labels
        for scores in self.scorer.score(bitmaps):
            add_confusion(total.confusion, labels[scores.cases], scores.predicted)
            scores.add_to(total.scores)


def count_votes(cases: Cases, vote: Vote) -> tuple[Array, Array]:
    """The confusion matrix and the histogram of scores of the encoded cases."""
    votes = cases.run(_CountVotes(Scorer(vote)), "voting", rows=cases.total)
    return votes.confusion, votes.scores
