"""Some labelled rows in scratch, to learn from or to test on."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from diskcarm.cases.classes import Classes
from diskcarm.cases.column_stats import ColumnStats
from diskcarm.cases.splits import Selection
from diskcarm.engine.executor import Executor
from diskcarm.engine.passes import Pass, Total
from diskcarm.model import Column, Model
from diskcarm.options.settings import Resources
from diskcarm.values import Array, Label
from diskcarm.values.conventions import Hints
from diskcarm.values.settling import Formats, settle_formats, with_hints


@dataclass(frozen=True)
class ScannedColumns:
    """The columns in scratch, which do not include the target."""

    roles: Sequence[Column]
    """In the order of scratch, with the formats that this table's cells suggest."""
    places: Mapping[str, int]
    """Each one's place in `roles`, also under an earlier model's spelling of its name."""
    stats: ColumnStats
    hints: Hints

    def __len__(self) -> int:
        return len(self.roles)

    def formats_for(self, model: Model | None) -> Formats:
        """The formats with which a model reads these columns, or their own if there is none."""
        if model is None:
            return {column.name: column.format for column in self.roles}
        return self.formats_like([model.column[name] for name in model.inputs])

    def formats_like(self, trained: Sequence[Column]) -> Formats:
        """The trained formats. These cells decide a decimal mark or date order left open."""
        target = -1  # it has no place, and its evidence comes last
        evidence = {
            column.name: (self.stats.evidence[self.places.get(column.name, target)], column.kind)
            for column in trained
            if column.kind
        }
        formats = with_hints({column.name: column.format for column in trained}, self.hints)
        return settle_formats(formats, evidence, self.hints)


@dataclass(frozen=True)
class Cases:
    _executor: Executor
    columns: ScannedColumns
    target: Classes
    """The classes of the whole table."""
    selection: Selection
    classes: tuple[Label, ...]
    """The classes that occur among these cases."""
    class_cases: Array

    @property
    def total(self) -> int:
        return int(self.class_cases.sum())

    @property
    def resources(self) -> Resources:
        return self._executor.resources

    def run(self, work: Pass[Total], what: str, rows: int = 0, share: float = 1.0) -> Total:
        """Make a pass, as `Executor.run` does."""
        return self._executor.run(work, what, rows, share)

    def stage(self, name: str) -> AbstractContextManager[None]:
        """Credit the time and passes within to this stage of the run."""
        return self._executor.meter.stage(name)

    def find_class(self, label: Label) -> int | None:
        """The index in `classes` of a class that a user names; None if only other rows have it."""
        return self.selection.classes.get(self.target.find(label))
