import numpy as np
import pytest

from diskcarm.classifiers.scorecard import histograms
from diskcarm.classifiers.scorecard.binned import BinnedSample, length, narrowed
from diskcarm.classifiers.scorecard.ensemble import Ensemble
from diskcarm.classifiers.scorecard.terms import CodeTest
from tests.scorecard.tables import FEATURES, covered, normalized, random_codes


def single_tests(feature):
    ordered, levels, _ = FEATURES[feature]
    operators, codes = (("<=", ">"), levels - 1) if ordered else (("=", "!="), levels)
    named = [CodeTest(feature, op, (code,)) for op in operators for code in range(codes)]
    return [*named, CodeTest(feature, "missing", ())]


EVERY_TEST = [test for feature in range(len(FEATURES)) for test in single_tests(feature)]


def test_matching_agrees_with_the_definition():
    codes = random_codes(np.random.default_rng(0), 300)
    sample = BinnedSample(codes, FEATURES, True, 4)
    for test in EVERY_TEST:
        for rule in [(test,), (test, CodeTest(2, "in", (1, 4, 6)))]:
            found = sample.matching(rule, sample.all_rows)
            assert found.tolist() == np.flatnonzero(covered(rule, codes)).tolist()


@pytest.mark.parametrize("outputs", [1, 2, 3, 5])
def test_histograms_find_the_best_test_of_each_feature(outputs):
    rng = np.random.default_rng(outputs)
    codes = random_codes(rng, 400)
    sample = BinnedSample(codes, FEATURES, True, 4)
    slopes, curvatures = rng.normal(size=(400, outputs)), rng.random((400, outputs))
    shares, within = 1 / curvatures.sum(axis=0), rng.random(400) < 0.6

    def gain(test):
        rows = covered((test,), codes) & within
        slope, curvature = slopes[rows].sum(axis=0), curvatures[rows].sum(axis=0)
        return (slope**2 / (curvature * (1 - curvature * shares) + 2.0)).sum()

    bins = np.zeros((sample.starts[-1], 2 * outputs))
    stats, rows = np.hstack([slopes, curvatures]), sample.all_rows[within]
    histograms.fill(sample.cases, sample.starts, sample.all_features, stats, rows, bins)
    gains = np.zeros((len(FEATURES), 3))
    tests = np.full((len(FEATURES), 3, 1 + histograms.MAX_SET), -1, np.int16)
    layout = sample.starts, sample.ordered, sample.all_features
    histograms.best_tests(bins, *layout, shares, 2.0, np.empty((3, 2 * outputs)), gains, tests)

    for feature in range(len(FEATURES)):
        for found, (operator, *named) in zip(gains[feature], tests[feature].tolist(), strict=True):
            values = tuple(code for code in named if code >= 0)
            test = CodeTest(feature, histograms.OPERATORS[operator], values)
            discount = histograms.SET_DISCOUNT ** max(len(values) - 1, 0)
            assert found == pytest.approx(gain(test) * discount)
        assert gains[feature].max() >= max(map(gain, single_tests(feature))) - 1e-9


def test_an_interval_is_one_condition_and_a_tighter_bound_replaces_a_looser():
    above, below, tighter = (CodeTest(0, *t) for t in [(">", (2,)), ("<=", (9,)), ("<=", (5,))])
    assert length(narrowed((above,), below)) == 1
    assert narrowed((below, above), tighter) == (tighter, above)
    assert length((CodeTest(2, "!=", (0,)), CodeTest(2, "!=", (1,)))) == 2


def fitted(classes, rules):
    rng = np.random.default_rng(classes)
    codes = random_codes(rng, 500)
    labels = rng.integers(0, classes, 500, np.int32)
    model = Ensemble(
        BinnedSample(codes, FEATURES, True, 4), labels, rng.random(500) * 2, classes, 1.0
    )
    for at in rng.permutation(len(EVERY_TEST))[:rules]:
        model.add((EVERY_TEST[at],))
    model.fit(30)
    model.refresh()
    return model, codes


def design(model, codes):
    return np.array([covered(rule, codes) for rule in model.rules], float).T


@pytest.mark.parametrize(("classes", "rules"), [(2, 5), (2, 63), (3, 64), (7, 65)])
def test_points_reach_the_penalized_optimum(classes, rules):
    model, codes = fitted(classes, rules)
    inputs = design(model, codes)
    scores = inputs @ model.points
    assert model.scores == pytest.approx(scores)
    chances = normalized(np.hstack([0 * scores, scores]) if classes == 2 else scores)
    assert model.losses == pytest.approx(-np.log(chances[np.arange(500), model.labels]))
    errors = (np.eye(classes)[model.labels] - chances)[:, -scores.shape[1] :]
    slope = inputs.T @ (errors * model.weights[:, None]) - model.penalties * model.points
    assert np.einsum("ik,kij,jk", slope, model.inverse, slope) < 1e-3 * model.objective()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_inverse_hessian_follows_additions_and_drops(classes):
    model, codes = fitted(classes, 64)
    curvatures = model.derivatives()[1]
    model.drop(3)
    model.add((CodeTest(2, "in", (0, 5)),))
    model.drop(64)
    model.drop(10)
    inputs = design(model, codes)
    assert model.scores == pytest.approx(inputs @ model.points)
    for inverse, curvature in zip(model.inverse, curvatures.T, strict=True):
        hessian = inputs.T @ (inputs * curvature[:, None]) + np.diag(model.penalties[:, 0])
        assert inverse == pytest.approx(np.linalg.inv(hessian), abs=1e-7)


def test_worth_foretells_the_fall_in_loss():
    model, codes = fitted(2, 8)
    rules = [(test,) for test in EVERY_TEST]
    worths = [model.worth(rule, *model.derivatives()) for rule in rules]
    before = model.objective()
    model.add(rules[np.argmax(worths)])
    model.fit(30)
    assert before - model.objective() == pytest.approx(max(worths) / 2, rel=0.15)
    assert not model.is_new(model.rows[~covered(model.rules[1], codes)])
