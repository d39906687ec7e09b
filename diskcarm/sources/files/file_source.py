"""A data file as a source. A scan gives its cells as written, and a column's format reads them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from diskcarm.errors import DiskcarmError
from diskcarm.options.settings import FileSettings
from diskcarm.progress import log
from diskcarm.sources.base import OpenScan, Source
from diskcarm.sources.files.names import file_stem
from diskcarm.sources.files.raw_table import RawTable
from diskcarm.sources.files.readers import open_table
from diskcarm.sources.files.survey import Survey, categorical_columns, survey_files, to_blocks
from diskcarm.sources.scanning import Blocks, one_part, to_read
from diskcarm.values.arrow import from_numbers, matching, numbers, texts_of, where, with_texts
from diskcarm.values.cells import INTEGER, NO_TEXT, NULL, TEXT, Block, Cells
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
        """Within `read_whole`: how each column was read."""
        return self._survey.inferred if self._survey else {}

    def default_store(self) -> Path:
        return Path(self.name + ".db")

    def estimate_rows(self) -> int | None:
        return self._survey.rows if self._survey else self._rows

    @contextmanager
    def read_whole(self) -> Iterator[Survey]:
        """Read the file now. Meanwhile scans give what an import stores, and pickling fails."""
        table = open_table(self.path, self.reading, self.scratch)
        if tuple(table.names) != self.columns:
            raise DiskcarmError(f"the columns of {self.description} changed meanwhile; try again")
        with survey_files([table], self.reading, self.scratch, key=self.key) as survey:
            self._survey = survey
            _log_notes(table)
            try:
                yield survey
            finally:
                self._survey = None

    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> OpenScan:
        read = to_read(columns, self.columns)
        blocks = (part for block in self._blocks(read) for part in _cut(block, block_rows))
        return one_part(blocks, read, columns)

    def _blocks(self, read: Sequence[str]) -> Blocks:
        places = [self.columns.index(name) for name in read]
        if self._survey:
            yield from self._survey.blocks(places)
            return
        table = open_table(self.path, self.reading, self.scratch)
        for batch in table.batches():
            for block in to_blocks(table, batch, places):
                yield block if table.typed else list(map(_with_integers, block))
        _log_notes(table)


def _log_notes(table: RawTable) -> None:
    for note in table.notes:
        log.warning("%s: %s", table.description, note)


def _with_integers(cells: Cells) -> Cells:
    """Trim the texts, and turn those like `17` into integers, as keys need. `017` stays text."""
    if not len(cells.offsets):
        return cells
    texts = pc.utf8_trim_whitespace(texts_of(cells))
    is_whole, bits = matching(texts, "0|-?[1-9][0-9]{0,17}"), cells.bits.copy()
    bits[is_whole] = numbers(where(texts, is_whole), np.int64)
    tags = np.where(is_whole, np.uint8(INTEGER), cells.tags)
    tags[(tags == TEXT) & (numbers(pc.binary_length(texts), np.int32) == 0)] = NULL
    if not (tags == TEXT).any():
        return Cells(cells.codes, tags, bits, *NO_TEXT)
    if is_whole.any():
        texts = pc.replace_substring_regex(texts, "^(?:0|-?[1-9][0-9]{0,17})$", "")
    return with_texts(cells._replace(tags=tags, bits=bits), texts)


def _cut(block: Block, most: int) -> Iterator[Block]:
    rows = len(block[0].codes)
    for start in range(0, rows, most):
        yield block if rows <= most else [_part(cells, start, start + most) for cells in block]


def _part(cells: Cells, start: int, stop: int) -> Cells:
    used, codes = np.unique(cells.codes[start:stop], return_inverse=True)
    part = Cells(codes.astype(np.uint16), cells.tags[used], cells.bits[used], *NO_TEXT)
    return (
        with_texts(part, texts_of(cells).take(from_numbers(used))) if len(cells.offsets) else part
    )
