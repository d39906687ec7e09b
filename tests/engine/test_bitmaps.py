"""The kernels over bitmaps, against arrays of booleans."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from diskcarm.classifiers.matching import ANY_CLASS, NO_RULE, first_matches
from diskcarm.engine.bitmaps import Bitmaps
from diskcarm.model import NO_ITEM
from tests.engine.tables import SEEDS

SIZES = st.lists(st.sampled_from([0, 1, 63, 64, 65, 513, 4_200]), min_size=1, max_size=3)


def random_bitmaps(rng, sizes, items):
    bitmaps = Bitmaps.blank(items, np.array(sizes))
    has = rng.random((items, sum(sizes))) < 0.4
    bitmaps.bits[:-1] = [bitmaps.mask(row) for row in has]
    return bitmaps, has


@given(SEEDS, SIZES, st.sampled_from([0, 0.02, 0.5, 0.98, 1]))
def test_keeping_some_cases_packs_them_in_order(seed, sizes, share):
    rng = np.random.default_rng(seed)
    bitmaps, has = random_bitmaps(rng, sizes, 3)
    chosen = rng.random(bitmaps.cases) < share
    kept = bitmaps.keep(bitmaps.mask(chosen))
    assert np.array_equal(kept.labels, bitmaps.labels[chosen])
    assert np.array_equal(kept.bits[:-1], [kept.mask(row[chosen]) for row in has])


@given(SEEDS, SIZES, st.integers(1, 4), st.sampled_from([0, 5, 400]))
def test_each_case_takes_its_first_matching_rules(seed, sizes, depth, rules):
    rng = np.random.default_rng(seed)
    bitmaps, has = random_bitmaps(rng, sizes, 8)
    items = rng.integers(8, size=(rules, 4), dtype=np.int32)
    items[np.arange(4) >= rng.integers(2, 5, size=(rules, 1))] = NO_ITEM
    only = rng.integers(ANY_CLASS, len(sizes), size=rules, dtype=np.int32)
    among = rng.random(bitmaps.cases) < rng.choice([0.3, 0.8, 1])

    expected, filled = np.full((depth, bitmaps.cases), NO_RULE), np.zeros(bitmaps.cases, int)
    for rule, (condset, label) in enumerate(zip(items, only, strict=True)):
        takes = has[condset[condset != NO_ITEM]].all(axis=0) & among & (filled < depth)
        takes &= (bitmaps.labels == label) | (label == ANY_CLASS)
        expected[filled[takes], takes] = rule
        filled += takes
    taken = first_matches(bitmaps, items, depth, only, bitmaps.mask(among))
    assert np.array_equal(taken, expected)
