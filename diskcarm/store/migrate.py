"""Bringing a store to the schema of this release."""

import threading
from pathlib import Path

import sqlalchemy as sa

from diskcarm.errors import InputError

REVISIONS = ("0001",)
"""Every migration, oldest first. Listed here because Alembic is slow to import."""

VERSION_TABLE = "carm_schema_version"

_alembic_lock = threading.Lock()  # its `op` and `context` are global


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


def folder() -> Path:
    """The migrations: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "_migrations"
    return shipped if shipped.is_dir() else package.parent / "migrations"
