"""Measure speed and memory, and print the tables of docs/performance.md.

Run it alone on the machine. It needs `pip install -e ".[test]" pyfim`, and for pyARC
`pip install --no-deps pyarc`. The tables take some 8 GB in the work folder, and are built once.
"""

import argparse
from pathlib import Path

import datasets
from bench import against_peers, against_scan, stopwatch
from bench.tables import Tables

PARTS = {
    "peers": against_peers.compare,
    "tall": against_scan.tall,
    "shapes": against_scan.shapes,
    "small": against_scan.small,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder on real disk for the tables")
    parser.add_argument("--only", choices=PARTS, action="append", help="run just these parts")
    parser.add_argument("--repeat", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--limit", type=float, default=60, help="seconds before pyARC is stopped")
    datasets.add_data_option(parser)
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    tables = Tables(arguments.data, arguments.work)
    for algorithm in "cba", "cmar", "scorecard":  # so that no later run has to compile
        stopwatch.fit(tables.database("adult"), "--algorithm", algorithm)
    for part in arguments.only or PARTS:
        for table in PARTS[part](tables, arguments.repeat, arguments.limit):
            print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
