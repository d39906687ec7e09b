"""Saved checks of new rows, which make a model's history of drift."""

from dataclasses import astuple

import sqlalchemy as sa

from diskcarm.model.check import Check
from diskcarm.store import schema
from diskcarm.store.schema import checks, insert_row, insert_rows


def write(connection: sa.Connection, check: Check, model_id: int) -> int:
    """Save a check, with only the rules that moved: a nightly check may cover thousands."""
    check_id = insert_row(
        connection,
        checks,
        model_id=model_id,
        created_at=schema.now(),
        **{name: getattr(check, name) for name in ("source", "rows", "score_psi", "score_moved")},
    )
    columns = ((check_id, at, *astuple(column)) for at, column in enumerate(check.columns))
    insert_rows(connection, schema.check_columns, columns)
    rules = ((check_id, rule.rule_id, rule.cases) for rule in check.moved_rules)
    insert_rows(connection, schema.moved_rules, rules)
    return check_id


def delete(connection: sa.Connection, model_id: int) -> None:
    doomed = sa.select(checks.c.check_id).filter_by(model_id=model_id)
    schema.delete_rows(connection, [schema.check_columns, schema.moved_rules, checks], doomed)
