"""Telling a column that has changed its meaning from one that has only drifted.

A column is broken only if nearly all of it has changed, and by more than chance explains.
Neighbouring rows often share their gaps and extremes, so `RUN` rows count as one random draw.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from diskcarm.errors import BrokenInputError, counted, listed
from diskcarm.model import Model
from diskcarm.model.profile import SIZE_LEVELS, ColumnProfile, quantiles
from diskcarm.prediction.input_counts import SIZES, InputCounts
from diskcarm.values import Array, date_text, number_text

RUN = 20
CHANCE = 1e-4
FEWEST_BLANK = 10
"""A column with no gaps in training is broken if it is blank in a batch of this many rows."""
NEARLY_NONE = 0.1
"""A column is broken if its share of usable cells falls to this part of its share in training."""
GAPPY = 0.02
"""A column with this share of gaps in training may have long runs of them. For such a column,
this stricter figure replaces NEARLY_NONE."""
SPARSE = 0.05
"""A column with a smaller share of usable cells in training may lose them all without harm."""
MATTERS = 0.01
"""A column matters if rules on it answer for this share of some class's training cases."""

MANY_UNSEEN = 0.25
"""A rise in the share of unseen values that earns a warning, in `MANY` rows or more."""
FEW_ZEROS = 0.25
"""A column with a smaller share of zeros in training earns a warning if `MANY` rows are all 0."""

OTHER_SCALE, FAR_SCALE = 7, 30
"""Least factors of change. They allow for noise, so that 10 and 100 times are always caught."""
SAME_SHAPE = 3
"""On another scale, all quantiles move by one factor, give or take this factor."""
FEW, MANY = 5, 100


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
        elif text := _minor_fault(counts, profile):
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
    classifier = model.classifier
    assert classifier
    if column not in model.inputs:
        return False
    items = [at for at, condition in enumerate(model.conditions) if condition.column == column]
    rules = np.flatnonzero(np.isin(model.mined.items[classifier.rules], items).any(axis=1))
    counts = classifier.decided if classifier.points is None else classifier.counts
    answered = counts.totals(rules)
    return bool((answered >= MATTERS * np.array(model.class_cases)).any())


def _breakage(counts: InputCounts, profile: ColumnProfile, cases: int) -> Iterator[str]:
    rows, filled, then = counts.rows, counts.rows - counts.missing, 1 - profile.missing / cases
    seen = f"where training saw {_seen(counts, profile)}"
    if counts.unreadable >= max(filled, min(rows, 3), NEARLY_NONE * then * rows):
        yield f"{_unreadable(counts)}, {seen}"
    if _is_gone(filled, then, rows, sure=then == 1 and rows >= FEWEST_BLANK):
        example = counts.examples.get("missing")
        spelt = f", as {example!r}" if example not in (None, "") else ""
        gaps = f"{1 - then:.1%} missing" if profile.missing else "none missing"
        yield f"is missing in {_of(counts.missing, rows)}{spelt}, {seen}, with {gaps}"
    if counts.unlisted and _has_other_values(counts, profile, cases):
        yield f"{_unseen(counts)}, {seen}"
    if profile.sizes and counts.sizes.any():
        sizes = quantiles(SIZES[counts.sizes > 0], counts.sizes[counts.sizes > 0], SIZE_LEVELS)
        if _is_on_another_scale(sizes, np.array(profile.sizes), int(counts.sizes.sum())):
            yield f"is on another scale, with numbers around {_round(sizes[3])}, {seen}"


