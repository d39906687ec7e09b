"""A source after its one scan, and the sets of cases that can be drawn from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from diskcarm.cases import roles
from diskcarm.cases.cases import Cases, ScannedColumns
from diskcarm.cases.classes import Classes, find_classes
from diskcarm.cases.scan import Scan
from diskcarm.cases.splits import CountClasses, DealFolds, Holdout, Selection
from diskcarm.engine.executor import Executor, open_runner
from diskcarm.engine.scratch import check_room, default_folder
from diskcarm.model import Column, Model
from diskcarm.options.settings import Resources, Settings
from diskcarm.progress import Meter, rows_bar
from diskcarm.sources.base import Source
from diskcarm.values import Label


@dataclass(frozen=True)
class Snapshot:
    """The rows of one scan, in scratch. The source is not read again."""

    source: Source
    settings: Settings
    """With column names spelt as in the source."""
    executor: Executor
    columns: ScannedColumns
    unread: list[Column]
    target: Classes
    reading_warnings: Mapping[str, tuple[str, ...]]
    """Warnings about how each column is read."""

    @property
    def rows(self) -> int:
        return self.executor.rows

    @property
    def classes(self) -> list[Label]:
        return list(self.target.labels.values())

    def with_classes_of(self, model: Model) -> "Snapshot":
        """Let `Yes`, or a frame's True, be the class that the model knows as `yes` or `true`."""
        target = replace(model.target_column, name=self.target.column.name)
        target = replace(target, format=self.columns.formats_like([target])[target.name])
        stats, hints = self.columns.stats, self.columns.hints
        return replace(self, target=find_classes(stats, target, hints, model.classes))

    def cases(self, groups: tuple[int, ...] | None = None) -> Cases:
        """The labelled rows in some `groups` (folds, or sides of a holdout), or all of them."""
        names = list(self.target.labels)
        counts = np.array([self.target.cases[name] for name in names])
        if groups is not None:
            work = CountClasses(self._selection(names, groups))
            found = self.executor.run(work, "counting classes", share=0)
            counts = np.array([found[None, label] for label in range(len(counts))])
        present = [name for name, count in zip(names, counts, strict=True) if count]
        classes = tuple(self.target.labels[name] for name in present)
        selection, counts = self._selection(present, groups), counts[counts > 0]
        return Cases(self.executor, self.columns, self.target, selection, classes, counts)

    def deal_folds(self, folds: int, seed: int) -> None:
        """Put each labelled row in one of the groups 0 to `folds` - 1, evenly within its class."""
        everything = self._selection(list(self.target.labels), None)
        work = CountClasses(everything, by_block=True)
        counts = self.executor.run(work, "counting classes", share=0)
        before, running = {}, np.zeros(len(self.classes), np.int64)
        for block in sorted({block for block, _ in counts}):
            before[block] = running
            running = running + np.array([counts[block, at] for at in range(len(running))], int)
        dealing = DealFolds(everything, folds, seed, before, running)
        self.executor.run(dealing, "dealing folds", share=0)

    def _selection(self, categories: list[str], groups: tuple[int, ...] | None) -> Selection:
        labels = {name: label for label, name in enumerate(categories)}
        return Selection(labels, groups, self.target.spellings)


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
    spelling = {name: source.find_column(name) for name in also}
    skipped = {target, *unread} - set(spelling.values())
    names = [name for name in source.columns if name not in skipped]
    rows, hints = source.estimate_rows(), source.hints(settings)
    if not resources.scheduler:
        check_room(resources.scratch or default_folder(None), (rows or 0) * (len(names) + 1))
    with closing(open_runner(source, resources)) as runner:
        with meter.stage("scan"), rows_bar(f"reading {source.description}", rows) as advance:
            stats = runner.run(Scan(target, names, holdout, hints.na), advance)
        meter.passes["scan"] += 1
        (*columns, labels), reading_warnings = roles.decide_roles(
            stats, settings, hints, fixed or {}, unread, source.imported
        )
        places = {name: at for at, name in enumerate(names)}
        places |= {name: places[spelt] for name, spelt in spelling.items()}
        yield Snapshot(
            source,
            settings,
            Executor(runner, resources, meter, stats.rows),
            ScannedColumns(columns, places, stats, hints),
            unread=[Column(name, None, left_out=reason) for name, reason in unread.items()],
            target=find_classes(stats, labels, hints),
            reading_warnings=reading_warnings,
        )
