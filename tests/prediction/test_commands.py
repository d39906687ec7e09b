"""`predict`, `explain` and `diff`."""

import csv
import io
import json
import sqlite3
from collections import Counter

import pytest
import sqlalchemy as sa

import diskcarm
from diskcarm.api import predict
from tests.export import models
from tests.prediction.conftest import COLUMNS, select, shop_rows

HEADER = ["case_id", "predicted", "probability", "rule_id", "model", "version"]


def tables(path):
    return {name for (name,) in select(path, "SELECT name FROM sqlite_master WHERE type='table'")}


def test_csv_json_a_file_and_a_table_hold_the_same(shop, run, tmp_path):
    run("predict", shop, "--into", "answers", "--probabilities")
    stored = select(shop, "SELECT * FROM answers")
    assert [row[:2] for row in stored] == select(shop, diskcarm.load(shop).to_sql())
    names = [*HEADER, "probability_no", "probability_yes"]
    objects = json.loads(run("predict", shop, "--json", "--probabilities"))
    assert objects == [dict(zip(names, row, strict=True)) for row in stored]
    header, *lines = csv.reader(io.StringIO(text := run("predict", shop)))
    assert header == HEADER
    assert [(int(line[0]), line[1], float(line[2])) for line in lines] == [r[:3] for r in stored]
    run("predict", shop, "--out", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text
    agreeing = (
        "SELECT count(*) FROM answers JOIN carm_rules USING (rule_id) WHERE class = predicted"
    )
    assert select(shop, agreeing) == [(300,)]
    runs = select(shop, "SELECT command, outcome, rows, version FROM carm_runs")
    assert sorted(runs) == [("fit", "done", 300, 1), ("predict", "done", 300, 1)]


def test_only_our_own_table_is_replaced_unasked(shop, run):
    select(shop, "CREATE TABLE mine AS SELECT 1 AS precious")
    assert "--replace" in run("predict", shop, "--into", "Mine", status=2)
    assert select(shop, "SELECT * FROM mine") == [(1,)]
    run("predict", shop, "--into", "mine", "--replace")
    diskcarm.fit(shop, target="sold")  # predictions do not make --table necessary
    assert json.loads(run("predict", shop, "--into", "mine", "--json"))["rows"] == 300
    assert select(shop, "SELECT version, count(*) FROM mine GROUP BY 1") == [(2, 300)]


@pytest.mark.parametrize("rows", [(), ("--table", "seen"), ("--query", "SELECT * FROM seen")])
def test_the_rows_to_predict_are_never_replaced(shop, run, rows):
    select(shop, "CREATE VIEW seen AS SELECT * FROM things")
    assert "rows to predict" in run("predict", shop, *rows, "--into=THINGS", "--replace", status=2)
    assert select(shop, "SELECT * FROM things") == list(shop_rows(300))


def test_a_failed_write_keeps_the_old_table(shop, monkeypatch):
    diskcarm.predict(shop, into="answers")
    before, blocks = (tables(shop), select(shop, "SELECT * FROM answers")), predict.answer_blocks

    def failing(*arguments):
        yield next(blocks(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(predict, "answer_blocks", failing)
    with pytest.raises(KeyboardInterrupt):
        diskcarm.predict(shop, into="answers", block_rows=100, probabilities=True)
    assert (tables(shop), select(shop, "SELECT * FROM answers")) == before


def test_the_source_is_let_go_before_output(shop):
    class Writer:
        def writelines(self, parts):
            for _ in parts:
                db = sqlite3.connect(shop, timeout=0)
                with db:
                    db.execute("DELETE FROM things")
                db.close()

    assert diskcarm.predict(shop, out=Writer(), block_rows=100).rows == 300
    assert select(shop, "SELECT count(*) FROM things") == [(0,)]


def test_no_rows(shop, run):
    nothing = "--query", "SELECT * FROM things WHERE 0"
    assert run("predict", shop, *nothing) == ",".join(HEADER) + "\n"
    assert json.loads(run("predict", shop, *nothing, "--json")) == []
    run("predict", shop, *nothing, "--into", "answers")
    assert select(shop, "SELECT * FROM answers") == []


def test_keys(shop, run):
    def first_id(*arguments):
        return json.loads(run("predict", shop, "--json", *arguments))[0]["case_id"]

    _, size, colour, _ = next(shop_rows(1))
    assert first_id() == first_id("--query", "SELECT * FROM things") == 10
    assert first_id("--query", "SELECT size, colour FROM things") == 1
    assert first_id("--key", "Colour") == colour
    sql = diskcarm.load(shop).to_sql(key=["size", "colour"])
    assert first_id("--key", "size,colour") == select(shop, sql)[0][0] == f'[{size},"{colour}"]'


def test_a_file_s_predictions_go_to_the_store(shop, run, tmp_path):
    (new := tmp_path / "new.csv").write_text("name,size,colour\n=cmd(),90,blue\n")
    assert "--store" in run("predict", new, status=2)
    assert "\n'=cmd(),yes," in run("predict", new, "--store", shop, "--key", "name")
    run("predict", new, "--store", shop, "--into", "answers", "--key", "name")
    assert select(shop, "SELECT case_id, predicted FROM answers") == [("=cmd()", "yes")]
    (exported := tmp_path / "model.json").write_text(diskcarm.load(shop).to_json())
    assert "\n1,yes," in run("predict", new, "--store", exported)
    for precious in new, shop:
        assert "overwrite" in run("predict", new, "--store", shop, "--out", precious, status=2)


def test_many_classes_that_sql_cannot_tell_apart(make_db):
    classes = ["A", "a", *(f"c{number}" for number in range(498))]
    model = models.random_model(0, "cmar", models.thresholds(3), classes=classes)
    path = make_db("x0, x1, x2", [(n % 2, n % 3, n % 5) for n in range(1_100)])
    diskcarm.predict(path, name=model, into="answers", probabilities=True)
    rows = select(path, "SELECT * FROM answers")
    assert len(rows) == 1_100
    assert all(row[2] == max(row[6:]) == row[6 + classes.index(row[1])] for row in rows)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("predict", "--query", "SELECT size FROM things"), "needs 'colour'"),
        (("predict", "--name", "thing"), "did you mean 'things'"),
        (("predict", "--version", "2"), "version"),
        (("predict", "--into", "carm_rules"), "cannot be called"),
        (("predict", "--into", "a", "--out", "b"), "not both"),
        (("explain",), "--key"),
        (("explain", "13"), "COLUMN=VALUE"),
        (("explain", "--key", "11"), "no row with id '11'"),
        (("explain", "--key", "red", "--key-column", "colour"), "several rows"),
        (("explain", "size=1"), "needs 'colour'"),
        (("explain", "--key", "13", "color=red"), "did you mean 'colour'"),
        (("diff",), "no earlier version"),
    ],
)
def test_wrong_calls_write_nothing(shop, run, arguments, complaint):
    before = shop.read_bytes()
    assert complaint in run(arguments[0], shop, *arguments[1:], status=2)
    assert shop.read_bytes() == before


