"""Files that a job keeps locked while it lives, so later jobs can remove what a killed one left."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

TOKEN_LENGTH = 16


@contextmanager
def locked_file(stem: Path) -> Iterator[Path]:
    """A new, empty file named `stem` plus a token. It is removed at the end, if still there."""
    while True:
        path = stem.with_name(stem.name + secrets.token_hex(TOKEN_LENGTH // 2))
        try:
            with path.open("xb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                # else a sweep removed it before we had the lock
                if os.fstat(file.fileno()).st_nlink:
                    yield path
                    return
        finally:
            if os.path.lexists(path):
                path.unlink(missing_ok=True)


def sweep_locks(stem: Path) -> set[str]:
    """Remove the files of dead jobs, and return the tokens of those still running."""
    found = stem.parent.glob(escape(stem.name) + "[0-9a-f]" * TOKEN_LENGTH)
    return {path.name[-TOKEN_LENGTH:] for path in found if _is_held(path)}


def _is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return False
