"""A folder of Parquet files as one table, with the columns that Hive's `key=value` folders name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from diskcarm.errors import InputError, listed
from diskcarm.sources.files.names import is_parquet_name
from diskcarm.sources.files.raw_table import Batch, RawTable
from diskcarm.values.arrow import text_array

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def partition_of(path: Path) -> dict[str, pa.Array]:
    """The columns that `key=value` folders around a file give it, each as an array of one cell."""
    folders = takewhile(lambda folder: "=" in folder[1:], reversed(path.absolute().parts[:-1]))
    cells = {}
    for name, _, value in (folder.partition("=") for folder in reversed(list(folders))):
        cell = pa.nulls(1, pa.int8()) if value == _NO_VALUE else text_array([unquote(value)])
        is_integer = re.fullmatch("0|-?[1-9][0-9]{0,17}", value)
        cells[unquote(name)] = cell.cast(pa.int64()) if is_integer else cell
    return cells


def read_folder(folder: Path, read: Callable[[Path], RawTable]) -> RawTable:
    """Columns are matched by name. One that was added later is missing in the earlier files."""
    if any(any(folder.glob(log)) for log in ("_delta_log", ".hoodie", "metadata/*.metadata.json")):
        raise InputError(
            f"{str(folder)!r} is a Delta, Hudi or Iceberg table, whose files also hold deleted"
            " rows; export it as plain Parquet"
        )
    inside = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    shown = [path for path in inside if not re.search(r"(^|/)[._]", path.as_posix())]  # _SUCCESS
    tables = [read(folder / path) for path in shown if is_parquet_name(folder / path)]
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    declared = {table.names[place] for table in tables for place in table.categorical}
    notes = []
    if others := [str(path) for path in shown if not is_parquet_name(folder / path)]:
        notes.append(f"left out {listed(others)}, which is not Parquet")
    if lacking := [name for name in names if any(name not in table.names for table in tables)]:
        notes.append(f"some of the files lack {listed(lacking)}, which is missing in their rows")

    def batches() -> Iterator[Batch]:
        for table in tables:
            for batch in table.batches():
                columns = dict(zip(table.names, batch, strict=True))
                yield [columns.get(name, pa.nulls(len(batch[0]), pa.int8())) for name in names]
            notes.extend(table.notes)

    return replace(
        tables[0],
        description=repr(str(folder)),
        names=names,
        batches=batches,
        categorical=[place for place, name in enumerate(names) if name in declared],
        rows=sum(table.rows or 0 for table in tables),
        notes=notes,
    )
