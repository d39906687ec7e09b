"""A sparse [rule, class] matrix of counts or points. With many classes, nearly all are zero."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from diskcarm.values import Array

DENSE_CELLS = 2**18
"""The most cells of a dense matrix to build at one time."""


@dataclass(frozen=True, eq=False)
class ByClass:
    """The cells that are not zero, as parallel arrays sorted by rule and then by class."""

    shape: tuple[int, int]
    """The numbers of rules and of classes."""
    rule: Array
    label: Array
    value: Array

    @classmethod
    def of(cls, dense: Array) -> "ByClass":
        rule, label = np.nonzero(dense)
        return cls.of_cells((len(dense), dense.shape[1]), rule, label, dense[rule, label])

    @classmethod
    def of_cells(cls, shape: tuple[int, int], rule: Array, label: Array, value: Array) -> "ByClass":
        """From distinct cells in any order."""
        order = np.argsort(rule.astype(np.int64) * shape[1] + label, kind="stable")
        order = order[value[order] != 0]
        return cls(shape, rule[order].astype(np.int32), label[order].astype(np.int32), value[order])

    @classmethod
    def stacked(cls, parts: Sequence["ByClass"]) -> "ByClass":
        firsts = np.cumsum([0, *map(len, parts)]).tolist()
        return cls(
            (firsts[-1], parts[0].shape[1]),
            np.concatenate([part.rule + first for part, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.value for part in parts]),
        )

    def __len__(self) -> int:
        return self.shape[0]

    @cached_property
    def _starts(self) -> Array:
        return np.searchsorted(self.rule, np.arange(len(self) + 1))

    def head(self, rules: int) -> "ByClass":
        shape = min(rules, len(self)), self.shape[1]
        cells = slice(self._starts[shape[0]])
        return ByClass(shape, self.rule[cells], self.label[cells], self.value[cells])

    def row(self, rule: int) -> dict[int, Any]:
        """One rule's figures, by class."""
        cells = slice(*self._starts[rule : rule + 2])
        return dict(zip(self.label[cells].tolist(), self.value[cells].tolist(), strict=True))

    def _cells_of(self, rules: Array) -> tuple[Array, Array]:
        """The indexes of these rules' cells, and for each cell its rule's index in `rules`."""
        firsts = self._starts[rules]
        sizes = self._starts[rules + 1] - firsts
        place = np.repeat(np.arange(len(rules)), sizes)
        return (firsts - sizes.cumsum() + sizes)[place] + np.arange(len(place)), place

    def dense(self, rules: Array | None = None) -> Array:
        """The dense [rule, class] matrix of these rules, by default of all."""
        rules = np.arange(len(self)) if rules is None else rules
        cells, place = self._cells_of(rules)
        matrix = np.zeros((len(rules), self.shape[1]), self.value.dtype)
        matrix[place, self.label[cells]] = self.value[cells]
        return matrix

    def at(self, rules: Array, labels: Array) -> Array:
        """The figure of each pair of rule and class."""
        held = np.append(self.rule.astype(np.int64) * self.shape[1] + self.label, 2**62)
        wanted = rules.astype(np.int64) * self.shape[1] + labels
        found = np.searchsorted(held, wanted)
        return np.where(held[found] == wanted, np.append(self.value, 0)[found], 0)

    def totals(self, rules: Array | None = None) -> Array:
        """The sum for each class over these rules, by default over all."""
        cells = slice(None) if rules is None else self._cells_of(rules)[0]
        sums = np.zeros(self.shape[1], self.value.dtype)
        np.add.at(sums, self.label[cells], self.value[cells])
        return sums

    def running_totals(self) -> Iterator[Array]:
        """Cumulative [rule, class] sums down the rule list, in batches of rules."""
        before = 0
        for rules in slices(np.arange(len(self)), self.shape[1]):
            sums = self.dense(rules).cumsum(axis=0) + before
            before = sums[-1]
            yield sums


def slices(rules: Array, classes: int) -> Iterator[Array]:
    """`rules` in batches whose dense matrices have at most `DENSE_CELLS` cells."""
    step = max(DENSE_CELLS // classes, 1)
    return (rules[first : first + step] for first in range(0, len(rules), step))
