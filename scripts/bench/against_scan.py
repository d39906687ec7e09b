"""Default runs on raw tables, against one bare SQLite scan and against each other."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

from datasets import markdown

import diskcarm
from bench import stopwatch
from bench.against_peers import PEERS
from bench.tables import GENERATED, Tables

TALL = "adult-5000000"
SHAPES = ("iris", "mushroom", "connect-4", "census-income-kdd", "kddcup99-10pct", TALL, *GENERATED)


def tall(tables: Tables, repeat: int, limit: float) -> Iterator[str]:
    database, store = tables.database(TALL), tables.folder / "store.db"
    scan = stopwatch.bare_scan(database)
    into = "predict", database, "--store", store, "--into", "scored"
    jobs = {
        f"`fit {options}`".replace(" `", "`"): partial(stopwatch.fit, database, *options.split())
        for options in (
            "--threads 1",
            "--builder m1",
            "--algorithm cmar",
            "--algorithm scorecard",
            "",
        )
    }
    jobs["`predict --into`"] = partial(stopwatch.diskcarm, *into)
    # By turns, so that a slow spell of the machine falls on all alike.
    rounds = [[job() for job in jobs.values()] for _ in range(repeat)]
    runs = dict(zip(jobs, map(stopwatch.median, zip(*rounds, strict=True)), strict=True))
    runs["`fit` on 20M rows"] = stopwatch.fit(tables.database("adult-20000000"), repeat=repeat)
    csv, copy = tables.csv(TALL), tables.folder / "imported.db"
    runs["`import` of the CSV"] = stopwatch.diskcarm("import", copy, csv)
    copy.unlink()
    runs["pandas `read_csv` and `to_sql`"] = stopwatch.python(PEERS, "pandas", csv, copy)
    copy.unlink()
    default = runs["`fit`"].seconds
    rows = [
        [what, run, f"{run.seconds / scan:.1f}", f"{run.seconds / default:.2f}"]
        for what, run in runs.items()
    ]
    header = ["adult repeated to 5M rows", "time, peak", f"bare scans ({scan:.2f} s)", "`fit`s"]
    yield markdown(header, rows)


def shapes(tables: Tables, repeat: int, limit: float) -> Iterator[str]:
    learning, using = [], []
    for name in SHAPES:
        database, store = tables.database(name), tables.folder / "store.db"
        learnt = [
            stopwatch.fit(database, command="mine"),
            stopwatch.fit(database, "--folds", 3, command="evaluate"),
            *(stopwatch.fit(database, "--algorithm", it) for it in ("scorecard", "cmar", "cba")),
        ]
        cases, scan = learnt[-1].result["cases"], stopwatch.bare_scan(database, 1)
        learning.append([name, f"{cases:,}", f"{scan:.2f} s", *learnt[::-1]])
        out = "--out", tables.folder / "output"
        sql = diskcarm.load(store).to_sql()
        sample = f"SELECT count(predicted) FROM (SELECT * FROM ({sql}) LIMIT 100000)"
        per_row = stopwatch.query_seconds(database, sample) / min(cases, 100_000)
        predict = stopwatch.diskcarm("predict", database, "--store", store, *out)
        rules = stopwatch.diskcarm("rules", store)
        report = stopwatch.diskcarm("report", store, *out)
        using.append(
            [name, learnt[-1].result["rules"], predict, f"{per_row * 1e6:.1f} µs", rules, report]
        )
    header = ["table", "rows", "bare scan", "CBA", "CMAR", "scorecard"]
    yield markdown([*header, "`evaluate`, 3 folds", "`mine`"], learning)
    header = ["table", "CBA rules", "`predict` to CSV", "exported SQL, a row"]
    yield markdown([*header, "`rules`", "`report`"], using)


def small(tables: Tables, repeat: int, limit: float) -> Iterator[str]:
    from sklearn.datasets import load_iris

    from diskcarm.sklearn import CBAClassifier, CMARClassifier, ScorecardClassifier

    iris = tables.database("iris")
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        rows = [["`fit` of iris, first run after install", stopwatch.fit(iris)]]
    rows.append(["`fit` of iris", stopwatch.fit(iris, repeat=repeat)])
    rows.append(["`--help`", stopwatch.diskcarm("--help", repeat=repeat)])
    values, labels = load_iris(return_X_y=True)
    for kind in CBAClassifier, CMARClassifier, ScorecardClassifier:
        seconds = _warm(lambda kind=kind: kind().fit(values, labels))
        rows.append([f"`{kind.__name__}().fit` on iris", f"{seconds * 1e3:.1f} ms"])
    for algorithm in "cba", "cmar", "scorecard":
        adult, store = tables.database("adult"), stopwatch.new_store(iris)
        model = diskcarm.fit(adult, target="class", algorithm=algorithm, store=store)
        row = dict.fromkeys(model.inputs, "40")
        seconds = _warm(lambda model=model, row=row: model.predict(row))
        rows.append([f"`model.predict(row)`, {algorithm} of adult", f"{seconds * 1e3:.2f} ms"])
    yield markdown(["small job", "time"], rows)


def _warm(call: Callable[[], object]) -> float:
    runs = []
    for _ in range(21):
        start = time.perf_counter()
        call()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)
