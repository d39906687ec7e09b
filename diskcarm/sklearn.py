"""The three classifiers as scikit-learn estimators.

They take raw columns: text, numbers, dates and missing values. Parameters are the options of
`diskcarm.fit`, and after `fit` the whole model is in `model_`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from diskcarm import values
from diskcarm.api.fit import fit
from diskcarm.errors import InputError, fold_name, fold_names
from diskcarm.model import Rule
from diskcarm.options import table
from diskcarm.options.keywords import keywords
from diskcarm.options.settings import CellSettings
from diskcarm.sources.frames import FrameSource
from diskcarm.values import Array
from diskcarm.values.formats import ColumnFormat
from diskcarm.values.objects import to_cell
from diskcarm.values.shapes import GAPS, token


class _Parameters(
    table.CellOptions,
    table.ColumnOptions,
    table.RuleOptions,
    table.SizeOption,
    table.MemoryOption,
    total=False,
):
    n_jobs: int | None


class CBAParameters(_Parameters, table.MiningOptions, table.CbaOptions): ...


class CMARParameters(_Parameters, table.MiningOptions, table.CmarOptions): ...


class _RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    algorithm: ClassVar[str]

    def _keep(self, parameters: Mapping[str, Any]) -> None:
        """Store each unchecked, as cloning needs. None leaves the default to `diskcarm.fit`."""
        for name in self._get_param_names():
            setattr(self, name, parameters.get(name))

    def fit(self, X: Any, y: Any) -> Self:
        columns = self._columns(X, reset=True)
        unnamed = [f"x{at}" for at in range(len(columns))]
        names = list(getattr(self, "feature_names_in_", unnamed))
        target = _target_name(getattr(y, "name", None), names)
        self.classes_, codes = self._encoded(y)
        check_consistent_length(columns[0], codes)
        labels = [_label(each, self.na) for each in self.classes_]
        if len(set(map(values.as_category, labels))) < len(labels):
            raise InputError("y has a class both as a number and as text; give it one type")
        cases = FrameSource([*names, target], [*columns, np.array(labels, object).take(codes)])
        self._names = cases.columns[:-1]
        # Named, so that no feature is left out for looking like a row number.
        options = self._options()
        options["categorical"].append(target)
        self.model_ = fit(cases, target=target, columns=self._names, **options)
        place = {values.as_category(label): at for at, label in enumerate(self.model_.classes)}
        self._places = np.array([place[values.as_category(label)] for label in labels])
        return self

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        found = self.model_.class_indexes(rows, no_check=True, **self._resources())
        return self.classes_[np.argsort(self._places)].take(found)

    def predict_proba(self, X: Any) -> Array:
        rows = self._rows(X)
        return self.model_.predict_proba(rows, no_check=True, **self._resources())[:, self._places]

    @property
    def rules_(self) -> list[Rule]:
        """The classifier's rules in order, the default rule last."""
        return self.model_.rules

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _rows(self, X: Any) -> FrameSource:
        check_is_fitted(self)
        return FrameSource(self._names, self._columns(X, reset=False))

    def _columns(self, X: Any, reset: bool) -> list[Any]:
        """A frame's columns keep their own types, which one array of them all would not."""
        if hasattr(X, "columns") and min(X.shape):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if hasattr(X, "iloc"):
                return [column for _, column in X.items()]
            return list(X.get_columns() if hasattr(X, "get_columns") else X.columns)
        # Among text, numpy would spell a list's NaN as "nan".
        as_objects = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
        dtype = object if as_objects else None
        return list(validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False).T)

    def _encoded(self, y: Any) -> tuple[Array, Array]:
        """The classes in order, and the place of each case's among them."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = column_or_1d(y, warn=True)
        if y.dtype != object:
            check_classification_targets(y)
            return np.unique(y, return_inverse=True)
        order = sorted(dict.fromkeys(y), key=lambda each: values.class_order(_label(each)))
        place = {label: at for at, label in enumerate(order)}
        return np.fromiter(order, object), np.fromiter(map(place.__getitem__, y), np.intp)

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.get_params() | self._resources()
        del options["n_jobs"]
        for role in "categorical", "numeric", "items":
            given = options[role]
            named = () if given is None else [given] if isinstance(given, str | int) else given
            options[role] = [each if isinstance(each, str) else self._names[each] for each in named]
        if isinstance(weights := options["class_weight"], Mapping):
            # A fold may lack a class that has a weight.
            present = (each for each in self.classes_ if each in weights)
            options["class_weight"] = {
                _label(each, self.na): weights[each] for each in present
            } or None
        return options | {"algorithm": self.algorithm}

    def _resources(self) -> dict[str, Any]:
        return {"memory": self.memory, "threads": effective_n_jobs(self.n_jobs)}


def _label(value: Any, na: table.Values = None) -> values.Label:
    """A class as the model names it. One that would not read as itself, such as "?", is quoted."""
    cell = to_cell(value)
    if cell is None:
        raise InputError("y contains NaN or None; drop the rows that have no class")
    read = ColumnFormat(missing=CellSettings.of(na=na).na).read(cell, "text")
    if (
        isinstance(cell, bytes)
        or not read
        or read != values.as_category(cell)
        or token(read).shape in GAPS
    ):
        return repr(cell if isinstance(cell, bytes) else str(cell))
    return cell


def _target_name(wanted: Any, features: Sequence[str]) -> str:
    name = wanted if isinstance(wanted, str) and wanted.strip() else "y"
    while fold_name(name) in fold_names(features):
        name += "_"
    return name


class CBAClassifier(_RuleClassifier):
    """An ordered list of rules, of which the first that matches decides."""

    algorithm = "cba"

    @keywords
    def __init__(self, **parameters: Unpack[CBAParameters]) -> None:
        self._keep(parameters)


class CMARClassifier(_RuleClassifier):
    """Significant rules that vote, each by its weighted chi-squared."""

    algorithm = "cmar"

    @keywords
    def __init__(self, **parameters: Unpack[CMARParameters]) -> None:
        self._keep(parameters)


class ScorecardClassifier(_RuleClassifier):
    """A few short rules that add points to classes; the highest total wins."""

    algorithm = "scorecard"

    @keywords
    def __init__(self, **parameters: Unpack[_Parameters]) -> None:
        self._keep(parameters)
