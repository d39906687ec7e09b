"""The result of `export` and `report`, and the format that an output file's name implies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from diskcarm.errors import InputError
from diskcarm.export.table_file import NOT_WRITTEN, suffix_of
from diskcarm.paths import PathLike
from diskcarm.sources.files.names import FORMAT_OF_SUFFIX

FORMAT_OF = {".sql": "sql", ".pmml": "pmml", ".xml": "pmml", ".json": "json", ".html": "html"}
DATA_SUFFIXES = {*NOT_WRITTEN, *FORMAT_OF_SUFFIX} - {".json", ".txt", ".dat"}
"""Suffixes of data files, which must not hold a model."""


@dataclass(frozen=True)
class Exported:
    model: str
    version: int
    format: str
    parts: Callable[[], Iterable[str]] = field(repr=False)
    """The text in pieces, since PMML can be far larger than its model."""
    follows: bool = False
    """Whether the view that was made will follow the model's current version."""

    @property
    def text(self) -> str:
        return "".join(self.parts())


def as_one_part(text: str) -> Callable[[], Iterable[str]]:
    return lambda: [text]


def named_format(out: PathLike | None, formats: Sequence[str], way_out: str) -> str:
    """The format that the file's suffix names; for an unknown suffix, the first of `formats`."""
    suffix = suffix_of(out)
    format = FORMAT_OF.get(suffix, formats[0])
    if format not in formats or suffix in DATA_SUFFIXES:
        raise InputError(f"--out {str(out)!r} is named like another kind of file; {way_out}")
    return format
