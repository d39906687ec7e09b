"""`mine`."""

from typing import Any, Unpack

from diskcarm.api.fitted import FittedModel
from diskcarm.api.job import Job
from diskcarm.api.learning_job import NewVersion, fixed_columns, scan_to_learn
from diskcarm.classifiers.training import BUILDERS, mine_rules
from diskcarm.errors import InputError
from diskcarm.model import Model
from diskcarm.options.keywords import keywords
from diskcarm.options.settings import Settings
from diskcarm.options.table import MineOptions
from diskcarm.paths import PathLike


@keywords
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
    **options: Unpack[MineOptions],
) -> FittedModel:
    """Find and store rules about `target`, with no classifier. The arguments are those of `fit`."""
    settings = Settings.of(**options)
    if settings.algorithm not in BUILDERS:
        raise InputError(f"a {settings.algorithm} is a classifier; learn one with fit")
    job = Job.open("mine", source, table, query, store, options, target)
    version = NewVersion(job, name, table, target, keep, is_classifier=False)
    fixed = fixed_columns(job, cuts_from)
    with job.record_run(), version.holding_file(settings):
        with scan_to_learn(job, target, settings, fixed) as rows:
            model = mine_rules(rows, fixed, support_given=options.get("min_support") is not None)
        return FittedModel.of(version.save(model), job.store.path if job.store else None)
