"""What a source of rows can do. Each kind overrides what it does better than the default."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from diskcarm.errors import InputError, find_name, listed
from diskcarm.options.settings import CellSettings
from diskcarm.values import Cell
from diskcarm.values.cells import Block
from diskcarm.values.conventions import Hints
from diskcarm.values.inference import Inferred

ROW_ID = "\0row"
"""The name of an extra column that any source can give: the rowid, or the row's number from 1."""

Parts = list[Iterator[Block]]
OpenScan = AbstractContextManager[Parts]


class Source(ABC):
    """Rows that can be scanned. It holds no lock between scans."""

    name: str
    """What a model of it is called by default: the table's name or the file's stem."""
    description: str
    """For messages, such as "table 'orders'". It never holds a password."""
    columns: tuple[str, ...]
    """Distinct names, in the source's order."""
    key: tuple[str, ...] = ()
    """The columns of the primary key."""
    table: str | None = None
    query: str | None = None
    """A database's rows are those of a `table` or of a `query`."""
    path: Path | None = None
    """The SQLite file or the data file."""
    is_data_file = is_sqlite = False
    sheet: str | None = None
    """The sheet of a workbook, if the user chose one."""
    has_rowid = False
    lacks_rowid = False
    """It is in SQLite but has no rowid: a view, a query or a table WITHOUT ROWID."""
    categorical: tuple[str, ...] = ()
    """Columns declared to be categories, even if they look like numbers."""
    delimiter: str | None = None
    """A data file's delimiter, or blank if it has none. None for other sources."""
    missing_words: tuple[str, ...] = ()
    """The `--na` with which the table was imported."""

    @abstractmethod
    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> OpenScan:
        """One snapshot, as up to `threads` consecutive parts that may be read side by side.

        A block has from 1 to `block_rows` rows, fewer where its text is bulky. A column may be
        asked for twice. Leaving the context interrupts any reader still at work, waits for it to
        let go, and releases the source.
        """

    @abstractmethod
    def estimate_rows(self) -> int | None:
        """A quick guess, for progress bars and the check of free disk."""

    @property
    def shards(self) -> tuple["Source", ...]:
        return (self,)

    @property
    def label(self) -> str:
        """What a message calls it among other shards."""
        return self.description if self.path is None else repr(str(self.path))

    @property
    def imported(self) -> Mapping[str, Inferred]:
        """How each column was read, if a scan gives cells that an import has already converted."""
        return {}

    def hints(self, settings: CellSettings) -> Hints:
        """The options and facts that decide how its cells are read."""
        na = tuple(dict.fromkeys((*settings.na, *self.missing_words)))
        return Hints(self.description, na, settings.decimal, settings.date_order, self.delimiter)

    def find_column(self, name: str) -> str:
        return find_name(name, self.columns, "column", self.description)

    def is_boolean(self, column: str) -> bool:
        """Whether the column holds Python's True and False, which are read as 1 and 0."""
        return False

    def with_key(self, names: str | Sequence[str]) -> Self:
        """Let these columns stand for the primary key that a file, a view or a query lacks."""
        key = tuple(map(self.find_column, (names,) if isinstance(names, str) else names))
        if self.key not in ((), key):
            raise InputError(
                f"{self.description} has the primary key {listed(self.key)}; leave --key out"
            )
        keyed = copy.copy(self)
        keyed.key = key
        return keyed

    def last_key(self, rows_read: int) -> int | None:
        """The highest key now, if the key is one integer. Without a key, the last row's number."""
        return None if self.key else rows_read

    def row_number_error(self) -> InputError | None:
        """The error to raise if ROW_ID cannot identify a row. In a file or a frame it can."""
        return None

    def filtered(self, condition: str) -> "Source":
        """The rows that meet a condition in SQL, with the keys that they have in the whole."""
        raise InputError(
            f"--where needs a database, which {self.description} is not; import it first"
        )

    def look_up(
        self, columns: Sequence[str], key: Mapping[str, Cell], most: int
    ) -> list[tuple[Cell, ...]] | None:
        """Up to `most` rows that have the key, or None if it takes a scan to find them."""
        return None

    def tables_read(self) -> set[str]:
        """The names of the tables that it reads, also through views and subqueries if known."""
        return {self.name}

    def tables_read_by(self, table: str | None, query: str | None) -> set[str]:
        """`tables_read` for another table or query of the same database."""
        return {table} if table else set()

    def default_store(self) -> Path | None:
        """Where its models go, unless the user names a store."""
        return None

    def portable(self) -> "Source":
        """The source as another machine can open it, whatever its working folder."""
        if self.path is None or not self.path.is_file():
            raise InputError(
                f"the workers of --scheduler cannot read {self.description} from this process;"
                " give files that they all can open, or a database URL"
            )
        moved = copy.copy(self)
        moved.path = self.path.absolute()
        return moved


def no_key_error(source: Source, more: str = "") -> InputError:
    """The error for database rows without a key. Their order is not fixed, so numbers won't do."""
    return InputError(
        f"{source.description} has no key, and a case_id that counts its rows from 1 would join"
        f" to the wrong ones; name the columns that identify a row with --key{more}"
    )
