"""Importing data files into tables of a SQLite database."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from diskcarm.errors import InputError, find_name, listed
from diskcarm.progress import Meter, rows_bar
from diskcarm.sources.files.options import ReadOptions, file_stem, is_data_file
from diskcarm.sources.files.readers import open_table
from diskcarm.sources.files.survey import Survey, categorical_columns, surveyed
from diskcarm.sqlite.connect import WAIT, failure
from diskcarm.sqlite.publish import IfExists, NewTable, check_destination, publishing
from diskcarm.values.cells import Block
from diskcarm.values.shapes import Shape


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
    reading: ReadOptions = ReadOptions(),  # noqa: B008  (it is frozen)
    wait: float = WAIT,
    scratch: Path | None = None,
    meter: Meter | None = None,
) -> list[Imported]:
    """Import all the files into `table`, or else each into a table named after it.

    Every file is read to its end before the database is written, and all tables appear at once.
    """
    db, meter = Path(db), meter or Meter()
    if is_data_file(db) and not db.exists():
        raise InputError(f"{str(db)!r} is named like a data file; give the database first")
    groups = _by_table(files, table)
    existing = {name: check_destination(db, name, if_exists, wait) for name in groups}
    with ExitStack() as stack:
        surveys, imported = [], []
        for name, paths in groups.items():
            tables = [open_table(path, reading, scratch) for path in paths]
            old = existing[name] if if_exists == "append" else {}
            kinds = _affinities(tables[0].names, old, name)
            as_text = [column for column, kind in kinds.items() if kind == "TEXT"]
            with meter.stage("read"):
                survey = stack.enter_context(surveyed(tables, reading, scratch, as_text))
            _refuse_losses(survey, kinds, name)
            surveys.append(survey)
            imported.append(_summary(name, survey, old))
        new = [new_table(name, survey) for name, survey in zip(groups, surveys, strict=True)]
        check_room(db, surveys)
        with meter.stage("import"), publishing(db, new, if_exists, meter.patience(wait)):
            pass
    return imported


def new_table(name: str, survey: Survey) -> NewTable:
    return NewTable(name, _declared(survey), _blocks(name, survey))


def check_room(db: Path, surveys: Sequence[Survey]) -> None:
    """Refuse now a disk that cannot take even a byte a cell, were the whole file free pages."""
    needed = sum(survey.rows * (len(survey.names) + 5) for survey in surveys)
    reusable = db.stat().st_size if db.exists() else 0
    if needed > shutil.disk_usage(db.resolve().parent).free + reusable:
        raise failure(sqlite3.SQLITE_FULL, "", db)


def _declared(survey: Survey) -> tuple[tuple[str, str], ...]:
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


def _affinities(names: Sequence[str], old: dict[str, str], table: str) -> dict[str, str]:
    """What SQLite converts each column of a file to, in the table that it is appended to."""
    if not old:
        return {}
    return {
        name: _affinity(old[find_name(name, old, "column", f"table {table!r}")]) for name in names
    }


def _affinity(declared: str) -> str:
    rules = {"INT": "INTEGER", "CHAR": "TEXT", "CLOB": "TEXT", "TEXT": "TEXT", "BLOB": "BLOB"}
    rules |= {"REAL": "REAL", "FLOA": "REAL", "DOUB": "REAL"}
    found = (affinity for part, affinity in rules.items() if part in declared.upper())
    return next(found, "NUMERIC" if declared else "BLOB")


def _refuse_losses(survey: Survey, affinities: dict[str, str], table: str) -> None:
    lossy = {"INTEGER": [Shape.CODE], "NUMERIC": [Shape.CODE], "REAL": [Shape.CODE, Shape.LONG]}
    for column in survey.evidence:
        shapes = lossy.get(affinities.get(column.name, ""), [])
        if column.count(shapes):
            raise InputError(
                f"column {column.name!r} of table {table!r} holds numbers, and would change"
                f" {column.example(shapes)}; import all the files together with --replace"
            )


def _summary(table: str, survey: Survey, old: dict[str, str]) -> Imported:
    given = {name.casefold() for name in survey.names}
    absent = [name for name in old if name.strip().casefold() not in given]
    return Imported(
        table,
        survey.rows,
        _declared(survey),
        (*survey.notes, *([f"the new rows have no {listed(absent)}"] if absent else [])),
        categorical_columns(survey.tables[0], survey.reading),
    )


def _blocks(table: str, survey: Survey) -> Iterator[Block]:
    with rows_bar(f"writing table {table!r}", survey.rows) as advance:
        for block in survey.blocks():
            yield block
            advance(len(block[0].codes))
