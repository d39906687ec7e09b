"""Measure the quality gate and the handling of copies, for docs/scheduling.md and evaluation.md.

python scripts/gate.py nights|copies [DATA_FOLDER]
"""

import sqlite3
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import diskcarm

NIGHTS = 20
GROWING = ["uci/german.csv", "uci/vehicle.csv", "large/adult.csv.gz"]
GROWING += [
    f"business/{name}.csv.gz"
    for name in ("HMDA", "credit_data", "lending_club", "taxi", "wa_churn")
]
COPIED = ["uci/german.csv", "uci/diabetes.csv", "uci/breast-w.csv", "uci/led7.csv"]


def missed(path, **options):
    try:
        diskcarm.fit(path, target="class", no_worse=True, keep=1, **options)
    except diskcarm.GateError as error:
        print("   ", error, file=sys.stderr)
        return True
    return False


def nights(data):
    """A table grows from 70% of its rows to all. Then comes a fit on a column of noise."""
    for name in GROWING:
        rows = pd.read_csv(data / name).sample(frac=1, random_state=1)
        ends = np.linspace(0.7 * len(rows), len(rows), NIGHTS + 1).astype(int)
        rows["noise"] = np.random.default_rng(0).integers(0, 3, len(rows))
        for algorithm in "cba", "cmar", "scorecard":
            with tempfile.TemporaryDirectory() as folder:
                path, misses = Path(folder) / "nights.db", 0
                for start, end in zip([0, *ends], ends, strict=False):
                    with closing(sqlite3.connect(path)) as db:
                        rows[start:end].to_sql("cases", db, index=False, if_exists="append")
                    misses += missed(path, algorithm=algorithm, ignore="noise")
                caught = missed(path, algorithm=algorithm, columns="noise")
            print(f"{name} {algorithm}: {misses} of {NIGHTS} missed; noise caught: {caught}")


def copies(data):
    print("accuracy: as it is, with a third of the rows twice, all twice, all three times")
    for name in COPIED:
        rows = pd.read_csv(data / name)
        tables = [rows], [rows, rows[: len(rows) // 3]], [rows] * 2, [rows] * 3
        results = (diskcarm.evaluate(pd.concat(parts), target="class") for parts in tables)
        print(name, *(f"{result.accuracy:.1%}" for result in results))


if __name__ == "__main__":
    warnings.simplefilter("ignore", diskcarm.DiskcarmWarning)
    sys.stdout.reconfigure(line_buffering=True)
    if sys.argv[1:2] not in (["nights"], ["copies"]):
        sys.exit(__doc__)
    default = Path(__file__).parents[2] / "shared" / "data"
    {"nights": nights, "copies": copies}[sys.argv[1]](Path(*sys.argv[2:3] or [default]))
