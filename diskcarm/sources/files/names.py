"""What a data file's name says."""

import os
from pathlib import Path

from diskcarm.paths import as_text

STDIN = "-"
FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"), "csv"),
    **dict.fromkeys((".data", ".test"), "c45"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".geojson"), "jsonl"),
    **dict.fromkeys((".basket", ".baskets"), "basket"),
    ".arff": "arff",
    ".num": "num",
}
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def unpacked_name(path: str | Path) -> Path:
    """The file's name without the suffix of its compression."""
    name = Path(Path(os.path.normpath(Path(path).absolute())).name)
    return Path(name.stem) if name.suffix.lower() in COMPRESSED else name


def file_stem(path: str | Path) -> str:
    """What a table or a store made from the file is called: `orders` for orders.csv.gz."""
    return "stdin" if str(path) == STDIN else as_text(unpacked_name(path).stem)


def is_data_file(path: str | Path) -> bool:
    """Whether the name is that of a data file or of standard input, rather than of a database."""
    name = str(path)
    known = Path(name).suffix.lower() in (*FORMAT_OF_SUFFIX, *COMPRESSED)
    return name == STDIN or (known and "://" not in name)


def is_parquet_name(path: Path) -> bool:
    """Whether it is named like Parquet. Hive's files have no suffix, but lie in `key=value`."""
    return path.suffix in (".parquet", ".pq", ".parq") if path.suffix else "=" in path.parent.name


def is_parquet_folder(path: Path) -> bool:
    """Whether it holds a Parquet file, or its first folder does."""
    shown = sorted(path.glob("[!._]*"))
    if any(is_parquet_name(each) and each.is_file() for each in shown):
        return True
    return any(map(is_parquet_folder, [each for each in shown if each.is_dir()][:1]))
