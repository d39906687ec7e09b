"""`fit` and `mine`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from diskcarm.api.fitted import FittedModel
from diskcarm.api.gate import GATE_HOLDOUT, Gate, checked_seed, holdout_of
from diskcarm.api.job import Job, PathLike, data_file
from diskcarm.cases.groups import Holdout
from diskcarm.cases.roles import check_learnable
from diskcarm.cases.table import Table, scan
from diskcarm.classifiers.learning import fit_classifier, mine_rules
from diskcarm.errors import GateError, InputError, find_name
from diskcarm.evaluation.methods import hold_out
from diskcarm.model import Column, Model
from diskcarm.results import Evaluation
from diskcarm.settings import flag, share, whole_number
from diskcarm.store.tables import remember_table

MINING_ONLY = ("classes", "require", "top")
IMPORTED = "import"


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
    min_accuracy: float | str | None = None,
    no_worse: bool = False,
    keep: int | None = None,
    **options: Any,
) -> FittedModel:
    """Learn a classifier of `target`, and store it as the next version of `name`.

    `source` is a SQLite file, a data file, a pattern of files, a SQLAlchemy URL or engine, or a
    frame. The model goes into `store`: by default the SQLite source itself, or for a data file a
    database named after it. Other sources have no default, and their models are just returned.
    `options` are those of the command, such as `algorithm="cmar"` or `min_support="2%"`.
    """
    job = Job.open("fit", source, table, query, store, options)
    refuse_options(job, MINING_ONLY, "is for mine, since a classifier needs all rules")
    name = _prepare(job, name, table, "", target, keep)
    least = None if min_accuracy is None else share("min_accuracy", min_accuracy, zero=True)
    gate = Gate(least, _current(job, name) if no_worse else None)
    if holdout is None and (least is not None or no_worse):
        holdout = float(GATE_HOLDOUT)
    seed = checked_seed(seed)
    split = None if holdout is None else holdout_of(job.source, holdout, seed, gate.rival)
    steady = steady_columns(job, cuts_from)
    with job.recorded():
        evaluation, failures = None, []
        with scanned(job, target, steady, split, gate.rival) as rows:
            if split:
                model, evaluation = hold_out(rows, seed, steady)
                failures = list(gate.failures(model, evaluation, rows))
            else:
                model = fit_classifier(rows.cases(), steady, last_use=True)
        chosen: dict[str, Any] = {"holdout": split and split.share, "seed": seed}
        chosen["last_key"] = rows.census.last_key
        if data_file(job.source):  # files of new rows are then read the same way
            chosen["reading"] = {"na": list(job.reading.na), "date_order": job.reading.date_order}
        model = replace(model, name=name, settings={**model.settings, **chosen})
        fitted = _saved(job, model, table, keep, evaluation, current=not failures)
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
    name = _prepare(job, name, table, "_rules", target, keep)
    steady = steady_columns(job, cuts_from)
    with job.recorded():
        with scanned(job, target, steady) as rows:
            model = mine_rules(rows.cases(), steady, options.get("min_support") is not None)
        return _saved(job, replace(model, name=name), table, keep)


def refuse_options(job: Job, names: tuple[str, ...], why: str) -> None:
    for name in names:
        if getattr(job.settings, name):
            raise InputError(f"{flag(name)} {why}")


def steady_columns(job: Job, cuts_from: str | Model | None) -> dict[str, Column]:
    if isinstance(cuts_from, str):
        cuts_from = job.needed_store().load(cuts_from, mined=False)
    return {column.name: column for column in cuts_from.columns} if cuts_from else {}


@contextmanager
def scanned(
    job: Job,
    target: str,
    steady: dict[str, Column],
    holdout: Holdout | None = None,
    rival: Model | None = None,
) -> Iterator[Table]:
    """The job's source in scratch, if something can be learnt from it."""
    also = rival.inputs if rival else ()
    arguments = job.settings, job.resources, job.meter, holdout, steady, also
    with scan(job.source, target, *arguments) as rows:
        check_learnable(list(rows.classes.values()), rows.target, rows.settings)
        job.run.rows = rows.census.rows
        yield rows


def _prepare(
    job: Job, name: str | None, table: str | None, suffix: str, target: str, keep: int | None
) -> str:
    """Settle the model's name, and refuse now whatever would stop it from being stored."""
    source, store = job.source, job.store
    imported_as = (table or source.name) if data_file(source) else None
    job.run.model = name = (imported_as or source.name) + suffix if name is None else name
    if keep is not None:
        whole_number("keep", keep, 1, 10**9)
    if store:
        store.check_writable()
        target = find_name(target, source.columns, "column", source.description)
        store.check_name(name, target, is_classifier=not suffix)
        if imported_as and not store.made_table(imported_as, IMPORTED):
            from diskcarm.sources.staging import check_destination

            try:
                check_destination(store.path, imported_as, "fail", store.wait)
            except InputError as error:
                raise InputError(
                    f"cannot import the file as {imported_as!r} into {str(store.path)!r}, where "
                    "that name is not ours to replace; give the database as the source, or "
                    "choose another --table or --store"
                ) from error
    return name


def _current(job: Job, name: str) -> Model | None:
    store = job.needed_store()
    return store.load(name, mined=False) if store.current_version(name) else None


def _saved(
    job: Job,
    model: Model,
    table: str | None,
    keep: int | None,
    evaluation: Evaluation | None = None,
    current: bool = True,
) -> FittedModel:
    meter = job.meter
    if job.store and data_file(job.source):
        with meter.stage("import"):
            model = replace(model, table=_import(job, table or job.source.name))
    model = replace(model, passes=dict(meter.passes), seconds=dict(meter.seconds))
    if job.store:
        with meter.stage("store"):
            model = job.store.save(model, current, keep, evaluation)
        job.run.version = model.version
    model = replace(model, seconds=dict(meter.seconds))
    return FittedModel.of(model, job.store and job.store.path, evaluation)


def _import(job: Job, table: str) -> str:
    """Keep a data file's rows beside its model. This comes last, so a refusal writes nothing."""
    from diskcarm.sources.importing import import_files

    store = job.needed_store()
    import_files(
        store.path,
        [str(data_file(job.source))],
        table=table,
        if_exists="replace" if store.made_table(table, IMPORTED) else "fail",
        reading=job.reading,
        wait=store.wait,
        on_publish=lambda connection: remember_table(connection, table, IMPORTED),
        scratch=job.resources.scratch,
    )
    return table