def _minor_fault(counts: InputCounts, profile: ColumnProfile) -> str | None:
    """A change that deserves a warning, but is no reason to stop."""
    if counts.unreadable:
        return f"{_unreadable(counts)}, which count as missing"
    filled = counts.rows - counts.missing
    if profile.sizes and filled >= MANY and not counts.sizes.any():
        around_zero = profile.counts[np.searchsorted(profile.bounds, 0)]
        if around_zero < FEW_ZEROS * sum(profile.counts):
            seen = _seen(counts, profile)
            return f"is 0 in {_of(filled, counts.rows)}, where training saw {seen}"
    known = int(counts.counts.sum())
    if counts.unlisted and counts.rows >= MANY and profile.complete:
        once = profile.counts.count(1) / max(sum(profile.counts), 1)
        if counts.unlisted / (counts.unlisted + known) > once + MANY_UNSEEN:
            return f"{_unseen(counts)}, which no rule names"
    return None


def _has_other_values(counts: InputCounts, profile: ColumnProfile, cases: int) -> bool:
    if counts.kind == "number":  # a 0/1 flag: compare with its ones, as rescaling keeps zeros
        return bool(counts.unlisted >= max(FEW, counts.counts[1] / NEARLY_NONE))
    # The share of values seen just once estimates that of unseen values to expect (Good-Turing).
    recurring = sum(count for count in profile.counts if count > 1) / (cases - profile.missing)
    then = -math.expm1(-recurring) if counts.kind == "items" else recurring
    return _is_gone(int(counts.counts.sum()), then, counts.rows - counts.missing, sure=False)


def _is_gone(usable: int, then: float, rows: int, sure: bool) -> bool:
    """Whether nearly none of the rows are usable, though a share `then` was usable in training."""
    is_beyond_chance = sure or (rows >= RUN and (1 - then) ** (rows / RUN) < CHANCE)
    left = NEARLY_NONE if 1 - then < GAPPY else GAPPY
    return then >= SPARSE and usable <= left * then * rows and is_beyond_chance


def _is_on_another_scale(now: Array, then: Array, numbers: int) -> bool:
    """Some numbers lie outside the training range, and the bulk of them has moved as well."""
    least, low, _, middle, _, high, most = range(len(SIZE_LEVELS))
    grew = now[middle] > then[middle]
    factors = now / then if grew else then / now
    # The margin allows for the width of a bin, and for new extremes.
    outside = now > 1.5 * then[most] if grew else now < then[least] / 1.5
    if factors[middle] < OTHER_SCALE or not outside.any():
        return False
    bulk = factors[low : high + 1]
    return bool(
        (numbers >= FEW and outside[low] and outside[high])
        or (numbers >= RUN and factors[middle] >= FAR_SCALE and bulk.min() >= OTHER_SCALE)
        or (numbers >= MANY and bulk.max() <= SAME_SHAPE * bulk.min())
    )


def _unseen(counts: InputCounts) -> str:
    example = counts.examples["unlisted"]
    shown = number_text(example) if isinstance(example, float) else repr(example)[:60]
    if counts.kind == "items":
        return f"has {counts.unlisted:,} unseen items, such as {shown}"
    return f"has unseen values in {_of(counts.unlisted, counts.rows)}, such as {shown}"


def _unreadable(counts: InputCounts) -> str:
    example = repr(counts.examples["unreadable"])[:60]
    return f"has unreadable cells in {_of(counts.unreadable, counts.rows)}, such as {example}"


def _of(some: int, rows: int) -> str:
    return f"{some:,} of {counted(rows, 'row')}"


def _seen(counts: InputCounts, profile: ColumnProfile) -> str:
    if categories := counts.column.format.categories:
        commonest = np.argsort(-np.array(profile.counts), kind="stable")
        names = listed((categories[at][:60] for at in commonest.tolist()), 3)
        return f"lists of {names}" if counts.kind == "items" else names
    if counts.column.categorical:
        return "0 and 1" if counts.kind == "number" else "other values"
    if counts.kind == "date":
        return f"dates such as {date_text(profile.bounds[0])}" if profile.bounds else "dates"
    units = counts.column.format.units
    numbers = f"numbers in {units[0]}" if len(units) == 1 else "numbers"
    return f"{numbers} around {_round(profile.sizes[3])}" if profile.sizes else numbers


def _round(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if 100 <= rounded < 1e15 else f"{rounded:g}"
