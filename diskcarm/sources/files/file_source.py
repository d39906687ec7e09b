"""A data file as a source, with exactly the cells that importing it would store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from diskcarm.errors import DiskcarmError
from diskcarm.sources.arrow import from_numbers
from diskcarm.sources.files.column_types import ColumnType
from diskcarm.sources.files.options import ReadOptions, file_stem
from diskcarm.sources.files.readers import open_table
from diskcarm.sources.files.shapes import texts_of, with_texts
from diskcarm.sources.files.survey import BlockParser, Survey, categorical_columns, surveyed
from diskcarm.sources.scanning import Blocks, Part, arranged, stopping, stored
from diskcarm.values.cells import Block, Cells


class FileSource:
    """Implements `Source`. It holds only names and options, so it can be pickled."""

    key: tuple[str, ...] = ()
    _survey: Survey | None = None

    def __init__(
        self, path: str | Path, reading: ReadOptions | None = None, scratch: Path | None = None
    ) -> None:
        self.path, self.reading, self.scratch = path, reading or ReadOptions(), scratch
        table = open_table(path, self.reading, scratch)
        self.name, self.description = file_stem(path), table.description
        self.columns, self._rows = tuple(table.names), table.rows
        self.categorical = categorical_columns(table, self.reading)
        """Columns declared to be categories, even if they look like numbers."""

    def estimate_rows(self) -> int | None:
        return self._survey.rows if self._survey else self._rows

    @contextmanager
    def held(self) -> Iterator[Survey]:
        """Read the whole file now. Meanwhile scans give those rows, and it cannot be pickled."""
        table = open_table(self.path, self.reading, self.scratch)
        if tuple(table.names) != self.columns:
            raise DiskcarmError(f"the columns of {self.description} changed meanwhile; try again")
        with surveyed([table], self.reading, self.scratch) as survey:
            self._survey = survey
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
        if table.typed:  # nothing is left to decide, so one pass will do
            parser = BlockParser(table, self.reading, places)
            kinds = [ColumnType("TEXT" if name in self.categorical else "") for name in read]
            for batch in table.batches():
                for block in parser.blocks(batch):
                    yield [kind.stored(column) for kind, column in zip(kinds, block, strict=True)]
        else:
            with surveyed([table], self.reading, self.scratch, places=places) as survey:
                yield from survey.blocks()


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
