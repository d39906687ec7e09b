"""The model as a Python object."""

import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy as sa

import diskcarm
from diskcarm import InputError
from tests.export.models import ALGORITHMS
from tests.prediction.conftest import select

ROWS = [{"size": 90, "colour": "blue"}, {"size": 5, "colour": "blue"}]


def fit_pairs(*groups, **options):
    rows = [{"a": a, "y": y} for count, a, y in groups for _ in range(count)]
    return diskcarm.fit(rows, target="y", **options)


def test_an_unseen_value_gets_the_default_rule_which_is_stored(tmp_path):
    store = tmp_path / "models.db"
    fit_pairs((10, "x", "yes"), (10, "z", "no"), store=store)
    model = diskcarm.load(store)
    explanation = model.explain({"a": "w"})
    assert model.predict({"a": "w"}) == model.predict([{"a": "w"}])[0] == model.default_class
    stored = select(store, "SELECT length FROM carm_rules WHERE rule_id = ?", explanation.rule_id)
    assert stored == [(0,)]
    assert "default rule" in str(explanation)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("labels", [("cat", "dog"), (3, 7), (0.5, 1.5), (3, "dog"), ("03", "3")])
def test_labels_keep_their_values_and_types(algorithm, labels):
    model = fit_pairs((10, "x", labels[0]), (10, "z", labels[1]), algorithm=algorithm)
    for found in model.predict({"a": ["x", "z"]}).tolist(), [model.predict({"a": a}) for a in "xz"]:
        assert [(type(it), it) for it in found] == [(type(it), it) for it in labels]
    assert model.evaluate({"a": ["x", "z"], "y": list(labels)}).accuracy == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_with_nothing_to_learn_the_majority_leads(algorithm):
    model = fit_pairs((7, "x", "no"), (3, "x", "yes"), algorithm=algorithm)
    assert model.classes == ("no", "yes")
    assert model.predict({"a": "x"}) == model.predict([{"a": "x"}])[0] == "no"
    assert model.predict_proba([{"a": "x"}])[0] == pytest.approx([0.7, 0.3], abs=0.1)
    assert model.predict_proba({"a": "x"}).sum() == pytest.approx(1)


def test_every_kind_of_source(shop, tmp_path):
    model, frame = diskcarm.load(shop), pd.DataFrame(ROWS)
    frame.to_csv(tmp_path / "new.csv", index=False)
    frame.to_sql("new", engine := sa.create_engine(f"sqlite:///{tmp_path / 'new.db'}"))
    engine.dispose()
    sources = ROWS, frame, frame.to_dict("list"), pl.DataFrame(ROWS), pa.Table.from_pylist(ROWS)
    for source in *sources, tmp_path / "new.csv", engine:
        assert model.predict(source).tolist() == ["yes", "no"]
    assert model.predict(frame.iloc[0]) == "yes"
    assert model.predict(shop, query="SELECT 90 AS size, 'red' AS colour").tolist() == ["no"]
    assert model.predict([]).shape == (0,)
    assert model.predict_proba(frame[:0]).shape == (0, 2)


def test_columns_match_by_name(shop):
    model, row = diskcarm.load(shop), {"extra": 1, " Colour": "blue", "SIZE": "90"}
    assert model.predict(row) == model.predict([row])[0] == "yes"
    for data in {"size": 1, "color": "red"}, [{"size": 1, "color": "red"}]:
        with pytest.raises(InputError, match=r"needs 'colour'.*did you mean 'color'"):
            model.predict(data)


def test_a_basket_is_one_row_and_a_list_of_baskets_is_a_column():
    model = fit_pairs((10, ["tea", "milk"], "yes"), (10, ["beer"], "no"))
    assert model.predict({"a": ["tea", "milk"]}) == "yes"
    assert model.predict({"a": [["tea", "milk"], ["beer"]]}).tolist() == ["yes", "no"]


@pytest.mark.parametrize("codes", [("1.10", "1.1"), ("007", "7"), ("1,000", "1000")])
@pytest.mark.parametrize("declared", [(), "a"])
def test_a_file_of_codes_is_read_as_typed(tmp_path, codes, declared):
    groups = (10, codes[0], "p"), (10, codes[1], "q"), (30, "word", "r")
    model = fit_pairs(*groups, categorical=declared)
    (new := tmp_path / "new.tsv").write_text(f"A\ty\n{codes[0]}\tp\n{codes[1]}\tq\n")
    assert model.predict(new).tolist() == ["p", "q"]
    assert model.evaluate(new).accuracy == 1


def test_codes_that_look_like_dates_are_not_respelt(tmp_path):
    model = fit_pairs((10, "01/02/2024", "p"), (30, "word", "q"))
    (new := tmp_path / "new.csv").write_text("a,b\n01/02/2024,1\n")
    assert model.predict(new).tolist() == ["p"]


def test_numbers_declared_to_be_categories_stay_numbers(tmp_path):
    model = fit_pairs((10, 7.0, "p"), (10, 8.0, "q"), (30, 9.0, "r"), categorical="a")
    (new := tmp_path / "new.csv").write_text("a,b\n7.0,1\n8.0,1\n")
    assert model.predict(new).tolist() == ["p", "q"]


