"""What a function that reads rows starts from: the source, its store, and the run's record."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from diskcarm.engine.scratch import default_folder
from diskcarm.errors import InputError, refuse_password
from diskcarm.limits import FILE_MEMORY
from diskcarm.options.settings import FileSettings, Resources
from diskcarm.paths import PathLike
from diskcarm.progress import Meter
from diskcarm.sources.base import Source
from diskcarm.sources.files.names import COMPRESSED
from diskcarm.sources.locate import database_path, open_source
from diskcarm.store.recording import record_run
from diskcarm.store.runs import Run
from diskcarm.store.store import Store
from diskcarm.values.conventions import Hints

SMALL_FILE = 8 * 2**20
"""Bytes, taking a compressed file for ten times its size."""


@dataclass(frozen=True)
class Job:
    source: Source
    store: Store | None
    """None for a frame or another database, unless the caller names one."""
    resources: Resources
    reading: FileSettings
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
        target: str | None = None,
        key: str | Sequence[str] | None = None,
    ) -> "Job":
        """Check the options and find the source. Nothing is read or written yet."""
        run, reading, resources = Run(command), FileSettings.of(**options), Resources.of(**options)
        refuse_password("--table", table)
        path = None if store is None else store_path(store)
        # Unless one is named, a data file's store is in the working folder.
        scratch = _with_scratch(resources, path or Path("new.db")).scratch
        found = open_source(
            source, table=table, query=query, wait=resources.wait, reading=reading, scratch=scratch
        )
        is_baskets = found.columns == ("items",) and reading.format in (None, "basket")
        if found.is_data_file and is_baskets and target not in (None, "items"):
            reading = replace(reading, class_item=target)  # there is no column to predict
            found = open_source(found.path, reading=reading, scratch=scratch)
        _check_memory(found, resources)
        path = path or found.default_store()
        models = Store(path, resources.wait) if path else None
        found = found.with_key(key) if key else found
        return cls(found, models, _with_scratch(resources, path), reading, run)

    @property
    def hints(self) -> Hints:
        return self.source.hints(self.reading)

    def needed_store(self) -> Store:
        if self.store is None:
            raise InputError(
                f"{self.source.description} cannot hold models; name a SQLite file with --store"
            )
        return self.store

    def store_for_saving(self) -> Store:
        """For saving what took long to make."""
        store = self.needed_store()
        return Store(store.path, self.meter.patience(store.wait))

    def record_run(self) -> AbstractContextManager[None]:
        return record_run(self.store, self.run, self.meter)


def store_path(db: Any) -> Path:
    if (path := database_path(db)) is None:
        raise InputError("models are kept in SQLite files; name one with --store")
    return path


def _check_memory(source: Source, resources: Resources) -> None:
    for shard in source.shards:
        if resources.memory < FILE_MEMORY and shard.is_data_file and (path := shard.path):
            packing = 10 if path.suffix.lower() in COMPRESSED else 1
            if not path.is_file() or path.stat().st_size * packing > SMALL_FILE:
                raise InputError(
                    f"reading {shard.description} needs --memory {FILE_MEMORY >> 20}MB or more; "
                    "raise it, or import the file first"
                )


def _with_scratch(resources: Resources, store: Path | None) -> Resources:
    if resources.scratch or resources.scheduler:
        return resources
    return replace(resources, scratch=default_folder(store and store.resolve().parent))
