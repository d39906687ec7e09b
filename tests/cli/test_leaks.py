"""Passwords, odd paths, and warnings."""

import logging
import shlex
import sys
import warnings
from pathlib import Path

import pytest

import diskcarm
from diskcarm.passwords import scrubbed, scrubbed_sql
from diskcarm.progress import log

MISTYPED = [
    " postgresql://ann:{}@db.invalid/shop",
    "'postgresql://ann:{}@db.invalid/shop'",
    '"postgresql://ann:{}@db.invalid:5432/shop"',
    "jdbc:postgresql://ann:{}@db.invalid/shop",
    "jdbc:postgresql://db.invalid/shop?user=ann&password={}&ssl=true",
    "jdbc:sqlserver://db.invalid;user=ann;password={};encrypt=true",
    "jdbc:oracle:thin:ann/{}@db.invalid",
    "postgresql:/ann:{}@db.invalid/shop",
    "postgresql//ann:{}@db.invalid/shop",
    "postgresql:ann:{}@db.invalid/shop",
    "ann:{}@db.invalid/shop",
    "URL=postgresql://ann:{}@db.invalid/shop",
    "host=db.invalid user=ann password={}",
    "host=db.invalid password = '{} two' user=ann",
    "Driver={{x}};PWD={{{};two}};UID=ann",
    "Server=db.invalid;Password=one {};Database=shop",
    "{{'user': 'ann', 'password': '{}'}}",
]


@pytest.mark.parametrize("form", MISTYPED)
@pytest.mark.parametrize(
    "secret", ["hunter2", "hunter@2hunter", "hunter/2:hunter", "hunter#?%hunter"]
)
def test_no_spelling_shows_a_password(form, secret):
    typed = form.format(secret)
    for shown in typed, repr(typed), repr(str(Path(typed))):
        message = scrubbed(f"no file {shown}; check the path")
        assert "hunter" not in message
        assert "two" not in message
        assert message.endswith("check the path")


@pytest.mark.parametrize(
    "text",
    [
        "write it as postgresql://user:password@host:port/name, with any @ in the password as %40",
        "cannot connect to 'postgresql://db:5432/shop': password authentication failed",
        "the model needs 'password': no column 'password' in table 'ann@work'",
        "no file 'token=eth/12:30.csv'",
        "postgresql://ann@db/shop",
    ],
)
def test_other_text_is_left_alone(text):
    assert scrubbed(text) == text


def test_a_query_loses_only_the_passwords_in_its_strings():
    query = "SELECT * FROM dblink('host=db password={}', 'q') WHERE password = 1"
    assert scrubbed_sql(query.format("hunter2")) == query.format("***")


@pytest.mark.parametrize(
    "line",
    [
        "fit {} --target returned",
        "fit shop.db {} --target returned",
        "fit shop.db --target returned --store {}",
        "fit shop.db --target returned --name {}",
        "fit orders.csv --target returned --table {}",
        "fit shop.db --target {}",
        "rules {}",
        "rules shop.db {}",
        "use shop.db --version {}",
        "{}",
    ],
)
@pytest.mark.parametrize("form", [MISTYPED[0], MISTYPED[12]])
def test_a_mistyped_call_keeps_no_password(call, line, form):
    before = set(Path().iterdir())
    answer = call(line.format(shlex.quote(form.format("hunter2"))), 2)
    assert "hunter2" not in answer.out + answer.err
    assert set(Path().iterdir()) == before
    assert b"hunter2" not in Path("shop.db").read_bytes()


def test_a_store_keeps_no_password_of_a_query(call):
    query = "SELECT * FROM orders WHERE 'host=db password=hunter2' != ''"
    call(f'fit shop.db --target returned --name q --holdout 20% --max-length 1 --query "{query}"')
    assert b"hunter2" not in Path("shop.db").read_bytes()


def test_nor_does_a_log_a_run_or_a_traceback(call, monkeypatch):
    def fail(*arguments, **options):
        log.info("trying %s", "password=hunter2")
        raise KeyError("postgresql://ann:hunter2@db.invalid/shop")

    monkeypatch.setattr("diskcarm.api.fit.fit_and_test", fail)
    monkeypatch.setenv("DISKCARM_TRACEBACK", "1")
    errors = call("fit shop.db --target returned", 1).err
    assert "Traceback" in errors
    assert "trying password=***" in errors
    assert "hunter2" not in errors
    assert b"ann:***@" in Path("shop.db").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "rules ~nouser/shop.db",
        "fit shop.db --target returned --store ~nouser/m.db",
        "fit shop.db --target returned --scratch ~nouser/tmp",
    ],
)
def test_an_unknown_user_is_a_wrong_path(call, line):
    assert "~nouser/" in call(line, 2).err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_latin_1_names_of_files_stay_apart(call):
    for name in "caf\udce9.csv", "caf\udce8.csv":
        Path(name).write_text("a,y\n" + "x,no\nz,yes\n" * 50)
        call(f"fit {name} --target y --holdout 20% --store m.db --quiet")
    assert [row["model"] for row in diskcarm.models("m.db")] == ["cafè", "café"]
    assert " held out " in call("models m.db").out


GIVEN_AWAY = {"a": ["x", "z"] * 50, "b": ["p", "q", "r", "s"] * 25, "y": ["no", "yes"] * 50}


@pytest.mark.parametrize("run", [diskcarm.fit, diskcarm.mine, diskcarm.evaluate])
def test_a_warning_reaches_the_python_callers_line(run):
    with pytest.warns(diskcarm.DiskcarmWarning, match="given away") as caught:
        run(GIVEN_AWAY, target="y")
    assert [warning.filename for warning in caught] == [__file__]


def test_a_logged_warning_is_one_of_pythons_whatever_the_log_level(caplog):
    with caplog.at_level(logging.ERROR, "diskcarm"), pytest.warns(match="lost 3"):
        log.warning("lost %d", 3)


def test_the_command_shows_each_warning_once(call, monkeypatch):
    def models(*arguments, **options):
        log.warning("first")
        warnings.warn("second", diskcarm.DiskcarmWarning, stacklevel=1)
        return []

    monkeypatch.setattr(diskcarm, "models", models)
    shown = [line.partition(" ")[2] for line in call("models shop.db").err.splitlines()]
    assert shown == ["warning: first", "warning: second"]
    assert call("models shop.db --quiet").err == ""
