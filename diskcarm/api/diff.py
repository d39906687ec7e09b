"""`diff`: what changed between two versions of a model."""

from dataclasses import replace
from typing import Any, Unpack

from diskcarm.api.stored import Database, open_job, open_store
from diskcarm.errors import InputError, listed
from diskcarm.evaluation.diff import Difference, class_changes, rule_changes
from diskcarm.model import Model
from diskcarm.options.keywords import keywords
from diskcarm.options.table import ScanOptions
from diskcarm.sources.locate import database_path
from diskcarm.store.store import Store


@keywords
def diff(
    db: Database,
    old: int | Model | None = None,
    new: int | Model | None = None,
    *,
    name: str | None = None,
    source: Any = None,
    table: str | None = None,
    query: str | None = None,
    **options: Unpack[ScanOptions],
) -> Difference:
    """Compare two versions: by default the current one, and the one before it.

    Given a `table` or `query` of `db`, or another `source`, also count rows that change class.
    """
    store = open_store(db, options.get("wait"))
    later = new if isinstance(new, Model) else store.load(name, new, mined=False)
    if not isinstance(old, Model):
        old = store.load(later.name, old or _version_before(store, later), mined=False)
    difference = rule_changes(old, later)
    if source is None and table is None and query is None:
        return difference
    from diskcarm.prediction.batch import Compare, score_source

    source = db if source is None else source
    job = open_job("diff", source, later, table, query, database_path(db), options)
    work = Compare(job.source, [old, later])
    with score_source(job.source, job.resources, job.hints, work) as (total, _):
        moves = class_changes(total.answers, old, later)
        return replace(difference, rows=int(total.answers.sum()), moves=moves)


def _version_before(store: Store, model: Model) -> int:
    versions: list[int] = [row["version"] for row in store.models(model.name)]
    if min(versions) >= model.version:
        way_out = (
            f"give two of {listed(sorted(versions))}" if len(versions) > 1 else "fit it again first"
        )
        raise InputError(f"{model.title} has no earlier version to compare with; {way_out}")
    return max(version for version in versions if version < model.version)
