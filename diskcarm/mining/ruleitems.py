"""Counted ruleitems, and their two orders: by condset for counting, and by precedence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diskcarm.model import Rules
from diskcarm.model.measures import Contingency
from diskcarm.values import Array

FLOATS_TELL_APART = 2**26
"""Two different ratios of integers below this are different floats."""


@dataclass(frozen=True)
class Ruleitems:
    rules: Rules
    weighted_cases: Array
    """int64: the weight of the cases that match; without class weights, their number."""

    def __len__(self) -> int:
        return len(self.weighted_cases)

    def take(self, index: Array) -> "Ruleitems":
        return Ruleitems(self.rules.take(index), self.weighted_cases[index])

    def with_items(self, items: Array) -> "Ruleitems":
        return replace(self, rules=replace(self.rules, items=items))

    def contingency(self, class_cases: Array, weights: Array) -> Contingency:
        """Each rule's 2 x 2 table, with the class weights scaled so that the mean case weighs 1."""
        total, label = int(class_cases.sum()), self.rules.label
        scale = total / int((class_cases * weights).sum())
        correct, members = self.rules.correct * weights[label], (class_cases * weights)[label]
        return Contingency(self.weighted_cases * scale, correct * scale, members * scale, total)

    @classmethod
    def joined(cls, parts: Sequence["Ruleitems"]) -> "Ruleitems":
        weighted = [np.empty(0, np.int64), *(part.weighted_cases for part in parts)]
        return cls(Rules.joined([part.rules for part in parts]), np.concatenate(weighted))


def condset_order(items: Array, label: Array) -> Array:
    """The order by items and then class, in which neighbours share the longest prefixes."""
    keys, free = [np.zeros(len(label), np.int64)], 63  # columns are packed into few 63-bit keys
    for column in (*items.T, label):
        width = int(column.max(initial=0)).bit_length()
        if width > free:
            keys.append(np.zeros(len(label), np.int64))
            free = 63
        keys[-1] <<= width
        keys[-1] |= column
        free -= width
    if len(keys) > 1:
        return np.lexsort(keys[::-1])
    width = len(label).bit_length()
    if width > free:
        return np.argsort(keys[0])
    return np.sort(keys[0] << width | np.arange(len(label))) & ((1 << width) - 1)  # beats argsort


def precedence(found: Ruleitems, weights: Array) -> Array:
    """CBA's order: by confidence, then support, then as generated (by length, then items)."""
    support = weights[found.rules.label] * found.rules.correct
    confidence = support / found.weighted_cases
    order = _descending(confidence, support)
    if found.weighted_cases.max(initial=0) >= FLOATS_TELL_APART:
        # Floats round monotonically, so only rules of equal float confidence can be misplaced.
        equal = confidence[order[1:]] == confidence[order[:-1]]
        places = np.flatnonzero(np.append(equal, False) | np.append(False, equal))
        tied = order[places]
        exact = (support[tied].astype(object) << 128) // found.weighted_cases[tied].astype(object)
        order[places] = tied[np.argsort(-exact, kind="stable")]
    return order


def _descending(first: Array, second: Array) -> Array:
    """A stable descending order by two keys. One sort of their packed ranks beats `lexsort`."""
    count = len(first)
    if count >= 2**21:
        return np.lexsort((-second, -first))
    first = np.unique(-first, return_inverse=True)[1]
    second = second.max(initial=0) - second
    if second.max(initial=0) >= 2**21:
        second = np.unique(second, return_inverse=True)[1]
    return np.sort(first << 42 | second << 21 | np.arange(count)) & (2**21 - 1)
