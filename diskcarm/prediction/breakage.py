"""Telling a column that has changed its meaning from one that has only drifted.

Each test asks for a change that is both near total and beyond chance. Neighbouring rows often
share their gaps and their extremes, so `RUN` rows count as one draw.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from diskcarm.errors import BrokenInputError, listed
from diskcarm.model import Array, Model
from diskcarm.model.profile import SIZE_LEVELS, ColumnProfile, quantiles
from diskcarm.prediction.inputs import SIZES, InputCounts
from diskcarm.values import date_text

RUN = 10
CHANCE = 1e-4
NEARLY_NONE = 0.1
"""What is left of a column's usable cells, against training, once it is broken."""
SPARSE = 0.05
"""A column with fewer usable cells than this in training can lose them all without harm."""
MATTERS = 0.01
"""A column matters if rules on it answer for this share of some class's training cases."""

OTHER_SCALE = 7
"""Times larger or smaller. A little under ten, so that ten times is caught in spite of noise."""
SAME_SHAPE = 3
"""On another scale, all quantiles move by one factor, give or take this factor."""
FEWEST_OUTSIDE, FEWEST_FOR_SHAPE = 5, 100


class Fault(NamedTuple):
    column: str
    text: str
    stops: bool
    """Whether the answers cannot be used."""


def faults(model: Model, inputs: Iterable[InputCounts]) -> list[Fault]:
    found = []
    for counts in inputs:
        name, profile = counts.column.name, counts.column.profile
        if not profile or not counts.rows:
            continue
        if text := next(_breakage(counts, profile, model.cases), None):
            found.append(Fault(name, f"column {name!r} {text}", _matters(model, name)))
        elif counts.unreadable:
            text = f"{_unreadable(counts)}, which count as missing"
            found.append(Fault(name, f"column {name!r} {text}", False))
    return found


def stop_if_broken(found: Iterable[Fault], model: Model, description: str) -> None:
    if texts := [fault.text for fault in found if fault.stops]:
        more = f"; and so on in {len(texts) - 5:,} more columns" if len(texts) > 5 else ""
        raise BrokenInputError(
            f"the rows of {description} are not like those that {model.title} learnt from:"
            f" {'; '.join(texts[:5])}{more}. Mend the rows, or give --no-check to score them anyway"
        )


def _matters(model: Model, column: str) -> bool:
    assert model.classifier
    if column not in model.inputs:
        return False
    items = [at for at, condition in enumerate(model.conditions) if condition.column == column]
    rules = np.flatnonzero(np.isin(model.mined.items[model.classifier.rules], items).any(axis=1))
    classifier = model.classifier
    answered = (classifier.decided if classifier.points is None else classifier.counts).totals(
        rules
    )
    return bool((answered >= MATTERS * np.array(model.class_cases)).any())


def _breakage(counts: InputCounts, profile: ColumnProfile, cases: int) -> Iterator[str]:
    rows, filled = counts.rows, counts.rows - counts.missing
    seen = f"where training saw {_seen(counts, profile)}"
    expected = rows * (1 - profile.missing / cases)
    if counts.unreadable >= max(filled, min(rows, 3), NEARLY_NONE * expected):
        yield f"{_unreadable(counts)}, {seen}"
    if _is_gone(filled, 1 - profile.missing / cases, rows, sure=not profile.missing):
        example = counts.examples.get("missing")
        spelt = f" (it holds {example!r})" if example not in (None, "") else ""
        then = f"{profile.missing / cases:.1%} of its cases" if profile.missing else "none"
        yield f"is missing in {_of(counts.missing, rows)}{spelt}, {seen}, missing in {then}"
    if counts.column.categorical and counts.unlisted:
        # Values seen once show how often new ones turn up by nature.
        recurring = sum(count for count in profile.counts if count > 1) / cases
        recurring = 1 - np.exp(-recurring) if counts.kind == "items" else recurring
        if _is_gone(int(counts.counts.sum()), recurring, rows, sure=False) and filled >= 2 * RUN:
            where = "" if counts.kind == "items" else f" in {_of(counts.unlisted, rows)}"
            example = repr(counts.examples["unlisted"])[:60]
            yield f"has unseen values{where}, such as {example}, {seen}"
    elif profile.sizes and counts.sizes.any():
        sizes = quantiles(SIZES[counts.sizes > 0], counts.sizes[counts.sizes > 0], SIZE_LEVELS)
        if _is_on_another_scale(sizes, np.array(profile.sizes), int(counts.sizes.sum())):
            yield f"is on another scale, with numbers around {_round(sizes[3])}, {seen}"


def _is_gone(usable: int, then: float, rows: int, sure: bool) -> bool:
    """Whether nearly none of the rows are usable, when the share `then` was in training."""
    is_beyond_chance = rows >= RUN and (sure or (1 - then) ** (rows / RUN) < CHANCE)
    return then >= SPARSE and usable <= NEARLY_NONE * then * rows and is_beyond_chance


def _is_on_another_scale(now: Array, then: Array, numbers: int) -> bool:
    """Either nearly all lie outside the training range, or the whole spread moved as one."""
    least, low, _, middle, _, high, most = range(len(SIZE_LEVELS))
    factors = now / then
    if 1 / OTHER_SCALE < factors[middle] < OTHER_SCALE:
        return False
    if numbers >= FEWEST_OUTSIDE and (now[low] > 1.5 * then[most] or now[high] < then[least] / 1.5):
        return True
    inner = factors[low : high + 1]
    return bool(numbers >= FEWEST_FOR_SHAPE and inner.max() <= SAME_SHAPE * inner.min())


def _unreadable(counts: InputCounts) -> str:
    example = repr(counts.examples["unreadable"])[:60]
    return f"has unreadable cells in {_of(counts.unreadable, counts.rows)}, such as {example}"


def _of(some: int, rows: int) -> str:
    return f"{some:,} of {rows:,} row{'s' * (rows != 1)}"


def _seen(counts: InputCounts, profile: ColumnProfile) -> str:
    if categories := counts.column.format.categories:
        commonest = np.argsort(-np.array(profile.counts), kind="stable")
        names = listed((categories[at][:60] for at in commonest.tolist()), 3)
        return f"lists of {names}" if counts.kind == "items" else names
    if counts.column.categorical:
        return "0 and 1" if counts.kind == "number" else "other values"
    if counts.kind == "date":
        return f"dates such as {date_text(profile.bounds[0])}" if profile.bounds else "dates"
    return f"numbers around {_round(profile.sizes[3])}" if profile.sizes else "numbers"


def _round(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if 100 <= rounded < 1e15 else f"{rounded:g}"
