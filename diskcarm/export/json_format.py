"""A model as strict JSON that loads back as the same model. docs/export.md gives the layout.

msgspec converts between dataclasses and JSON values, and checks types. The text itself is left to
the standard library, since a category may hold a lone surrogate, which msgspec's parser refuses.
"""

import json
import math
from dataclasses import fields, replace
from typing import Any

import msgspec
import numpy as np

from diskcarm.classifiers.kinds import KINDS
from diskcarm.errors import InputError
from diskcarm.model import NO_ITEM, Classifier, Column, Condition, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.format_1 import with_formats
from diskcarm.model.profile import SCORE_BINS, SIZE_LEVELS, ColumnProfile
from diskcarm.model.provenance import Provenance
from diskcarm.values import Array
from diskcarm.values.formats import LITERAL, ColumnFormat

FORMAT = "diskcarm-model"
FORMAT_VERSION = 2
INFINITIES = {math.inf: {"$float": "inf"}, -math.inf: {"$float": "-inf"}}
"""Stand-ins, since strict JSON has no infinity."""

PAGE = 20_000
"""Rules that are converted at a time, which bounds the memory for Python lists."""


def to_json(model: Model) -> str:
    members = {"format": FORMAT, "format_version": FORMAT_VERSION}
    members |= {field.name: getattr(model, field.name) for field in fields(Model)}
    members |= model.provenance.to_stored(model.settings)
    del members["provenance"], members["mined"]
    texts = {name: part_to_json(member) for name, member in members.items()}
    mined = (f'"{name}": {_long_array(array)}' for name, array in vars(model.mined).items())
    texts["mined"] = "{" + ", ".join(mined) + "}"
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def _long_array(array: Array) -> str:
    """One array of `Rules` as JSON. Condsets lose their padding."""
    pages = (array[first : first + PAGE].tolist() for first in range(0, len(array), PAGE))
    if array.ndim > 1:
        pages = ([[item for item in row if item != NO_ITEM] for row in page] for page in pages)
    return "[" + ", ".join(json.dumps(page)[1:-1] for page in pages) + "]"


def from_json(text: str | bytes) -> Model:
    try:
        document = json.loads(text, object_hook=_read_infinity, parse_constant=_refuse)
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
    except (KeyError, TypeError, ValueError, OverflowError, msgspec.ValidationError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"the model's JSON is damaged: {fault}; export it again") from error


def part_to_json(part: Any) -> str:
    """A member of a model, such as a column's format."""
    plain = msgspec.to_builtins(part, enc_hook=lambda numpy_value: numpy_value.tolist())
    try:
        return json.dumps(plain, allow_nan=False)
    except ValueError:  # infinities are rare, and slow to look for
        return json.dumps(_replace_infinities(plain), allow_nan=False)


def part_from_json(text: str, part_type: Any) -> Any:
    return msgspec.convert(json.loads(text, object_hook=_read_infinity), part_type)


def _replace_infinities(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _replace_infinities(member) for name, member in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_replace_infinities, value))
    return INFINITIES.get(value, value)


def _read_infinity(members: dict[str, Any]) -> Any:
    return float(members["$float"]) if members in INFINITIES.values() else members


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _require_members(document: dict[str, Any], holder: Any) -> None:
    """msgspec would give a lost member its default, such as an open end to an interval."""
    for field in fields(holder):
        _require(field.name in document, f"{field.name!r} is missing")


def _integers(values: Any, place: str, shape: tuple[int, ...], stop: int = 2**63 - 1) -> Array:
    array = np.array(values)
    fits = array.shape == shape and (array.dtype.kind == "i" or not array.size)
    _require(fits, f"{place!r} is not {' by '.join(map(str, shape))} whole numbers")
    _require(((array >= 0) & (array < stop)).all(), f"{place!r} has a number out of range")
    return array.astype(np.int64)


def _model(document: dict[str, Any]) -> Model:
    provenance, settings = Provenance.from_stored(document)
    members = document | {"provenance": provenance, "settings": settings}
    _require_members(members, Model)
    no_rules = {"mined": Rules.joined([]), "classifier": None, "rule_ids": None}
    model = msgspec.convert(members | no_rules, Model)
    _require_members(document["target_format"], ColumnFormat)
    for column in document["columns"]:
        _require_members(column, Column)
        _require_members(column["format"], ColumnFormat)
        if column["profile"]:
            _require_members(column["profile"], ColumnProfile)
    for condition in document["conditions"]:
        _require_members(condition, Condition)
    _check_consistency(model)
    classes, kind, ids = len(model.classes), KINDS[model.algorithm], document["rule_ids"]
    mined, classifier = _rules(document["mined"], len(model.conditions), classes), None
    if kind.decision:
        classifier = _classifier(document["classifier"], mined, classes, kind.votes)
    ids = None if ids is None else _integers(ids, "rule_ids", (len(mined),))
    return replace(model, mined=mined, classifier=classifier, rule_ids=ids)


def _model_of_format_1(document: dict[str, Any]) -> Model:
    literal = msgspec.to_builtins(LITERAL)
    columns = [{"format": literal, "profile": None} | column for column in document["columns"]]
    added = {"columns": columns, "target_kind": None, "target_format": literal, "scores": []}
    return with_formats(_model(document | added))


def _check_consistency(model: Model) -> None:
    classes = len(model.classes)
    _require(model.algorithm in KINDS, f"unknown algorithm {model.algorithm!r}")
    _require(classes == len(model.class_cases), "'class_cases' does not fit the classes")
    _require(classes and min(model.class_cases) >= 0, "'class_cases' has no cases")
    score_bins = SCORE_BINS if classes == 2 else classes
    _require(len(model.scores) in (0, score_bins), "'scores' do not fit")
    kinds = {column.name: column.kind for column in model.columns if _profile_fits(column)}
    _require(len(kinds) == len(model.columns), "a profile does not fit its column")
    for condition in model.conditions:
        is_sound = _is_sound(condition) and kinds.get(condition.column) == condition.kind
        _require(is_sound, f"a condition on {condition.column!r} makes no sense")


def _profile_fits(column: Column) -> bool:
    """Whether a profile has a count for each of its bins."""
    if not column.profile:
        return True
    if column.kind == "number" and column.categorical:
        return len(column.profile.counts) == 2
    bins = len(column.format.categories) if column.categorical else len(column.profile.bounds) + 1
    return len(column.profile.counts) == bins and len(column.profile.sizes) in (0, len(SIZE_LEVELS))


def _is_sound(condition: Condition) -> bool:
    """Whether the operator suits the condition's kind and values."""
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
        scale=msgspec.convert(document["scale"], float),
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
