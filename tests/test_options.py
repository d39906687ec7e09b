"""The command, the functions and the estimators read one table of options."""

import inspect
import subprocess
import sys
from dataclasses import fields

import pytest

import diskcarm
from diskcarm import InputError
from diskcarm.options.settings import FileSettings, Resources, Settings
from diskcarm.options.table import OPTIONS
from diskcarm.sklearn import CBAClassifier, CMARClassifier, ScorecardClassifier
from tests.engine.tables import essence, repeated

ESTIMATORS = CBAClassifier, CMARClassifier, ScorecardClassifier
TABLE = repeated((30, "u", "p"), (30, "v", "q"))


def six_classes():
    """Each value favours one class, but at 40%: no rule reaches the usual confidence."""
    groups = [(40 if a == y else 12, f"v{a}", f"c{y}") for a in range(6) for y in range(6)]
    return repeated(*groups)


def test_each_option_is_a_checked_field():
    kinds = Settings, Resources, FileSettings
    assert {field.name for kind in kinds for field in fields(kind)} == OPTIONS.keys()


@pytest.mark.parametrize("algorithm", ["cba", "cmar"])
def test_a_short_list_is_sought_though_no_rule_reaches_half(algorithm):
    model = diskcarm.fit(six_classes(), target="y", algorithm=algorithm, max_rules=4)
    assert len(model.rules) == 5
    assert model.cases - model.training_errors == 5 * 40 + 12


def test_one_confident_rule_does_not_end_the_search_for_a_short_list():
    table = six_classes()
    table = {"a": table["a"] + ["sure"] * 5, "y": table["y"] + ["c0"] * 5}
    model = diskcarm.fit(table, target="y", max_rules=4)
    assert model.cases - model.training_errors >= 5 * 40 + 12


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("options", [{}, {"max_rules": 4}])
def test_an_estimator_has_the_defaults_of_fit(estimator, options):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(six_classes())
    fitted = estimator(**options).fit(frame[["a"]], frame["y"]).model_
    model = diskcarm.fit(frame, target="y", algorithm=estimator.algorithm, **options)
    assert essence(fitted) == essence(model)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_estimator_takes_only_options_that_apply(estimator):
    names = estimator().get_params().keys() - {"n_jobs"}
    assert all(estimator.algorithm in OPTIONS[name].algorithms for name in names)


@pytest.mark.parametrize(
    ("algorithm", "option", "value"),
    [("cba", "significance", "1%"), ("cmar", "builder", "m1"), ("scorecard", "min_confidence", 0)],
)
def test_an_option_that_does_not_apply_is_refused_and_not_stored(algorithm, option, value):
    with pytest.raises(InputError, match=f"does nothing for {algorithm}"):
        diskcarm.fit(TABLE, target="y", algorithm=algorithm, **{option: value})
    assert option not in diskcarm.fit(TABLE, target="y", algorithm=algorithm).settings


def test_a_wrong_keyword_is_named():
    with pytest.raises(InputError, match="did you mean 'min_support'"):
        diskcarm.fit(TABLE, target="y", min_suport=0.1)
    with pytest.raises(InputError, match="'top' is not for fit"):
        diskcarm.fit(TABLE, target="y", top=3)


def test_public_functions_show_all_their_keywords():
    functions = [getattr(diskcarm, name) for name in diskcarm.__all__ if name.islower()]
    functions += [it for name, it in vars(diskcarm.FittedModel).items() if not name.startswith("_")]
    for function in filter(inspect.isfunction, functions):
        kinds = {each.kind for each in inspect.signature(function).parameters.values()}
        assert inspect.Parameter.VAR_KEYWORD not in kinds, function


def test_the_help_imports_nothing_heavy():
    code = "import sys, diskcarm.cli as c; c.run(['--help']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_a_model_s_settings_fit_it_again():
    model = diskcarm.fit(six_classes(), target="y", algorithm="cmar", max_rules=3)
    assert essence(diskcarm.fit(six_classes(), target="y", **model.settings)) == essence(model)
