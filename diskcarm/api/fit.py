"""`fit`."""

from collections.abc import Sequence
from typing import Any, Unpack

from diskcarm.api.fitted import FittedModel
from diskcarm.api.job import Job
from diskcarm.api.learning_job import NewVersion, check_seed, fixed_columns, scan_to_learn
from diskcarm.cases.splits import Holdout
from diskcarm.errors import GateError, InputError, absent_names, listed
from diskcarm.evaluation.gate import GATE_HOLDOUT, Gate
from diskcarm.evaluation.holdout import holdout_of
from diskcarm.evaluation.tested_fit import fit_and_test
from diskcarm.model import Model
from diskcarm.options.keywords import keywords
from diskcarm.options.settings import Settings
from diskcarm.options.table import FitOptions
from diskcarm.paths import PathLike


@keywords
def fit(
    source: Any,
    *,
    target: str,
    table: str | None = None,
    query: str | None = None,
    name: str | None = None,
    store: PathLike | None = None,
    cuts_from: str | Model | None = None,
    holdout: float | str | None = None,
    seed: int = 0,
    key: str | Sequence[str] | None = None,
    min_accuracy: float | str | None = None,
    gate: str | Sequence[str] | None = None,
    no_worse: bool = False,
    keep: int | None = None,
    **options: Unpack[FitOptions],
) -> FittedModel:
    """Learn a classifier of `target`, and store it as the next version of `name`.

    `source` is a SQLite file, a data file, a pattern of files, a SQLAlchemy URL or engine, or a
    frame. The model goes into `store`: by default the SQLite source itself, or for a data file or
    a pattern a database named after it. Other sources have none, and their models are returned.
    `options` are those of the command, such as `algorithm="cmar"` or `min_support="2%"`.
    A version that misses a `gate` such as `"auc >= 0.7"` raises `GateError`.
    """
    settings, seed = Settings.of(**options), check_seed(seed)
    job = Job.open("fit", source, table, query, store, options, target, key)
    version = NewVersion(job, name, table, target, keep, is_classifier=True)
    needs = Gate.of(gate, min_accuracy, _current(job, version.name) if no_worse else None)
    if holdout is None and (needs.thresholds or no_worse):
        holdout = GATE_HOLDOUT
    split = None if holdout is None else holdout_of(job.source, holdout, seed, needs.rival)
    # With no holdout, a --key is still read, so that the model can store the highest.
    keys_only = Holdout(0, seed, job.source.key) if key else None
    fixed = fixed_columns(job, cuts_from)
    with job.record_run(), version.holding_file(settings):
        with scan_to_learn(job, target, settings, fixed, split or keys_only, needs.rival) as rows:
            model, evaluation, failures = fit_and_test(rows, fixed, split, seed, needs)
        model = version.save(model, evaluation, current=not failures)
        fitted = FittedModel.of(model, job.store.path if job.store else None, evaluation)
        if failures:
            kept = f"version {model.version} of {model.name!r} is stored but not current"
            raise GateError(
                f"{kept if job.store else 'no model'}: {'; and '.join(failures)}", fitted
            )
        return fitted


def _current(job: Job, name: str) -> Model | None:
    store = job.needed_store()
    if not store.current_version(name):
        return None
    model = store.load(name, mined=False)
    if absent := absent_names(model.inputs, job.source.columns):
        raise InputError(
            f"--no-worse must score these rows with {model.title}, which reads {listed(absent)};"
            " keep that in the source and give it to --ignore, or fit once without --no-worse"
        )
    return model
