"""What the rest of diskcarm asks of anything that holds rows."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from diskcarm.options.settings import Settings
from diskcarm.values.cells import Block
from diskcarm.values.conventions import Hints

ROW_ID = "\0row"
"""Names a column that any source can give: the rowid, or else the row's number from 1."""


class Source(Protocol):
    """Rows that can be scanned. It holds no lock between scans."""

    @property
    def name(self) -> str:
        """What a model of it is called by default: the table's name or the file's stem."""

    @property
    def description(self) -> str:
        """For messages, such as "table 'orders'". It never holds a password."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Distinct names, in the source's order."""

    @property
    def key(self) -> tuple[str, ...]:
        """The columns of the declared primary key."""

    def estimate_rows(self) -> int | None:
        """A quick guess, for progress bars and the check of free disk."""

    def scan(
        self, columns: Sequence[str], block_rows: int, threads: int
    ) -> AbstractContextManager[list[Iterator[Block]]]:
        """One snapshot, as up to `threads` consecutive parts that may be read side by side.

        A block has from 1 to `block_rows` rows, fewer where its text is bulky. A column may be
        asked for twice. Leaving the context interrupts any reader still at work, waits for it to
        let go, and releases the source.
        """


def hints_of(source: Source, settings: Settings) -> Hints:
    """What decides how a source's cells are read, besides the cells."""
    options = settings.na, settings.decimal, settings.date_order
    return Hints(source.description, *options, getattr(source, "delimiter", None))
