"""Opening SQLite files safely, and saying plainly why SQLite refused."""

import sqlite3
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal, TypeVar

import sqlalchemy as sa

from diskcarm.errors import BusyError, DiskcarmError, InputError
from diskcarm.progress import log

Result = TypeVar("Result")
Mode = Literal["ro", "rw", "rwc"]
WAIT = 60.0
"""Seconds to wait for a busy database, unless told otherwise."""

MOMENT, WRITERS_MOMENT = 0.1, 0.5
"""Seconds that SQLite itself waits for a lock. Few, since Ctrl-C has no effect meanwhile."""
PAUSE = 0.11
"""Long enough for another writer to get in, since SQLite retries a lock every 0.1 s."""
QUIET_WAIT = 5.0
"""A longer wait is mentioned in the log."""

FIRST_READ = "SELECT 1 FROM sqlite_master LIMIT 1"
"""A transaction's first read takes its lock and fixes its snapshot."""
STEPS = 100_000
"""SQLite runs this many instructions between two checks for a signal."""
_NO_SIDE_FILES = sqlite3.SQLITE_READONLY_DIRECTORY, sqlite3.SQLITE_CANTOPEN

OWN_PREFIX = "carm_"
"""Every table and view of ours starts with this."""


def file_uri(path: Path, mode: Mode) -> str:
    return f"{path.resolve().as_uri()}?mode={mode}"


def open_uri(uri: str, wait: float) -> sqlite3.Connection:
    """The one call that opens a database file. The caller begins any transaction itself."""
    return sqlite3.connect(
        uri, timeout=wait, isolation_level=None, check_same_thread=False, uri=True
    )


def opening_error(path: Path) -> int | None:
    """SQLite's result code if it cannot read the file right now."""
    try:
        with closing(open_uri(file_uri(path, "ro"), 0)) as db:
            db.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode
    return None


def quote(name: str) -> str:
    """Quote a name in backticks. SQLite would read an unknown one in double quotes as a string."""
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def connect(path: Path, mode: Mode = "ro", wait: float = WAIT) -> Iterator[sa.Connection]:
    """A connection whose transactions cover DDL and reads. Only `rwc` creates the file.

    A transaction waits only as it begins. Signals are answered then, and in long statements.
    """
    if mode != "rwc" and not path.is_file():
        raise InputError(f"no database file {str(path)!r}; check the path")
    moment = min(wait, MOMENT if mode == "ro" else WRITERS_MOMENT)
    with (
        reading_uri(path) if mode == "ro" else nullcontext(file_uri(path, mode)) as uri,
        translating_errors(path),
        closing(open_uri(uri, moment)) as db,
    ):

        def begin(connection: sa.Connection) -> None:
            if mode == "ro":
                db.execute("BEGIN")
                retry_if_busy(path, lambda: db.execute(FIRST_READ).fetchall(), wait)
            else:
                # With a lesser lock, any later statement might have to wait for a reader.
                retry_if_busy(path, lambda: db.execute("BEGIN EXCLUSIVE"), wait, pause=PAUSE)

        engine = sa.create_engine("sqlite://", creator=lambda: db, poolclass=sa.NullPool)
        sa.event.listen(engine, "begin", begin)
        with engine.connect() as connection, _interruptible(db):
            yield connection


@contextmanager
def read_transaction(
    path: Path, wait: float, between: Callable[[], None]
) -> Iterator[sqlite3.Connection]:
    """A plain read-only connection in a transaction. `between` is called while it waits."""
    with reading_uri(path) as uri, translating_errors(path), closing(open_uri(uri, MOMENT)) as db:
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.execute("BEGIN")
        retry_if_busy(path, lambda: db.execute(FIRST_READ).fetchall(), wait, between)
        yield db


@contextmanager
def _interruptible(db: sqlite3.Connection) -> Iterator[None]:
    """Let signal handlers run during a statement, and raise their exceptions afterwards.

    sqlite3 discards what a callback raises. In a plain function the signal would arrive before any
    `try` began, so the callback is a generator, which resumes inside its `try`.
    """
    raised: list[BaseException] = []

    def listen() -> Generator[bool, None, None]:
        while True:
            try:
                yield False
            except GeneratorExit:
                return
            except BaseException as error:
                raised.append(error)
                yield True

    listener = listen()
    next(listener)
    db.set_progress_handler(listener.__next__, STEPS)
    try:
        yield
    finally:
        if raised:
            raise raised[0]


def retry_if_busy(
    path: Path,
    attempt: Callable[[], Result],
    wait: float,
    between: Callable[[], None] = lambda: None,
    pause: float = 0.001,
) -> Result:
    """Try for a lock until the database is no longer busy, or `wait` seconds have passed."""
    start, mentioned = time.monotonic(), False
    while True:
        try:
            with suppress(InputError), translating_errors(path):
                return attempt()
            with translating_errors(path):  # a killed writer's journal may be in the way
                _undo_killed_write(path)
                return attempt()
        except BusyError:
            if (waited := time.monotonic() - start) >= wait:
                raise
        if waited > QUIET_WAIT and not mentioned:
            mentioned = True
            log.info("%r is locked by another program; waiting up to %.0f s", str(path), wait)
        between()
        time.sleep(pause)


@contextmanager
def reading_uri(path: Path) -> Iterator[str]:
    """The URI with which to read the file.

    In WAL mode a reader needs a side file for its locks. If that is absent and the folder is
    read-only, nobody else has the database open: we read without locks, and check afterwards that
    the file has not changed.
    """
    if not path.is_file():
        raise InputError(f"no database file {str(path)!r}; check the path")
    uri, before = file_uri(path, "ro"), path.stat().st_mtime_ns
    if Path(f"{path.resolve()}-wal").exists() or opening_error(path) not in _NO_SIDE_FILES:
        yield uri
        return
    yield f"{uri}&immutable=1"
    if path.stat().st_mtime_ns != before:
        raise BusyError(f"{str(path)!r} changed while it was read; try later")


def _undo_killed_write(path: Path) -> None:
    """Roll back a killed writer's journal, which a read-only connection cannot do."""
    if Path(f"{path.resolve()}-journal").exists():
        with closing(open_uri(file_uri(path, "rw"), MOMENT)) as db:
            db.execute("PRAGMA schema_version")


@contextmanager
def translating_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors about a file into ours."""
    try:
        yield
    except (sqlite3.Error, sa.exc.DBAPIError) as error:
        cause = getattr(error, "orig", error)
        raise failure(getattr(cause, "sqlite_errorcode", 0), str(cause), path) from error


def failure(code: int, message: str, path: Path) -> DiskcarmError:
    """The error for one of SQLite's result codes."""
    name = repr(str(path))
    match code & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return BusyError(f"{name} is locked by another program; try later, or raise --wait")
        case sqlite3.SQLITE_NOTADB:
            return InputError(f"{name} is not a SQLite database; check the path")
        case sqlite3.SQLITE_CORRUPT:
            return InputError(f"{name} is corrupt; restore it, or try sqlite3's .recover")
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return InputError(f"{name} or its folder is read-only; write elsewhere with --store")
        case sqlite3.SQLITE_CANTOPEN:
            return InputError(f"cannot open {name}; check that its folder exists and permits it")
        case sqlite3.SQLITE_FULL:
            return DiskcarmError(f"the disk that holds {name} is full; free some space")
        case sqlite3.SQLITE_IOERR:
            return DiskcarmError(
                f"cannot read or write {name} ({message}); check its disk's free space and quota"
            )
    return DiskcarmError(f"SQLite failed on {name}: {message}")
