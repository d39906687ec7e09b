"""Writing one version of a model. A condition's text and SQL are kept once, not once per rule."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import sqlalchemy as sa

from diskcarm.export.json_format import part_to_json
from diskcarm.model import Classifier, Column, Condition, Model
from diskcarm.model.by_class import slices
from diskcarm.store import schema
from diskcarm.store.schema import BATCH, insert_row, insert_rows
from diskcarm.values import Array


def write_model(connection: sa.Connection, model: Model) -> None:
    """Store a model that has been given its version and rule ids. It is not yet current."""
    model_id = _write_header(connection, model)
    weights = model.class_weights or [None] * len(model.classes)
    classes = enumerate(zip(model.classes, map(int, model.class_cases), weights, strict=True))
    insert_rows(connection, schema.classes, ((model_id, at, *row) for at, row in classes))
    _write_columns(connection, model, model_id)
    _write_formats(connection, model, model_id)
    conditions = enumerate(_condition_row(it, model.column[it.column]) for it in model.conditions)
    insert_rows(connection, schema.conditions, ((model_id, at, *row) for at, row in conditions))
    _write_rules(connection, model)
    if model.classifier:
        _write_classifier(connection, model.classifier, model.first_rule_id)


def _write_header(connection: sa.Connection, model: Model) -> int:
    classifier = model.classifier
    return insert_row(
        connection,
        schema.models,
        **{name: getattr(model, name) for name in schema.SAME_IN_MODEL},
        is_current=False,
        last_rule_id=model.first_rule_id + len(model.mined) - 1,
        longest=model.mined.items.shape[1],
        cases=int(model.cases),
        skipped=int(model.skipped),
        rules=classifier and len(classifier.rules) - 1,
        scale=classifier and classifier.scale,
        has_points=classifier and classifier.points is not None,
        training_errors=None if model.training_errors is None else int(model.training_errors),
        source_table=model.provenance.table,
        source_query=model.provenance.query,
        source_key=model.provenance.key,
        settings=model.provenance.to_stored(model.settings)["settings"],
        complete=model.complete,
        complete_to=model.complete_to,
        warnings=model.warnings,
        passes=dict(model.passes),
        seconds=dict(model.seconds),
    )


def _write_columns(connection: sa.Connection, model: Model, model_id: int) -> None:
    columns = (
        (model_id, at, c.name, c.kind, c.left_out, bool(c.categorical), json.dumps(c.bins))
        for at, c in enumerate(model.columns)
    )
    insert_rows(connection, schema.columns, columns)
    cuts = (
        (model_id, at, cut_index, cut)
        for at, column in enumerate(model.columns)
        for cut_index, cut in enumerate(column.cuts)
    )
    insert_rows(connection, schema.cuts, cuts)


def _write_formats(connection: sa.Connection, model: Model, model_id: int) -> None:
    formats = (
        (model_id, c.name, part_to_json(c.format), c.kind, c.profile and part_to_json(c.profile))
        for c in (*model.columns, model.target_column)
    )
    insert_rows(connection, schema.formats, formats)
    insert_row(connection, schema.scores, model_id=model_id, cases=model.scores)


def _condition_row(condition: Condition, column: Column) -> tuple[Any, ...]:
    from diskcarm.export.predicates import condition_sql  # late, so that `load` starts sooner

    operands = json.dumps(condition.values, ensure_ascii=False)
    value = operands if condition.operator == "in" else next(iter(condition.values), None)
    test = condition.column, condition.kind, condition.operator, operands
    sql = condition_sql(condition, format=column.format)
    return *test, str(condition), sql, value, condition.low, condition.high


def _write_rules(connection: sa.Connection, model: Model) -> None:
    # NO_ITEM is -1, so padding picks the last text, which is empty.
    texts = np.array([f"{item}," for item in range(len(model.conditions))] + [""], dtype=bytes)
    for start in range(0, len(model.mined), BATCH):
        rules = model.mined.take(np.arange(start, min(start + BATCH, len(model.mined))))
        numbers = (a.tolist() for a in (rules.length, rules.label, rules.cases, rules.correct))
        rows = zip(count(model.first_rule_id + start), _json_arrays(texts[rules.items]), *numbers)
        insert_rows(connection, schema.rules, rows)


def _json_arrays(texts: Array) -> list[str]:
    """Each row of texts such as b"7," as a JSON array, with no Python step per row."""
    edge = (len(texts), 1)
    lines = np.hstack([np.full(edge, b"["), texts, np.full(edge, b"]\n")])
    return lines.tobytes().translate(None, b"\0").replace(b",]", b"]").decode().splitlines()


def _write_classifier(connection: sa.Connection, classifier: Classifier, first_id: int) -> None:
    rule_ids = classifier.rules + first_id
    insert_rows(connection, schema.positions, zip(rule_ids.tolist(), count(1)))
    insert_rows(connection, schema.figures, _figure_rows(classifier, rule_ids))


def _figure_rows(classifier: Classifier, rule_ids: Array) -> Iterator[tuple[Any, ...]]:
    counts, decided, points = classifier.counts, classifier.decided, classifier.points
    for some in slices(np.arange(len(counts)), counts.shape[1]):
        figures = [counts.dense(some), decided.dense(some)]
        figures.append(np.zeros(figures[0].shape) if points is None else points.dense(some))
        cells = at, label = np.nonzero(np.any(figures, axis=0))
        fields = rule_ids[some][at], label, *(figure[cells] for figure in figures)
        yield from zip(*(field.tolist() for field in fields), strict=True)
