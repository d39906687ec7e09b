import csv
import io
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

import diskcarm
from diskcarm.cli import output, rule_listing
from diskcarm.export.json_format import from_json
from diskcarm.export.text import csv_cell
from tests.shop import ROWS, sql

FIT = "fit shop.db --table orders --target returned --max-length 2"
MINED = "SELECT rule_id FROM carm_rules WHERE length > 0"


@pytest.mark.parametrize(
    ("options", "query"),
    [
        ("", "SELECT rule_id FROM carm_classifier"),
        ("--all", f"{MINED} ORDER BY 1"),
        ("--all --class YES --min-lift 3", f"{MINED} AND class = 'yes' AND lift >= 3 ORDER BY 1"),
        ("--all --min-confidence 100%", f"{MINED} AND correct = cases ORDER BY 1"),
        ("--all --sort cases --limit 7", f"{MINED} ORDER BY cases DESC, 1 LIMIT 7"),
        (
            "--all --column quantity,Category",
            f"{MINED} AND conditions LIKE '%category%quantity%' ORDER BY 1",
        ),
    ],
)
def test_rules_agree_with_the_views(call, monkeypatch, options, query):
    monkeypatch.setattr(rule_listing, "PAGE", 50)
    expected = [rule_id for (rule_id,) in sql(query)]
    assert expected
    assert [rule["rule_id"] for rule in call(f"rules shop.db {options} --json").json] == expected
    table = csv.DictReader(io.StringIO(call(f"rules shop.db {options} --csv").out))
    assert [int(rule["rule_id"]) for rule in table] == expected
    lines = call(f"rules shop.db {options}").out.splitlines()
    assert sum("%" in line for line in lines) == len(expected)


def test_python_lists_the_same_rules(call):
    listed = diskcarm.rules("shop.db", all=True, classes="yes", sort="lift", limit=5)
    answer = call("rules shop.db --all --class yes --sort lift --limit 5 --json")
    assert [rule.to_dict() for rule in listed] == answer.json


def test_a_terminal_gets_long_rules_folded(call, monkeypatch):
    piped = call("rules shop.db").out
    monkeypatch.setenv("COLUMNS", "90")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    folded = call("rules shop.db").out
    assert folded.split() == piped.split()
    assert max(map(len, folded.splitlines())) <= 90 < max(map(len, piped.splitlines()))


def test_no_rule_is_still_an_answer(call):
    assert call("rules shop.db --min-lift 99 --json").json == []
    assert "No rule" in call("rules shop.db --min-lift 99").out


def test_a_scorecard_adds_up_as_printed(call):
    call("fit shop.db --target returned --algorithm scorecard --max-rules 5")
    lines = call("rules shop.db").out.partition("conditions\n")[2].splitlines()
    wheres = dict(sql("SELECT rule_id, where_sql FROM carm_classifier"))
    total = " ".join(f"{row[2]} * (({wheres[int(row[1])]}) IS 1)" for row in map(str.split, lines))
    wrong = sql(f"SELECT count(*) FROM orders WHERE ({total} > 0) != (returned = 'yes')")
    assert wrong == sql("SELECT training_errors FROM carm_models WHERE is_current")


def test_values_stay_text(call, make_db):
    make_db('"=cmd", class', [("\x1b[2J[red]", "=1+1"), ("b", "-1")] * 10)
    out = call("fit test.db --target class").out + call("rules test.db --all").out
    assert "\x1b" not in out
    assert r"\x1b[2J[red]" in out
    table = list(csv.DictReader(io.StringIO(call("rules test.db --all --csv").out)))
    assert {rule["class"] for rule in table} == {"'=1+1", "-1"}
    assert all(rule["conditions"].startswith("'=cmd") for rule in table)


def test_a_class_of_only_signs_is_no_formula(call, tmp_path):
    labels = ["+", "-", "--", "+-"] * 10
    rows = "".join(f"v{at % 4},{label}\n" for at, label in enumerate(labels))
    (tmp_path / "signs.csv").write_text(f"x,y\n{rows}")
    call("fit signs.csv --target y --header-rows 1 --store signs.db")
    written = csv.DictReader(
        io.StringIO(call("predict signs.csv --header-rows 1 --store signs.db").out)
    )
    assert [row["predicted"] for row in written] == labels
    assert list(map(csv_cell, ["-+A1", "--1", "-\n=1"])) == ["'-+A1", "'--1", "'-\n=1"]


def test_cells_and_shares():
    assert list(map(csv_cell, ["-1.5", "-1+1", " @x", "\tx", "a=b", -2])) == [
        *("-1.5", "'-1+1", "' @x", "'\tx", "a=b", -2)
    ]
    assert list(output.table((), [("日本", 1), ("a", 22)], "<>")) == ["日本   1", "a     22"]
    assert list(map(output.percent, [0, 1e-9, 0.99999, 1])) == ["0.0%", "0.1%", "99.9%", "100.0%"]


