"""A model as Python callers hold it, and `load`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from diskcarm.api.stored import (
    Database,
    is_exported,
    open_job,
    open_store,
    predicting,
    read_model,
)
from diskcarm.errors import InputError, find_names
from diskcarm.model import Array, Model, Rule, conditions_text
from diskcarm.model.evaluation import Evaluation
from diskcarm.options.settings import Settings
from diskcarm.prediction.explanation import Explanation
from diskcarm.prediction.row import Row, RowScorer
from diskcarm.sources.objects import to_cell
from diskcarm.values import Label
from diskcarm.values.conventions import Hints
from diskcarm.values.settling import with_hints

SHOWN_RULES = 20
"""In a notebook."""
ROW_OPTIONS = {"na", "decimal", "date_order", "no_check"}


def load(
    db: Database, name: str | None = None, version: int | None = None, *, wait: float | None = None
) -> "FittedModel":
    """A stored model, by default its current version; or the model in an exported .json file.

    Where the store has only one model, it needs no name.
    """
    model = read_model(db, name, version, wait, mined=True)
    if is_exported(db):
        return FittedModel.of(model)
    store = open_store(db, wait)
    return FittedModel.of(model, store.path, store.latest_evaluation(model.name, model.version))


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

    def predict(self, data: Any, **options: Any) -> Any:
        """An array with each row's class; or, for one row given as a dict, just its class."""
        if (row := self._one_row(data, options)) is not None:
            return self._labels[self._checked(row, **options).score(row).predicted]
        mixed = len(set(map(type, self.classes))) > 1 or isinstance(self.classes[0], str)
        labels = np.array(self._labels, object if mixed else None)
        return labels.take(self.class_indexes(data, **options))

    def class_indexes(self, data: Any, **options: Any) -> Array:
        """The place in `classes` of each row's class."""
        return self._all(data, options)

    def predict_proba(self, data: Any, **options: Any) -> Array:
        """Probabilities by [row, class], or by class for one row, in the order of `classes`."""
        if (row := self._one_row(data, options)) is not None:
            return self._checked(row, **options).score(row).probabilities.copy()
        return self._all(data, options, probabilities=True)

    def explain(self, row: Any, **options: Any) -> Explanation:
        """Why one row, such as a dict or a pandas Series, gets its class."""
        if hasattr(row, "iloc") and row.shape[:-1] == (1,):  # a frame of one row
            row = row.astype(object).iloc[0]
        if not hasattr(row, "keys") or getattr(row, "ndim", 1) != 1:
            raise InputError(f"cannot explain type {type(row).__name__!r}; give one row as a dict")
        cells = self._cells(dict(row))
        return self._checked(cells, **options).explain(cells)

    def evaluate(self, data: Any, **options: Any) -> Evaluation:
        """Accuracy, the confusion matrix and decayed rules, on rows that have the target."""
        from diskcarm.api.evaluate import evaluate

        return evaluate(data, name=self, **options)

    def to_sql(self, **options: Any) -> str:
        """One SELECT of `case_id, predicted`.

        Options are `dialect`, `table`, `key`, `rowid`, `na`, `decimal` and `date_order`.
        """
        from diskcarm.export.sql import to_sql

        return to_sql(self, **options)

    def to_json(self) -> str:
        """The whole model, which `load` reads back from a .json file."""
        from diskcarm.export.json_format import to_json

        return to_json(self)

    def to_pmml(self, **options: Any) -> str:
        """Options are `na`, `decimal` and `date_order`."""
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
        is_boolean = self.settings.get("boolean_target")
        return tuple(map(bool, self.classes)) if is_boolean else self.classes

    @cached_property
    def _scorer(self) -> RowScorer:
        return RowScorer(predicting(self), self.formats)

    def _checked(self, row: Row, no_check: bool = False, **options: Any) -> RowScorer:
        """The scorer for a row, if it can read the row."""
        scorer = self._scorer
        if options:
            settings = Settings.of(**options)
            hints = Hints("the row", settings.na, settings.decimal, settings.date_order)
            scorer = RowScorer(self, with_hints(self.formats, hints))
        if not no_check:
            scorer.check(row)
        return scorer

    def _all(self, data: Any, options: dict[str, Any], probabilities: bool = False) -> Array:
        from diskcarm.prediction.batch import gather

        if isinstance(data, list | tuple) and not data:
            data = {name: [] for name in self.inputs}
        table, query = options.pop("table", None), options.pop("query", None)
        no_check = options.pop("no_check", False)
        job = open_job("predict", data, [predicting(self)], table, query, options=options)
        return gather(job.source, job.resources, job.hints, self, probabilities, no_check)

    def _one_row(self, data: Any, options: Mapping[str, Any]) -> Row | None:
        """None if the data is not one row. A dict may also hold a list for each column."""
        if (
            options.keys() - ROW_OPTIONS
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

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which may be a million rules as objects."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _repr_html_(self) -> str:
        index = self.classifier.rules if self.classifier else np.arange(len(self.mined))
        has_points = self.classifier is not None and self.classifier.points is not None
        header = ["rule_id", "conditions", self.target, "cases", "confidence", "lift", "points"]
        rows = [
            [
                str(rule.rule_id),
                conditions_text(map(str, rule.conditions)),
                str(rule.label),
                f"{rule.cases:,}",
                f"{rule.confidence:.1%}",
                f"{rule.lift:.2f}",
                ", ".join(f"{label} {points:+.4g}" for label, points in rule.points.items()),
            ]
            for rule in self.describe(index[:SHOWN_RULES])
        ]
        lines = "".join(
            _table_row("td" if at else "th", row[: 6 + has_points])
            for at, row in enumerate([header, *rows])
        )
        more = f"<p>and {len(index) - len(rows):,} more</p>" if len(index) > len(rows) else ""
        return f"<p>{escape(self.headline)}</p><table>{lines}</table>{more}"


def _is_several(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _is_basket(value: Any) -> bool:
    return _is_several(value) or (isinstance(value, str) and value.startswith("["))


def _table_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
