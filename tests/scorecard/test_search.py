import numpy as np
import pytest

from diskcarm.classifiers.scorecard.binned import length
from diskcarm.classifiers.scorecard.search import sample_size, search
from diskcarm.classifiers.scorecard.terms import BinnedFeature, CodeTest
from tests.scorecard.tables import (
    FEATURES,
    covered,
    draw_labels,
    normalized,
    probabilities,
    random_codes,
)

PLANTED = [
    (CodeTest(0, "<=", (13,)), CodeTest(0, ">", (4,)), CodeTest(3, "=", (1,))),
    (CodeTest(1, ">", (3,)), CodeTest(2, "in", (1, 4))),
    (CodeTest(5, "missing", ()),),
]


def planted(seed, cases, classes, base=-1.0):
    """Codes, labels and true probabilities of a table in which three rules raise some class."""
    rng = np.random.default_rng(seed)
    codes = random_codes(rng, cases)
    scores = np.zeros((cases, classes))
    scores[:, 1:] = base
    for at, rule in enumerate(PLANTED):
        scores[covered(rule, codes), 1 + at % (classes - 1)] += 2.5
    return codes, draw_labels(rng, normalized(scores)), normalized(scores)


def fit(codes, labels, classes, max_rules=25, features=FEATURES, **options):
    return search(codes, features, labels, np.ones(len(labels)), classes, max_rules, **options)


@pytest.mark.parametrize("classes", [2, 4])
def test_planted_rules_are_recovered_and_little_else(classes):
    codes, labels, _ = planted(0, 10_000, classes)
    card = fit(codes, labels, classes)
    assert set(card.rules[:3]) == set(PLANTED)
    assert len(card.rules) <= 5
    for at, rule in enumerate(PLANTED):
        assert card.points[card.rules.index(rule)].argmax() == 1 + at % (classes - 1)


@pytest.mark.parametrize(("cases", "classes"), [(200, 2), (1_000, 3), (10_000, 2)])
def test_noise_gives_few_rules(cases, classes):
    sizes = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        labels = rng.integers(0, classes, cases, np.int32)
        sizes.append(len(fit(random_codes(rng, cases), labels, classes).rules))
    assert np.median(sizes) == 0
    assert max(sizes) <= 3


@pytest.mark.parametrize(("cases", "classes", "samples"), [(600, 2, 8), (10_000, 4, 1)])
def test_probabilities_are_calibrated_on_unseen_cases(cases, classes, samples):
    # One small sample is off by its own luck, so the scorecards of several are pooled.
    cards = [fit(*planted(seed, cases, classes)[:2], classes) for seed in range(samples)]
    codes, _, truth = planted(99, 5_000, classes)
    said = np.array([probabilities(card, codes) for card in cards])
    errors = np.bincount((said * 10).astype(int).ravel(), (said - truth).ravel())
    assert np.abs(errors).sum() / said.size < (0.04 if cases < 1_000 else 0.02)


def test_weights_shift_the_probabilities():
    codes, labels, _ = planted(3, 5_000, 2, base=-4.5)
    weights = len(labels) / 2 / np.bincount(labels)[labels]
    chances = probabilities(search(codes, FEATURES, labels, weights, 2, 25), codes)[:, 1]
    assert np.average(chances, weights=weights) == pytest.approx(0.5, abs=0.03)
    assert (chances[labels == 1] > 0.5).mean() > 0.7


def test_threads_change_nothing():
    codes, labels, _ = planted(4, 35_000, 3)
    one, three = (fit(codes, labels, 3, 6, threads=threads) for threads in (1, 3))
    assert (one.rules, one.scale) == (three.rules, three.scale)
    assert (one.points.tolist(), one.base.tolist()) == (three.points.tolist(), three.base.tolist())


@pytest.mark.parametrize("seed", range(12))
def test_scorecards_are_well_formed(seed):
    rng = np.random.default_rng(seed)
    cases, classes = [60, 500, 2_500][seed % 3], [2, 5][seed % 2]
    max_length, allow_missing = 1 + seed % 4, seed < 6
    codes = random_codes(rng, cases, gaps=0.15)
    effects = [rng.normal(size=(66, classes))[column] for column in codes]
    labels = draw_labels(rng, normalized(2 * effects[1] * effects[2] + 3 * effects[3] + effects[4]))
    card = fit(codes, labels, classes, 12, max_length=max_length, allow_missing=allow_missing)

    assert 0 < len(card.rules) <= 12
    assert card.points.shape == (len(card.rules), classes)
    assert (card.points.max(axis=1) > 0).all() and np.abs(card.points).max() < 120
    if classes == 2:
        assert (card.points.min(axis=1) == 0).all()
    covers = {covered(rule, codes).tobytes() for rule in card.rules}
    assert len(covers) == len(card.rules) and bytes(cases) not in covers
    for rule in card.rules:
        assert 1 <= length(rule) <= max_length
        for feature, operator, named in rule:
            ordered, levels, _ = FEATURES[feature]
            assert all(0 <= code < levels - ordered for code in named)
            assert allow_missing if operator == "missing" else (operator in ("<=", ">")) == ordered


def test_two_cases_are_told_apart():
    codes, features = np.array([[0, 1]], np.uint8), [BinnedFeature(False, 2)]
    card = fit(codes, np.array([0, 1], np.int32), 2, features=features)
    assert probabilities(card, codes, features).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    "features", [[], [BinnedFeature(True, 1), BinnedFeature(False, 1), BinnedFeature(False, 0)]]
)
@pytest.mark.parametrize("counts", [[40], [30, 10], [10, 0, 30], [20, 20], [0, 5]])
def test_with_nothing_to_tell_cases_apart_the_base_gives_the_shares(features, counts):
    labels = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    codes = np.zeros((len(features), len(labels)), np.uint8)
    card = fit(codes, labels, len(counts), features=features)
    assert card.rules == []
    shares = np.array(counts) / len(labels)
    assert probabilities(card, codes, features)[0] == pytest.approx(shares, abs=0.03)


def test_many_classes_and_many_features():
    rng = np.random.default_rng(5)
    features = [BinnedFeature(False, 2)] * 300
    codes = random_codes(rng, 1_500, features, gaps=0)
    labels = (codes[:6].T @ 2 ** np.arange(6)).astype(np.int32)
    card = fit(codes, labels, 64, 10, features=features)
    assert (probabilities(card, codes, features).argmax(axis=1) == labels).mean() > 0.95


def test_the_sample_shrinks_for_wide_tables_and_many_classes():
    assert sample_size(15, 2) == 100_000
    assert 2_000 <= sample_size(1_500, 500) <= sample_size(1_500, 2) < 20_000


def test_a_basket_item_is_never_negated():
    rng = np.random.default_rng(6)
    codes = rng.integers(0, 2, (3, 400), np.uint8)  # 0 is the item, 1 is its absence
    card = fit(
        codes, (codes[0] & codes[1]).astype(np.int32), 2, 5, [BinnedFeature(False, 1, False)] * 3
    )
    assert {test.operator for rule in card.rules for test in rule} == {"="}
