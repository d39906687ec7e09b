import csv
from pathlib import Path

import pytest

import diskcarm
from tests.prediction.conftest import run, select, shop_rows  # noqa: F401

HEADER = "id", "size", "colour", "sold"
ROWS = list(shop_rows(120))


def write(name, rows=ROWS, header=HEADER):
    Path(name).parent.mkdir(exist_ok=True)
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def sql(statement, *parameters, db="t.db"):
    return select(db, statement, *parameters)


def as_released(table, purpose):
    """Mark a table as release 0.1 did."""
    for (name,) in sql("SELECT name FROM sqlite_master WHERE type='trigger' AND tbl_name=?", table):
        sql(f"DROP TRIGGER `{name}`")
    sql("DELETE FROM carm_made WHERE name = ?", table)
    sql(
        f"CREATE TRIGGER `carm_made_by_{purpose}:{table}` AFTER UPDATE ON `{table}`"
        " WHEN 0 BEGIN SELECT 1; END"
    )


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keeping")
    diskcarm.fit(write(folder / "t.csv"), target="sold", ignore="id", store=folder / "t.db")
    return (folder / "t.db").read_bytes()


@pytest.fixture(autouse=True)
def folder(pristine, tmp_path, monkeypatch):
    """t.csv, and t.db with its table `t`, which has no primary key, and a model `t`."""
    monkeypatch.chdir(tmp_path)
    write("t.csv")
    Path("t.db").write_bytes(pristine)
    return tmp_path
