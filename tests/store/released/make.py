"""Make the files in this folder. It ran on commit 3fd65f6, which wrote schema 0001 and format 1."""

import random
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import diskcarm

HERE = Path(__file__).resolve().parent
WORDS = [" a", "a", "A", "?", "n/a", "True", 7, "007"]
SHORT = {"max_length": 2, "min_support": "8%"}


def table_rows(rng):
    for number in range(120):
        at, size = rng.randrange(len(WORDS)), rng.randrange(100)
        stray = {0: "$90", 1: "true", 2: "1,5", 3: "\t95"}.get(number)
        day = "28/02/2021" if number == 4 else f"2021-03-{1 + size // 4:02}"
        yield WORDS[at], stray or size, day, [" no", "yes"][at % 2 == 0 and size > 30]


def file_lines(rng):
    yield "word;price;day;member;y"
    for _ in range(120):
        word, price, day = (
            rng.choice([" Aa", "AA", "b ", "?"]),
            rng.randrange(3000),
            rng.randint(1, 28),
        )
        member = rng.random() < 0.5
        y = (word == " Aa" and member) or price > 2400 or day < 4
        spelt = rng.choices([f"{price / 1000:.3f} €".replace(".", ","), "-999"], [9, 1])[0]
        yield f"{word};{spelt};{day:02}/02/2021;{member};{10 + 10 * y}%"


if __name__ == "__main__":
    rng = random.Random(0)
    with TemporaryDirectory() as folder, chdir(folder):
        (HERE / "prices.csv").write_text("\n".join(file_lines(rng)) + "\n", "utf-8")
        with closing(sqlite3.connect("s.db")) as db, db:
            db.execute("CREATE TABLE raw (word, size, day, y)")
            db.executemany("INSERT INTO raw VALUES (?, ?, ?, ?)", table_rows(rng))
        for algorithm in "cba", "cmar", "scorecard":
            options = {"algorithm": algorithm, "name": algorithm} | SHORT
            diskcarm.fit("s.db", table="raw", target="y", **options)
        reading = {"na": "-999", "decimal": ",", "store": "s.db"}
        diskcarm.fit(HERE / "prices.csv", target="y", **reading, **SHORT)
        for name in "cba", "cmar", "scorecard", "prices":
            diskcarm.predict("s.db", name=name, into=f"answers_{name}")
            diskcarm.evaluate(
                "s.db", table="prices" if name == "prices" else "raw", name=name, save=True
            )
        for name in "cba", "prices":
            diskcarm.export_model("s.db", name, out=HERE / f"{name}.json")
        with closing(sqlite3.connect("s.db")) as db, db:
            db.execute("DELETE FROM carm_stored_runs")
            (HERE / "store.sql").write_text("\n".join(db.iterdump()) + "\n", "utf-8")
