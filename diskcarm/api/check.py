"""`check`: whether new rows are like those that a model learnt from."""

from contextlib import nullcontext
from typing import Any, Unpack

from diskcarm.api.stored import find_classifier, open_job
from diskcarm.errors import InputError
from diskcarm.evaluation.drift import measure_drift
from diskcarm.model import Model
from diskcarm.model.check import Check
from diskcarm.options.keywords import keywords
from diskcarm.options.table import ScanOptions
from diskcarm.paths import PathLike
from diskcarm.sources.locate import is_exported


@keywords
def check(
    source: Any,
    *,
    name: str | Model | None = None,
    version: int | None = None,
    table: str | None = None,
    query: str | None = None,
    store: PathLike | None = None,
    save: bool = False,
    **options: Unpack[ScanOptions],
) -> Check:
    """Compare rows with a classifier's training cases, by column, by score and by rule.

    The rows need no target. Broken ones raise nothing here: see the result's `broken`. With
    `save`, the result is stored beside the model.
    """
    model = find_classifier(source, name, version, store, options.get("wait"), table)
    if save and (is_exported(store) or not model.version):
        raise InputError("--save needs a model in a store; name that file with --store")
    job = open_job("check", source, model, table, query, store, options)
    if save:
        job.needed_store().check_writable()
    with job.record_run() if save else nullcontext():
        with job.meter.stage("check"):
            result = measure_drift(model, job.source, job.resources, job.hints)
        job.run.rows, job.meter.passes["check"] = result.rows, 1
        if save:
            job.store_for_saving().save_check(result)
    return result
