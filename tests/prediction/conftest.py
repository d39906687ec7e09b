import random
import sqlite3
from contextlib import closing

import pytest

import diskcarm
from diskcarm import cli

COLUMNS = "id INTEGER PRIMARY KEY, size REAL, colour TEXT, sold TEXT"


def shop_rows(count, seed=0, limit=50):
    """Large things that are not red sell, with some noise."""
    rng = random.Random(seed)
    for number in range(count):
        size, colour = rng.randrange(100) + 0.5, rng.choice(["red", "green", "blue"])
        sells = (size > limit and colour != "red") != (rng.random() < 0.05)
        yield 3 * number + 10, size, colour, "yes" if sells else "no"


def select(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, parameters).fetchall()


@pytest.fixture
def shop(make_db):
    """A database with the table `things` and a CBA model of that name."""
    path = make_db(COLUMNS, shop_rows(300), "things")
    diskcarm.fit(path, target="sold")
    return path


@pytest.fixture
def run(capsys):
    """Run a command, check its exit status, and return its output, or else its complaint."""

    def run(*arguments, status=0):
        capsys.readouterr()
        found = cli.run(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    yield run
    cli.output.log.handlers = []
    cli.output.log.setLevel(0)
