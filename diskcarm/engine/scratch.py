"""The private SQLite file that holds a run's cases between passes."""

import os
import pickle
import re
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from diskcarm.errors import DiskcarmError
from diskcarm.sqlite.connect import file_uri, open_uri

PREFIX = ".diskcarm-scratch-"
PRAGMAS = (
    "page_size=65536",
    "journal_mode=OFF",
    "synchronous=OFF",
    "secure_delete=OFF",
    "locking_mode=EXCLUSIVE",
    "cache_size=-8192",
)


def default_folder(beside: Path | None) -> Path:
    """The folder `beside`, or else /var/tmp, if it is on a real disk: /tmp may be RAM."""
    for folder in (beside, Path("/var/tmp")):
        if folder and folder.is_dir() and os.access(folder, os.W_OK) and not _is_in_memory(folder):
            return folder
    return Path(tempfile.gettempdir())


def _is_in_memory(folder: Path) -> bool:
    mounts = Path("/proc/self/mountinfo")
    device = folder.stat().st_dev
    mount = rb"^\d+ \d+ %d:%d .* - (tmpfs|ramfs) " % (os.major(device), os.minor(device))
    return mounts.exists() and re.search(mount, mounts.read_bytes(), re.MULTILINE) is not None


def sweep_scratch(folder: Path) -> None:
    """Unlink the files of runs that were killed between making their file and unlinking it."""
    for path in folder.glob(PREFIX + "*"):
        with suppress(OSError):
            path.unlink()


def check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise DiskcarmError(
            f"the disk that holds {str(folder)!r} is too full: scratch needs at least "
            f"{needed / 2**20:,.0f} MB and {free / 2**20:,.0f} MB are free; "
            "free some space, or name another folder with --scratch"
        )


class Scratch:
    """Tables of numbered blocks that any thread may use.

    The file is readable by its owner only, and is unlinked as soon as it is open, so the
    system reclaims it however the process ends.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._tables: set[str] = set()
        with self._using():
            self._open()
        sweep_scratch(folder)

    def _open(self) -> None:
        while True:
            handle, name = tempfile.mkstemp(prefix=PREFIX, dir=self.folder)
            os.close(handle)
            self._path = Path(name).resolve()
            try:
                self._db = open_uri(file_uri(self._path, "rw"), 0)
                break
            except sqlite3.OperationalError:
                if self._path.exists():  # otherwise another run unlinked it first, so try again
                    self._path.unlink()
                    raise
        for pragma in PRAGMAS:
            self._db.execute(f"PRAGMA {pragma}")
        # Never committed, so that a small run stays in the page cache.
        self._db.execute("BEGIN")

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DiskcarmError(
                f"cannot keep scratch data in {str(self.folder)!r} ({reason}); "
                "free some space, or name another folder with --scratch"
            ) from error

    def put(self, table: str, block: int, rows: int, content: Any) -> None:
        data = pickle.dumps(content, protocol=5)
        with self._using():
            if table not in self._tables:
                self._db.execute(f"CREATE TABLE {table} (block INTEGER PRIMARY KEY, rows, data)")
                self._tables.add(table)
            self._db.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (block, rows, data))

    def get(self, table: str, block: int, consume: bool = False) -> Any:
        """One block. Consuming it frees its pages for the next `put`."""
        with self._using():
            query = f"SELECT data FROM {table} WHERE block = ?"
            [(data,)] = self._db.execute(query, (block,)).fetchall()
            if consume:
                self._db.execute(f"DELETE FROM {table} WHERE block = ?", (block,))
        return pickle.loads(data)

    def cursor(self, table: str) -> Iterator[tuple[int, int]]:
        """The number and the rows of each block, in source order."""
        with self._using():
            if table not in self._tables:
                return
            cursor = self._db.execute(f"SELECT block, rows FROM {table} ORDER BY block")
        while True:
            with self._using():
                found = cursor.fetchone()
            if found is None:
                return
            yield found

    def clear(self, table: str) -> None:
        with self._using():
            if table in self._tables:
                self._db.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        with self._lock:
            self._db.close()
        self._path.unlink(missing_ok=True)  # Windows cannot unlink an open file
