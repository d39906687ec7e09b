"""`predict`: a stored model's answers for every row, to a table, a file or arrays."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from diskcarm.api.applying import find_classifier, key_of, open_job
from diskcarm.api.destinations import TableDestination, open_file
from diskcarm.api.job import PathLike
from diskcarm.cases.scratch import Scratch
from diskcarm.errors import InputError
from diskcarm.model import Array, Model
from diskcarm.prediction.many_rows import VERDICTS, Spill, check_inputs, distinct, scored
from diskcarm.values import Label
from diskcarm.values.cells import Block, Cells

SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}


@dataclass(frozen=True)
class Predictions:
    model: str
    version: int
    counts: Mapping[Label, int]
    """How many rows were given each class."""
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
    store: PathLike | None = None,
    key: str | Sequence[str] | None = None,
    probabilities: bool = False,
    into: str | None = None,
    replace: bool = False,
    out: PathLike | IO[bytes] | None = None,
    as_json: bool = False,
    no_check: bool = False,
    **options: Any,
) -> Predictions:
    """Give each row `case_id, predicted, probability, rule_id, model, version`, in source order.

    With `probabilities`, each class gets a column too. The rows go `into` a table of the SQLite
    source, or else of the store; or `out` to a file, as CSV or JSON; both in flat memory. With
    neither, they come back in the result's `columns`. Only a table that an earlier `predict` made
    is replaced, unless `replace` is set.
    """
    if into is not None and out is not None:
        raise InputError("give --into or --out, not both")
    if replace and into is None:
        raise InputError("--replace is for the table that --into names; give both, or neither")
    model = find_classifier(source, name, version, store, options.get("wait"), table)
    job = open_job("predict", source, [model], table, query, store, options)
    work = Spill(job.source, model, key_of(job.source, model, key), probabilities)
    columns = _columns(model, probabilities)
    names = [name for name, _ in columns]
    destination = None if into is None else TableDestination.checked(job, into, replace)
    with ExitStack() as stack:
        if destination:
            stack.enter_context(job.recorded())
        if isinstance(out, str | os.PathLike):
            out = stack.enter_context(open_file(out, job.source, store))
        with job.meter.stage("score"):
            total, shard = stack.enter_context(scored(job.source, job.resources, job.hints, work))
            check_inputs(model, total, job.hints, no_check)
        counts = total.answers
        job.run.rows, job.meter.passes["score"] = int(counts.sum()), 1
        blocks = _blocks(model, shard.scratch)
        about = model.name, model.version, dict(zip(model.classes, counts.tolist(), strict=True))
        with job.meter.stage("write"):
            if destination:
                destination.write(columns, blocks, job.meter.patience(job.resources.wait))
                return Predictions(*about, destination.database.path, into)
            if out is None:
                return Predictions(*about, columns=_arrays(names, blocks))
            from diskcarm.export import rows

            out.writelines((rows.as_json if as_json else rows.as_csv)(names, blocks))
            return Predictions(*about)


def _columns(model: Model, probabilities: bool) -> list[tuple[str, str]]:
    """Names and SQL types. A column with no type keeps each cell as it is."""
    types = {SQL_TYPES[type(label)] for label in model.classes}
    columns = [("case_id", ""), ("predicted", types.pop() if len(types) == 1 else "")]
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


def _blocks(model: Model, scratch: Scratch) -> Iterator[Block]:
    assert model.classifier
    rule_ids = model.ids(model.classifier.rules).astype(np.int64)
    constants = Cells.of([model.name]), Cells.of([model.version])
    for number, rows in scratch.cursor(VERDICTS):
        key, (codes, predicted, probability, positions, shares) = scratch.get(VERDICTS, number)
        labels, label_codes = distinct(predicted)
        classes = Cells.of(model.classes[label] for label in labels.tolist())
        yield [
            _case_ids(key),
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
