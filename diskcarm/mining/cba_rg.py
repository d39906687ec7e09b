"""CBA-RG, the rule generator: the level-wise search that feeds CBA, CMAR and `mine`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.discretise.items import Items
from diskcarm.mining.budget import Budget, room_for
from diskcarm.mining.candidate_gen import CandidateGen, Candidates, Level
from diskcarm.mining.counting import count_ruleitems
from diskcarm.mining.pruning import prune_rules, prune_under_general, worth_extending
from diskcarm.mining.ruleitems import Ruleitems, condset_order, precedence
from diskcarm.mining.thresholds import Thresholds
from diskcarm.options.settings import Settings
from diskcarm.values import Array


@dataclass(frozen=True)
class Mined:
    found: Ruleitems
    """The CARs, in order of precedence."""
    complete_to: tuple[int | None, ...]
    """See `Budget.complete_to`."""
    small_classes: list[int]
    """The classes of very few cases whose search the budget cut short."""
    longer_exist: bool
    """Whether `max_length` ended the search while there were still candidates."""


def cba_rg(
    cases: Cases,
    items: Items,
    thresholds: Thresholds,
    settings: Settings,
    one_class: bool,
    stop_after: Callable[[Level], bool] = lambda level: False,
) -> Mined:
    """Find the CARs among the encoded cases, with one pass for each length k.

    With `one_class`, a condset yields a rule for its most confident class only, as in CBA.
    """
    candidate_gen = CandidateGen(items, cases.class_cases, settings.require)
    budget = Budget(settings.max_candidates, cases.class_cases, items.cut_short)
    required, longest = candidate_gen.required, settings.max_length or np.inf
    cars: list[Ruleitems] = []
    while (k := candidate_gen.length) <= longest:
        room = room_for(cases.resources, k, sum(map(len, cars)))
        by_class = budget.next_level(candidate_gen, room)
        if not any(len(some.items) for some in by_class.values()):
            break
        ruleitems, subsets = _count_candidates(cases, by_class, thresholds, k)
        live = thresholds.frequent(ruleitems)
        if k >= required:  # a shorter condset still lacks a column of --require
            is_rule = gen_rules(ruleitems, thresholds, one_class)
            is_rule = prune_rules(ruleitems, is_rule, subsets, settings.prune)
            cars.append(_sort_items(ruleitems.take(is_rule), required))
            live &= worth_extending(ruleitems, subsets, settings.prune)
        level = Level.of(ruleitems, live, with_errors=settings.prune == "pessimistic")
        candidate_gen.advance(level)
        if stop_after(level):
            break
    longer_exist = candidate_gen.length > longest and any(
        len(candidate_gen(label, 1, complete=True).items) for label in range(len(cases.classes))
    )
    found = Ruleitems.joined(cars)
    cars.clear()  # to free their memory before the sort
    found = found.take(precedence(found, thresholds.weights))
    if settings.prune == "redundant":
        found = prune_under_general(found, any_class=False)
    small = [label for label in budget.small_classes if budget.complete_to[label] is not None]
    return Mined(found, tuple(budget.complete_to), small, longer_exist)


def gen_rules(ruleitems: Ruleitems, thresholds: Thresholds, one_class: bool) -> Array:
    """genRules: mark the ruleitems that are rules. They must be in condset order."""
    is_rule = thresholds.are_met(ruleitems)
    return _most_confident(ruleitems, is_rule, thresholds.weights) if one_class else is_rule


def _most_confident(ruleitems: Ruleitems, eligible: Array, weights: Array) -> Array:
    """Mark each condset's most confident eligible ruleitem, the paper's "possible rule".

    The paper breaks a tie at random. We take the first class, so that runs repeat.
    """
    rules, at = ruleitems.rules, np.flatnonzero(eligible)
    best = np.zeros(len(eligible), bool)
    if len(at):
        items, support = rules.items.take(at, axis=0), weights[rules.label[at]] * rules.correct[at]
        is_new = np.append(True, np.any([column[1:] != column[:-1] for column in items.T], axis=0))
        condset = np.cumsum(is_new) - 1
        highest = np.maximum.reduceat(support, np.flatnonzero(is_new))
        tops = np.flatnonzero(support == highest[condset])
        best[at[tops[np.diff(condset[tops], prepend=-1) > 0]]] = True
    return best


def _count_candidates(
    cases: Cases, by_class: dict[int, Candidates], thresholds: Thresholds, length: int
) -> tuple[Ruleitems, Array]:
    """The counted candidates in condset order, and their `Candidates.subsets`."""
    sizes = [len(some.items) for some in by_class.values()]
    labels = np.repeat(np.array(list(by_class), np.int32), sizes)
    items, subsets = map(np.concatenate, zip(*by_class.values(), strict=True))
    by_class.clear()  # to free their memory before the pass
    order = condset_order(items, labels)
    items, labels, subsets = items.take(order, axis=0), labels[order], subsets.take(order, axis=0)
    what = f"counting {len(labels):,} rules of length {length}"
    return count_ruleitems(cases, items, labels, thresholds.weights, what), subsets


def _sort_items(found: Ruleitems, required: int) -> Ruleitems:
    """Sort each rule's items. In a candidate, those of the `--require` columns came first."""
    if not required:
        return found
    found = found.with_items(np.sort(found.rules.items, axis=1))
    return found.take(condset_order(found.rules.items, found.rules.label))
