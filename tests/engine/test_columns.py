"""What each column is taken to be, what the classes are, and which tables are refused."""

import math
import random
import sqlite3
from contextlib import closing

import pytest

import diskcarm
from diskcarm import InputError
from tests.engine.tables import column, essence, listed, mined, repeated, rules_of

Y = ["no"] * 20 + ["yes"] * 20
STEPS = [3 * row for row in range(40)]


def fitted(cells, **options):
    return diskcarm.fit({"a": cells, "b": ["p", "q"] * 20, "y": Y}, target="y", **options)


@pytest.mark.parametrize(
    ("cells", "kind", "categorical"),
    [
        pytest.param(STEPS, "number", False, id="numbers"),
        pytest.param([f" {it}.5" for it in STEPS], "number", False, id="numbers as text"),
        pytest.param(["?", "n/a", "", None] * 5 + STEPS[20:], "number", False, id="placeholders"),
        pytest.param(["oops", "tbd", *STEPS[2:]], "number", False, id="stray words"),
        pytest.param(["low"] * 20 + ["1"] * 20, "text", True, id="many words"),
        pytest.param(["01234"] * 20 + ["90210"] * 20, "text", True, id="codes"),
        pytest.param([0, "0", 0.0, None] * 5 + [1, "1"] * 10, "number", True, id="zero and one"),
        pytest.param([1] * 20 + [2] * 20, "number", False, id="one and two"),
        pytest.param([f"{1980 + it}-05-01" for it in STEPS], "date", False, id="dates"),
        pytest.param(['["u"]'] * 20 + ["[]"] * 20, "items", True, id="baskets"),
        pytest.param([b"\0"] * 20 + [b"\1"] * 20, "text", True, id="blobs"),
        pytest.param(["?"] * 20 + ["none"] * 20, "text", True, id="placeholders alone"),
    ],
)
def test_cells_decide_a_columns_kind(cells, kind, categorical):
    model = fitted(cells)
    found = column(model, "a")
    assert (found.kind, found.categorical, found.left_out) == (kind, categorical, None)
    assert model.training_errors <= 2


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (list(range(40)), "row number"),
        (random.Random(0).sample(range(1, 41), 40), "row number"),
        ([str(row) for row in range(1, 41)], "row number"),
        ([f"id{row}" for row in range(40)], "no value is frequent"),
        (["same"] * 40, "constant"),
        ([7.5] * 40, "constant"),
        ([1] * 40, "constant"),
        ([None, "", " ", None] * 10, "empty"),
        ([5, 6] * 20, "no cut separates the classes"),
    ],
)
def test_useless_columns_are_left_out_with_the_reason(cells, reason):
    model = fitted(cells)
    assert column(model, "a").left_out == reason
    assert all(condition.column == "b" for condition in model.conditions)


def test_options_overrule_the_cells():
    assert column(fitted([1] * 20 + [2] * 20, categorical="A "), "a").categorical
    assert column(fitted(["01"] * 20 + ["09"] * 20, numeric="a"), "a").cuts == (5,)
    assert column(fitted([0] * 20 + [1] * 20, numeric="a"), "a").cuts == (0.5,)
    assert column(fitted(list(range(40)), columns=["a", "b"]), "a").cuts == (19.5,)
    assert column(fitted(['["u"]'] * 20 + ["word"] * 20, items="a"), "a").kind == "items"
    assert column(fitted(STEPS, ignore="a"), "a").left_out == "ignored"
    assert column(fitted(STEPS, columns="b"), "a").left_out == "ignored"


def test_the_primary_key_is_left_out_unless_asked_for(make_db):
    path = make_db("id INTEGER PRIMARY KEY, b, y", zip(STEPS, "pq" * 20, Y, strict=True))
    assert column(diskcarm.fit(path, target="y"), "id").left_out == "primary key"
    assert diskcarm.fit(path, target="y", numeric="id").training_errors == 0


def test_a_column_that_gives_the_target_away_is_pointed_out():
    def warned(cells):
        return any("given away by 'a' alone" in warning for warning in fitted(cells).warnings)

    assert warned([label.upper() for label in Y])
    assert warned(STEPS)
    assert not warned([f"id{row // 2}" for row in range(40)])
    assert not warned(["p"] * 24 + ["q"] * 16)


def test_a_blank_among_numbers_is_missing_and_not_zero():
    table = repeated((10, "1", "low"), (10, "", "blank"), (10, "3", "high"))
    found = {str(rule): rule.cases for rule in mined(diskcarm.fit(table, target="y"))}
    assert found == {"a <= 2 => low": 10, "a > 2 => high": 10, "a is missing => blank": 10}
    skipping = diskcarm.fit(table, target="y", missing="skip")
    assert [rule.cases for rule in rules_of(skipping)] == [10, 10]


@pytest.mark.parametrize("options", [{}, {"categorical": "a"}])
def test_leading_zeros_keep_codes_apart(options):
    model = diskcarm.fit(repeated((10, "007", "yes"), (10, "7", "no")), target="y", **options)
    assert listed(model) == ["a = 007 => yes", "(default) => no"]
    assert model.training_errors == 0


