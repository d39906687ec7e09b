"""What `fit`, `mine` and `evaluate` share: the scan to learn from, and storing what was learnt."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from diskcarm.api.job import Job
from diskcarm.cases.classes import check_learnable
from diskcarm.cases.roles import resolve_names
from diskcarm.cases.snapshot import Snapshot, scan
from diskcarm.cases.splits import Holdout
from diskcarm.classifiers.training import FixedColumns
from diskcarm.errors import refuse_password
from diskcarm.evaluation.seen import columns_needed
from diskcarm.model import LeftOut, Model
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.parsers import whole_number
from diskcarm.options.settings import Settings
from diskcarm.passwords import scrubbed_sql
from diskcarm.paths import as_text
from diskcarm.progress import log, warn
from diskcarm.writing.kept_file import KeptFile


def check_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


def fixed_columns(job: Job, cuts_from: str | Model | None) -> FixedColumns:
    if isinstance(cuts_from, str):
        cuts_from = job.needed_store().load(cuts_from, mined=False)
    if not cuts_from:
        return {}
    # An empty or constant column showed nothing of its kind, so that is decided afresh.
    declared = cuts_from.settings.get("categorical", ())
    return {
        column.name: column
        for column in cuts_from.columns
        if column.left_out not in (LeftOut.EMPTY, LeftOut.CONSTANT) or column.name in declared
    }


@contextmanager
def scan_to_learn(
    job: Job,
    target: str,
    settings: Settings,
    fixed: FixedColumns,
    holdout: Holdout | None = None,
    rival: Model | None = None,
) -> Iterator[Snapshot]:
    """The job's source in scratch, if something can be learnt from it."""
    also = columns_needed(rival, job.source) if rival else ()
    with scan(job.source, target, settings, job.resources, job.meter, holdout, fixed, also) as rows:
        check_learnable(rows.classes, rows.target.column.name, rows.settings)
        job.run.rows = rows.rows
        yield rows


class NewVersion:
    """Where a job's model will go. Making one refuses now whatever would stop it from going."""

    def __init__(
        self,
        job: Job,
        name: str | None,
        table: str | None,
        target: str,
        keep: int | None,
        is_classifier: bool,
    ) -> None:
        source, store = job.source, job.store
        self._job, self._target, self._keep, self._file = job, target, keep, None
        if store and source.is_data_file:
            self._file = KeptFile(source, store.path, table or source.name)
        refuse_password("--name", name)
        default = as_text(self._file.table if self._file else source.name)
        self.name = job.run.model = (
            default + "_rules" * (not is_classifier) if name is None else name
        )
        if keep is not None:
            whole_number("keep", keep, 1, 10**9)
        if store:
            store.check_writable()
            store.check_name(self.name, source.find_column(target), is_classifier)
        if self._file:
            self._file.check(job.resources.wait)

    def holding_file(self, settings: Settings) -> AbstractContextManager[None]:
        """Read a data file once, for both the model and the table that keeps its rows."""
        resolve_names(self._job.source, self._target, settings)  # a typo need not wait for the file
        if not self._file:
            return nullcontext()
        # A cluster's worker reads the file for itself.
        return self._file.holding(None if self._job.resources.scheduler else self._job.meter)

    def save(
        self, model: Model, evaluation: Evaluation | None = None, current: bool = True
    ) -> Model:
        """Store it, if there is a store, and give it back with its name, version and timings."""
        job, file, provenance = self._job, self._file, model.provenance
        if provenance.query and (query := scrubbed_sql(provenance.query)) != provenance.query:
            log.warning("the query is kept without its password, so exported SQL needs a --table")
            provenance = replace(provenance, query=query)
        with ExitStack() as stack:
            transaction = None
            # The table appears with its model. A version that missed its gate replaces no table.
            if file:
                provenance = replace(provenance, table=file.table)
                wait = job.store_for_saving().wait
                if current or not file.old_table(wait):
                    with job.meter.stage("import"):
                        transaction = stack.enter_context(file.publishing(wait))
            passes = {stage: round(count, 6) for stage, count in job.meter.passes.items()}
            model = replace(
                model,
                name=self.name,
                provenance=provenance,
                passes=passes,
                seconds=dict(job.meter.seconds),
            )
            if job.store:
                with job.meter.stage("store"):
                    store = job.store_for_saving()
                    model = store.save(model, current, self._keep, evaluation, transaction)
                    stack.close()
                job.run.version = model.version
        for warning in model.warnings:
            warn(warning, shown=True)
        return replace(model, seconds=dict(job.meter.seconds))
