"""Whether a model has trained on some rows, and what it stores in order to tell.

Keys can tell, but only while each stays with its row. So a model also stores the fingerprints of a
sample of its training rows, to notice when they come again, and of its held-out rows, which are
then known to be new to it.
"""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.copies import SAMPLE, times_appended, times_copied
from diskcarm.cases.fingerprints import sample_rows
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import HELD_OUT, SEEN_BEFORE, TRAINING, Holdout
from diskcarm.engine.searching import among
from diskcarm.errors import absent_names, fold_name
from diskcarm.evaluation.figures import evaluate_on
from diskcarm.model import Model
from diskcarm.model.provenance import RowsSeen
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.values import Array

TRAINING_KEPT, HELD_OUT_KEPT = 512, 2_048
MOSTLY_REPEATS = 0.9
"""If this share of rows equals another row naturally, fingerprints cannot identify a row."""
FEWEST_NEW = 10
"""Rows count as new only if at least this many that could be in the record are not in it."""
ENOUGH_COLUMNS = 64
"""Rows that all differ in this many columns are known by those alone."""
MOST_APPENDS = 64
"""If the typical row occurs more often than this, its repeats are taken to be natural."""


@dataclass(frozen=True)
class RowSet:
    """A sample of rows: those with a fingerprint up to `limit`, each kept as its low 32 bits."""

    limit: int
    low_bits: Array

    @classmethod
    def of_lowest(cls, ascending: Array, limit: int, most: int) -> "RowSet":
        kept = ascending[ascending <= limit]
        limit = int(kept[most]) - 1 if len(kept) > most else limit
        return cls(limit, np.unique(kept[:most] & 0xFFFFFFFF))

    @classmethod
    def parse(cls, text: str) -> "RowSet":
        packed = base64.b64decode(text)
        return cls(int.from_bytes(packed[:8]), np.frombuffer(packed[8:], ">u4").astype(np.int64))

    def __str__(self) -> str:
        return base64.b64encode(self.limit.to_bytes(8) + self.low_bits.astype(">u4").data).decode()

    def has(self, prints: Array) -> Array:
        if not len(self.low_bits):
            return np.zeros(len(prints), bool)
        return np.asarray((prints <= self.limit) & among(prints & 0xFFFFFFFF, self.low_bits))


def record_rows(snapshot: Snapshot, columns: Sequence[str], by_cells: bool | None) -> RowsSeen:
    """The record for a new model. `by_cells` is the split's, or None if nothing was held out."""
    training = snapshot.cases(None if by_cells is None else TRAINING)
    most = TRAINING_KEPT if by_cells is None else SAMPLE
    sample = sample_rows(training, first := columns[:ENOUGH_COLUMNS], most)
    if len(first) < len(columns):  # hashing all of a wide table's cells is slow, and seldom needed
        if by_cells is None and (sample.repeats()[1] == 1).all():
            columns = first
        else:
            sample = sample_rows(training, columns, most)
    prints, counts = sample.repeats()
    times = times_copied(counts, len(columns))
    if times == 1 and len(counts) and 1 < np.median(counts) <= MOST_APPENDS:
        times = times_appended(training, columns)
    # The share of natural repeats. Adding 1 keeps it above zero when the sample has none.
    repeats = (counts[counts > times].sum() + 1) / (counts.sum() + 1)
    held_out = None
    if by_cells is not None and repeats < MOSTLY_REPEATS:
        tested = sample_rows(snapshot.cases(HELD_OUT), columns, SAMPLE)
        limit, unseen = min(sample.limit, tested.limit), tested.repeats()[0]
        held_out = str(RowSet.of_lowest(np.setdiff1d(unseen, prints), limit, HELD_OUT_KEPT))
    trained = str(RowSet.of_lowest(prints, sample.limit, TRAINING_KEPT))
    whole = None if by_cells is None else _checksum(snapshot.cases(), columns)
    return RowsSeen(list(columns), trained, float(repeats), held_out, bool(by_cells), whole)


def rows_seen(model: Model | None, source: Source) -> RowsSeen | None:
    """The model's record; None if it has none, or the source lacks a column that it needs."""
    return None if model is None or missing_columns(model, source) else model.provenance.rows_seen


