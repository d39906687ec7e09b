"""The output columns of `predict`, made from the answers that scoring left in scratch."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from diskcarm.engine.scratch import Scratch
from diskcarm.model import Model
from diskcarm.prediction.batch import ANSWERS, distinct
from diskcarm.sources.scanning import row_numbers
from diskcarm.values import Array
from diskcarm.values.cells import Block, Cells

SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}


def answer_columns(model: Model, probabilities: bool) -> list[tuple[str, str]]:
    """The names and SQL types of the columns after `case_id`. Mixed classes get no type."""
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


def read_answers(scratch: Scratch, numbered: int | None) -> Iterator[tuple[Cells, Any, int]]:
    """Each block's case ids, answers and number of rows.

    The key column at index `numbered` is replaced by row numbers that run across all blocks.
    """
    first = 1
    for number, rows in scratch.cursor(ANSWERS):
        key, answers = scratch.get(ANSWERS, number)
        if numbered is not None:
            key[numbered] = row_numbers(first, rows)
        first += rows
        yield _case_ids(key), answers, rows


def answer_blocks(model: Model, scratch: Scratch, numbered: int | None) -> Iterator[Block]:
    assert model.classifier
    rule_ids = model.ids(model.classifier.rules).astype(np.int64)
    constants = Cells.of([model.name]), Cells.of([model.version])
    for case_ids, answers, rows in read_answers(scratch, numbered):
        codes, predicted, probability, positions, shares = answers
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
    from diskcarm.export.rows import json_arrays  # Arrow is slow to import

    return json_arrays(key)


def as_arrays(names: Sequence[str], blocks: Iterable[Block]) -> dict[str, Array]:
    parts: dict[str, list[Array]] = {name: [] for name in names}
    for block in blocks:
        for name, cells in zip(names, block, strict=True):
            parts[name].append(cells.to_array())
    return {name: _concatenate(arrays) for name, arrays in parts.items()}


def _concatenate(arrays: list[Array]) -> Array:
    alike = len({array.dtype for array in arrays}) == 1
    return np.concatenate(arrays or [np.empty(0)], dtype=None if alike else object)