def test_negative_zero_is_zero_whichever_comes_first():
    models = [fitted([*zeros * 10, *[1] * 20]) for zeros in ([-0.0, 0], [0, -0.0])]
    assert [listed(model)[0] for model in models] == ["a = 0 => no"] * 2


def test_classes_keep_their_type_and_order_and_unlabelled_rows_are_skipped():
    y = ["b", "B", 10, "10", 9.5, "é", None, " ", math.nan, 2.0, 2]
    model = diskcarm.fit({"a": ["x"] * len(y), "y": y}, target="y")
    assert repr(model.classes) == "(2, 9.5, 10, 'B', 'b', 'é')"
    assert (model.class_cases, model.skipped, model.default_class) == ((2, 1, 2, 1, 1, 1), 3, 2)


def test_a_table_of_only_the_target_gives_the_majority():
    for algorithm in "cba", "cmar":
        model = diskcarm.fit({"y": ["no", "yes", "yes"]}, target="y", algorithm=algorithm)
        assert listed(model) == ["(default) => yes"]


def test_many_columns_and_classes():
    rng = random.Random(0)
    y = [row % 300 for row in range(3_000)]
    table = {f"c{at}": rng.choices("pq", k=len(y)) for at in range(20)}
    table |= {"a": [f"v{label}" for label in y], "y": y}
    model = diskcarm.fit(table, target="y", max_length=1)
    assert (len(model.classes), model.training_errors) == (300, 0)


def test_cuts_and_roles_can_stay_as_an_earlier_model_had_them(make_db):
    first = diskcarm.fit(
        {"x": STEPS, "zip": [11, 12] * 20, "junk": Y, "y": Y},
        target="y",
        categorical="zip",
        ignore="junk",
    )
    later = {"x": [it + 30 for it in STEPS], "zip": [11, 12] * 20, "junk": Y, "new": STEPS, "y": Y}
    model = diskcarm.fit(later, target="y", cuts_from=first)
    assert column(model, "x").cuts == column(first, "x").cuts == column(model, "new").cuts
    assert column(model, "x").bins == ((10, 0), (10, 20))
    assert column(model, "zip").categorical
    assert column(model, "junk").left_out == "ignored"

    path = make_db("x, y", zip(STEPS, Y, strict=True))
    stored = diskcarm.fit(path, target="y")
    again = diskcarm.fit(later, target="y", store=path, name="later", cuts_from="cases")
    assert column(again, "x").cuts == column(stored, "x").cuts


@pytest.mark.parametrize("cell", [None, 0, 2.5])
def test_a_column_that_was_empty_or_constant_is_not_held_to_that(cell):
    assert fitted(STEPS, cuts_from=fitted([cell] * 40)).training_errors == 0


DIRTY = {
    "number": [
        1,
        2.5,
        "3",
        " 4 ",
        "+.5",
        "1e1",
        7,
        "8.",
        1e308,
        math.inf,
        "1e999",
        "",
        "n/a",
        None,
    ],
    "word": ["a", "A", "a ", "it's", 7, "7", 7.0, "007", 2.5, "2.5", b"a", "", " ", None, "a\0b"],
    "flag": [0, "0", 0.0, " 1", 1, "1.0", "?", None],
    "day": ["2024-01-01", "2024-01-01T23:30-05:00", "2024-02-01 10:00:00.9", "2025-01-01", "", "-"],
    "tags": [
        '["a"]',
        '["a","a","b"]',
        '[7,"b"]',
        '["7"]',
        "[]",
        '["\\u0061"]',
        "[1,]",
        "oops",
        None,
    ],
}


@pytest.mark.parametrize("declared", ["", "TEXT COLLATE NOCASE", "REAL"])
def test_each_rules_sql_selects_the_cases_that_were_counted(make_db, declared):
    rng, rows = random.Random(0), []
    for _ in range(600):
        lean = rng.random()
        picks = [lean if rng.random() < 0.7 else rng.random() for _ in DIRTY]
        cells = [some[int(at * len(some))] for some, at in zip(DIRTY.values(), picks, strict=True)]
        rows.append([*cells, None if rng.random() < 0.1 else "pqr"[int(lean * 3)]])
    path = make_db(", ".join(f"{name} {declared}" for name in DIRTY) + ", y", rows)
    options = {"items": "tags", "numeric": "number", "prune": "none", "min_confidence": 0}
    model = diskcarm.fit(path, target="y", max_length=2, **options)
    assert {condition.column for condition in model.conditions} == set(DIRTY)
    with closing(sqlite3.connect(path)) as db:
        for where, *figures, label in db.execute(
            "SELECT where_sql, cases, correct, class FROM carm_rules WHERE length = 1 OR position"
        ).fetchall():
            query = f"SELECT count(*), sum(y = ?) FROM cases WHERE y IS NOT NULL AND ({where})"
            assert list(db.execute(query, [label]).fetchone()) == figures, where


