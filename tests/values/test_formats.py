"""What training decides about a column, and how the model then reads new rows."""

import random

import pandas
import pytest

import diskcarm
from diskcarm import InputError
from diskcarm.discretise import profiles, summaries
from diskcarm.sklearn import CBAClassifier
from diskcarm.values.formats import ColumnFormat
from tests.engine.tables import repeated

pytestmark = pytest.mark.filterwarnings("ignore::diskcarm.DiskcarmWarning")


def fit_pairs(*groups, **options):
    """From groups of (rows, cell, class)."""
    return diskcarm.fit(repeated(*groups), target="y", **options)


def split_at_50(spell, **options):
    rows = [{"a": spell(n), "y": "high" if n >= 50 else "low"} for n in range(100)]
    return diskcarm.fit(rows, target="y", columns="a", **options)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 12 ", 12),
        ("£1,234.50", 1234.5),
        ("26.57%", 26.57),
        ("(3)", -3),
        ("1 234,5", 1234.5),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("\uff11\uff12\uff0e\uff15", 12.5),
        ("TRUE", 1),
        ("007", 7),
        ("1.2.3", None),
        ("12 kg", None),
    ],
)
def test_spellings_of_numbers(cell, number):
    assert ColumnFormat().read(cell, "number") == number


@pytest.mark.parametrize(
    ("trained", "cell", "value"),
    [
        (["male", "female"], " Male", "male"),
        (["Aa", "AA"], "AA", "AA"),
        (["Aa", "AA"], "aa", "aa"),
        (["École", "Straße"], "ÉCOLE", "École"),
        (["École", "Straße"], "STRASSE", "Straße"),
        (["01234", "90210"], 1234, "01234"),
        (["007", "7"], 7.0, "7"),
        (["7", "x"], "007", "007"),
        (["1.10", "1.2"], 1.1, "1.10"),
        (["True", "maybe"], 1, "True"),
    ],
)
def test_an_unseen_spelling_of_one_trained_value_is_that_value(trained, cell, value):
    assert ColumnFormat(categories=tuple(trained)).read(cell, "text") == value


def test_near_twins_stay_apart_and_are_named():
    model = fit_pairs((20, "Aa", "p"), (1, "AA", "q"), (10, "b ", "p"), (40, "c", "q"))
    assert model.predict({"a": ["Aa", "AA", "aa", "B"]}).tolist() == ["p", "q", "q", "p"]
    assert any("near twins" in warning and "'AA', 'Aa'" in warning for warning in model.warnings)


@pytest.mark.parametrize("limit", [(summaries, "EXACT_CATEGORIES"), (profiles, "ALL_CATEGORIES")])
def test_a_rare_twin_stays_apart_among_too_many_values_to_list(monkeypatch, limit):
    monkeypatch.setattr(*limit, 10)
    ids = [(1, f"id{n}", "q") for n in range(200)]
    model = fit_pairs((50, "zz", "p"), (50, "yy", "p"), (1, "zZ", "q"), *ids, (100, "c", "q"))
    assert not model.column["a"].profile.complete
    assert model.predict({"a": ["zz", "zZ", "YY"]}).tolist() == ["p", "q", "p"]


def test_items_of_a_basket_get_the_same_leeway():
    model = fit_pairs((10, ["tea"], "yes"), (20, ["beer"], "no"))
    assert model.predict({"a": ["TEA"]}) == model.predict([{"a": [" Tea"]}])[0] == "yes"


