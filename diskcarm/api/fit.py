"""`fit` and `mine`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from diskcarm.api.fitted import FittedModel
from diskcarm.api.gate import (
    GATE_HOLDOUT,
    checked_seed,
    declare_key,
    holdout_of,
    last_key,
    thresholds_of,
)
from diskcarm.api.job import Job, PathLike
from diskcarm.cases.classes import check_learnable
from diskcarm.cases.fingerprints import identifying_columns
from diskcarm.cases.roles import resolve_names
from diskcarm.cases.snapshot import Snapshot, scan
from diskcarm.cases.splits import TRAINING, Holdout
from diskcarm.classifiers.training import fit_classifier, mine_rules
from diskcarm.errors import GateError, InputError, find_name, listed, refuse_password
from diskcarm.evaluation.folds import hold_out, noted_copies
from diskcarm.evaluation.gate import Gate
from diskcarm.evaluation.holdout import settle
from diskcarm.evaluation.seen import Seen, columns_needed
from diskcarm.model import Column, Model
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.settings import flag, whole_number
from diskcarm.passwords import scrubbed_sql
from diskcarm.paths import as_text
from diskcarm.progress import log, warn
from diskcarm.sources.frames import FrameSource
from diskcarm.sources.sqlite.source import SqliteSource
from diskcarm.sqlite.publish import destination
from diskcarm.sqlite.tables import folded
from diskcarm.writing.kept_file import KeptFile

MINING_ONLY = ("classes", "require", "top")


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
    **options: Any,
) -> FittedModel:
    """Learn a classifier of `target`, and store it as the next version of `name`.

    `source` is a SQLite file, a data file, a pattern of files, a SQLAlchemy URL or engine, or a
    frame. The model goes into `store`: by default the SQLite source itself, or for a data file or
    a pattern a database named after it. Other sources have none, and their models are returned.
    `options` are those of the command, such as `algorithm="cmar"` or `min_support="2%"`.
    A version that misses a `gate` such as `"auc >= 0.7"` raises `GateError`.
    """
    job = Job.open("fit", source, table, query, store, options)
    refuse_options(job, MINING_ONLY, "is for mine, since a classifier needs all rules")
    job.aim_at(target)
    file = KeptFile.of(job, table)
    name = _prepare(job, name, file, "", target, keep)
    needs = Gate(thresholds_of(gate, min_accuracy), _current(job, name) if no_worse else None)
    if holdout is None and (needs.thresholds or no_worse):
        holdout = float(GATE_HOLDOUT)
    seed = checked_seed(seed)
    declare_key(job.source, key)
    split = None if holdout is None else holdout_of(job.source, holdout, seed, needs.rival)
    fixed = fixed_columns(job, cuts_from)
    with job.recorded(), _read_once(job, file, target):
        evaluation, failures = None, []
        keyed = Holdout(0, seed, job.source.key) if key else None  # to note the last key
        with scanned(job, target, fixed, split or keyed, needs.rival) as rows:
            newest = last_key(rows)
            if split:
                needs.check_classes(rows)
                held = settle(rows, split, noted_copies(rows), needs.rival)
                model, evaluation = hold_out(rows, seed, fixed)
                failures = needs.failures(model, evaluation, rows, held)
                seen = Seen.record(rows.cases(TRAINING), held.columns, held.by_cells)
            else:
                seen = Seen.record(rows.cases(), identifying_columns(rows), None)
                model = fit_classifier(rows.cases(), fixed, last_use=True)
        chosen: dict[str, Any] = {"holdout": split and split.share, "seed": seed}
        chosen |= {"last_key": newest, **seen.to_settings()}
        if isinstance(job.source, SqliteSource) and not job.source.has_rowid:
            chosen["no_rowid"] = True  # exported SQL must number a view's rows itself
        if isinstance(job.source, FrameSource) and job.source.is_boolean(model.target):
            chosen["boolean_target"] = True
        model = replace(model, name=name, settings={**model.settings, **chosen})
        fitted = _saved(job, model, file, keep, evaluation, current=not failures)
        if failures:
            kept = f"version {fitted.version} of {name!r} is stored but not current"
            raise GateError(
                f"{kept if job.store else 'no model'}: {'; and '.join(failures)}", fitted
            )
        return fitted


def mine(
    source: Any,
    *,
    target: str,
    table: str | None = None,
    query: str | None = None,
    name: str | None = None,
    store: PathLike | None = None,
    cuts_from: str | Model | None = None,
    keep: int | None = None,
    **options: Any,
) -> FittedModel:
    """Find and store rules about `target`, with no classifier. The arguments are those of `fit`."""
    job = Job.open("mine", source, table, query, store, options)
    if job.settings.algorithm == "scorecard":
        raise InputError("a scorecard is a classifier; learn one with fit")
    refuse_options(job, ("max_rules",), "is for classifiers; to keep the best rules, give --top")
    job.aim_at(target)
    file = KeptFile.of(job, table)
    name = _prepare(job, name, file, "_rules", target, keep)
    fixed = fixed_columns(job, cuts_from)
    with job.recorded(), _read_once(job, file, target):
        with scanned(job, target, fixed) as rows:
            model = mine_rules(rows.cases(), fixed, options.get("min_support") is not None)
        return _saved(job, replace(model, name=name), file, keep)


def refuse_options(job: Job, names: tuple[str, ...], why: str) -> None:
    for name in names:
        if getattr(job.settings, name):
            raise InputError(f"{flag(name)} {why}")


def fixed_columns(job: Job, cuts_from: str | Model | None) -> dict[str, Column]:
    if isinstance(cuts_from, str):
        cuts_from = job.needed_store().load(cuts_from, mined=False)
    if not cuts_from:
        return {}
    # A column that had no two values showed nothing of its kind, so it is decided afresh.
    declared = cuts_from.settings.get("categorical", ())
    return {
        column.name: column
        for column in cuts_from.columns
        if column.left_out not in ("empty", "constant") or column.name in declared
    }


@contextmanager
def scanned(
    job: Job,
    target: str,
    fixed: dict[str, Column],
    holdout: Holdout | None = None,
    rival: Model | None = None,
) -> Iterator[Snapshot]:
    """The job's source in scratch, if something can be learnt from it."""
    also = columns_needed(rival, job.source) if rival else ()
    arguments = job.settings, job.resources, job.meter, holdout, fixed, also
    with scan(job.source, target, *arguments) as rows:
        check_learnable(list(rows.classes.values()), rows.target, rows.settings)
        job.run.rows = rows.stats.rows
        yield rows


