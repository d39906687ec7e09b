"""Saved evaluations: of one version of a model, or of settings that were only cross-validated."""

from collections.abc import Mapping
from dataclasses import astuple, fields
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from diskcarm.model.evaluation import FIGURES, Evaluation, Fold, RuleCheck
from diskcarm.store import schema
from diskcarm.store.schema import evaluations, insert_row, insert_rows, rows_of

SUMMARY = ["method", "source", "seed", "accuracy_sd", *FIGURES]
PER_CLASS = ["class", "cases", "predicted", "precision", "recall", "auc"]
PER_RULE = ["rule_id", "cases", "correct", "trained_confidence", "decayed"]

Part = TypeVar("Part", Fold, RuleCheck)


def write(
    connection: sa.Connection,
    evaluation: Evaluation,
    name: str,
    version: int | None,
    settings: Mapping[str, Any],
) -> int:
    evaluation_id = insert_row(
        connection,
        evaluations,
        name=name,
        version=version,
        created_at=schema.now(),
        settings={key: value for key, value in settings.items() if key != "rows_seen"},
        **{figure: getattr(evaluation, figure) for figure in SUMMARY},
    )
    per_class = ([row[key] for key in PER_CLASS] for row in evaluation.per_class)
    per_fold = map(astuple, evaluation.folds)
    per_rule = ([getattr(check, key) for key in PER_RULE] for check in evaluation.rule_checks)
    tables = schema.class_results, schema.folds, schema.rule_checks
    for table, parts in zip(tables, (per_class, per_fold, per_rule), strict=True):
        rows = ((evaluation_id, at, *part) for at, part in enumerate(parts))
        insert_rows(connection, table, rows)
    cells = (
        (evaluation_id, actual, predicted, cases)
        for actual, row in enumerate(evaluation.confusion)
        for predicted, cases in enumerate(row)
        if cases
    )
    insert_rows(connection, schema.confusion, cells)
    return evaluation_id


def latest(connection: sa.Connection, header: Any) -> Evaluation | None:
    """A version's newest test; else the newest cross-validation with the same settings."""
    known = {"target": header.target} | header.settings
    query = (
        evaluations.select()
        .where(evaluations.c.name == header.name, evaluations.c.method != "in-sample")
        .where(sa.func.coalesce(evaluations.c.version, header.version) == header.version)
        .order_by(evaluations.c.version.is_(None), evaluations.c.evaluation_id.desc())
    )
    for row in connection.execute(query).all():
        shared = row.settings.keys() & known.keys() - {"seed", "holdout"}
        if row.version or (shared and all(row.settings[key] == known[key] for key in shared)):
            return _read(connection, row)
    return None


def _read(connection: sa.Connection, summary: Any) -> Evaluation:
    def rows(table: sa.Table) -> Any:
        return rows_of(connection, table, summary.evaluation_id)

    def parts(kind: type[Part], table: sa.Table) -> tuple[Part, ...]:
        names = [field.name for field in fields(kind) if field.name in table.c]
        return tuple(kind(*(getattr(row, name) for name in names)) for row in rows(table))

    classes = rows(schema.class_results)
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    for cell in rows(schema.confusion):
        confusion[cell.actual, cell.predicted] = cell.cases
    return Evaluation(
        method=summary.method,
        classes=tuple(row.label for row in classes),
        confusion=tuple(map(tuple, confusion.tolist())),
        class_auc=tuple(row.auc for row in classes),
        folds=parts(Fold, schema.folds),
        rule_checks=parts(RuleCheck, schema.rule_checks),
        source=summary.source,
        seed=summary.seed,
    )


def delete(connection: sa.Connection, name: str, version: int | None) -> None:
    """Delete the evaluations of a version; for None, those that have no version."""
    doomed = sa.select(evaluations.c.evaluation_id).filter_by(name=name, version=version)
    parts = schema.class_results, schema.folds, schema.confusion, schema.rule_checks
    schema.delete_rows(connection, [*parts, evaluations], doomed)
