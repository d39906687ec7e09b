"""Opening a source from what the user gives: a path, a pattern, a URL or a frame."""

import difflib
import glob
import os
import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import sqlalchemy as sa

from diskcarm.errors import InputError
from diskcarm.options.settings import FileSettings
from diskcarm.paths import user_path
from diskcarm.sources.base import Source
from diskcarm.sources.files.names import STDIN, is_data_file, is_parquet_folder
from diskcarm.sources.frames import frame_source
from diskcarm.sources.shards import Shards
from diskcarm.sources.sqlalchemy import DatabaseSource, parse_url
from diskcarm.sources.sqlite.sqlite_source import SqliteSource
from diskcarm.sqlite.connect import WAIT, opening_error

_URL = re.compile(r"[A-Za-z][\w+]+://")
_COMPANIONS = ("-wal", "-shm", "-journal")
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SMALLEST_PAGE = 512


def open_source(
    source: Any,
    *,
    table: str | None = None,
    query: str | None = None,
    wait: float = WAIT,
    reading: FileSettings | None = None,
    scratch: Path | None = None,
) -> Source:
    """Take a path or pattern, a list of them, a database URL or engine, a frame, or a source."""
    if isinstance(source, sa.Engine | sa.URL) or is_url(source):
        path = sqlite_file(source)
        if path is None:
            return DatabaseSource(source, table, query, wait)
        return SqliteSource(_existing(path), table, query, wait)
    named = source if isinstance(source, list | tuple) else [source]
    if named and all(isinstance(name, str | os.PathLike) for name in named):
        paths = [path for name in named for path in expand(name)]
        shards = [_open_file(path, table, query, wait, reading, scratch) for path in paths]
        return shards[0] if len(shards) == 1 else Shards(shards)
    _refuse_query(query, "a data frame")
    return source if isinstance(source, Source) else frame_source(source)


def database_path(db: Any) -> Path | None:
    """The file that a path, or a SQLite URL or engine, names."""
    if isinstance(db, sa.Engine | sa.URL) or is_url(db):
        return sqlite_file(db)
    return user_path(db, "the database") if isinstance(db, str | os.PathLike) else None


def is_exported(db: Any) -> bool:
    """Whether it names a model's JSON file, which may stand for a store."""
    path = database_path(db)
    return path is not None and path.suffix.lower() == ".json" and not is_database(path)


def is_url(source: Any) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def sqlite_file(database: str | sa.URL | sa.Engine) -> Path | None:
    """The file behind a URL or engine, if it is one of SQLite's."""
    url = database.url if isinstance(database, sa.Engine) else parse_url(database)
    name = url.database or ""
    if url.drivername not in ("sqlite", "sqlite+pysqlite") or url.query.get("mode") == "memory":
        return None
    if name.startswith("file:") and "uri" in url.query:
        name = url2pathname(urlsplit(name).path)
    return None if name in ("", ":memory:") else Path(name)


def expand(name: str | os.PathLike[str]) -> list[Path]:
    """The file of this name, or else the files that it matches as a pattern, in order of name."""
    if is_url(name):
        raise InputError("a database URL cannot be one of several sources; give it alone")
    path = user_path(name, "the source")
    if str(name) == STDIN:
        return [path]
    if not re.search(r"[*?[]", str(path)) or os.path.lexists(path):
        return [_existing(path)]
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    found = [each for each in matches if each.is_file() and not each.name.endswith(_COMPANIONS)]
    if not found:
        raise InputError(f"no file matches {str(name)!r}; check the pattern")
    return found


def is_database(path: Path) -> bool:
    """Ask SQLite. Opening and closing the file ourselves would drop this process's locks on it."""
    size = path.stat().st_size if path.is_file() else 0
    is_whole_pages = size > 0 and size % _SMALLEST_PAGE == 0
    return is_whole_pages and opening_error(path) != sqlite3.SQLITE_NOTADB


def _open_file(
    path: Path,
    table: str | None,
    query: str | None,
    wait: float,
    reading: FileSettings | None,
    scratch: Path | None,
) -> Source:
    reading = reading or FileSettings.of()
    if str(path) != STDIN and path.is_file():
        is_data = is_data_file(path) or reading.format or reading.delimiter
        if is_database(path) or (not is_data and path.suffix.lower() in _DATABASE_SUFFIXES):
            return SqliteSource(path, table, query, wait)
        if not is_data:
            raise InputError(
                f"{str(path)!r} is not a SQLite database; if it is a data file, give its --format"
            )
    _refuse_query(query, repr(str(path)))
    from diskcarm.sources.files.file_source import FileSource

    return FileSource(path, reading, scratch)


def _refuse_query(query: str | None, what: str) -> None:
    if query is not None:
        raise InputError(f"--query needs a database, which {what} is not; import it first")


def _existing(path: Path) -> Path:
    try:
        if path.is_dir() and not is_parquet_folder(path):
            example = str(path / "*.db")
            raise InputError(
                f"{str(path)!r} is a folder; give a file, or a pattern such as {example!r}"
            )
        if path.exists():
            return path
    except OSError as error:
        raise InputError(f"cannot open {str(path)!r}: {error.strerror}; check the path") from error
    near: list[str] = []
    with suppress(OSError):
        near = difflib.get_close_matches(path.name, [it.name for it in path.parent.iterdir()], 1)
    way_out = f"did you mean {str(path.with_name(near[0]))!r}?" if near else "check the path"
    raise InputError(f"no file {str(path)!r}; {way_out}")
