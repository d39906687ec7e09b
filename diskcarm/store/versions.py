"""The life of a model's versions: numbering, finding, making current and deleting."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.errors import InputError, find_name, listed
from diskcarm.model import Model
from diskcarm.store import checks, evaluations, schema
from diskcarm.store.schema import models, names


def check_name(connection: sa.Connection, name: str, target: str, is_classifier: bool) -> None:
    """Refuse a new version with another target, or mined rules and a classifier under one name."""
    known = connection.execute(models.select().where(models.c.name == name).limit(1)).first()
    way_out = "choose another --name, or drop that model first"
    if known and known.target != target:
        raise InputError(
            f"model {name!r} has the target {known.target!r}, not {target!r}; {way_out}"
        )
    if known and (known.rules is not None) != is_classifier:
        what = "rules from `mine`" if is_classifier else "a classifier from `fit`"
        raise InputError(f"model {name!r} holds {what}; {way_out}")


def assign_ids(connection: sa.Connection, model: Model) -> Model:
    """Give a model a version and rule ids that the store has never used."""
    last_version = connection.scalar(sa.select(names.c.last_version).filter_by(name=model.name))
    version = (last_version or 0) + 1
    last_id = connection.scalar(sa.select(sa.func.max(names.c.last_rule_id))) or 0
    connection.execute(
        names.insert().prefix_with("OR REPLACE"),
        {"name": model.name, "last_version": version, "last_rule_id": last_id + len(model.mined)},
    )
    return replace(
        model,
        version=version,
        first_rule_id=last_id + 1,
        created_at=schema.now(),
        rule_ids=None,
        rules_not_loaded=0,
    )


def no_models(path: Path) -> InputError:
    return InputError(
        f"no models in {str(path)!r}; make one with `diskcarm fit`, or check the path"
    )


def resolve(
    connection: sa.Connection, path: Path, name: str | None, classifier: bool = False
) -> str:
    """The name that the user means. It may be left out where only one model fits."""
    query = sa.select(models.c.name, models.c.rules.is_not(None)).distinct().order_by("name")
    predicts = {row[0]: row[1] for row in connection.execute(query)}
    if not predicts:
        raise no_models(path)
    named = [find_name(name, predicts, "model", repr(str(path)))] if name is not None else predicts
    fitting: list[str] = [each for each in named if predicts[each] or not classifier]
    if not fitting:
        raise InputError(
            f"{listed(named)} in {str(path)!r} came from `mine`: rules, but no classifier; "
            "make one with `diskcarm fit`"
        )
    if len(fitting) > 1:
        raise InputError(f"{str(path)!r} has the models {listed(fitting)}; choose one with --name")
    return fitting[0]


def history(connection: sa.Connection, name: str) -> Sequence[Any]:
    """The rows of a model's versions, newest first."""
    query = models.select().where(models.c.name == name).order_by(models.c.version.desc())
    return connection.execute(query).all()


def find(connection: sa.Connection, name: str, version: int | None) -> Any:
    """The row of one version of a model, by default the current one."""
    rows = history(connection, name)
    for row in rows:
        if row.is_current if version is None else row.version == version:
            return row
    has = f"it has {listed(row.version for row in rows) or 'none'}"
    if version is None:
        raise InputError(f"model {name!r} has no current version; {has}: pick with `diskcarm use`")
    raise InputError(f"no version {version} of model {name!r}; {has}")


def make_current(connection: sa.Connection, name: str, version: int) -> None:
    chosen = models.c.version == version
    connection.execute(models.update().where(models.c.name == name).values(is_current=chosen))


def keep_newest(connection: sa.Connection, name: str, keep: int) -> None:
    """Delete the versions before the newest `keep`, except the current one."""
    for header in history(connection, name)[keep:]:
        if not header.is_current:
            _delete(connection, header)


def drop(connection: sa.Connection, name: str, version: int | None) -> list[int]:
    """Delete one version, or the whole model, and return the versions that went."""
    rows = history(connection, name)
    doomed = rows if version is None else [find(connection, name, version)]
    if len(doomed) == len(rows):
        evaluations.delete(connection, name, None)
    elif doomed[0].is_current:
        raise InputError(
            f"version {version} of model {name!r} is current; "
            "switch to another with `diskcarm use` first, or drop the whole model"
        )
    for header in doomed:
        _delete(connection, header)
    return sorted(header.version for header in doomed)


def _delete(connection: sa.Connection, header: Any) -> None:
    evaluations.delete(connection, header.name, header.version)
    checks.delete(connection, header.model_id)
    for table in schema.figures, schema.positions, schema.rules:
        owned = table.c.rule_id.between(header.first_rule_id, header.last_rule_id)
        connection.execute(table.delete().where(owned))
    parts = schema.conditions, schema.cuts, schema.formats, schema.scores, schema.columns
    schema.delete_rows(connection, [*parts, schema.classes, models], [header.model_id])
