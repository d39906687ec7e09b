"""The level-wise search that feeds CBA, CMAR and `mine`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from diskcarm.cases.snapshot import Cases
from diskcarm.discretise.items import Items
from diskcarm.mining import condsets
from diskcarm.mining.budget import Budget
from diskcarm.mining.candidate_gen import CASES, ERROR, Candidates, Generator, Level
from diskcarm.mining.counting import count
from diskcarm.mining.pruning import most_confident, pessimistic_error
from diskcarm.mining.ruleitems import Ruleitems, condset_order, precedence
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import Array
from diskcarm.options.settings import Settings


@dataclass(frozen=True)
class Mined:
    found: Ruleitems
    """The rules, in order of precedence."""
    complete_to: tuple[int | None, ...]
    small_classes: list[int]
    """Those that were cut short by the small share that they get."""
    longer_exist: bool
    """Whether `max_length` ended the search."""


def mine(
    cases: Cases,
    items: Items,
    thresholds: Thresholds,
    settings: Settings,
    one_class: bool,
    enough: Callable[[Level], bool] = lambda level: False,
) -> Mined:
    """Find the rules among the encoded cases. With `one_class`, a condset yields one at most.

    The search ends early after a level that is `enough`.
    """
    generator = Generator(items, cases.class_cases, settings.require)
    budget = Budget(settings.max_candidates, cases.class_cases, items.cut_short)
    levels: list[Ruleitems] = []
    while generator.length <= (settings.max_length or np.inf):
        room = room_for(cases, generator.length, sum(map(len, levels)))
        chosen = budget.next_level(generator, room)
        if not any(len(some.items) for some in chosen.values()):
            break
        counted, least = _counted(cases, chosen, thresholds, generator.length)
        level, is_rule = _judged(counted, least, thresholds, settings, one_class)
        if generator.length < generator.fixed:
            level = replace(level, live=_frequent(counted, thresholds))
        else:
            levels.append(_in_item_order(counted.take(is_rule), generator.fixed))
        generator.advance(level)
        if enough(level):
            break
    longer_exist = generator.length > (settings.max_length or np.inf) and any(
        len(generator.generate(label, 1, complete=True).items)
        for label in range(len(cases.classes))
    )
    found = Ruleitems.joined(levels)
    levels.clear()
    found = found.take(precedence(found, thresholds.weights))
    if settings.prune == "redundant":
        found = found.take(condsets.without_general(found.rules))
    small = [label for label in budget.small_classes if budget.complete_to[label] is not None]
    return Mined(found, tuple(budget.complete_to), small, longer_exist)


def room_for(cases: Cases, length: int, rules_held: int) -> int:
    """How many candidates of a length fit in memory, with their copies, tables and counts."""
    resources = cases.table.resources
    rule_bytes = 12 * length + 110
    candidate_bytes = 28 * length + 130 + 24 * resources.workers
    return max((resources.spare - rules_held * rule_bytes) // candidate_bytes, 0)


def _counted(
    cases: Cases, chosen: dict[int, Candidates], thresholds: Thresholds, length: int
) -> tuple[Ruleitems, Array]:
    sizes = [len(some.items) for some in chosen.values()]
    labels = np.repeat(np.array(list(chosen), np.int32), sizes)
    items, least = map(np.concatenate, zip(*chosen.values(), strict=True))
    chosen.clear()
    order = condset_order(items, labels)
    items, labels, least = items.take(order, axis=0), labels[order], least.take(order, axis=0)
    what = f"counting {len(labels):,} rules of length {length}"
    return count(cases, items, labels, thresholds.weights, what), least


def _frequent(counted: Ruleitems, thresholds: Thresholds) -> Array:
    return np.asarray(counted.rules.correct >= thresholds.min_counts[counted.rules.label])


def _judged(
    counted: Ruleitems, least: Array, thresholds: Thresholds, settings: Settings, one_class: bool
) -> tuple[Level, Array]:
    """genRules and pruneRules: what to extend, and which ruleitems are rules."""
    rules = counted.rules
    live = _frequent(counted, thresholds)
    is_rule = rules.correct > 0 if settings.keep_infrequent else live.copy()
    is_rule &= thresholds.confident(rules.label, rules.correct, counted.weighted_cases)
    if one_class:
        is_rule = most_confident(counted, is_rule, thresholds.weights)
    traits = np.zeros_like(least)
    traits[:, CASES] = rules.cases
    if settings.prune == "pessimistic":
        traits[:, ERROR] = pessimistic_error(rules.cases, rules.correct)
        is_rule &= traits[:, ERROR] <= least[:, ERROR]
    if settings.prune == "redundant":
        # Nothing is more confident than 100%; and where a subset matches the very same cases,
        # each superset has a shorter twin.
        live &= (rules.correct < rules.cases) & (rules.cases < least[:, CASES])
    return Level(counted, live, traits), is_rule


def _in_item_order(found: Ruleitems, fixed: int) -> Ruleitems:
    if not fixed:
        return found
    found.rules.items.sort(axis=1)
    return found.take(condset_order(found.rules.items, found.rules.label))
