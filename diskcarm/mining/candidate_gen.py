"""candidateGen: a class's ruleitems of the next length, all of them or the most promising."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diskcarm.discretise.items import Items
from diskcarm.engine.searching import ranks_within
from diskcarm.mining import condsets
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Rules
from diskcarm.model.measures import pessimistic_error
from diskcarm.values import Array

MATCHED, ERROR = range(2)
"""The two measures by which pruning compares a ruleitem with its subsets: the number of cases
that it matches, and its pessimistic error rate."""


class Candidates(NamedTuple):
    items: Array
    subsets: Array
    """float64 [candidate, measure]: the lowest value among its subsets of one item fewer."""


@dataclass(frozen=True)
class Level:
    """The counted ruleitems of one length."""

    counted: Ruleitems
    live: Array
    """Which of them may be extended: the paper's F_k, less what `worth_extending` rules out."""
    measures: Array
    """float64 [ruleitem, measure]"""

    @classmethod
    def of(cls, counted: Ruleitems, live: Array, with_errors: bool = False) -> "Level":
        rules, measures = counted.rules, np.zeros((len(counted), 2))
        measures[:, MATCHED] = rules.cases
        if with_errors:
            measures[:, ERROR] = pessimistic_error(rules.cases, rules.correct)
        return cls(counted, live, measures)


class CandidateGen:
    """Makes each level's candidates from the level before.

    With `--require`, a condset starts with one item of each required column, and only then gains
    other items. So no time goes on condsets that could never become rules.
    """

    def __init__(self, items: Items, class_cases: Array, required: tuple[str, ...]) -> None:
        names = {column.name: at for at, column in enumerate(items.columns)}
        self._column = np.array([names[it.column] for it in items.conditions], np.int64)
        in_basket = np.array([it.operator == "contains" for it in items.conditions], bool)
        # Items of one column exclude each other, except a basket's: each has a group of its own.
        self._exclusive = np.where(in_basket, -1 - np.arange(len(in_basket)), self._column)
        self._required = [names.get(name, -1) for name in dict.fromkeys(required)]
        self.required = len(self._required)
        self._class_cases = class_cases
        self._singles = items.singles
        self._singles_of = _by_class(items.singles.label, len(class_cases))
        self._level: Level | None = None
        self._level_of = self._singles_of
        self.length = 1
        """The number of items in the next candidates: the paper's k."""

    def advance(self, level: Level) -> None:
        self._level, self.length = level, self.length + 1
        self._level_of = _by_class(level.counted.rules.label, len(self._class_cases))

    def parents(self, label: int) -> int:
        """How many of the class's ruleitems may be extended."""
        at = self._level_of[label]
        return len(at) if self._level is None else int(self._level.live[at].sum())

    def __call__(self, label: int, most: int, complete: bool) -> Candidates:
        """Up to `most` candidates of a class: Apriori's if `complete`, else the most promising."""
        if self._level is None:
            return self._first(label, most, complete)
        level, at = self._level, self._level_of[label]
        live = at[level.live[at]]
        if not complete:
            live = live[self._promising_first(level.counted.rules.take(live), label)]
        if self.length <= self.required + 1 and self.required:
            return self._extend(level, live, label, most, complete)
        at = live if complete else np.concatenate([live, at[~level.live[at]]])
        sets = (
            level.counted.rules.items.take(at, axis=0),
            len(live),
            level.measures.take(at, axis=0),
        )
        return Candidates(*condsets.join(*sets, self._exclusive, self.required, complete, most))

    def _additions(self, label: int, complete: bool) -> Array:
        """The single items that a condset of this length may gain."""
        singles = self._singles.take(self._singles_of[label])
        if self.length <= self.required:
            column = self._required[self.length - 1]
            singles = singles.take(self._column[singles.items[:, 0]] == column)
        return singles.items if complete else singles.items[self._promising_first(singles, label)]

    def _first(self, label: int, most: int, complete: bool) -> Candidates:
        items = self._additions(label, complete)[:most]
        total, members = self._class_cases.sum(keepdims=True), self._class_cases[[label]]
        empty_set = [np.inf] * 2 if self.required else [*total, *pessimistic_error(total, members)]
        return Candidates(items, np.tile(empty_set, (len(items), 1)))

    def _extend(
        self, level: Level, live: Array, label: int, most: int, complete: bool
    ) -> Candidates:
        """Add each single item to each parent. A join cannot add the next required column."""
        added = self._additions(label, complete)[:, 0]
        parts, room = [Candidates(np.empty((0, self.length), np.int32), np.empty((0, 2)))], most
        step = most // max(len(added), 1) + 1
        for first in range(0, len(live), step):
            parent = np.repeat(live[first : first + step], len(added))
            sets, item = level.counted.rules.items[parent], np.resize(added, len(parent))[:, None]
            clash = self._exclusive[sets] == self._exclusive[item]
            clash |= (self._column[sets] == self._column[item]) & (item < sets)
            kept = np.flatnonzero(~clash.any(axis=1))[:room]
            subsets = level.measures[parent[kept]] + (np.inf if self.length <= self.required else 0)
            parts.append(Candidates(np.hstack([sets, item])[kept], subsets))
            if not (room := room - len(kept)):
                break
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    def _promising_first(self, rules: Rules, label: int) -> Array:
        """The order in which to extend ruleitems when the budget cannot cover all.

        A ruleitem is the better, the further its count is above chance. The best one with each item
        comes first, then the second best with each, so that the rules cover varied cases.
        """
        expected = rules.cases * (self._class_cases[label] / self._class_cases.sum())
        best = np.argsort((expected - rules.correct) / np.sqrt(rules.cases), kind="stable")
        if rules.items.shape[1] > 1:
            turns = _times_seen(rules.items[best]).min(axis=1, initial=len(best))
            return best[np.argsort(turns, kind="stable")]
        # Single items alternate between the best overall and the best of each column. So every
        # column gets a candidate, yet a thousand columns of noise do not crowd out the good ones.
        in_turns = np.argsort(_times_seen(self._column[rules.items[best, 0]]), kind="stable")
        rank = np.arange(len(best))
        rank[in_turns] = np.minimum(in_turns, rank)
        return best[np.argsort(rank, kind="stable")]


def _times_seen(groups: Array) -> Array:
    """For each entry, how often its value has occurred before."""
    flat = groups.ravel()
    order = np.argsort(flat.astype(np.min_scalar_type(flat.max(initial=0))), kind="stable")
    turns = np.empty(len(flat), np.int64)
    turns[order] = ranks_within(flat[order])
    return turns.reshape(groups.shape)


def _by_class(labels: Array, classes: int) -> list[Array]:
    order = np.argsort(labels.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=classes))[:-1])
