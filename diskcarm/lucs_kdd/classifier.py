"""CMAR as Coenen's LUCS-KDD program builds it: its limits, its test and its ranking.

The miner, the cover and the vote are the usual ones. Two of the program's habits come from how
the classes are laid out: the highest is first, so it wins ties, and the last, which has no cases,
is the default rule's and stands for "unclassified".
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from diskcarm.cases.encode import encode
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.assembly import Built
from diskcarm.classifiers.cmar import build_cmar, contingency
from diskcarm.discretise.items import Items
from diskcarm.errors import DiskcarmError
from diskcarm.mining.candidate_gen import Generator, Level
from diskcarm.mining.cba_rg import mine, room_for
from diskcarm.mining.counting import count
from diskcarm.mining.ruleitems import Ruleitems, condset_order
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import Array, Rules, measures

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


def build_lucs(cases: Cases, items: Items) -> tuple[Built, str | None]:
    """The classifier, and the limit that cut mining short, if one did."""
    settings, meter = cases.table.settings, cases.table.meter
    thresholds = Thresholds.of(cases, settings)
    with meter.stage("encode"):
        encode(cases, items.conditions, consume=False)
    with meter.stage("mine"):
        limits = _Limits.of(cases, items, int(thresholds.min_counts[0]))
        mined = mine(cases, items, thresholds, settings, one_class=False, enough=limits.reached)
    found = mined.found.take(_confident(mined.found.rules, settings.min_confidence))
    found, dropped = _until_full(found)
    statistic = measures.chi_squared(*contingency(found, cases.class_cases, thresholds.weights))
    found = found.take(statistic > CRITICAL_VALUE)  # whatever the sign of the correlation
    ranked = found.take(_ranking(found.rules, _commonest_first(items)))
    built = build_cmar(cases, ranked, thresholds.weights, settings)
    built.mined.label[-1] = len(cases.classes) - 1
    if dropped or (mined.longer_exist and not limits.hit):
        return built, f"{MAX_RULES:,} rules" if dropped else f"{MAX_LENGTH} conditions"
    return built, limits.hit


def percent_confidence(rules: Rules) -> Array:
    """Cut to two decimals, in floats as the program does it: 57 of 100 is 56.99."""
    return np.asarray(np.floor(rules.correct / np.maximum(rules.cases, 1) * 10_000) / 100)


def item_numbers(items: Items) -> Array:
    return np.array([int(condition.values[0]) for condition in items.conditions], np.int64)


def _confident(rules: Rules, least: Fraction) -> Array:
    return percent_confidence(rules) >= float(100 * least)


def _turn(rules: Rules) -> Array:
    """Rules are generated a length at a time, and within it from the lowest class up."""
    return np.asarray(rules.length * (rules.label.max(initial=0) + 1) - rules.label)


def _until_full(found: Ruleitems) -> tuple[Ruleitems, bool]:
    """The limit on rules is tested only between turns. Also tell whether it cost any."""
    turn = _turn(found.rules)
    sizes = np.bincount(turn)
    in_time = (sizes.cumsum() - sizes <= MAX_RULES)[turn]
    return found.take(in_time), not in_time.all()


def _commonest_first(items: Items) -> Array:
    """Each item's place by its cases in the whole file, then by its number; and -1 for NO_ITEM."""
    cases = np.zeros(len(items.conditions), np.int64)
    cases[items.singles.items[:, 0]] = items.singles.cases
    return np.append(np.argsort(np.lexsort((item_numbers(items), -cases))), -1)


def _ranking(rules: Rules, places: Array) -> Array:
    """By confidence, support, then generation, which in a turn goes by the rarest item first."""
    in_tree = np.sort(places[rules.items], axis=1).T
    return np.lexsort((*in_tree, _turn(rules), -rules.correct, -percent_confidence(rules)))


@dataclass
class _Limits:
    """Counts what the program would have made so far, to stop where it stops."""

    cases: Cases
    classless: Iterator[int]
    frequent_sets: int
    rules: int = 0
    hit: str | None = None

    @classmethod
    def of(cls, cases: Cases, items: Items, least: int) -> "_Limits":
        classless = _frequent_condsets(cases, items, least)
        return cls(cases, classless, int((cases.class_cases >= least).sum()) + next(classless, 0))

    def reached(self, level: Level) -> bool:
        frequent = level.counted.rules.take(level.live)
        if frequent.items.shape[1] == MAX_LENGTH:
            return True
        self.rules += int(_confident(frequent, self.cases.table.settings.min_confidence).sum())
        if self.rules > MAX_RULES:
            self.hit = f"{MAX_RULES:,} rules"
            return True
        # To the program a class is one more item, so its level also holds the next condsets.
        self.frequent_sets += len(frequent) + next(self.classless, 0)
        if self.frequent_sets > MAX_FREQUENT_SETS:
            self.hit = f"{MAX_FREQUENT_SETS:,} frequent sets"
        return self.hit is not None


def _frequent_condsets(cases: Cases, items: Items, least: int) -> Iterator[int]:
    """How many condsets of each length are frequent, whatever the class: all count as one."""
    singles = items.singles.take(np.unique(items.singles.items, return_index=True)[1])
    singles = replace(singles, label=np.zeros(len(singles), np.int32))
    generator = Generator(replace(items, singles=singles), np.array([cases.total]), ())
    weights = np.ones(len(cases.classes), np.int64)
    while True:
        room = room_for(cases, generator.length, 0)
        sets = generator.generate(0, room, complete=True).items
        if not len(sets):
            return
        labels = np.zeros(len(sets), np.int32)
        counted = count(cases, sets[condset_order(sets, labels)], labels, weights, "counting sets")
        crowded, counted = len(sets) == room, counted.take(counted.rules.cases >= least)
        if crowded and len(counted) <= MAX_FREQUENT_SETS:
            raise DiskcarmError(
                f"the sets of {generator.length} items do not fit in --memory; raise it, or -S"
            )
        generator.advance(Level(counted, np.ones(len(counted), bool), np.zeros((len(counted), 2))))
        del sets, labels
        yield len(counted)
