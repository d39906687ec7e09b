"""Choose few rules: add the one that gains most, reshape it, and go over them all again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diskcarm.classifiers.short.drafts import Draft, Proposal, Proposals
from diskcarm.model import NO_ITEM
from diskcarm.values import Array

SHORTLIST = 500
"""Mined rules that are tried at each step, out of all that are tried now and then."""
SHORTLISTS = 8
"""How often the shortlist is drawn up while a draft grows to its size."""
SHORTLIST_SHARE = 0.25
"""Rules that gain less than this share of the best need not be ranked for the shortlist."""

MOST_ADDITIONS = 512
"""The items that a rule may gain as it is reshaped: the first, which are the most telling."""

MOST_ROUNDS = 3
MOST_EXCHANGES = 1_000
"""A long classifier gets fewer rounds over its rules, to stay within this many rules in all."""

ANY_GAIN = -(2**62)


class Move(NamedTuple):
    gain: int
    position: int
    rule: Proposal


@dataclass
class Search:
    draft: Draft
    mined: Proposals
    columns: Array
    """int [item]: its column."""
    admit: Callable[[Array, Array], Proposals]
    """Those of some ruleitems, as items and labels, that reach the thresholds of a rule."""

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
        move = self._reshaped(kept)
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
        """A rule that gains more than `least`, reshaped from one that gains half of that."""
        start = self._best(shortlist, min(least // 2, least))
        move = start and self._reshaped(start)
        return move if move and move.gain > least else None

    def _best(self, proposals: Proposals, least: int = ANY_GAIN) -> Move | None:
        gains, positions = self.draft.gains(proposals, least, 1.0)
        if gains.max(initial=least) == least:
            return None
        at = int(gains.argmax())
        return Move(int(gains[at]), int(positions[at]), proposals.at(at))

    def _reshaped(self, move: Move) -> Move:
        while better := self._best(self._neighbours(move.rule), move.gain):
            move = better
        return move

    def _neighbours(self, rule: Proposal) -> Proposals:
        """The rule with an item dropped, swapped for another of its column, or added."""
        own = np.array(rule.items, np.int32)
        parts = []
        for at, item in enumerate(own):
            swaps = np.flatnonzero(self.columns == self.columns[item])[:MOST_ADDITIONS]
            parts.append(_each(np.delete(own, at), np.append([NO_ITEM] * (len(own) > 1), swaps), 1))
        parts.append(_each(own, np.arange(min(len(self.columns), MOST_ADDITIONS)), 0))
        items = np.vstack(parts)
        return self.admit(items, np.full(len(items), rule.label, np.int32))


def _each(kept: Array, added: Array, padding: int) -> Array:
    """Condsets of the kept items and one more. They share a prefix, which speeds counting."""
    items = np.full((len(added), padding + len(kept) + 1), NO_ITEM, np.int32)
    items[:, padding:-1], items[:, -1] = kept, added
    return items
