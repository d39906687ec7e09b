"""`evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from diskcarm.api.job import Job
from diskcarm.api.learning_job import check_seed, fixed_columns, scan_to_learn
from diskcarm.api.stored import find_classifier, open_job
from diskcarm.cases.snapshot import scan
from diskcarm.cases.splits import MAX_FOLDS
from diskcarm.errors import InputError, refuse_password
from diskcarm.evaluation import seen
from diskcarm.evaluation.folds import cross_validate, evaluate_stored, hold_out, warn_of_copies
from diskcarm.evaluation.holdout import choose_split, holdout_of
from diskcarm.model import Model
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.keywords import keywords
from diskcarm.options.parsers import flag, whole_number
from diskcarm.options.settings import Settings, is_given
from diskcarm.options.table import FitOptions, StoredTestOptions, options_in
from diskcarm.paths import PathLike, as_text
from diskcarm.progress import log
from diskcarm.sources.locate import is_exported

FOLDS = 10


@keywords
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
    **options: Unpack[FitOptions],
) -> Evaluation:
    """Estimate how well `fit` would predict `target`, or test the model `name` on labelled rows.

    With a `target`, this is stratified cross-validation in 10 `folds`, or one `holdout` share,
    under `fit`'s options. Without, it tests a stored model; on rows that the model may have
    trained on, the method is "in-sample". With `save`, the result is stored beside the model.
    """
    if target is None:
        given = {"folds": folds, "holdout": holdout, "cuts_from": cuts_from, **options}
        for option in given.keys() - options_in(StoredTestOptions):
            if is_given(given[option]):
                raise InputError(f"{flag(option)} is for learning new models; give a --target too")
        no_store = "give --target to cross-validate, or --name and --store to test a model"
        model = find_classifier(source, name, version, store, options.get("wait"), table, no_store)
        if save and is_exported(store):
            raise InputError("--save needs a model in a store, not one in a JSON file")
        job = open_job("evaluate", source, model, table, query, store, options, model.target)
        return _test_stored(job, model, options, save)
    if isinstance(name, Model) or version is not None or (name and not save):
        raise InputError("give --target to cross-validate, or --name to test a model; not both")
    if folds is not None and holdout is not None:
        raise InputError("give --folds or --holdout, not both")
    refuse_password("--name", name)
    settings, seed = Settings.of(**options), check_seed(seed)
    folds = whole_number("folds", FOLDS if folds is None else folds, 2, MAX_FOLDS)
    job = Job.open("evaluate", source, table, query, store, options, target, key)
    if save:
        job.needed_store().check_writable()
    fixed = fixed_columns(job, cuts_from)
    split = None if holdout is None else holdout_of(job.source, holdout, seed)
    job.run.model = name or as_text(job.source.name)
    with job.record_run():
        with scan_to_learn(job, target, settings, fixed, split) as rows:
            if split:
                choose_split(rows, split, warn_of_copies(rows), None)
                model, result = hold_out(rows, seed, fixed)
                for warning in model.warnings:
                    log.warning(warning)
            else:
                result = cross_validate(rows, folds, seed, fixed)
        if save:
            used = rows.settings.to_dict() | {"target": rows.target.column.name}
            job.store_for_saving().save_evaluation(result, job.run.model, None, used)
        return result


def _test_stored(job: Job, model: Model, options: Mapping[str, Any], save: bool) -> Evaluation:
    if save:
        job.needed_store().check_writable()
    settings = Settings.of(**{**options, "columns": model.target})
    arguments = settings, job.resources, job.meter, seen.holdout_by_key(model, job.source)
    with job.record_run():
        needed = seen.columns_needed(model, job.source)
        with scan(job.source, model.target, *arguments, also=needed) as rows:
            job.run.rows = rows.rows
            result = evaluate_stored(model, rows, save)
        if save:
            job.store_for_saving().save_evaluation(result, model.name, model.version)
        return result
