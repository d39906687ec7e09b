"""Cross-validation, a holdout, and a test table: all from one scan of the source."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from diskcarm.cases.copies import Copies, find_copies, join_folds
from diskcarm.cases.groups import HELD_OUT, TRAINING
from diskcarm.cases.table import Cases, Table
from diskcarm.classifiers.learning import fit_classifier
from diskcarm.errors import InputError
from diskcarm.evaluation.trial import Trial, classes_of, try_out
from diskcarm.model import Column, Model
from diskcarm.passwords import scrubbed_sql
from diskcarm.progress import log
from diskcarm.results import Evaluation, Method
from diskcarm.values import Label


def noted_copies(table: Table) -> Copies | None:
    if copies := find_copies(table):
        log.warning(
            f"about {copies.share:.0%} of the cases in {table.source.description} are copies of "
            "others; each stays with its original, so that none is both learnt from and tested on"
        )
    return copies


def cross_validate(table: Table, folds: int, seed: int, steady: Mapping[str, Column]) -> Evaluation:
    """Stratified folds. Cuts, items and rules are learnt from each fold's training cases alone."""
    copies, cases, noun = noted_copies(table), table.cases().total, "cases"
    if copies:
        cases, noun = len(copies.sample.repeats()[0]), "different cases"
    if cases < folds:
        raise InputError(f"--folds is {folds}, but there are only {cases} {noun}; give fewer")
    table.deal_folds(folds, seed)
    if copies:
        join_folds(table, copies, folds, seed)
    classes, trials, warnings = list(table.classes.values()), [], []
    for fold in range(folds):
        if not (tested := table.cases((fold,))).total:  # its few cases followed their originals
            continue
        training = table.cases(tuple(other for other in range(folds) if other != fold))
        model = fit_classifier(training, steady, last_use=False)
        warnings.append(model.warnings)
        trials.append(replace(try_out(model, tested, classes), scores=[]))
        log.info("fold %d of %d: accuracy %.4f", fold + 1, folds, trials[-1].fold.accuracy)
    for warning in warnings[0]:
        if all(warning in others for others in warnings):  # then a fit would give it too
            log.warning(warning)
    return _summed("cross-validation", table, classes, trials, seed)


def hold_out(table: Table, seed: int, steady: Mapping[str, Column]) -> tuple[Model, Evaluation]:
    """Learn from the rows that are not held out, and test on the others."""
    training, held_out = table.cases(TRAINING), table.cases(HELD_OUT)
    if not training.total or not held_out.total:
        raise InputError(
            f"--holdout leaves {training.total:,} cases to learn from and {held_out.total:,} to "
            "test on; change its share, or use cross-validation on so small a table"
        )
    model = fit_classifier(training, steady, last_use=False)
    classes = list(table.classes.values())
    return model, _summed("holdout", table, classes, [try_out(model, held_out, classes)], seed)


def test(model: Model, cases: Cases, in_sample: bool) -> Evaluation:
    """A stored model on labelled rows. They are `in_sample` if it may have trained on some."""
    classes = classes_of(model, cases)
    trial = try_out(model, cases, classes, check_rules=True)
    return _summed("in-sample" if in_sample else "test", cases.table, classes, [trial], None)


def _summed(
    method: Method, table: Table, classes: list[Label], trials: list[Trial], seed: int | None
) -> Evaluation:
    confusion = sum((trial.confusion for trial in trials[1:]), trials[0].confusion)
    by_class = zip(*(trial.class_auc for trial in trials), strict=True)
    known = [[area for area in areas if area is not None] for areas in by_class]
    query = getattr(table.source, "query", None)
    return Evaluation(
        method,
        tuple(classes),
        tuple(map(tuple, confusion.tolist())),
        tuple(fmean(areas) if areas else None for areas in known),
        tuple(trial.fold for trial in trials),
        trials[0].rule_checks,
        f"the query {scrubbed_sql(query)}" if query else table.source.description,
        seed,
    )