def test_text_that_is_not_utf8_never_makes_a_false_count(make_db):
    cells = [(b"caf\xe9", "p"), (b"caf\xe8", "q"), ("caf\ufffd".encode(), "r"), (b"tea", "s")]
    path = make_db("a, y", cells * 5)
    with closing(sqlite3.connect(path)) as db:
        db.execute("UPDATE cases SET a = CAST(a AS TEXT)")
        db.commit()
        model = diskcarm.fit(path, target="y", prune="none", min_confidence=0)
        assert len(set(model.conditions)) == len(model.conditions)
        for where, cases in db.execute("SELECT where_sql, cases FROM carm_rules").fetchall():
            assert db.execute(f"SELECT count(*) FROM cases WHERE {where}").fetchone() == (cases,)


def test_half_a_surrogate_pair_in_a_basket_is_no_item(make_db):
    path = make_db("a, y", [('["\\ud83d"]', "p"), ('["?"]', "q"), ('["u"]', "r")] * 5)
    model = diskcarm.fit(path, target="y")
    found = {str(rule): rule.cases for rule in mined(model)}
    assert found == {"a contains ? => q": 5, "a contains u => r": 5}


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([], "has no rows"),
        ([None, ""], "'y' is empty in every row"),
        (["yes", "yes", None], "only one class, 'yes'"),
        ([row / 8 for row in range(21)], "looks continuous.*--categorical"),
        ([f"{row}.5" for row in range(21)], "looks continuous"),
        (list(range(1_001)), "over 1,000 different values"),
    ],
)
@pytest.mark.parametrize("function", ["fit", "mine", "evaluate"])
def test_an_unusable_target_is_refused_and_nothing_is_written(make_db, y, message, function):
    path = make_db("a, y", [("x", label) for label in y])
    before = path.read_bytes()
    for store in None, path.with_name("store.db"):
        with pytest.raises(InputError, match=message):
            getattr(diskcarm, function)(path, target="y", store=store)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_a_target_with_few_fractions_or_only_whole_numbers_is_categorical():
    for y, options in (
        ([row / 8 for row in range(20)], {}),
        (list(range(50)), {}),
        ([row / 8 for row in range(30)], {"categorical": "y"}),
    ):
        assert diskcarm.fit({"y": y}, target="y", **options).classes == tuple(y)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("fit", {"min_support": 0}, "above 0 and up to 1"),
        ("fit", {"min_support": -1}, "above 0 and up to 1"),
        ("fit", {"min_support": 10}, "ambiguous.*above 0 and up to 1"),
        ("fit", {"min_suport": 0.1}, "did you mean 'min_support'"),
        ("fit", {"target": "yy"}, "did you mean 'y'"),
        ("fit", {"ignore": "nope"}, "no column 'nope'"),
        ("fit", {"ignore": "y"}, "is the target"),
        ("fit", {"numeric": "a", "categorical": "a"}, "choose one"),
        ("fit", {"class_weight": "yess=5"}, "did you mean 'yes'"),
        ("fit", {"class_weight": {"yes": 0}}, "above 0"),
        ("fit", {"class_weight": [1, 5]}, "give 'balanced', or costs"),
        ("fit", {"top": 5}, "is not for fit"),
        ("fit", {"holdout": "100%"}, "nothing to learn from"),
        ("fit", {"holdout": "1e-9"}, "0 to test on"),
        ("fit", {"max_bins": 1}, "2 or more"),
        ("fit", {"threads": 0}, "from 1 to"),
        ("fit", {"cuts_from": "nope"}, "no database file"),
        ("mine", {"classes": ["maybe"]}, "no class 'maybe'"),
        ("mine", {"require": "a", "ignore": "a"}, "choose one"),
        ("mine", {"require": "a", "columns": "b"}, "'a' is in --require"),
        ("mine", {"algorithm": "scorecard"}, "with fit"),
        ("evaluate", {"folds": 1}, "from 2 to"),
        ("evaluate", {"folds": 41}, "only 40 cases"),
        ("evaluate", {"folds": 5, "holdout": 0.2}, "not both"),
        ("evaluate", {"target": None}, "give --target"),
    ],
)
def test_a_wrong_option_is_refused_and_no_file_is_made(
    tmp_path, monkeypatch, function, options, message
):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "cases.csv"
    path.write_text("a,b,y\n" + "x,p,yes\nz,q,no\n" * 20)
    with pytest.raises(InputError, match=message):
        getattr(diskcarm, function)(path, **{"target": "y"} | options)
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_and_a_table_give_one_model_in_any_blocks(tmp_path, make_db):
    rng = random.Random(0)
    rows = [(f"{rng.gauss(y, 1):.2f}", rng.choice("pq"), y) for y in rng.choices([3, 5], k=3_000)]
    path = tmp_path / "cases.csv"
    path.write_text("x,a,y\n" + "".join(f"{x},{a},{y}\n" for x, a, y in rows))
    expected = essence(diskcarm.fit(make_db("x TEXT, a, y", rows), target="y"))
    small = {"memory": "384MB", "block_rows": 100, "store": tmp_path / "store.db"}
    assert essence(diskcarm.fit(path, target="y", **small)) == expected
