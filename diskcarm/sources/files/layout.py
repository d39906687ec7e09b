"""Where the table lies in the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from diskcarm.errors import InputError
from diskcarm.settings import MAX_COLUMNS
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Batch, no_rows, too_wide
from diskcarm.values import PLACEHOLDER

HEAD_ROWS = 1_000
MAX_TITLE_ROWS = 100
COMMENT_MARKS = "#", "//", "%"
_FIGURE = re.compile(r"[-+$€£]?\.?[0-9][-+0-9.,:/ eET%]*")
_FRACTION = re.compile(r"[-+]?[0-9]*[.,][0-9]+")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"\W{0,3}(?:(?:data )?sources?|(?:foot)?notes?) ?:.*", re.I | re.DOTALL)
_PLACEHOLDER = re.compile(f"{PLACEHOLDER}|")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without outer spaces."""
    last_line: int

    @property
    def reach(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


@dataclass(frozen=True)
class Layout:
    description: str
    header: list[str]
    """A cell for each field of a row; all blank if the file has no header."""
    kept: list[int]
    """The fields that are columns. Those without a name or any value are mere margins."""
    first_line: int
    repeats_header: bool
    """The header could not be a row of data, so that a copy of it further down is skipped."""
    notes: list[str]

    @property
    def names(self) -> list[str]:
        return [self.header[place] for place in self.kept]

    def body(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        """The cells of each row of data."""
        width, footer = len(self.header), None
        for line, cells, _ in rows:
            if not any(cells) or line < self.first_line:
                continue
            if self.repeats_header and cells == self.header:
                continue
            misfit = len(cells) <= self.kept[-1] or any(cells[width:])
            if misfit and (_FOOTNOTE.fullmatch(cells[0]) or (footer and len(cells) == 1)):
                footer = footer or (line, len(cells))
            elif footer:  # the table goes on, so that was no footer
                raise self._ragged(*footer)
            elif len(cells) == width == len(self.kept):
                yield cells
            elif cells[0].startswith(COMMENT_MARKS) and len(cells) != width:
                continue
            elif misfit:
                raise self._ragged(line, len(cells))
            else:
                row = [cells[place] for place in self.kept]
                if len(row) - row.count("") != len(cells) - cells.count(""):
                    raise InputError(
                        f"line {line} of {self.description} has a value in a column that has no"
                        " name and is empty above; name the column, or remove the value"
                    )
                yield row
        if footer and (note := f"skipped the footnotes from line {footer[0]}") not in self.notes:
            self.notes.append(note)

    def _ragged(self, line: int, fields: int) -> InputError:
        return InputError(
            f"line {line} of {self.description} has {fields} field{'s' * (fields != 1)}, but the"
            f" {'header' if any(self.header) else 'first row'} has {self.kept[-1] + 1}; mend that"
            " line, or give --delimiter, --skip-rows or, for lists of items, --format basket"
        )


def find_layout(
    head: Sequence[Row], reading: ReadOptions, description: str, expect_header: bool = True
) -> Layout:
    rows = [row for row in head if any(row.cells) and row.line > (reading.skip_rows or 0)]
    if not rows:
        raise no_rows(description)
    notes = []
    width = usual_width(rows)
    if reading.skip_rows is None and (titles := _count_titles(rows, width, reading.no_header)):
        rows = rows[titles:]
        notes.append(f"skipped the titles or comments above line {rows[0].line}")
    first, *body = rows
    if first.reach > MAX_COLUMNS:
        raise too_wide(description, first.reach)
    evidence = _Evidence(first.cells, [row.cells for row in body if row.cells != first.cells])
    if reading.no_header:
        has_header = False
    elif not expect_header:
        has_header = evidence.heads_figures
    elif reading.skip_rows is not None:
        has_header = True
    elif evidence.is_data:
        has_header = False
        notes.append(f"line {first.line} is data, not a header, so the columns are c1, c2, ...")
    elif evidence.may_be_data:
        raise InputError(
            f"line {first.line} of {description} looks like data rather than names; give"
            f" --no-header if it is data, or --skip-rows {first.line - 1} if it is the header"
        )
    else:
        has_header = True
    fields = range(len(first.cells))
    if not has_header:
        return Layout(description, [""] * len(fields), list(fields), first.line, False, notes)
    header = [re.sub(r"^# +", "", first.cells[0]), *first.cells[1:]]
    kept = [n for n in fields if header[n] or any(any(row.cells[n : n + 1]) for row in body)]
    if body and _is_units(body[0], body[1:], len(header)):
        first = body[0]
        notes.append(f"skipped line {first.line}, which gives the columns' units")
    return Layout(description, header, kept, first.last_line + 1, evidence.heads_figures, notes)


def _is_units(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether the row has words over the columns of numbers, and nothing else."""
    evidence = _Evidence(row.cells, [other.cells for other in below])
    words = [cell for cell in row.cells if cell]
    units = [cell for cell in evidence.over_figures if cell]
    return (
        len(row.cells) == width > 1
        and evidence.heads_figures
        and words == units
        and not evidence.figures
    )


def without_footer(batches: Iterator[Batch], notes: list[str]) -> Iterator[Batch]:
    """Leave out footnotes, and a last row that starts with "Total" and has only sums and gaps."""
    if (last := next(batches, None)) is None:
        return
    for batch in batches:
        yield last
        last = batch
    while len(last) > 1 and len(last[0]) > 1:
        label, *others = (column[-1].as_py().strip() for column in last)
        under_figures = _FIGURE.fullmatch(last[0][-2].as_py().strip())
        if not _FOOTNOTE.fullmatch(label) or (any(others) and not under_figures):
            break
        notes.append(f"skipped the footnote {label[:60]!r}")
        last = [column[:-1] for column in last]
    if len(last[0]) > 1:
        *above, label = (cell.strip() for cell in last[0][-HEAD_ROWS:].to_pylist())
        sums = [column[-1].as_py().strip() for column in last[1:]]
        only_sums = any(sums) and all(map(_FIGURE.fullmatch, filter(None, sums)))
        out_of_place = "" in sums or _FIGURE.fullmatch(above[-1])
        if _TOTAL.fullmatch(label) and only_sums and out_of_place and label not in above:
            notes.append(f"skipped the last row, which is a {label!r}")
            last = [column[:-1] for column in last]
    yield last


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _count_titles(rows: Sequence[Row], width: int, no_header: bool) -> int:
    reach = max((row.reach for row in rows if len(row.cells) == width), default=1)
    for count, row in enumerate(rows[:MAX_TITLE_ROWS]):
        may_be_data = no_header and len(row.cells) == width
        if may_be_data or not _is_title(row, rows[count + 1 :], width, reach):
            return count
    return 0


def _is_title(row: Row, below: Sequence[Row], width: int, reach: int) -> bool:
    """Whether the row stands above a table that has `width` fields, `reach` of them in use."""
    full = [other.cells for other in below if other.reach == reach]
    if not full:
        return False
    names_follow = not any(map(_FIGURE.fullmatch, full[0]))
    figures_follow = names_follow and _Evidence(full[0], full[1:]).heads_figures
    set_apart = below[0].line > row.last_line + 1
    if row.cells[0].startswith(COMMENT_MARKS) and (
        len(row.cells) != width or figures_follow or (width == 1 and row.cells[0][1:2] == " ")
    ):
        return True
    if row.reach == 1 < reach:
        return reach > 2 or names_follow or (len(row.cells) == 1 and set_apart)
    filled = len(row.cells) - row.cells.count("")
    if row.reach < reach or filled == 1 < reach - 1:
        sparse = filled == 1 or (2 * filled <= reach and len(row.cells) < width)
        return figures_follow or (names_follow and (set_apart or sparse))
    return set_apart and figures_follow


class _Evidence:
    """How a first row compares with the rows below it, column by column."""

    def __init__(self, first: list[str], body: list[list[str]]) -> None:
        self.over_figures: list[str] = []
        """Its cells in columns of numbers or dates."""
        self.recurs: list[bool] = []
        """For each column of categories, whether its cell is one of them."""
        body = [cells for cells in body[:200] if len(cells) >= len(first) - 1]
        for cell, *column in zip(first, *body, strict=False):
            values = [value for value in column if not _PLACEHOLDER.fullmatch(value)]
            if 2 * sum(bool(_FIGURE.fullmatch(value)) for value in values) > len(values):
                self.over_figures.append(cell)
            elif values and 2 * len(set(values)) <= len(values):
                self.recurs.append(cell in column)
        self.figures = [cell for cell in self.over_figures if _FIGURE.fullmatch(cell)]
        blanks = sum(bool(_PLACEHOLDER.fullmatch(cell)) for cell in self.over_figures)
        self.heads_figures = len(self.figures) + blanks < len(self.over_figures)
        self.width = len(first)

    @property
    def is_data(self) -> bool:
        mostly_recurs = 2 * sum(self.recurs) > len(self.recurs)
        return bool(self.figures) and not self.heads_figures and mostly_recurs

    @property
    def may_be_data(self) -> bool:
        """Years and 0, 1, 2 make good names; fractions and numbers in no order do not."""
        if self.heads_figures:
            return False
        if not self.figures:
            return sum(self.recurs) > max(4, 0.8 * len(self.recurs))
        if not all(cell.isdecimal() and len(cell) < 10 for cell in self.figures):
            return any(map(_FRACTION.fullmatch, self.figures)) or len(self.figures) == self.width
        numbers = list(map(int, self.figures))
        return numbers != sorted(set(numbers)) or len(numbers) == 1
