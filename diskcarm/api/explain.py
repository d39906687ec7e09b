"""`explain`: why a stored model gives one row its class."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from diskcarm.api.fitted import ROW_OPTIONS, FittedModel
from diskcarm.api.job import Job, PathLike
from diskcarm.api.stored import find_classifier, is_exported, open_job
from diskcarm.errors import InputError, find_name, find_names, listed
from diskcarm.model import Model
from diskcarm.prediction.explanation import Explanation
from diskcarm.prediction.row import RowScorer
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.sources.case_id import key_of
from diskcarm.sources.lookup import find_rows
from diskcarm.sources.objects import to_cell
from diskcarm.values import Cell
from diskcarm.values.settling import Formats, with_hints
from diskcarm.values.shapes import AMBIGUOUS, token


def explain(
    source: Any,
    *,
    key: Any = None,
    row: Mapping[str, Any] | None = None,
    key_column: str | Sequence[str] | None = None,
    name: str | Model | None = None,
    version: int | None = None,
    table: str | None = None,
    query: str | None = None,
    store: PathLike | None = None,
    **options: Any,
) -> Explanation:
    """Explain the row of `source` whose `case_id` is `key`, or the values in `row`.

    Given both, `row` overrides the stored values: what if they were different?
    """
    if key is None and not row:
        raise InputError("say which row to explain: give --key VALUE, or column=value pairs")
    if store is None and key is None and is_exported(source):
        store = source
    model = find_classifier(source, name, version, store, options.get("wait"), table)
    known = [model.target, *(column.name for column in model.columns)]
    place = f"model {model.name!r}"
    given = {find_name(name, known, "column", place): value for name, value in (row or {}).items()}
    absent = [name for name in model.inputs if name not in given]
    if key is None and absent:
        raise InputError(
            f"the model also needs {listed(absent, 30)}; give each as column=value, "
            "or as column= if it has no value"
        )
    if key is None:
        reading = {name: value for name in ROW_OPTIONS if (value := options.get(name)) is not None}
        return FittedModel.of(model).explain(given, **reading)
    no_check = options.pop("no_check", False)
    job = open_job("explain", source, [model], table, query, store, options)
    stored = _stored_row(job.source, absent, key_of(job.source, model, key_column), key)
    typed = {name: to_cell(given[name]) for name in model.inputs if name in given}
    scorer = RowScorer(model, _formats(job, model, stored))
    if not no_check:
        scorer.check(typed)  # a stored cell that makes no sense is missing, as it is to predict
    return scorer.explain(dict(sorted((stored | typed).items())))


def _formats(job: Job, model: Model, row: Mapping[str, Cell]) -> Formats:
    """Those that `predict` would use. Only a cell of two meanings makes the other rows matter."""
    texts = (cell for name, cell in row.items() if model.column[name].kind != "text")
    if any(isinstance(cell, str) and token(cell.strip()).shape in AMBIGUOUS for cell in texts):
        from diskcarm.prediction.batch import formats_for

        return formats_for(job.source, job.resources, job.hints, model)
    return with_hints(model.formats, job.hints)


def _stored_row(
    source: Source, columns: Sequence[str], key_columns: Sequence[str], key: Any
) -> dict[str, Cell]:
    spelling = find_names(columns, source.columns, source.description)
    wanted = dict(zip(key_columns, _key_cells(key, key_columns), strict=True))
    found = find_rows(source, list(spelling.values()), wanted)
    if len(found) != 1:
        test = " and ".join(
            f"{'row id' if name == ROW_ID else name} {cell!r}" for name, cell in wanted.items()
        )
        how_many, way_out = ("several rows", "a unique") if found else ("no row", "the right")
        raise InputError(
            f"{source.description} has {how_many} with {test}; "
            f"check --key, or name {way_out} --key-column"
        )
    return dict(zip(spelling, found[0], strict=True))


def _key_cells(key: Any, columns: Sequence[str]) -> list[Cell]:
    """A key of several columns may also be the JSON array that `predict` wrote."""
    parts = list(key) if isinstance(key, list | tuple) else [key]
    if len(parts) == 1 and len(columns) > 1:
        with suppress(ValueError, TypeError):
            parts = list(json.loads(parts[0]))
    if len(parts) != len(columns):
        names = listed("row id" if name == ROW_ID else name for name in columns)
        raise InputError(f"the key is {names}; give --key once for each, in that order")
    return list(map(to_cell, parts))
