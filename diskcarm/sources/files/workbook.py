"""A sheet of a workbook. The format cannot be streamed, so the sheet is held in memory."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from diskcarm.errors import InputError, find_name, listed
from diskcarm.sources.files.layout import HEAD_ROWS, Row, find_layout, without_footer
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Table, in_batches, no_rows, spelled


def read_workbook(file: DataFile, reading: ReadOptions) -> Table:
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(
            f"{file.description} is a workbook; to read it, run pip install 'diskcarm[xlsx]'"
        ) from None
    with file.unpacked() as stream:
        content = io.BytesIO(stream.read())
    try:
        book = calamine.CalamineWorkbook.from_filelike(content)
        hidden_last = sorted(
            book.sheets_metadata, key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible
        )
        names = [each.name for each in hidden_last]
        chosen = [_find_sheet(reading.sheet, names, file)] if reading.sheet else names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
        sheet = _first_table(sheets, file)
    except calamine.CalamineError as error:
        raise file.damaged(error) from error
    description = f"sheet {sheet.name!r} of {file.description}"

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield Row(line, [spelled(cell).strip() for cell in cells], line)

    skipped = reading.skip_rows or 0
    layout = find_layout(list(islice(rows(), skipped, skipped + HEAD_ROWS)), reading, description)
    notes = list(layout.notes)
    if len(chosen) > 1:
        notes.insert(0, f"read sheet {sheet.name!r}; --sheet chooses from {listed(names)}")
    return Table(
        description,
        layout.names,
        lambda: without_footer(in_batches(layout.body(rows())), notes),
        delimiter="",
        rows=sheet.height,
        notes=notes,
    )


def _find_sheet(wanted: str, names: list[str], file: DataFile) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if wanted in numbered and wanted not in names:
        return numbered[wanted]
    return find_name(wanted, names, "sheet", file.description)


def _first_table(sheets: Iterator[Any], file: DataFile) -> Any:
    """The first sheet of several rows and columns, unlike a cover; else the first with any cell."""
    fallback = None
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and fallback is None:
            fallback = sheet
    if fallback is None:
        raise no_rows(file.description)
    return fallback
