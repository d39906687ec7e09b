import re
import shutil

import pytest

from tests.shop import ROWS, sql

FIT = "fit shop.db --table orders --target returned"


def test_fit_answers_in_json_what_the_store_holds(call):
    answer = call(f"{FIT} --json")
    fitted = answer.json
    names = "model, version, cases, rules_mined, rules, default_class, complete, training_errors"
    stored = sql(f"SELECT {names} FROM carm_models WHERE is_current")
    assert [tuple(fitted[name] for name in names.split(", "))] == stored
    assert (fitted["version"], fitted["cases"], fitted["passes"]["scan"]) == (2, ROWS, 1)
    assert re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4} \w", answer.err)


@pytest.mark.parametrize(
    "line",
    [
        "fit orders.csv --target returned --ignore order_id,price --store 'my models.db'",
        f"{FIT} --store apart.db --max-length 2 --keep-infrequent --class-weight yes=2",
        "mine shop.db --target returned --class yes --min-lift 2 --top 5",
    ],
)
def test_the_suggested_commands_run(call, line):
    suggested = re.findall("diskcarm (.*)", call(line).out)
    assert suggested
    for each in suggested:
        assert call(each).out


def test_the_summary_says_what_was_decided(call):
    out = call(f"{FIT} --ignore price --max-candidates 300 --holdout 20%").out
    assert "categorical: category" in out
    assert re.search(r"primary key: order_id", out)
    assert re.search(r"complete up to \d conditions? for", out)
    assert re.search(r"\d% on [\d,]+ held-out cases; always answering no scores", out)
    assert "build (M2) 1" in out


def test_a_missed_gate_still_answers(call):
    answer = call(f"{FIT} --min-accuracy 100% --json --quiet", 3)
    assert (answer.json["version"], answer.json["is_current"]) == (2, False)
    assert answer.json["holdout"]["accuracy"] < 1
    assert answer.err.count("\n") == 1
    assert sql("SELECT version FROM carm_models WHERE is_current") == [(1,)]


def test_quiet_says_nothing(call):
    assert call(f"{FIT} -q") == (0, "", "")


@pytest.mark.parametrize("source", ["'part*.csv'", "part1.csv part2.csv"])
def test_several_files_are_one_source(call, source):
    for name in "part1.csv", "part2.csv":
        shutil.copy("orders.csv", name)
    line = f"fit {source} --target returned --max-length 2"
    assert call(f"{line} --json").json["cases"] == 2 * ROWS


def test_evaluate_shows_the_figures_of_its_json(call):
    line = "evaluate shop.db --target returned --folds 3 --max-length 2"
    figures, out = call(f"{line} --json").json, call(line).out
    assert len(figures["folds"]) == 3
    for name in "accuracy", "accuracy_sd", "baseline", "balanced_accuracy":
        assert f"{figures[name]:.1%}" in out
    assert out.split()[-2:] == [f"{cases:,}" for cases in figures["confusion"][1]]


def test_evaluate_names_decayed_rules(call):
    assert "no rule's confidence fell" in call("evaluate shop.db --name orders").out
    sql("UPDATE orders SET returned = 'no' WHERE delivery_days > 7")
    out = call("evaluate shop.db --name orders --save").out
    assert re.search(r" 0\.0%  .*delivery_days > 7\.5.* => yes", out)


def test_import_is_recorded_and_never_overwrites_unasked(call):
    assert call("import new.db orders.csv --json").json["tables"][0]["columns"]["price"] == "REAL"
    assert "--replace" in call("import new.db orders.csv", 2).err
    assert "3,000 rows" in call("import new.db 'ord*.csv' --append").out
    assert sql("SELECT count(*) FROM orders", "new.db") == [(2 * ROWS,)]
    runs = sql("SELECT command, outcome, rows FROM carm_runs", "new.db")
    assert runs == [("import", "done", ROWS)] * 2


def test_the_summary_says_how_columns_were_read_and_repeats_the_options(call, shop):
    lines = [f"{n},5 €;{n % 28 + 1}/2/2024;{n > 30 or n % 28 < 9}" for n in range(60)]
    (shop / "sales.csv").write_text("\n".join(["price;day;y", *lines * 3]), "utf-8")
    out = call("fit sales.csv --target y --na -1 --na 0,0").out
    assert "day first: day" in out and "in €: price" in out and "decimal commas: price" in out
    assert "--na=-1 --na=0,0" in out
