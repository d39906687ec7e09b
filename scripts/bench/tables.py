"""The benchmark's tables, each built once as `NAME.db` with one table, `cases`."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

import diskcarm

Columns = dict[str, np.ndarray | pa.Array]
Random = np.random.Generator
CELLS_AT_A_TIME = 4_000_000


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _yes_or_no(random: Random, evidence: np.ndarray) -> np.ndarray:
    return np.where(evidence + random.logistic(size=len(evidence)) > 1, "yes", "no")


def _mixed(random: Random, rows: int, width: int) -> Columns:
    """Amounts and categories by turns, of which the first dozen bear on the class."""
    columns: Columns = {}
    evidence = np.zeros(rows)
    for at in range(width):
        latent = random.normal(size=rows)
        evidence += (at < 12) * np.tanh(latent) * (1 if at % 3 else -1)
        if at % 2:
            columns[f"c{at}"] = _named("v", np.digitize(latent, np.linspace(-1.5, 1.5, 2 + at % 9)))
        else:
            columns[f"c{at}"] = np.round(np.exp(latent) * 50, at % 3)
    return columns | {"class": _yes_or_no(random, evidence)}


def _floats(random: Random, rows: int) -> Columns:
    values = random.normal(size=(15, rows))
    evidence = values[:5].sum(axis=0) + values[5] * values[6]
    return {f"x{at}": it for at, it in enumerate(values)} | {"class": _yes_or_no(random, evidence)}


def _texts(random: Random, rows: int) -> Columns:
    shop = random.zipf(1.3, rows) % 1_000_000
    return _mixed(random, rows, 4) | {
        "id": _named("order-", random.integers(0, 2**62, rows)),
        "shop": _named("shop-", shop),
        "class": _yes_or_no(random, 2.0 * (shop % 3 == 0)),
    }


def _many_classes(random: Random, rows: int) -> Columns:
    label = random.integers(0, 500, rows)
    centres = np.random.default_rng(1).normal(size=(20, 500))
    values = np.round(centres[:, label] + random.normal(size=(20, rows)) / 2, 2)
    return {f"x{at}": it for at, it in enumerate(values)} | {"class": _named("k", label)}


def _baskets(random: Random, rows: int) -> Columns:
    sizes = random.poisson(9, rows) + 1
    items = (np.exp(random.random(sizes.sum()) * np.log(20_000))).astype(np.int64)
    offsets = np.concatenate([[0], sizes.cumsum()])
    evidence = np.add.reduceat((items % 7 == 3) * 1.0 - (items % 11 == 5), offsets[:-1])
    baskets = pa.ListArray.from_arrays(offsets.astype(np.int32), _named("item", items))
    return {"items": baskets, "class": _yes_or_no(random, evidence)}


GENERATED: dict[str, tuple[int, int, Callable[[Random, int], Columns]]] = {
    "distinct": (2_000_000, 16, lambda random, rows: _mixed(random, rows, 15)),
    "wide": (50_000, 1_001, lambda random, rows: _mixed(random, rows, 1_000)),
    "many-class": (500_000, 21, _many_classes),
    "floats": (2_000_000, 16, _floats),
    "texts": (10_000_000, 7, _texts),
    "baskets": (1_000_000, 20, _baskets),
}
"""Rows, cells in a row, and the maker. No two rows are alike."""


class Tables:
    def __init__(self, data: Path, folder: Path) -> None:
        self.folder = folder
        self._public = datasets.large(data) | datasets.small(data)

    def database(self, name: str) -> Path:
        """A generated table, a public one, or one repeated to some size, as `adult-5000000`."""
        path, building = self.folder / f"{name}.db", self.folder / "building.db"
        if not path.exists():
            building.unlink(missing_ok=True)
            base, _, rows = name.rpartition("-")
            if name in GENERATED:
                self._import(building, self._generated(*GENERATED[name]))
            elif name in self._public:
                diskcarm.import_file(building, self._public[name].path, table="cases")
            else:
                _repeat(self.database(base), building, int(rows))
            building.rename(path)
        return path

    def binned(self, name: str, rows: int | None) -> tuple[Path, Path]:
        """For peers that need it, a table of text alone, as a database and as CSV.

        Numeric columns are cut at their quintiles. With `rows`, rows are drawn at random.
        """
        csv = self.folder / f"binned-{name}-{rows or 'all'}.csv"
        if not csv.with_suffix(".db").exists():
            if name in GENERATED:
                table = pa.concat_tables(self._generated(rows, *GENERATED[name][1:]))
            else:
                table = self._public[name].read()
            table = pa.table(list(map(_binned, table.columns)), table.column_names)
            if rows and name not in GENERATED:
                table = table.take(np.random.default_rng(0).integers(0, len(table), rows))
            pyarrow.csv.write_csv(table, csv, pyarrow.csv.WriteOptions(quoting_style="none"))
            self._import(csv.with_suffix(".db"), iter([table]))
        return csv.with_suffix(".db"), csv

    def csv(self, name: str) -> Path:
        """A public table repeated to some size, as CSV."""
        path = self.folder / f"{name}.csv"
        if not path.exists():
            base, _, rows = name.rpartition("-")
            with pa.input_stream(self._public[base].path) as stream:
                header, *lines = stream.read().splitlines(keepends=True)
            with path.open("wb") as out:
                out.write(header)
                for done in range(0, int(rows), len(lines)):
                    out.writelines(lines[: int(rows) - done])
        return path

    @staticmethod
    def _generated(
        rows: int, width: int, make: Callable[[Random, int], Columns]
    ) -> Iterator[pa.Table]:
        random, step = np.random.default_rng(0), CELLS_AT_A_TIME // width
        return (pa.table(make(random, min(step, rows - done))) for done in range(0, rows, step))

    def _import(self, path: Path, parts: Iterator[pa.Table]) -> None:
        parquet, first = self.folder / "building.parquet", next(parts)
        with pyarrow.parquet.ParquetWriter(parquet, first.schema) as writer:
            writer.write_table(first)
            for part in parts:
                writer.write_table(part)
        diskcarm.import_file(path, parquet, table="cases")
        parquet.unlink()


def _binned(column: pa.ChunkedArray) -> pa.Array:
    if column.type == pa.string():
        return pc.binary_join_element_wise("is ", column.fill_null("unknown"), "")
    values = column.to_numpy()
    edges = np.unique(np.nanquantile(values, np.linspace(0, 1, 6)))
    return _named("bin ", np.searchsorted(edges[1:-1], values))


def _repeat(source: Path, path: Path, rows: int) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode=OFF")
        db.execute("PRAGMA synchronous=OFF")
        db.execute("ATTACH ? AS source", (str(source),))
        schema = "SELECT sql FROM source.sqlite_master WHERE name = 'cases'"
        db.execute(db.execute(schema).fetchone()[0])
        (size,) = db.execute("SELECT count(*) FROM source.cases").fetchone()
        db.execute("BEGIN")
        for done in range(0, rows, size):
            limit = "" if rows - done >= size else f"LIMIT {rows - done}"
            db.execute(f"INSERT INTO main.cases SELECT * FROM source.cases {limit}")
        db.execute("COMMIT")
