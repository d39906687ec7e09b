"""A stream of Arrow's record batches as a source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from diskcarm.sources.base import OpenScan, Source
from diskcarm.sources.scanning import BLOCK_BYTES, Blocks, check_size, one_part, to_read
from diskcarm.values.arrow import text_bytes, to_cells
from diskcarm.values.cells import Cells
from diskcarm.values.objects import naming_far_times


@dataclass
class ArrowSource(Source):
    """Each call of `batches` starts from the first row. Fields are in the order of `columns`."""

    name: str
    description: str
    columns: tuple[str, ...]
    batches: Callable[[], Iterator[Any]]
    rows: int | None = None
    key: tuple[str, ...] = ()

    def estimate_rows(self) -> int | None:
        return self.rows

    def scan(self, columns: Sequence[str], block_rows: int, threads: int) -> OpenScan:
        read = to_read(columns, self.columns)
        return one_part(self._blocks(read, block_rows), read, columns)

    def _blocks(self, read: Sequence[str], block_rows: int) -> Blocks:
        places = [self.columns.index(name) for name in read]
        for run in _runs((batch.select(places) for batch in self.batches()), block_rows):
            table = pa.Table.from_batches(run)
            yield [self._cells(*each) for each in zip(read, table.columns, strict=True)]

    def _cells(self, name: str, column: Any) -> Cells:
        with naming_far_times(name, self.description):
            return check_size(to_cells(column), name, self.description)


def _runs(batches: Iterable[Any], block_rows: int) -> Iterator[list[Any]]:
    """Cut and group batches into runs of one schema that each make a block."""
    run: list[Any] = []
    rows = size = 0
    for batch in batches:
        while len(batch):
            if run and not run[0].schema.equals(batch.schema):
                yield run
                run, rows, size = [], 0, 0
            piece = batch.slice(0, block_rows - rows)
            while (bulk := sum(map(text_bytes, piece.columns))) > BLOCK_BYTES and len(piece) > 1:
                piece = piece.slice(0, len(piece) // 2)
            run.append(piece)
            batch, rows, size = batch.slice(len(piece)), rows + len(piece), size + bulk
            if rows == block_rows or size >= BLOCK_BYTES:
                yield run
                run, rows, size = [], 0, 0
    if run:
        yield run
