"""Kernels that find the best test on each feature, from histograms as in gradient boosting.

`codes` is [case, feature]. `stats` is [case, 2 * output]: the slopes of the log likelihood, then
its curvatures. A histogram sums them by bin, and a feature's bins begin at `starts[feature]`.
"""

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard.lanes import add_row
from diskcarm.classifiers.scorecard.terms import CodeOperator, Floats, Rows
from diskcarm.jit import kernel

OPERATORS: tuple[CodeOperator, ...] = ("<=", ">", "=", "!=", "in", "missing")
AT_MOST, ABOVE, EQUAL, UNEQUAL, AMONG, MISSING = range(6)

MAX_SET = 5
"""The most values that an `in` test lists."""

SET_DISCOUNT = 0.97
"""The gain of an `in` test is multiplied by this for each value after the first."""

SIDES = 3
"""Tests reported for a feature: `<=` (or `=`, `in`), then `>` (or `!=`), then `missing`."""


@kernel
def keep(column: NDArray[np.uint8], passes: NDArray[np.bool_], rows: Rows, kept: Rows) -> int:
    """Copy to `kept` the rows whose code passes, and return their number."""
    count = np.uint64(0)
    for row in rows:
        kept[count] = row
        count += np.uint64(passes[column[row]])
    return int(count)


@kernel
def fill(
    codes: NDArray[np.uint8], starts: Rows, chosen: Rows, stats: Floats, rows: Rows, bins: Floats
) -> None:
    """Add the rows' stats to the bins of the chosen features."""
    for row in rows:
        for feature in chosen:
            add_row(bins, starts[feature] + codes[row, feature], stats, row)


@kernel
def gain_of(sums: Floats, shares: Floats, penalty: float) -> float:
    """Twice the fall in loss that one Newton step predicts for the cases that gave these sums.

    `shares` is one over each output's total curvature. It corrects for the part of the work that
    the base points take over. A penalty of 0 means that the slopes are exact falls in loss.
    """
    if penalty == 0.0:
        return float(sums[0])
    outputs = len(shares)
    gain = 0.0
    for k in range(outputs):
        curvature = sums[outputs + k]
        gain += sums[k] * sums[k] / (curvature * abs(1.0 - curvature * shares[k]) + penalty)
    return gain


@kernel
def best_tests(
    bins: Floats,
    starts: Rows,
    ordered: NDArray[np.bool_],
    chosen: Rows,
    shares: Floats,
    penalty: float,
    work: Floats,
    gains: Floats,
    tests: NDArray[np.int16],
) -> None:
    """Write `gains[feature, side]` and `tests[feature, side]`: an operator, then its codes.

    `gains` arrives as zeros, `tests` as -1, and `work` is three rows of scratch space.
    """
    width = bins.shape[1]
    present, inside, trial = work[0], work[1], work[2]
    for feature in chosen:
        first = np.int64(starts[feature])
        levels = np.int64(starts[feature + 1]) - first - 2
        gain, test = gains[feature], tests[feature]
        gain[2], test[2, 0] = gain_of(bins[first + levels + 1], shares, penalty), MISSING
        for k in range(width):
            present[k] = inside[k] = 0.0
        occupied = 0
        for at in range(first, first + levels + (not ordered[feature])):
            occupied += bins[at, width - 1] > 0.0
            for k in range(width):
                present[k] += bins[at, k]

        if ordered[feature]:
            below = -1
            for code in range(levels):
                if bins[first + code, width - 1] == 0.0:
                    continue
                if below >= 0:
                    for k in range(width):
                        trial[k] = present[k] - inside[k]
                    cut = (below + code - 1) // 2  # midway across any empty bins
                    found = gain_of(inside, shares, penalty)
                    if found > gain[0]:
                        gain[0], test[0, 0], test[0, 1] = found, AT_MOST, cut
                    found = gain_of(trial, shares, penalty)
                    if found > gain[1]:
                        gain[1], test[1, 0], test[1, 1] = found, ABOVE, cut
                below = code
                for k in range(width):
                    inside[k] += bins[first + code, k]
            continue

        # A set grows by its best value, up to the size where `!=` would say the same.
        discount = 1.0
        for size in range(1, min(MAX_SET, max(1, occupied - 2)) + 1):
            best, best_code = 0.0, -1
            for code in range(levels):
                skip = bins[first + code, width - 1] == 0.0
                for place in range(1, size):
                    skip |= test[0, place] == code
                if skip:
                    continue
                for k in range(width):
                    trial[k] = inside[k] + bins[first + code, k]
                found = discount * gain_of(trial, shares, penalty)
                if found > best:
                    best, best_code = found, code
            if best <= gain[0]:
                break
            gain[0], test[0, 0], test[0, size] = best, (AMONG if size > 1 else EQUAL), best_code
            discount *= SET_DISCOUNT
            for k in range(width):
                inside[k] += bins[first + best_code, k]

        # The best `!=`. With only two values, the `=` of the other one says the same more plainly.
        two_values = occupied == 2 and bins[first + levels, width - 1] == 0.0
        for code in range(levels if occupied > 1 else 0):
            if bins[first + code, width - 1] == 0.0 or (two_values and code == test[0, 1]):
                continue
            for k in range(width):
                own = bins[first + code, k]
                trial[k] = own if two_values else present[k] - own
            found = gain_of(trial, shares, penalty)
            if found > gain[1]:
                gain[1], test[1, 0], test[1, 1] = found, (EQUAL if two_values else UNEQUAL), code
