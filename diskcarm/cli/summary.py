"""What `fit` and `mine` say about the model that they made."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from diskcarm.api.fitted import FittedModel
from diskcarm.classifiers.kinds import KINDS
from diskcarm.cli.options import settings_as_flags
from diskcarm.cli.output import labelled, pasteable, percent, several, show_json, tell
from diskcarm.errors import InputError, counted
from diskcarm.model import Column, Model
from diskcarm.sources.locate import is_url, sqlite_file

FIRST_PART = {"dmy": "day", "mdy": "month", "ymd": "year"}


def check_store(source: Any, store: str | None) -> None:
    """A Python caller can hold a model that has nowhere to go, but a command would lose it."""
    if store is None and is_url(source) and sqlite_file(source) is None:
        raise InputError("only a SQLite file can hold models; name one with --store")


def present(
    model: FittedModel, source: Any, given: dict[str, Any], as_json: bool, current: bool = True
) -> None:
    if as_json:
        show_json(fields(model) | {"is_current": current})
    else:
        tell(lines(model, source, given, current))


def fields(model: FittedModel) -> dict[str, Any]:
    return {
        "model": model.name,
        "version": model.version,
        "store": model.store,
        "table": model.provenance.table,
        "algorithm": model.algorithm,
        "target": model.target,
        "cases": model.cases,
        "skipped": model.skipped,
        "classes": model.classes,
        "class_cases": model.class_cases,
        "rules_mined": model.rules_mined,
        "rules": len(model.classifier.rules) - 1 if model.classifier else None,
        "default_class": model.default_class,
        "training_errors": model.training_errors,
        "training_accuracy": model.training_accuracy,
        "baseline": max(model.class_cases) / model.cases,
        "holdout": model.evaluation and model.evaluation.to_dict(),
        "complete": model.complete,
        "complete_to": model.complete_to,
        "columns": {each.name: _kind(each) for each in model.columns if not each.left_out},
        "left_out": {each.name: each.left_out for each in model.columns if each.left_out},
        "warnings": model.warnings,
        "passes": model.passes,
        "seconds": model.seconds,
    }


def lines(
    model: FittedModel, source: Any, given: Mapping[str, Any], current: bool
) -> Iterator[str]:
    """`source` and `given` are the command's arguments, which the next commands repeat."""
    yield title(model)
    yield from labelled("Cases", _cases(model))
    yield from labelled("Columns", *_by_role(model, used=True))
    yield from labelled("Read", *_by_format(model))
    yield from labelled("Left out", *_by_role(model, used=False))
    yield from labelled("Rules", _rules(model))
    yield from labelled("Search", *_search(model))
    yield from labelled("Accuracy", *_accuracy(model))
    yield from labelled("Passes", _passes(model))
    for warning in model.warnings:
        yield from labelled("Warning", warning)
    state = "as the current version" if current else "but not as the current version"
    yield from labelled("Stored", f"in {_short(model.store)} {state}")
    yield from labelled("Next", *_next(model, source, given, current), wrap=False)


def title(model: Model) -> str:
    what = f"{KINDS[model.algorithm].title} for {model.target!r}"
    return f"Model {model.name!r}, version {model.version}: {what}"


def _cases(model: Model) -> str:
    ranked = sorted(zip(model.classes, model.class_cases, strict=True), key=lambda pair: -pair[1])
    shares = several([f"{label} {percent(cases / model.cases)}" for label, cases in ranked], 6)
    skipped = f"; skipped {counted(model.skipped, 'row')} with no target" if model.skipped else ""
    return f"{model.cases:,} ({shares}){skipped}"


def _kind(column: Column) -> str:
    if column.kind == "items":
        return "items"
    if column.categorical or column.kind == "text":
        return "categorical"
    return "date" if column.kind == "date" else "numeric"


