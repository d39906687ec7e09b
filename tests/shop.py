"""The folder in which the docs' examples run: orders.csv, and shop.db with a model `orders`."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

import diskcarm
from scripts.orders import write_csv

ROWS = 3_000
TABLE = """CREATE TABLE orders (
    order_id INTEGER PRIMARY KEY, order_date TEXT, category TEXT, price REAL, discount INTEGER,
    quantity INTEGER, channel TEXT, payment TEXT, customer_age INTEGER, delivery_days INTEGER,
    prior_returns INTEGER, returned TEXT
)"""


def sql(statement, db="shop.db"):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture(scope="session")
def pristine_shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write_csv(folder / "orders.csv", ROWS)
    sql(TABLE, folder / "shop.db")
    diskcarm.import_file(folder / "shop.db", folder / "orders.csv", append=True)
    diskcarm.fit(folder / "shop.db", target="returned")
    return folder


@pytest.fixture
def shop(pristine_shop, tmp_path, monkeypatch):
    """Work in a copy of that folder, free of the developer's own settings."""
    shutil.copytree(pristine_shop, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("DISKCARM_")]:
        monkeypatch.delenv(name)
    return tmp_path
