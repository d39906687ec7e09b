"""Importing data files into tables of a SQLite database."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from diskcarm.errors import InputError, absent_names, find_name, listed
from diskcarm.options.settings import FileSettings
from diskcarm.progress import Meter, rows_bar
from diskcarm.sources.files.names import file_stem
from diskcarm.sources.files.readers import open_table
from diskcarm.sources.files.survey import Survey, categorical_columns, survey_files
from diskcarm.sqlite import tables
from diskcarm.sqlite.connect import WAIT, failure
from diskcarm.sqlite.ownership import file_origin, note_missing_words
from diskcarm.sqlite.publish import NewTable, Publish, existing_table, publishing
from diskcarm.sqlite.tables import Existing, affinity
from diskcarm.values.cells import Block
from diskcarm.values.shapes import Shape
from diskcarm.writing.moved_rows import drop_stale_predictions

IfExists = Literal["fail", "replace", "append"]


@dataclass(frozen=True)
class Imported:
    table: str
    rows: int
    """Rows written, not counting those that the table already had."""
    columns: tuple[tuple[str, str], ...]
    """Names and declared types."""
    notes: tuple[str, ...]
    """What was decided about the files, for the user to check."""
    categorical: tuple[str, ...]
    """Columns that the file or the user declares to be categories, though they may hold digits."""


def import_files(
    db: str | Path,
    files: Sequence[str | Path],
    *,
    table: str | None = None,
    if_exists: IfExists = "fail",
    reading: FileSettings = FileSettings.of(),  # noqa: B008  (it is frozen)
    wait: float = WAIT,
    scratch: Path | None = None,
    meter: Meter | None = None,
) -> list[Imported]:
    """Import all the files into `table`, or else each into a table named after it.

    Every file is read to its end before the database is written, and all tables appear at once.
    """
    db, meter = Path(db), meter or Meter()
    groups = _by_table(files, table)
    existing = {name: _check_free(db, existing_table(db, name, wait), if_exists) for name in groups}
    with ExitStack() as stack:
        surveys, imported, new = [], [], []
        for name, paths in groups.items():
            opened = [open_table(path, reading, scratch) for path in paths]
            old = _definition_to_keep(existing[name], opened[0].names, if_exists)
            kinds = _affinities(opened[0].names, old, if_exists)
            as_text = [column for column, kind in kinds.items() if kind == "TEXT"]
            file = file_origin(db, paths[0], reading.sheet)
            with meter.stage("read"):
                survey = stack.enter_context(survey_files(opened, reading, scratch, as_text))
            _refuse_losses(survey, kinds, name, if_exists)
            surveys.append(survey)
            imported.append(_summary(name, survey, old))
            new.append(new_table(name, survey, _publisher(db, name, if_exists, file, reading.na)))
        check_room(db, surveys)
        with meter.stage("import"), publishing(db, new, meter.patience(wait)):
            return imported


def new_table(name: str, survey: Survey, publish: Publish) -> NewTable:
    return NewTable(name, _columns(survey), _blocks(name, survey), publish)


def _check_free(db: Path, old: Existing | None, if_exists: IfExists) -> Existing | None:
    if old and if_exists == "fail":
        raise InputError(
            f"table {old.name!r} already exists in {str(db)!r}; give --replace or --append,"
            " or another name"
        )
    return old


def _definition_to_keep(
    old: Existing | None, names: Iterable[str], if_exists: IfExists
) -> Existing | None:
    """The old table, if its definition must stay: under --append, or if a user wrote it."""
    if old is None or if_exists == "append":
        return old
    if old.made and not old.made.changed and old.made.purpose == "predict":
        return None
    is_chosen = old.has_constraints or (old.has_columns(names) and not old.is_as_imported)
    return old if is_chosen else None


def _publisher(
    db: Path, table: str, if_exists: IfExists, origin: dict[str, Any], na: Sequence[str]
) -> Publish:
    def publish(connection: sa.Connection, hidden: str, old: Existing | None) -> None:
        _check_free(db, old, if_exists)
        kept = _definition_to_keep(old, tables.columns_of(connection, hidden), if_exists)
        if kept and if_exists == "append":
            tables.append(connection, hidden, kept)
            return
        drop_stale_predictions(connection, hidden, table, old, origin)
        if kept:
            tables.refill(connection, hidden, kept)
        else:
            tables.swap(connection, hidden, table)
        note_missing_words(connection, table, na)

    return publish


def check_room(db: Path, surveys: Sequence[Survey]) -> None:
    """Raise if the disk lacks a byte for each cell, even if the whole database could be reused."""
    needed = sum(survey.rows * (len(survey.names) + 5) for survey in surveys)
    reusable = db.stat().st_size if db.exists() else 0
    if needed > shutil.disk_usage(db.resolve().parent).free + reusable:
        raise failure(sqlite3.SQLITE_FULL, "", db)


def _columns(survey: Survey) -> tuple[tuple[str, str], ...]:
    return tuple(zip(survey.names, (kind.declared for kind in survey.types), strict=True))


def _by_table(files: Sequence[str | Path], table: str | None) -> dict[str, list[str | Path]]:
    if not files:
        raise InputError("there is no file to import; name one, or - for standard input")
    if table is not None:
        return {table: list(files)}
    seen: dict[str, str | Path] = {}
    for path in files:
        if (stem := file_stem(path).lower()) in seen:
            raise InputError(
                f"{str(seen[stem])!r} and {str(path)!r} would both be table {file_stem(path)!r};"
                " give --table to put them together, or import them one by one"
            )
        seen[stem] = path
    return {file_stem(path): [path] for path in files}


def _affinities(names: Sequence[str], old: Existing | None, if_exists: IfExists) -> dict[str, str]:
    """The affinity that each of a file's columns has in the table that is to take its rows."""
    if old is None:
        return {}
    place = f"table {old.name!r}"
    try:
        return {
            name: affinity(old.columns[find_name(name, old.columns, "column", place)])
            for name in names
        }
    except InputError as error:
        if if_exists == "append":
            raise
        raise InputError(
            f"--replace keeps a table's constraints, so the file must fit it, or the table be"
            f" dropped first: {error}"
        ) from error


def _refuse_losses(
    survey: Survey, affinities: dict[str, str], table: str, if_exists: IfExists
) -> None:
    lossy = {"INTEGER": [Shape.CODE], "NUMERIC": [Shape.CODE], "REAL": [Shape.CODE, Shape.LONG]}
    for column in survey.evidence:
        shapes = lossy.get(affinities.get(column.name, ""), [])
        if column.count(shapes):
            together = "import all the files together with --replace, or " * (if_exists == "append")
            raise InputError(
                f"column {column.name!r} of table {table!r} holds numbers, and would change"
                f" {column.example(shapes)}; {together}make the column TEXT"
            )


def _summary(table: str, survey: Survey, old: Existing | None) -> Imported:
    kept = old.columns if old else {}
    absent = absent_names(kept, survey.names)
    return Imported(
        table,
        survey.rows,
        tuple(kept.items()) or _columns(survey),
        (*survey.notes, *([f"the new rows have no {listed(absent)}"] if absent else [])),
        categorical_columns(survey.tables[0], survey.reading),
    )


def _blocks(table: str, survey: Survey) -> Iterator[Block]:
    with rows_bar(f"writing table {table!r}", survey.rows) as advance:
        for block in survey.blocks():
            yield block
            advance(len(block[0].codes))
