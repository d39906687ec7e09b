"""Comparing paths."""

import os


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str] | int) -> bool:
    """Whether both exist and are one file, under any spelling or link. `other` may be open."""
    try:
        first = os.stat(os.path.expanduser(one))  # noqa: PTH111, PTH116 (Path's may raise)
        return os.path.samestat(first, os.stat(other))  # noqa: PTH116
    except (OSError, ValueError):
        return False
