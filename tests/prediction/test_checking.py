"""Broken input stops a prediction, drift does not, and `check` shows both."""

import json
import math
import warnings
from collections import Counter

import numpy as np
import pandas
import pytest

import diskcarm
from diskcarm import BrokenInputError, DiskcarmWarning
from diskcarm.sklearn import CBAClassifier
from tests.prediction.conftest import select


def loans(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, rows).round(),
            "used": rng.uniform(0, 100, rows).round(1),
            "home": rng.choice(["rent", "own", "other"], rows, p=[0.5, 0.4, 0.1]),
            "late": rng.integers(0, 2, rows),
            "opened": (np.datetime64("2020-01-01") + rng.integers(0, 900, rows)).astype(str),
            "tags": [json.dumps(["new", ["app", "web"][n]]) for n in rng.integers(0, 2, rows)],
        }
    )
    signs = [frame.income < 20_000, frame.used > 60, frame.home == "rent", frame.late == 1]
    signs += [frame.opened > "2021-03", frame.tags.str.contains("web")]
    frame.loc[rng.random(rows) < 0.1, "income"] = None
    return frame.assign(bad=np.where(sum(sign.astype(int) for sign in signs) > 3, "yes", "no"))


@pytest.fixture(scope="module", params=["cba", "scorecard"])
def model(request):
    return diskcarm.fit(loans(2_000), target="bad", algorithm=request.param, max_length=3)


BREAKS = {
    "blank": ("income", lambda it: None, r"missing in 300 of 300 rows.*numbers around 2\d,000"),
    "marked": ("home", lambda it: "?", r"missing in 300 of 300 rows, as '\?'.*'rent', 'own'"),
    "words": ("used", lambda it: it.astype(str) + " pc", r"unreadable.* pc'.*numbers around"),
    "recoded": ("home", lambda it: it.str[:2], r"unseen values.*'re'.*'rent', 'own', 'other'"),
    "a share": ("used", lambda it: it / 100, r"another scale.*around 0\.\d+.*around \d\d"),
    "cents": ("income", lambda it: it * 100, "another scale"),
    "a flag": ("late", lambda it: it * 100, "such as 100.*0 and 1"),
    "serials": ("opened", lambda it: 44_000, "unreadable.*44000.*dates such as 2020"),
    "items": ("tags", lambda it: '["x"]', "unseen items.*'x'.*lists of 'new'"),
}


@pytest.mark.parametrize(("column", "change", "message"), BREAKS.values(), ids=BREAKS)
def test_a_column_that_changed_its_meaning_stops_a_prediction(model, column, change, message):
    rows = loans(300, seed=1)
    rows[column] = change(rows[column])
    with pytest.raises(BrokenInputError, match=f"column '{column}' .*{message}.*--no-check"):
        model.predict(rows, block_rows=64)
    with pytest.warns(DiskcarmWarning, match=column):
        assert len(model.predict(rows, no_check=True)) == 300
    checked = diskcarm.check(rows, name=model)
    assert checked.broken
    assert [each.column for each in checked.columns if each.broken] == [column]


def test_drift_and_small_batches_raise_no_alarm(model):
    rows = loans(600, seed=2)
    later = rows.assign(income=rows.income * 2, opened="2026-01-01", home=rows.home.str.upper())
    in_runs = rows.sort_values(["income", "home"], ascending=False)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for batch in rows, later, *(in_runs[at : at + 10] for at in range(0, 600, 10)), rows[:0]:
            model.predict(batch)
    checked = diskcarm.check(later, name=model)
    assert not checked.broken
    assert {each.column for each in checked.columns if each.moved} == {"income", "opened"}
    assert checked.score_psi > 10 * diskcarm.check(rows, name=model).score_psi
    assert all("income" in each.rule or "opened" in each.rule for each in checked.moved_rules)
    assert checked.moved_rules


def test_lesser_faults_are_warnings(model):
    rows = loans(300, seed=3).astype({"used": object})
    rows.loc[:5, "used"], rows.loc[:150, "home"] = "high", "leased"
    with pytest.warns(DiskcarmWarning) as caught:
        model.predict(rows)
    home, used = sorted(str(each.message) for each in caught)
    assert "unseen values in 151 of 300 rows, such as 'leased'" in home
    assert "unreadable cells in 6 of 300 rows, such as 'high'" in used


def test_the_training_rows_are_exactly_their_own_profile(model):
    checked = diskcarm.check(loans(2_000), name=model, block_rows=300)
    assert [checked.score_psi, *(each.psi for each in checked.columns)] == [0] * 7
    assert all(each.rate == each.trained_rate for each in checked.rules)


