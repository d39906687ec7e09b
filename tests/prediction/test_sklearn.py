import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import diskcarm
from diskcarm.sklearn import CBAClassifier, CMARClassifier, ScorecardClassifier
from tests.prediction.conftest import shop_rows

each_estimator = pytest.mark.parametrize(
    "estimator", [CBAClassifier, CMARClassifier, ScorecardClassifier]
)


@pytest.fixture
def things():
    frame = pd.DataFrame(shop_rows(300), columns=["id", "size", "colour", "sold"])
    frame.loc[::17, ["size", "colour"]] = None
    return frame[["size", "colour"]], frame["sold"]


@each_estimator
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_scikit_learn_s_own_checks(estimator):
    check_estimator(estimator(), on_skip=None)


@each_estimator
def test_raw_columns_give_the_engine_s_model(estimator, things):
    X, y = things
    model = diskcarm.fit(X.assign(sold=y), target="sold", algorithm=estimator.algorithm)
    fitted = pickle.loads(pickle.dumps(estimator().fit(X, y)))
    assert fitted.rules_ == model.rules
    assert fitted.score(X, y) > 0.75
    X = X.set_axis(["x0", "x1"], axis=1)
    expected = estimator().fit(X, y).predict_proba(X)
    for form in X.to_numpy(), X.to_numpy().tolist(), pl.from_pandas(X):
        assert np.array_equal(estimator().fit(form, y).predict_proba(form), expected)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["dog", "cat"]),
        np.array([7, 3], np.uint8),
        np.array([True, False]),
        np.array(["", "?"]),
        np.array(["10", "n/a"], object),
        np.array(["a", 1], object),
        np.array([datetime.date(2024, 1, 2), datetime.date(2024, 1, 1)]),
    ],
)
def test_labels_come_back_as_given(labels):
    X, y = [["x"]] * 10 + [["z"]] * 10, labels.repeat(10)
    fitted = CBAClassifier().fit(X, y)
    predicted = fitted.predict(X)
    assert predicted.dtype == y.dtype and np.array_equal(predicted, y)
    assert np.array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], y)


@pytest.mark.parametrize(("odd", "complaint"), [(None, "no class"), (1, "one type")])
def test_missing_and_clashing_labels_are_refused(odd, complaint):
    with pytest.raises(ValueError, match=complaint):
        CBAClassifier().fit([[1], [2], [3]], np.array(["1", odd, "b"], object))


@pytest.mark.parametrize("name", ["y", "Y", "sold"])
def test_a_feature_may_share_the_target_s_name_or_count_the_rows(name):
    X, y = pd.DataFrame({name: range(40)}), pd.Series([0] * 20 + [1] * 20, name="sold")
    assert CBAClassifier().fit(X, y).score(X, y) == CBAClassifier().fit(X, list(y)).score(X, y) == 1


@each_estimator
def test_class_weights_favour_the_rare_class(estimator):
    X, y = [["x"]] * 50 + [["z"]] * 150, [True] * 15 + [False] * 185
    assert not estimator().fit(X, y).predict([["x"]])[0]
    for weights in "balanced", {True: 10}:
        assert estimator(class_weight=weights).fit(X, y).predict([["x"]])[0]


def test_columns_by_position():
    X, y = np.repeat([[1], [2], [3]], 10, axis=0), np.repeat([0, 1, 0], 10)
    rules = CBAClassifier(categorical=[0]).fit(X, y).rules_
    assert {condition.kind for rule in rules for condition in rule.conditions} == {"text"}


def test_a_parallel_search_over_a_pipeline(things):
    choose = ColumnTransformer([("kept", "passthrough", ["size", "colour"])])
    pipeline = make_pipeline(choose.set_output(transform="pandas"), CBAClassifier())
    grid = {"cbaclassifier__min_support": [0.02, "100%"]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(*things)
    assert search.best_params_ == {"cbaclassifier__min_support": 0.02}
    assert search.best_score_ > 0.8
