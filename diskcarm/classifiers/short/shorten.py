"""`--max-rules` for CBA and CMAR: the best short classifier, not the top of a long one.

The most confident rules each cover few cases, so rules are chosen for the errors that they save
instead. The search starts from mined rules, and may change their conditions and widen their
intervals. It works on a bounded sample. What it chooses is then counted over all cases, held to
the same thresholds, and added to the mined rules.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from diskcarm.cases.encode import encode
from diskcarm.classifiers.assembly import Builder, Built
from diskcarm.classifiers.conditions import as_items, in_item_order
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.kinds import KINDS
from diskcarm.classifiers.rule_counts import count_rules
from diskcarm.classifiers.short.sampled_rules import SampledRules, are_rules
from diskcarm.mining.ruleitems import Ruleitems, condset_order, precedence
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import NO_ITEM, Condition
from diskcarm.options.settings import Settings
from diskcarm.values import Array


def build_short(
    builder: Builder, conditions: list[Condition], found: Ruleitems, size: int, last_use: bool
) -> Built:
    """The best classifier of at most `size` rules, by its errors on the training cases."""

    def finish(coverage: Coverage) -> Built:
        return builder.finish(conditions, found, builder.cut_off(coverage, found.rules))

    def correct(built: Built) -> int:
        return int(built.confusion.diagonal() @ builder.weights)

    ordinary = list(_choose_without_limit(builder, found))
    short = [finish(coverage) for coverage in ordinary if len(coverage.kept) <= size]
    too_long = next((coverage for coverage in ordinary if len(coverage.kept) > size), None)
    # An ordinary classifier may fit only because few rules reach 50% confidence. So search unless
    # one that fits is as good as the one that is too long.
    if too_long and (not short or correct(finish(too_long)) > max(map(correct, short))):
        short += [finish(too_long.head(size)), _search(builder, conditions, found, size, last_use)]
    return max(short, key=lambda built: (correct(built), -len(built.classifier.rules)))


def _choose_without_limit(builder: Builder, found: Ruleitems) -> Iterator[Coverage]:
    """The ordinary classifiers: of the rules that reach the usual confidence, then of all rules.

    There are two only if the minimum confidence is 0, as it is by default with `--max-rules`.
    """
    subsets = [np.arange(len(found))]
    if not builder.settings.min_confidence:
        usual = replace(builder.settings, min_confidence=Settings.of().min_confidence)
        subsets.insert(0, np.flatnonzero(Thresholds.of(builder.cases, usual).are_met(found)))
    for subset in subsets:
        coverage = builder.choose_rules(found.rules.take(subset))
        yield Coverage(subset[coverage.kept], coverage.decided)


def _search(
    builder: Builder, mined_conditions: list[Condition], found: Ruleitems, size: int, last_use: bool
) -> Built:
    cases, weights = builder.cases, builder.weights
    with cases.stage("sample"):
        sampled = SampledRules(builder, mined_conditions, found)
    with cases.stage("search"):
        condsets, labels = sampled.best_rules(size)
    conditions = in_item_order([mined_conditions, *condsets])
    encode(cases, conditions, consume=last_use)
    chosen = count_rules(cases, as_items(condsets, conditions), False).as_ruleitems(labels, weights)
    renumbered = as_items([[condition] for condition in mined_conditions], conditions)
    found = found.with_items(np.append(renumbered, NO_ITEM).astype(np.int32)[found.rules.items])
    found, kept = _union(found, chosen.take(are_rules(chosen, builder)), weights)
    if KINDS[builder.settings.algorithm].votes:  # order does not matter, so list them by precedence
        kept = np.unique(kept)
    counts = count_rules(cases, found.rules.items[kept])
    return builder.finish(conditions, found, Coverage(kept, counts.decided, counts.matched))


def _union(found: Ruleitems, chosen: Ruleitems, weights: Array) -> tuple[Ruleitems, Array]:
    """The distinct rules of both, in order of precedence, and the indexes of the chosen in them."""
    both = Ruleitems.joined([found, chosen])
    keys = np.column_stack([both.rules.length, both.rules.items - NO_ITEM, both.rules.label])
    order = condset_order(keys[:, :-1], keys[:, -1])
    new = np.diff(keys[order], axis=0, prepend=-1).any(axis=1)
    distinct = both.take(order[new])
    ranked = precedence(distinct, weights)
    places = np.empty(len(both), np.int64)
    places[order] = np.argsort(ranked)[new.cumsum() - 1]
    return distinct.take(ranked), places[len(found) :]
