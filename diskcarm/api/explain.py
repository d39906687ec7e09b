"""`explain`: why a stored model gives one row its class."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from diskcarm.api.fitted import FittedModel
from diskcarm.api.job import Job
from diskcarm.api.stored import find_classifier, open_job
from diskcarm.errors import InputError, find_name, listed
from diskcarm.model import Model
from diskcarm.options.keywords import keywords
from diskcarm.options.table import CellOptions, ScanOptions, options_in
from diskcarm.paths import PathLike
from diskcarm.prediction.explanation import Explanation
from diskcarm.prediction.row import RowScorer
from diskcarm.sources.case_id import key_of
from diskcarm.sources.locate import is_exported
from diskcarm.sources.lookup import find_row
from diskcarm.values import Cell
from diskcarm.values.objects import to_cell
from diskcarm.values.settling import Formats, with_hints
from diskcarm.values.shapes import AMBIGUOUS, token


@keywords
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
    no_check: bool = False,
    **options: Unpack[ScanOptions],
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
        cells: Any = {name: options.get(name) for name in options_in(CellOptions)}
        return FittedModel.of(model).explain(given, no_check=no_check, **cells)
    job = open_job("explain", source, model, table, query, store, options)
    stored = find_row(job.source, absent, key_of(job.source, model, key_column), key)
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
