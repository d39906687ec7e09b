import json
import random
from itertools import pairwise
from statistics import fmean

import pytest

import diskcarm
from diskcarm.cli import run
from diskcarm.lucs_kdd import classifier as builder
from tests.lucs import naive


def random_rows(seed, count, classes=(20, 21), items=9):
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        row = [item for item in range(1, items + 1) if draw.random() < 0.3 + item % 4 / 7]
        label = (
            classes[sum(row[:2]) % len(classes)] if draw.random() < 0.8 else draw.choice(classes)
        )
        rows.append((*row, label))
    return rows


@pytest.fixture
def write(tmp_path):
    def write(rows, name="cases.num"):
        (tmp_path / name).write_text("".join(" ".join(map(str, row)) + " \n" for row in rows))
        return tmp_path / name

    return write


def check(result, whole, splits, support, confidence, **limits):
    for fold, listed, (training, test) in zip(
        result.folds, result.classifiers, splits, strict=True
    ):
        rules = naive.learn(training, whole, support, confidence, **limits)
        assert [
            (
                it.items,
                it.label,
                round(it.confidence * 100, 2),
                it.correct,
                it.cases,
                it.class_cases,
            )
            for it in listed
        ] == rules
        answers = [(row[-1], naive.classify(rules, row, len(training))) for row in test]
        assert (fold.cases, fold.correct) == (len(test), sum(a == b for a, b in answers))
        classes = [label for label in result.classes if label != "unclassified"]
        assert fold.auc == pytest.approx(naive.auc(answers, classes))


@pytest.mark.parametrize("seed", range(12))
def test_halves_match_the_naive_program(write, seed):
    rows = random_rows(seed, 125 + seed, (20, 21, 22)[: 2 + seed % 2])
    support, confidence = (2, 5, 20)[seed % 3], (50, 20, 80, 57)[seed % 4]
    result = diskcarm.lucs(write(rows), support=support, confidence=confidence, block_rows=50)
    half = len(rows) - len(rows) // 2
    check(result, rows, [(rows[:half], rows[half:])], support, confidence)
    assert sum(map(sum, result.confusion)) == len(rows) // 2


def test_ten_folds_are_runs_of_the_file_and_a_fold_may_lack_a_class(write):
    rows = [(1, 2, 22)] * 5 + random_rows(0, 98)
    ends = [0, 11, 22, 33, *range(43, 104, 10)]
    result = diskcarm.lucs(write(rows), 3, support=3, confidence=50, ten_fold=True, block_rows=16)
    splits = [(rows[:a] + rows[b:], rows[a:b]) for a, b in pairwise(ends)]
    check(result, rows, splits, 3, 50)
    assert result.accuracy == fmean(fold.accuracy for fold in result.folds)


def test_a_test_file_may_have_new_items(write):
    rows, test = random_rows(1, 90), random_rows(2, 40, items=12)
    result = diskcarm.lucs(write(rows), 2, support=4, confidence=60, test=write(test, "test"))
    check(result, rows, [(rows, test)], 4, 60)


@pytest.mark.parametrize("most", [5, 30, 45, 70, 110, 160, 230, 330])
@pytest.mark.parametrize(
    ("constant", "limit"), [("MAX_RULES", "most_rules"), ("MAX_FREQUENT_SETS", "most_sets")]
)
def test_limits_stop_mining_where_the_program_stops(write, monkeypatch, constant, limit, most):
    monkeypatch.setattr(builder, constant, most)
    rows = random_rows(3, 200)
    result = diskcarm.lucs(write(rows), support=1, confidence=50, test=write(rows))
    check(result, rows, [(rows, rows)], 1, 50, **{limit: most})
    assert result.limits == (builder.Limit[constant.removeprefix("MAX_")],)


def test_a_tie_goes_to_the_highest_class_and_no_match_is_wrong(write):
    rows = [(1, 1001), (2, 10**14)] * 10
    result = diskcarm.lucs(write(rows), 2, test=write([(1, 2, 1001), (3, 1001)], "test"))
    assert result.classes == (1001, 10**14, "unclassified")
    assert result.confusion[0] == (0, 1, 1)
    assert (result.accuracy, result.unclassified) == (0, 1)


@pytest.mark.parametrize("rows", [[(1, 5), (1, 6)] * 10, [(5,), (6,)] * 10])
def test_no_rules_score_nothing(write, rows):
    result = diskcarm.lucs(write(rows))
    assert (result.rules, result.accuracy, result.auc, result.unclassified) == (0, 0, 0, 10)


def test_a_class_between_two_others_may_be_unused(write):
    path = write(random_rows(0, 60, (20, 22)))
    assert diskcarm.lucs(path, 3).accuracy == diskcarm.lucs(path, 2).accuracy


def test_the_command_takes_flags_joined_or_apart_and_writes_nothing(write, capsys, monkeypatch):
    path = write(random_rows(0, 100))
    monkeypatch.chdir(path.parent)
    expected = diskcarm.lucs(path, support=5, confidence=60)
    assert run(["lucs", f"-F{path.name}", "-N2", "-S5", "-C60"]) == 0
    text = capsys.readouterr().out
    assert f"{expected.accuracy:.2%}" in text
    assert all(str(rule) in text for rule in expected.classifiers[0])
    assert run(["lucs", "-F", path.name, "-N", "2", "-S", "5", "-C", "60", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(expected.to_dict()))
    assert run(["lucs", f"-F{path.name}", "-N2", "--ten-fold"]) == 0
    assert "SD" in capsys.readouterr().out
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-N3"], "give -N2"),
        (["-N1"], "give -N2"),
        (["-N2", "-S0"], "-S is 0"),
        (["-N2", "-C101"], "-C is 101"),
        (["-N2", "-Tnowhere.num"], "no file"),
        (["-N2", "-Tx", "--ten-fold"], "not both"),
        (["-N2", "--ten-fold"], "too few cases"),
        ([], "-N"),
    ],
)
def test_wrong_calls_are_refused(write, capsys, flags, message):
    assert run(["lucs", f"-F{write([(1, 5), (2, 6)] * 4)}", *flags]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "halves", "tenths"),
    [
        ("pima.D38.N768.C2", (147, 72.92), (204.4, 73.83)),
        ("breast.D20.N699.C2", (60, 88.83), (70.8, 89.84)),
        ("ticTacToe.D29.N958.C2", (182, 99.16), (181.8, 99.06)),
    ],
)
def test_the_java_programs_figures(data, file, halves, tenths):
    path = data / "lucs" / f"{file}.num"
    for ten_fold, figures in (False, halves), (True, tenths):
        result = diskcarm.lucs(path, 2, support=1, confidence=50, ten_fold=ten_fold)
        assert (result.rules, 100 * result.accuracy) == pytest.approx(figures, abs=0.005)
