"""The files that `--out` must not overwrite: what the job reads, and the model's data."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from diskcarm.errors import DiskcarmError, InputError, absent_names
from diskcarm.export.output_file import check_output
from diskcarm.model import Model
from diskcarm.paths import PathLike, same_file
from diskcarm.sources.files.names import STDIN, is_data_file
from diskcarm.sources.locate import database_path, expand, is_database, open_source
from diskcarm.sqlite.connect import MOMENT, connect
from diskcarm.sqlite.ownership import registered

MODEL_START = b'{\n  "format": "diskcarm'
OUR_STARTS = b"case_id,predicted,", b'[\n{"case_id"', b'{"case_id"', MODEL_START
"""How our predictions and models start. Such a file is not training data."""


def check_not_an_input(out: PathLike, model: Model, *inputs: Any) -> None:
    """Refuse to overwrite the job's `inputs` (its source and store) or a model's training data."""
    path, name = check_output(out), repr(str(out))
    if not path.is_file():
        return
    read = [file for given in inputs for file in _files(given)]
    if any(same_file(path, 0 if str(file) == STDIN else file) for file in read):
        raise InputError(f"--out {name} would overwrite an input; name another file")
    imported = (file for db in read if is_database(db) for file in _imported_into(db))
    if any(same_file(path, file) for file in imported) or _holds_rows_for(model, path):
        raise InputError(f"--out {name} would overwrite a model's data; name another file")


def check_not_a_model(out: PathLike) -> None:
    """Refuse to write predictions over any JSON model, since it may be the one in use."""
    if (path := check_output(out)).is_file():
        with suppress(OSError), path.open("rb") as file:
            if file.read(len(MODEL_START)) == MODEL_START:
                raise InputError(f"--out {str(out)!r} would overwrite a model; name another file")


def _files(given: Any) -> Iterator[Path]:
    for part in given if isinstance(given, list | tuple) else [given]:
        if (path := database_path(part)) is None:  # a list of rows, not of paths
            return
        with suppress(InputError):  # a store need not exist yet
            yield from expand(path)


def _imported_into(db: Path) -> list[Path]:
    """The files that were imported into the database. Tables of predictions have a `key`."""
    with suppress(DiskcarmError), connect(db, "ro", MOMENT) as connection:
        origins = registered(connection, "table").values()
        imported = (origin for origin in origins if "file" in origin and "key" not in origin)
        return [db.resolve().parent / origin["file"] for origin in imported]
    return []


def _holds_rows_for(model: Model, path: Path) -> bool:
    """Whether the file has the model's columns, and so may be its training data.

    The register of imports misses a file that was moved, or imported with another tool.
    """
    if not is_data_file(path):
        return False
    with suppress(DiskcarmError, OSError):
        with path.open("rb") as file:
            if file.read(64).startswith(OUR_STARTS):
                return False
        columns = open_source(path).columns
        absent = absent_names(model.inputs or [model.target], columns)
        return columns[:2] != ("case_id", "predicted") and not absent
    return False
