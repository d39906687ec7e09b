"""The paired tests, against the textbook's loops over all pairs."""

import math
from statistics import NormalDist

import numpy as np
import pytest

import diskcarm
from diskcarm.cases.snapshot import scan
from diskcarm.evaluation.paired import compare_models, mcnemar
from diskcarm.options.settings import Resources, Settings
from diskcarm.progress import Meter
from diskcarm.sources.frames import frame_source
from tests.gate.tables import people


def three_classes(rows):
    return [row | {"y": "odd"} if row["b"] == "b0" and row["c"] < "c6" else row for row in rows]


def naive_auc(model, rows):
    """The mean AUC of the classes, and each row's share of its deviation."""
    actual, shares = np.array([row["y"] for row in rows]), model.predict_proba(rows)
    areas, influence = [], np.zeros(len(rows))
    for label in sorted(set(actual)):
        known = label in model.classes
        scores = shares[:, model.classes.index(label)] if known else np.zeros(len(rows))
        inside = actual == label
        wins = (np.sign(scores[inside, None] - scores[~inside]) + 1) / 2
        areas.append(wins.mean())
        for side, placed in (inside, wins.mean(axis=1)), (~inside, wins.mean(axis=0)):
            influence[side] += (placed - wins.mean()) / math.sqrt(len(placed) * (len(placed) - 1))
    return np.mean(areas), influence / len(areas)


@pytest.mark.parametrize("shape", [list, three_classes])
@pytest.mark.parametrize("resources", [{}, {"threads": 3, "block_rows": 37}])
def test_the_gaps_are_mcnemars_and_delongs(shape, resources):
    rows = shape(people(300, seed=1))
    new = diskcarm.fit(people(200), target="y", max_length=2)
    old = diskcarm.fit(shape(people(300)), target="y", algorithm="cmar", max_length=2)
    with scan(frame_source(rows), "y", Settings.of(), Resources.of(**resources), Meter()) as table:
        gaps = compare_models(new, old, table.cases())
    right, was_right = (it.predict(rows) == [row["y"] for row in rows] for it in (new, old))
    assert (gaps["accuracy"].new, gaps["accuracy"].old) == (right.mean(), was_right.mean())
    gained, lost = int(sum(right > was_right)), int(sum(right < was_right))
    assert gaps["accuracy"].p_value == mcnemar(gained, lost)
    (area, influence), (old_area, old_influence) = naive_auc(new, rows), naive_auc(old, rows)
    z = (area - old_area) / np.linalg.norm(influence - old_influence)
    assert (gaps["AUC"].new, gaps["AUC"].old) == pytest.approx((area, old_area))
    assert gaps["AUC"].p_value == pytest.approx(NormalDist().cdf(z), rel=1e-4)


@pytest.mark.parametrize(("gained", "lost"), [(0, 0), (0, 7), (12, 30), (30, 12), (560, 640)])
def test_mcnemars_test_is_binomial(gained, lost):
    stats = pytest.importorskip("scipy.stats")
    assert mcnemar(gained, lost) == pytest.approx(stats.binom.cdf(gained, gained + lost, 0.5), 0.01)
