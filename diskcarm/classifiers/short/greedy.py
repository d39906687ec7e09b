"""Choose a few rules greedily: add the one that saves most errors, then revisit each in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diskcarm.classifiers.short.drafts import Draft, Proposal, Proposals
from diskcarm.model import NO_ITEM
from diskcarm.values import Array

SHORTLIST = 500
"""Trying every mined rule at each step is slow, so only a shortlist of this many is tried."""
SHORTLISTS = 8
"""How many times the shortlist is renewed from all mined rules while a draft grows to its size."""
SHORTLIST_SHARE = 0.25
"""Rules that gain less than this share of the best need not be ranked for the shortlist."""

MOST_ADDITIONS = 512
"""Only the first so many items may be added to a rule. They come from the strongest rules."""

MOST_ROUNDS = 3
MOST_EXCHANGES = 1_000
"""Each round tries to exchange every rule. A long classifier gets fewer rounds, to bound time."""

ANY_GAIN = -(2**62)


class Move(NamedTuple):
    gain: int
    position: int
    rule: Proposal


@dataclass
class GreedySearch:
    draft: Draft
    mined: Proposals
    columns: Array
    """The column of each item."""
    admit: Callable[[Array, Array], Proposals]
    """Given the items and labels of ruleitems, returns those that reach the thresholds."""

    def run(self, size: int) -> None:
        self._grow(size)
        for _ in range(min(MOST_ROUNDS, MOST_EXCHANGES // max(len(self.draft.rules), 1))):
            before = self.draft.loss
            shortlist = self._shortlist()
            for rule in list(self.draft.rules):
                self._exchange(self.draft.rules.index(rule), shortlist)
            self._grow(size)
            if self.draft.loss == before:
                break

    def _grow(self, size: int) -> None:
        rules, before = self.draft.rules, -1
        while before < len(rules) < size:
            before, shortlist = len(rules), self._shortlist()
            while len(rules) < min(before + size // SHORTLISTS + 1, size):
                move = self._new_rule(shortlist)
                if not move or move.gain <= 0:
                    break
                self.draft.insert(move.position, move.rule)

    def _exchange(self, position: int, shortlist: Proposals) -> None:
        """Take a rule out, and put in its best form, or a better rule, or none."""
        draft, before = self.draft, self.draft.loss
        old = draft.remove(position)
        kept = self._best(Proposals.of(old))
        assert kept
        move = self._reshape(kept)
        move = self._new_rule(shortlist, move.gain) or move
        if move.gain > 0:
            draft.insert(move.position, move.rule)
        if draft.loss > before:  # gains overlook that the default class may change
            if move.gain > 0:
                draft.remove(move.position)
            draft.insert(position, old)

    def _shortlist(self) -> Proposals:
        useless = -int(self.mined.costs.max(initial=0))
        gains, _ = self.draft.gains(self.mined, useless, SHORTLIST_SHARE)
        return self.mined.take(np.argsort(-gains, kind="stable")[:SHORTLIST])

    def _new_rule(self, shortlist: Proposals, least: int = ANY_GAIN) -> Move | None:
        """Reshape the best rule of the shortlist, and return it if it gains more than `least`."""
        start = self._best(shortlist, min(least // 2, least))  # a weaker one would not catch up
        move = start and self._reshape(start)
        return move if move and move.gain > least else None

    def _best(self, proposals: Proposals, least: int = ANY_GAIN) -> Move | None:
        gains, positions = self.draft.gains(proposals, least, 1.0)
        if gains.max(initial=least) == least:
            return None
        at = int(gains.argmax())
        return Move(int(gains[at]), int(positions[at]), proposals.at(at))

    def _reshape(self, move: Move) -> Move:
        """Change one item of the rule at a time, for as long as it gains more."""
        while better := self._best(self._neighbours(move.rule), move.gain):
            move = better
        return move

    def _neighbours(self, rule: Proposal) -> Proposals:
        """The rule with an item dropped, swapped for another of its column, or added."""
        own = np.array(rule.items, np.int32)
        parts = []
        for at, item in enumerate(own):
            swaps = np.flatnonzero(self.columns == self.columns[item])[:MOST_ADDITIONS]
            swaps = np.append([NO_ITEM] * (len(own) > 1), swaps)
            parts.append(_with_each(np.append(NO_ITEM, np.delete(own, at)), swaps))
        parts.append(_with_each(own, np.arange(min(len(self.columns), MOST_ADDITIONS))))
        items = np.vstack(parts)
        return self.admit(items, np.full(len(items), rule.label, np.int32))


def _with_each(kept: Array, added: Array) -> Array:
    """The kept items with each added one. The condsets share a prefix, which speeds counting."""
    return np.column_stack([np.tile(kept, (len(added), 1)), added]).astype(np.int32)
