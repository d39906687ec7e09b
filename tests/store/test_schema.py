import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from diskcarm.errors import InputError
from diskcarm.sqlite import connect as database
from diskcarm.store import migrate, schema
from diskcarm.store.runs import Run
from tests.store.dump import DUMPS
from tests.store.models import make_evaluation, make_model, query


def definitions(path):
    rows = query(path, "SELECT type, name, sql FROM sqlite_master")
    return {(kind, name): (sql or "").replace(",", " , ").split() for kind, name, sql in rows}


def test_the_migrations_make_exactly_the_declared_tables(store, tmp_path):
    store.finish_run(Run("fit"))
    with database.connect(tmp_path / "declared.db", "rwc") as connection, connection.begin():
        schema.metadata.create_all(connection)
    migrated = {
        (kind, name): sql
        for (kind, name), sql in definitions(store.path).items()
        if kind != "view" and migrate.VERSION_TABLE not in name
    }
    assert migrated == definitions(tmp_path / "declared.db")


def test_every_migration_is_listed():
    found = [script.revision for script in ScriptDirectory(str(migrate.folder())).walk_revisions()]
    assert tuple(reversed(found)) == migrate.REVISIONS


@pytest.mark.parametrize("revision", migrate.REVISIONS)
def test_a_store_of_each_schema_opens(store, tmp_path, revision):
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript((DUMPS / f"{revision}.sql").read_text(encoding="utf-8"))
    model, expected = store.load(), make_model("scorecard")
    assert list(map(str, model.describe(model.classifier.rules))) == list(
        map(str, expected.describe(expected.classifier.rules))
    )
    assert (model.classifier.points.dense() == expected.classifier.points.dense()).all()
    assert store.latest_evaluation().confusion == make_evaluation().confusion
    assert store.save(expected).version == 2
    migrated = definitions(store.path)
    store.path = tmp_path / "new.db"
    store.save(expected)
    assert migrated == definitions(store.path)


def test_a_newer_store_is_refused_untouched(store):
    store.save(make_model())
    query(store.path, "UPDATE carm_schema_version SET version_num = '9999'")
    before = store.path.read_bytes()
    for action in (
        store.load,
        store.models,
        store.check_writable,
        lambda: store.save(make_model()),
        lambda: store.drop("shop"),
        lambda: store.start_run(Run("fit")),
    ):
        with pytest.raises(InputError, match="newer diskcarm"):
            action()
    assert store.path.read_bytes() == before


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_the_user_s_database_stays_as_it_was(store, make_db, journal):
    make_db("version_num", [("theirs",)], table="alembic_version")
    query(store.path, f"PRAGMA journal_mode = {journal}")
    query(store.path, "PRAGMA user_version = 7")
    store.save(make_model())
    assert query(store.path, "SELECT * FROM pragma_journal_mode, pragma_user_version") == [
        (journal, 7)
    ]
    assert query(store.path, "SELECT * FROM alembic_version") == [("theirs",)]
    others = query(store.path, "SELECT name FROM sqlite_master WHERE tbl_name NOT GLOB 'carm_*'")
    assert others == [("alembic_version",)]


def test_the_schema_page_names_every_view_and_column(store):
    store.finish_run(Run("fit"))
    page = (Path(__file__).parents[2] / "docs" / "schema.md").read_text(encoding="utf-8")
    names = query(
        store.path,
        "SELECT v.name, c.name "
        "FROM sqlite_master v, pragma_table_info(v.name) c WHERE v.type = 'view'",
    )
    assert [name for pair in names for name in pair if f"`{name}`" not in page] == []


def test_reading_imports_nothing_heavy(store):
    store.save(make_model())
    script = (
        "import sys; from diskcarm.store.store import Store; store = Store(sys.argv[1]);"
        "store.load(); store.models(); print({'alembic', 'numba', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, store.path]).strip() == b"set()"
