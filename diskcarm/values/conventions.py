"""Choosing the decimal mark and the order of dates, which say what 1,234 and 01/02/2024 mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from diskcarm.errors import InputError
from diskcarm.values import Kind
from diskcarm.values.evidence import Evidence
from diskcarm.values.shapes import EITHER, Shape

SHOWS_DECIMAL = {
    ".": (Shape.POINT, Shape.GROUPS_AND_POINT, Shape.COMMA_GROUPS),
    ",": (Shape.COMMA, Shape.POINT_GROUPS),
}
SHOWS_ORDER = {"dmy": (Shape.DAY_FIRST,), "mdy": (Shape.MONTH_FIRST,)}
SHOWS: dict[Kind, Mapping[str, tuple[Shape, ...]]] = {"number": SHOWS_DECIMAL, "date": SHOWS_ORDER}


@dataclass(frozen=True)
class Hints:
    """What helps to read a source's cells: the user's options, and a file's delimiter."""

    description: str
    na: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    delimiter: str | None = None
    """A data file's, or blank if it has none. None for a database or a frame."""

    def place(self, column: Evidence) -> str:
        return f"column {column.name!r} of {self.description}"


def choices_shown(column: Evidence, kind: Kind) -> set[str]:
    """The marks or orders that a column's cells show. A rare mark is taken for a typing error."""
    counts = {choice: column.count(shapes) for choice, shapes in SHOWS[kind].items()}
    least = 0 if kind == "date" else sum(counts.values()) // 10
    return {choice for choice, count in counts.items() if count > least}


def ambiguous_cell(column: Evidence, kind: Kind) -> str | None:
    """A cell whose meaning depends on the mark or the order, quoted for a message."""
    if kind == "date":
        return column.ambiguous_date and repr(column.ambiguous_date)
    return column.example(EITHER.values()) if column.count(EITHER.values()) else None


class Conventions:
    """Chooses for all columns of a table, since one column may show how to read another."""

    def __init__(self, columns: Iterable[tuple[Evidence, Kind]], hints: Hints) -> None:
        self.hints = hints
        self._shown: dict[Kind, set[str]] = {"number": set(), "date": set()}
        for column, kind in columns:
            if kind in self._shown:
                self._shown[kind] |= choices_shown(column, kind)

    def decimal(self, column: Evidence) -> str | None:
        """The mark that the column's other cells show, else other columns, else the delimiter."""
        if self.hints.decimal:
            return self.hints.decimal
        marks, others = choices_shown(column, "number"), self._shown["number"]
        ambiguous = {mark for mark, shape in EITHER.items() if column.count([shape])}
        if marks and not ambiguous:
            return max(sorted(marks), key=lambda mark: column.count(SHOWS_DECIMAL[mark]))
        if not ambiguous:
            return min(others) if len(others) == 1 else None
        if not marks and len(ambiguous) == 1:
            # Files with commas between fields have decimal points. Those with semicolons often have
            # decimal commas.
            delimiter = self.hints.delimiter
            usual = not delimiter or (delimiter != ";" and ambiguous == {"."})
            marks = others | {"."} if delimiter == "," or (usual and not others) else others
        if len(marks) != 1:
            raise InputError(
                f"{ambiguous_cell(column, 'number')} in {self.hints.place(column)} could be a"
                " fraction or over a thousand;"
                " give the decimal mark with --decimal . or --decimal ,"
            )
        return min(marks)

    def date_order(self, column: Evidence) -> str | None:
        """The order that the column's other cells show, else the other columns."""
        orders, given = choices_shown(column, "date"), self.hints.date_order
        place = self.hints.place(column)
        if len(orders) > 1 and given != "ymd":
            raise InputError(
                f"{place} has both {column.example([Shape.DAY_FIRST])} and"
                f" {column.example([Shape.MONTH_FIRST])}; write its dates one way, or keep them"
                " as text with --categorical"
            )
        if given in SHOWS_ORDER and orders - {given}:
            raise InputError(
                f"--date-order is {given}, but {place} has"
                f" {column.example(SHOWS_ORDER[min(orders)])}; give the other order, or none"
            )
        orders = {given} if given else orders or self._shown["date"]
        if column.ambiguous_date and len(orders) != 1:
            raise InputError(
                f"{column.ambiguous_date!r} in {place} could have its day or its month"
                " first; give --date-order dmy or --date-order mdy"
            )
        return min(orders) if len(orders) == 1 else None
