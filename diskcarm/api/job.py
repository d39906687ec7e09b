"""What every public function starts from: a source, its store, and the run's record."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from diskcarm.engine.scratch import default_folder
from diskcarm.errors import InputError, refuse_password
from diskcarm.options.settings import FILE_MEMORY, FOR_READING, Resources, Settings, split_options
from diskcarm.paths import user_path
from diskcarm.progress import Meter
from diskcarm.sources.base import Source, hints_of
from diskcarm.sources.files.names import COMPRESSED, ReadOptions, file_stem
from diskcarm.sources.locate import is_url, open_source, sqlite_file
from diskcarm.sources.shards import Shards
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.store.recording import recorded
from diskcarm.store.runs import Run
from diskcarm.store.store import Store
from diskcarm.values.conventions import Hints

PathLike = str | os.PathLike[str]

SMALL_FILE = 8 * 2**20
"""Bytes, taking a compressed file for ten times its size."""


@dataclass
class Job:
    source: Source
    store: Store | None
    """None for a frame or another database, unless the caller names one."""
    settings: Settings
    resources: Resources
    reading: ReadOptions
    run: Run
    meter: Meter = field(default_factory=Meter)

    @classmethod
    def open(
        cls,
        command: str,
        source: Any,
        table: str | None,
        query: str | None,
        store: PathLike | None,
        options: Mapping[str, Any],
    ) -> "Job":
        """Check the options and find the source. Nothing is read or written yet."""
        run = Run(command)
        refuse_password("--table", table)
        of_files = {option.name for option in fields(ReadOptions)}
        given = {name: value for name, value in options.items() if value is not None}
        reading = ReadOptions(**{name: given[name] for name in given.keys() & of_files})
        of_files -= {*FOR_READING}
        settings, resources = split_options({name: given[name] for name in given.keys() - of_files})
        path = None if store is None else store_path(store)
        # Unless one is named, a data file's store is in the working folder.
        spills = _with_scratch(resources, path or Path("new.db")).scratch
        found = open_source(
            source, table=table, query=query, wait=resources.wait, reading=reading, scratch=spills
        )
        _check_memory(found, resources)
        path = path or default_store(found)
        resources = _with_scratch(resources, path)
        models = Store(path, resources.wait) if path else None
        return cls(found, models, settings, resources, reading, run)

    @property
    def hints(self) -> Hints:
        return hints_of(self.source, self.settings)

    def aim_at(self, target: str) -> None:
        """Baskets have no column to predict, so their target is one of the items."""
        path, only = data_file(self.source), self.source.columns == ("items",)
        if path and only and self.reading.format in (None, "basket") and target != "items":
            self.reading = replace(self.reading, class_item=target)
            self.source = open_source(path, reading=self.reading, scratch=self.resources.scratch)

    def needed_store(self) -> Store:
        if self.store is None:
            raise InputError(
                f"{self.source.description} cannot hold models; name a SQLite file with --store"
            )
        return self.store

    def patient_store(self) -> Store:
        """For saving what took long to make."""
        store = self.needed_store()
        return Store(store.path, self.meter.patience(store.wait))

    def recorded(self) -> AbstractContextManager[None]:
        return recorded(self.store, self.run, self.meter)


def database_path(db: Any) -> Path | None:
    """The file that a path, or a SQLite URL or engine, names."""
    if isinstance(db, sa.Engine | sa.URL) or is_url(db):
        return sqlite_file(db)
    return user_path(db, "the database") if isinstance(db, str | os.PathLike) else None


def store_path(db: Any) -> Path:
    if (path := database_path(db)) is None:
        raise InputError("models are kept in SQLite files; name one with --store")
    return path


def _check_memory(source: Source, resources: Resources) -> None:
    for part in source.sources if isinstance(source, Shards) else [source]:
        if resources.memory < FILE_MEMORY and (file := data_file(part)):
            path = Path(file)
            packing = 10 if path.suffix.lower() in COMPRESSED else 1
            if not path.is_file() or path.stat().st_size * packing > SMALL_FILE:
                raise InputError(
                    f"reading {part.description} needs --memory {FILE_MEMORY >> 20}MB or more; "
                    "raise it, or import the file first"
                )


def _with_scratch(resources: Resources, store: Path | None) -> Resources:
    if resources.scratch or resources.scheduler:
        return resources
    return replace(resources, scratch=default_folder(store and store.resolve().parent))


def data_file(source: Source) -> PathLike | None:
    """The path of a source that is one data file."""
    return getattr(source, "path", None) if hasattr(source, "reading") else None


def default_store(source: Source) -> Path | None:
    if isinstance(source, SqliteSource):
        return source.path
    if isinstance(source, Shards):
        # Named like a data file's store, but so that the pattern will not take it for a shard.
        paths = (Path(getattr(shard, "path", "")).absolute() for shard in source.sources)
        crowded = any(path.parent == Path.cwd() and path.suffix == ".db" for path in paths)
        return Path(Path(source.name).name + (".sqlite" if crowded else ".db"))
    return Path(file_stem(str(path)) + ".db") if (path := data_file(source)) else None
