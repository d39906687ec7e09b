"""A view never serves an old version in silence."""

import pytest

import diskcarm
from tests.keeping.conftest import sql
from tests.keeping.test_tables import refused


def refit(**options):
    """A version that answers otherwise."""
    query = "SELECT size, colour, upper(sold) AS sold FROM t"
    diskcarm.fit("t.db", query=query, target="sold", name="t", **options)


def answers(view, db="t.db"):
    return {predicted for (predicted,) in sql(f"SELECT predicted FROM {view}", db=db)}


def test_a_view_follows_the_current_version_unless_pinned(run, caplog):
    assert "follows" in run("export", "t.db", "--create-view", "v", "--key", "id")
    assert "keeps to" in run("export", "t.db", "--create-view", "pinned", "--version", 1)
    sql("CREATE TRIGGER mine INSTEAD OF DELETE ON v BEGIN SELECT 1; END")
    refit()
    assert (answers("v"), answers("pinned")) == ({"YES", "NO"}, {"yes", "no"})
    assert sql("SELECT case_id FROM v") == sql("SELECT id FROM t")
    run("use", "t.db", "--version", 1)
    with pytest.raises(diskcarm.GateError):
        refit(columns="size", min_accuracy=1, holdout=0.5, key="size")
    assert answers("v") == {"yes", "no"}
    sql("DELETE FROM v")
    assert "view" not in caplog.text
    run("drop", "t.db", "--name", "t")
    assert "view 'v' still scores with version 1" in caplog.text


def test_a_view_that_cannot_follow_is_left_and_reported(run, caplog):
    diskcarm.fit("t.db", target="sold", columns="size")
    sql("CREATE TABLE sizes AS SELECT size FROM t")
    run("export", "t.db", "--create-view", "narrow", "--table", "sizes")
    run("export", "t.db", "--create-view", "v")
    [(text,)] = sql("SELECT sql FROM sqlite_master WHERE name = 'v'")
    sql(text.replace("`v`", "edited") + " WHERE size > 0")
    released = "SELECT source.rowid AS case_id, (SELECT\n'no') AS predicted\nFROM `t` AS source"
    sql(f"CREATE VIEW released AS\n{released}")
    refit()
    assert answers("narrow") | answers("edited") == {"yes", "no"}
    assert "view 'narrow' is out of date: it still scores with version 2" in caplog.text
    assert "view 'edited' is out of date" in caplog.text
    assert "view 'released' does not say which version" in caplog.text


def test_a_view_in_another_file_is_reported_until_it_is_gone(run, caplog):
    run("import", "other.db", "t.csv")
    export = "export", "other.db", "--store", "t.db", "--table", "t", "--create-view", "v"
    run(*export)
    refit()
    assert "view 'v' in 'other.db' is out of date" in caplog.text
    run(*export, "--replace")
    caplog.clear()
    run("use", "t.db", "--version", 2)
    sql("DROP VIEW v", db="other.db")
    run("use", "t.db", "--version", 1)
    assert "view" not in caplog.text


def test_a_view_needs_a_key(run):
    refit()
    assert "has no key" in refused(run, "export", "t.db", "--create-view", "v")
