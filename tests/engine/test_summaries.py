"""Summaries are bounded, and the order of rows cannot change what is learnt from them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diskcarm
from diskcarm.discretise import summaries
from diskcarm.discretise.summaries import CategorySummary, NumberSummary
from diskcarm.engine.hashing import MISSING, number_keys
from diskcarm.engine.pair_counts import PairCounts, entry_counts
from tests import naive
from tests.engine.tables import RESOURCES, SEEDS, check_cba, essence, shuffled


def counter(keys, labels, counts):
    total = Counter()
    for key, label, count in zip(keys.tolist(), labels.tolist(), counts.tolist(), strict=True):
        total[key, label] += count
    return total


@given(SEEDS, st.sampled_from([0, 1, 40, 41, 6_000]))
def test_a_tally_counts_every_pair(seed, size):
    rng = np.random.default_rng(seed)
    keys = rng.choice([MISSING, 0, -1, 2**63 - 1, *rng.integers(2**11, size=size) << 52], size)
    labels, counts = rng.choice([0, 1, 999], size), rng.choice([1, 2, 2**40], size)
    one, other = PairCounts(), PairCounts()
    one.add(keys[::2], labels[::2], counts[::2])
    other.add(keys[1::2], labels[1::2], counts[1::2])
    one += other
    expected = counter(keys, labels, counts)
    assert list(counter(*one.pairs(ordered=True)).items()) == sorted(expected.items())
    assert len(one) == len(expected)


@pytest.mark.parametrize("entries", [3, 300])
def test_entries_are_counted_by_class_and_other_rows_skipped(entries):
    rng = np.random.default_rng(0)
    codes = rng.integers(entries, size=200, dtype=np.uint16)
    labels = rng.integers(-1, 3, size=200, dtype=np.int32)
    expected = Counter(zip(codes[labels >= 0].tolist(), labels[labels >= 0].tolist(), strict=True))
    assert counter(*entry_counts(codes, labels, entries, 3)) == expected


def summarised(keys, labels, rng, most):
    """In a random order, in blocks that three threads share."""
    parts = [NumberSummary(most) for _ in range(3)]
    for block in np.array_split(rng.permutation(len(keys)), rng.integers(1, 30)):
        parts[rng.integers(3)].add(keys[block], labels[block], np.ones(len(block), np.int64))
    parts[0] += parts[1]
    parts[0] += parts[2]
    parts[0].shrink()
    return parts[0]


@given(SEEDS, st.sampled_from([64, 300, 2_000]))
def test_numbers_are_rounded_up_on_the_finest_grid_that_fits(seed, most):
    rng = np.random.default_rng(seed)
    numbers = rng.choice([-1e6, 0, 3]) + rng.normal(size=1_000) * rng.choice([1e-6, 1, 1e4])
    masses = rng.choice([0, -0.0, 0.1, -7, np.inf, -np.inf, np.nan], 500)
    keys = number_keys(np.append(numbers, masses))
    labels = rng.integers(3, size=len(keys))
    summary = summarised(keys, labels, rng, most)

    def on_grid(bits):
        return -(-keys.astype(object) // 2**bits) * 2**bits

    bits = next(bits for bits in range(64) if len(set(on_grid(bits)) - {MISSING}) <= most)
    assert summary.dropped_bits == bits
    assert counter(*summary.pair_counts.pairs()) == counter(
        on_grid(bits), labels, np.ones(len(keys), int)
    )


def test_many_classes_coarsen_alike_in_any_order(monkeypatch):
    monkeypatch.setattr(summaries, "EXACT_PAIRS", 700)
    rng = np.random.default_rng(0)
    keys, labels = number_keys(rng.random(3_000) + 1), rng.integers(50, size=3_000)
    first, *others = (
        counter(*summarised(keys, labels, rng, 99).pair_counts.pairs()) for _ in range(5)
    )
    assert 350 <= len(first) <= 700
    assert all(other == first for other in others)


@pytest.fixture
def forgetful(monkeypatch):
    monkeypatch.setattr("diskcarm.engine.lossy_counts.FEWEST_TO_FORGET", 8)
    monkeypatch.setattr(summaries, "EXACT_CATEGORIES", 8)


@pytest.mark.usefixtures("forgetful")
@settings(max_examples=25)
@given(SEEDS, RESOURCES, st.booleans())
def test_forgetting_rare_values_never_loses_a_frequent_one(seed, resources, baskets):
    rng = np.random.default_rng(seed)
    # Each class needs 10 cases: some values have just that, and some one fewer.
    sizes = [10, 10, 10, 11, 9, 9, 40] + [1] * 101
    cells = [(f"{y}{at}", y) for y in "pq" for at, size in enumerate(sizes) for _ in range(size)]
    cells = [(None if name == "p1" else "p2" if name == "q4" else name, y) for name, y in cells]
    table = {"a": [name for name, _ in cells], "y": [y for _, y in cells]}
    if baskets:
        table["a"] = [name and [name, name, f"rare{rng.integers(300)}"] for name in table["a"]]
    model = diskcarm.fit(shuffled(table, seed), target="y", min_support="0.05", **resources)
    check_cba(model, naive.Learner(table, min_support="0.05"))
    assert essence(model) == essence(diskcarm.fit(table, target="y", min_support="0.05"))


@pytest.mark.usefixtures("forgetful")
def test_a_column_of_ids_is_never_held_whole(monkeypatch):
    held, add = [], CategorySummary.add_members

    def watched(summary, *arguments):
        add(summary, *arguments)
        held.append(len(summary.pair_counts) + len(summary.names))

    monkeypatch.setattr(CategorySummary, "add_members", watched)
    table = {"id": [f"id{row}" for row in range(4_000)], "y": [0, 1] * 2_000}
    model = diskcarm.fit(table, target="y", min_support="5%", block_rows=50, threads=1)
    assert model.columns[0].left_out == "no value is frequent"
    assert max(held) < 200


def test_a_repeat_in_a_basket_does_not_make_an_item_frequent():
    table = {"a": ['["u","u","u"]', '["v"]', '["w"]', '["x"]'], "y": [0, 0, 1, 1]}
    assert diskcarm.fit(table, target="y").columns[0].left_out == "no value is frequent"
