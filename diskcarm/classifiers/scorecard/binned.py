"""The binned cases, and the rules that may be written about them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard import histograms
from diskcarm.classifiers.scorecard.terms import BinnedFeature, CodeTest, Condset, Rows

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a thread pool's. Each call does its own sums, so threads change no result."""


class BinnedSample:
    """Holds the codes both by feature, to match rules, and by case, to fill histograms."""

    def __init__(
        self,
        codes: NDArray[np.uint8],
        features: Sequence[BinnedFeature],
        allow_missing: bool,
        max_length: int,
        mapper: Mapper = map,
    ) -> None:
        self.columns = np.require(codes, np.uint8, ["C", "W"])
        self.cases = np.array(self.columns.T, order="C")
        self.features = features
        self.ordered = np.array([feature.ordered for feature in features], np.bool_)
        self.starts = np.cumsum([0] + [feature.levels + 2 for feature in features], dtype=np.uint32)
        self.all_features = np.arange(len(features), dtype=np.uint32)
        self.all_rows = np.arange(len(self.cases), dtype=np.uint32)
        self.allowed = np.array([(True, feature.negatable, allow_missing) for feature in features])
        """Which of each feature's `histograms.SIDES` a rule may use."""
        self.max_length = max_length
        self.map = mapper
        self._keys = np.random.PCG64(0).random_raw(len(self.cases)) >> np.uint64(24)

    def matching(self, rule: Condset, rows: Rows) -> Rows:
        """Those of the rows that pass every test."""
        for test in rule:
            kept = np.empty_like(rows)
            passes = _passing_codes(test, self.features[test.feature].levels)
            rows = kept[: histograms.keep(self.columns[test.feature], passes, rows, kept)]
        return rows

    def simplified(self, rule: Condset, rows: Rows) -> Condset:
        """The rule without the tests that the others imply on these rows."""
        count = len(self.matching(rule, rows))
        for shorter in shortened(rule):
            if len(self.matching(shorter, rows)) == count:
                return self.simplified(shorter, rows)
        return rule

    def fingerprint(self, rows: Rows) -> int:
        """A hash of a set of rows. That of a union of disjoint sets is the sum of theirs."""
        return int(self._keys.take(rows).sum())


@lru_cache(maxsize=4096)
def _passing_codes(test: CodeTest, levels: int) -> NDArray[np.bool_]:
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


def length(rule: Condset) -> int:
    """The number of conditions, an interval being one."""
    return len({test if test.operator == "!=" else test.feature for test in rule})


def shortened(rule: Condset) -> list[Condset]:
    """Each rule that has one test fewer."""
    return [rule[:at] + rule[at + 1 :] for at in range(len(rule))]


def narrowed(rule: Condset, test: CodeTest) -> Condset | None:
    """The rule with one more test, less the tests that the new one supersedes.

    None if the rule has the test already, or if a smaller `in` set would say the same.
    """
    kept = [test]
    for old in rule:
        pair = old.operator, test.operator
        if old.feature != test.feature:
            kept.append(old)
        elif old == test or pair == ("in", "!="):
            return None
        elif pair in (("<=", ">"), (">", "<="), ("!=", "!=")):
            kept.append(old)
    return tuple(sorted(kept))
