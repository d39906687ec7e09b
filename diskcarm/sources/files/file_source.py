"""A data file as a source. Its cells come as typed, for a column's format to read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from diskcarm.errors import DiskcarmError
from diskcarm.options.settings import FileSettings
from diskcarm.progress import log
from diskcarm.sources.arrow import from_numbers
from diskcarm.sources.base import Source
from diskcarm.sources.files.names import file_stem
from diskcarm.sources.files.readers import open_table
from diskcarm.sources.files.survey import Survey, categorical_columns, coded, surveyed
from diskcarm.sources.files.table import Table
from diskcarm.sources.scanning import Blocks, Part, arranged, stopping, stored
from diskcarm.values.arrow import matching, numbers, texts_of, where, with_texts
from diskcarm.values.cells import INTEGER, NULL, TEXT, Block, Cells
from diskcarm.values.inference import Inferred


class FileSource(Source):
    """It holds only names and options, so it can be pickled."""

    path: Path
    is_data_file = True
    _survey: Survey | None = None

    def __init__(
        self, path: str | Path, reading: FileSettings | None = None, scratch: Path | None = None
    ) -> None:
        self.path, self.reading, self.scratch = Path(path), reading or FileSettings.of(), scratch
        table = open_table(path, self.reading, scratch)
        self.name, self.description = file_stem(path), table.description
        self.sheet = self.reading.sheet
        self.columns, self._rows, self.key = tuple(table.names), table.rows, table.key
        self.categorical = categorical_columns(table, self.reading)
        self.delimiter = "" if table.typed else table.delimiter

    @property
    def imported(self) -> dict[str, Inferred]:
        """While it is held: how each column was read on its way to being stored."""
        return self._survey.inferred if self._survey else {}

    def default_store(self) -> Path:
        return Path(self.name + ".db")

    def estimate_rows(self) -> int | None:
        return self._survey.rows if self._survey else self._rows

    @contextmanager
    def held(self) -> Iterator[Survey]:
        """Read the whole file now. Meanwhile scans give what an import stores; it cannot pickle."""
        table = open_table(self.path, self.reading, self.scratch)
        if tuple(table.names) != self.columns:
            raise DiskcarmError(f"the columns of {self.description} changed meanwhile; try again")
        with surveyed([table], self.reading, self.scratch) as survey:
            self._survey = survey
            _point_out(table)
            try:
                yield survey
            finally:
                self._survey = None

    @contextmanager
    def scan(
        self, columns: Sequence[str], block_rows: int, threads: int
    ) -> Iterator[list[Iterator[Block]]]:
        read = stored(columns, self.columns)
        blocks = (part for block in self._blocks(read) for part in _cut(block, block_rows))
        with stopping([Part(arranged(blocks, read, columns))]) as parts:
            yield parts

    def _blocks(self, read: Sequence[str]) -> Blocks:
        places = [self.columns.index(name) for name in read]
        if self._survey:
            yield from self._survey.blocks(places)
            return
        table = open_table(self.path, self.reading, self.scratch)
        for batch in table.batches():
            for block in coded(table, batch, places):
                yield block if table.typed else list(map(_with_integers, block))
        _point_out(table)


def _point_out(table: Table) -> None:
    for note in table.notes:
        log.warning("%s: %s", table.description, note)


def _with_integers(cells: Cells) -> Cells:
    """Trimmed, and with `17` a number, as a key must be. No spelling is lost."""
    if not len(cells.offsets):
        return cells
    texts = pc.utf8_trim_whitespace(texts_of(cells))
    is_whole, bits = matching(texts, "0|-?[1-9][0-9]{0,17}"), cells.bits.copy()
    bits[is_whole] = numbers(where(texts, is_whole), np.int64)
    tags = np.where(is_whole, np.uint8(INTEGER), cells.tags)
    tags[(tags == TEXT) & (numbers(pc.binary_length(texts), np.int32) == 0)] = NULL
    if not (tags == TEXT).any():
        return Cells(cells.codes, tags, bits, np.empty(0, np.int32), np.empty(0, np.uint8))
    if is_whole.any():
        texts = pc.replace_substring_regex(texts, "^(?:0|-?[1-9][0-9]{0,17})$", "")
    return with_texts(cells._replace(tags=tags, bits=bits), texts)


def _cut(block: Block, most: int) -> Iterator[Block]:
    rows = len(block[0].codes)
    for start in range(0, rows, most):
        yield block if rows <= most else [_part(cells, start, start + most) for cells in block]


def _part(cells: Cells, start: int, stop: int) -> Cells:
    used, codes = np.unique(cells.codes[start:stop], return_inverse=True)
    part = cells._replace(
        codes=codes.astype(np.uint16), tags=cells.tags[used], bits=cells.bits[used]
    )
    return (
        with_texts(part, texts_of(cells).take(from_numbers(used))) if len(cells.offsets) else part
    )
