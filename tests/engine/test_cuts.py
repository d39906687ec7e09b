"""Where numbers and dates are cut."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diskcarm
from diskcarm import values
from diskcarm.discretise.cuts import LAST_MOMENT, Histogram, entropy_cuts, short_decimal
from diskcarm.discretise.summaries import EXACT_VALUES, NumberSummary
from diskcarm.engine.hashing import number_keys
from tests import naive
from tests.engine.tables import SEEDS, column, essence, listed, mined, repeated, shuffled


def cuts_of(numbers, labels, kind="number", max_bins=16, most=EXACT_VALUES):
    summary = NumberSummary(most)
    labels = np.array(labels, np.int64)
    summary.add(number_keys(np.array(numbers, float)), labels, np.ones_like(labels))
    summary.shrink()
    return entropy_cuts(Histogram.of(summary, labels.max() + 1), kind, max_bins)


@given(SEEDS, st.sampled_from([0, 2, 3, 16]), st.integers(2, 5))
def test_cuts_are_fayyad_and_iranis(seed, max_bins, classes):
    rng = random.Random(seed)
    numbers = [rng.randrange(-15, 15) / 4 for _ in range(rng.choice([5, 40, 300]))]
    labels = [int(x) % classes if rng.random() < 0.9 else rng.randrange(classes) for x in numbers]
    gaps = naive.gaps(numbers, labels, max_bins)
    cuts = cuts_of(numbers, labels, max_bins=max_bins)
    assert all(low <= cut < high for cut, (low, high) in zip(cuts, gaps, strict=True))


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (1, 2, 1.5),
        (-2, -1, -1.5),
        (-3, 4, 0),
        (0.1, 0.3, 0.2),
        (17, 23, 20),
        (940, 1_070, 1_000),
        (1.00000001, 1.00000002, 1.000000015),
        (1, math.nextafter(1, 2), 1),
        (19.842227, math.inf, 20),
        (-math.inf, -3.14159, -5),
    ],
)
def test_a_cut_is_a_short_decimal(low, high, cut):
    assert short_decimal(low, high) == cut


@settings(max_examples=300)
@given(st.floats(allow_nan=False), st.floats(allow_nan=False), st.integers(0, 3))
def test_a_cut_lies_in_its_gap(low, high, steps):
    if steps:
        high = low
        for _ in range(steps):
            high = math.nextafter(high, math.inf)
    if low < high:
        assert low <= short_decimal(low, high) < high


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        ("2023-11-20", "2024-02-10", "2024-01-01"),
        ("2024-02-20", "2024-03-04", "2024-03-01"),
        ("2024-02-29", "2024-03-01", "2024-02-29"),
        ("1955-06-03 22:10", "1955-06-04 03:00", "1955-06-04"),
        ("2024-05-05 10:40", "2024-05-05 11:10", "2024-05-05 11:00:00"),
        ("2024-05-05 10:40:01", "2024-05-05 10:40:02", "2024-05-05 10:40:01"),
        ("9999-12-31 23:59:58", "9999-12-31 23:00-05:00", "9999-12-31 23:59:59"),
        ("2024-05-05T12:00+02:00", "2024-05-05T10:00:02Z", "2024-05-05 10:00:00"),
    ],
)
def test_dates_are_cut_at_readable_moments(low, high, cut):
    model = diskcarm.fit(repeated((10, low, "A"), (10, high, "B")), target="y")
    assert listed(model) == [f"a <= {cut} => A", "(default) => B"]
    assert model.training_errors == 0


@given(SEEDS, st.sampled_from([-1, 1]))
def test_on_a_coarse_grid_a_cut_stays_near_the_boundary(seed, sign):
    rng = np.random.default_rng(seed)
    numbers, boundary = sign * rng.uniform(100, 200, 5_000), sign * rng.uniform(120, 180)
    cuts = cuts_of(numbers, numbers > boundary, most=512)
    assert cuts
    assert np.abs(np.array(cuts) - boundary).max() < 0.75


@pytest.mark.parametrize("kind", ["number", "date"])
@given(seed=SEEDS)
def test_on_a_coarse_grid_a_common_value_gets_the_interval_that_was_cut_for_it(kind, seed):
    """Such as the mean that was put in for missing values."""
    rng = np.random.default_rng(seed)
    numbers = rng.uniform(-1, 1) * 1e9 + rng.uniform(0, 1e8, 5_001)
    numbers = numbers.round() if kind == "date" else numbers
    common = np.sort(numbers)[rng.integers(1_000, 4_000)]
    low, high = cuts_of([*numbers, *[common] * 2_000], [0] * 5_001 + [1] * 2_000, kind, most=512)
    assert low < common <= high


def test_more_distinct_numbers_than_a_summary_holds_are_cut_alike_in_any_order():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    y = (np.abs(x) > 1) ^ (rng.random(len(x)) < 0.1)
    model = diskcarm.fit({"x": x, "y": y}, target="y")
    assert column(model, "x").cuts == pytest.approx((-1, 1), abs=0.002)
    order = np.argsort(x)
    again = diskcarm.fit({"y": y[order], "x": x[order]}, target="y", block_rows=9_000, threads=2)
    assert essence(again) == essence(model)
    for rule in mined(model):
        assert rule.cases == sum(map(rule.conditions[0].matches, x.tolist()))


def test_equal_values_share_a_bin_in_every_shuffle():
    table = repeated((20, 1, "A"), (5, 2, "A"), (5, 2, "B"), (20, 3, "B"))
    model, *others = (diskcarm.fit(shuffled(table, seed), target="y") for seed in range(8))
    assert all(essence(other) == essence(model) for other in others)
    assert column(model, "a").cuts == (1.5, 2.5)
    assert column(model, "a").bins == ((20, 0), (5, 5), (0, 20))


def test_infinities_lie_in_the_outer_intervals():
    table = repeated((10, -math.inf, "A"), (10, 5, "B"), (10, math.inf, "C"))
    model = diskcarm.fit(table, target="y")
    assert model.training_errors == 0
    assert all(map(math.isfinite, column(model, "a").cuts))


def test_a_cut_reads_back_as_itself():
    table = repeated((10, 0.1 + 0.2, "A"), (10, math.nextafter(0.1 + 0.2, 1), "B"))
    [cut] = column(diskcarm.fit(table, target="y"), "a").cuts
    assert float(values.number_text(cut)) == cut == 0.1 + 0.2


def test_no_cut_lies_past_the_last_date():
    table = repeated((10, "9999-12-31 23:00-05:00", "A"), (12, "9999-12-31 23:00-09:00", "B"))
    assert column(diskcarm.fit(table, target="y"), "a").cuts == (LAST_MOMENT,)
