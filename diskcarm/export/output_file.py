"""Writing a file so that readers see the old one or the new one, whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from diskcarm.errors import InputError
from diskcarm.sources.locate import is_database
from diskcarm.sqlite.locks import claimed, sweep_claims


def check_output(out: str | os.PathLike[str]) -> Path:
    """Refuse now a place that cannot or must not be written."""
    given, name = Path(out).expanduser(), repr(str(out))
    if given.is_char_device() or given.is_fifo():
        return given
    path = given.resolve()
    if path.is_dir():
        raise InputError(f"--out {name} is a folder; name a file")
    if not os.access(path.parent, os.W_OK | os.X_OK) or not path.parent.is_dir():
        raise InputError(f"cannot write --out {name}; check that its folder exists and permits it")
    stem, _, companion = path.name.rpartition("-")
    beside = stem and companion in ("wal", "shm", "journal") and is_database(path.with_name(stem))
    if beside or is_database(path):
        raise InputError(f"--out {name} would overwrite a SQLite database; name another file")
    return path


@contextmanager
def whole_file(out: str | os.PathLike[str]) -> Iterator[TextIO]:
    path = check_output(out)
    if path.exists() and not path.is_file():  # such as /dev/stdout, which has no old state
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    stem = path.with_name(".diskcarm-partial-")
    sweep_claims(stem)
    try:
        with claimed(stem) as partial:
            with partial.open("w", encoding="utf-8", newline="") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(out)) from error
