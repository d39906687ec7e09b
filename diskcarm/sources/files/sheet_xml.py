"""What a workbook declares and calamine does not tell. Rows and columns count from 0."""

import re
from collections import defaultdict
from functools import reduce
from xml.etree import ElementTree
from zipfile import ZipFile

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and the column of its first cell, and of its last."""

_FORMULA = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*)>\s*<(?:\w+:)?f\b'
    rb"(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*(<(?:\w+:)?(?:v|is)\b[^>]*>)?([^<]*)"
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def unsaved_cells(archive: ZipFile, sheet: str) -> dict[int, list[int]]:
    """By row, the formulas of an .xlsx sheet that no spreadsheet program has worked out."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(each for each in book.findall(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    xml = archive.read("xl/" + target.lstrip("/").removeprefix("xl/"))
    formulas = _FORMULA.findall(xml) if b"f>" in xml else []
    # XlsxWriter stores 0 for every formula, and asks for all to be worked out on loading.
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    all_zero = stale and all(value == b"0" for *_, value in formulas)
    unsaved = defaultdict(list)
    for letters, row, attributes, tag, value in formulas:
        is_empty_text = tag and re.search(rb't="(?:str|inlineStr)"', attributes)
        if all_zero or not (value.strip() or is_empty_text):
            unsaved[int(row) - 1].append(reduce(lambda n, c: 26 * n + c - 64, letters, 0) - 1)
    return unsaved


def ods_merges(archive: ZipFile, sheet: str) -> list[Range]:
    if b"-spanned" not in (xml := archive.read("content.xml")):
        return []
    tables = ElementTree.fromstring(xml).iter(f"{_ODS}table")
    table = next(each for each in tables if each.get(f"{_ODS}name") == sheet)
    merges, top = [], 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if rows * columns > 1:
                merges.append(((top, left), (top + rows - 1, left + columns - 1)))
            left += _count(cell, "columns-repeated")
        top += _count(row, "rows-repeated")
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_ODS}number-{what}", 1))
