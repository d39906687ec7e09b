"""What a model remembers of its rows, and whether other rows are among those that it trained on.

A key tells that only while it stays with its row. So a model also keeps the fingerprints of a few
of its training rows, which show when they come again, and of held-out rows, which it never saw.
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
from diskcarm.evaluation.figures import evaluate_on
from diskcarm.model import Model
from diskcarm.model.provenance import RowsSeen
from diskcarm.sources.base import ROW_ID, Source
from diskcarm.values import Array

TRAINING_KEPT, HELD_OUT_KEPT = 512, 2_048
BY_NATURE = 0.9
"""Where this share of rows has an equal, a row's cells do not say which row it is."""
FEWEST_STRANGERS = 10
"""Sampled rows that must be strangers before the rest are taken to be."""
MOST_APPENDS = 64
"""Rows that come more often than this are not worth a pass to look for copies."""


@dataclass(frozen=True)
class RowSet:
    """All the fingerprints of some rows up to a limit, each by its low 32 bits."""

    limit: int
    tails: Array

    @classmethod
    def of(cls, prints: Array, limit: int) -> "RowSet":
        return cls(limit, np.unique(prints & 0xFFFFFFFF))

    @classmethod
    def parse(cls, text: str) -> "RowSet":
        packed = base64.b64decode(text)
        return cls(int.from_bytes(packed[:8]), np.frombuffer(packed[8:], ">u4").astype(np.int64))

    def __str__(self) -> str:
        return base64.b64encode(self.limit.to_bytes(8) + self.tails.astype(">u4").data).decode()

    def has(self, prints: Array) -> Array:
        if not len(self.tails):
            return np.zeros(len(prints), bool)
        return np.asarray((prints <= self.limit) & among(prints & 0xFFFFFFFF, self.tails))


def record_rows(snapshot: Snapshot, columns: Sequence[str], by_cells: bool | None) -> RowsSeen:
    """`by_cells` is None where nothing was held out."""
    training = snapshot.cases(None if by_cells is None else TRAINING)
    most = TRAINING_KEPT if by_cells is None else SAMPLE
    sample = sample_rows(training, columns, most)
    prints, counts = sample.repeats()
    times = times_copied(counts, len(columns))
    if times == 1 and len(counts) and 1 < np.median(counts) <= MOST_APPENDS:
        times = times_appended(training, columns)
    # One more of each, so that a sample without repeats does not promise none.
    repeats = (counts[counts > times].sum() + 1) / (counts.sum() + 1)
    held_out = None
    if by_cells is not None and repeats < BY_NATURE:
        tested = sample_rows(snapshot.cases(HELD_OUT), columns, SAMPLE)
        limit, unseen = min(sample.limit, tested.limit), tested.repeats()[0]
        held_out = str(_lowest(np.setdiff1d(unseen, prints), limit, HELD_OUT_KEPT))
    trained = str(_lowest(prints, sample.limit, TRAINING_KEPT))
    whole = None if by_cells is None else _checksum(snapshot.cases(), columns)
    return RowsSeen(list(columns), trained, float(repeats), held_out, bool(by_cells), whole)


def rows_seen(model: Model | None, source: Source) -> RowsSeen | None:
    """None if the model keeps no record, or the source lacks one of its columns."""
    return None if model is None or lacking(model, source) else model.provenance.rows_seen


def includes_training_rows(seen: RowsSeen, cases: Cases, model: Model) -> bool | None:
    """Whether more of the cases equal training rows than nature explains; None if unknown."""
    if seen.repeats >= BY_NATURE:
        return None
    training = RowSet.parse(seen.training)
    prints, counts = sample_rows(cases, seen.columns, SAMPLE, model).repeats()
    # Each counts once, since copies among these cases are no further evidence.
    sampled, found = np.count_nonzero(prints <= training.limit), training.has(prints).sum()
    # The share of repeats is itself an estimate, from pairs of rows.
    doubt = 1 + 2 * sampled / max(len(training.tails), 1)
    expected = sampled * seen.repeats
    most = expected + 4 * math.sqrt(expected * (1 - seen.repeats) * doubt)
    if found > most or (found == sampled and seen.repeats**sampled < 0.001):
        return True
    all_strangers = sampled == len(counts) and not found
    return False if all_strangers or sampled >= most + FEWEST_STRANGERS else None


