"""A data file that `fit` or `mine` learns from, and keeps as a table beside the model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast

import sqlalchemy as sa

from diskcarm.errors import InputError, listed
from diskcarm.progress import Meter
from diskcarm.sources.base import Source
from diskcarm.sqlite import publish, tables
from diskcarm.sqlite.ownership import Made, file_origin, is_same_file, mark, note_missing_words
from diskcarm.sqlite.tables import Existing
from diskcarm.writing.moved_rows import drop_stale_predictions

if TYPE_CHECKING:
    from diskcarm.sources.files.file_source import FileSource
    from diskcarm.sources.files.survey import Survey


class KeptFile:
    """The file is read once, so the model and the table are of the same bytes.

    The table is written last, so a refusal writes nothing.
    """

    def __init__(self, source: Source, db: Path, table: str) -> None:
        self._source, self._db, self.table = cast("FileSource", source), db, table
        self._origin = file_origin(db, self._source.path, source.sheet)
        self._survey: Survey | None = None
        self._held = ExitStack()

    def old_table(self, wait: float) -> Existing | None:
        return publish.existing_table(self._db, self.table, wait)

    def check(self, wait: float) -> None:
        self._check(self.old_table(wait))

    @contextmanager
    def holding(self, meter: Meter | None) -> Iterator[None]:
        """Hold the file's rows meanwhile. With a `meter` they are read now, else when needed."""
        with self._held:
            if meter:
                with meter.stage("read"):
                    self._read()
            yield

    @contextmanager
    def publishing(self, wait: float) -> Iterator[sa.Connection]:
        """Write the table, and yield the transaction that makes it appear."""
        from diskcarm.writing.imported import new_table

        new = new_table(self.table, self._read(), self._publish)
        with publish.publishing(self._db, [new], wait) as within:
            yield within

    def _publish(self, connection: sa.Connection, hidden: str, old: Existing | None) -> None:
        self._check(old)
        untracked = old and old.made and old.made.changed is None
        if old and untracked and tables.loses_rows(connection, hidden, old):
            raise self._refusal("is from an earlier release, and has rows that the file lacks")
        drop_stale_predictions(connection, hidden, self.table, old, self._origin)
        tables.swap(connection, hidden, self.table)
        mark(connection, self.table, Made("import", False, self._origin))
        note_missing_words(connection, self.table, self._source.reading.na)

    def _read(self) -> "Survey":
        from diskcarm.writing.imported import check_room

        if self._survey is None:
            self._survey = self._held.enter_context(self._source.read_whole())
            check_room(self._db, [self._survey])
        return self._survey

    def _check(self, old: Existing | None) -> None:
        if old is None:
            return
        if old.made is None or old.made.purpose != "import":
            raise self._refusal("is not ours to replace")
        if old.made.changed:
            raise self._refusal("has been changed since it was imported")
        then = old.made.origin
        if not old.has_columns(self._source.columns) and not is_same_file(then, self._origin):
            file = repr(then["file"]) if "file" in then else "another file"
            raise self._refusal(f"holds {file}, with the columns {listed(old.columns, 5)}")

    def _refusal(self, why: str) -> InputError:
        return InputError(
            f"table {self.table!r} of {str(self._db)!r} {why}, and importing"
            f" {self._source.description} would lose it; give the database as the source,"
            " choose another --table or --store, or drop the table"
        )
