"""A short classifier under construction, and how many errors a new rule would save on a sample.

A case's "place" is its bit in the sample's bitmaps. Weights and votes are whole numbers, so that
rounding never breaks a tie between gains.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from diskcarm.classifiers.assembly import majority_class
from diskcarm.classifiers.conditions import padded
from diskcarm.classifiers.matching import NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps, aligned, set_bits
from diskcarm.engine.simd import count_shared, intersect, lowest_bit
from diskcarm.jit import kernel
from diskcarm.model import NO_ITEM
from diskcarm.values import Array


class Proposal(NamedTuple):
    """A rule that may join a draft. It is worth adding if it saves more errors than its cost."""

    items: tuple[int, ...]
    label: int
    vote: int
    cost: int


class Proposals(NamedTuple):
    """Many proposals, as one array for each field."""

    items: Array
    labels: Array
    votes: Array
    costs: Array

    @classmethod
    def of(cls, rule: Proposal) -> "Proposals":
        labels = np.array([rule.label], np.int32)
        return cls(padded([rule.items]), labels, np.array([rule.vote]), np.array([rule.cost]))

    def take(self, index: Array) -> "Proposals":
        return Proposals(*(part[index] for part in self))

    def at(self, index: int) -> Proposal:
        items = sorted(item for item in self.items[index].tolist() if item != NO_ITEM)
        return Proposal(tuple(items), *(int(part[index]) for part in self[1:]))


class Draft(ABC):
    votes: ClassVar[bool] = False

    def __init__(self, sample: Bitmaps, weights: Array) -> None:
        self.sample, self.weights = sample, weights
        self.rules: list[Proposal] = []
        self.loss = 0
        """The weight of the misclassified cases, plus the cost of the rules."""
        places = 64 * sample.bits.shape[1]
        self._places, self._labels = sample.places, sample.labels
        self._wrong, self._work = aligned(2, places // 64)
        self._ranks = np.zeros(places, np.int64)
        """For each place: the position of the rule that decides, or the top total of votes."""
        voters = np.arange(len(weights) if self.votes else 0)
        self._totals = np.repeat(-voters[:, None], places, axis=1)
        self._update_loss()

    @abstractmethod
    def _predict(self) -> Array:
        """Each case's class by the rules, or NO_RULE."""

    def insert(self, position: int, rule: Proposal) -> None:
        self.rules.insert(position, rule)
        self._update_loss()

    def remove(self, position: int) -> Proposal:
        rule = self.rules.pop(position)
        self._update_loss()
        return rule

    def _update_loss(self) -> None:
        predicted, sizes = self._predict(), self.sample.sizes
        unmatched = predicted == NO_RULE
        remaining = np.bincount(self._labels[unmatched], minlength=len(sizes))
        predicted[unmatched] = majority_class(remaining, sizes, self.weights)
        flags = np.zeros(len(self._ranks), bool)
        flags[self._places] = predicted != self._labels
        self._wrong[:] = np.packbits(flags, bitorder="little").view(np.int64)
        errors = self.sample.class_counts(self._wrong[None])[0]
        self.loss = int(errors @ self.weights) + sum(rule.cost for rule in self.rules)

    def gains(self, proposals: Proposals, least: int, share: float) -> tuple[Array, Array]:
        """By how much each rule would cut the loss, at its best position, and that position.

        To save time, a gain of at most `least`, or `share` of the best, may be given as `least`.
        """
        gains = np.full(len(proposals.labels), least)
        positions = np.zeros_like(gains)
        sample = self.sample.bits, self.sample.bounds, self.weights
        state = self._wrong, self._ranks, self._totals
        scratch = self._work, np.empty(len(self.rules) + 1, np.int64)
        _gains(*sample, *state, *proposals, *scratch, least, share, gains, positions)
        return gains, positions


class ListDraft(Draft):
    """CBA: the first matching rule decides."""

    def _predict(self) -> Array:
        first = first_matches(self.sample, padded([*(rule.items for rule in self.rules), ()]))[0]
        self._ranks[self._places] = first
        return np.asarray(np.take([*(rule.label for rule in self.rules), NO_RULE], first))


class VoteDraft(Draft):
    """CMAR: the class with the highest total of votes wins.

    A total is stored as `votes * classes - class`. So the first class wins a tie, and the highest
    total tells which class it belongs to.
    """

    votes = True

    def _predict(self) -> Array:
        best = self._ranks.take(self._places)
        return np.where(best > 0, -best % len(self.weights), NO_RULE)

    def insert(self, position: int, rule: Proposal) -> None:
        self._add_votes(rule, rule.vote)
        super().insert(position, rule)

    def remove(self, position: int) -> Proposal:
        self._add_votes(self.rules[position], -self.rules[position].vote)
        return super().remove(position)

    def _add_votes(self, rule: Proposal, votes: int) -> None:
        places = set_bits(np.bitwise_and.reduce(self.sample.bits[list(rule.items)]))
        self._totals[rule.label, places] += votes * len(self.weights)
        self._ranks[places] = self._totals.take(places, axis=1).max(axis=0)


@kernel
def _gains(
    bits: Array,
    bounds: Array,
    weights: Array,
    wrong: Array,
    ranks: Array,
    totals: Array,
    items: Array,
    labels: Array,
    votes: Array,
    costs: Array,
    matched: Array,
    by_position: Array,
    bar: int,
    share: float,
    gains: Array,
    positions: Array,
) -> None:
    """A rule can mend misclassified cases of its class, and spoil correct cases of the others."""
    words, first_item = bits.shape[1], np.int64(bits.ctypes.data)
    run, errors = np.int64(matched.ctypes.data), np.int64(wrong.ctypes.data)
    for rule in range(len(labels)):
        own, among = labels[rule], first_item + 8 * words * (len(bits) - 1)
        for item in items[rule]:
            if item >= 0:
                intersect(run, among, first_item + 8 * words * item, words)
                among = run
        most = weights[own] * count_shared(run, errors, bounds[own], bounds[own + 1]) - costs[rule]
        by_position[:] = 0
        for turn in range(len(weights) if most > bar else 0):
            label = (own + turn) % len(weights)
            stake, flip = (-weights[label], -1) if turn else (weights[label], 0)
            won, vote = 0, votes[rule] * len(weights)
            for at in range(bounds[label], bounds[label + 1]):
                word = matched[np.uint64(at)] & (wrong[np.uint64(at)] ^ flip)
                while word:
                    place = np.uint64(64 * at + lowest_bit(word))
                    if len(totals):
                        won += totals[np.uint64(own), place] + vote > ranks[place]
                    else:
                        by_position[np.uint64(ranks[place])] += stake
                    word &= word - 1
            by_position[-1] += won * stake
        gain = -costs[rule]
        for position in range(len(by_position) - 1 if most > bar else -1, -1, -1):
            gain += by_position[position]
            if gain > gains[rule]:
                gains[rule], positions[rule] = gain, position
                bar = max(bar, min(int(gain * share), gain))
