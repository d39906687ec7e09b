"""Merged cells and formulas without values, which calamine reports slowly or not at all."""

import re
from collections import defaultdict
from functools import reduce
from xml.etree import ElementTree
from zipfile import ZipFile

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and the column of its first cell, and of its last, counted from 0."""

_FORMULA = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*)>\s*<(?:\w+:)?f\b'
    rb"(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*(<(?:\w+:)?(?:v|is)\b[^>]*>)?([^<]*)"
)
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_sheet_xml(archive: ZipFile, sheet: str) -> tuple[list[Range], dict[int, list[int]]]:
    """The ranges of merged cells, and for each row the columns whose formulas have no value."""
    if "content.xml" in archive.namelist():
        return _ods_merges(archive.read("content.xml"), sheet), {}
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
            top, left = _place(letters, row)
            unsaved[top].append(left)
    return [(_place(*ends[:2]), _place(*ends[2:])) for ends in _MERGE.findall(xml)], unsaved


def _place(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, reduce(lambda left, letter: 26 * left + letter - 64, letters, 0) - 1


def _ods_merges(xml: bytes, sheet: str) -> list[Range]:
    if b"-spanned" not in xml:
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
