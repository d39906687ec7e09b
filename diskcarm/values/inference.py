"""The one place that decides a column's kind and format, from all of its cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from diskcarm.errors import InputError
from diskcarm.values import Cell, Kind, shapes
from diskcarm.values.conventions import SHOWS_DECIMAL, Conventions, Hints
from diskcarm.values.evidence import Evidence
from diskcarm.values.formats import ColumnFormat, folded
from diskcarm.values.shapes import DATES, FIRST_UNIT, NUMBERS, UNITS, Shape, token

STRAY_WORDS = 2
"""A column of numbers or dates stays one with this many distinct words, or a tenth of its cells."""
FEW_NUMBERS = 12
"""Up to this many recurring numbers beside common words are categories: 1, 2, 3 and "more"."""


class Inferred(NamedTuple):
    kind: Kind
    format: ColumnFormat
    reading_warnings: tuple[str, ...]
    """Warnings about cells that this reading drops or merges."""


def infer(
    columns: Sequence[Evidence], hints: Hints, declared: Mapping[str, Kind]
) -> list[Inferred]:
    """Columns that are not `declared` get the kind that their cells show."""
    kinds = [declared.get(column.name) or kind_of(column, hints) for column in columns]
    conventions = Conventions(zip(columns, kinds, strict=True), hints)
    found = []
    for column, kind in zip(columns, kinds, strict=True):
        format = _format(column, kind, conventions)
        reading_warnings = (
            *_stray_warning(column, kind, hints),
            *_spelling_warning(column, kind, format, hints),
        )
        found.append(Inferred(kind, format, reading_warnings))
    return found


def kind_of(column: Evidence, hints: Hints) -> Kind:
    if mostly_numbers(column, hints) and not _are_labels(column, hints):
        return "number"
    if _mostly(column, _dates(column, hints)):
        return "date"
    return "items" if column.filled and column.count([Shape.LIST]) == column.filled else "text"


def mostly_numbers(column: Evidence, hints: Hints) -> bool:
    return _mostly(column, _numbers(column, hints))


def is_flag(column: Evidence, format: ColumnFormat) -> bool:
    """Whether its numbers are just 0 and 1."""
    numbers = {format.read(cell, "number") for cell in column.numerals.cells}
    return not column.numerals.many and numbers <= {0, 1, None}


def unit_of(column: Evidence) -> str | None:
    """The column's unit, if it has just one. A rare % does not count, since 5% may mean 0.05."""
    counts = column.counts[:, list(NUMBERS)].sum(axis=1)
    found = np.flatnonzero(counts[FIRST_UNIT:]).tolist()
    if len(found) != 1:
        return None
    is_stray = UNITS[found[0]] == "%" and 9 * counts[:FIRST_UNIT].sum() > counts[FIRST_UNIT:].sum()
    return None if is_stray else UNITS[found[0]]


def _numbers(column: Evidence, hints: Hints) -> int:
    foreign = SHOWS_DECIMAL[","] if hints.decimal == "." else ()
    unit = unit_of(column)
    styles = [*range(FIRST_UNIT), *([FIRST_UNIT + UNITS.index(unit)] if unit else [])]
    count = int(column.counts[styles][:, [it for it in NUMBERS if it not in foreign]].sum())
    addresses = column.count([Shape.ADDRESS])
    return count - addresses if 2 * addresses > count else count


def _dates(column: Evidence, hints: Hints) -> int:
    return column.count(DATES if hints.date_order == "ymd" else DATES[:-1])


def _mostly(column: Evidence, count: int) -> bool:
    strays, words = column.filled - count, column.words
    few_words = not words.many and len(words.cells) <= STRAY_WORDS
    few_words &= strays == column.count([Shape.WORD])
    return count > strays and (
        10 * strays <= column.filled or _are_rare(column, strays) or few_words
    )


def _are_rare(column: Evidence, strays: int) -> bool:
    return 20 * strays <= column.filled or (strays <= 2 and 5 * strays <= column.filled)


