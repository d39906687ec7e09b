"""Writing an output file atomically: readers see the old file or the whole new one."""

import bz2
import gzip
import lzma
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from diskcarm.errors import InputError
from diskcarm.export.text import printable_lines
from diskcarm.paths import PathLike, user_path
from diskcarm.sources.locate import is_database
from diskcarm.sqlite.locks import locked_file, sweep_locks

ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def check_output(out: PathLike) -> Path:
    """Refuse a path that cannot or must not be written, before any work is done."""
    given, name = user_path(out, "--out"), repr(str(out))
    if _is_stream(given):
        return given
    path = given.resolve()
    if path.is_dir():
        raise InputError(f"--out {name} is a folder; name a file")
    if not os.access(path.parent, os.W_OK | os.X_OK) or not path.parent.is_dir():
        raise InputError(f"cannot write --out {name}; check that its folder exists and permits it")
    stem, _, ending = path.name.rpartition("-")
    is_journal = stem and ending in ("wal", "shm", "journal") and is_database(path.with_name(stem))
    if is_journal or is_database(path):
        raise InputError(f"--out {name} would overwrite a SQLite database; name another file")
    # A rename would replace even a read-only file, and `os.access` always says yes to root.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & ANY_WRITER):
        raise InputError(f"--out {name} is read-only; name another file, or make it writable")
    if given.suffix.lower() == ".zip":
        raise InputError(f"cannot write --out {name} as a zip archive; end it in .gz instead")
    return path


def _is_stream(path: Path) -> bool:
    """Streams are appended to, never replaced: standard output may be redirected to a log."""
    return path.is_char_device() or path.is_fifo() or str(path) in ("/dev/stdout", "/dev/stderr")


def write_text(out: PathLike, parts: Iterable[str]) -> None:
    with whole_file(out) as file:
        is_terminal = file.isatty()
        for text in parts:
            file.write((printable_lines(text) if is_terminal else text).encode())


def ending_a_line(parts: Iterable[str]) -> Iterator[str]:
    text = ""
    for text in parts:
        yield text
    if not text.endswith("\n"):
        yield "\n"


@contextmanager
def whole_file(out: PathLike) -> Iterator[IO[bytes]]:
    """A temporary file that replaces `out` on success. It is compressed if the suffix says so."""
    path = check_output(out)
    if _is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    stem = path.with_name(".diskcarm-partial-")
    sweep_locks(stem)
    try:
        with locked_file(stem) as partial:
            with partial.open("wb") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                # Hand out a duplicate, since Arrow closes its file before we can sync it.
                with (
                    os.fdopen(os.dup(file.fileno()), "wb") as copy,
                    _compressor(out, copy) as packed,
                ):
                    yield packed
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(out)) from error


def _compressor(out: PathLike, file: IO[bytes]) -> AbstractContextManager[Any]:
    match Path(out).suffix.lower():
        case ".gz":
            return gzip.GzipFile("", "wb", compresslevel=6, fileobj=file)
        case ".bz2":
            return bz2.open(file, "wb")
        case ".xz":
            return lzma.open(file, "wb")
        case ".zst":
            import pyarrow as pa

            return closing(pa.CompressedOutputStream(file, "zstd"))
    return nullcontext(file)
