"""Time and memory as a table grows, beside the fastest peer, and one run on a file larger than RAM.

It needs what scripts/benchmark.py needs, and matplotlib. The largest table is deleted afterwards.
"""

import argparse
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import datasets
from bench import stopwatch
from bench.against_peers import PEERS, same_work
from bench.tables import Tables

PEER_ROWS = 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000
OUR_ROWS = 100_000, 1_000_000, 5_000_000, 20_000_000
DISK_PER_ROW = 200
"""Bytes for an adult row, its scratch and its prediction, with room to spare."""

Points = list[tuple[int, stopwatch.Timing]]


@contextmanager
def largest_scratch() -> Iterator[list[int]]:
    """Watch the size of scratch. It has no name, so look among the open files (Linux only)."""
    largest, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(1):
            for link in Path("/proc").glob("[0-9]*/fd/*"):
                with suppress(OSError):
                    if ".diskcarm-scratch-" in str(link.readlink()):
                        largest[0] = max(largest[0], link.stat().st_size)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield largest
    finally:
        done.set()
        watcher.join()


def beyond_ram(tables: Tables, rows: int) -> stopwatch.Timing:
    if shutil.disk_usage(tables.folder).free < rows * DISK_PER_ROW:
        raise SystemExit(f"{rows:,} rows need {rows * DISK_PER_ROW / 1e9:.0f} GB of free disk")
    database, store = tables.database(f"adult-{rows}"), tables.folder / "store.db"
    try:
        size, lines = database.stat().st_size, []
        os.sync()
        scan = stopwatch.bare_scan(database, 1)
        with largest_scratch() as fit_scratch:
            fit = stopwatch.fit(database)
        with largest_scratch() as predict_scratch:
            predict = stopwatch.diskcarm("predict", database, "--store", store, "--out", os.devnull)
    finally:
        database.unlink()
    for what, run, [scratch] in ("fit", fit, fit_scratch), ("predict", predict, predict_scratch):
        speed = f"{run.seconds / scan:.1f}", f"{rows / run.seconds:,.0f}"
        lines.append([f"`{what}`", run, *speed, f"{scratch / 1e9:.1f} GB, {scratch / size:.0%}"])
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    title = f"{rows:,} rows: {size / 1e9:.1f} GB, with {memory / 1e9:.1f} GB of RAM"
    header = [title, "time, peak", f"bare scans ({scan:.0f} s)", "rows a second", "scratch"]
    print(datasets.markdown(header, lines), end="\n\n", flush=True)
    return fit


def growth(tables: Tables) -> dict[str, Points]:
    ours, pyfim, raw = [], [], []
    for rows in PEER_ROWS:
        database, csv = tables.binned("adult", rows)
        ours.append((rows, stopwatch.fit(database, *same_work(4), repeat=3)))
        pyfim.append((rows, stopwatch.python(PEERS, "fpgrowth", csv, 4)))
    for rows in OUR_ROWS:
        raw.append((rows, stopwatch.fit(tables.database(f"adult-{rows}"))))
    return {
        "diskcarm, default fit of the raw table": raw,
        "diskcarm, the peers' work": ours,
        "pyfim (mining only)": pyfim,
    }


def plot(series: dict[str, Points], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    titles = {"seconds": "Seconds, whole process", "megabytes": "Peak memory, MB"}
    for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for name, points in series.items():
            heights = [getattr(run, measure) for _, run in points]
            axes.loglog([rows for rows, _ in points], heights, marker="o", label=name)
        axes.set(title=title, xlabel="rows")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder on real disk for the tables")
    parser.add_argument("--rows", type=int, default=300_000_000, help="of the largest table")
    parser.add_argument("--plot", type=Path, default=Path(__file__).parents[1] / "docs/scale.png")
    datasets.add_data_option(parser)
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    tables = Tables(arguments.data, arguments.work)
    stopwatch.fit(tables.database("adult"))  # so that no later run has to compile
    largest = beyond_ram(tables, arguments.rows)
    series = growth(tables)
    next(iter(series.values())).append((arguments.rows, largest))
    lines = [[name, f"{rows:,}", run] for name, points in series.items() for rows, run in points]
    print(datasets.markdown(["program", "rows", "time, peak"], lines))
    plot(series, arguments.plot)


if __name__ == "__main__":
    main()
