"""Adapting a model's formats to new rows, which may show a mark or order that training did not."""

from collections.abc import Mapping
from dataclasses import replace

from diskcarm.errors import InputError
from diskcarm.values import Kind
from diskcarm.values.conventions import SHOWS, Conventions, Hints, ambiguous_cell, choices_shown
from diskcarm.values.evidence import Evidence
from diskcarm.values.formats import ColumnFormat

Formats = Mapping[str, ColumnFormat]


def with_hints(formats: Formats, hints: Hints) -> Formats:
    """Apply the user's options. With any of them, or a data file, no format stays `literal`."""
    if hints.delimiter is None and not (hints.na or hints.decimal or hints.date_order):
        return formats
    return {
        name: replace(
            format,
            missing=tuple(dict.fromkeys((*format.missing, *hints.na))),
            decimal=hints.decimal or format.decimal,
            date_order=hints.date_order or format.date_order,
            literal=False,
        )
        for name, format in formats.items()
    }


def settle_formats(
    formats: Formats, columns: Mapping[str, tuple[Evidence, Kind]], hints: Hints
) -> Formats:
    """Choose the decimal mark or date order for columns that have cells like 1,234 or 01/02/2024.

    If the rows contradict training, a data file is read as its cells show, since one program wrote
    all of it. A table raises an error, since exported SQL would go on reading it as trained.
    """
    columns = {
        name: (column, kind)
        for name, (column, kind) in columns.items()
        if kind in ("number", "date") and not formats[name].literal
    }
    conventions, found = Conventions(columns.values(), hints), dict(formats)
    contrary = {name: _contrary(*pair, formats[name]) for name, pair in columns.items()}
    for name, (column, kind) in columns.items():
        format, given = formats[name], hints.date_order if kind == "date" else hints.decimal
        if not ambiguous_cell(column, kind):
            continue
        if given or _choice(format, kind) is None:
            choice = (conventions.date_order if kind == "date" else conventions.decimal)(column)
        elif hints.delimiter is None:
            if contrary[name]:
                raise _contradiction(column, kind, min(contrary[name]), hints)
            continue
        else:
            others = [contrary[other] for other in columns if columns[other][1] == kind]
            signs = contrary[name] if choices_shown(column, kind) else set().union(*others)
            choice = min(signs) if len(signs) == 1 else _choice(format, kind)
        if kind == "date":
            found[name] = replace(format, date_order=choice)
        elif choice != (format.decimal or "."):
            found[name] = replace(format, decimal=choice)
    return found


def _choice(format: ColumnFormat, kind: Kind) -> str | None:
    return format.date_order if kind == "date" else format.decimal


def _contrary(column: Evidence, kind: Kind, format: ColumnFormat) -> set[str]:
    """The one mark or order that the column shows, if training saw the other."""
    signs, trained = choices_shown(column, kind), _choice(format, kind)
    return set() if format.mixed_marks or trained in (None, "ymd", *signs) else signs


def _contradiction(column: Evidence, kind: Kind, choice: str, hints: Hints) -> InputError:
    option = "--date-order" if kind == "date" else "--decimal"
    sign = column.example(SHOWS[kind][choice])
    return InputError(
        f"{hints.place(column)} has {sign}, which training wrote the other way, so"
        f" {ambiguous_cell(column, kind)} is in doubt; give {option} {choice} if all are written so"
    )
