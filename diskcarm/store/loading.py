"""Reading one version of a model back, exactly as it was saved."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa

from diskcarm.export.json_format import part_from_json
from diskcarm.model import NO_ITEM, Classifier, Column, Condition, LeftOut, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.format_1 import with_formats
from diskcarm.model.profile import ColumnProfile
from diskcarm.model.provenance import Provenance
from diskcarm.store import schema
from diskcarm.store.schema import BATCH, rows_of
from diskcarm.values import Array
from diskcarm.values.formats import LITERAL, ColumnFormat

SPACED = str.maketrans("[,]", "   ")
"""Turns JSON arrays of integers into text that numpy parses in one call."""


def read_model(connection: sa.Connection, header: Any, mined: bool) -> Model:
    """The model whose `header` is a row of `schema.models`. Without `mined`, only the rules of
    its classifier are read."""
    classes = rows_of(connection, schema.classes, header.model_id)
    conditions = rows_of(connection, schema.conditions, header.model_id)
    whole = mined or header.rules is None
    rule_ids, rules = _read_rules(connection, header, whole)
    source = {"table": header.source_table, "query": header.source_query, "key": header.source_key}
    provenance, settings = Provenance.from_stored(source | {"settings": header.settings})
    formats = {row.name: row for row in rows_of(connection, schema.formats, header.model_id)}
    model = Model(
        **{name: getattr(header, name) for name in schema.SAME_IN_MODEL},
        classes=tuple(row.label for row in classes),
        class_cases=tuple(row.cases for row in classes),
        columns=_read_columns(connection, header.model_id, formats),
        conditions=tuple(map(_condition, conditions)),
        mined=rules,
        classifier=_read_classifier(connection, header, rule_ids, len(classes)),
        settings=settings,
        class_weights=None if classes[0].weight is None else tuple(row.weight for row in classes),
        complete_to=tuple(header.complete_to),
        provenance=provenance,
        skipped=header.skipped,
        training_errors=header.training_errors,
        warnings=tuple(header.warnings),
        passes=header.passes,
        seconds=header.seconds,
        rule_ids=None if whole else rule_ids,
        rules_not_loaded=header.last_rule_id - header.first_rule_id + 1 - len(rules),
    )
    if not formats:
        return with_formats(model)
    target, [scores] = formats[model.target], rows_of(connection, schema.scores, header.model_id)
    format = part_from_json(target.format, ColumnFormat)
    return replace(model, target_kind=target.kind, target_format=format, scores=tuple(scores.cases))


def _condition(row: Any) -> Condition:
    operands = tuple(json.loads(row.operands))
    return Condition(row.column_name, row.kind, row.operator, operands, row.low, row.high)


def _read_columns(
    connection: sa.Connection, model_id: int, formats: dict[str, Any]
) -> tuple[Column, ...]:
    cuts = defaultdict(list)
    for row in rows_of(connection, schema.cuts, model_id):
        cuts[row.column_index].append(row.cut)
    return tuple(
        Column(
            name=row.name,
            kind=row.kind,
            categorical=row.categorical,
            cuts=tuple(cuts[row.column_index]),
            left_out=LeftOut(row.left_out) if row.left_out else None,
            bins=tuple(map(tuple, row.bins)),
            format=part_from_json(stored.format, ColumnFormat) if stored else LITERAL,
            profile=stored and stored.profile and part_from_json(stored.profile, ColumnProfile),
        )
        for row in rows_of(connection, schema.columns, model_id)
        for stored in [formats.get(row.name)]
    )


def _select_rules(table: sa.Table, header: Any) -> sa.Select[Any]:
    """Select this version's rows from a table that is keyed by `rule_id`."""
    owned = table.c.rule_id.between(header.first_rule_id, header.last_rule_id)
    return table.select().where(owned)


def _read_rules(connection: sa.Connection, header: Any, whole: bool) -> tuple[Array, Rules]:
    table = schema.rules
    if whole:
        query, size = _select_rules(table, header), header.last_rule_id - header.first_rule_id + 1
    else:
        listed = _select_rules(schema.positions, header).with_only_columns(
            schema.positions.c.rule_id
        )
        query, size = table.select().where(table.c.rule_id.in_(listed)), header.rules + 1
    items = np.full((size, header.longest), NO_ITEM, np.int32)
    rule_ids, cases, correct = (np.empty(size, np.int64) for _ in range(3))
    label = np.empty(size, np.int32)
    for batch, rows in enumerate(connection.execute(query.order_by("rule_id")).partitions(BATCH)):
        part = slice(batch * BATCH, (batch + 1) * BATCH)
        rule_ids[part], arrays, lengths, *counts = zip(*rows, strict=True)
        label[part], cases[part], correct[part] = counts
        filled = np.arange(header.longest) < np.array(lengths)[:, None]
        items[part][filled] = np.fromstring("".join(arrays).translate(SPACED).strip(), int, sep=" ")
    return rule_ids, Rules(items, label, cases, correct)


def _read_classifier(
    connection: sa.Connection, header: Any, rule_ids: Array, classes: int
) -> Classifier | None:
    if header.rules is None:
        return None
    listed = connection.scalars(_select_rules(schema.positions, header).order_by("position")).all()
    position = {rule_id: at for at, rule_id in enumerate(listed)}
    cell = np.dtype("i4, i4, i8, i8, f8")
    found = connection.execute(_select_rules(schema.figures, header))
    cells = np.fromiter(((position[row[0]], *row[1:]) for row in found), cell)
    at, label, *figures = (cells[name] for name in cell.names or ())
    shape = len(listed), classes
    counts, decided, points = (ByClass.of_cells(shape, at, label, it) for it in figures)
    rules = np.searchsorted(rule_ids, listed).astype(np.int64)
    return Classifier(rules, counts, decided, points if header.has_points else None, header.scale)
