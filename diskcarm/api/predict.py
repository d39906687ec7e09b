"""`predict`: a stored model's answers for every row, to a table, a file or arrays."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from dataclasses import replace as changed
from pathlib import Path
from typing import IO, Any

import numpy as np

from diskcarm.api.job import PathLike
from diskcarm.api.overwriting import check_not_a_model, check_not_precious
from diskcarm.api.stored import find_classifier, open_job
from diskcarm.engine.scratch import Scratch
from diskcarm.errors import InputError
from diskcarm.export.output_file import check_output, whole_file
from diskcarm.export.table_file import format_of, write_rows
from diskcarm.model import Array, Model
from diskcarm.prediction.batch import VERDICTS, Spill, check_inputs, distinct, scored
from diskcarm.progress import log
from diskcarm.sources.base import ROW_ID
from diskcarm.sources.case_id import is_numbered_through, key_of, key_text, no_key
from diskcarm.sources.filtering import filtered
from diskcarm.sources.scanning import row_numbers
from diskcarm.values import Label
from diskcarm.values.cells import Block, Cells
from diskcarm.writing.case_ids import CaseIds
from diskcarm.writing.destination import TableDestination

SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}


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
    **options: Any,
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
    job = open_job("predict", source, [model], table, query, store, options)
    keys = key_of(job.source, model, key)
    if complaint := no_key(job.source, keys):
        if into is not None or path is not None or where is not None:
            raise complaint
        log.warning("%s", complaint)
    rows = job.source if where is None else filtered(job.source, where)
    answers, destination = _answers(model, probabilities), None
    if into is not None:
        destination = TableDestination(job, rows, model, keys, answers, into, replace, new)
        rows = destination.rows
    work = Spill(rows, model, keys, probabilities)
    with ExitStack() as stack:
        if destination:
            stack.enter_context(job.recorded())
        if isinstance(out, str | os.PathLike):
            check_not_precious(out, model, source, store, job.store and job.store.path)
            check_not_a_model(out)
            out = stack.enter_context(whole_file(out))
        with job.meter.stage("score"):
            total, shard = stack.enter_context(scored(rows, job.resources, job.hints, work))
            check_inputs(model, total, job.hints, no_check)
        job.run.rows, job.meter.passes["score"] = int(total.answers.sum()), 1
        counts = dict(zip(model.classes, total.answers.tolist(), strict=True))
        numbered = keys.index(ROW_ID) if is_numbered_through(rows, keys) else None
        blocks = _blocks(model, shard.scratch, numbered)
        ids = (case_ids for case_ids, _, _ in _spilled(shard.scratch, numbered))
        done = Predictions(model.name, model.version, counts, key_text(rows, keys))
        with job.meter.stage("write"):
            if destination:
                if (added := destination.write(CaseIds.of(ids), blocks)) is not None:
                    counts = {label: added.get(label, 0) for label in model.classes}
                    job.run.rows = sum(counts.values())
                return changed(done, counts=counts, database=destination.path, table=into)
            if out is None:
                return changed(done, columns=_arrays(["case_id", *dict(answers)], blocks))
            id_type = CaseIds.of(ids).sql_type("TEXT") if format == "parquet" else ""
            write_rows(out, format, [("case_id", id_type), *answers], blocks)
            return done


def _answers(model: Model, probabilities: bool) -> list[tuple[str, str]]:
    """The columns after `case_id`, and their SQL types. One with no type converts no cell."""
    types = {SQL_TYPES[type(label)] for label in model.classes}
    columns = [("predicted", types.pop() if len(types) == 1 else "")]
    columns += [("probability", "REAL"), ("rule_id", "INTEGER")]
    columns += [("model", "TEXT"), ("version", "INTEGER")]
    taken: set[str] = set()
    for label in model.classes if probabilities else ():
        name = f"probability_{label}".replace("\0", " ")
        while name.lower() in taken:  # to SQL, Yes and yes are one name
            name += "_"
        taken.add(name.lower())
        columns.append((name, "REAL"))
    return columns


def _spilled(scratch: Scratch, numbered: int | None) -> Iterator[tuple[Cells, Any, int]]:
    """Each block's ids, verdicts and rows. The key's part at `numbered` counts through them all."""
    first = 1
    for number, rows in scratch.cursor(VERDICTS):
        key, verdicts = scratch.get(VERDICTS, number)
        if numbered is not None:
            key[numbered] = row_numbers(first, rows)
        first += rows
        yield _case_ids(key), verdicts, rows


def _blocks(model: Model, scratch: Scratch, numbered: int | None) -> Iterator[Block]:
    assert model.classifier
    rule_ids = model.ids(model.classifier.rules).astype(np.int64)
    constants = Cells.of([model.name]), Cells.of([model.version])
    for case_ids, verdicts, rows in _spilled(scratch, numbered):
        codes, predicted, probability, positions, shares = verdicts
        labels, label_codes = distinct(predicted)
        classes = Cells.of(model.classes[label] for label in labels.tolist())
        yield [
            case_ids,
            classes._replace(codes=classes.codes.take(label_codes).take(codes)),
            Cells.of_numbers(probability, codes),
            Cells.of_numbers(rule_ids.take(positions), codes),
            *(cells._replace(codes=np.zeros(rows, np.uint16)) for cells in constants),
            *(Cells.of_numbers(share, codes) for share in (() if shares is None else shares.T)),
        ]


def _case_ids(key: Block) -> Cells:
    if len(key) == 1:
        return key[0]
    from diskcarm.export.rows import json_arrays

    return json_arrays(key)


def _arrays(names: Sequence[str], blocks: Iterable[Block]) -> dict[str, Array]:
    parts: dict[str, list[Array]] = {name: [] for name in names}
    for block in blocks:
        for name, cells in zip(names, block, strict=True):
            parts[name].append(cells.to_array())
    return {name: _end_to_end(arrays) for name, arrays in parts.items()}


def _end_to_end(arrays: list[Array]) -> Array:
    alike = len({array.dtype for array in arrays}) == 1
    return np.concatenate(arrays or [np.empty(0)], dtype=None if alike else object)
