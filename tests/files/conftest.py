import itertools
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from diskcarm.options.settings import FileSettings
from diskcarm.sources.files import opening
from diskcarm.writing.imported import import_files


def _query(db, sql):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def query():
    return _query


@pytest.fixture(params=[2**22, 7], ids=["one chunk", "many chunks"])
def chunking(request, monkeypatch):
    monkeypatch.setattr(opening, "CHUNK_CHARACTERS", request.param)


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(tmp_path, write):
    """Import text, bytes or a path into a new database, and return what that holds."""
    numbers = itertools.count()

    def load(content, name="data.csv", **options):
        path = write(content, name) if isinstance(content, str | bytes) else content
        db = tmp_path / f"{next(numbers)}.db"
        (done,) = import_files(db, [path], table="t", reading=FileSettings.of(**options))
        rows = _query(db, "SELECT * FROM t")
        assert done.rows == len(rows)
        names, types = map(list, zip(*done.columns, strict=True))
        columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=False))
        notes = "\n".join(done.notes)
        return SimpleNamespace(
            names=names, types=types, rows=rows, columns=columns, notes=notes, done=done
        )

    return load