def _prepare(
    job: Job, name: str | None, file: KeptFile | None, suffix: str, target: str, keep: int | None
) -> str:
    """Settle the model's name, and refuse now whatever would stop it from being stored."""
    source, store = job.source, job.store
    refuse_password("--name", name)
    default = as_text(file.table if file else source.name) + suffix
    job.run.model = name = default if name is None else name
    if keep is not None:
        whole_number("keep", keep, 1, 10**9)
    if store:
        store.check_writable()
        target = find_name(target, source.columns, "column", source.description)
        store.check_name(name, target, is_classifier=not suffix)
    if file:
        file.check()
    return name


def _read_once(job: Job, file: KeptFile | None, target: str) -> AbstractContextManager[None]:
    resolve_names(job.source, target, job.settings)  # a mistyped one need not wait for the file
    return file.read() if file else nullcontext()


def _current(job: Job, name: str) -> Model | None:
    store = job.needed_store()
    if not store.current_version(name):
        return None
    model, present = store.load(name, mined=False), folded(job.source.columns)
    if absent := [column for column in model.inputs if not folded([column]) <= present]:
        raise InputError(
            f"--no-worse must score these rows with {model.title}, which reads {listed(absent)};"
            " keep that in the source and give it to --ignore, or fit once without --no-worse"
        )
    return model


def _saved(
    job: Job,
    model: Model,
    file: KeptFile | None,
    keep: int | None,
    evaluation: Evaluation | None = None,
    current: bool = True,
) -> FittedModel:
    meter = job.meter
    if model.query and (query := scrubbed_sql(model.query)) != model.query:
        log.warning("the query is kept without its password, so exported SQL needs a --table")
        model = replace(model, query=query)
    with ExitStack() as stack:
        transaction = None
        if file:  # the rows and their model appear together, but a miss replaces no rows
            model, store = replace(model, table=file.table), job.patient_store()
            if current or not destination(store.path, file.table, store.wait):
                with meter.stage("import"):
                    transaction = stack.enter_context(file.publishing())
        passes = {stage: round(count, 6) for stage, count in meter.passes.items()}
        model = replace(model, passes=passes, seconds=dict(meter.seconds))
        if job.store:
            with meter.stage("store"):
                model = job.patient_store().save(model, current, keep, evaluation, transaction)
                stack.close()
            job.run.version = model.version
    model = replace(model, seconds=dict(meter.seconds))
    for warning in model.warnings:
        warn(warning, shown=True)
    return FittedModel.of(model, job.store.path if job.store else None, evaluation)
