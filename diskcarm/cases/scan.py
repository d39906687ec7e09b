"""The one pass over the user's table, which spills it to scratch as column blocks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from diskcarm.cases.column_stats import ColumnStats
from diskcarm.cases.splits import GROUPS, TARGETS, Holdout
from diskcarm.engine.passes import Pass, Shard
from diskcarm.engine.scratch import Scratch
from diskcarm.errors import InputError
from diskcarm.limits import MAX_CLASSES
from diskcarm.values.cells import MAX_BLOCK_ROWS, Block
from diskcarm.values.parsed import Parsed, parse

STRIPE = 8
"""How many columns share a scratch table. A wide table is summarised a stripe at a time."""

SCAN_BYTES = 80
"""The most memory that one cell takes on its way from the source to scratch."""


def read_columns(
    scratch: Scratch, block: int, places: Iterable[int], consume: bool = False
) -> Iterator[Parsed]:
    """One block of the columns at these places, which must ascend."""
    for number, some in groupby(places, lambda at: at // STRIPE):
        stripe = scratch.get(f"stripe{number}", block, consume)
        yield from (stripe[at % STRIPE] for at in some)


@contextmanager
def numbered_blocks(
    shard: Shard, columns: list[str], most_rows: int = MAX_BLOCK_ROWS
) -> Iterator[list[Iterator[tuple[Any, int]]]]:
    """A stream of (number, block) for each thread. Numbers ascend in source order."""
    resources = shard.resources
    fitting = resources.spare // (resources.workers * len(columns) * SCAN_BYTES)
    block_rows = min(resources.block_rows or max(fitting, 64), most_rows)

    def numbered(part: int, blocks: Iterator[Block]) -> Iterator[tuple[Any, int]]:
        # The low 12 bits stay free, to number the blocks of bitmaps that this one may become.
        for number, block in enumerate(blocks, shard.number << 38 | part << 28):
            yield (number << 12, block), len(block[0].codes)

    with shard.source.scan(columns, block_rows, resources.workers) as parts:
        yield [numbered(part, blocks) for part, blocks in enumerate(parts)]


@dataclass
class Scan(Pass[ColumnStats]):
    target: str
    columns: list[str]
    holdout: Holdout | None
    na: tuple[str, ...] = ()
    writes = True

    def streams(self, shard: Shard) -> Any:
        key = self.holdout.key if self.holdout else ()
        return numbered_blocks(shard, [self.target, *self.columns, *key])

    def start(self) -> ColumnStats:
        return ColumnStats.empty([*self.columns, self.target])

    def visit(self, total: ColumnStats, block: tuple[int, Block], shard: Shard) -> None:
        number, (target, *others) = block
        columns, key = others[: len(self.columns)], others[len(self.columns) :]
        rows = len(target.codes)
        total.rows += rows
        categories = total.note_target(target)
        check_class_count(self.target, len(total.classes))
        codes = target.codes.astype(np.min_scalar_type(len(categories)))
        shard.scratch.put(TARGETS, number, rows, (codes, categories))
        parsed = parse([*columns, target])
        for at, column in enumerate(parsed):
            total.note_column(at, column.without(self.na))
        for first in range(0, len(columns), STRIPE):
            stripe = parsed[first : min(first + STRIPE, len(columns))]
            shard.scratch.put(f"stripe{first // STRIPE}", number, rows, stripe)
        if self.holdout:
            groups, last_key = self.holdout.deal(key)
            total.note_last_key(last_key)
            shard.scratch.put(GROUPS, number, rows, groups)


def check_class_count(target: str, classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            f"the target {target!r} has over {MAX_CLASSES:,} different values, so it looks "
            "continuous or like an id; choose another column, or group its values with --query"
        )
