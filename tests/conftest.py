import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.postgres import postgres_url  # noqa: F401
from tests.shop import pristine_shop, shop  # noqa: F401

settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture
def make_db(tmp_path):
    """Write rows to a table, by default with untyped columns, and return the file's path."""

    def make(columns, rows, table="cases", file="test.db"):
        path = tmp_path / file
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"CREATE TABLE {table} ({columns})")
            width = len(db.execute(f"PRAGMA table_info({table})").fetchall())
            db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * width)})", rows)
        return path

    return make
