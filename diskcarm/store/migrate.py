"""Bringing a store to the schema of this release."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from diskcarm.errors import InputError
from diskcarm.sqlite.connect import open_uri, quote, reading_uri, translating_errors

REVISIONS = ("0001", "0002", "0003")
"""Every migration, oldest first. Listed here because Alembic is slow to import."""

VERSION_TABLE = "carm_schema_version"

_alembic_lock = threading.Lock()  # Alembic's `op` and `context` are global


def revision(connection: sa.Connection, path: Path) -> str | None:
    """The schema version of the store; None if the database holds no store."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if found is not None and found not in REVISIONS:
        raise InputError(
            f"{str(path)!r} was written by a newer diskcarm (its schema is {found!r}, and this "
            f"release knows up to {REVISIONS[-1]!r}); upgrade diskcarm, or use another --store"
        )
    return found


def upgrade(connection: sa.Connection, path: Path) -> None:
    """Migrate inside the caller's write transaction, whose lock makes racing jobs take turns."""
    if revision(connection, path) == REVISIONS[-1]:
        return
    from alembic import command, config

    options = config.Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    options.set_main_option("script_location", str(folder()).replace("%", "%%"))
    with _alembic_lock:
        command.upgrade(options, REVISIONS[-1])


@contextmanager
def upgraded_copy(path: Path, wait: float) -> Iterator[sa.Connection]:
    """For a read-only store: a migrated, temporary copy of its `carm_*` tables and views."""
    with (
        reading_uri(path) as uri,
        translating_errors(path),
        closing(open_uri("", wait)) as db,
    ):
        db.execute("ATTACH ? AS old", [uri])
        db.execute("BEGIN")
        ours = db.execute(
            "SELECT type, name, sql FROM old.sqlite_master WHERE name GLOB 'carm_stored_*'"
            " OR name = ? OR type = 'view' AND name GLOB 'carm_*' ORDER BY type = 'index'",
            [VERSION_TABLE],
        )
        for kind, name, sql in ours.fetchall():
            db.execute(sql)
            if kind == "table":
                db.execute(f"INSERT INTO main.{quote(name)} SELECT * FROM old.{quote(name)}")
        db.commit()
        db.execute("DETACH old")
        engine = sa.create_engine("sqlite://", creator=lambda: db, poolclass=sa.NullPool)
        with engine.begin() as connection:
            upgrade(connection, path)
            yield connection


def folder() -> Path:
    """The migrations: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "_migrations"
    return shipped if shipped.is_dir() else package.parent / "migrations"
