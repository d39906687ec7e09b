"""One table, saved in every way, gives one model, and each of its rows one answer."""

import csv
import json
import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import openpyxl
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import diskcarm
from tests.store.models import query

pytestmark = pytest.mark.filterwarnings("ignore::diskcarm.DiskcarmWarning")

START = date(2021, 1, 20)
SPELLINGS = {
    "flag": [lambda n: n >= 50, lambda n: str(n >= 50).upper()],
    "money": [lambda n: f"£{n * 25.5:,.2f}", lambda n: f"({n})" if n < 20 else f"${n * 90:,}"],
    "comma": [
        lambda n: f"{n * 1.125:g}".replace(".", ","),
        lambda n: f"{n * 700:,}".replace(",", " "),
    ],
    "rate": [lambda n: f"{n / 4}%", lambda n: n / 8],
    "day": [
        lambda n: f"{START + timedelta(n):%d/%m/%Y}",
        lambda n: f"{START + timedelta(n):%m/%d/%y} {n % 12 + 1}:30 PM",
        lambda n: f"{START + timedelta(n):%d %b %Y}",
    ],
    "word": [lambda n: [" Aa", "AA ", "b", " b "][n // 25], lambda n: ["NA", "EU"][n // 50]],
    "code": [lambda n: f"{n // 20:03}", lambda n: ["1", "2", "3", "more"][n // 25]],
}
GAPS = [None, "?", "-999"]


def make_table(seed, rows=240):
    """Each column spells a number from 0 to 99 in some way, and the class depends on them all."""
    rng = random.Random(seed)
    spell = {name: ways[seed % len(ways)] for name, ways in SPELLINGS.items()}
    table = []
    for number in range(rows):
        draws = {name: rng.randrange(100) for name in spell}
        row = {name: spell[name](draw) for name, draw in draws.items()}
        for name in "money", "day", "word":
            row[name] = rng.choice(GAPS) if rng.random() < 0.06 else row[name]
        row["money"] = "call us" if number % 20 == 0 else row["money"]
        decisive = list(spell)[number % len(spell)]
        is_high = draws[decisive] >= 50
        row["by"] = decisive
        table.append(row | {"y": ["low ", " high"][is_high]})
    return table


def save_everywhere(table, folder):
    names, rows = list(table[0]), [list(row.values()) for row in table]
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows([names, *rows])
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, table)))
    pq.write_table(pa.Table.from_pylist(table), folder / "t.parquet")
    book = openpyxl.Workbook()
    for row in names, *rows:
        book.active.append(row)
    book.save(folder / "t.xlsx")
    with closing(sqlite3.connect(folder / "t.db")) as db, db:
        db.execute(f"CREATE TABLE t ({', '.join(f'[{name}]' for name in names)})")
        db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", rows)
    files = {suffix: folder / f"t.{suffix}" for suffix in ("csv", "jsonl", "parquet", "xlsx", "db")}
    return files | {"frame": pandas.DataFrame(table), "dicts": table}


@pytest.mark.parametrize(("seed", "algorithm"), [(0, "cba"), (1, "cmar"), (2, "cba")])
def test_fitted_on_each_source_and_scored_on_each(tmp_path, seed, algorithm):
    table = make_table(seed)
    sources = save_everywhere(table, tmp_path)
    # Any cut will do, as long as every column is in use.
    options = {"algorithm": algorithm, "na": -999, "max_length": 2, "min_support": "3%"}
    steady = diskcarm.fit(table, target="y", algorithm="scorecard", max_rules=40, na=-999)
    expected = rules = None
    for name, source in sources.items():
        store = tmp_path / f"{name}.models.db"
        diskcarm.fit(source, target="y", store=store, cuts_from=steady, **options)
        model = diskcarm.load(store)
        rules = rules or [(str(rule), rule.cases, rule.correct) for rule in model.rules]
        assert [(str(rule), rule.cases, rule.correct) for rule in model.rules] == rules, name
        expected = expected or [model.predict(row) for row in table]
        assert [model.predict(row) for row in table] == expected, name
        assert [row[1] for row in query(sources["db"], model.to_sql(table="t"))] == expected, name
        for other, rows in sources.items():
            assert model.predict(rows).tolist() == expected, (name, other)
    for other, rows in sources.items():
        assert model.evaluate(rows).folds[0].correct == len(table) - model.training_errors, other
    assert len(model.inputs) >= 7
    assert model.classes == ("high", "low")
    assert model.training_errors < len(table) / 3


@pytest.mark.parametrize("seed", range(3))
def test_every_source_shows_the_same_kinds_and_formats(tmp_path, seed):
    kinds = {"money": "number", "comma": "number", "rate": "number", "flag": "number"}
    kinds |= {"day": "date", "word": "text", "code": "text", "by": "text"}
    for name, source in save_everywhere(make_table(seed), tmp_path).items():
        model = diskcarm.mine(source, target="y", na=-999, max_length=1, store=tmp_path / name)
        assert {column.name: column.kind for column in model.columns} == kinds, name
        money, day = model.column["money"].format, model.column["day"].format
        assert (money.units, money.missing) == (("£$"[seed % 2],), ("-999", "call us")), name
        assert day.date_order == ["dmy", "mdy", None][seed], name


def test_adult_gives_the_same_answers_through_pandas(data, tmp_path):
    path = data / "wild" / "adult.data"
    model = diskcarm.fit(path, target="c15", store=tmp_path / "s.db")
    frame = pandas.read_csv(path, names=[f"c{n}" for n in range(1, 16)])
    assert model.predict(frame).tolist() == model.predict(path).tolist()
    assert model.evaluate(frame).accuracy == model.evaluate(path).accuracy > 0.85


@pytest.mark.parametrize("na", [(), "inf"])
def test_infinity_is_the_same_stored_and_written_out(tmp_path, na):
    ratios = [float("-inf"), *range(2_000), *[float("inf")] * 200]
    frame = pandas.DataFrame({"ratio": ratios, "y": [["a", "b"][it > 1_500] for it in ratios]})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        frame.astype(str).to_sql("t", db, index=False)
    for source in frame, path:
        model = diskcarm.fit(source, target="y", na=na, store=tmp_path / "s.db")
        assert model.column["ratio"].profile.missing == (200 if na else 0)
        expected = model.predict(frame).tolist()
        assert model.predict(path).tolist() == expected
        assert [row[1] for row in query(tmp_path / "t.db", model.to_sql(table="t"))] == expected
        assert model.predict({"ratio": "Infinity"}) == expected[-1]


def test_inf_with_no_other_number_is_a_word():
    model = diskcarm.fit({"side": ["inf"] * 98 + ["sup"] * 2, "y": ["a", "b"] * 50}, target="y")
    assert model.column["side"].kind == "text"
