"""The one place that decides what each column is, and what the classes are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from diskcarm import values
from diskcarm.cases import census as figure
from diskcarm.cases import reading as form
from diskcarm.cases.census import Census
from diskcarm.cases.scan import check_class_count
from diskcarm.errors import InputError, find_name
from diskcarm.model import Column, Kind
from diskcarm.settings import MAX_COLUMNS, Settings, flag
from diskcarm.sources.source import Source
from diskcarm.values import Label

NAMING_OPTIONS = ("columns", "ignore", "numeric", "categorical", "items", "require")
IGNORED, PRIMARY_KEY, ROW_NUMBER = "ignored", "primary key", "row number"
MOST_FRACTIONAL_CLASSES = 20
FEWEST_NUMBERED_ROWS = 20
"""In fewer rows, 1, 2, 3 ... may well be a measurement."""


def resolve_names(source: Source, target: str, settings: Settings) -> tuple[str, Settings]:
    """Spell the user's column names as the source does, and refuse those that clash."""
    if len(source.columns) > MAX_COLUMNS:
        raise InputError(
            f"{source.description} has {len(source.columns):,} columns and the limit is "
            f"{MAX_COLUMNS:,}; leave some out first"
        )

    def spelt(name: str) -> str:
        return find_name(name, source.columns, "column", source.description)

    target = spelt(target)
    named = {option: tuple(map(spelt, getattr(settings, option))) for option in NAMING_OPTIONS}
    # A file may itself declare categories, as ARFF does.
    declared = set(getattr(source, "categorical", ())) - {*named["numeric"], *named["items"]}
    named["categorical"] += tuple(sorted(declared - set(named["categorical"])))
    clashes = [("numeric", "categorical"), ("numeric", "items"), ("categorical", "items")]
    for one, other in (*clashes, ("ignore", "require")):
        for name in set(named[one]) & set(named[other]):
            raise InputError(f"{name!r} is in both {flag(one)} and {flag(other)}; choose one")
    for name in set(named["require"]) - set(named["columns"] or source.columns):
        raise InputError(f"{name!r} is in --require but not in --columns; add it there")
    for option in ("ignore", "numeric", "items", "require"):
        if target in named[option]:
            raise InputError(f"{target!r} is the target, so take it out of {flag(option)}")
    return target, replace(settings, **named)  # type: ignore[arg-type]


def unread_columns(source: Source, target: str, settings: Settings) -> dict[str, str]:
    """Why the scan can skip some columns."""
    asked = _asked_for(settings)
    unread = {}
    for name in source.columns:
        if name in settings.ignore or (settings.columns and name not in settings.columns):
            unread[name] = IGNORED
        elif name in source.key and name not in asked:
            unread[name] = PRIMARY_KEY
    unread.pop(target, None)
    return unread


def _asked_for(settings: Settings) -> set[str]:
    return {name for option in NAMING_OPTIONS for name in getattr(settings, option)}


def decide_roles(
    names: list[str],
    census: Census,
    settings: Settings,
    steady: Mapping[str, Column],
    unread: Mapping[str, str],
) -> list[Column]:
    """A role for each scanned column: the user's, else an earlier model's, else by its cells."""
    asked = _asked_for(settings)
    columns = []
    for name, figures in zip(names, census.figures.tolist(), strict=True):
        earlier = steady.get(name)
        if name in unread:
            column = Column(name, None, left_out=unread[name])
        elif name in settings.categorical:
            column = Column(name, "text", categorical=True)
        elif name in settings.items:
            if not figures[form.LIST] and figures[form.WORD]:
                raise InputError(
                    f'{name!r} is in --items, but holds no JSON array such as ["milk", "tea"];'
                    " write its lists that way, or take it out of --items"
                )
            column = Column(name, "items", categorical=True)
        elif name in settings.numeric:
            column = Column(name, "date" if figures[form.DATE] > figures[form.NUMBER] else "number")
        elif earlier and earlier.kind:
            column = Column(name, earlier.kind, earlier.categorical)
        elif name not in asked and earlier and earlier.left_out in (IGNORED, ROW_NUMBER):
            column = Column(name, None, left_out=earlier.left_out)
        elif name not in asked and len(names) > 1 and _numbers_rows(figures, census.rows):
            column = Column(name, None, left_out=ROW_NUMBER)
        else:
            kind = _kind(figures)
            binary = kind == "number" and not figures[figure.NOT_BINARY]
            column = Column(name, kind, categorical=binary or kind in ("text", "items"))
        columns.append(column)
    return columns


def _kind(figures: list[int]) -> Kind:
    numbers = figures[form.NUMBER] + figures[form.CODE]
    filled = numbers + figures[form.DATE] + figures[form.LIST] + figures[form.WORD]

    def prevails(count: int) -> bool:
        strays = filled - count
        return count > 0 and (strays * 20 <= filled or (strays <= 2 and strays * 5 <= filled))

    if prevails(numbers) and figures[form.CODE] * 1_000 < numbers:
        return "number"
    if prevails(figures[form.DATE]):
        return "date"
    return "items" if filled and figures[form.LIST] == filled else "text"


def _numbers_rows(figures: list[int], rows: int) -> bool:
    """Whether the column holds 0, 1, 2 ... or 1, 2, 3 ... in any order, going by two sums."""
    if rows < FEWEST_NUMBERED_ROWS or figures[figure.WHOLE] != rows:
        return False
    return any(
        (figures[figure.SUM] - last * (last + 1) // 2) % 2**64 == 0
        and (figures[figure.SUM_OF_SQUARES] - last * (last + 1) * (2 * last + 1) // 6) % 2**64 == 0
        for last in (rows - 1, rows)
    )


def find_classes(
    census: Census, target: str, source: Source, known: Sequence[Label] = ()
) -> dict[str, Label]:
    """The classes in order, by category. Among numbers, also `known` ones, `?` is no class."""
    if not census.rows:
        raise InputError(f"{source.description} has no rows; fill it, or name another")
    check_class_count(target, len(census.labels))
    labels = census.labels
    real = {name: labels[name] for name in labels if not re.fullmatch(values.PLACEHOLDER, name)}
    deciding = {*real.values(), *known}
    if len(deciding) > 1 and all(values.as_number(label) is not None for label in deciding):
        labels = real
    if not labels:
        raise InputError(f"the target {target!r} is empty in every row; choose another column")
    return dict(sorted(labels.items(), key=lambda pair: values.class_order(pair[1])))


def check_learnable(classes: list[Label], target: str, settings: Settings) -> None:
    if len(classes) == 1:
        raise InputError(
            f"the target {target!r} has only one class, {classes[0]!r}; "
            "choose a column, or rows, with two or more"
        )
    fractions = any((values.as_number(label) or 0) % 1 > 0 for label in classes)
    if fractions and len(classes) > MOST_FRACTIONAL_CLASSES and target not in settings.categorical:
        raise InputError(
            f"the target {target!r} looks continuous: {len(classes):,} values, with fractions; "
            "group them with --query, or name it in --categorical to make each a class"
        )
