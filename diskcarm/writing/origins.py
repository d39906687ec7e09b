"""Recognising a data file when it comes again."""

import os
from pathlib import Path
from typing import Any


def file_origin(db: Path, file: str | os.PathLike[str], sheet: str | None) -> dict[str, Any]:
    """What `carm_made` notes of a file. The path is relative, so both files can move together."""
    path = Path(file).resolve()
    if not path.is_file():  # a pipe is never the same one again
        return {}
    name, now = os.path.relpath(path, db.resolve().parent), path.stat()
    return {"file": name, "sheet": sheet, "stamp": [now.st_size, now.st_mtime_ns]}


def is_same_file(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two origins name the same file and sheet, even if it was edited in between."""
    return "file" in one and all(one[part] == other.get(part) for part in ("file", "sheet"))
