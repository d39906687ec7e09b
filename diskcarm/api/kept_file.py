"""A data file that `fit` or `mine` learns from, and keeps as a table beside the model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

import sqlalchemy as sa

from diskcarm.api.job import Job, data_file
from diskcarm.errors import InputError
from diskcarm.sqlite import publish
from diskcarm.sqlite.ownership import made_table, remember_table

if TYPE_CHECKING:
    from diskcarm.sources.files.file_source import FileSource
    from diskcarm.sources.files.survey import Survey

PURPOSE = "import"


@dataclass
class KeptFile:
    """The file is read once, so the model and the table are of the same bytes.

    The table is written last, so a refusal writes nothing.
    """

    job: Job
    table: str
    _survey: "Survey | None" = None
    _held: ExitStack = field(default_factory=ExitStack)

    @classmethod
    def of(cls, job: Job, table: str | None) -> "KeptFile | None":
        return cls(job, table or job.source.name) if job.store and data_file(job.source) else None

    def check(self) -> None:
        store = self.job.needed_store()
        publish.check_destination(store.path, self.table, "fail", store.wait, self._is_ours)

    @contextmanager
    def read(self) -> Iterator[None]:
        with self._held:
            if not self.job.resources.scheduler:  # a cluster's worker reads the file for itself
                with self.job.meter.stage("read"):
                    self._surveyed()
            yield

    @contextmanager
    def publishing(self) -> Iterator[sa.Connection]:
        """Write the table, and yield the transaction that makes it appear."""
        from diskcarm.writing.importing import new_table

        store, new = self.job.patient_store(), [new_table(self.table, self._surveyed())]
        with publish.publishing(store.path, new, "fail", store.wait, self._is_ours) as (within, _):
            remember_table(within, self.table, PURPOSE)
            yield within

    def _surveyed(self) -> "Survey":
        from diskcarm.writing.importing import check_room

        if self._survey is None:
            self._survey = self._held.enter_context(cast("FileSource", self.job.source).held())
            check_room(self.job.needed_store().path, [self._survey])
        return self._survey

    def _is_ours(self, connection: sa.Connection, table: str) -> bool:
        if not made_table(connection, table, PURPOSE):
            raise InputError(
                f"cannot import the file as {table!r} into {str(self.job.needed_store().path)!r}, "
                "where that name is not ours to replace; give the database as the source, or "
                "choose another --table or --store"
            )
        return True
