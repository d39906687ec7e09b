"""Several sources read as one table."""

import re
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import accumulate, groupby
from pathlib import Path

from diskcarm.errors import InputError, absent_names, find_names, listed
from diskcarm.sources.base import ROW_ID, OpenScan, Source
from diskcarm.sources.scanning import Blocks, Part, hand_out, raise_if_stopped


class Shards(Source):
    """Each shard is a snapshot of its own, and numbers its own rows."""

    def __init__(self, sources: Sequence[Source]) -> None:
        if not sources:
            raise InputError("the list of files is empty; give at least one")
        self._shards = tuple(sources)
        first = self._shards[0]
        for other in self._shards[1:]:
            _check_columns(first, other)
        self.name = _shared_name({source.name for source in sources})
        self.description = f"{first.label} and {len(sources) - 1:,} more"
        self.columns = first.columns
        self.categorical = first.categorical
        self.delimiter = first.delimiter
        self.missing_words = tuple(
            word for word in first.missing_words if all(word in it.missing_words for it in sources)
        )
        self.key = first.key if all(source.key == first.key for source in sources) else ()

    @property
    def shards(self) -> tuple[Source, ...]:
        return self._shards

    def last_key(self, rows_read: int) -> None:
        return None

    def row_number_error(self) -> InputError | None:
        # data files share one run of row numbers
        if all(shard.is_data_file for shard in self._shards):
            return None
        return InputError(
            f"the rowids of {self.description} repeat in each file;"
            " name the columns that identify a row with --key"
        )

    def filtered(self, condition: str) -> Source:
        return Shards([shard.filtered(condition) for shard in self._shards])

    def default_store(self) -> Path:
        """NAME.db, or NAME.sqlite if a pattern such as *.db would take that for another shard."""
        paths = (shard.path.absolute() for shard in self._shards if shard.path)
        crowded = any(path.parent == Path.cwd() and path.suffix == ".db" for path in paths)
        return Path(Path(self.name).name + (".sqlite" if crowded else ".db"))

    def estimate_rows(self) -> int | None:
        guesses = [source.estimate_rows() for source in self._shards]
        known = [rows for rows in guesses if rows is not None]
        return sum(known) * len(guesses) // len(known) if known else None

    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> OpenScan:
        relays = [_Relay(run) for run in deal(self._shards, threads)]
        parts = [Part(relay.blocks(columns, block_rows), relay.release) for relay in relays]
        return hand_out(parts)


class _Relay:
    """Scans sources in turn, with one open at a time."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources, self._open = sources, ExitStack()
        self._changing = threading.Lock()

    def blocks(self, columns: Sequence[str], block_rows: int) -> Blocks:
        for source in self._sources:
            spelling = find_names(columns, [*source.columns, ROW_ID], source.label)
            own = [spelling[name] for name in columns]
            with self._changing:
                parts = self._open.enter_context(source.scan(own, block_rows, 1))
            try:
                for part in parts:
                    yield from part
            finally:
                self.release()
            raise_if_stopped()

    def release(self) -> None:
        with self._changing:
            self._open.close()


def deal(sources: Sequence[Source], hands: int) -> list[list[Source]]:
    """Split the sources into up to `hands` consecutive runs with about equal numbers of rows."""
    sizes = [source.estimate_rows() or 1 for source in sources]
    total = sum(sizes)
    hand_of = [
        (2 * end - size) * hands // (2 * total)
        for size, end in zip(sizes, accumulate(sizes), strict=True)
    ]
    runs = groupby(range(len(sources)), hand_of.__getitem__)
    return [[sources[place] for place in run] for _, run in runs]


def _shared_name(names: set[str]) -> str:
    """`orders` for orders-01 and orders-02."""
    stems = names if len(names) == 1 else {re.sub(r"[-_. ]*[0-9].*", "", name) for name in names}
    return min(stems) if len(stems) == 1 and min(stems) else "shards"


def _check_columns(first: Source, other: Source) -> None:
    for has, lacks in (first, other), (other, first):
        if missing := absent_names(has.columns, lacks.columns):
            raise InputError(
                f"{lacks.label} has no column {listed(missing)}, as {has.label} has;"
                " give files with the same columns"
            )
