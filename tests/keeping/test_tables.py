"""We replace only what we made and nobody has changed since."""

from pathlib import Path

import pytest

from tests.keeping.conftest import HEADER, ROWS, as_released, sql, write

FIT = "fit", "t.csv", "--target", "sold", "--ignore", "id"
PREDICT = "predict", "t.db", "--into", "p"
CHANGES = [
    "INSERT INTO {0} (rowid) VALUES (999)",
    "UPDATE {0} SET {1} = 'mended' WHERE rowid = 3",
    "DELETE FROM {0} WHERE rowid = 3",
    "DELETE FROM {0}",
    "ALTER TABLE {0} ADD COLUMN note",
    "ALTER TABLE {0} RENAME COLUMN {1} TO mine",
]


def refused(run, *arguments):
    tables = [name for (name,) in sql("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def state():
        rows = [sql(f"SELECT * FROM {name}") for name in tables if name != "carm_stored_runs"]
        return rows, sql("SELECT sql FROM sqlite_master")

    before = state()
    complaint = run(*arguments, status=2)
    assert state() == before
    return complaint


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_table_is_not_replaced(run, change):
    run(*PREDICT)
    sql(change.format("p", "predicted"))
    assert "has been changed" in refused(run, *PREDICT)
    run(*PREDICT, "--replace")
    run(*PREDICT)
    sql(change.format("t", "colour"))
    assert "has been changed" in refused(run, *FIT)


def test_an_index_a_view_or_a_vacuum_is_no_change(run):
    for statement in "CREATE INDEX i ON t (size)", "CREATE VIEW v AS SELECT * FROM t", "VACUUM":
        sql(statement)
    write("t.csv", ROWS[:100])
    run(*FIT)
    assert sql("SELECT count(*) FROM v") == sql("SELECT count(*) FROM t INDEXED BY i") == [(100,)]


@pytest.mark.parametrize("how", ["--replace", "--append"])
def test_an_import_makes_the_table_the_user_s(run, how):
    run("import", "t.db", write("other.csv", ROWS[:50]), "--table", "t", how)
    assert "not ours" in refused(run, "mine", *FIT[1:])


def test_another_file_of_the_same_name_needs_the_same_columns(run):
    fewer = [row[:2] + row[3:] for row in ROWS], ("id", "size", "sold")
    assert "holds 't.csv'" in refused(run, "fit", write("b/t.csv", *fewer), *FIT[2:])
    run("fit", write("b/t.csv", ROWS[:90]), *FIT[2:])
    run("fit", write("b/t.csv", *fewer), *FIT[2:])
    assert sql("SELECT * FROM t") == fewer[0]


def test_an_import_by_the_first_release_is_replaced_only_if_nothing_is_lost(run):
    as_released("t", "import")
    sql("INSERT INTO t SELECT * FROM t LIMIT 1")
    assert "earlier release" in refused(run, *FIT)
    write("t.csv", ROWS + ROWS[:5])
    run(*FIT)
    assert sql("SELECT count(*) FROM t") == [(125,)]


def test_predictions_by_the_first_release_are_set_aside_if_they_differ(run):
    def kept():
        return sql("SELECT name FROM sqlite_master WHERE name GLOB 'carm_kept_*'")

    run(*PREDICT)
    as_released("p", "predict")
    assert "earlier release" in refused(run, *PREDICT, "--new")
    run(*PREDICT)
    assert not kept()
    as_released("p", "predict")
    sql("UPDATE p SET predicted = 'mended' WHERE case_id = 3")
    run(*PREDICT)
    assert sql(f"SELECT predicted FROM {kept()[0][0]} WHERE case_id = 3") == [("mended",)]
    as_released("p", "predict")
    sql("ALTER TABLE p ADD COLUMN note")
    assert "has been changed" in refused(run, *PREDICT)


DEFINED = """CREATE TABLE d (
    id INTEGER PRIMARY KEY, size REAL NOT NULL CHECK (size > 0), colour TEXT COLLATE NOCASE,
    sold TEXT UNIQUE ON CONFLICT REPLACE, scratch_table DEFAULT 'top'
)"""
REPLACE = "import", "t.db", "d.csv", "--replace"


def test_replacing_keeps_the_definition_and_fires_no_trigger(run):
    sql(DEFINED)
    sql("INSERT INTO d (size) VALUES (1)")
    sql("CREATE TRIGGER sweeping AFTER DELETE ON d BEGIN DELETE FROM t; END")
    before = set(sql("SELECT sql FROM sqlite_master"))
    write("d.csv", [(7, 2, "1.10", "a")])
    run(*REPLACE)
    assert sql("SELECT * FROM d") == [(7, 2.0, "1.10", "a", "top")]
    assert set(sql("SELECT sql FROM sqlite_master")) == before
    assert sql("SELECT * FROM t") == ROWS


@pytest.mark.parametrize(
    ("rows", "header", "complaint"),
    [
        ([(1, 2, "x", "a"), (1, 2, "y", "b")], HEADER, "UNIQUE constraint failed: d.id"),
        ([(1, 2, "x", "a"), (2, 2, "y", "a")], HEADER, "UNIQUE constraint failed: d.sold"),
        ([(1, 2, "x", "a"), (2, 2, "X", "b")], HEADER, "UNIQUE constraint failed: d.colour"),
        ([(1, 2, "x", "a"), (2, None, "y", "b")], HEADER, "NOT NULL"),
        ([(1, -2, "x", "a")], HEADER, "CHECK"),
        ([("007", 2, "x", "a")], HEADER, "would change '007'"),
        ([(1, "x")], ("size", "extra"), "no column 'extra'"),
        ([(2, 2, "x", "a")], HEADER, "refer to rows that 'd' lacks"),
    ],
)
def test_a_file_that_does_not_fit_stops_the_import(run, rows, header, complaint):
    sql(DEFINED)
    sql("CREATE UNIQUE INDEX colours ON d (colour)")
    sql("INSERT INTO d (id, size) VALUES (1, 1)")
    sql("CREATE TABLE child (d REFERENCES d)")
    sql("INSERT INTO child VALUES (1)")
    write("d.csv", rows, header)
    assert complaint in refused(run, *REPLACE)


def test_only_types_that_someone_chose_outlast_a_replacement(run):
    write("d.csv", [("x",), ("y",)], ["code"])
    run(*REPLACE)
    write("d.csv", [("1.10",)], ["code"])
    run(*REPLACE)
    assert sql("SELECT * FROM d") == [(1.1,)]
    sql("DROP TABLE d")
    sql("CREATE TABLE d (code VARCHAR(9))")
    run(*REPLACE)
    assert sql("SELECT * FROM d") == [("1.10",)]
    write("d.csv")
    run(*REPLACE)
    assert sql("SELECT * FROM d") == ROWS


@pytest.mark.parametrize("place", ["file", "variable"])
def test_a_shared_setting_destroys_nothing(run, monkeypatch, place):
    shared = {"table": "t", "replace": "true", "keep": "1", "out": "notes.txt"}
    if place == "file":
        Path("c.toml").write_text("".join(f'{key} = "{value}"\n' for key, value in shared.items()))
        shared = {"config": "c.toml"}
    for key, value in shared.items():
        monkeypatch.setenv(f"DISKCARM_{key.upper()}", value)
    run("import", "t.db", write("customers.csv", ROWS[:3]), "--replace")
    assert "already exists" in refused(run, "import", "t.db", "t.csv")
    run("fit", "t.db", *FIT[2:])
    run("export", "t.db")
    assert sql("SELECT * FROM t") == ROWS
    assert sql("SELECT count(*) FROM carm_models") == [(2,)]
    assert not Path("notes.txt").exists()
    monkeypatch.setenv("DISKCARM_IMPORT_TABLE", "t")
    run("import", "t.db", "customers.csv", "--replace")
    assert sql("SELECT * FROM t") == ROWS[:3]
