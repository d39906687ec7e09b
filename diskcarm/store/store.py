"""The store's interface. Each method is one short transaction on a connection of its own."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.errors import InputError
from diskcarm.model import Model
from diskcarm.model.check import Check
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.parsers import whole_number
from diskcarm.paths import PathLike
from diskcarm.sqlite import connect as database
from diskcarm.store import (
    checks,
    evaluations,
    loading,
    migrate,
    runs,
    saving,
    scoring_views,
    versions,
)

LEAST_ROOM = 2**20
"""The fewest free bytes on the store's disk with which a job may start."""


class Store:
    """The models in a SQLite file. The file is created when something is first written."""

    def __init__(self, path: PathLike, wait: float = database.WAIT) -> None:
        self.path = Path(path)
        self.wait = wait

    def check_writable(self) -> None:
        """Refuse now what would make a later save fail. This writes nothing."""
        folder, exists = self.path.resolve().parent, self.path.exists()
        if self.path.is_dir() or not folder.is_dir():
            raise database.failure(sqlite3.SQLITE_CANTOPEN, "", self.path)
        # SQLite keeps its journal beside the file.
        if not os.access(folder, os.W_OK) or (exists and not os.access(self.path, os.W_OK)):
            raise database.failure(sqlite3.SQLITE_READONLY, "", self.path)
        if shutil.disk_usage(folder).free < LEAST_ROOM:
            raise database.failure(sqlite3.SQLITE_FULL, "", self.path)
        self.exists()

    def exists(self) -> bool:
        """Whether the file holds a store. One from a newer release is refused."""
        return self.path.exists() and self._revision() is not None

    def check_name(self, name: str, target: str, is_classifier: bool) -> None:
        """Refuse a name that belongs to a model of another target or kind."""
        if not name.strip():
            raise InputError(f"--name is {name!r}; give the model a name that is not blank")
        if self.exists():
            with self._reading() as connection:
                versions.check_name(connection, name, target, is_classifier)

    def save(
        self,
        model: Model,
        make_current: bool = True,
        keep: int | None = None,
        evaluation: Evaluation | None = None,
        within: sa.Connection | None = None,
    ) -> Model:
        """Store the next version, whole or not at all, and return it with its number and ids.

        `keep` deletes all but that many of the newest versions, though never the current one.
        `within` is a connection with an open write transaction, to use in place of a new one.
        """
        if keep is not None:
            keep = whole_number("keep", keep, 1, 10**9)
        with nullcontext(within) if within else self._writing("rwc") as connection:
            if within:
                migrate.upgrade(connection, self.path)
            versions.check_name(connection, model.name, model.target, model.classifier is not None)
            model = versions.assign_ids(connection, model)
            saving.write_model(connection, model)
            if evaluation:
                settings = model.provenance.to_stored(model.settings)["settings"]
                evaluations.write(connection, evaluation, model.name, model.version, settings)
            if make_current:
                self._make_current(connection, model.name, model.version)
            if keep:
                versions.keep_newest(connection, model.name, keep)
        return model

    def load(
        self,
        name: str | None = None,
        version: int | None = None,
        *,
        classifier: bool = False,
        mined: bool = True,
    ) -> Model:
        """A model, by default its current version. `name` is optional if only one model fits.

        With `classifier`, rules from `mine` are refused. Without `mined`, only a classifier's own
        rules are loaded, which is much quicker; they keep their ids.
        """
        with self._reading() as connection:
            name = versions.resolve(connection, self.path, name, classifier)
            return loading.read_model(connection, versions.find(connection, name, version), mined)

    def current_version(self, name: str) -> int | None:
        """The version in use under exactly this name, if there is one."""
        if not self.exists():
            return None
        with self._reading() as connection:
            history = versions.history(connection, name)
        return next((row.version for row in history if row.is_current), None)

    def models(self, name: str | None = None) -> list[dict[str, Any]]:
        """The rows of `carm_models`: every version of one model, or of all."""
        if name is None and self._revision() is None:
            return []
        with self._reading() as connection:
            if name is not None:
                name = versions.resolve(connection, self.path, name)
            rows = connection.exec_driver_sql(
                "SELECT * FROM carm_models WHERE model = coalesce(?, model) ORDER BY 1, 2",
                (name,),
            )
            as_json = "settings", "warnings", "passes", "seconds"
            return [
                dict(row)
                | {key: bool(row[key]) for key in ("is_current", "complete")}
                | {key: json.loads(row[key]) for key in as_json}
                for row in rows.mappings()
            ]

    def use(self, name: str | None, version: int) -> str:
        """Make a version current, and return its model's name."""
        with self._writing() as connection:
            name = versions.resolve(connection, self.path, name)
            self._make_current(connection, name, version)
        return name

    def drop(self, name: str, version: int | None = None) -> list[int]:
        """Delete a version, or the whole model, and return the versions that went."""
        with self._writing() as connection:
            name = versions.resolve(connection, self.path, name)
            dropped = versions.drop(connection, name, version)
            if not versions.history(connection, name):
                scoring_views.warn_of_orphans(connection, name)
        return dropped

    def note_view(self, view: str, place: str, file: str | None, model: Model | None) -> None:
        """See `scoring_views.note_elsewhere`."""
        with self._writing() as connection:
            scoring_views.note_elsewhere(connection, view, place, file, model)

    def save_evaluation(
        self,
        evaluation: Evaluation,
        name: str,
        version: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> int:
        """Store an evaluation and return its id. A cross-validation needs no stored version."""
        with self._writing("rwc" if version is None else "rw") as connection:
            if version is not None:
                header = versions.find(connection, name, version)
                settings = settings or header.settings
            return evaluations.write(connection, evaluation, name, version, settings or {})

    def save_check(self, check: Check) -> int:
        with self._writing() as connection:
            header = versions.find(connection, check.model, check.version)
            return checks.write(connection, check, header.model_id)

    def latest_evaluation(
        self, name: str | None = None, version: int | None = None
    ) -> Evaluation | None:
        """A version's newest test; else the newest cross-validation with the same settings."""
        with self._reading() as connection:
            name = versions.resolve(connection, self.path, name)
            return evaluations.latest(connection, versions.find(connection, name, version))

    def start_run(self, run: runs.Run) -> None:
        """Record that a job is running, so that it leaves a trace even if it is killed."""
        with self._writing("rwc") as connection:
            run_id = runs.write(connection, run, outcome="running")
        run.run_id = run_id

    def finish_run(self, run: runs.Run, error: BaseException | None = None) -> None:
        """Record how a job ended, whether or not its start was recorded."""
        with self._writing("rwc") as connection:
            run_id = runs.finish(connection, run, error)
        run.run_id = run_id

    def _make_current(self, connection: sa.Connection, name: str, version: int) -> None:
        header = versions.find(connection, name, version)
        versions.make_current(connection, name, version)
        if header.rules is not None:
            load = partial(loading.read_model, connection, header, False)
            scoring_views.follow(connection, self.path, name, version, load)

    def _revision(self) -> str | None:
        with database.connect(self.path, "ro", self.wait) as connection:
            return migrate.revision(connection, self.path)

    @contextmanager
    def _reading(self) -> Iterator[sa.Connection]:
        with database.connect(self.path, "ro", self.wait) as connection:
            revision = migrate.revision(connection, self.path)
            if revision is None:
                raise versions.no_models(self.path)
            if revision == migrate.REVISIONS[-1]:
                yield connection
                return
        # An older store is migrated first, in a copy if it is read-only.
        writable = all(os.access(it, os.W_OK) for it in (self.path, self.path.resolve().parent))
        migrated = self._writing() if writable else migrate.upgraded_copy(self.path, self.wait)
        with migrated as connection:
            yield connection

    @contextmanager
    def _writing(self, mode: database.Mode = "rw") -> Iterator[sa.Connection]:
        with database.connect(self.path, mode, self.wait) as connection, connection.begin():
            migrate.upgrade(connection, self.path)
            yield connection
