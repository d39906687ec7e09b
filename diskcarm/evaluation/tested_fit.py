"""A classifier and, where rows are held out, its test and the gate's verdict."""

from dataclasses import replace

from diskcarm.cases.fingerprints import identifying_columns
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import Holdout
from diskcarm.classifiers.training import FixedColumns, fit_classifier
from diskcarm.evaluation.folds import hold_out, warn_of_copies
from diskcarm.evaluation.gate import Gate
from diskcarm.evaluation.holdout import choose_split
from diskcarm.evaluation.seen import record_rows
from diskcarm.model import Model
from diskcarm.model.evaluation import Evaluation


def fit_and_test(
    snapshot: Snapshot, fixed: FixedColumns, holdout: Holdout | None, seed: int, gate: Gate
) -> tuple[Model, Evaluation | None, list[str]]:
    """The model, its test, and why it fails the gate. `holdout` must be that of the scan."""
    source, last_key = snapshot.source, snapshot.columns.stats.last_key
    last_key = source.last_key(snapshot.rows) if last_key is None else last_key
    evaluation, failures = None, []
    if holdout:
        gate.check_classes(snapshot)
        split = choose_split(snapshot, holdout, warn_of_copies(snapshot), gate.rival)
        model, evaluation = hold_out(snapshot, seed, fixed)
        failures = gate.failures(model, evaluation, snapshot, split)
        seen = record_rows(snapshot, split.columns, split.by_cells)
    else:
        seen = record_rows(snapshot, identifying_columns(snapshot.columns), None)
        model = fit_classifier(snapshot, snapshot.cases(), fixed, last_use=True)
    share = holdout.share if holdout else None
    provenance = replace(
        model.provenance, holdout=share, seed=seed, last_key=last_key, rows_seen=seen
    )
    return replace(model, provenance=provenance), evaluation, failures
