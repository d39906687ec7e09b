"""A model as Python callers hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np

import diskcarm
from diskcarm.api.stored import open_job
from diskcarm.errors import InputError, find_names
from diskcarm.export.notebook import rules_table
from diskcarm.model import Model, Rule
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.keywords import keywords
from diskcarm.options.settings import CellSettings
from diskcarm.options.table import CellOptions, ScanOptions, StoredTestOptions
from diskcarm.paths import PathLike
from diskcarm.prediction.explanation import Explanation
from diskcarm.prediction.row import Row, RowScorer
from diskcarm.values import Array, Label
from diskcarm.values.conventions import Hints
from diskcarm.values.objects import to_cell
from diskcarm.values.settling import with_hints


class RowOptions(CellOptions, total=False):
    no_check: bool


class RowsOptions(RowOptions, ScanOptions, total=False):
    table: str | None
    query: str | None


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Model):
    """`data` is any source that `fit` takes, and `options` such as `table` say how to read it.

    Columns match by name, and extra ones are ignored.
    """

    store: Path | None = None
    evaluation: Evaluation | None = None
    """On the held-out rows, if there were any; once loaded, the latest that was stored."""

    @classmethod
    def of(
        cls, model: Model, store: Path | None = None, evaluation: Evaluation | None = None
    ) -> "FittedModel":
        plain = {field.name: getattr(model, field.name) for field in fields(Model)}
        return cls(**plain, store=store, evaluation=evaluation)

    @cached_property
    def rules(self) -> list[Rule]:
        """The classifier's rules in order, the default rule last; with no classifier, all."""
        return self.describe(self.classifier.rules) if self.classifier else self.all_rules

    @cached_property
    def all_rules(self) -> list[Rule]:
        """Every mined rule, in order of precedence."""
        return self.describe(np.arange(len(self.mined) - (self.classifier is not None)))

    def to_frame(self, all_rules: bool = False) -> Any:
        """`rules`, or `all_rules`, as a pandas frame with the columns of the view `carm_rules`."""
        import pandas

        rules = self.all_rules if all_rules else self.rules
        return pandas.DataFrame([rule.to_dict() for rule in rules])

    @keywords
    def predict(self, data: Any, **options: Unpack[RowsOptions]) -> Any:
        """An array with each row's class; or, for one row given as a dict, just its class."""
        if (row := self._one_row(data, options)) is not None:
            return self._labels[self._scorer_for(row, options).score(row).predicted]
        mixed = len(set(map(type, self.classes))) > 1 or isinstance(self.classes[0], str)
        labels = np.array(self._labels, object if mixed else None)
        return labels.take(self._score_all(data, options))

    @keywords
    def class_indexes(self, data: Any, **options: Unpack[RowsOptions]) -> Array:
        """The place in `classes` of each row's class."""
        return self._score_all(data, options)

    @keywords
    def predict_proba(self, data: Any, **options: Unpack[RowsOptions]) -> Array:
        """Probabilities by [row, class], or by class for one row, in the order of `classes`."""
        if (row := self._one_row(data, options)) is not None:
            return self._scorer_for(row, options).score(row).probabilities.copy()
        return self._score_all(data, options, probabilities=True)

    @keywords
    def explain(self, row: Any, **options: Unpack[RowOptions]) -> Explanation:
        """Why one row, such as a dict or a pandas Series, gets its class."""
        if hasattr(row, "iloc") and row.shape[:-1] == (1,):  # a frame of one row
            row = row.astype(object).iloc[0]
        if not hasattr(row, "keys") or getattr(row, "ndim", 1) != 1:
            raise InputError(f"cannot explain type {type(row).__name__!r}; give one row as a dict")
        cells = self._cells(dict(row))
        return self._scorer_for(cells, options).explain(cells)

    @keywords
    def evaluate(
        self,
        data: Any,
        *,
        table: str | None = None,
        query: str | None = None,
        store: PathLike | None = None,
        save: bool = False,
        **options: Unpack[StoredTestOptions],
    ) -> Evaluation:
        """Accuracy, the confusion matrix and decayed rules, on rows that have the target."""
        from diskcarm.api.evaluate import evaluate

        return evaluate(
            data, name=self, table=table, query=query, store=store, save=save, **options
        )

    @keywords
    def to_sql(
        self,
        *,
        dialect: str = "sqlite",
        table: str | None = None,
        key: str | Sequence[str] | None = None,
        rowid: bool = True,
        **options: Unpack[CellOptions],
    ) -> str:
        """One SELECT of `case_id, predicted`. Pass `rowid=False` for a view."""
        from diskcarm.export.sql import to_sql

        return to_sql(self, dialect=dialect, table=table, key=key, rowid=rowid, **options)

    def to_json(self) -> str:
        """The whole model, which `load` reads back from a .json file."""
        from diskcarm.export.json_format import to_json

        return to_json(self)

    @keywords
    def to_pmml(self, **options: Unpack[CellOptions]) -> str:
        from diskcarm.export.pmml import to_pmml
        from diskcarm.export.sql import read_with

        return to_pmml(read_with(self, **options))

    def to_html(self) -> str:
        """The report, as one offline page."""
        from diskcarm.export.report import to_html

        return to_html(self, self.evaluation)

    @cached_property
    def _labels(self) -> tuple[Label, ...]:
        """The classes as the training frame had them."""
        return tuple(map(bool, self.classes)) if self.provenance.boolean_target else self.classes

    @cached_property
    def _scorer(self) -> RowScorer:
        return RowScorer(self, self.formats)

    def _scorer_for(self, row: Row, options: RowOptions) -> RowScorer:
        """Unless `no_check`, it refuses a row that it cannot read."""
        scorer = self._scorer
        if options.keys() - {"no_check"}:
            cells = CellSettings.of(**options)
            hints = Hints("the row", cells.na, cells.decimal, cells.date_order)
            scorer = RowScorer(self, with_hints(self.formats, hints))
        if not options.get("no_check"):
            scorer.check(row)
        return scorer

    def _score_all(self, data: Any, options: RowsOptions, probabilities: bool = False) -> Array:
        from diskcarm.prediction.batch import gather

        if isinstance(data, list | tuple) and not data:
            data = {name: [] for name in self.inputs}
        table, query, no_check = options.get("table"), options.get("query"), options.get("no_check")
        job = open_job("predict", data, self, table, query, None, options)
        return gather(job.source, job.resources, job.hints, self, probabilities, bool(no_check))

    def _one_row(self, data: Any, options: Mapping[str, Any]) -> Row | None:
        """None if the data is not one row. A dict may also hold a list for each column."""
        if (
            options.keys() - RowOptions.__annotations__.keys()
            or not hasattr(data, "keys")
            or getattr(data, "ndim", 1) != 1
        ):
            return None
        named = dict(data)
        if named and all(map(_is_several, named.values())):
            sets = {column.name for column in self.columns if column.kind == "items"}
            members = (member for name in named for member in named[name])
            if not named.keys() <= sets or any(map(_is_basket, members)):
                return None
        return self._cells(named)

    def _cells(self, row: dict[Any, Any]) -> Row:
        names = {str(name): name for name in row}
        spelling = find_names(self.inputs, names, "the row")
        return {name: to_cell(row[names[spelt]]) for name, spelt in spelling.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the JSON form and plain values, which later releases can read."""
        evaluation = self.evaluation and asdict(self.evaluation)
        return diskcarm._unpickle, (self.to_json(), self.store and str(self.store), evaluation)

    def _repr_html_(self) -> str:
        return rules_table(self)


def _is_several(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _is_basket(value: Any) -> bool:
    return _is_several(value) or (isinstance(value, str) and value.startswith("["))