def includes_training_rows(seen: RowsSeen, cases: Cases, model: Model) -> bool | None:
    """Whether more of the cases equal training rows than chance explains; None if unknown."""
    if seen.repeats >= MOSTLY_REPEATS:
        return None
    training = RowSet.parse(seen.training)
    prints, counts = sample_rows(cases, seen.columns, SAMPLE, model).repeats()
    # Only fingerprints up to the record's limit can be checked. Copies of one count once.
    checked, found = np.count_nonzero(prints <= training.limit), training.has(prints).sum()
    # Chance could match `most`. The variance is widened because `repeats` is itself an estimate.
    widening = 1 + 2 * checked / max(len(training.low_bits), 1)
    expected = checked * seen.repeats
    most = expected + 4 * math.sqrt(expected * (1 - seen.repeats) * widening)
    if found > most or (found == checked and seen.repeats**checked < 0.001):
        return True
    all_are_new = checked == len(counts) and not found
    return False if all_are_new or checked >= most + FEWEST_NEW else None


def missing_columns(model: Model, source: Source) -> list[str]:
    """The columns that the model's fingerprints need and the source does not have."""
    columns = model.provenance.rows_seen.columns if model.provenance.rows_seen else ()
    return absent_names(columns, source.columns)


def _checksum(cases: Cases, columns: Sequence[str], model: Model | None = None) -> int:
    prints, counts = sample_rows(cases, columns, TRAINING_KEPT, model).repeats()
    return int((prints * counts).sum()) % 2**32


def columns_needed(model: Model, source: Source) -> list[str]:
    """The columns to scan, both to score rows with the model and to tell if it trained on them."""
    seen = rows_seen(model, source)
    return [*model.inputs, *(seen.columns if seen else ())]


def earlier_holdout(model: Model, source: Source) -> Holdout:
    """The keys that the model did not train on: those that it held out, and any that came later."""
    then = model.provenance
    share = 0 if then.rows_seen and then.rows_seen.by_cells else then.holdout or 0
    spelt = {fold_name(name): name for name in source.columns}
    key = tuple(spelt.get(fold_name(name), name) for name in then.key)
    return Holdout(share, then.seed, key or (ROW_ID,), None, then.last_key)


def are_the_training_cases(model: Model, cases: Cases) -> bool:
    """Whether the cases reproduce the model's class counts and every rule's counts exactly."""
    assert model.classifier
    if (cases.classes, tuple(cases.class_cases)) != (model.classes, model.class_cases):
        return False
    checks = evaluate_on(model, cases, list(model.classes), check_rules=True).rule_checks
    rules = model.mined.take(model.classifier.rules[:-1])
    stored = zip(rules.cases.tolist(), rules.correct.tolist(), strict=True)
    return [(check.cases, check.correct) for check in checks] == list(stored)


def holdout_by_key(model: Model, source: Source) -> Holdout | None:
    """A holdout that makes the scan flag the rows new to the model, if the source has its key."""
    earlier = earlier_holdout(model, source)
    has_key = earlier.last_key is not None and set(earlier.key) <= set(source.columns)
    return Holdout(1.0, 0, earlier.key, earlier) if has_key else None


def may_have_trained_on(model: Model, snapshot: Snapshot) -> bool | None:
    """Whether testing the model on a snapshot scanned with `holdout_by_key` would be in-sample.

    Rows of the training table count as seen until their keys or cells show them to be new. Rows
    from elsewhere count as new, but give None if they are too few for their cells to confirm it.
    """
    cases, seen = snapshot.cases(), rows_seen(model, snapshot.source)
    overlap = includes_training_rows(seen, cases, model) if seen else None
    if overlap or (overlap is None and are_the_training_cases(model, cases)):
        return True
    if seen and seen.whole is not None and seen.whole == _checksum(cases, seen.columns, model):
        return True
    if not _shares_a_table(model, snapshot.source) and not missing_columns(model, snapshot.source):
        return None if overlap is None and seen and seen.repeats < MOSTLY_REPEATS else False
    if holdout_by_key(model, snapshot.source):
        return bool(snapshot.cases(SEEN_BEFORE).total)
    return overlap is None


def _shares_a_table(model: Model, source: Source) -> bool:
    """Whether the source reads a table of the same name as training did, even through a view."""
    trained = model.provenance
    if source.query is not None and source.query == trained.query:
        return True
    then = source.tables_read_by(trained.table, trained.query)
    then |= {name.rpartition(".")[2] for name in then}  # without its schema
    return bool(set(map(str.lower, then)) & set(map(str.lower, source.tables_read())))