def test_explain_finds_the_rows_that_predict_named(shop, run, tmp_path):
    select(shop, "CREATE TABLE untyped AS SELECT id + 0 AS n, size, colour FROM things")
    select(shop, "CREATE VIEW numbered AS SELECT size, colour FROM things")
    with (new := tmp_path / "new.csv").open("w") as file:
        csv.writer(file).writerows([("id", "size", "colour", "sold"), *shop_rows(9)])
    for source, key in [
        ((shop,), ""),
        ((shop, "--table", "untyped"), ""),
        ((shop, "--table", "untyped"), "n"),
        ((shop, "--table", "untyped"), "colour,n"),
        ((shop, "--table", "numbered"), ""),
        ((shop, "--query", "SELECT * FROM things; -- all"), ""),
        ((new, "--store", shop), ""),
    ]:
        answer = json.loads(run("predict", *source, "--key", key, "--json"))[4]
        arguments = "--key", answer["case_id"], "--key-column", key, "--json"
        found = json.loads(run("explain", *source, *arguments))
        assert all(found[name] == answer[name] for name in HEADER[1:])
        assert float(found["row"]["size"]) == list(shop_rows(5))[4][1]


def test_explain_reads_no_other_row(shop):
    """The view fails on any row but the one asked for."""
    overflow = "CASE id WHEN 13 THEN size ELSE abs(-9223372036854775807 - id / id) END"
    select(shop, f"CREATE VIEW mined AS SELECT id, colour, {overflow} AS size FROM things")
    assert diskcarm.explain(shop, key=13, table="mined").row == diskcarm.explain(shop, key=13).row


def test_explain_values_and_what_if(shop, run):
    assert run("explain", shop, "size=90", "Colour=blue").startswith("sold = yes")
    assert run("explain", shop, "--key", "13", "colour=red").startswith("sold = no")
    found = json.loads(run("explain", shop, "size=", "colour=a=b", "--json"))
    assert found["row"] == {"size": None, "colour": "a=b"}


