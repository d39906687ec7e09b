"""Random binned tables, and plain twins of the scorecard's arithmetic."""

import numpy as np

from diskcarm.classifiers.scorecard.terms import BinnedFeature

FEATURES = [
    BinnedFeature(True, 20),
    BinnedFeature(True, 8),
    BinnedFeature(False, 7),
    BinnedFeature(False, 2),
    BinnedFeature(False, 4),
    BinnedFeature(True, 64),
]


def random_codes(rng, cases, features=FEATURES, gaps=0.05):
    """Uniform values, with a share of missing ones and, in categories, of rare ones."""
    codes = np.array([rng.integers(0, f.levels, cases) for f in features], np.uint8)
    for column, feature in zip(codes, features, strict=True):
        column[rng.random(cases) < gaps] = feature.levels + 1
        if not feature.ordered and feature.levels > 2:
            column[rng.random(cases) < gaps] = feature.levels
    return codes


def passes(test, code, levels):
    if code == levels + 1 or test.operator == "missing":
        return code == levels + 1 and test.operator == "missing"
    if test.operator == "!=":
        return code != test.codes[0]
    if test.operator == "<=":
        return code <= test.codes[0]
    if test.operator == ">":
        return test.codes[0] < code < levels
    return code in test.codes


def covered(rule, codes, features=FEATURES):
    mask = np.ones(codes.shape[1], bool)
    for test in rule:
        levels = features[test.feature].levels
        table = np.array([passes(test, code, levels) for code in range(levels + 2)])
        mask &= table[codes[test.feature]]
    return mask


def normalized(scores):
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def probabilities(card, codes, features=FEATURES):
    totals = np.tile(card.base, (codes.shape[1], 1))
    for rule, points in zip(card.rules, card.points, strict=True):
        totals[covered(rule, codes, features)] += points
    return normalized(totals / card.scale)


def draw_labels(rng, chances):
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(1, dtype=np.int32)