def _are_labels(column: Evidence, hints: Hints) -> bool:
    """Whether numbers name things rather than measure them."""
    count = _numbers(column, hints)
    if 1_000 * column.counts[:FIRST_UNIT, Shape.CODE].sum() >= count:
        return True
    # If its only numbers are infinities, "inf" is a word, as in a column of "inf" and "sup".
    if column.numerals.cells and column.numerals.cells <= shapes.INFINITIES.keys():
        return True
    distinct = set(map(_value, column.numerals.cells))
    if len(set(map(float, distinct))) < len(distinct):  # as floats, they would merge
        return True
    is_short_list = not column.numerals.many and len(distinct) <= min(FEW_NUMBERS, count / 2)
    return is_short_list and not _are_rare(column, column.filled - count)


def _value(numeral: Cell) -> float:
    return numeral if isinstance(numeral, int | float) else token(str(numeral)).value


def _format(column: Evidence, kind: Kind, conventions: Conventions) -> ColumnFormat:
    missing = conventions.hints.na
    if kind != "text":
        missing += tuple(sorted(map(str, column.words.cells)))
    if kind == "date":
        plain = not column.padded and not column.count(DATES[1:])
        return ColumnFormat(missing, date_order=conventions.date_order(column), plain=plain)
    if kind != "number":
        return ColumnFormat(missing, plain=not column.padded and not column.spelt_missing)
    plain = column.counts[shapes.BARE, list(shapes.PLAIN_NUMBERS)].sum() == column.count(NUMBERS)
    decimal = conventions.decimal(column)
    plain &= not column.padded and not (decimal == "," and column.count([Shape.POINT_EITHER]))
    mixed = any(column.count(signs) for mark, signs in SHOWS_DECIMAL.items() if mark != decimal)
    return ColumnFormat(missing, _units(column), decimal, mixed, plain=bool(plain))


def _units(column: Evidence) -> tuple[str, ...]:
    """The units that new rows may have. If training saw none, an import may have dropped one."""
    if unit := unit_of(column):
        return (unit,)
    strays = (column.counts[FIRST_UNIT:].sum(axis=1) > 0).tolist()
    strays[UNITS.index("%")] |= not column.above_one
    return tuple(unit for unit, is_stray in zip(UNITS, strays, strict=True) if not is_stray)


def _stray_warning(column: Evidence, kind: Kind, hints: Hints) -> Iterator[str]:
    if kind not in ("number", "date"):
        return
    own = NUMBERS if kind == "number" else DATES
    others = [
        shape for shape in Shape if shape not in (*own, *shapes.GAPS) and column.count([shape])
    ]
    count = _numbers(column, hints) if kind == "number" else _dates(column, hints)
    if strays := column.filled - count:
        words = sorted(map(repr, column.words.cells))
        example = others and f", such as {words[0][:60] if words else column.example(others)},"
        yield (
            f"column {column.name!r} holds {kind}s; {strays:,} other"
            f" cell{'s' * (strays > 1)}{example or ''} will count as missing"
        )


def _spelling_warning(
    column: Evidence, kind: Kind, format: ColumnFormat, hints: Hints
) -> Iterator[str]:
    """Warn of two spellings of one number, which may be two codes, as versions 1.1 and 1.10 are."""
    spellings = defaultdict(list)
    texts = (cell for cell in column.numerals.cells if isinstance(cell, str) and kind == "number")
    for text in sorted(texts):
        if token(text).shape != Shape.TRUTH and (number := format.read(text, kind)) is not None:
            spellings[number].append(text)
    # No warning for 7 and 7.0: they are common, and seldom meant to differ.
    pairs = [
        (some[0], some[-1])
        for number, some in spellings.items()
        if len(some) > 1 and (number % 1 or len(set(map(folded, some))) > 1)
    ]
    for one, other in pairs if not hints.decimal else ():
        if all(token(text)[:2] == (Shape.COMMA, shapes.BARE) for text in (one, other)):
            raise InputError(
                f"{one!r} and {other!r} in {hints.place(column)} could be one number or two lists;"
                " give --decimal , for numbers, or name the column in --categorical"
            )
    for one, other in pairs[:1]:
        yield (
            f"column {column.name!r} has {one!r} and {other!r}, which are one number;"
            " --categorical keeps them apart"
        )
