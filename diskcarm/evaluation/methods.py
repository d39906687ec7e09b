"""Cross-validation, a holdout, and a test table: all from one scan of the source."""

from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from diskcarm import values
from diskcarm.cases.groups import HELD_OUT, NEW_TO_BOTH, TRAINING
from diskcarm.cases.table import Cases, Table
from diskcarm.classifiers.learning import fit_classifier
from diskcarm.errors import InputError
from diskcarm.evaluation.trial import Trial, try_out
from diskcarm.model import Column, Model
from diskcarm.progress import log
from diskcarm.results import Evaluation
from diskcarm.values import Label


def cross_validate(table: Table, folds: int, seed: int, steady: Mapping[str, Column]) -> Evaluation:
    """Stratified folds. Cuts, items and rules are learnt from each fold's training cases alone."""
    labelled = table.cases().total
    if labelled < folds:
        raise InputError(f"--folds is {folds}, but there are only {labelled} cases; give fewer")
    table.deal_folds(folds, seed)
    classes, trials = list(table.classes.values()), []
    for fold in range(folds):
        training = table.cases(tuple(other for other in range(folds) if other != fold))
        model = fit_classifier(training, steady, last_use=False)
        trials.append(try_out(model, table.cases((fold,)), classes))
        log.info("fold %d of %d: accuracy %.4f", fold + 1, folds, trials[-1].fold.accuracy)
    return _summed("cross-validation", table, classes, trials, seed)


def hold_out(table: Table, seed: int, steady: Mapping[str, Column]) -> tuple[Model, Evaluation]:
    """Learn from the rows that the scan did not hold out, and test on the others."""
    training, held_out = table.cases((TRAINING,)), table.cases((HELD_OUT, NEW_TO_BOTH))
    if not training.total or not held_out.total:
        raise InputError(
            f"--holdout leaves {training.total:,} cases to learn from and {held_out.total:,} to "
            "test on; change its share, or use cross-validation on so small a table"
        )
    model = fit_classifier(training, steady, last_use=False)
    classes = list(table.classes.values())
    return model, _summed("holdout", table, classes, [try_out(model, held_out, classes)], seed)


def test(model: Model, cases: Cases) -> Evaluation:
    """A model on other labelled rows, which may have classes that it never saw."""
    labels = {values.as_category(label): label for label in (*cases.classes, *model.classes)}
    classes = sorted(labels.values(), key=values.class_order)
    trial = try_out(model, cases, classes, check_rules=True)
    return _summed("test", cases.table, classes, [trial], None)


def _summed(
    method: Literal["cross-validation", "holdout", "test"],
    table: Table,
    classes: list[Label],
    trials: list[Trial],
    seed: int | None,
) -> Evaluation:
    confusion = sum((trial.confusion for trial in trials[1:]), trials[0].confusion)
    by_class = zip(*(trial.class_auc for trial in trials), strict=True)
    known = [[area for area in areas if area is not None] for areas in by_class]
    return Evaluation(
        method,
        tuple(classes),
        tuple(map(tuple, confusion.tolist())),
        tuple(fmean(areas) if areas else None for areas in known),
        tuple(trial.fold for trial in trials),
        trials[0].rule_checks,
        table.source.description,
        seed,
    )
