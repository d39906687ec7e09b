"""What each column is to a model: left out, categories or intervals."""

from collections.abc import Mapping
from dataclasses import replace

from diskcarm.cases.column_stats import SUM, SUM_OF_SQUARES, WHOLE, ColumnStats
from diskcarm.errors import InputError
from diskcarm.limits import MAX_COLUMNS
from diskcarm.model import Column, LeftOut
from diskcarm.options.parsers import flag
from diskcarm.options.settings import Settings
from diskcarm.sources.base import Source
from diskcarm.values import Kind
from diskcarm.values.conventions import Hints
from diskcarm.values.evidence import Evidence
from diskcarm.values.inference import Inferred, infer, is_flag
from diskcarm.values.shapes import DATES, NUMBERS, Shape

NAMING_OPTIONS = ("columns", "ignore", "numeric", "categorical", "items", "require")
FEWEST_NUMBERED_ROWS = 20
"""In fewer rows, 1, 2, 3 ... may well be a measurement."""


def resolve_names(source: Source, target: str, settings: Settings) -> tuple[str, Settings]:
    """Spell the user's column names as the source does, and refuse those that clash."""
    if len(source.columns) > MAX_COLUMNS:
        raise InputError(
            f"{source.description} has {len(source.columns):,} columns and the limit is "
            f"{MAX_COLUMNS:,}; leave some out first"
        )

    target = source.find_column(target)
    named = {
        option: tuple(map(source.find_column, getattr(settings, option)))
        for option in NAMING_OPTIONS
    }
    # A file may itself declare categories, as ARFF does.
    declared = set(source.categorical) - {*named["numeric"], *named["items"]}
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


def unread_columns(source: Source, target: str, settings: Settings) -> dict[str, LeftOut]:
    """The columns that the scan can skip, each with the reason."""
    asked = _asked_for(settings)
    unread = {}
    for name in source.columns:
        if name in settings.ignore or (settings.columns and name not in settings.columns):
            unread[name] = LeftOut.IGNORED
        elif name in source.key and name not in asked:
            unread[name] = LeftOut.PRIMARY_KEY
    unread.pop(target, None)
    return unread


def _asked_for(settings: Settings) -> set[str]:
    return {name for option in NAMING_OPTIONS for name in getattr(settings, option)}


def decide_roles(
    stats: ColumnStats,
    settings: Settings,
    hints: Hints,
    fixed: Mapping[str, Column],
    unread: Mapping[str, LeftOut],
    imported: Mapping[str, Inferred],
) -> tuple[list[Column], dict[str, tuple[str, ...]]]:
    """Each scanned column's role, the target's last, and the warnings about how each is read.

    The user's options decide a role first, then an earlier model (`fixed`), then the cells. An
    `imported` column takes the import's format, since its numbers and dates arrive converted.
    """
    *features, target = stats.evidence
    asked, reasons = _asked_for(settings), dict(unread)
    declared: dict[str, Kind] = {target.name: "text"} if target.name in settings.categorical else {}
    for column, totals in zip(features, stats.totals.tolist(), strict=False):
        name, earlier = column.name, fixed.get(column.name)
        if name in unread:
            continue
        if kind := _asked_kind(column, settings) or (earlier and earlier.kind):
            declared[name] = kind
        elif name not in asked:
            if earlier and earlier.left_out in (LeftOut.IGNORED, LeftOut.ROW_NUMBER):
                reasons[name] = LeftOut(earlier.left_out)
            elif len(features) > 1 and _is_row_number(totals, stats.rows):
                reasons[name] = LeftOut.ROW_NUMBER
    used = [*(column for column in features if column.name not in reasons), target]
    found, reading_warnings = {}, {}
    for column, inferred in zip(used, infer(used, hints, declared), strict=True):
        name, (kind, format, reading_warnings[column.name]) = column.name, inferred
        if name in imported and kind == imported[name].kind and kind in ("number", "date"):
            format = replace(imported[name].format, plain=format.plain)
            reading_warnings[name] = imported[name].reading_warnings
        if name in settings.numeric or kind == "date":
            categorical = False
        elif kind == "number" and name in declared:
            categorical = fixed[name].categorical and is_flag(column, format)
        else:
            categorical = kind != "number" or is_flag(column, format)
        found[name] = Column(name, kind, categorical, format=format)
    classes = found.pop(target.name)
    # Among a target's numbers, a word is a class like any other.
    classes = replace(classes, format=replace(classes.format, missing=hints.na))
    columns = [
        found.get(it.name) or Column(it.name, None, left_out=reasons[it.name]) for it in features
    ]
    return [*columns, classes], reading_warnings


def _asked_kind(column: Evidence, settings: Settings) -> Kind | None:
    if column.name in settings.categorical:
        return "text"
    if column.name in settings.numeric:
        return "date" if column.count(DATES) > column.count(NUMBERS) else "number"
    if column.name not in settings.items:
        return None
    if column.count([Shape.WORD]) and not column.count([Shape.LIST]):
        raise InputError(
            f'{column.name!r} is in --items, but holds no JSON array such as ["milk", "tea"];'
            " write its lists that way, or take it out of --items"
        )
    return "items"


def _is_row_number(totals: list[int], rows: int) -> bool:
    """Whether the column holds 0, 1, 2 ... or 1, 2, 3 ... in any order, judged by two sums."""
    if rows < FEWEST_NUMBERED_ROWS or totals[WHOLE] != rows:
        return False
    return any(
        (totals[SUM] - last * (last + 1) // 2) % 2**64 == 0
        and (totals[SUM_OF_SQUARES] - last * (last + 1) * (2 * last + 1) // 6) % 2**64 == 0
        for last in (rows - 1, rows)
    )
