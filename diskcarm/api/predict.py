"""`predict`: a stored model's answers for every row, to a table, a file or arrays."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from dataclasses import replace as changed
from pathlib import Path
from typing import IO, Any, Unpack

from diskcarm.api.stored import find_classifier, open_job
from diskcarm.errors import InputError
from diskcarm.export.answers import answer_blocks, answer_columns, as_arrays, read_answers
from diskcarm.export.output_file import check_output, whole_file
from diskcarm.export.overwriting import check_not_a_model, check_not_an_input
from diskcarm.export.table_file import format_of, write_rows
from diskcarm.model import Model
from diskcarm.options.keywords import keywords
from diskcarm.options.table import ScanOptions
from diskcarm.paths import PathLike
from diskcarm.prediction.batch import Spill, check_inputs, score_source
from diskcarm.progress import log
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.case_id import is_numbered_through, key_of, key_text, no_key
from diskcarm.store.store import Store
from diskcarm.values import Array, Label
from diskcarm.writing.case_ids import CaseIds
from diskcarm.writing.destination import TableDestination, writable_database


@dataclass(frozen=True)
class Predictions:
    model: str
    version: int
    counts: Mapping[Label, int]
    """How many rows were given each class."""
    case_id: str
    """What that column holds: the names of the key's columns, `rowid` or `row number`."""
    database: Path | None = None
    table: str | None = None
    """Where `into` put them."""
    columns: Mapping[str, Array] | None = None
    """The predictions themselves, if they were not written anywhere."""

    @property
    def rows(self) -> int:
        return sum(self.counts.values())


@keywords
def predict(
    source: Any,
    *,
    name: str | Model | None = None,
    version: int | None = None,
    table: str | None = None,
    query: str | None = None,
    where: str | None = None,
    store: PathLike | None = None,
    key: str | Sequence[str] | None = None,
    probabilities: bool = False,
    into: str | None = None,
    new: bool = False,
    replace: bool = False,
    out: PathLike | IO[bytes] | None = None,
    as_json: bool = False,
    no_check: bool = False,
    **options: Unpack[ScanOptions],
) -> Predictions:
    """Give each row `case_id, predicted, probability, rule_id, model, version`, in source order.

    `where` is a condition in SQL that picks rows. With `probabilities`, each class gets a column
    too. The rows go `into` a table of the SQLite source, or else of the store; or `out` to a file
    in the format that its name says; both in flat memory. With neither, they come back in the
    result's `columns`. A table is replaced only if `predict` made it and nobody has changed it,
    unless `replace` is set. `new` adds the rows that it lacks instead.
    """
    if into is not None and out is not None:
        raise InputError("give --into or --out, not both")
    if (new or replace) and into is None:
        option = "--new" if new else "--replace"
        raise InputError(f"{option} is for the table that --into names; give both, or neither")
    if new and replace:
        raise InputError("give --new or --replace, not both")
    path = out if isinstance(out, str | os.PathLike) else None
    if path is not None:
        check_output(path)
    format = format_of(path, as_json)
    model = find_classifier(source, name, version, store, options.get("wait"), table)
    job = open_job("predict", source, model, table, query, store, options)
    keys = key_of(job.source, model, key)
    if complaint := no_key(job.source, keys):
        if into is not None or path is not None or where is not None:
            raise complaint
        log.warning("%s", complaint)
    if where is not None and not where.strip():
        raise InputError('--where is blank; give a condition such as "price > 100", or omit it')
    rows = job.source if where is None else job.source.filtered(where)
    answers, destination = answer_columns(model, probabilities), None
    if into is not None:
        db, wait = writable_database(job.source) or job.needed_store().path, job.resources.wait
        Store(db, wait).check_writable()
        destination = TableDestination(
            db, job.source, rows, model, keys, answers, into, replace, new, wait
        )
        rows = destination.rows
    work = Spill(rows, model, keys, probabilities)
    with ExitStack() as stack:
        if destination:
            stack.enter_context(job.record_run())
        if isinstance(out, str | os.PathLike):
            check_not_an_input(out, model, source, store, job.store and job.store.path)
            check_not_a_model(out)
            out = stack.enter_context(whole_file(out))
        with job.meter.stage("score"):
            total, shard = stack.enter_context(score_source(rows, job.resources, job.hints, work))
            check_inputs(model, total, job.hints, no_check)
        job.run.rows, job.meter.passes["score"] = int(total.answers.sum()), 1
        counts = dict(zip(model.classes, total.answers.tolist(), strict=True))
        numbered = keys.index(ROW_ID) if is_numbered_through(rows, keys) else None
        blocks = answer_blocks(model, shard.scratch, numbered)
        ids = (case_ids for case_ids, _, _ in read_answers(shard.scratch, numbered))
        done = Predictions(model.name, model.version, counts, key_text(rows, keys))
        with job.meter.stage("write"):
            if destination:
                patience = job.meter.patience(job.resources.wait)
                if (added := destination.write(CaseIds.of(ids), blocks, patience)) is not None:
                    counts = {label: added.get(label, 0) for label in model.classes}
                    job.run.rows = sum(counts.values())
                return changed(done, counts=counts, database=destination.path, table=into)
            if out is None:
                return changed(done, columns=as_arrays(["case_id", *dict(answers)], blocks))
            id_type = CaseIds.of(ids).sql_type("TEXT") if format == "parquet" else ""
            write_rows(out, format, [("case_id", id_type), *answers], blocks)
            return done
