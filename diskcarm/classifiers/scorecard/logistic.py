"""The arithmetic of a logistic model whose inputs are rules.

`matches` is [case, word], with one bit for each term of the model: the base, then the rules.
Scores are [case, output]. Two classes share one output, the log odds of the second; more classes
have an output each.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard.lanes import add_row
from diskcarm.classifiers.scorecard.terms import Floats, Labels, Rows
from diskcarm.jit import kernel

FLATTEST = 1e-9
"""The least curvature of a case, so that a bin with any case in it is never taken for empty."""


@kernel
def spread(matches: NDArray[np.uint64], points: Floats, scores: Floats) -> None:
    """Add to each case's scores the points of the terms that it matches."""
    for case in range(len(matches)):
        for word in range(matches.shape[1]):
            bits = matches[case, word]
            while bits:
                term = 64 * word + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                add_row(scores, case, points, term)


@kernel
def gather(matches: NDArray[np.uint64], rows: Rows, values: Floats, sums: Floats) -> None:
    """Add each row's values to the sums of the terms that it matches."""
    for case in rows:
        for word in range(matches.shape[1]):
            bits = matches[case, word]
            while bits:
                term = 64 * word + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                add_row(sums, term, values, case)


def softmax(scores: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Each output's probability, and each case's log loss.

    numpy takes the exponentials, eight at a time, where a kernel would take them one by one.
    """
    if scores.shape[1] == 1:
        score = scores[:, 0]
        odds = np.exp(-np.abs(score))
        chance = np.where(score > 0, 1.0, odds) / (1 + odds)
        return chance[:, None], np.log(1 + odds) + np.maximum(score, 0) - score * labels
    chances, shortfall = np.empty_like(scores), np.empty(len(scores))
    _below_top(scores, labels, chances, shortfall)
    total = np.einsum("ck->c", np.exp(chances, out=chances))
    chances *= (1 / total)[:, None]
    return chances, np.log(total) + shortfall


@kernel
def _below_top(scores: Floats, labels: Labels, lowered: Floats, own: Floats) -> None:
    """Write to `lowered` each score minus the case's top score, and to `own` its class's gap."""
    for case in range(len(scores)):
        top = scores[case, 0]
        for k in range(scores.shape[1]):
            top = max(top, scores[case, k])
        for k in range(scores.shape[1]):
            lowered[case, k] = scores[case, k] - top
        own[case] = top - scores[case, labels[case]]


@kernel
def derive(
    chances: Floats, labels: Labels, weights: Floats, slopes: Floats, curvatures: Floats
) -> None:
    """Write the slope and the curvature of the weighted log likelihood along each output."""
    outputs = chances.shape[1]
    for case in range(len(chances)):
        weight, own = weights[case], labels[case] - (outputs == 1)
        for k in range(outputs):
            chance = chances[case, k]
            slopes[case, k] = weight * ((k == own) - chance)
            curvatures[case, k] = weight * (chance * (1.0 - chance) + FLATTEST)


@kernel
def curvature_along(chances: Floats, weights: Floats, change: Floats) -> float:
    """The second derivative of the weighted loss along a change of the scores."""
    total = 0.0
    for case in range(len(chances)):
        mean = square = 0.0
        for k in range(chances.shape[1]):
            part = chances[case, k] * change[case, k]
            mean += part
            square += part * change[case, k]
        total += weights[case] * (square - mean * mean)
    return total
