"""Views that score rows. Those in the store's own file follow a model's current version.

Such a view starts with a note: a JSON comment that says how to rebuild it. A view in another
database cannot be rebuilt; the store only registers it, to warn when it is out of date.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.errors import DiskcarmError, InputError
from diskcarm.model import Model
from diskcarm.progress import log
from diskcarm.sqlite import ownership
from diskcarm.sqlite.connect import connect, quote
from diskcarm.sqlite.tables import attached

_NOTED = re.compile(r"\nAS /\* diskcarm (?P<note>\{.*\}) \*/\n(?P<query>(?s:.*))")
_UNNOTED = re.compile(r"CREATE VIEW .* AS\nSELECT .* AS case_id, \(SELECT\n(?s:.*) AS source")
"""A scoring view of release 0.1, which wrote no note."""
RENEW = "renew it with `diskcarm export --create-view NAME --replace`"


def install(
    connection: sa.Connection, view: str, model: Model, arguments: Mapping[str, Any], follows: bool
) -> None:
    """Make a view of `to_sql(model, **arguments)`, in place of any other of that name."""
    from diskcarm.export.sql import to_sql  # late, so that `load` starts sooner

    run, query = connection.exec_driver_sql, to_sql(model, **arguments)
    note = {"model": model.name, "version": model.version, "follows": follows}
    note |= {"arguments": arguments, "query": model.provenance.query, "digest": _digest(query)}
    comment = json.dumps(note).replace("/", "\\/")  # so that nothing in it ends the comment
    triggers = attached(connection, view)
    run(f"DROP VIEW IF EXISTS {quote(view)}")
    run(f"CREATE VIEW {quote(view)}\nAS /* diskcarm {comment} */\n{query}")
    for trigger in triggers:
        run(trigger.sql)


def note_elsewhere(
    connection: sa.Connection, view: str, place: str, file: str | None, model: Model | None
) -> None:
    """Register a view of `model` in another database; with no model, unregister it."""
    name = f"{view!r} in {place}"
    if model is None:
        ownership.unregister(connection, "view", name)
    else:
        about = {"model": model.name, "version": model.version, "view": view, "file": file}
        ownership.register(connection, "view", name, about)


def follow(
    connection: sa.Connection, store: Path, name: str, version: int, load: Callable[[], Model]
) -> None:
    """Rebuild a model's views for its new current version, and warn of those left behind."""
    for view, sql in _views(connection).items():
        if _UNNOTED.fullmatch(sql):
            fault = "does not say which version it holds, and may be out of date"
            log.warning("view %r %s; %s", view, fault, RENEW)
    for view, note, is_intact in _read_notes(connection, name):
        if not note["follows"] or note["version"] == version:
            continue
        why = "it has been edited" if not is_intact else _renew(connection, view, note, load())
        if why:
            _warn_out_of_date(repr(view), note, why)
    for view, note in ownership.registered(connection, "view").items():
        if note["model"] != name or note["version"] == version:
            continue
        if note["file"] and _is_gone(store.resolve().parent / note["file"], note):
            ownership.unregister(connection, "view", view)
        else:
            _warn_out_of_date(view, note, "it is outside the store")


def warn_of_orphans(connection: sa.Connection, name: str) -> None:
    """Say which views go on scoring with a model that has been dropped."""
    notes = {repr(view): note for view, note, _ in _read_notes(connection, name)}
    for view, note in (notes | ownership.registered(connection, "view")).items():
        if note["model"] == name:
            log.warning("view %s still scores with version %d of %r", view, note["version"], name)


def _views(connection: sa.Connection) -> dict[str, str]:
    found = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'view'")
    return {row.name: row.sql for row in found}


def _read_notes(connection: sa.Connection, model: str) -> Iterator[tuple[str, Any, bool]]:
    """Each view of the model, its note, and whether its query is as we wrote it."""
    for view, sql in _views(connection).items():
        with suppress(ValueError, KeyError):  # the user may have edited the comment too
            found = _NOTED.search(sql)
            if found and (note := json.loads(found["note"]))["model"] == model:
                yield view, note, note["digest"] == _digest(found["query"])


def _renew(connection: sa.Connection, view: str, note: dict[str, Any], model: Model) -> str | None:
    """Rebuild the view with this model. If that cannot be done, return the reason."""
    try:
        with connection.begin_nested():
            # The view keeps its own source, whatever the new version was fitted on.
            source = replace(model.provenance, table=None, query=note["query"])
            same_rows = replace(model, provenance=source)
            install(connection, view, same_rows, note["arguments"], follows=True)
            connection.exec_driver_sql(f"SELECT * FROM {quote(view)} LIMIT 0").all()
    except InputError as error:
        return str(error)
    except sa.exc.OperationalError as error:
        if getattr(error.orig, "sqlite_errorname", "") != "SQLITE_ERROR":
            raise
        return f"the current version cannot score its rows ({error.orig})"
    return None


def _is_gone(file: Path, note: dict[str, Any]) -> bool:
    try:
        with connect(file, "ro", 0) as connection:
            views = {view.lower() for view, _, _ in _read_notes(connection, note["model"])}
    except DiskcarmError:
        return not file.exists()
    return note["view"].lower() not in views


def _warn_out_of_date(view: str, note: dict[str, Any], why: str) -> None:
    log.warning(
        "view %s is out of date: it still scores with version %d of %r, as %s; %s",
        *(view, note["version"], note["model"], why, RENEW),
    )


def _digest(query: str) -> str:
    return hashlib.sha256(query.encode()).hexdigest()[:16]
