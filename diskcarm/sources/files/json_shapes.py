"""Where a JSON document keeps its rows, in the shapes that services and pandas write."""

from collections.abc import Iterable, Iterator
from types import NoneType
from typing import Any

from diskcarm.errors import InputError, find_name, listed
from diskcarm.sources.files.opening import DataFile

_USUAL_KEYS = "data", "results", "items", "records", "rows", "features", "value", "values", "hits"


def find_records(file: DataFile, documents: list[Any]) -> list[Any]:
    """The records as objects, or the rows of a grid as lists."""
    key = file.reading.records
    if key is None and len(documents) != 1:  # each document is a record, or a page of them
        pages = all(_is_rows(each) and type(each[0]) is dict for each in documents)
        return [record for page in documents for record in page] if pages else documents
    if key is None:
        found = list(_tables(documents[0], "", 4))
        usual = [key for key in found if key.removesuffix(".*").rpartition(".")[2] in _USUAL_KEYS]
        empty = [key for key in _USUAL_KEYS if _members(documents[0]).get(key) == []]
        key, *others = usual or [*found, *empty] or ["."]
        if others:
            raise InputError(
                f"{file.description} can be read as a table at {listed([key, *others])}; choose"
                " one with --records (a last * takes each member as a row)"
            )
        if key in empty:
            raise InputError(
                f"{file.description} is empty at {key!r}; give a file that holds rows there, or"
                " --records . if the whole document is one row"
            )
        if key != ".":
            file.notes.append(f"read the records at {key!r}; --records names another key")
    return [record for each in documents for record in _records_at(each, key, file.description)]


def _tables(value: Any, key: str, depth: int) -> Iterator[str]:
    """The dotted keys under which there are rows. A last * means that each member is a row."""
    prefix, members = key and key + ".", list(_members(value).values())
    wraps = all(map(_is_rows, members)) or any(map(_is_rows, map(_members(value).get, _USUAL_KEYS)))
    if _is_rows(value) or (_is_columns(value) and not wraps):
        yield key or "."
    elif shared := _shared_keys(value):  # an object of objects: are they rows or columns?
        by_row, by_column = _numbered(value), _numbered(shared)
        if by_row == by_column:  # decide by types: a column's cells are all of one
            by_row = all(_alike(each[name] for each in members) for name in shared)
            by_column = all(_alike(each.values()) for each in members)
        yield from [key or "."] * (by_column >= by_row) + [prefix + "*"] * (by_row >= by_column)
    elif depth and (type(value) is dict or not key):
        for name, member in _members(value).items():
            yield from _tables(member, prefix + name, depth - 1)


def _records_at(document: Any, key: str, place: str) -> list[Any]:
    parent, value = dict[str, Any](), document
    for name in filter(None, key.removesuffix("*").split(".")):
        parent = _members(value)
        value = parent[find_name(name, parent, "key", place)]
    described = parent.get("columns") or parent.get("fields")
    if _is_rows(value) and type(value[0]) is list and type(described) is list:
        fields = (_members(each) or {"name": each} for each in described)
        names = [str(each.get("name", each.get("id"))) for each in fields]
        if set(map(len, value)) != {len(set(names))}:
            return [names, *value]
        return [dict(zip(names, row, strict=False)) for row in value]
    if _is_columns(value):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if key.endswith("*") and set(map(type, _members(value).values())) == {dict}:
        counting = list(_members(value)) == list(map(str, range(len(value))))
        return [row if counting else {"_key": name} | row for name, row in _members(value).items()]
    if _shared_keys(value):
        labels = dict.fromkeys(label for column in value.values() for label in column)
        return [{name: column.get(label) for name, column in value.items()} for label in labels]
    return value if type(value) is list else [value]


def _members(value: Any) -> dict[str, Any]:
    if type(value) is list:
        return {str(place): member for place, member in enumerate(value)}
    return value if type(value) is dict else {}


def _is_rows(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) - {NoneType} in ({dict}, {list})


def _is_columns(value: Any) -> bool:
    lengths = {len(each) if type(each) is list else 0 for each in _members(value).values()}
    return type(value) is dict and len(lengths) == 1 and 0 not in lengths


def _shared_keys(value: Any) -> set[str]:
    """The keys that all members share, if it is an object of objects that share most of theirs."""
    if type(value) is not dict or len(value) < 2 or set(map(type, value.values())) != {dict}:
        return set()
    shared = set.intersection(*map(set, value.values()))
    return shared if 2 * len(shared) > min(map(len, value.values())) else set()


def _numbered(keys: Iterable[str]) -> bool:
    return all(map(str.isdecimal, keys))


def _alike(cells: Iterable[Any]) -> bool:
    return len({type(cell) is str for cell in cells if cell is not None}) < 2
