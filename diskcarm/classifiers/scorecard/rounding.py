"""Turn real-valued points into few, small whole numbers."""

import numpy as np

from diskcarm.classifiers.scorecard.ensemble import Ensemble, dot
from diskcarm.classifiers.scorecard.logistic import curvature_along
from diskcarm.classifiers.scorecard.terms import Scorecard

TOLERANCE = 0.01
"""The share by which thinning the points, and then rounding them, may each raise the loss."""

ROUNDING_LOSS = 0.003
TOP_POINTS = (9, 15, 20, 30, 50, 99)
"""What the largest of the points may be; the first that is fine enough is taken."""


def whole_points(model: Ensemble, sharpness: float) -> Scorecard:
    """The model as a scorecard, whose log odds are the model's times `sharpness`."""
    model.refresh()
    model.fit(20)
    if model.points.shape[1] > 1:
        _thin(model)
    importances = model.importances().sum(axis=1)
    sharpened = model.points * sharpness
    sharpened[0] += model.prior * (1 - sharpness)
    model.move_to(sharpened)
    scale = _round(model)
    points = np.rint(model.points * scale).astype(np.int64)
    if points.shape[1] == 1:
        points = np.concatenate([np.maximum(-points, 0), np.maximum(points, 0)], axis=1)
    order = [
        term
        for term in np.argsort(-importances, kind="stable").tolist()
        if term and np.ptp(points[term])
    ]
    # Adding the same to every class changes no probability.
    points[points.max(axis=1) == 0] += 1
    points -= np.minimum(points.max(axis=1, keepdims=True) - 1, 0)
    rules = [model.rules[term] for term in order]
    return Scorecard(rules, points[order], points[0] - points[0].min(), scale)


def _thin(model: Ensemble) -> None:
    """Zero the least important points, a tenth at a time, while the loss allows."""
    limit = model.objective() * (1 + 2 * TOLERANCE)
    free = np.ones(model.points.shape, np.bool_)
    kept = np.zeros_like(free)
    kept[0] = kept[np.arange(len(kept)), model.points.argmax(axis=1)] = True
    while (loose := free & ~kept).any():
        before, importances = model.points, model.importances()
        free &= kept | (importances > np.quantile(importances[loose], 0.15))
        model.move_to(before * free)
        model.fit(6, free)
        if model.objective() > limit:
            model.move_to(before)
            return


def _round(model: Ensemble) -> float:
    """Move the model to the coarsest grid that fits well, and return the grid's steps per unit."""
    base = np.arange(len(model.points))[:, None] == 0
    model.fit(5, base)
    exact, scores, chances = model.points, model.scores, model.chances
    limit = ROUNDING_LOSS * dot(model.losses, model.weights)
    largest = float(np.abs(exact[1:]).max(initial=0.0)) or 1.0
    for top in TOP_POINTS:
        scale = top / largest
        model.move_to(np.where(base, exact, np.rint(exact * scale) / scale))
        model.fit(3, base)
        model.move_to(np.rint(model.points * scale) / scale)
        if curvature_along(chances, model.weights, model.scores - scores) / 2 <= limit:
            break
    return scale
