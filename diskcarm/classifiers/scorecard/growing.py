"""Grow one rule: a beam search over tests, then each test chosen again given the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard import histograms
from diskcarm.classifiers.scorecard.terms import Feature, Floats, Rows, Rule, Test

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a thread pool's."""

LENGTH_DISCOUNT = 0.9
"""A rule's gain is multiplied by this for each test, since longer rules fit more noise."""


class Space:
    """The binned cases, and the rules that may be written about them."""

    def __init__(
        self,
        codes: NDArray[np.uint8],
        features: Sequence[Feature],
        allow_missing: bool,
        max_length: int,
        mapper: Mapper = map,
    ) -> None:
        self.columns = np.require(codes, np.uint8, "CW")
        self.cases = np.array(self.columns.T, order="C")
        self.features = features
        self.ordered = np.array([feature.ordered for feature in features], np.bool_)
        self.starts = np.cumsum([0] + [feature.levels + 2 for feature in features], dtype=np.uint32)
        self.all_features = np.arange(len(features), dtype=np.uint32)
        self.all_rows = np.arange(len(self.cases), dtype=np.uint32)
        self.allow_missing = allow_missing
        self.unnegatable = np.flatnonzero([not feature.negatable for feature in features])
        self.max_length = max_length
        self.map = mapper

    def matching(self, rule: Rule, rows: Rows) -> Rows:
        """Those of the rows that pass every test."""
        for test in rule:
            kept = np.empty_like(rows)
            passes = passing_codes(test, self.features[test.feature].levels)
            rows = kept[: histograms.keep(self.columns[test.feature], passes, rows, kept)]
        return rows


@lru_cache(maxsize=4096)
def passing_codes(test: Test, levels: int) -> NDArray[np.bool_]:
    passes = np.zeros(levels + 2, np.bool_)
    match test.operator:
        case "<=":
            passes[: test.codes[0] + 1] = True
        case ">":
            passes[test.codes[0] + 1 : levels] = True
        case "!=":
            passes[: levels + 1] = True
            passes[test.codes[0]] = False
        case "missing":
            passes[levels + 1] = True
        case _:
            passes[list(test.codes)] = True
    return passes


def length(rule: Rule) -> int:
    """The number of conditions, an interval being one."""
    return len({test if test.operator == "!=" else test.feature for test in rule})


def narrowed(rule: Rule, test: Test) -> Rule | None:
    """The rule with a test that cuts into its cases, less the tests that this makes redundant."""
    kept = [test]
    for old in rule:
        if old == test or (old.feature == test.feature and (old[1], test[1]) == ("in", "!=")):
            return None
        if old.feature != test.feature or (old.operator, test.operator) in _COMPATIBLE:
            kept.append(old)
    return tuple(sorted(kept))


_COMPATIBLE = {("<=", ">"), (">", "<="), ("!=", "!=")}


class Grower:
    """Searches for rules of high gain under one set of stats (see `histograms`)."""

    def __init__(self, space: Space, rows: Rows, stats: Floats, penalty: float) -> None:
        self.space, self.rows, self.stats, self.penalty = space, rows, stats, penalty
        curvatures = stats[:, stats.shape[1] // 2 :]
        self.shares = 1 / np.einsum("ck->k", curvatures)
        self.discount = LENGTH_DISCOUNT if penalty else 0.995
        self.gains: dict[Rule, float] = {}
        self._children: dict[Rule, list[Rule]] = {}

    def beam(self, width: int, seeds: Sequence[Rule] = ()) -> list[Rule]:
        """The best few rules of each length, and the best of all polished."""
        self.width = width
        found: list[Rule] = []
        level: list[Rule] = [()]
        for _ in range(self.space.max_length + 1):
            self._expand(level)
            better = [
                child
                for rule in level
                for child in self._children[rule]
                if self.gains[child] > self.gains.get(rule, 0.0) * SLACK and child not in found
            ]
            level = self._best(better, width)
            found += level
        self._expand(list(seeds))
        found += [child for seed in seeds for child in self._children[seed][:1]]
        found += [self.polish(rule) for rule in self._best(found, POLISH)]
        return list(dict.fromkeys(found))

    width = 1

    def polish(self, rule: Rule) -> Rule:
        """Drop, replace or add one test at a time while the gain rises."""
        for _ in range(ROUNDS):
            parents = [rule] + [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
            self._expand(parents)
            near = parents + [child for parent in parents for child in self._children[parent]]
            best = self._best([rule for rule in near if rule], 1)[0]
            if self.gains[best] <= self.gains[rule] * (1 + 1e-9):
                break
            rule = best
        return rule

    def _best(self, rules: list[Rule], count: int) -> list[Rule]:
        return sorted(dict.fromkeys(rules), key=self.gains.__getitem__, reverse=True)[:count]

    def _expand(self, rules: list[Rule]) -> None:
        new = [rule for rule in rules if rule not in self._children]
        for rule, (gain, children) in zip(new, self.space.map(self._scan, new), strict=True):
            self._children[rule] = [child for child, _ in children]
            for scored, found in [(rule, gain), *children]:
                self.gains.setdefault(scored, found * self.discount ** len(scored))

    def _scan(self, rule: Rule) -> tuple[float, list[tuple[Rule, float]]]:
        """The rule's own gain, and its best extensions by one test with theirs."""
        space, width = self.space, self.stats.shape[1]
        chosen = space.all_features
        if length(rule) == space.max_length:  # only a second bound can still be added
            chosen = np.array(sorted({test.feature for test in rule}), np.uint32)
        bins = np.zeros((space.starts[-1], width))
        rows = space.matching(rule, self.rows)
        histograms.fill(space.cases, space.starts, chosen, self.stats, rows, bins)
        gains = np.zeros((len(space.features), histograms.SIDES))
        tests = np.full((*gains.shape, 1 + histograms.MAX_SET), -1, np.int16)
        histograms.best_tests(
            bins, space.starts, space.ordered, chosen, self.shares, self.penalty,
            np.empty((3, width)), gains, tests,
        )  # fmt: skip
        gains[space.unnegatable, 1] = 0.0
        if not space.allow_missing:
            gains[:, -1] = 0.0
        sums = bins[space.starts[chosen[0]] : space.starts[chosen[0] + 1]].sum(axis=0)
        own = histograms.gain_of(sums, self.shares, self.penalty)
        count = self.width if not rule else min(self.width, CHILDREN)
        return own, list(islice(self._extensions(rule, gains, tests), count))

    def _extensions(
        self, rule: Rule, gains: Floats, tests: NDArray[np.int16]
    ) -> Iterator[tuple[Rule, float]]:
        for at in np.argsort(-gains, axis=None, kind="stable"):
            feature, side = divmod(int(at), histograms.SIDES)
            gain = gains.item(at)
            if gain <= 0.0:
                return
            operator, *codes = tests[feature, side].tolist()
            named = tuple(sorted([code for code in codes if code >= 0]))
            child = narrowed(rule, Test(feature, histograms.OPERATORS[operator], named))
            if child and length(child) <= self.space.max_length:
                yield child, gain


SLACK = 1.0
POLISH = 1
ROUNDS = 3
CHILDREN = 2
