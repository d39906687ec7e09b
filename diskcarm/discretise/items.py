"""From summaries to items: the conditions that rules are made of."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.discretise import profiles
from diskcarm.discretise.cuts import Histogram, entropy_cuts, fine_cuts
from diskcarm.discretise.summaries import CategorySummary, NumberSummary, Summary
from diskcarm.discretise.summarise import summarise
from diskcarm.engine.hashing import MISSING
from diskcarm.engine.searching import ranks_within
from diskcarm.model import Column, Condition, LeftOut, Rules
from diskcarm.model.condition import Operator
from diskcarm.options.settings import Settings
from diskcarm.values import Array

MOST_CLASSES_CHARTED = 50
"""A model keeps each interval's class counts only up to this many classes."""

BYTE_BINS = 254
"""A scorecard codes a column's bins in a byte, along with other values and missing."""

ALL_FINE_BINS = 32_000
"""The bins of all of a scorecard's columns together, so a very wide table gets fewer in each."""

MOST_SINGLES = 1_000_000
"""With --max-candidates, about this many one-condition candidates are kept for it to pick from."""


@dataclass(frozen=True)
class Items:
    columns: list[Column]
    """The columns that were summarised, with their cuts or the reason to leave them out."""
    conditions: list[Condition]
    """In item order: by column name, then value, with missing last."""
    singles: Rules
    """The candidates of one condition, with the summaries' counts."""
    leaks: list[str]
    """Columns that predict the target almost perfectly on their own, and so may be leaks."""
    cut_short: Array
    """bool [class]: whether some of its singles were dropped, to keep within MOST_SINGLES."""


@dataclass(frozen=True)
class _ColumnCounts:
    """One column's conditions, and their counts as (condition, label, count)."""

    column: Column
    conditions: list[Condition]
    pairs: tuple[Array, Array, Array]
    exact: bool = True
    """Whether these are the conditions' true counts, so that infrequent ones can be dropped."""


def learn_items(
    cases: Cases,
    settings: Settings,
    min_counts: Array,
    fixed: Mapping[str, Column],
    fine: bool = False,
) -> Items:
    """Every condition that has `min_counts` cases of some class. `fixed` columns keep their cuts.

    `fine` cuts are thresholds for a search to choose among, and not intervals to use as they are.
    """

    def learn(summarised: tuple[Column, Summary]) -> Items:
        column, summary = summarised
        if isinstance(summary, NumberSummary):
            counts = _intervals(column, summary, cases, settings, fixed.get(column.name), fine)
        else:
            column = profiles.of_categories(column, summary, len(cases.columns))
            counts = _categories(column, summary)
        return _frequent(counts, cases, settings, min_counts)

    with ThreadPoolExecutor(cases.resources.workers) as pool:
        # On a small table most of the work is Python's, which threads would only slow.
        apply = pool.map if cases.total > 10_000 else map
        parts: list[Items] = []
        for batch in summarise(cases, min_counts):
            parts += apply(learn, batch)
            batch.clear()  # free its summaries before the next batch is made
    parts.sort(key=lambda part: part.columns[0].name)
    firsts = np.cumsum([0, *(len(part.conditions) for part in parts)], dtype=np.int32)
    singles = [
        replace(part.singles, items=part.singles.items + first)
        for part, first in zip(parts, firsts, strict=False)
    ]
    cut_short = sum((part.cut_short for part in parts), np.zeros(len(cases.classes), bool))
    return Items(
        [part.columns[0] for part in parts],
        [condition for part in parts for condition in part.conditions],
        Rules.joined(singles),
        [name for part in parts for name in part.leaks],
        cut_short,
    )