def test_import_and_fit_agree_about_stray_words(tmp_path):
    rng = random.Random(0)
    cells = [f"word{n}" if n % 12 == 0 else rng.randrange(1000) for n in range(600)]
    lines = [f"{cell},{isinstance(cell, int) and cell > 500}" for cell in cells]
    (path := tmp_path / "t.csv").write_text("\n".join(["a,y", *lines]))
    [done] = diskcarm.import_file(tmp_path / "t.db", path)
    model = diskcarm.fit(tmp_path / "t.db", target="y")
    assert (model.column["a"].kind, model.training_errors) == ("number", 0)
    assert "holds numbers; 50 other cells" in done.notes[0]
    assert done.notes[0] in model.warnings


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "more"],
        [2**60, 2**60 + 1],
        ["1E2", "10E1", "2E3"],
        ["192.168.100.200", "192.168.100.201"],
        pandas.Categorical([1, 2, 3, 4, 5, 6]),
    ],
    ids=str,
)
def test_numbers_that_name_things_are_categories(cells):
    frame = pandas.DataFrame(
        {"a": cells, "y": ["p", "q"] * (len(cells) // 2) + ["p"] * (len(cells) % 2)}
    )
    model = diskcarm.fit(pandas.concat([frame] * 10), target="y")
    assert (model.column["a"].kind, model.training_errors) == ("text", 0)


def test_two_spellings_of_a_number_never_merge_in_silence():
    assert (
        "'1.1' and '1.10'"
        in fit_pairs((9, "1.1", "p"), (9, "1.10", "p"), (9, "2", "q")).warnings[0]
    )
    lists = (9, "1,1", "p"), (9, "1,10", "q"), (9, "3", "q")
    with pytest.raises(InputError, match=r"'1,1' and '1,10'.*--decimal ,.*--categorical"):
        fit_pairs(*lists)
    assert fit_pairs(*lists, categorical="a").training_errors == 0
    assert fit_pairs(*lists, decimal=",").column["a"].kind == "number"


def test_missing_markers_hold_for_every_way_of_scoring(make_db):
    path = make_db(
        "a, y", [(-999, "gone")] * 10 + [(n, "low") for n in range(-30, 0)] + [(9, "high")] * 40
    )
    model = diskcarm.fit(path, target="y", na=-999)
    assert model.column["a"].profile.missing == 10
    cells = [-999, "-999.0", -998]
    assert model.predict({"a": cells}).tolist() == ["gone", "gone", "low"]
    assert diskcarm.explain(path, row={"a": "-999"}).predicted == "gone"
    assert diskcarm.explain(path, key=1).predicted == "gone"
    assert model.predict({"a": -998}, na=-998) == model.predict({"a": -999}, na=-998) == "gone"


def test_a_detected_decimal_mark_and_date_order_are_used_again(tmp_path):
    (old := tmp_path / "old.csv").write_text("a;y\n" + "0,5;low\n1.500,5;high\n" * 10)
    (new := tmp_path / "new.csv").write_text("a,b\n1.234,x\n")
    model = diskcarm.fit(old, target="y", store=tmp_path / "s.db")
    assert model.predict(new).tolist() == [model.predict({"a": "1.234"})] == ["high"]
    model = fit_pairs((10, "13/01/2024", "early"), (10, "13/06/2024", "late"))
    assert model.predict({"a": "01/07/2024"}) == "late"


def test_new_rows_settle_what_training_did_not_show(tmp_path, make_db):
    model = fit_pairs((10, "2024-01-13", "early"), (10, "2024-06-13", "late"))
    assert model.predict({"a": ["01/07/2024", "13/01/2024"]}).tolist() == ["late", "early"]
    assert model.predict({"a": ["01/07/2024", "01/13/2024"]}).tolist() == ["early", "early"]
    path = make_db("a", [("01/07/2024",), ("13/01/2024",)])
    assert diskcarm.explain(path, name=model, key=1).predicted == "late"
    for rows in {"a": "01/07/2024"}, {"a": ["01/07/2024"]}:
        with pytest.raises(InputError, match=r"'01/07/2024'.*--date-order"):
            model.predict(rows)
    assert model.predict({"a": "01/07/2024"}, date_order="dmy") == "late"
    assert split_at_50(float).predict({"a": ["2,125", "70,5", "£60"]}).tolist() == [
        "low",
        "high",
        "high",
    ]


def test_rows_that_contradict_training_are_followed_in_a_file_and_stop_in_a_table(tmp_path):
    model = split_at_50(lambda n: f"{n}.5")
    (new := tmp_path / "new.csv").write_text("a;b\n2,125;x\n70,5;x\n")
    assert model.predict(new).tolist() == ["low", "high"]
    with pytest.raises(InputError, match=r"'70,5'.*'2,125'.*--decimal ,"):
        model.predict({"a": ["2,125", "70,5"]})
    assert model.predict({"a": ["2,125", "70,5"]}, decimal=",").tolist() == ["low", "high"]


def test_a_number_must_have_the_unit_of_training_or_none():
    assert split_at_50(lambda n: f"{n}%").predict({"a": "56.57%"}) == "high"
    assert split_at_50(float).predict({"a": "56.57%"}) == "high"
    for spell, cell in (lambda n: f"${n}", "€60"), (lambda n: n / 100, "60%"):
        with pytest.raises(InputError, match=f"column 'a' has '{cell}'"):
            split_at_50(spell).predict({"a": cell})


def test_one_row_with_an_unreadable_value_is_an_error_unless_training_met_it():
    model = split_at_50(lambda n: "unknown" if n == 7 else n)
    assert {model.predict({"a": cell}) for cell in ("unknown", "n/a", "NA", None)} <= {
        "low",
        "high",
    }
    for score in model.predict, model.predict_proba, model.explain:
        with pytest.raises(InputError, match="column 'a' has 'sixty', which is not a number"):
            score({"a": "sixty"})
    assert model.predict({"a": "sixty"}, no_check=True) == model.predict({"a": None})


def test_a_test_knows_the_classes_in_other_spellings():
    model = fit_pairs((10, "p", "True"), (10, "q", "False"))
    for labels in [True, False], ["TRUE ", "false"]:
        assert model.evaluate({"a": ["p", "q"], "y": labels}).confusion == ((1, 0), (0, 1))
    model = fit_pairs((10, "p", " yes"), (10, "q", "no"), (5, "q", "?"))
    assert (model.classes, model.skipped) == (("no", "yes"), 5)
    assert model.evaluate({"a": ["p", "q"], "y": ["Yes", "NO"]}).accuracy == 1


def test_the_estimators_read_alike_and_keep_their_labels():
    X = pandas.DataFrame({"a": ["01/02/2024", "01/07/2024", "-999"] * 10})
    y = [" a", "a", -999] * 10
    fitted = CBAClassifier(date_order="dmy", na=-999).fit(X, pandas.Series(y, dtype=object))
    assert fitted.predict(X).tolist() == y