def test_roll_back_and_drop(call):
    call(FIT)
    assert "* 2" in call("models shop.db").out
    assert "--max-length 2" in call("models shop.db").out
    assert "is current" in call("drop shop.db --name orders --version 2", 2).err
    call("use shop.db --version 1")
    assert call("drop shop.db --name orders --version 2 --json").json["versions"] == [2]
    assert [(row["version"], row["is_current"]) for row in call("models shop.db --json").json] == [
        (1, True)
    ]
    call("drop shop.db --name orders")
    assert "No models" in call("models shop.db").out
    assert sql("SELECT count(*) FROM orders") == [(ROWS,)]
    assert sql("SELECT command FROM carm_runs ORDER BY run_id")[-3:] == [
        *(("use",), ("drop",), ("drop",))
    ]


def errors_of(view):
    return (
        f"SELECT count(*) FROM {view} JOIN orders ON order_id = case_id WHERE predicted != returned"
    )


def test_a_view_scores_as_training_did(call):
    call("export shop.db --create-view scored")
    assert "--replace" in call("export shop.db --create-view SCORED", 2).err
    call(FIT)
    call("export shop.db --create-view scored --replace")
    assert sql(errors_of("scored")) == sql(
        "SELECT training_errors FROM carm_models WHERE is_current"
    )


@pytest.mark.parametrize("name", ["orders", "other", "carm_rules"])
def test_a_view_replaces_no_table_and_nothing_of_ours(call, name):
    sql("CREATE TABLE other (x)")
    before = sql("SELECT * FROM sqlite_master")
    call(f"export shop.db --create-view {name} --replace", 2)
    assert sql("SELECT * FROM sqlite_master") == before


def test_the_rows_of_a_view_are_numbered_or_keyed(call):
    sql("CREATE VIEW latest AS SELECT * FROM orders ORDER BY order_id DESC LIMIT 2")
    inputs = ", ".join(name for (name,) in sql("SELECT DISTINCT column_name FROM carm_conditions"))
    sql(f"CREATE VIEW bare AS SELECT order_id AS code, {inputs} FROM latest")
    last = [ROWS, ROWS - 1]
    for option, ids in ("bare", [1, 2]), ("bare --key Code", last), ("Latest", last):
        query = call(f"export shop.db --table {option}").out
        assert [case_id for case_id, _ in sql(query)] == ids


def test_a_view_in_postgresql(call, postgres_url):
    engine = sa.create_engine(postgres_url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as server:
        server.exec_driver_sql("CREATE SCHEMA cli")
        server.exec_driver_sql(
            "CREATE TABLE cli.t AS SELECT n, CASE WHEN n > 20 THEN 'a:b' ELSE 'c' END AS class"
            " FROM generate_series(11, 90, 2) n"
        )
        try:
            source = f"{postgres_url} --table cli.t --store pg.db"
            assert postgres_url not in call(f"fit {source} --target class --numeric n").out
            call(f"export {source} --create-view cli.scored --key n")
            assert "exists" in call(f"export {source} --create-view cli.scored --key n", 2).err
            call(f"export {source} --create-view cli.scored --key n --replace")
            right = (
                "SELECT count(*) FROM cli.scored JOIN cli.t ON n = case_id AND predicted = class"
            )
            assert server.exec_driver_sql(right).scalar() == 40
        finally:
            server.exec_driver_sql("DROP SCHEMA cli CASCADE")


def test_files_take_their_format_from_the_suffix(call):
    call("export shop.db --out m.json")
    call("export shop.db --out m.pmml")
    call("report shop.db --out m.html")
    assert from_json(Path("m.json").read_text()).cases == ROWS
    assert "<RuleSetModel" in Path("m.pmml").read_text()
    assert "</html>" in Path("m.html").read_text()
    assert call("export shop.db --format json --json").out == Path("m.json").read_text()


def test_a_failed_write_leaves_the_old_file(call, shop, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("m.sql").write_text("old")
    before = set(shop.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left on device ('m.sql')" in call("export shop.db --out m.sql", 1).err
    assert (Path("m.sql").read_text(), set(shop.iterdir())) == ("old", before)


def test_a_view_keeps_the_options_for_its_cells(call):
    def run(script):
        with closing(sqlite3.connect("days.db")) as db, db:
            return db.execute(script).fetchall()

    run("CREATE TABLE old (day, late)")
    days = [(f"2024-{month:02}-{day:02}", month > 6) for month in range(1, 13) for day in (5, 20)]
    run(f"INSERT INTO old VALUES {', '.join(map(repr, days * 5))}")
    run("CREATE TABLE new AS SELECT '02/11/2024' AS day")
    call("fit days.db --table old --target late")
    export = "export days.db --table new --create-view scored --replace"
    call(export)
    with pytest.raises(sqlite3.OperationalError, match="--date-order"):
        run("SELECT * FROM scored")
    for order, late in ("dmy", 1), ("mdy", 0):
        call(f"{export} --date-order {order}")
        call("fit days.db --table old --target late")
        assert run("SELECT predicted FROM scored") == [(late,)]
    assert "not json" in call("export days.db --format json --na x", 2).err
