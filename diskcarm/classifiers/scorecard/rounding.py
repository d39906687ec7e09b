"""Turn real-valued points into few, small whole numbers.

Points are fixed one at a time, at zero or at a whole number, and those still free make up for the
change as far as the inverse Hessian says they can (Hassibi and Stork's optimal brain surgeon).
"""

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard.ensemble import Ensemble, dot
from diskcarm.classifiers.scorecard.logistic import curvature_along
from diskcarm.classifiers.scorecard.terms import Floats, Scorecard

THINNING_LOSS = 0.01
ROUNDING_LOSS = 0.005
"""The shares by which zeroing points, and then rounding the rest, may raise the loss."""

NEGLIGIBLE_LOSS = 0.01
"""Added to each case's loss before taking those shares, so a near-perfect fit can be rounded."""

TOP_POINTS = (9, 15, 20, 30, 50, 99)
"""Sizes to try for the largest points. The first at which rounding loses little is taken."""


def whole_points(model: Ensemble, sharpness: float) -> Scorecard:
    """The model as a scorecard, with its departures from the prior scaled by `sharpness`."""
    model.refresh()
    model.fit(20)
    model.refresh()
    importances = model.importances().sum(axis=1)
    loss = dot(model.losses + NEGLIGIBLE_LOSS, model.weights)
    _thin(model, model.objective() + THINNING_LOSS * loss)
    sharpened = model.points * sharpness
    sharpened[0] += model.prior * (1 - sharpness)
    model.move_to(sharpened)
    model.fit(5, np.arange(len(sharpened))[:, None] == 0)
    ranking = np.argsort(-importances[1:], kind="stable") + 1
    points, scale = _round(model, [*ranking.tolist(), 0], ROUNDING_LOSS * loss)
    if points.shape[1] == 1:
        points = np.maximum(points * [-1, 1], 0)
    # Adding the same to every class changes no probability.
    points += np.maximum(1 - points.max(axis=1, keepdims=True), 0)
    ranking = ranking[np.ptp(points[ranking], axis=1) > 0]
    rules = [model.rules[term] for term in ranking]
    return Scorecard(rules, points[ranking], points[0] - points[0].min(), scale)


def _thin(model: Ensemble, limit: float) -> None:
    """Zero the cheapest points, a tenth at a time, while the objective stays within the limit."""
    loose = np.ones(model.points.shape, np.bool_)
    loose[0] = loose[np.arange(len(loose)), model.points.argmax(axis=1)] = False
    outputs = np.arange(model.points.shape[1])
    while loose.any():
        before = model.points, model.inverse
        points, inverse = model.points.copy(), model.inverse.copy()
        bar = np.quantile(_costs(points, inverse, loose)[loose], 0.1)
        while (costs := _costs(points, inverse, loose)).min() <= bar:
            cheap = outputs[costs.min(axis=0) <= bar]
            terms = costs.argmin(axis=0)[cheap]
            for term, output in zip(terms.tolist(), cheap.tolist(), strict=True):
                _pin(points[:, output], inverse[output], term, 0.0)
            loose[terms, cheap] = False
        model.inverse = inverse
        model.move_to(points)
        model.fit(4)
        if model.objective() > limit:
            model.inverse = before[1]
            model.move_to(before[0])
            return


def _costs(points: Floats, inverse: Floats, loose: NDArray[np.bool_]) -> Floats:
    costs = np.full(points.shape, np.inf)
    costs[loose] = points[loose] ** 2 / np.einsum("kii->ik", inverse)[loose]
    return costs


def _pin(points: Floats, inverse: Floats, term: int, value: float) -> None:
    """Fix one of an output's points for good, and let its free points adjust."""
    if inverse[term, term] > 0:
        ratios = inverse[term] / inverse[term, term]
        points += ratios * (value - points[term])
        inverse -= ratios[:, None] * inverse[term]
    points[term] = value
    inverse[term] = inverse[:, term] = 0.0


def _round(model: Ensemble, order: list[int], limit: float) -> tuple[NDArray[np.int64], float]:
    """Whole points on the coarsest scale that costs no more than the limit, and that scale."""
    largest = float(np.abs(model.points[1:] if model.points[1:].any() else model.points).max())
    for top in TOP_POINTS:
        scale = float(f"{top / max(largest, 0.1):.2g}")
        points = model.points * scale
        for output, shared in enumerate(model.inverse):
            own, inverse = points[:, output], shared.copy()
            for term in order:
                _pin(own, inverse, term, round(own[term]))
        change = model.scores_of(points / scale - model.points)
        if curvature_along(model.chances, model.weights, change) / 2 <= limit:
            break
    return points.astype(np.int64), scale
