import pickle
from collections import Counter

import numpy as np
import pytest

from diskcarm.api.job import Job
from diskcarm.api.learning_job import scan_to_learn
from diskcarm.cases.sample import ByteCoding, class_quotas, draw_bitmaps, draw_sample
from diskcarm.engine.passes import Shard
from diskcarm.model import Condition
from diskcarm.options.settings import Settings

DIGITS = "abcd"
CONDITIONS = [
    Condition(name, "text", "=", (f"v{digit}",)) for name in DIGITS for digit in range(30)
]
LAYOUT = ByteCoding(4, np.repeat(np.arange(4), 30), np.tile(np.arange(30, dtype=np.uint8), 4))


def drawn(rows, size, draw=draw_sample, names=DIGITS, **resources):
    """Rows are four digits below 30, then a class."""
    frame = {name: [f"v{it}" for it in rows[:, DIGITS.index(name)]] for name in names}
    job = Job.open("fit", frame | {"y": rows[:, 4].tolist()}, None, None, None, resources)
    with scan_to_learn(job, "y", Settings.of(), {}) as table:
        cases, coding = table.cases(), [LAYOUT] * (draw is draw_sample)
        return draw(cases, CONDITIONS, *coding, size, np.ones(len(cases.classes), np.int64))


def as_rows(sample):
    return np.column_stack([sample.codes.T, sample.labels])


def tally(rows):
    return Counter(map(tuple, rows.tolist()))


def random_rows(count, seed=0):
    random = np.random.default_rng(seed)
    return np.column_stack([random.integers(30, size=(count, 4)), random.random(count) < 0.3])


def test_a_table_that_fits_is_taken_whole():
    rows = random_rows(300).repeat(np.arange(300) % 4, axis=0)
    sample = drawn(rows, len(rows), block_rows=64)
    assert tally(as_rows(sample)) == tally(rows)
    assert sample.class_weights.tolist() == [1, 1]


@pytest.mark.parametrize("distinct", [50, 3_000, 90_000])
def test_only_the_multiset_of_rows_matters(distinct):
    random = np.random.default_rng(distinct)
    rows = random_rows(distinct)
    rows = np.vstack([rows, rows[random.zipf(1.3, 20_000) % distinct]])
    expected = as_rows(drawn(rows, 400, threads=1))
    for order in random.permutation(len(rows)), np.lexsort(rows.T):
        again = drawn(rows[order], 400, names="dbca", threads=3, block_rows=1_500)
        assert (as_rows(again) == expected).all()


def test_a_much_repeated_row_keeps_its_share_and_a_rare_class_all_its_cases():
    rare = np.array([[digit, 0, 0, 0, 2] for digit in range(9)])
    rows = np.vstack([random_rows(10_000) * [1, 1, 1, 1, 0], [[1, 2, 3, 4, 0]] * 30_000, rare])
    sample = drawn(rows, 409, block_rows=4_000)
    found = tally(as_rows(sample))
    assert found[1, 2, 3, 4, 0] == pytest.approx(300, abs=1)
    assert [found[digit, 0, 0, 0, 1] for digit in range(9)] == [1] * 9
    assert sample.class_weights.tolist() == [100, 1]


@pytest.mark.parametrize("copies", [1, 20])
def test_shares_in_the_sample_are_those_in_the_table(copies):
    rows = random_rows(4_000)
    rows[:, 0] = np.minimum(rows[:, 0], rows[:, 1])
    rows = rows.repeat(np.where(rows[:, 2] < 10, copies, 1), axis=0)
    sample = drawn(rows, 2_000)
    weights = sample.class_weights[sample.labels]
    assert weights.sum() == pytest.approx(len(rows))
    shares = np.average(as_rows(sample) < 10, axis=0, weights=weights)
    assert shares == pytest.approx((rows < 10).mean(axis=0), abs=0.04)


def test_bitmaps_hold_the_same_cases():
    rows = random_rows(500)
    sample, (bitmaps, _) = drawn(rows, 200), drawn(rows, 200, draw_bitmaps)
    bits = np.unpackbits(bitmaps.bits[:-1].view(np.uint8), axis=1, bitorder="little")
    digits = bits[:, bitmaps.places].reshape(4, 30, -1).argmax(axis=1)
    assert tally(np.column_stack([digits.T, bitmaps.labels])) == tally(as_rows(sample))


def test_passes_and_their_totals_can_travel(monkeypatch):
    rows, run = random_rows(500), Shard.run
    expected = as_rows(drawn(rows, 100))

    def copied(thing):
        return pickle.loads(pickle.dumps(thing))

    monkeypatch.setattr(
        Shard, "run", lambda self, work, step: copied(run(self, copied(work), step))
    )
    assert (as_rows(drawn(rows, 100)) == expected).all()


def test_quotas_fill_the_sample_and_follow_the_class_weights():
    sizes = np.array([1_000_000, 20_000, 3])
    plain, balanced = (class_quotas(sizes, w, 10_000) for w in (np.ones(3), 3_000_000 // sizes))
    assert plain.sum() == balanced.sum() == 10_000
    assert plain[2] == balanced[2] == 3
    assert 800 < plain[1] < 1_200
    assert balanced[0] == pytest.approx(balanced[1], abs=2)