def test_psi_and_shares_equal_a_plain_count(model):
    old, new = loans(2_000), loans(500, seed=4)
    new.loc[:99, "home"], new.loc[100:149, "home"] = "boat", None
    then, now = Counter(old.home), Counter(new.home.fillna(""))
    shares = [(max(then[name], 0.5) / 2_000, now[name] / 500) for name in now]
    [home] = (it for it in diskcarm.check(new, name=model).columns if it.column == "home")
    assert home.psi == pytest.approx(sum((b - a) * math.log(b / a) for a, b in shares))
    assert (home.missing, home.unseen, home.moved, home.broken) == (0.1, 0.2, True, False)


def test_an_evaluation_counts_rules_that_stopped_firing(model):
    rows = loans(1_000, seed=5)
    assert not any(check.stopped for check in model.evaluate(rows).rule_checks)
    checks = model.evaluate(rows.assign(home=None)).rule_checks
    stopped = [check for check in checks if check.stopped]
    assert stopped and all(check.decayed and "home" in check.rule for check in stopped)


def test_the_estimators_warn():
    rows = loans(500)
    fitted = CBAClassifier(max_length=2).fit(rows.drop(columns="bad"), rows.bad)
    with pytest.warns(DiskcarmWarning, match="'used' is on another scale"):
        assert len(fitted.predict(rows.drop(columns="bad").assign(used=rows.used / 100))) == 500


def test_the_commands_write_nothing_and_exit_3(shop, run, tmp_path):
    select(shop, "UPDATE things SET size = NULL")
    (out := tmp_path / "out.csv").write_text("as it was")
    for destination in ("--into", "scored"), ("--out", out), ():
        assert "column 'size' is missing" in run("predict", shop, *destination, status=3)
    assert out.read_text() == "as it was"
    assert not select(shop, "SELECT name FROM sqlite_master WHERE name = 'scored'")
    assert len(run("predict", shop, "--no-check").splitlines()) == 301
    assert "broken in 'size'" in run("check", shop, "--save", status=3)
    assert "stopped firing" in run("evaluate", shop, "--table", "things", "--name", "things")


def test_saved_checks_make_a_history(shop, run):
    first = json.loads(run("check", shop, "--save", "--json"))
    assert (first["broken"], first["score_psi"]) == (False, 0)
    assert {"column", "psi", "missing", "unseen"} <= first["columns"][0].keys()
    select(shop, "UPDATE things SET size = size + 45")
    assert "Drift     in size" in run("check", shop, "--save")
    history = select(shop, "SELECT rows, broken, columns_moved, rules_moved > 0 FROM carm_checks")
    assert history == [(300, 0, 0, 0), (300, 0, 1, 1)]
    assert select(shop, "SELECT column_name FROM carm_check_columns WHERE moved") == [("size",)]
    assert select(shop, "SELECT min(conditions LIKE '%size%') FROM carm_check_rules") == [(1,)]
    diskcarm.drop(shop, "things")
    assert not select(shop, "SELECT 1 FROM carm_stored_check_columns")


@pytest.mark.parametrize("name", ["credit_data", "email", "taxi"])
def test_held_out_public_rows_raise_no_alarm(data, name):
    frame = pandas.read_csv(data / "business" / f"{name}.csv.gz")
    model, held_out = diskcarm.fit(frame[1::2], target="class", max_length=2), frame[::2]
    for batch in held_out, *(held_out[at : at + 10] for at in range(0, 400, 10)):
        assert len(model.predict(batch)) == len(batch)


def test_a_column_filled_with_zeros_earns_a_warning(model):
    with pytest.warns(DiskcarmWarning, match="'used' is 0 in 300 of 300 rows, where training saw"):
        model.predict(loans(300, seed=1).assign(used=0))


def test_check_calls_neither_broken_rows_nor_a_few_steady(shop, run):
    assert "for so few rows" in run("check", shop, "--query", "SELECT * FROM things LIMIT 1")
    select(shop, "UPDATE things SET size = NULL")
    assert "in no column" not in run("check", shop, status=3)


def test_explain_takes_the_options_of_a_row(model):
    rows = loans(5)
    row = rows.iloc[0].to_dict()
    blank = model.explain(row | {"used": None}).matching
    assert diskcarm.explain(rows, row=row | {"used": 0}, name=model, na=0).matching == blank
    overruled = diskcarm.explain(rows, key=1, row={"used": "?!"}, name=model, no_check=True)
    assert overruled.matching == blank
