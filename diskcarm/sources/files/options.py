"""What a user can say about a data file, and what its name says."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from diskcarm.errors import InputError, listed
from diskcarm.settings import flag, whole_number

STDIN = "-"
FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"), "csv"),
    **dict.fromkeys((".data", ".test"), "c45"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".basket", ".baskets"), "basket"),
    ".arff": "arff",
    ".num": "num",
}
FORMATS = tuple(dict.fromkeys(FORMAT_OF_SUFFIX.values()))
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
DECIMALS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "space": " ",
}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the flag of that name. None leaves the matter to the file."""

    format: str | None = None
    """One of `FORMATS`; by default the suffix decides."""
    delimiter: str | None = None
    """One character, or comma, semicolon, tab, bar or space. A run of spaces counts as one."""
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

    def __post_init__(self) -> None:
        choices = {"format": FORMATS, "decimal": DECIMALS, "date_order": DATE_ORDERS}
        for name, known in choices.items():
            if (value := getattr(self, name)) not in (None, *known):
                raise InputError(f"{flag(name)} is {value!r}; choose from {listed(known)}")
        for name in "na", "categorical":
            given = getattr(self, name) or ()
            several = (given,) if isinstance(given, str | int | float) else given
            self._set(name, tuple(map(str, several)))
        if self.skip_rows is not None:
            self._set("skip_rows", whole_number("skip_rows", self.skip_rows, 0, 1_000_000))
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
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise InputError(
            f"--delimiter is {given!r}; give one character, or comma, semicolon, tab, bar or space"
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
    name = Path(Path(path).name)
    return Path(name.stem) if name.suffix.lower() in COMPRESSED else name


def file_stem(path: str | Path) -> str:
    """What a table or a store made from the file is called: `orders` for orders.csv.gz."""
    return "stdin" if str(path) == STDIN else unpacked_name(path).stem


def is_data_file(path: str | Path) -> bool:
    """Whether the name is that of a data file or of standard input, rather than of a database."""
    name = str(path)
    known = Path(name).suffix.lower() in (*FORMAT_OF_SUFFIX, *COMPRESSED)
    return name == STDIN or (known and "://" not in name)
