"""Settling a holdout, so that no test row is a training row: of this model, or of its rival.

The scan holds rows out by their keys. That stands unless the table has copies, or its keys have
moved to other rows since the rival was fitted. Rows are then held out by their cells.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diskcarm.cases.copies import FEW_ORIGINALS, Copies, Together, draws
from diskcarm.cases.fingerprints import Fingerprints, identifying_columns
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import GROUPS, HELD, NEW, NEW_TO_BOTH, SEEN_BEFORE, TARGETS, Holdout
from diskcarm.engine.passes import Shard, WritingPass
from diskcarm.errors import InputError
from diskcarm.evaluation.seen import (
    BY_NATURE,
    RowSet,
    are_the_training_cases,
    earlier_holdout,
    includes_training_rows,
    rows_seen,
)
from diskcarm.model import Model
from diskcarm.model.provenance import RowsSeen
from diskcarm.options import parsers
from diskcarm.sources.base import ROW_ID, Source


@dataclass(frozen=True)
class Split:
    columns: list[str]
    """Those that tell rows apart."""
    by_cells: bool
    unseen_is_known: bool = True
    """Whether the rival is known, and not just expected, to have seen no row of NEW_TO_BOTH."""


@dataclass(frozen=True)
class _Unseen:
    """The rows that a rival did not train on, by their cells."""

    fingerprints: Fingerprints
    listed: RowSet | None
    share: float
    seed: int


@dataclass
class _ByCells(WritingPass):
    together: Together | None
    """None holds out no row but the rival's."""
    holdout: Holdout
    unseen: _Unseen | None
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        held = shard.scratch.get(GROUPS, block) & HELD > 0
        new, moved = np.zeros_like(held), np.zeros_like(held)
        if self.together:
            prints, moved = self.together.rows(shard, block, len(held))
            held = np.where(moved, draws(prints, self.holdout.seed) < self.holdout.share, held)
        if unseen := self.unseen:
            prints = unseen.fingerprints.of_rows(shard.scratch, block, len(held))
            new = moved & (draws(prints, unseen.seed) < unseen.share)
            if unseen.listed:  # so few would be held out again by luck
                listed = unseen.listed.has(prints)
                new, held = new | listed, held | listed
        shard.scratch.put(GROUPS, block, len(held), (held * HELD + new * NEW).astype(np.uint8))


def holdout_of(source: Source, asked: Any, seed: int, rival: Model | None = None) -> Holdout:
    """How the scan is to hold out the share that the user `asked` for."""
    part = parsers.share("holdout", asked)
    if part == 1:
        raise InputError("--holdout is 100%, which leaves nothing to learn from; give less")
    earlier = earlier_holdout(rival, source) if rival else None
    return Holdout(float(part), seed, source.key or (ROW_ID,), earlier)


def settle(
    snapshot: Snapshot, holdout: Holdout, copies: Copies | None, rival: Model | None
) -> Split:
    """Leave the final groups in scratch."""
    key_forgotten = rival and rival.provenance.key and not snapshot.source.key
    seen = None if key_forgotten else rows_seen(rival, snapshot.source)
    if not copies and not (seen and seen.by_cells):
        known = True if rival is None else _keys_held(snapshot, holdout, rival, seen)
        if known is not None:
            return Split(identifying_columns(snapshot.columns), False, known)
    if seen and not seen.held_out:
        seen = None
    if not copies and not seen:  # nothing says which rows the rival saw
        snapshot.executor.run(_ByCells(None, holdout, None), "holding out", share=0)
        return Split(identifying_columns(snapshot.columns), False)
    columns = copies.columns if copies else seen.columns if seen else []
    unseen = None
    if seen and seen.held_out and rival:
        share, seed = (rival.provenance.holdout or 0) * seen.by_cells, rival.provenance.seed
        same_draws = share and (columns, holdout.seed) == (seen.columns, seed)
        listed = None if same_draws else RowSet.parse(seen.held_out)
        unseen = _Unseen(
            Fingerprints.of(snapshot.columns, seen.columns, rival), listed, share, seed
        )
    together = Together.of(snapshot, columns, copies.most_equal if copies else 2 * FEW_ORIGINALS)
    snapshot.executor.run(_ByCells(together, holdout, unseen), "holding out", share=0)
    # If no training row is recognised, all may have been changed a little.
    return Split(
        columns,
        True,
        bool(seen and rival and includes_training_rows(seen, snapshot.cases(), rival)),
    )


def _keys_held(
    snapshot: Snapshot, holdout: Holdout, rival: Model, seen: RowsSeen | None
) -> bool | None:
    """Whether the keys are known to tell the rival's rows, or just likely to; None if neither."""
    if not holdout.earlier or holdout.earlier.key != holdout.key:
        return None
    overlap = includes_training_rows(seen, snapshot.cases(NEW_TO_BOTH), rival) if seen else None
    if overlap:
        return None
    if snapshot.source.key or are_the_training_cases(rival, snapshot.cases(SEEN_BEFORE)):
        return True
    # Some rows were changed or deleted. That leaves the rowids of the others as they were.
    by_nature = seen is not None and seen.repeats >= BY_NATURE
    stable = overlap is False or by_nature or snapshot.source.has_rowid
    return False if stable else None