def test_a_file_is_read_with_the_markers_of_training(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("a,y\n" + "-200,p\n" * 10 + "1.5,q\n2.5,q\n" * 10 + "8.5,r\n" * 30)
    new.write_text("a,b\n-200,1\n-100,1\n")
    diskcarm.fit(old, target="y", na="-200", store=tmp_path / "s.db")
    assert diskcarm.load(tmp_path / "s.db").predict(new).tolist() == ["p", "q"]


def test_rules_are_those_of_the_store(shop):
    model = diskcarm.load(shop)
    listed = select(shop, "SELECT rule_id, conditions, class, correct FROM carm_classifier")
    frame = model.to_frame()[["rule_id", "conditions", "class", "correct"]]
    assert list(frame.itertuples(index=False, name=None)) == listed
    assert len(model.all_rules) == model.rules_mined == len(model.to_frame(all_rules=True))


def test_mined_rules_do_not_predict(shop):
    diskcarm.mine(shop, target="sold")
    mined = diskcarm.load(shop, "things_rules")
    assert len(mined.rules) == mined.rules_mined > 0
    for data in ROWS, ROWS[0]:
        with pytest.raises(InputError, match="no classifier"):
            mined.predict(data)


def test_copies_predict_alike(shop, tmp_path):
    model = diskcarm.load(shop)
    expected, size = model.predict_proba(shop), len(pickle.dumps(model))
    assert model.all_rules and model.predict(ROWS[0]) and len(pickle.dumps(model)) == size
    (tmp_path / "model.json").write_text(model.to_json())
    for copy in pickle.loads(pickle.dumps(model)), diskcarm.load(tmp_path / "model.json"):
        assert copy.rules == model.rules
        assert np.array_equal(copy.predict_proba(shop), expected)
    with pytest.raises(InputError, match="holds only 'things' version 1"):
        diskcarm.load(tmp_path / "model.json", version=2)


def test_it_prints_briefly_and_as_text():
    model = fit_pairs((10, "<b>", "<i>"), (30, "z", "no"), (10, "w", "<u>"))
    assert repr(model) == "<FittedModel 'frame': 2 cba rules for 'y', from 50 cases>"
    for page in model._repr_html_(), model.explain({"a": "<b>"})._repr_html_():
        assert "&lt;i&gt;" in page and "<b>" not in page and "<i>" not in page


@pytest.mark.parametrize("algorithm", ["cmar", "scorecard"])
def test_the_matching_rules_add_up_to_the_totals(shop, algorithm):
    explanation = diskcarm.fit(shop, target="sold", algorithm=algorithm).explain(ROWS[0])
    for label, total in explanation.totals.items():
        assert sum(rule.points.get(label, 0) for rule in explanation.matching) == total
    assert max(explanation.totals, key=explanation.totals.get) == explanation.predicted == "yes"
    assert "this row: 90" in str(explanation)


def test_one_row_needs_no_compiler(shop):
    program = (
        "import sys, diskcarm, diskcarm.cli\n"
        "assert diskcarm.load(sys.argv[1]).predict({'size': 90, 'colour': 'blue'}) == 'yes'\n"
        "assert diskcarm.cli.run(['explain', sys.argv[1], '--key', '13']) == 0\n"
        "assert not {'numba', 'alembic', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, shop], check=True)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("gap", [True, None])
def test_true_and_false_come_back_as_they_were(frame, gap, tmp_path):
    rows = frame({"a": ["x", "z"] * 10 + ["x"], "y": [True, False] * 10 + [gap]})
    store = sa.create_engine(f"sqlite:///{tmp_path / 'models.db'}")
    for model in diskcarm.fit(rows, target="y", store=store), diskcarm.load(store):
        assert model.predict(rows).dtype == bool
        assert model.predict({"a": "x"}) is True
        assert model.explain(pd.DataFrame({"a": ["z"]})).predicted == 0


def test_the_sql_of_a_view_numbers_its_rows(shop):
    select(shop, "CREATE VIEW seen AS SELECT size, colour, sold FROM things")
    diskcarm.fit(shop, table="seen", target="sold")
    model = diskcarm.load(shop, "seen")
    assert [case_id for case_id, _ in select(shop, model.to_sql())] == list(range(1, 301))
    assert select(shop, model.to_sql(table="things"))[0][0] == 10


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_booleans_are_the_true_and_false_of_a_training_file(read, tmp_path):
    file = tmp_path / "flags.csv"
    file.write_text("Gift,y\n" + "TRUE,false\nFALSE,true\n" * 10)
    model = diskcarm.fit(file, target="y", store=tmp_path / "models.db")
    assert model.predict(read(file)).tolist() == ["false", "true"] * 10
    assert [model.predict({"gift": gift}) for gift in (True, np.False_)] == ["false", "true"]
    assert model.evaluate(read(file)).accuracy == 1


def test_a_numbered_column_can_be_the_target():
    frame = pd.DataFrame([["x", 3], ["z", 7]] * 10)
    assert diskcarm.fit(frame, target=1).predict(frame)[:2].tolist() == [3, 7]
    assert diskcarm.evaluate(frame, target=1, folds=2).accuracy == 1


def test_a_pickle_names_no_module_that_may_move():
    rows = {"a": ["u", "v"] * 50, "y": [True, False] * 50}
    model = diskcarm.fit(rows, target="y", holdout=0.3)
    packed = pickle.dumps(model, protocol=2)
    named = [name for code, name, _ in pickletools.genops(packed) if code.name == "GLOBAL"]
    assert named == ["diskcarm _unpickle"]
    again = pickle.loads(packed)
    assert (again.to_json(), again.evaluation) == (model.to_json(), model.evaluation)
    assert again.predict({"a": "u"}) is True
