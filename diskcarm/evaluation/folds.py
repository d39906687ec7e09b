"""Cross-validation, a holdout, and a test table: all from one scan of the source."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from diskcarm.cases.copies import Copies, find_copies, join_folds
from diskcarm.cases.snapshot import Snapshot
from diskcarm.cases.splits import HELD_OUT, TRAINING
from diskcarm.classifiers.training import fit_classifier
from diskcarm.errors import InputError, listed
from diskcarm.evaluation.figures import Figures, classes_of, evaluate_on
from diskcarm.evaluation.seen import may_have_trained_on, missing_columns
from diskcarm.model import Column, Model
from diskcarm.model.evaluation import Evaluation, Method
from diskcarm.passwords import scrubbed_sql
from diskcarm.progress import log
from diskcarm.values import Label


def warn_of_copies(snapshot: Snapshot) -> Copies | None:
    if copies := find_copies(snapshot.cases()):
        log.warning(
            f"about {copies.share:.0%} of the cases in {snapshot.source.description} are copies of "
            "others; each stays with its original, so that none is both learnt from and tested on"
        )
    return copies


def cross_validate(
    snapshot: Snapshot, folds: int, seed: int, fixed: Mapping[str, Column]
) -> Evaluation:
    """Stratified folds. Cuts, items and rules are learnt from each fold's training cases alone."""
    copies, cases, noun = warn_of_copies(snapshot), snapshot.cases().total, "cases"
    if copies:
        cases, noun = len(copies.sample.repeats()[0]), "different cases"
    if cases < folds:
        raise InputError(f"--folds is {folds}, but there are only {cases} {noun}; give fewer")
    snapshot.deal_folds(folds, seed)
    if copies:
        join_folds(snapshot.cases(), copies, folds, seed)
    classes, results, warnings = snapshot.classes, [], []
    for fold in range(folds):
        if not (tested := snapshot.cases((fold,))).total:  # all its cases were copies, and moved
            continue
        training = snapshot.cases(tuple(other for other in range(folds) if other != fold))
        model = fit_classifier(snapshot, training, fixed, last_use=False)
        warnings.append(model.warnings)
        results.append(replace(evaluate_on(model, tested, classes), scores=[]))
        log.info("fold %d of %d: accuracy %.4f", fold + 1, folds, results[-1].fold.accuracy)
    for warning in warnings[0]:
        if all(warning in others for others in warnings):  # so a fit on all rows would warn too
            log.warning(warning)
    return _combine("cross-validation", snapshot, classes, results, seed)


def hold_out(
    snapshot: Snapshot, seed: int, fixed: Mapping[str, Column]
) -> tuple[Model, Evaluation]:
    """Learn from the rows that are not held out, and test on the others."""
    training, held_out = snapshot.cases(TRAINING), snapshot.cases(HELD_OUT)
    if not training.total or not held_out.total:
        raise InputError(
            f"--holdout leaves {training.total:,} cases to learn from and {held_out.total:,} to "
            "test on; change its share, or use cross-validation on so small a table"
        )
    model = fit_classifier(snapshot, training, fixed, last_use=False)
    result = evaluate_on(model, held_out, snapshot.classes)
    return model, _combine("holdout", snapshot, snapshot.classes, [result], seed)


def evaluate_stored(model: Model, snapshot: Snapshot, will_be_saved: bool) -> Evaluation:
    """A stored model on labelled rows. It is "in-sample" if the model may have trained on some."""
    snapshot, source = snapshot.with_classes_of(model), snapshot.source
    cases, in_sample = snapshot.cases(), may_have_trained_on(model, snapshot)
    if in_sample:
        absent = missing_columns(model, source)
        log.warning(
            "%s may have trained on rows of %s, so these figures flatter it and are no test; "
            "give only rows that it has not seen%s, or fit with --holdout",
            *(model.title, source.description),
            f", with {listed(absent)} to know them by" if absent else "",
        )
    elif in_sample is None and will_be_saved:
        log.warning(
            "%s has too few rows to show whether %s trained on them; the figures are saved as "
            "a test, which they are only if it did not",
            *(source.description, model.title),
        )
    classes = classes_of(model, cases)
    result = evaluate_on(model, cases, classes, check_rules=True)
    return _combine("in-sample" if in_sample else "test", snapshot, classes, [result], None)


def _combine(
    method: Method,
    snapshot: Snapshot,
    classes: list[Label],
    results: list[Figures],
    seed: int | None,
) -> Evaluation:
    confusion = sum((result.confusion for result in results[1:]), results[0].confusion)
    by_class = zip(*(result.class_auc for result in results), strict=True)
    known = [[area for area in areas if area is not None] for areas in by_class]
    query = snapshot.source.query
    return Evaluation(
        method,
        tuple(classes),
        tuple(map(tuple, confusion.tolist())),
        tuple(fmean(areas) if areas else None for areas in known),
        tuple(result.fold for result in results),
        results[0].rule_checks,
        f"the query {scrubbed_sql(query)}" if query else snapshot.source.description,
        seed,
    )