def lacking(model: Model, source: Source) -> list[str]:
    """The columns by which the model knows its rows, and which the source does not have."""
    present = {name.strip().casefold() for name in source.columns}
    columns = model.provenance.rows_seen.columns if model.provenance.rows_seen else ()
    return [name for name in columns if name.strip().casefold() not in present]


def _checksum(cases: Cases, columns: Sequence[str], model: Model | None = None) -> int:
    prints, counts = sample_rows(cases, columns, TRAINING_KEPT, model).repeats()
    return int((prints * counts).sum()) % 2**32


def _lowest(ascending: Array, limit: int, most: int) -> RowSet:
    kept = ascending[ascending <= limit]
    return RowSet.of(kept[:most], int(kept[most]) - 1 if len(kept) > most else limit)


def columns_needed(model: Model, source: Source) -> list[str]:
    """To score the source's rows with the model, and to tell which of them it trained on."""
    seen = rows_seen(model, source)
    return [*model.inputs, *(seen.columns if seen else ())]


def earlier_holdout(model: Model, source: Source) -> Holdout:
    """Which keys the model did not train on: those that it held out, and any that came later."""
    then = model.provenance
    share = 0 if then.rows_seen and then.rows_seen.by_cells else then.holdout or 0
    spelt = {name.strip().casefold(): name for name in source.columns}
    key = tuple(spelt.get(name.strip().casefold(), name) for name in then.key)
    return Holdout(share, then.seed, key or (ROW_ID,), None, then.last_key)


def are_the_training_cases(model: Model, cases: Cases) -> bool:
    """Whether the cases give every count that the model has stored."""
    assert model.classifier
    if (cases.classes, tuple(cases.class_cases)) != (model.classes, model.class_cases):
        return False
    checks = evaluate_on(model, cases, list(model.classes), check_rules=True).rule_checks
    rules = model.mined.take(model.classifier.rules[:-1])
    stored = zip(rules.cases.tolist(), rules.correct.tolist(), strict=True)
    return [(check.cases, check.correct) for check in checks] == list(stored)


def by_key(model: Model, source: Source) -> Holdout | None:
    """Sorts a test's rows into those that the model saw and the rest, if they carry its key."""
    earlier = earlier_holdout(model, source)
    tells = earlier.last_key is not None and set(earlier.key) <= set(source.columns)
    return Holdout(1.0, 0, earlier.key, earlier) if tells else None


def may_have_trained_on(model: Model, snapshot: Snapshot) -> bool | None:
    """Of a table scanned `by_key`. Rows of the training table must be shown to be new.

    None for rows from elsewhere that are too few for their cells to tell.
    """
    cases, seen = snapshot.cases(), rows_seen(model, snapshot.source)
    overlap = includes_training_rows(seen, cases, model) if seen else None
    if overlap or (overlap is None and are_the_training_cases(model, cases)):
        return True
    if seen and seen.whole is not None and seen.whole == _checksum(cases, seen.columns, model):
        return True
    if not _shares_a_table(model, snapshot.source) and not lacking(model, snapshot.source):
        return None if overlap is None and seen and seen.repeats < BY_NATURE else False
    if by_key(model, snapshot.source):
        return bool(snapshot.cases(SEEN_BEFORE).total)
    return overlap is None


def _shares_a_table(model: Model, source: Source) -> bool:
    """Going by names, through views and queries."""
    trained = model.provenance
    if source.query is not None and source.query == trained.query:
        return True
    then = source.tables_read_by(trained.table, trained.query)
    then |= {name.rpartition(".")[2] for name in then}  # without its schema
    return bool(set(map(str.lower, then)) & set(map(str.lower, source.tables_read())))
