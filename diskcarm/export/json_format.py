"""A model as strict JSON that loads back as the same model. docs/export.md gives the layout."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from diskcarm.classifiers.kinds import KINDS
from diskcarm.errors import InputError
from diskcarm.model import NO_ITEM, Classifier, Column, Condition, LeftOut, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.format_1 import with_formats
from diskcarm.model.profile import SCORE_BINS, SIZE_LEVELS
from diskcarm.model.provenance import Provenance
from diskcarm.values import Array
from diskcarm.values.formats import LITERAL

FORMAT = "diskcarm-model"
FORMAT_VERSION = 2
INFINITIES = {math.inf: {"$float": "inf"}, -math.inf: {"$float": "-inf"}}
"""JSON has no word for them."""

PAGE = 20_000
"""Rules that are converted at a time."""

_ARRAYS = ("mined", "classifier", "rule_ids")
_hints = cache(get_type_hints)


def to_json(model: Model) -> str:
    document = {"format": FORMAT, "format_version": FORMAT_VERSION}
    document |= {
        field.name: _plain(getattr(model, field.name))
        for field in fields(Model)
        if field.name not in _ARRAYS
    }
    provenance = model.provenance
    del document["provenance"]
    document |= _plain(
        {
            "table": provenance.table,
            "query": provenance.query,
            "key": provenance.key,
            "settings": provenance.to_stored(model.settings),
        }
    )
    texts = {name: json.dumps(value, allow_nan=False) for name, value in document.items()}
    mined = (f'"{name}": {_long_array(array)}' for name, array in vars(model.mined).items())
    texts["mined"] = "{" + ", ".join(mined) + "}"
    texts |= {name: part_to_json(getattr(model, name)) for name in ("classifier", "rule_ids")}
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def _long_array(array: Array) -> str:
    """Counts, or condsets without their padding. A list of all would outgrow the budget."""
    pages = (array[first : first + PAGE].tolist() for first in range(0, len(array), PAGE))
    if array.ndim > 1:
        pages = ([[item for item in row if item != NO_ITEM] for row in page] for page in pages)
    return "[" + ", ".join(json.dumps(page)[1:-1] for page in pages) + "]"


def from_json(text: str | bytes) -> Model:
    try:
        document = json.loads(text, object_hook=_infinity, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the model is not valid JSON ({error}); export it again") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("the JSON is not a diskcarm model; write one with export --format json")
    if (version := document.get("format_version")) not in (1, FORMAT_VERSION):
        raise InputError(
            f"the model has format version {version!r}, and this diskcarm reads"
            f" up to {FORMAT_VERSION}; upgrade diskcarm"
        )
    try:
        return _model(document) if version == FORMAT_VERSION else _model_of_format_1(document)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"the model's JSON is damaged: {fault}; export it again") from error


def part_to_json(part: Any) -> str:
    """A member of a model, such as a column's format."""
    return json.dumps(_plain(part), allow_nan=False)


def part_from_json(text: str, hint: Any) -> Any:
    return _typed(json.loads(text, object_hook=_infinity), hint, "a part of the model")


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(member) for member in value]
    return INFINITIES.get(value, value) if isinstance(value, float) else value


