"""The tables of a store, as the newest migration leaves them. The migrations define the views.

A version of a model owns one range of rule ids, so the tables about rules need no other key.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, REAL, Boolean, Integer, Text

BATCH = 20_000
"""How many rows of a large table are held as Python objects at one time."""

metadata = sa.MetaData()


class Untyped(sa.types.UserDefinedType[Any]):
    """A column in which SQLite converts nothing: 1, 1.0, '1' and -0.0 all stay as they are."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return ""


def _table(name: str, *parts: Any) -> sa.Table:
    compound_key = sum(getattr(part, "primary_key", False) is True for part in parts) > 1
    return sa.Table(f"carm_stored_{name}", metadata, *parts, sqlite_with_rowid=not compound_key)


def _key(name: str) -> sa.Column[int]:
    return sa.Column(name, Integer, primary_key=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


# A name's row outlives its models, so that no version number or rule id is given out twice.
names = _table(
    "names",
    sa.Column("name", Text, primary_key=True),
    *_required(Integer, "last_version", "last_rule_id"),
)
models = _table(
    "models",
    _key("model_id"),
    *_required(Text, "name", "algorithm", "target", "created_at"),
    *_required(Boolean, "is_current", "complete"),
    *_required(Integer, "version", "first_rule_id", "last_rule_id", "longest", "cases", "skipped"),
    *_optional(Integer, "rules", "training_errors"),
    *_optional(REAL, "scale"),
    *_optional(Boolean, "has_points"),
    *_optional(Text, "source_table", "source_query"),
    *_required(JSON, "source_key", "settings", "complete_to", "warnings", "passes", "seconds"),
    sa.UniqueConstraint("name", "version"),
)
SAME_IN_MODEL = "name", "version", "algorithm", "target", "created_at", "first_rule_id"
"""Columns of `models` that hold the `Model` field of the same name as it is."""

classes = _table(
    "classes",
    _key("model_id"),
    _key("class_index"),
    *_required(Untyped, "label"),
    *_required(Integer, "cases"),
    *_optional(REAL, "weight"),
)
columns = _table(
    "columns",
    _key("model_id"),
    _key("column_index"),
    *_required(Text, "name"),
    *_optional(Text, "kind", "left_out"),
    *_required(Boolean, "categorical"),
    *_required(JSON, "bins"),
)
# Formats and profiles as JSON, for the target too. A model from before schema 0002 has no rows.
formats = _table(
    "formats",
    _key("model_id"),
    sa.Column("name", Text, primary_key=True),
    *_required(Text, "format"),
    *_optional(Text, "kind", "profile"),
)
scores = _table("scores", _key("model_id"), *_required(JSON, "cases"))
cuts = _table(
    "cuts", _key("model_id"), _key("column_index"), _key("cut_index"), *_required(Untyped, "cut")
)
conditions = _table(
    "conditions",
    _key("model_id"),
    _key("item"),
    *_required(Text, "column_name", "kind", "operator", "operands", "text", "where_sql"),
    *_optional(Untyped, "value", "low", "high"),
)
rules = _table(
    "rules",
    _key("rule_id"),
    *_required(Text, "items"),
    *_required(Integer, "length", "class_index", "cases", "correct"),
)
positions = _table("positions", _key("rule_id"), *_required(Integer, "position"))
# Counts and points by classifier rule and class. There is no row where all three are zero.
figures = _table(
    "figures",
    _key("rule_id"),
    _key("class_index"),
    *_required(Integer, "cases", "decided"),
    *_required(Untyped, "points"),
)

evaluations = _table(
    "evaluations",
    _key("evaluation_id"),
    *_required(Text, "name", "method", "created_at"),
    *_optional(Integer, "version", "seed"),
    *_optional(Text, "source"),
    *_required(Integer, "cases"),
    *_required(REAL, "accuracy", "baseline", "balanced_accuracy", "rules"),
    *_optional(REAL, "accuracy_sd", "auc"),
    *_required(JSON, "settings"),
)
class_results = _table(
    "class_results",
    _key("evaluation_id"),
    _key("class_index"),
    *_required(Untyped, "label"),
    *_required(Integer, "cases", "predicted"),
    *_optional(REAL, "precision", "recall", "auc"),
)
folds = _table(
    "folds",
    _key("evaluation_id"),
    _key("fold"),
    *_required(Integer, "cases", "correct", "baseline_correct", "rules"),
    *_optional(REAL, "auc"),
)
# An empty cell has no row.
confusion = _table(
    "confusion",
    _key("evaluation_id"),
    _key("actual"),
    _key("predicted"),
    *_required(Integer, "cases"),
)
rule_checks = _table(
    "rule_checks",
    _key("evaluation_id"),
    _key("check_index"),
    *_required(Integer, "rule_id", "cases", "correct"),
    *_required(REAL, "trained_confidence"),
    *_required(Boolean, "decayed"),
)

checks = _table(
    "checks",
    _key("check_id"),
    *_required(Integer, "model_id", "rows"),
    *_required(Text, "source", "created_at"),
    *_required(REAL, "score_psi"),
    *_required(Boolean, "score_moved"),
)
check_columns = _table(
    "check_columns",
    _key("check_id"),
    _key("place"),
    *_required(Text, "name"),
    *_required(REAL, "psi"),
    *_required(Boolean, "moved"),
    *_required(REAL, "missing", "trained_missing", "unreadable"),
    *_optional(REAL, "unseen"),
    *_required(Boolean, "broken"),
    *_optional(Text, "fault"),
)
moved_rules = _table("moved_rules", _key("check_id"), _key("rule_id"), *_required(Integer, "cases"))

runs = _table(
    "runs",
    _key("run_id"),
    *_required(Text, "command", "started_at", "outcome", "host"),
    *_optional(Text, "model", "ended_at", "error"),
    *_required(Integer, "pid"),
    *_optional(Integer, "version", "rows", "peak_memory", "process_start"),
    *_required(JSON, "passes", "seconds"),
)


def now() -> str:
    """The time in UTC, in the form that compares with SQLite's `datetime('now')`."""
    return datetime.now(UTC).replace(tzinfo=None).isoformat(" ", "milliseconds")


def insert_row(connection: sa.Connection, table: sa.Table, **values: Any) -> int:
    """Add one row, and return its id."""
    return connection.execute(table.insert(), values).lastrowid


def insert_rows(connection: sa.Connection, table: sa.Table, rows: Iterable[Sequence[Any]]) -> None:
    """Add rows of plain Python values, in the table's column order, at the driver's speed."""
    marks = ", ".join("?" * len(table.columns))
    connection.connection.cursor().executemany(
        f"INSERT INTO {table.name} VALUES ({marks})",
        rows,  # type: ignore[arg-type]  # sqlite3 takes any iterable
    )


def rows_of(connection: sa.Connection, table: sa.Table, owner_id: int) -> Sequence[Any]:
    """The rows of one model or evaluation, whose id is the table's first column, in key order."""
    query = table.select().where(table.c[0] == owner_id).order_by(*table.primary_key)
    return connection.execute(query).all()


def delete_rows(connection: sa.Connection, tables: Iterable[sa.Table], owner_ids: Any) -> None:
    """Delete the rows whose first column is among the ids, which are a list or a SELECT."""
    for table in tables:
        connection.execute(table.delete().where(table.c[0].in_(owner_ids)))
