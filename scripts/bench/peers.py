"""Other programs on a CSV file whose class is last. Each prints its times and results as JSON.

    python peers.py fpgrowth|eclat|apriori|pyarc FILE MAX_LENGTH [RULES_FILE]
    python peers.py pandas FILE DATABASE

The miners find the rules of at least 1% of the rows and 50% confidence.
"""

import csv
import json
import sys
import time
from pathlib import Path


class _Items(dict[str, str]):
    """One shared string for each value of a column."""

    def __init__(self, column: str) -> None:
        self.column = column

    def __missing__(self, value: str) -> str:
        return self.setdefault(value, f"{self.column} = {value}")


def pyfim(algorithm: str, file: str, length: str, rules_file: str | None = None) -> dict:
    import fim

    with Path(file).open(newline="") as lines:
        reader = csv.reader(lines)
        columns = list(map(_Items, next(reader)))
        rows = [tuple(map(_Items.__getitem__, columns, row)) for row in reader]
    appear = {None: "a"} | dict.fromkeys(columns[-1].values(), "c")
    sizes = {"zmin": 2, "zmax": int(length) + 1}
    start = time.perf_counter()
    rules = getattr(fim, algorithm)(
        rows, target="r", supp=1, conf=50, mode="o", report="ab", appear=appear, **sizes
    )
    seconds = time.perf_counter() - start
    if rules_file:
        Path(rules_file).write_text(json.dumps(rules))
    return {"mine": seconds, "rules": len(rules)}


def pyarc(file: str, length: str) -> dict:
    import pandas
    from pyarc import TransactionDB
    from pyarc.algorithms import M1Algorithm, generateCARs

    cases = TransactionDB.from_DataFrame(pandas.read_csv(file), unique_transactions=True)
    rules = generateCARs(cases, support=1, confidence=50, maxlen=int(length) + 1)
    M1Algorithm(rules, cases).build()
    return {"rules": len(rules) - 1}  # less its rule of no conditions


def pandas_import(file: str, database: str) -> dict:
    import sqlite3

    import pandas

    db = sqlite3.connect(database)
    rows = pandas.read_csv(file).to_sql("cases", db, index=False, if_exists="replace")
    db.close()
    return {"rows": rows}


if __name__ == "__main__":
    peer, *arguments = sys.argv[1:]
    run = {"pyarc": pyarc, "pandas": pandas_import}.get(peer)
    print(json.dumps(run(*arguments) if run else pyfim(peer, *arguments)))
