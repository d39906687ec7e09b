"""`import`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import diskcarm
from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.cli.output import labelled, pasteable, several, show_json, tell
from diskcarm.errors import counted
from diskcarm.options.table import CategoryOption

if TYPE_CHECKING:
    from diskcarm.writing.imported import Imported


@command("import")
@options.db
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@option("--table", metavar="NAME", help="One table for all the files. Default: one for each.")
@option("--append", is_flag=True, help="Add rows to an existing table, matching columns by name.")
@option("--replace", is_flag=True, help="Swap an existing table for the new one.")
@options.flags(CategoryOption)
@options.reading
@options.disk
def import_file(db: str, files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Copy data files into a SQLite database, all or nothing.

    FILE is CSV, Parquet, a workbook, JSON Lines, ARFF or baskets, perhaps compressed, or - for
    standard input. DB is created if need be.

    \b
      diskcarm import sales.db orders.csv
    """
    imported = diskcarm.import_file(db, *files, **given)
    if as_json:
        tables = [asdict(each) | {"columns": dict(each.columns)} for each in imported]
        show_json({"database": db, "rows": sum(each.rows for each in imported), "tables": tables})
    else:
        tell(_summary(db, imported))


def _summary(db: str, imported: list["Imported"]) -> Iterator[str]:
    for each in imported:
        yield f"Imported {counted(each.rows, 'row')} into table {each.table!r} of {db}."
        columns = [f"{name} {declared}".strip() for name, declared in each.columns]
        yield from labelled("Columns", several(columns, 30))
        yield from labelled("Notes", *each.notes)
    yield from labelled(
        "Next", pasteable("fit", db, "--table", imported[0].table, "--target", "COLUMN"), wrap=False
    )