def _by_role(model: Model, used: bool) -> Iterator[str]:
    groups = defaultdict(list)
    for column in model.columns:
        if used != bool(column.left_out):
            groups[column.left_out or _kind(column)].append(column.name)
    for role, names in sorted(groups.items()):
        yield f"{role}: {several(names, 12)}"


def _by_format(model: Model) -> Iterator[str]:
    """The choices that another reading of the same cells would make differently."""
    groups = defaultdict(list)
    for column in (column for column in model.columns if not column.left_out):
        format = column.format
        if column.kind == "number" and format.decimal == ",":
            groups["with decimal commas"].append(column.name)
        if column.kind == "number" and len(format.units) == 1:
            groups[f"in {format.units[0]}"].append(column.name)
        if column.kind == "date" and format.date_order:
            groups[f"{FIRST_PART[format.date_order]} first"].append(column.name)
    for how, names in sorted(groups.items()):
        yield f"{how}: {several(names, 12)}"


def _rules(model: Model) -> str:
    if model.classifier is None:
        return f"{model.rules_mined:,} found"
    kept = len(model.classifier.rules) - 1
    if not KINDS[model.algorithm].is_mined:
        return f"{kept:,}, each adding points"
    return f"{model.rules_mined:,} mined, {kept:,} kept; the default class is {model.default_class}"


def _search(model: Model) -> Iterator[str]:
    if not KINDS[model.algorithm].is_mined:
        return
    if model.complete:
        yield "not cut short by the candidate budget"
        return
    by_length = defaultdict(list)
    for label, length in zip(model.classes, model.complete_to, strict=True):
        by_length[length].append(str(label))
    yield f"cut short by --max-candidates {model.settings['max_candidates']}"
    for length in sorted(by_length, key=lambda length: (length is None, length)):
        reach = "" if length is None else f" up to {counted(length, 'condition')}"
        yield f"complete{reach} for {several(by_length[length], 8)}"


def _accuracy(model: FittedModel) -> Iterator[str]:
    if model.classifier is None:
        return
    most = max(model.class_cases)
    always = f"always answering {model.classes[model.class_cases.index(most)]} scores"
    trained = percent(model.training_accuracy)
    yield f"{trained} on the training cases; {always} {percent(most / model.cases)}"
    if held := model.evaluation:
        tested = f"{percent(held.accuracy)} on {counted(held.cases, 'held-out case')}"
        yield f"{tested}; {always} {percent(held.baseline)}"


def _passes(model: Model) -> str:
    builder = model.settings.get("builder")
    names = {"build": f"build ({builder.upper()})"} if builder else {}
    stages = (f"{names.get(it, it)} {round(passes, 3):g}" for it, passes in model.passes.items())
    return f"{', '.join(stages)} (in {sum(model.seconds.values()):,.1f} s)"


def _short(path: Path | None) -> str:
    return str(path).removeprefix(f"{Path.cwd()}{os.sep}")


def _next(
    model: FittedModel, source: Any, given: Mapping[str, Any], current: bool
) -> Iterator[str]:
    store = _short(model.store)
    this = [store, "--name", model.name, *([] if current else ["--version", model.version])]
    if model.classifier is None:
        yield pasteable("rules", *this, "--sort", "lift", "--limit", 20)
        return
    yield pasteable("rules", *this)
    if not current:
        yield pasteable("use", *this)
        return
    if model.provenance.table is None or "://" in str(source) or not isinstance(source, str):
        return  # a URL may hold a password, and the rest are too long to repeat
    imported = "import" in model.seconds
    apart = not imported and Path(source).resolve() != Path(store).resolve()
    rows = [source if apart else store, "--table", model.provenance.table]
    if not model.evaluation:
        settings = [*settings_as_flags(model.settings)]
        settings += ["--cuts-from", given["cuts_from"], "--store", store] * bool(given["cuts_from"])
        yield pasteable("evaluate", *rows, "--target", model.target, *settings)
    rows += ["--store", store] if apart else []
    yield pasteable("predict", *rows, "--name", model.name, "--out", "predictions.csv")
