"""CMAR as Coenen's LUCS-KDD program builds it: its limits, its test and its ranking.

Mining, database coverage and the vote are those of our CMAR. The order of the classes reproduces
two of the program's habits. The highest class number comes first, so it wins ties. An extra last
class, with no cases, is the default class and stands for "unclassified".
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from fractions import Fraction

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import encode
from diskcarm.classifiers.assembly import Built
from diskcarm.classifiers.cmar import CmarBuilder
from diskcarm.discretise.items import Items
from diskcarm.errors import DiskcarmError
from diskcarm.mining.budget import room_for
from diskcarm.mining.candidate_gen import CandidateGen, Level
from diskcarm.mining.cba_rg import cba_rg
from diskcarm.mining.counting import count_ruleitems
from diskcarm.mining.ruleitems import Ruleitems, condset_order
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import Rules
from diskcarm.options.settings import Settings
from diskcarm.values import Array

MAX_LENGTH, MAX_RULES, MAX_FREQUENT_SETS = 6, 80_000, 500_000
CRITICAL_VALUE = 3.8415

PRESET = {
    "algorithm": "cmar",
    "support_of": "all",
    "max_length": MAX_LENGTH,
    "max_candidates": 0,
    "prune": "none",
    "missing": "skip",
    "min_cover": 3,
    "cover_by": "any",
}


class Limit(StrEnum):
    """The program's limits, each of which can cut mining short."""

    LENGTH = f"{MAX_LENGTH} conditions"
    RULES = f"{MAX_RULES:,} rules"
    FREQUENT_SETS = f"{MAX_FREQUENT_SETS:,} frequent sets"


def build_lucs(cases: Cases, settings: Settings, items: Items) -> tuple[Built, Limit | None]:
    """The classifier, and the limit that cut mining short, if one did."""
    thresholds = Thresholds.of(cases, settings)
    encode(cases, items.conditions, consume=False)
    with cases.stage("mine"):
        limits = _Limits(cases, items, int(thresholds.min_counts[0]), settings.min_confidence)
        mined = cba_rg(cases, items, thresholds, settings, False, stop_after=limits.reached)
    found = mined.found.take(_confident(mined.found.rules, settings.min_confidence))
    found, dropped = _limit_rules(found)
    statistic = found.contingency(cases.class_cases, thresholds.weights).chi_squared()
    found = found.take(statistic > CRITICAL_VALUE)  # whatever the sign of the correlation
    ranked = found.take(_ranking(found.rules, _commonest_first(items)))
    builder = CmarBuilder(cases, settings, thresholds, default_class=len(cases.classes) - 1)
    built = builder.finish(items.conditions, ranked, builder.choose_rules(ranked.rules))
    if dropped or (mined.longer_exist and not limits.hit):
        return built, Limit.RULES if dropped else Limit.LENGTH
    return built, limits.hit


def percent_confidence(rules: Rules) -> Array:
    """Truncated to two decimals, with the program's float error: 57 of 100 gives 56.99."""
    return np.asarray(np.floor(rules.correct / np.maximum(rules.cases, 1) * 10_000) / 100)


def item_numbers(items: Items) -> Array:
    return np.array([int(condition.values[0]) for condition in items.conditions], np.int64)


def _confident(rules: Rules, least: Fraction) -> Array:
    return percent_confidence(rules) >= float(100 * least)


def _batch(rules: Rules) -> Array:
    """The program makes rules in batches: by length, and in a length from the lowest class up."""
    return np.asarray(rules.length * (rules.label.max(initial=0) + 1) - rules.label)


def _limit_rules(found: Ruleitems) -> tuple[Ruleitems, bool]:
    """Drop the batches that start after MAX_RULES is passed, and tell whether there were any."""
    batch = _batch(found.rules)
    sizes = np.bincount(batch)
    in_time = (sizes.cumsum() - sizes <= MAX_RULES)[batch]
    return found.take(in_time), not in_time.all()


def _commonest_first(items: Items) -> Array:
    """Each item's rank by its cases in the whole file, ties by its number; then -1 for NO_ITEM."""
    cases = np.zeros(len(items.conditions), np.int64)
    cases[items.singles.items[:, 0]] = items.singles.cases
    return np.append(np.argsort(np.lexsort((item_numbers(items), -cases))), -1)


def _ranking(rules: Rules, places: Array) -> Array:
    """By confidence, support, then as generated: by batch, then by the ranks of the items."""
    in_tree = np.sort(places[rules.items], axis=1).T
    return np.lexsort((*in_tree, _batch(rules), -rules.correct, -percent_confidence(rules)))


class _Limits:
    """Counts the rules and frequent sets that the program would hold, to stop where it stops."""

    def __init__(self, cases: Cases, items: Items, least: int, min_confidence: Fraction) -> None:
        self.min_confidence = min_confidence
        self.classless = _frequent_condsets(cases, items, least)
        self.frequent_sets = int((cases.class_cases >= least).sum()) + next(self.classless, 0)
        self.rules = 0
        self.hit: Limit | None = None

    def reached(self, level: Level) -> bool:
        frequent = level.counted.rules.take(level.live)
        if frequent.items.shape[1] == MAX_LENGTH:
            return True
        self.rules += int(_confident(frequent, self.min_confidence).sum())
        if self.rules > MAX_RULES:
            self.hit = Limit.RULES
            return True
        # The program takes a class for an item. So its level of ruleitems with k conditions
        # also holds the sets of k + 1 items that have no class.
        self.frequent_sets += len(frequent) + next(self.classless, 0)
        if self.frequent_sets > MAX_FREQUENT_SETS:
            self.hit = Limit.FREQUENT_SETS
        return self.hit is not None


def _frequent_condsets(cases: Cases, items: Items, least: int) -> Iterator[int]:
    """Yield how many condsets of each length are frequent, counting the cases of all classes."""
    singles = items.singles.take(np.unique(items.singles.items, return_index=True)[1])
    singles = replace(singles, label=np.zeros(len(singles), np.int32))
    candidate_gen = CandidateGen(replace(items, singles=singles), np.array([cases.total]), ())
    weights = np.ones(len(cases.classes), np.int64)
    while True:
        room = room_for(cases.resources, candidate_gen.length, 0)
        sets = candidate_gen(0, room, complete=True).items
        if not len(sets):
            return
        labels = np.zeros(len(sets), np.int32)
        sets = sets[condset_order(sets, labels)]
        counted = count_ruleitems(cases, sets, labels, weights, "counting sets")
        crowded, counted = len(sets) == room, counted.take(counted.rules.cases >= least)
        if crowded and len(counted) <= MAX_FREQUENT_SETS:
            raise DiskcarmError(
                f"the sets of {candidate_gen.length} items do not fit in --memory; raise it, or -S"
            )
        candidate_gen.advance(Level.of(counted, np.ones(len(counted), bool)))
        del sets, labels
        yield len(counted)
