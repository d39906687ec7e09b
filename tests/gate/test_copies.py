"""Copies of a row never inflate a figure, and rows that repeat by nature are left alone."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

import diskcarm
from diskcarm.cases.copies import find_copies, join_folds
from diskcarm.cases.fingerprints import RowSample, sample_rows
from diskcarm.cases.snapshot import scan
from diskcarm.cases.splits import GROUPS
from diskcarm.options.settings import Resources, Settings
from diskcarm.progress import Meter
from diskcarm.sources.frames import frame_source
from tests.gate.tables import people, towns

PEOPLE = people(400)


def scanned(rows, **resources):
    return scan(frame_source(rows), "y", Settings.of(), Resources.of(**resources), Meter())


def narrow(rows):
    return [{name: row[name] for name in "abcdy"} for row in rows]


COPIED = {
    "twice": PEOPLE * 2,
    "five times, shuffled": random.Random(0).sample(PEOPLE * 5, 2_000),
    "in part": PEOPLE + PEOPLE[:40],
    "one class, at random": PEOPLE
    + random.Random(0).choices([row for row in PEOPLE if row["y"] == "no"], k=600),
    "with new ids and dates": [
        row | {"id": f"u{at}", "loaded": f"2024-01-0{1 + at // 400}"}
        for at, row in enumerate(PEOPLE * 2)
    ],
}


@pytest.mark.parametrize("rows", COPIED.values(), ids=COPIED)
@pytest.mark.parametrize("sampled", [2**15, 200])
def test_copies_share_a_fold_whatever_the_blocks(rows, sampled, monkeypatch):
    monkeypatch.setattr("diskcarm.cases.copies.SAMPLE", sampled)

    def folds(**resources):
        with scanned(rows, **resources) as table:
            table.deal_folds(5, 0)
            join_folds(table.cases(), find_copies(table.cases()), 5, 0)
            scratch = table.executor.runner.scratch
            return [int(it) for at, _ in scratch.cursor(GROUPS) for it in scratch.get(GROUPS, at)]

    of_row = defaultdict(set)
    for row, fold in zip(rows, folds(), strict=True):
        of_row[tuple(row[name] for name in "abcdefgh")].add(fold)
    assert {len(each) for each in of_row.values()} == {1}
    sizes = Counter(min(each) for each in of_row.values())
    assert np.ptp([sizes[fold] for fold in range(5)]) <= (1 if sampled > 400 else 40)
    assert folds(threads=3, block_rows=97) == folds()


@pytest.mark.parametrize("options", [{"folds": 3}, {"holdout": "40%"}])
def test_doubled_rows_do_not_inflate_the_figure(options):
    with pytest.warns(diskcarm.DiskcarmWarning, match="about 50% .* are copies"):
        doubled = diskcarm.evaluate(PEOPLE * 2, target="y", max_length=3, **options)
    assert 0.55 < doubled.accuracy < 0.8


def test_a_doubled_table_of_few_columns_is_found_too():
    with scanned(narrow(PEOPLE) * 2) as table:
        assert find_copies(table.cases()).share == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    "rows",
    [
        PEOPLE,
        narrow(people(3_000)),
        towns(150),
        towns(3_000),
        [{"a": n % 10, "b": n // 10 % 10, "y": n % 2} for n in range(500)],
    ],
)
def test_rows_that_repeat_by_nature_are_no_copies(rows):
    with scanned(rows) as table:
        assert find_copies(table.cases()) is None


def test_a_doubled_table_keeps_its_common_rows_on_both_sides():
    assert diskcarm.evaluate(towns(600) * 2, target="y", folds=3).accuracy > 0.99


def test_a_sample_has_all_cases_of_the_lowest_fingerprints():
    dice = np.random.default_rng(0)
    prints = dice.choice(dice.integers(0, 2**62, 300), 2_000)
    labels = dice.integers(-1, 2, 2_000)
    sample = RowSample(50)
    for part in np.array_split(np.arange(2_000), 7):
        one = RowSample(50)
        one.add(prints[part], labels[part])
        sample += one
    pairs = Counter(it for it in zip(prints.tolist(), labels.tolist(), strict=True) if it[1] >= 0)
    first_left_out = sorted(pairs)[50][0]
    held = zip(*sample.pair_counts.pairs(), strict=True)
    assert {(key, label): count for key, label, count in held} == {
        pair: count for pair, count in pairs.items() if pair[0] < first_left_out
    }


def test_a_fingerprint_ignores_how_cells_are_stored_but_not_which_column_has_them():
    def prints(**columns):
        with scanned(columns | {"y": [0, 1]}) as table:
            sample = sample_rows(table.cases(), list(columns), 9)
            return sample.repeats()[0].tolist()

    assert prints(a=[7, None], b=["x", 0.0]) == prints(B=["x", "-0"], a=["7.0", " "])
    assert prints(a=[7, 8], b=[8, 9]) != prints(b=[7, 8], a=[8, 9])


def test_a_growing_file_that_is_appended_every_night_does_not_inflate_the_figure():
    rows = [{name: row[name] for name in "abcdefy"} for row in people(600)]
    nights = [row for size in range(300, 601, 75) for row in rows[:size]]
    with pytest.warns(diskcarm.DiskcarmWarning, match="are copies"):
        assert diskcarm.evaluate(nights, target="y", folds=3).accuracy < 0.8
