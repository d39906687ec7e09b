"""Reading a source as its callers do, while checking the promises of `Cells`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from diskcarm.values.cells import BLOB, INTEGER, NULL, REAL, TEXT


def values(cells):
    for array, dtype in zip(
        cells, (np.uint16, np.uint8, np.int64, np.int32, np.uint8), strict=True
    ):
        assert array.dtype == dtype
        assert array.flags.c_contiguous and array.flags.writeable
    assert np.array_equal(np.unique(cells.codes), np.arange(len(cells.tags)))
    assert not cells.bits[~np.isin(cells.tags, (INTEGER, REAL))].any()
    assert not np.isnan(cells.bits.view(np.float64)[cells.tags == REAL]).any()
    if np.isin(cells.tags, (TEXT, BLOB)).any():
        assert (cells.offsets[0], cells.offsets[-1]) == (0, len(cells.text))
        assert not np.diff(cells.offsets)[cells.tags == NULL].any()
    else:
        assert not len(cells.offsets)
    return cells.to_list()


def read_parts(source, columns=None, block_rows=65_536, threads=1):
    """Parts, of blocks, of rows."""

    def read(part):
        blocks = [list(zip(*map(values, block), strict=True)) for block in part]
        assert all(1 <= len(block) <= block_rows for block in blocks)
        return blocks

    scan = source.scan(columns or source.columns, block_rows, threads)
    with scan as parts, ThreadPoolExecutor(threads) as pool:
        assert len(parts) <= threads
        return list(pool.map(read, parts))


def read_rows(source, *arguments, **options):
    parts = read_parts(source, *arguments, **options)
    return [row for part in parts for block in part for row in block]


def typed(cells):
    """For comparisons in which 1 is not 1.0."""
    return [typed(cell) if isinstance(cell, tuple) else (type(cell), cell) for cell in cells]
