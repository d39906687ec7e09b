"""Dump a small store at the newest schema, for later releases to open."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from diskcarm.store.migrate import REVISIONS
from diskcarm.store.store import Store
from tests.store.models import make_evaluation, make_model

DUMPS = Path(__file__).with_name("stores")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder) / "store.db")
        store.save(make_model("scorecard"), evaluation=make_evaluation(31))
        with closing(sqlite3.connect(store.path)) as db:
            script = "\n".join(db.iterdump()) + "\n"
    (DUMPS / f"{REVISIONS[-1]}.sql").write_text(script, encoding="utf-8")
