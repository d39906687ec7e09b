"""What a model keeps of each column's summary: its profile, and the categories that it saw."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from diskcarm.discretise.cuts import Histogram
from diskcarm.discretise.summaries import CategorySummary
from diskcarm.engine.hashing import MISSING, key_numbers
from diskcarm.errors import listed
from diskcarm.model import Column
from diskcarm.model.profile import DECILES, SIZE_LEVELS, ColumnProfile, quantiles
from diskcarm.values.formats import ColumnFormat

ALL_CATEGORIES, FEWEST_CATEGORIES = 100_000, 64
"""How many categories a model may list over all columns, and the least that one column may."""


def of_numbers(column: Column, histogram: Histogram) -> Column:
    missing = int(histogram.missing.sum())
    if not len(histogram.keys):
        return replace(column, profile=ColumnProfile(missing, (0,)))
    numbers = key_numbers(histogram.keys)
    counts = np.add.reduceat(histogram.counts, histogram.starts[:-1])
    bounds = np.unique(quantiles(numbers, counts, DECILES))
    bounds = bounds[bounds < numbers[-1]]
    totals = np.append(0, counts.cumsum())[[0, *np.searchsorted(numbers, bounds, "right"), -1]]
    sized = np.flatnonzero((numbers != 0) & np.isfinite(numbers) & (column.kind == "number"))
    sized = sized[np.argsort(np.abs(numbers[sized]))]
    sizes = quantiles(np.abs(numbers[sized]), counts[sized], SIZE_LEVELS) if len(sized) else sized
    by_interval, tops, scale = (tuple(each.tolist()) for each in (np.diff(totals), bounds, sizes))
    return replace(column, profile=ColumnProfile(missing, by_interval, tops, scale))


def of_categories(column: Column, summary: CategorySummary, columns: int) -> Column:
    """With too many categories, list only the frequent, the next commonest and their near twins."""
    keys, totals = summary.pair_counts.key_totals()
    cases = dict(zip(keys.tolist(), totals.tolist(), strict=True))
    missing = cases.pop(MISSING, 0)
    count_of = {summary.names[key]: count for key, count in cases.items()}
    if column.kind == "number":
        zeros_and_ones = count_of.get(0, 0), count_of.get(1, 0)
        return replace(column, profile=ColumnProfile(missing, zeros_and_ones))
    names = sorted(map(str, count_of), key=lambda name: (-count_of[name], name))
    most, frequent = max(ALL_CATEGORIES // columns, FEWEST_CATEGORIES), set(summary.frequent())
    if summary.only is not None:  # which rare values were counted depends on the order of rows
        kept = frequent | summary.twins
        count_of = {name: count_of[name] for name in frequent}
    elif len(names) > most:
        kept = frequent.union(names[:most])
        # An unlisted twin would be read as the listed category that it resembles.
        format = ColumnFormat(categories=tuple(kept))
        kept.update(name for name in names if format.category(name) != name)
    else:
        kept = set(names)
    ordered = tuple(sorted(kept))
    complete = summary.only is None and len(kept) == len(names)
    counts = tuple(count_of.get(name, 0) for name in ordered)
    profile = ColumnProfile(missing, counts, complete=complete)
    return replace(column, format=replace(column.format, categories=ordered), profile=profile)


def near_twins(columns: Iterable[Column]) -> Iterator[str]:
    """Warnings about categories that differ only in letter case."""
    for column in columns:
        groups: dict[str, list[str]] = {}
        for name in column.format.categories:
            groups.setdefault(name.strip().casefold(), []).append(name)
        if twins := [names for names in groups.values() if len(names) > 1]:
            shown = "; ".join(listed(names, 3) for names in twins[:3])
            more = f"; and {len(twins) - 3:,} more sets" if len(twins) > 3 else ""
            yield (
                f"column {column.name!r} has near twins, which differ only in letter case or"
                f" spaces and are kept apart: {shown}{more}"
            )