def _infinity(members: dict[str, Any]) -> Any:
    return float(members["$float"]) if members in INFINITIES.values() else members


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _typed(value: Any, hint: Any, place: str) -> Any:
    """A JSON value as the annotated type, which it must fit."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        if type(value) in parts:
            return value
        others = [part for part in parts if part is not NoneType]
        return _typed(value, float if float in others else others[0], place)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(member, parts[0], place) for member in value)
    if origin is Mapping and isinstance(value, dict):
        return {name: _typed(member, parts[1], place) for name, member in value.items()}
    if isinstance(hint, type) and is_dataclass(hint) and isinstance(value, dict):
        return hint(**_members(value, hint))
    if hint is LeftOut:
        return LeftOut(value)
    fits = hint is Any or type(value) is hint or (hint is float and type(value) is int)
    _require(fits or (origin is Literal and value in parts), f"{place!r} holds {value!r:.40}")
    return value


def _members(document: dict[str, Any], holder: type, skip: Sequence[str] = ()) -> dict[str, Any]:
    hints = _hints(holder).items()
    return {name: _typed(document[name], hint, name) for name, hint in hints if name not in skip}


def _integers(values: Any, place: str, shape: tuple[int, ...], stop: int = 2**63 - 1) -> Array:
    array = np.array(values)
    fits = array.shape == shape and (array.dtype.kind == "i" or not array.size)
    _require(fits, f"{place!r} is not {' by '.join(map(str, shape))} whole numbers")
    _require(((array >= 0) & (array < stop)).all(), f"{place!r} has a number out of range")
    return array.astype(np.int64)


def _model(document: dict[str, Any]) -> Model:
    members = _members(document, Model, skip=(*_ARRAYS, "provenance"))
    source = (
        _typed(document[name], _hints(Provenance)[name], name) for name in ("table", "query", "key")
    )
    members["provenance"], members["settings"] = Provenance.from_stored(
        *source, members["settings"]
    )  # type: ignore[call-arg]
    classes, conditions = len(members["classes"]), members["conditions"]
    _require(classes == len(members["class_cases"]), "'class_cases' does not fit the classes")
    _require(classes and min(members["class_cases"]) >= 0, "'class_cases' has no cases")
    kinds = {column.name: column.kind for column in members["columns"] if _fits(column)}
    _require(len(kinds) == len(members["columns"]), "a profile does not fit its column")
    _require(
        len(members["scores"]) in (0, SCORE_BINS if classes == 2 else classes),
        "'scores' do not fit",
    )
    for condition in conditions:
        is_sound = _is_sound(condition) and kinds.get(condition.column) == condition.kind
        _require(is_sound, f"a condition on {condition.column!r} makes no sense")
    mined = _rules(document["mined"], len(conditions), classes)
    classifier = None
    algorithm = members["algorithm"]
    _require(algorithm in KINDS, f"unknown algorithm {algorithm!r}")
    if KINDS[algorithm].decision:
        classifier = _classifier(document["classifier"], mined, classes, KINDS[algorithm].votes)
    ids = document["rule_ids"]
    ids = None if ids is None else _integers(ids, "rule_ids", (len(mined),))
    return Model(**members, mined=mined, classifier=classifier, rule_ids=ids)


def _model_of_format_1(document: dict[str, Any]) -> Model:
    added = {"format": _plain(LITERAL), "profile": None}
    target = {"target_kind": None, "target_format": _plain(LITERAL)}
    columns = [added | column for column in document["columns"]]
    return with_formats(_model(document | target | {"columns": columns, "scores": []}))


def _fits(column: Column) -> bool:
    """Whether a profile has a count for each of its bins."""
    if not column.profile:
        return True
    if column.kind == "number" and column.categorical:
        return len(column.profile.counts) == 2
    bins = len(column.format.categories) if column.categorical else len(column.profile.bounds) + 1
    return len(column.profile.counts) == bins and len(column.profile.sizes) in (0, len(SIZE_LEVELS))


def _is_sound(condition: Condition) -> bool:
    kinds, counts = {
        "missing": (["text", "number", "date", "items"], range(1)),
        "interval": (["number", "date"], range(1)),
        "contains": (["items"], range(1, 2)),
        "in": (["text", "number", "date"], range(1, 2**31)),
    }.get(condition.operator, (["text", "number", "date"], range(1, 2)))
    textual = condition.kind in ("text", "items")
    return (
        condition.kind in kinds
        and len(condition.values) in counts
        and all(isinstance(value, str) == textual for value in condition.values)
    )


def _rules(document: dict[str, Any], conditions: int, classes: int) -> Rules:
    lengths = np.array([len(condset) for condset in document["items"]], np.int64)
    items = np.full((len(lengths), lengths.max(initial=1)), NO_ITEM, np.int32)
    for page in (slice(first, first + PAGE) for first in range(0, len(items), PAGE)):
        flat = [item for condset in document["items"][page] for item in condset]
        filled = np.arange(items.shape[1]) < lengths[page, None]
        items[page][filled] = _integers(flat, "items", (len(flat),), conditions)
    return Rules(
        items=items,
        label=_integers(document["label"], "label", lengths.shape, classes).astype(np.int32),
        cases=_integers(document["cases"], "cases", lengths.shape),
        correct=_integers(document["correct"], "correct", lengths.shape),
    )


def _classifier(document: dict[str, Any], mined: Rules, classes: int, votes: bool) -> Classifier:
    shape = (len(document["rules"]), classes)
    rules = _integers(document["rules"], "rules", shape[:1], len(mined))
    is_default = (mined.length[rules] == 0).tolist()
    ends_well = is_default == [False] * (len(rules) - 1) + [True] and rules[-1] == len(mined) - 1
    _require(ends_well, "the classifier does not end with the default rule")
    return Classifier(
        rules=rules,
        counts=_by_class(document["counts"], "counts", shape),
        decided=_by_class(document["decided"], "decided", shape),
        points=_by_class(document["points"], "points", shape) if votes else None,
        scale=_typed(document["scale"], float, "scale"),
    )


def _by_class(document: dict[str, Any], place: str, shape: tuple[int, int]) -> ByClass:
    cells = (len(document["value"]),)
    rule = _integers(document["rule"], place, cells, shape[0])
    label = _integers(document["label"], place, cells, shape[1])
    _require(tuple(document["shape"]) == shape, f"{place!r} does not fit the rules and classes")
    if place != "points":
        return ByClass.of_cells(shape, rule, label, _integers(document["value"], place, cells))
    points = np.array(document["value"], np.float64)
    _require(points.shape == cells and np.isfinite(points).all(), "'points' are not all numbers")
    return ByClass.of_cells(shape, rule, label, points)
