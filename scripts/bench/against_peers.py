"""The same work as other programs: 1% of all rows, 50% confidence, and a limit on length."""

import importlib.util
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from datasets import markdown

import diskcarm
from bench import stopwatch
from bench.tables import Tables

PEERS = Path(__file__).with_name("peers.py")
WORK = (
    ("mushroom", None, 4),
    ("adult", None, 4),
    ("connect-4", None, 3),
    ("adult", 500_000, 4),
    ("distinct", 500_000, 4),
    ("adult", 2_000_000, 4),
    ("distinct", 2_000_000, 4),
)
TIMES_PYFIM = {
    ("mushroom", None): (14, 725),
    ("adult", None): (70, 63),
    ("adult", 500_000): (81, 64),
}
"""How many times as long as pyfim's whole process arulesCBA 1.2.8 (M1) and LUCS-KDD CMAR took, on
this work and on one machine. Neither installs from a Python or conda registry."""


def same_work(length: int) -> list[object]:
    return ["--support-of", "all", "--max-candidates", 0, "--prune", "none", "--max-length", length]


def check_same_rules(store: Path, rules_file: Path) -> int:
    """Rule by rule, with both counts. At 50:50, pyfim lists both classes and CBA the first."""
    theirs: dict[frozenset[str], tuple[str, int, int]] = {}
    for head, body, correct, cases in sorted(json.loads(rules_file.read_text())):
        theirs.setdefault(frozenset(body), (head, correct, cases))
    model = diskcarm.load(store)
    ours = {
        frozenset(map(str, rule.conditions)): (f"class = {rule.label}", rule.correct, rule.cases)
        for rule in model.describe(np.arange(model.rules_mined))
    }
    if ours != theirs:
        raise SystemExit(f"{len(ours.items() ^ theirs.items()):,} rules differ from pyfim's")
    return len(ours)


def compare(tables: Tables, repeat: int, limit: float) -> Iterator[str]:
    with_pyfim, with_builders = [], []
    for name, rows, length in WORK:
        database, csv = tables.binned(name, rows)
        title = f"{name}, {rows:,} rows" if rows else name
        ours = stopwatch.fit(database, *same_work(length), repeat=repeat)
        stopwatch.python(PEERS, "fpgrowth", csv, length, tables.folder / "rules.json")
        rules = check_same_rules(tables.folder / "store.db", tables.folder / "rules.json")
        runs = [  # pyfim gets the best of its three, and we the median of our runs
            stopwatch.python(PEERS, algorithm, csv, length)
            for algorithm in ("fpgrowth", "eclat", "apriori")
        ]
        whole = min(runs, key=lambda run: run.seconds)
        theirs, mining = min(run.result["mine"] for run in runs), ours.result["seconds"]["mine"]
        stage = [f"{mining:.3f} s", f"{theirs:.3f} s", f"{theirs / mining:.1f}x"]
        process = [ours, whole, f"{whole.seconds / ours.seconds:.1f}x"]
        with_pyfim.append([title, f"{rules:,}", *stage, *process])
        if (name, rows) in TIMES_PYFIM:
            cmar = stopwatch.fit(database, *same_work(length), "--algorithm", "cmar", repeat=repeat)
            arules, lucs = (times * whole.seconds for times in TIMES_PYFIM[name, rows])
            derived = f"{arules / ours.seconds:.1f}x", f"{lucs / cmar.seconds:.0f}x"
            pyarc = _against_pyarc(csv, length, ours.seconds, limit)
            with_builders.append([title, ours, pyarc, derived[0], cmar, derived[1]])
    header = ["table", "rules", "our mining", "pyfim's mining", "ratio"]
    yield markdown([*header, "our whole fit", "pyfim reading and mining", "ratio"], with_pyfim)
    header = ["table", "our CBA", "against pyARC", "against arulesCBA (derived)"]
    yield markdown([*header, "our CMAR", "against LUCS-KDD (derived)"], with_builders)


def _against_pyarc(csv: Path, length: int, ours: float, limit: float) -> str:
    if not importlib.util.find_spec("pyarc"):
        return "not installed"
    theirs = stopwatch.python(PEERS, "pyarc", csv, length, limit=limit)
    ratio = f"{theirs.seconds / ours:.0f}x"
    return ratio if theirs.printed else f"over {ratio} (stopped)"
