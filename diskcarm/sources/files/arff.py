"""Weka's ARFF, dense or sparse, and KEEL's variant of it.

As in Weka's ArffLoader, commas and spaces both separate values, `%` starts a comment anywhere
outside quotes, and only a bare `?` is missing.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

import pyarrow.compute as pc

from diskcarm.errors import InputError, counted, listed
from diskcarm.sources.files.opening import DataFile
from diskcarm.sources.files.raw_table import Batch, RawTable, cell_text, in_batches
from diskcarm.values.shapes import MISSING_WORDS

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\0- ,{{}}%]+")
_FIELD = re.compile(rf"\s*+({_QUOTED}|[^,]*)\s*,")
_OPEN = re.compile(rf"(?:{_QUOTED}|[^{{])*+\{{(?:{_QUOTED}|[^}}])*+$")
_SPECIAL = re.compile("['\"{%<]")
_MISSING = "?", "<null>"  # the second is KEEL's
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"},
    **{"mm": "%M", "ss": "%S", "SSS": "%f", "EEEE": "%A", "EEE": "%a"},
    **{"Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z"},
}


class Attribute(NamedTuple):
    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    values: frozenset[str] = frozenset()
    default: str = ""
    """The value that a sparse row has if it leaves the attribute out."""
    date_format: str | None = None


def read_arff(file: DataFile) -> RawTable:
    attributes = _header(file, file.lines())
    kinds = [attribute.kind for attribute in attributes]
    return RawTable(
        file.description,
        [attribute.name for attribute in attributes],
        lambda: (_check_values(batch, attributes, file) for batch in in_batches(_rows(file))),
        categorical=[place for place, kind in enumerate(kinds) if kind == "nominal"],
        verbatim=[place for place, kind in enumerate(kinds) if kind == "string"],
    )


def _lines(file: DataFile) -> Iterator[tuple[int, str]]:
    for number, line in file.lines():
        if line[0] == "@" and (data := re.fullmatch(r"(?i)(@data)\s+(.+)", line)):
            yield number, data[1]  # the first row follows on its line
            line = data[2]
        yield number, line


def _header(file: DataFile, lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith("@attribute"):
            while _OPEN.match(line := _uncommented(line)) and (more := next(lines, None)):
                line += " " + more[1]
            attributes.append(_attribute(line, file.at(number)))
    raise InputError(f"{file.description} lacks ARFF's @attribute and @data lines; give --format")


def _attribute(line: str, place: str) -> Attribute:
    _, name, kind, *rest = *_tokens(line), "", "", ""
    name = _unquoted(name)
    if kind == "{" and "}" in rest:
        # Hand-written files and KEEL's leave values such as `very low` without quotes.
        spaced = _fields(line.partition("{")[2].rpartition("}")[0])
        values = [*map(_unquoted, rest[: rest.index("}")]), *spaced, ""]
        return Attribute(name, "nominal", frozenset(values), spaced[0] if spaced[1:] else values[0])
    if re.match("numeric|real|integer", kind, re.IGNORECASE):
        return Attribute(name, "numeric", default="0")
    if kind.lower() == "string":
        return Attribute(name, "string")
    if kind.lower() == "date":
        pattern = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda part: part[1] or _JAVA_DATE.get(part[0], part[0]),
            " ".join(map(_unquoted, rest)).partition("{")[0].strip(),
        )
        return Attribute(name, "date", date_format=pattern or None)
    raise InputError(
        f"{place} gives {name!r} the type {kind!r}; only numeric, nominal, string and date"
        " attributes make a table"
    )


def _rows(file: DataFile) -> Iterator[list[str]]:
    lines = _lines(file)
    attributes = _header(file, lines)
    width, defaults, weighted = len(attributes), [each.default for each in attributes], 0
    formats = {n: each.date_format for n, each in enumerate(attributes) if each.date_format}
    for number, line in lines:
        special = _SPECIAL.search(line)
        if not (row := _tokens(line) if special else line.replace(",", " ").split()) and special:
            continue
        if special and len(row) > 3 and row[-3::2] == ["{", "}"]:
            row, weighted = row[:-3], weighted + 1
        if special and row[0] == "{":
            row = _sparse_row(row, defaults, file.at(number))
        elif len(row) != width:
            found, row = len(row), _fields(_uncommented(line))
            if len(row) < width or any(row[width:]):
                raise InputError(
                    f"{file.at(number)} has {counted(found, 'value')}, but the header declares"
                    f" {width}; mend the one that is wrong"
                )
        elif special or "?" in line:
            row = list(map(_unquoted, row))
        for place, pattern in formats.items():
            row[place] = _iso_date(row[place], pattern)
        yield row[:width]
    if weighted:
        file.notes.append(f"ignored the weights of {counted(weighted, 'row')}")


def _sparse_row(tokens: list[str], defaults: list[str], place: str) -> list[str]:
    row, indexes, values = defaults.copy(), tokens[1:-1:2], tokens[2:-1:2]
    fit = all(index.isdecimal() and float(index) < len(row) for index in indexes)
    if not fit or tokens[-1] != "}" or len(tokens) % 2:
        raise InputError(f"{place} should be {{index value, ...}} with indexes below {len(row)}")
    for index, value in zip(indexes, values, strict=True):
        row[int(index)] = _unquoted(value)
    return row


def _check_values(batch: Batch, attributes: list[Attribute], file: DataFile) -> Batch:
    for place, (name, kind, values, *_) in enumerate(attributes):
        found = set(batch[place].unique().to_pylist()) if kind == "nominal" else set()
        if found - values:
            raise InputError(
                f"attribute {name!r} of {file.description} has {listed(found - values, 3)}, which"
                " its @attribute line does not declare; add it there, or mend the value"
            )
        # A declared value such as '?' keeps its quotes, or later stages would read it as missing.
        for word in (word for word in found if word and word.lower() in MISSING_WORDS):
            batch[place] = _replace(batch[place], f"^{re.escape(word)}$", f"'{word}'")
        if kind == "numeric":  # drop leading zeros, or 007 would be taken for a code
            batch[place] = _replace(batch[place], r"^0+(\d)", r"\1")
    return batch


def _replace(texts: Any, pattern: str, new: str) -> Any:
    found = pc.any(pc.match_substring_regex(texts, pattern)).as_py()
    return pc.replace_substring_regex(texts, pattern, new) if found else texts


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _fields(text: str) -> list[str]:
    """Split at commas only, so that values may hold spaces."""
    return [_unquoted(field.strip()) for field in _FIELD.findall(text + ",")]


def _uncommented(line: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0][0] == "%" else token[0], line)


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
    return "" if text in _MISSING else text


def _iso_date(text: str, pattern: str) -> str:
    try:
        return cell_text(datetime.strptime(text, pattern))
    except (ValueError, re.error):
        return text
