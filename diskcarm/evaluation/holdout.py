"""Choosing the held-out rows, so that neither the new model nor its rival has trained on them.

The rival is the current version, which `--no-worse` compares with. The scan has already held rows
out by a hash of their keys. That split is kept, unless the table has copies or its keys have moved
to other rows since the rival was fitted. Then rows are held out by their fingerprints instead.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diskcarm.cases.copies import FEW_ORIGINALS, Copies, PossibleCopies, draws
from diskcarm.cases.fingerprints import Fingerprinter, identifying_columns
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import GROUPS, HELD, NEW, NEW_TO_BOTH, SEEN_BEFORE, TARGETS, Holdout
from diskcarm.engine.passes import Shard, WritingPass
from diskcarm.errors import InputError
from diskcarm.evaluation import seen
from diskcarm.model import Model
from diskcarm.model.provenance import RowsSeen
from diskcarm.options import parsers
from diskcarm.sources.base import ROW_ID, Source


@dataclass(frozen=True)
class Split:
    """How rows were held out in the end."""

    columns: list[str]
    """The columns to fingerprint rows by."""
    by_cells: bool
    unseen_is_known: bool = True
    """Whether the rival certainly, and not just probably, trained on no row of NEW_TO_BOTH."""


def holdout_of(source: Source, asked: Any, seed: int, rival: Model | None = None) -> Holdout:
    """How the scan is to hold out the share that the user `asked` for."""
    part = parsers.share("holdout", asked)
    if part == 1:
        raise InputError("--holdout is 100%, which leaves nothing to learn from; give less")
    earlier = seen.earlier_holdout(rival, source) if rival else None
    return Holdout(float(part), seed, source.key or (ROW_ID,), earlier)


def choose_split(
    snapshot: Snapshot, holdout: Holdout, copies: Copies | None, rival: Model | None
) -> Split:
    """Keep the scan's split or replace it, leaving each row's final group in scratch."""
    key_forgotten = rival and rival.provenance.key and not snapshot.source.key
    record = None if key_forgotten else seen.rows_seen(rival, snapshot.source)
    cases, columns = snapshot.cases(), identifying_columns(snapshot.columns)
    if not copies and not (record and record.by_cells):
        if rival is None:
            return Split(columns, by_cells=False)
        if split := _split_by_keys(snapshot, holdout, rival, record):
            return split
    if not (rival and record and record.held_out):  # no row is known to be new to a rival
        possible = PossibleCopies(cases, copies.columns, copies.most_equal) if copies else None
        cases.run(_Regroup(holdout, possible), "holding out", share=0)
        return Split(copies.columns, True, False) if copies else Split(columns, False)
    columns = copies.columns if copies else record.columns
    share, seed = (rival.provenance.holdout or 0) * record.by_cells, rival.provenance.seed
    same_draws = share and (columns, holdout.seed) == (record.columns, seed)
    listed = None if same_draws else seen.RowSet.parse(record.held_out)
    rivals = _RivalHoldout(Fingerprinter(cases.columns, record.columns, rival), share, seed, listed)
    possible = PossibleCopies(cases, columns, copies.most_equal if copies else 2 * FEW_ORIGINALS)
    cases.run(_Regroup(holdout, possible, rivals), "holding out", share=0)
    # If none of the rival's training rows is recognised, edited ones may be passing for new.
    return Split(columns, True, bool(seen.includes_training_rows(record, cases, rival)))


def _split_by_keys(
    snapshot: Snapshot, holdout: Holdout, rival: Model, record: RowsSeen | None
) -> Split | None:
    """The scan's split, or None if keys no longer show which rows the rival trained on."""
    if not holdout.earlier or holdout.earlier.key != holdout.key:
        return None
    overlap = record and seen.includes_training_rows(record, snapshot.cases(NEW_TO_BOTH), rival)
    if overlap:
        return None
    source, columns = snapshot.source, identifying_columns(snapshot.columns)
    if source.key or seen.are_the_training_cases(rival, snapshot.cases(SEEN_BEFORE)):
        return Split(columns, by_cells=False)
    # Some rows were changed or deleted. In a table with rowids, the others keep theirs.
    cells_cannot_tell = record is not None and record.repeats >= seen.MOSTLY_REPEATS
    probably = overlap is False or cells_cannot_tell or source.has_rowid
    return Split(columns, by_cells=False, unseen_is_known=False) if probably else None


@dataclass(frozen=True)
class _RivalHoldout:
    """The rows that the rival held out: those that it drew by fingerprint, and those it listed."""

    fingerprints: Fingerprinter
    share: float
    seed: int
    listed: seen.RowSet | None


@dataclass
class _Regroup(WritingPass):
    """Holds possible copies out by fingerprint, and flags as NEW only what the rival held out."""

    holdout: Holdout
    possible_copies: PossibleCopies | None
    rivals: _RivalHoldout | None = None
    reads = TARGETS

    def visit(self, total: int, block: int, shard: Shard) -> None:
        held = shard.scratch.get(GROUPS, block) & HELD > 0
        new, moved = np.zeros_like(held), np.zeros_like(held)
        if self.possible_copies:
            prints, moved = self.possible_copies.in_block(shard, block, len(held))
            held = np.where(moved, draws(prints, self.holdout.seed) < self.holdout.share, held)
        if rivals := self.rivals:
            prints = rivals.fingerprints.of_rows(shard.scratch, block, len(held))
            new = moved & (draws(prints, rivals.seed) < rivals.share)
            if rivals.listed:  # hold out all that the rival did; a new draw would share few with it
                listed = rivals.listed.has(prints)
                new, held = new | listed, held | listed
        shard.scratch.put(GROUPS, block, len(held), (held * HELD + new * NEW).astype(np.uint8))
