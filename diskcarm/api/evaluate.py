"""`evaluate`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from diskcarm.api.fit import MINING_ONLY, fixed_columns, refuse_options, scanned
from diskcarm.api.gate import checked_seed, declare_key, holdout_of
from diskcarm.api.job import Job, PathLike
from diskcarm.api.stored import is_exported, predicting, read_model
from diskcarm.cases.snapshot import scan
from diskcarm.cases.splits import MAX_FOLDS
from diskcarm.errors import InputError, listed, refuse_password
from diskcarm.evaluation import folds, seen
from diskcarm.evaluation.holdout import settle
from diskcarm.model import Model
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.settings import FOR_READING, Settings, flag, whole_number
from diskcarm.paths import as_text
from diskcarm.progress import log


def evaluate(
    source: Any,
    *,
    target: str | None = None,
    table: str | None = None,
    query: str | None = None,
    name: str | Model | None = None,
    version: int | None = None,
    store: PathLike | None = None,
    folds: int | None = None,
    holdout: float | str | None = None,
    seed: int = 0,
    key: str | Sequence[str] | None = None,
    cuts_from: str | Model | None = None,
    save: bool = False,
    **options: Any,
) -> Evaluation:
    """Estimate how well `fit` would predict `target`, or test the model `name` on labelled rows.

    With a `target`, this is stratified cross-validation in 10 `folds`, or one `holdout` share,
    under `fit`'s options. Without, it tests a stored model; on rows that the model may have
    trained on, the method is "in-sample". With `save`, the result is stored beside the model.
    """
    if store is not None and is_exported(store) and target is None and not isinstance(name, Model):
        name, store = read_model(store, name, version), None
        if save:
            raise InputError("--save needs a model in a store, not one in a JSON file")
    job = Job.open("evaluate", source, table, query, store, options)
    refuse_options(job, MINING_ONLY, "is for mine, since a classifier needs all rules")
    if save:
        job.needed_store().check_writable()
    if target is None:
        learning = {"folds": folds, "holdout": holdout, "cuts_from": cuts_from}
        defaults = vars(Settings())
        learning |= {
            key: True
            for key, value in vars(job.settings).items()
            if value != defaults[key] and key not in FOR_READING
        }
        for option in (option for option, value in learning.items() if value is not None):
            raise InputError(f"{flag(option)} is for learning new models; give a --target too")
        return _test(job, name, version, save)
    if isinstance(name, Model) or version is not None or (name and not save):
        raise InputError("give --target to cross-validate, or --name to test a model; not both")
    if folds is not None and holdout is not None:
        raise InputError("give --folds or --holdout, not both")
    job.aim_at(target)
    declare_key(job.source, key)
    refuse_password("--name", name)
    folds = whole_number("folds", 10 if folds is None else folds, 2, MAX_FOLDS)
    seed, fixed = checked_seed(seed), fixed_columns(job, cuts_from)
    split = None if holdout is None else holdout_of(job.source, holdout, seed)
    job.run.model = name or as_text(job.source.name)
    with job.recorded():
        with scanned(job, target, fixed, split) as rows:
            if split:
                settle(rows, split, folds.noted_copies(rows), None)
                model, result = folds.hold_out(rows, seed, fixed)
                for warning in model.warnings:
                    log.warning(warning)
            else:
                result = folds.cross_validate(rows, folds, seed, fixed)
        if save:
            settings = rows.settings.to_dict() | {"target": rows.target}
            job.patient_store().save_evaluation(result, job.run.model, None, settings)
        return result


def _test(job: Job, name: str | Model | None, version: int | None, save: bool) -> Evaluation:
    if isinstance(name, Model):
        model = name
    elif name is None and not (job.store and job.store.exists()):
        raise InputError("give --target to cross-validate, or --name and --store to test a model")
    else:
        model = job.needed_store().load(name, version, classifier=True, mined=False)
    job.aim_at(model.target)
    predicting(model)
    job.run.model, job.run.version = model.name, model.version or None
    nothing_else = replace(job.settings, columns=(model.target,))
    arguments = nothing_else, job.resources, job.meter, seen.by_key(model, job.source)
    needed = seen.columns_needed(model, job.source)
    with job.recorded():
        with scan(job.source, model.target, *arguments, also=needed) as rows:
            job.run.rows = rows.stats.rows
            rows.read_classes_as(model)
            in_sample = seen.may_have_trained_on(model, rows)
            result = folds.test(model, rows.cases(), bool(in_sample))
        if in_sample:
            absent = seen.lacking(model, job.source)
            log.warning(
                "%s may have trained on rows of %s, so these figures flatter it and are no test; "
                "give only rows that it has not seen%s, or fit with --holdout",
                model.title,
                job.source.description,
                f", with {listed(absent)} to know them by" if absent else "",
            )
        elif in_sample is None and save:
            log.warning(
                "%s has too few rows to show whether %s trained on them; the figures are saved as "
                "a test, which they are only if it did not",
                job.source.description,
                model.title,
            )
        if save:
            job.patient_store().save_evaluation(result, model.name, model.version)
        return result
