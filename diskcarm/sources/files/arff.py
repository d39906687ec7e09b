"""Weka's ARFF, dense or sparse, and KEEL's variant of it."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from diskcarm.errors import InputError
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.options import ReadOptions
from diskcarm.sources.files.table import Table, in_batches, spelled

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(rf"\s*+((?:[0-9]+\s+)?(?:{_QUOTED})|[^,]*)\s*,")
_COMMENT = re.compile(rf"({_QUOTED})|(?<=\s)%.*")
_WEIGHT = re.compile(r",\s*\{\s*[0-9.]+\s*\}$")
_SPECIAL = re.compile("['\"<]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"},
    **{"mm": "%M", "ss": "%S", "SSS": "%f", "EEEE": "%A", "EEE": "%a"},
    **{"Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z"},
}


class Attribute(NamedTuple):
    name: str
    kind: str
    """numeric, nominal, string or date"""
    default: str = "0"
    """What a sparse row means by leaving it out."""
    date_format: str | None = None


def read_arff(file: DataFile, _: ReadOptions) -> Table:
    attributes = _header(file, file.lines())
    kinds = [attribute.kind for attribute in attributes]
    return Table(
        file.description,
        [attribute.name for attribute in attributes],
        lambda: in_batches(_rows(file)),
        categorical=[place for place, kind in enumerate(kinds) if kind == "nominal"],
        verbatim=[place for place, kind in enumerate(kinds) if kind == "string"],
    )


def _header(file: DataFile, lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith("@attribute"):
            while re.search(r"\{[^}]*$", _COMMENT.sub("", line)) and (more := next(lines, None)):
                line += " " + more[1]
            attributes.append(_attribute(line, file.at(number)))
    raise InputError(f"{file.description} lacks ARFF's @attribute and @data lines; give --format")


def _attribute(line: str, place: str) -> Attribute:
    found = _ATTRIBUTE.fullmatch(_uncommented(line))
    name, kind = (_unquoted(found[1]), found[2]) if found else ("", "")
    if kind.startswith("{"):
        return Attribute(name, "nominal", _unquoted(_fields(kind[1:].removesuffix("}"))[0]))
    if re.match("numeric|real|integer", kind, re.IGNORECASE):
        return Attribute(name, "numeric")
    if kind.lower() == "string":
        return Attribute(name, "string", "")
    if kind.lower().startswith("date"):
        pattern = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda part: part[1] or _JAVA_DATE.get(part[0], part[0]),
            _unquoted(kind[4:]),
        )
        return Attribute(name, "date", "", pattern or None)
    raise InputError(f"{place} declares no numeric, nominal, string or date attribute; mend it")


def _rows(file: DataFile) -> Iterator[list[str]]:
    lines = file.lines()
    attributes = _header(file, lines)
    defaults = [attribute.default for attribute in attributes]
    formats = {n: each.date_format for n, each in enumerate(attributes) if each.date_format}
    for number, line in lines:
        if line.startswith("%"):
            continue
        line = _WEIGHT.sub("", _uncommented(line)) if "}" in line else _uncommented(line)
        if line.startswith("{"):
            row = _sparse_row(line, defaults, file.at(number))
        else:
            fields = _fields(line)
            if len(fields) == 1 < len(attributes):
                fields = re.findall(rf"{_QUOTED}|\S+", line)
            row = list(map(_unquoted if _SPECIAL.search(line) else str.strip, fields))
        if len(row) < len(attributes) or any(row[len(attributes) :]):
            raise InputError(
                f"{file.at(number)} has {len(row)} fields, but the header declares"
                f" {len(attributes)}; mend that line"
            )
        for place, pattern in formats.items():
            row[place] = _iso_date(row[place], pattern)
        yield row[: len(attributes)]


def _sparse_row(line: str, defaults: list[str], place: str) -> list[str]:
    row = defaults.copy()
    for field in filter(str.strip, _fields(line[1:].removesuffix("}"))):
        found = re.fullmatch(r"([0-9]{1,9})\s+(.+)", field)
        if not found or int(found[1]) >= len(row) or not line.endswith("}"):
            raise InputError(
                f"{place} has {field[:60]!r}; write a sparse row as {{index value, ...}} with"
                f" indexes from 0 to {len(row) - 1}"
            )
        row[int(found[1])] = _unquoted(found[2])
    return row


def _fields(text: str) -> list[str]:
    return _FIELD.findall(text + ",") if "'" in text or '"' in text else text.split(",")


def _uncommented(line: str) -> str:
    return _COMMENT.sub(r"\1", line).rstrip() if "%" in line else line


def _unquoted(field: str) -> str:
    text = field.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
    return "" if text == "<null>" else text  # KEEL's missing value


def _iso_date(text: str, pattern: str) -> str:
    try:
        return spelled(datetime.strptime(text, pattern))
    except (ValueError, re.error):
        return text
