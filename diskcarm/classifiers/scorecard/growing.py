"""Grow candidate rules: a beam search over tests, then each test chosen again given the others."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard import histograms
from diskcarm.classifiers.scorecard.binned import BinnedSample, length, narrowed, shortened
from diskcarm.classifiers.scorecard.ensemble import column_sums
from diskcarm.classifiers.scorecard.terms import CodeTest, Condset, Floats, Rows

BEAM = 4
CHILDREN = 2
"""The most places in the beam that one rule's extensions may take, which keeps it varied."""

POLISH_ROUNDS = 3


class Grower:
    """Searches for rules of high gain under one set of stats (see `histograms`).

    A rule's gain is multiplied by `discount` for each of its tests.
    """

    def __init__(
        self, sample: BinnedSample, rows: Rows, stats: Floats, penalty: float, discount: float
    ) -> None:
        self.sample, self.rows, self.stats = sample, rows, stats
        self.penalty, self.discount = penalty, discount
        self._shares = 1 / column_sums(stats[:, stats.shape[1] // 2 :])
        self._gains: dict[Condset, float] = {}
        self._children: dict[Condset, list[Condset]] = {}

    def grow(self, seeds: list[Condset]) -> list[Condset]:
        """The best few rules of each length, each seed's best extension, and one polished rule."""
        self._expand([(), *seeds])
        level = self._children[()]
        found = list(level)
        for _ in range(self.sample.max_length):
            self._expand(level)
            better = [
                child
                for rule in level
                for child in self._children[rule]
                if self._gains[child] > self._gains[rule] and child not in found
            ]
            level = self._best(better, BEAM)
            found += level
        found += [child for seed in seeds for child in self._children[seed][:1]]
        found += [self.polish(rule) for rule in self._best(found, 1)]
        return list(dict.fromkeys(found))

    def polish(self, rule: Condset) -> Condset:
        """Drop, replace or add one test at a time while the gain rises."""
        for _ in range(POLISH_ROUNDS):
            parents = [rule, *shortened(rule)]
            self._expand(parents)
            near = parents + [child for parent in parents for child in self._children[parent]]
            (best,) = self._best([other for other in near if other], 1)
            if self._gains[best] <= self._gains[rule] * (1 + 1e-9):
                break
            rule = best
        return rule

    def _best(self, rules: list[Condset], count: int) -> list[Condset]:
        return sorted(dict.fromkeys(rules), key=self._gains.__getitem__, reverse=True)[:count]

    def _expand(self, rules: list[Condset]) -> None:
        new = [rule for rule in dict.fromkeys(rules) if rule not in self._children]
        for rule, (gain, children) in zip(new, self.sample.map(self._scan, new), strict=True):
            self._children[rule] = [child for child, _ in children]
            for scored, found in [(rule, gain), *children]:
                self._gains.setdefault(scored, found * self.discount ** len(scored))

    def _scan(self, rule: Condset) -> tuple[float, list[tuple[Condset, float]]]:
        """The rule's own gain, and its best extensions by one test, each with its gain."""
        sample, width = self.sample, self.stats.shape[1]
        chosen = sample.all_features
        if length(rule) == sample.max_length:  # a further feature would make it too long
            chosen = np.array(sorted({test.feature for test in rule}), np.uint32)
        bins = np.zeros((sample.starts[-1], width))
        rows = sample.matching(rule, self.rows)
        histograms.fill(sample.cases, sample.starts, chosen, self.stats, rows, bins)
        gains = np.zeros((len(sample.features), histograms.SIDES))
        tests = np.full((*gains.shape, 1 + histograms.MAX_SET), -1, np.int16)
        layout, work = (sample.starts, sample.ordered, chosen), np.empty((3, width))
        histograms.best_tests(bins, *layout, self._shares, self.penalty, work, gains, tests)
        gains *= sample.allowed
        sums = column_sums(bins[sample.starts[chosen[0]] : sample.starts[chosen[0] + 1]])
        children = islice(self._extensions(rule, gains, tests), CHILDREN if rule else BEAM)
        return histograms.gain_of(sums, self._shares, self.penalty), list(children)

    def _extensions(
        self, rule: Condset, gains: Floats, tests: NDArray[np.int16]
    ) -> Iterator[tuple[Condset, float]]:
        """The rule with each of the scanned tests that it may take, best first."""
        while (gain := gains.item(at := int(gains.argmax()))) > 0.0:
            feature, side = divmod(at, histograms.SIDES)
            gains[feature, side] = 0.0
            operator, *codes = tests[feature, side].tolist()
            named = tuple(sorted([code for code in codes if code >= 0]))
            child = narrowed(rule, CodeTest(feature, histograms.OPERATORS[operator], named))
            if child and length(child) <= self.sample.max_length:
                yield child, gain
