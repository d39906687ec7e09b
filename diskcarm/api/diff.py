"""`diff`: what changed between two versions of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from diskcarm.api.job import database_path
from diskcarm.api.stored import Database, open_job, open_store, predicting
from diskcarm.errors import InputError, listed
from diskcarm.evaluation.diff import Change, rule_changes
from diskcarm.model import Array, Model, Rule
from diskcarm.store.store import Store
from diskcarm.values import Label, as_category


class Move(NamedTuple):
    """How many rows the old version gives one class, and the new version another."""

    old: Label
    new: Label
    rows: int


@dataclass(frozen=True, repr=False)
class Difference:
    model: str
    old_version: int
    new_version: int
    added: Sequence[Rule]
    gone: Sequence[Rule]
    changed: Sequence[Change]
    unchanged: int
    rows: int | None = None
    """How many rows both versions predicted; None if they were given none."""
    moves: tuple[Move, ...] = ()
    """The commonest first."""

    @property
    def rows_changed(self) -> int | None:
        return None if self.rows is None else sum(move.rows for move in self.moves)

    @property
    def share_changed(self) -> float | None:
        return (self.rows_changed or 0) / self.rows if self.rows else None

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        members = self.members().items()
        return {name: list(it) if isinstance(it, Iterator) else it for name, it in members}

    def members(self) -> dict[str, Any]:
        """As `to_dict`, with an iterator for each list of rules."""
        names = ["model", "old_version", "new_version", "unchanged"]
        names += ["rows", "rows_changed", "share_changed"]
        return {name: getattr(self, name) for name in names} | {
            "moves": [{"from": old, "to": new, "rows": rows} for old, new, rows in self.moves],
            "added": map(Rule.to_dict, self.added),
            "gone": map(Rule.to_dict, self.gone),
            "changed": ({"old": old.to_dict(), "new": new.to_dict()} for old, new in self.changed),
        }

    @property
    def headline(self) -> str:
        return (
            f"{self.model!r}, version {self.old_version} to {self.new_version}: "
            f"{len(self.added):,} rules added, {len(self.gone):,} gone, "
            f"{len(self.changed):,} changed, {self.unchanged:,} the same"
        )

    def __repr__(self) -> str:
        rows = "" if self.rows is None else f"; {self.rows_changed:,} of {self.rows:,} rows change"
        return f"<Difference {self.headline}{rows}>"


def diff(
    db: Database,
    old: int | Model | None = None,
    new: int | Model | None = None,
    *,
    name: str | None = None,
    source: Any = None,
    table: str | None = None,
    query: str | None = None,
    **options: Any,
) -> Difference:
    """Compare two versions: by default the current one, and the one before it.

    Given a `table` or `query` of `db`, or another `source`, also count rows that change class.
    """
    store = open_store(db, options.get("wait"))
    later = new if isinstance(new, Model) else store.load(name, new, mined=False)
    if not isinstance(old, Model):
        old = store.load(later.name, old or _version_before(store, later), mined=False)
    rules = rule_changes(old, later)
    if source is None and table is None and query is None:
        return Difference(later.name, old.version, later.version, *rules)
    from diskcarm.prediction.batch import Compare, scored

    both, source = [predicting(old), predicting(later)], db if source is None else source
    job = open_job("diff", source, both, table, query, database_path(db), options)
    with scored(job.source, job.resources, job.hints, Compare(job.source, both)) as (total, _):
        counts = total.answers
        moves = tuple(sorted(_moves(counts, old, later), key=lambda move: -move.rows))
    return Difference(later.name, old.version, later.version, *rules, int(counts.sum()), moves)


def _version_before(store: Store, model: Model) -> int:
    versions: list[int] = [row["version"] for row in store.models(model.name)]
    if min(versions) >= model.version:
        way_out = (
            f"give two of {listed(sorted(versions))}" if len(versions) > 1 else "fit it again first"
        )
        raise InputError(f"{model.title} has no earlier version to compare with; {way_out}")
    return max(version for version in versions if version < model.version)


def _moves(counts: Array, old: Model, new: Model) -> Iterator[Move]:
    for before, after in np.argwhere(counts).tolist():
        if as_category(old.classes[before]) != as_category(new.classes[after]):
            yield Move(old.classes[before], new.classes[after], int(counts[before, after]))
