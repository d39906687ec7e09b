"""`rules`: choosing among a model's rules."""

from collections.abc import Sequence
from contextlib import suppress

from diskcarm.api.stored import Database, read_model
from diskcarm.errors import InputError
from diskcarm.export.listing import choose
from diskcarm.model import Model, Rule
from diskcarm.options.table import Number, Values


def rules(
    db: Database,
    name: str | None = None,
    *,
    version: int | None = None,
    all: bool = False,
    wait: float | None = None,
    classes: Values = None,
    columns: str | Sequence[str] | None = None,
    min_confidence: Number = None,
    min_lift: Number = None,
    sort: str | None = None,
    limit: int | None = None,
) -> list[Rule]:
    """A stored classifier's rules, the default rule last; with `all`, every mined rule.

    A rule must have one of the `classes`, and use all of the `columns`.
    """
    model = listed_model(db, name, version, wait, all)
    return model.describe(
        choose(model, all, classes, columns, min_confidence, min_lift, sort, limit)
    )


def listed_model(
    db: Database, name: str | None, version: int | None, wait: float | str | None, all: bool
) -> Model:
    """A store's one classifier needs no name, even beside mined rules."""
    if name is None and not all:
        with suppress(InputError):
            return read_model(db, name, version, wait, classifier=True)
    return read_model(db, name, version, wait, mined=all)