def _intervals(
    column: Column,
    summary: NumberSummary,
    cases: Cases,
    settings: Settings,
    earlier: Column | None,
    fine: bool,
) -> _ColumnCounts:
    assert column.kind
    histogram = Histogram.of(summary, len(cases.classes))
    if earlier and earlier.kind == column.kind and not earlier.categorical:
        cuts = earlier.cuts
    elif fine:
        room = min(BYTE_BINS, ALL_FINE_BINS // len(cases.columns))
        cuts = fine_cuts(histogram, column.kind, min(settings.max_bins or room, room))
    else:
        cuts = entropy_cuts(histogram, column.kind, settings.max_bins)
    counts = histogram.class_counts(cuts)
    conditions = [
        Condition(column.name, column.kind, "interval", low=low, high=high)
        for low, high in pairwise([None, *cuts, None])
    ]
    conditions.append(Condition(column.name, column.kind, "missing"))
    column = replace(profiles.of_numbers(column, histogram), cuts=cuts)
    if cuts and len(cases.classes) <= MOST_CLASSES_CHARTED:
        column = replace(column, bins=tuple(map(tuple, counts.tolist())))
    # With no cut, all that the column can tell is whether it has a value.
    if not cuts and (settings.missing == "skip" or not histogram.missing.any()):
        reason = LeftOut.NO_CUT if len(histogram.keys) > 1 else LeftOut.CONSTANT
        column = replace(column, left_out=reason if len(histogram.keys) else LeftOut.EMPTY)
        counts[:] = 0
    counts = np.vstack([counts, histogram.missing])
    condition, label = np.nonzero(counts)
    pairs = condition, label, counts[condition, label]
    # Counts from a coarse grid are not exact, and a condition on fine cuts spans many bins.
    return _ColumnCounts(column, conditions, pairs, histogram.grid == 1 and not fine)


def _categories(column: Column, summary: CategorySummary) -> _ColumnCounts:
    assert column.kind
    ordered = sorted(summary.names, key=summary.names.__getitem__)
    operator: Operator = "contains" if column.kind == "items" else "="
    conditions = [
        Condition(column.name, column.kind, operator, (summary.names[key],)) for key in ordered
    ]
    conditions.append(Condition(column.name, column.kind, "missing"))
    keys, labels, counts = summary.pair_counts.pairs()
    known = np.array([*ordered, MISSING], np.int64)
    by_key = np.argsort(known)
    condition = by_key[np.searchsorted(known, keys, sorter=by_key)]
    if summary.only is not None:
        # Drop all rare values, since which of them were counted depends on the order of rows.
        frequent = np.isin(condition, condition[counts >= summary.min_counts[labels]])
        condition, labels, counts = condition[frequent], labels[frequent], counts[frequent]
    order = np.lexsort((labels, condition))
    return _ColumnCounts(column, conditions, (condition[order], labels[order], counts[order]))


def _frequent(counts: _ColumnCounts, cases: Cases, settings: Settings, min_counts: Array) -> Items:
    column, (condition, label, correct) = counts.column, counts.pairs
    missing = len(counts.conditions) - 1
    matched, most = np.zeros((2, missing + 1), np.int64)
    np.add.at(matched, condition, correct)
    np.maximum.at(most, condition, correct)
    least = min_counts[label] if counts.exact and not settings.keep_infrequent else 1
    keep = (correct >= least) & ((condition != missing) | (settings.missing == "item"))
    universal = (matched == cases.total) & (column.kind != "items")
    if matched[missing] == cases.total:
        column = replace(column, left_out=LeftOut.EMPTY)
    elif universal.any() and settings.prune != "none":
        column = replace(column, left_out=LeftOut.CONSTANT)
    elif not keep.any() and not column.left_out:
        column = replace(column, left_out=LeftOut.INFREQUENT)
    keep &= not column.left_out
    cut_short = np.zeros(len(cases.classes), bool)
    room = max(MOST_SINGLES // len(cases.columns), len(cases.classes))
    if settings.max_candidates and np.count_nonzero(keep) > room:
        crowded_out = _crowded_out(label, keep * correct**2.0 / matched[condition], room) & keep
        cut_short[label[crowded_out]] = True
        keep &= ~crowded_out
    used, item = np.unique(condition[keep], return_inverse=True)
    singles = Rules(
        item.astype(np.int32).reshape(-1, 1),
        label[keep].astype(np.int32),
        matched[condition[keep]],
        correct[keep],
    )
    # A value seen once or twice is pure by chance, as in a column of ids.
    errors = cases.total - most[matched > 2].sum()
    gives_away = column.kind != "items" and errors * 100 <= cases.total - cases.class_cases.max()
    conditions = [counts.conditions[at] for at in used.tolist()]
    leaks = [column.name] if gives_away and conditions else []
    return Items([column], conditions, singles, leaks, cut_short)


def _crowded_out(label: Array, merit: Array, room: int) -> Array:
    """bool [pair]: the pairs left over once the classes, in turns, have picked the `room` best."""
    order = np.lexsort((-merit, label))
    turn = ranks_within(label[order])
    past = np.ones(len(order), bool)
    past[order[np.lexsort((turn, merit[order] == 0))[:room]]] = False
    return past
