"""Paths as users type them, and files' names as text."""

import os
import re
from pathlib import Path

from diskcarm.errors import refuse_password

PathLike = str | os.PathLike[str]

_RAW_BYTE = re.compile("[\udc80-\udcff]")


def user_path(given: PathLike, what: str) -> Path:
    """As in a shell, `~name` stays as it is where there is no such user."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for an unknown user)
    if not os.path.lexists(path):
        refuse_password(what, given)
    return path


def as_text(name: str) -> str:
    """A file's name as SQLite can store it. Bytes that are not UTF-8 are taken for Latin-1."""
    return _RAW_BYTE.sub(lambda found: chr(ord(found[0]) - 0xDC00), name)


def same_file(one: PathLike, other: PathLike | int) -> bool:
    """Whether both exist and are one file, under any spelling or link. `other` may be open."""
    try:
        first = os.stat(os.path.expanduser(one))  # noqa: PTH111, PTH116 (Path's may raise)
        return os.path.samestat(first, os.stat(other))  # noqa: PTH116
    except (OSError, ValueError):
        return False
