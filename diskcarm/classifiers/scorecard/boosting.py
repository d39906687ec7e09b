"""Moves that improve an ensemble: add the best rule, exchange rules, reshape each in turn."""

from copy import deepcopy

import numpy as np

from diskcarm.classifiers.scorecard.binned import shortened
from diskcarm.classifiers.scorecard.ensemble import Ensemble, column_sums, predicted_classes
from diskcarm.classifiers.scorecard.growing import Grower
from diskcarm.classifiers.scorecard.logistic import softmax
from diskcarm.classifiers.scorecard.terms import Condset, Floats

TEST_DISCOUNT = 0.9
"""A new rule's gain is multiplied by this for each test, since longer rules fit more noise."""

RESHAPE_DISCOUNT = 0.995
"""The same when a rule is reshaped. It is milder, as the gain is then the rule's whole effect."""

SEARCH_PENALTY = 8.0
"""Rules are grown under this multiple of the model's penalty: about what the longest rules get."""

BROAD_PENALTY = 0.05
"""Every second search has at least this share of the total curvature as its penalty. That favours
broad rules, which greedy growth otherwise misses for small pure groups."""

SEEDS = 4
"""About how many of the model's own rules, whole or shortened, each search tries to extend."""

MAX_OUTPUTS = 32
MAX_HISTOGRAM_CELLS = 1_000_000
LEAST_WORTH = 1e-3
FIT_STEPS = 3

MAX_EXCHANGES = 4
LEAST_PROGRESS = 0.005
"""Exchanges end when one lowers the objective by less than this share."""


def add_rule(model: Ensemble) -> bool:
    """Add the candidate of most worth and fit all points; False if none is worth anything."""
    slopes, curvatures = model.derivatives()
    curvature = column_sums(curvatures)
    slopes -= curvatures * (column_sums(slopes) / curvature)  # the base points fit this part
    penalty = SEARCH_PENALTY * model.penalty
    if len(model.rules) % 2:
        penalty = max(penalty, BROAD_PENALTY * float(curvature.mean()))
    stats = _stats(model, slopes, curvatures)
    candidates = Grower(model.sample, model.rows, stats, penalty, TEST_DISCOUNT).grow(_seeds(model))

    def worth(rule: Condset) -> float:
        return model.worth(rule, slopes, curvatures) * TEST_DISCOUNT ** len(rule)

    worths = list(model.sample.map(worth, candidates))
    if max(worths, default=0.0) < LEAST_WORTH:
        return False
    model.add(model.sample.simplified(candidates[int(np.argmax(worths))], model.rows))
    model.fit(FIT_STEPS)
    size = len(model.rules) - 1
    if size in (1, 2, 4) or size % 8 == 0:
        model.refresh()
    return True


def _seeds(model: Ensemble) -> list[Condset]:
    """Some of the model's rules, whole or less one test. Each search takes a different few.

    A variant of a rule gains little by itself, so the beam search would miss it. Yet the rule and
    its variant together can single out the few cases in which they differ.
    """
    relatives = [relative for rule in model.rules[1:] for relative in (rule, *shortened(rule))]
    stride = len(relatives) // SEEDS + 1
    return relatives[model.additions % stride :: stride]


def _stats(model: Ensemble, slopes: Floats, curvatures: Floats) -> Floats:
    """The `stats` of `histograms`. If there are too many classes, those with the highest loss."""
    room = min(MAX_OUTPUTS, MAX_HISTOGRAM_CELLS // (2 * int(model.sample.starts[-1])) + 1)
    if slopes.shape[1] > room:
        losses = np.bincount(model.labels, model.losses * model.weights, slopes.shape[1])
        worst = np.argsort(-losses, kind="stable")[:room]
        slopes, curvatures = slopes.take(worst, axis=1), curvatures.take(worst, axis=1)
    return np.concatenate([slopes, curvatures], axis=1)


def revise(model: Ensemble) -> None:
    """Improve on the greedy choice of rules, without adding to their number."""
    for _ in range(MAX_EXCHANGES):
        before = model.objective()
        exchange_rules(model)
        reshape_rules(model)
        if model.objective() > before * (1 - LEAST_PROGRESS):
            return


def exchange_rules(model: Ensemble) -> None:
    """Grow by a quarter, then drop the rules that the others can best make up for."""
    size = len(model.rules)
    for _ in range(size // 4 + 1):
        add_rule(model)
    model.refresh()
    while len(model.rules) > size:
        model.drop(1 + int(np.argmin(model.importances()[1:].sum(axis=1))))
        model.fit(FIT_STEPS)


def without_spares(model: Ensemble) -> Ensemble:
    """If a model makes no errors, drop each rule that it does not need for that.

    The fit keeps such rules, because two rules that share their points pay less penalty than one.
    """

    def is_flawless(candidate: Ensemble) -> bool:
        return bool((predicted_classes(candidate.scores) == candidate.labels).all())

    if is_flawless(model):
        terms = 1 + np.argsort(model.importances()[1:].sum(axis=1), kind="stable")
        for rule in [model.rules[term] for term in terms]:
            fewer = deepcopy(model, {id(model.sample): model.sample})
            fewer.drop(fewer.rules.index(rule))
            fewer.refresh()
            fewer.fit(2 * FIT_STEPS)
            model = fewer if is_flawless(fewer) else model
    return model


def reshape_rules(model: Ensemble) -> None:
    """Change the tests of each rule in turn, so that it matches the cases that its points help.

    The points stay fixed. So a case's gain from them is exact, and is one number however many
    classes there are.
    """
    sample = model.sample
    for term in range(1, len(model.rules)):
        rule = model.rules[term]
        sign = np.ones(len(model.labels))
        sign[sample.matching(rule, sample.all_rows)] = -1.0
        _, toggled = softmax(model.scores + sign[:, None] * model.points[term], model.labels)
        stats = np.stack([(model.losses - toggled) * sign * model.weights, model.weights], axis=1)
        better = Grower(sample, model.rows, stats, 0.0, RESHAPE_DISCOUNT).polish(rule)
        if better != rule and model.is_new(sample.matching(better, model.rows)):
            model.replace(term, better)
    model.refresh()
    model.fit(2 * FIT_STEPS)
