"""SQLite's C interface, for compiled loops that step through rows without the GIL.

The functions come from the library behind Python's `sqlite3`: a second copy of SQLite in the
process would drop the first one's file locks. Pointers are passed around as integers.
"""

import _sqlite3
import ctypes
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import types

from diskcarm.errors import DiskcarmError
from diskcarm.sqlite.connect import failure

ROW, DONE = sqlite3.SQLITE_ROW, sqlite3.SQLITE_DONE
_READ_WRITE_CREATE, _URI, _NO_MUTEX = 0x6, 0x40, 0x8000

_POINTER, _INT, _TEXT = ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "open_v2": (_INT, _TEXT, _POINTER, _INT, _TEXT),
    "close_v2": (_INT, _POINTER),
    "busy_timeout": (_INT, _POINTER, _INT),
    "limit": (_INT, _POINTER, _INT, _INT),
    "interrupt": (None, _POINTER),
    "errmsg": (_TEXT, _POINTER),
    "prepare_v2": (_INT, _POINTER, _TEXT, _INT, _POINTER, _POINTER),
    "step": (_INT, _POINTER),
    "finalize": (_INT, _POINTER),
    "column_count": (_INT, _POINTER),
    "column_int64": (ctypes.c_int64, _POINTER, _INT),
}


def _library() -> Any:
    try:
        library = ctypes.CDLL(getattr(_sqlite3, "__file__", None))
        for name, (result, *arguments) in _PROTOTYPES.items():
            function = getattr(library, f"sqlite3_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError, TypeError):
        return None
    return library


LIBRARY = _library()
"""None if this build of Python does not export SQLite's functions."""


def external(name: str, signature: Any) -> Any:
    """A function `sqlite3_<name>` that kernels can call, when it is a global of their module.

    Machine code refers to it by name, not by address, so numba's cache stays valid.
    """
    symbol = f"diskcarm_sqlite3_{name}"
    if LIBRARY is not None:
        address = ctypes.cast(getattr(LIBRARY, f"sqlite3_{name}"), _POINTER).value
        binding.add_symbol(symbol, address)
    return types.ExternalFunction(symbol, signature)


class Connection:
    """A connection without a mutex: one thread at a time may use it, and any may `interrupt`."""

    def __init__(self, path: Path, uri: str, wait: float) -> None:
        self.path, self.handle = path, _POINTER()
        flags = _READ_WRITE_CREATE | _URI | _NO_MUTEX  # the URI's mode narrows these
        if code := LIBRARY.sqlite3_open_v2(uri.encode(), ctypes.byref(self.handle), flags, None):
            error = self.error(code)
            self.close()
            raise error
        LIBRARY.sqlite3_busy_timeout(self.handle, int(wait * 1000))

    def limit(self, which: int, value: int = -1) -> int:
        """Read one of SQLite's limits, and set it if a value is given."""
        return int(LIBRARY.sqlite3_limit(self.handle, which, value))

    def message(self) -> str:
        """SQLite's message for the call that has just failed."""
        return str(LIBRARY.sqlite3_errmsg(self.handle), "utf-8", "replace")

    def error(self, code: int) -> DiskcarmError:
        """What to raise for the result code of the call that has just failed."""
        return failure(code, self.message(), self.path)

    @contextmanager
    def prepare(self, sql: str) -> Iterator[int]:
        """The address of the first statement in `sql`."""
        statement = _POINTER()
        place = ctypes.byref(statement)
        if code := LIBRARY.sqlite3_prepare_v2(self.handle, sql.encode(), -1, place, None):
            raise self.error(code)
        try:
            yield statement.value or 0
        finally:
            LIBRARY.sqlite3_finalize(statement)

    def execute(self, sql: str) -> int | None:
        """Run one statement up to its first row, and give that row's first cell as an integer."""
        with self.prepare(sql) as statement:
            code = LIBRARY.sqlite3_step(statement)
            if code not in (ROW, DONE):
                raise self.error(code)
            return int(LIBRARY.sqlite3_column_int64(statement, 0)) if code == ROW else None

    def interrupt(self) -> None:
        """Make the step that is running now fail. It must not race with `close`."""
        LIBRARY.sqlite3_interrupt(self.handle)

    def close(self) -> None:
        """Roll back any transaction and release the file."""
        LIBRARY.sqlite3_close_v2(self.handle)
        self.handle = _POINTER()
