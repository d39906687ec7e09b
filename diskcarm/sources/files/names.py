"""What a user can say about a data file, and what its name says."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from diskcarm.errors import InputError, listed
from diskcarm.options.settings import CHOICES, flag, whole_number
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
FORMATS = (*dict.fromkeys(FORMAT_OF_SUFFIX.values()), "ragged")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "space": " ",
    "none": "\x1f",
}
QUOTE_NAMES = {"double": '"', "single": "'", "backslash": "\\", "none": ""}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the flag of that name. None leaves the matter to the file."""

    format: str | None = None
    """One of `FORMATS`; by default the suffix decides."""
    delimiter: str | None = None
    """A mark, or comma, semicolon, tab, bar or space. A run of spaces counts as one."""
    no_header: bool = False
    """The first row is data, and the columns are c1, c2, ..."""
    skip_rows: int | None = None
    """Lines above the header; by default title and comment lines are recognised."""
    encoding: str = "utf-8"
    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1."""
    decimal: str | None = None
    """The decimal mark; the other one of `.` and `,` then separates thousands."""
    date_order: str | None = None
    """How to read 01/02/03: dmy, mdy or ymd."""
    na: tuple[str, ...] = ()
    """More cells that stand for no value, such as -200."""
    categorical: tuple[str, ...] = ()
    """Columns to keep as the text that was typed. Names that the file lacks are refused."""
    class_item: str | None = None
    """For baskets: the item that leaves the basket and becomes a yes/no column."""
    quote: str | None = None
    """The mark around cells: double, single or none; or backslash, which escapes marks."""
    header_rows: int | None = None
    """The rows that together make the names. All below them is data."""
    skip_footer: int | None = None
    """Lines below the table; by default totals and footnotes are recognised."""
    row_names: bool = False
    """The header has no name for the first field, as when R writes it."""
    records: str | None = None
    """The key of a JSON document's records, such as `data.items`."""

    def __post_init__(self) -> None:
        choices = {"format": FORMATS} | {name: CHOICES[name] for name in ("decimal", "date_order")}
        for name, known in choices.items():
            if (value := getattr(self, name)) not in (None, *known):
                raise InputError(f"{flag(name)} is {value!r}; choose from {listed(known)}")
        for name in "na", "categorical":
            given = getattr(self, name) or ()
            several = (given,) if isinstance(given, str | int | float) else given
            self._set(name, tuple(map(str, several)))
        counts = {"skip_rows": (0, 10**6), "skip_footer": (0, 10**6), "header_rows": (1, 100)}
        for name, limits in counts.items():
            if (value := getattr(self, name)) is not None:
                self._set(name, whole_number(name, value, *limits))
        if self.no_header and (self.header_rows or self.row_names):
            raise InputError("--no-header rules out --header-rows and --row-names; give one")
        if self.quote is not None:
            self._set("quote", QUOTE_NAMES.get(str(self.quote).lower(), self.quote))
            if self.quote not in QUOTE_NAMES.values():
                raise InputError(f"--quote is {self.quote!r}; choose from {listed(QUOTE_NAMES)}")
        if self.sheet is not None:
            self._set("sheet", str(self.sheet))
        if self.delimiter is not None:
            self._set("delimiter", _delimiter(self.delimiter))
        if self.class_item is not None and self.format not in (None, "basket"):
            raise InputError(f"--class-item is for baskets, but --format is {self.format!r}")
        self._set("encoding", _encoding(self.encoding or "utf-8"))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


def _delimiter(given: str) -> str:
    mark = DELIMITER_NAMES.get(given.lower(), given)
    if not mark or set(mark) & set('"\r\n\0'):
        raise InputError(
            f"--delimiter is {given!r}; give a mark, or comma, semicolon, tab, bar or space"
        )
    return mark


def _encoding(given: str) -> str:
    try:
        "".encode(given)
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding is {given!r}; give one such as utf-8, cp1252, latin-1 or utf-16"
        ) from None
    return codecs.lookup(given).name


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
    """Hive's files have no suffix."""
    return path.suffix in (".parquet", ".pq", ".parq") or (
        "=" in path.parent.name and not path.suffix
    )


def is_parquet_folder(path: Path) -> bool:
    """Whether it holds a Parquet file, or its first folder does."""
    shown = sorted(path.glob("[!._]*"))
    if any(is_parquet_name(each) and each.is_file() for each in shown):
        return True
    return any(map(is_parquet_folder, [each for each in shown if each.is_dir()][:1]))
