"""A sheet of a workbook. The format cannot be streamed, so the sheet is held in memory."""

import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from diskcarm.errors import InputError, counted, find_name, listed
from diskcarm.sources.files.header import table_of_rows
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, RawTable, Row, cell_text, no_rows
from diskcarm.sources.files.sheet_xml import Range, read_sheet_xml
from diskcarm.values.arrow import matching

UNSAVED = "#UNSAVED!"
"""Stands for a formula without a value, which is an error unless it is in a title or total."""


def read_workbook(file: DataFile) -> RawTable:
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(
            f"{file.description} is a workbook; to read it, run pip install 'diskcarm[xlsx]'"
        ) from None
    with file.unpacked() as stream:
        content = io.BytesIO(stream.read())
        archive = zipfile.ZipFile(content) if content.read(2) == b"PK" else None
        is_xml = archive and {"xl/workbook.xml", "content.xml"}.intersection(archive.namelist())
        try:
            content.seek(0)
            book = calamine.CalamineWorkbook.from_filelike(content)
            names = _sheets_to_try(book, calamine.SheetVisibleEnum.Visible, file)
            load = partial(book.get_sheet_by_name, load_merged_cells=not is_xml)
            sheet = _first_table(map(load, names), file)
        except calamine.PasswordError as error:
            raise InputError(f"{file.description} has a password; save it without one") from error
        except calamine.CalamineError as error:
            if archive and archive.testzip() is None:
                raise InputError(
                    f"{file.description} is intact, but cannot be read as a workbook ({error});"
                    " open it in a spreadsheet program and save it again"
                ) from error
            raise file.damaged(error) from error
        merges, unsaved = read_sheet_xml(archive, sheet.name) if archive and is_xml else (None, {})
    ranges = sheet.merged_cell_ranges if merges is None else merges
    file.description, errors = f"sheet {sheet.name!r} of {file.description}", Counter[str]()
    if len(names) > 1:
        file.notes.append(f"read sheet {sheet.name!r}; --sheet chooses from {listed(names)}")
    table = table_of_rows(file, lambda: _fill_merged_cells(_grid(sheet, unsaved, errors), ranges))

    def batches() -> Iterator[Batch]:
        errors.clear()
        for batch in table.batches():
            for name, column in zip(table.names, batch, strict=True):
                refused = unsaved and UNSAVED not in file.reading.na
                if refused and (UNSAVED in name or matching(column, UNSAVED).any()):
                    raise InputError(
                        f"column {name!r} of {file.description} has formulas whose values were"
                        " never saved; open the workbook in a spreadsheet program and save it, or"
                        f" give --na {UNSAVED!r} to take them as missing"
                    )
            yield batch
        for value, count in errors.items():
            file.notes.append(f"read {counted(count, 'cell')} with the error {value} as missing")

    return replace(table, batches=batches, rows=sheet.height)


def _sheets_to_try(book: Any, visible: object, file: DataFile) -> list[str]:
    names, wanted = book.sheet_names, file.reading.sheet
    if not wanted:
        hidden = {each.name: each.visible != visible for each in book.sheets_metadata}
        return sorted(names, key=hidden.__getitem__)
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if wanted in numbered and wanted not in names:
        return [numbered[wanted]]
    return [find_name(wanted, names, "sheet", file.description)]


def _first_table(sheets: Iterator[Any], file: DataFile) -> Any:
    """The first sheet with several rows and columns, to pass over a cover; else any with a cell."""
    fallback = None
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and fallback is None:
            fallback = sheet
    if fallback is None:
        raise no_rows(file.description)
    return fallback


def _grid(sheet: Any, unsaved: dict[int, list[int]], errors: Counter[str]) -> Iterator[list[str]]:
    """The cells from A1 on. calamine itself starts at the first column that is in use."""
    from python_calamine import CellError

    margin = [""] * sheet.start[1]
    width = max([sheet.end[1], *map(max, unsaved.values())]) + 1
    only_formulas = repeat(list[Any](), max(unsaved, default=0) - sheet.end[0])
    for number, values in enumerate(chain(sheet.iter_rows(preserve_errors=True), only_formulas)):
        if CellError in map(type, values):
            errors.update(value.value for value in values if isinstance(value, CellError))
            values = ["n/a" if isinstance(value, CellError) else value for value in values]
        cells = margin + [cell_text(value).strip() for value in values]
        cells += [""] * (width - len(cells))
        for column in unsaved.get(number, ()):
            cells[column] = UNSAVED
        yield cells


def _fill_merged_cells(grid: Iterator[list[str]], merges: list[Range]) -> Iterator[Row]:
    """Copy each merged cell over its range, unless it is alone in its row, as a title is."""
    starting, under_way = defaultdict(list), list[tuple[int, int, int, str]]()
    for (top, left), (bottom, right) in merges:
        starting[top].append((bottom, left, right))
    for number, cells in enumerate(grid):
        if under_way or number in starting:
            begun = (each for each in starting.get(number, ()) if each[1] < len(cells))
            under_way += [(bottom, left, right, cells[left]) for bottom, left, right in begun]
            for _, left, _, value in under_way:
                cells[left] = value
            if cells.count("") < len(cells) - 1:
                for _, left, right, value in under_way:
                    cells[left : right + 1] = [value] * len(cells[left : right + 1])
            under_way = [each for each in under_way if each[0] > number]
        yield Row(number + 1, cells, number + 1)
