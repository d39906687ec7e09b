"""A source after its one scan, and the sets of cases that can be drawn from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from diskcarm.cases import roles
from diskcarm.cases.classes import Classes, find_classes
from diskcarm.cases.column_stats import ColumnStats
from diskcarm.cases.scan import Scan
from diskcarm.cases.splits import CountClasses, DealFolds, Holdout, Selection
from diskcarm.engine.passes import Pass, Runner, Shard, Total
from diskcarm.engine.scratch import check_room, default_folder
from diskcarm.errors import find_name
from diskcarm.model import Array, Column, Model
from diskcarm.options.settings import Resources, Settings
from diskcarm.progress import Meter, rows_bar
from diskcarm.sources.base import Source, hints_of
from diskcarm.values import Label
from diskcarm.values.conventions import Hints
from diskcarm.values.settling import Formats, settled, with_hints


@dataclass
class Snapshot:
    """The rows of one snapshot, in scratch. The source is not read again."""

    source: Source
    target: str
    settings: Settings
    """With column names spelt as in the source."""
    resources: Resources
    runner: Runner
    meter: Meter
    stats: ColumnStats
    columns: list[Column]
    """The role of each scanned column."""
    places: dict[str, int]
    """Where in `columns` each is, also as an earlier model spells it."""
    unread: list[Column]
    hints: Hints
    target_column: Column
    doubts: Mapping[str, tuple[str, ...]]
    """What the format of each column loses."""
    found: Classes

    @property
    def classes(self) -> dict[str, Label]:
        """In order, by category."""
        return self.found.labels

    def formats_of(self, model: Model) -> Formats:
        """How a model, perhaps of other rows, reads these."""
        return self._settled([model.column[name] for name in model.inputs])

    def read_classes_as(self, model: Model) -> None:
        """Let `Yes`, or a frame's True, be the class that the model knows as `yes` or `true`."""
        target = replace(model.target_column, name=self.target)
        target = replace(target, format=self._settled([target])[self.target])
        self.found = find_classes(self.stats, target, self.hints, model.classes)

    def _settled(self, columns: Sequence[Column]) -> Formats:
        evidence = {
            column.name: (self.stats.evidence[self.places.get(column.name, -1)], column.kind)
            for column in columns
            if column.kind
        }
        formats = with_hints({column.name: column.format for column in columns}, self.hints)
        return settled(formats, evidence, self.hints)

    def run(self, work: Pass[Total], what: str, rows: int = 0, share: float = 1.0) -> Total:
        """Make a pass, which counts as `share` of one if it visits all `rows` (or the table's)."""
        rows = rows or self.stats.rows
        visits: list[int] = []
        with rows_bar(what, rows) as advance:

            def note(visited: int) -> None:
                visits.append(visited)
                advance(visited)

            total = self.runner.run(work, note)
        self.meter.passes[self.meter.current] += share * sum(visits) / rows
        return total

    def cases(self, groups: tuple[int, ...] | None = None) -> "Cases":
        """The labelled rows of some groups, or all. Their classes are those that occur."""
        counts = np.array([self.found.cases[name] for name in self.classes])
        if groups is not None:
            work = CountClasses(self._selection(list(self.classes), groups))
            found = self.run(work, "counting classes", share=0)
            counts = np.array([found[None, label] for label in range(len(counts))])
        present = [name for name, count in zip(self.classes, counts, strict=True) if count]
        classes = tuple(self.classes[name] for name in present)
        return Cases(self, self._selection(present, groups), classes, counts[counts > 0])

    def deal_folds(self, folds: int, seed: int) -> None:
        """Put each labelled row in one of the groups 0 to `folds` - 1, evenly within its class."""
        everything = self._selection(list(self.classes), None)
        counts = self.run(CountClasses(everything, by_block=True), "counting classes", share=0)
        before, running = {}, np.zeros(len(self.classes), np.int64)
        for block in sorted({block for block, _ in counts}):
            before[block] = running
            running = running + np.array([counts[block, at] for at in range(len(running))], int)
        self.run(DealFolds(everything, folds, seed, before, running), "dealing folds", share=0)

    def _selection(self, categories: list[str], groups: tuple[int, ...] | None) -> Selection:
        labels = {name: label for label, name in enumerate(categories)}
        return Selection(labels, groups, self.found.spellings)


@dataclass(frozen=True)
class Cases:
    """Some labelled rows of a table, to learn from or to test on."""

    snapshot: Snapshot
    selection: Selection
    classes: tuple[Label, ...]
    class_cases: Array

    @property
    def total(self) -> int:
        return int(self.class_cases.sum())


def open_runner(source: Source, resources: Resources) -> Runner:
    if resources.scheduler:
        from diskcarm.engine.dask.client import Cluster

        return Cluster(source, resources)
    return Shard(source, resources)


@contextmanager
def scan(
    source: Source,
    target: str,
    settings: Settings,
    resources: Resources,
    meter: Meter,
    holdout: Holdout | None = None,
    fixed: Mapping[str, Column] | None = None,
    also: Sequence[str] = (),
) -> Iterator[Snapshot]:
    """Read the source once. Columns keep the roles that they have in `fixed`.

    The columns in `also` are read for an earlier model's sake, even if this run leaves them out.
    """
    target, settings = roles.resolve_names(source, target, settings)
    unread = roles.unread_columns(source, target, settings)
    spelling = {
        name: find_name(name, source.columns, "column", source.description) for name in also
    }
    skipped = {target, *unread} - set(spelling.values())
    names = [name for name in source.columns if name not in skipped]
    rows = source.estimate_rows()
    if not resources.scheduler:
        check_room(resources.scratch or default_folder(None), (rows or 0) * (len(names) + 1))
    with closing(open_runner(source, resources)) as runner:
        with meter.stage("scan"), rows_bar(f"reading {source.description}", rows) as advance:
            stats = runner.run(Scan(target, names, holdout, settings.na), advance)
        meter.passes["scan"] += 1
        hints, imported = hints_of(source, settings), getattr(source, "imported", {})
        (*columns, labels), doubts = roles.decide_roles(
            stats, settings, hints, fixed or {}, unread, imported
        )
        yield Snapshot(
            source,
            target,
            settings,
            resources,
            runner,
            meter,
            stats,
            columns=columns,
            places={name: at for at, name in enumerate(names)}
            | {name: names.index(spelt) for name, spelt in spelling.items()},
            unread=[Column(name, None, left_out=reason) for name, reason in unread.items()],
            hints=hints,
            target_column=labels,
            doubts=doubts,
            found=find_classes(stats, labels, hints),
        )
