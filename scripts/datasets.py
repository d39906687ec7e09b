"""The public tables that the measuring scripts share.

A data folder holds `uci/NAME.csv` and `large/NAME.csv.gz`, each with its class last and named
`class`, and in both an `index.json` that lists each table's `numeric_columns`.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

TARGET = "class"
TWELVE = (
    "adult",
    "bank-marketing",
    "chess-krvk",
    "connect-4",
    "credit-default",
    "letter",
    "mammography",
    "nursery",
    "page-blocks",
    "pendigits",
    "shuttle",
    "sleep",
)


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    numeric: list[str]

    def read(self) -> pa.Table:
        """Numbers where the publisher says so, and text elsewhere."""
        with pyarrow.csv.open_csv(self.path) as reader:
            names = reader.schema.names
        types = {name: pa.float64() if name in self.numeric else pa.string() for name in names}
        options = pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True
        )
        return pyarrow.csv.read_csv(self.path, convert_options=options)

    def roles(self, table: pa.Table) -> dict[str, list[str]]:
        """The options that give each column its published role."""
        others = [name for name in table.column_names if name not in (*self.numeric, TARGET)]
        return {"numeric": self.numeric, "categorical": others}


def add_data_option(parser: argparse.ArgumentParser) -> None:
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser.add_argument("--data", type=Path, default=beside, help="the folder of public tables")


def _read_index(folder: Path, suffix: str) -> dict[str, Dataset]:
    if not (folder / "index.json").is_file():
        raise SystemExit(f"no index.json in {folder}; name the data folder with --data")
    index = json.loads((folder / "index.json").read_text())
    return {
        name: Dataset(name, folder / f"{name}{suffix}", entry["numeric_columns"])
        for name, entry in index.items()
    }


def small(data: Path) -> dict[str, Dataset]:
    """The 26 sets of the CBA and CMAR papers."""
    return _read_index(data / "uci", ".csv")


def large(data: Path) -> dict[str, Dataset]:
    return _read_index(data / "large", ".csv.gz")


def every_fifth(table: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The training rows, and every fifth row from the first."""
    held_out = np.arange(len(table)) % 5 == 0
    return table.filter(~held_out), table.filter(held_out)


def markdown(header: list[str], rows: list[list[object]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, rule, *rows))
