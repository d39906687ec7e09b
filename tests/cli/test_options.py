import re
from pathlib import Path

import click
import pytest

from diskcarm.cli.group import COMMANDS, diskcarm
from diskcarm.options.table import OPTIONS

FIT = "fit shop.db --target returned"


def settings_after(call, line):
    call(line)
    return call("models shop.db --json").json[-1]["settings"]


def test_every_setting_has_a_flag():
    commands = [diskcarm.get_command(click.Context(diskcarm), name) for name in ("fit", "mine")]
    flags = {parameter.name for command in commands for parameter in command.params}
    settings = OPTIONS.keys()
    assert settings - flags == {"block_rows"}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(call, name):
    out = call(f"{name} --help").out
    assert f"\n    diskcarm {name} " in out
    assert "--json" in out and "--quiet" in out


def test_flag_beats_variable_beats_file(call, monkeypatch):
    Path("c.toml").write_text(
        "max_length = 1\nmax-bins = 3\nmin-cover = 1\nmax-candidates = 500\nlimit = 5\n"
        "ignore = ['price', 'payment']\nkeep-infrequent = true\n"
        "[fit]\ntarget = 'returned'\nmax-bins = 4\nclass-weight = {yes = 2}\n[mine]\nmax-bins = 9"
    )
    variables = {"CONFIG": "c.toml", "MAX_LENGTH": 3, "MIN_COVER": 5, "KEEP_INFREQUENT": 0}
    for name, value in (variables | {"MAX_CANDIDATES": 600, "FIT_MAX_CANDIDATES": 700}).items():
        monkeypatch.setenv(f"DISKCARM_{name}", str(value))
    expected = {"max_length": 2, "max_bins": 4, "min_cover": 5, "max_candidates": 700}
    expected |= {"ignore": ["price", "payment"], "keep_infrequent": False}
    expected |= {"class_weight": {"yes": 2}}
    assert (
        settings_after(call, "fit shop.db --algorithm cmar --max-length 2").items()
        >= expected.items()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min-suport = 1", "did you mean 'min-support'"),
        ("[fitt]", "did you mean 'fit'"),
        ("[rules]\ntarget = 'x'", "no option 'target' in diskcarm rules"),
        ("memory = [1, 2]", "one value"),
        ("memory = 512MB", "line 1"),
    ],
)
def test_a_faulty_file_is_refused(call, text, message):
    Path("c.toml").write_text(text)
    assert message in call(f"{FIT} --config c.toml", 2).err


def test_no_variable_says_what_to_drop(call, monkeypatch):
    monkeypatch.setenv("DISKCARM_NAME", "orders")
    assert "--name" in call("drop shop.db", 2).err


def test_lists_of_columns(call, make_db, monkeypatch):
    make_db('a, b, "c, d", e, class', [(1, 1, 1, "x", "p"), (2, 2, 2, "y", "q")] * 5)
    line = "fit test.db --target class --json"
    assert list(call(rf"{line} --ignore a --ignore 'b,c\, d'").json["columns"]) == ["e"]
    monkeypatch.setenv("DISKCARM_COLUMNS", r"a, c\, d")
    assert list(call(line).json["columns"]) == ["a", "c, d"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fitt", "did you mean 'fit'"),
        ("fit shop.db", "--target"),
        ("fit shp.db --target returned", "did you mean 'shop.db'"),
        ("fit orders.csv --target return", "did you mean 'returned'"),
        (f"{FIT} --min-support 5", "ambiguous"),
        (f"{FIT} --config none.toml", "none.toml"),
        ("fit postgresql://ann:secret@127.0.0.1:1/shop --target x", "--store"),
        ("import orders.csv shop.db", "database first"),
        ("import new.db none.csv", "no file"),
        ("import new.db orders.csv --append --replace", "not both"),
        ("rules none.db", "no database file"),
        ("rules shop.db --class yess", "did you mean 'yes'"),
        ("rules shop.db --sort size", "choose from"),
        ("use shop.db --version 7", "no version 7"),
        ("use none.db --version 1", "no database file"),
        ("export shop.db --out shop.db", "overwrite"),
        ("export shop.db --out shop.db-wal", "overwrite"),
        ("export shop.db --format pmml --create-view v", "--format sql"),
        ("export shop.db --dialect postgresql --create-view v", "does not run"),
        ("export shop.db --table order --create-view v", "did you mean 'orders'"),
        ("report shop.db --out none/page.html", "folder"),
    ],
)
def test_a_wrong_call_is_one_line_and_writes_nothing(call, shop, line, message):
    before = {path: path.read_bytes() for path in shop.iterdir()}
    answer = call(line, 2)
    assert message in answer.err
    assert (answer.out, answer.err.count("\n")) == ("", 1)
    assert {path: path.read_bytes() for path in shop.iterdir()} == before


def test_a_setting_for_another_algorithm_is_passed_over(call, monkeypatch):
    monkeypatch.setenv("DISKCARM_SIGNIFICANCE", "1%")
    assert "significance" not in settings_after(call, FIT)
    assert settings_after(call, f"{FIT} --algorithm cmar")["significance"] == 0.01
    call("evaluate shop.db --name orders")
    assert "does nothing for cba" in call(f"{FIT} --significance 1%", 2).err


def test_the_first_screen_of_help_is_for_a_newcomer(call):
    screen = "\n".join(call("fit --help").out.splitlines()[:20])
    flags = re.findall(r"^  (--[\w-]+)", screen, re.MULTILINE)
    assert flags == ["--target", "--table", "--ignore", "--algorithm", "--max-rules", "--holdout"]


@pytest.mark.parametrize(
    "flags",
    [
        "--max-rules 4 --min-confidence 50%",
        "--max-rules 4",
        "--min-lift 1.1 --min-confidence 50%",
        "--preset paper --max-bins 16 --support-of class",
        "--algorithm scorecard --max-bins 16 --max-rules 3",
        "--cuts-from orders",
    ],
)
def test_the_next_step_evaluates_the_same_settings(call, flags):
    out = call(f"{FIT} --max-length 1 {flags}").out
    [line] = re.findall(r"diskcarm evaluate (.*)", out)
    fitted = call("models shop.db --json").json[-1]["settings"]
    assert settings_after(call, f"fit {line}") == fitted
    assert ("--cuts-from" in line) == ("--cuts-from" in flags)