def test_rows_of_postgresql(shop, postgres_url):
    engine = sa.create_engine(postgres_url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE TABLE things ({COLUMNS})")
        connection.exec_driver_sql("INSERT INTO things VALUES (%s,%s,%s,%s)", list(shop_rows(20)))
    try:
        assert diskcarm.predict(postgres_url, store=shop, into="answers").rows == 20
        [(rule_id,)] = select(shop, "SELECT rule_id FROM answers WHERE case_id = 13")
        assert diskcarm.explain(postgres_url, store=shop, key="13").rule_id == rule_id
    finally:
        with engine.begin() as connection:
            connection.exec_driver_sql("DROP TABLE things")


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
def test_diff_counts_the_rows_that_change(shop, run, algorithm):
    select(shop, "UPDATE things SET sold = 'maybe' WHERE size < 20")
    old, new = diskcarm.load(shop), diskcarm.fit(shop, target="sold", algorithm=algorithm)
    pairs = Counter(zip(old.predict(shop), new.predict(shop), strict=True))
    moves = {pair: rows for pair, rows in pairs.items() if pair[0] != pair[1]}
    found = json.loads(run("diff", shop, "--table", "things", "--json"))
    assert {(move["from"], move["to"]): move["rows"] for move in found["moves"]} == moves
    assert found["share_changed"] == sum(moves.values()) / 300 > 0.1
    kept = len(found["changed"]) + found["unchanged"]
    assert (kept + len(found["gone"]), kept + len(found["added"])) == (
        len(old.rules),
        len(new.rules),
    )
    assert f"{sum(moves.values())} of 300 rows" in run("diff", shop, "--table", "things")


def test_diff_sorts_rules(make_db, run):
    def fit(**groups):
        rows = [{"a": a, "y": y} for a, (y, count) in groups.items() for _ in range(count)]
        return diskcarm.fit(rows, target="y", store=store)

    store = make_db("unused", [])
    fit(same=("p", 20), grew=("p", 10), turned=("p", 10), gone=("p", 10), rest=("z", 5))
    fit(same=("p", 20), grew=("p", 15), turned=("q", 10), new=("q", 10), rest=("z", 5))
    found = diskcarm.diff(store)
    assert [str(rule) for rule in found.added + found.gone] == ["a = new => q", "a = gone => p"]
    changed = {str(new) for _, new in found.changed}
    assert changed == {"a = grew => p", "a = turned => q", "(default) => z"}
    assert (found.unchanged, found.rows) == (1, None)
    assert diskcarm.diff(store, 2, 1).added == found.gone
    assert "0 rules added, 0 gone, 0 changed" in run("diff", store, 2, 2)
    assert "a = turned => q (was p)" in run("diff", store)


def test_commands_take_an_exported_model_for_a_store(shop, run, tmp_path):
    file = tmp_path / "model.json"
    run("export", shop, "--out", file)
    assert select(shop, run("export", file, "--format", "sql")) == select(shop, run("export", shop))
    assert '"things"' in run("export", file, "--dialect", "postgres")
    assert run("explain", file, "size=9", "colour=") == run("explain", shop, "size=9", "colour=")
    assert run("evaluate", shop, "--store", file) == run("evaluate", shop)
    assert "--save needs" in run("evaluate", shop, "--store", file, "--save", status=2)
    run("export", shop, "--store", file, "--create-view", "scored")
    assert select(shop, "SELECT count(*) FROM scored") == [(300,)]
    run("report", file, "--out", tmp_path / "model.html")
    assert "colour" in (tmp_path / "model.html").read_text()


@pytest.mark.parametrize(
    ("guess", "advice"),
    [
        ("explain --row 3", "Did you mean '--key'"),
        ("rules --format csv", "Did you mean '--csv'"),
        ("mine --exclude size", "Did you mean '--ignore'"),
        ("rules things", "such as --name"),
        ("export --create-view", "diskcarm export --help"),
    ],
)
def test_a_natural_guess_is_shown_the_way(shop, run, guess, advice):
    command, *rest = guess.split()
    assert advice in run(command, shop, *rest, status=2)


def test_the_default_rule_is_shown_with_the_cases_that_it_decided(make_db, run):
    rows = [("x", "no")] * 30 + [(f"v{at}", "yes" if at else "no") for at in range(10)]
    path = make_db("a, y", rows)
    diskcarm.fit(path, target="y", min_support="30%", categorical=["a"])
    assert "9 of the 10 training cases that no other rule" in run("explain", path, "a=w")
    assert "decides 10 training cases, and is right on 9." in run("rules", path)


def test_a_table_with_one_classifier_needs_no_name(shop, run):
    select(shop, "CREATE TABLE other AS SELECT id, size AS `a=b`, sold FROM things")
    assert run("predict", shop, "--table", "things").splitlines()[1].endswith("things,1")
    run("fit", shop, "--table", "other", "--target", "sold", "--ignore", "id")
    assert run("predict", shop, "--table", "other").splitlines()[1].endswith("other,1")
    assert "this row: '9'" in run("explain", shop, "--table", "other", "a\\=b=9")
    run("fit", shop, "--table", "other", "--target", "sold", "--name", "second")
    assert "--name" in run("predict", shop, "--table", "other", status=2)


def test_sql_and_predict_agree_on_a_key_that_rows_only_carry(shop, run):
    select(shop, "CREATE TABLE copy AS SELECT * FROM things")
    run("predict", shop, "--table", "copy", "--into", "answers")
    expected = select(shop, "SELECT case_id, predicted FROM answers")
    assert select(shop, run("export", shop, "--table", "copy")) == expected


def test_a_declared_key_holds_out_the_same_rows_in_any_order(shop, run):
    def fit(order, **options):
        query = f"SELECT * FROM things ORDER BY {order}"
        return diskcarm.fit(shop, query=query, target="sold", name="q", holdout=0.3, **options)

    first, second = fit("size", key="id"), fit("colour", key="id", no_worse=True)
    assert first.evaluation.confusion == second.evaluation.confusion
    assert select(shop, run("export", shop, "--name", "q") + "ORDER BY 1")[0][0] == 10
    with pytest.raises(diskcarm.GateError, match="fairly"):
        fit("size", no_worse=True)
    assert "has the primary key" in run("fit", shop, "--target", "sold", "--key", "size", status=2)
