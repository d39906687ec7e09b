"""Reproduce the CBA and CMAR papers on their 26 sets, and print the tables of docs/papers.md."""

import argparse
import time
from collections.abc import Iterator
from statistics import fmean

import datasets
import numpy as np
from datasets import TARGET, Dataset, markdown

import diskcarm

# Liu, Hsu and Ma (KDD 1998), table 1, with pruning: error %, rules mined before and after pruning,
# and rules kept. Then the error % from Li, Han and Pei (ICDM 2001), table 3.
PUBLISHED = {
    "anneal": (3.6, 65081, 611, 34, 2.7),
    "australian": (13.4, 46564, 4064, 148, 13.9),
    "auto": (27.2, 50236, 3969, 54, 21.9),
    "breast-w": (4.2, 2831, 399, 49, 3.6),
    "cleve": (16.7, 48854, 1634, 78, 17.8),
    "crx": (14.1, 42877, 4717, 142, 15.1),
    "diabetes": (25.3, 3315, 162, 57, 24.2),
    "german": (26.5, 69277, 4561, 172, 25.1),
    "glass": (27.4, 4234, 291, 27, 29.9),
    "heart": (18.5, 52309, 624, 52, 17.8),
    "hepatitis": (15.1, 63134, 2275, 23, 19.5),
    "horse": (18.7, 62745, 7846, 97, 17.4),
    "hypo": (1.7, 37631, 493, 35, 1.6),
    "ionosphere": (8.2, 55701, 10055, 45, 8.5),
    "iris": (7.1, 72, 23, 5, 6.0),
    "labor": (17.0, 5565, 313, 12, 10.3),
    "led7": (27.8, 464, 336, 71, 27.5),
    "lymph": (19.6, 40401, 2965, 36, 16.9),
    "pima": (27.6, 2977, 125, 45, 24.9),
    "sick": (2.7, 71828, 627, 46, 2.5),
    "sonar": (21.7, 57061, 1693, 37, 20.6),
    "tic-tac-toe": (0.0, 7063, 1378, 8, 0.8),
    "vehicle": (31.3, 23446, 5704, 125, 31.2),
    "waveform": (20.6, 9699, 3396, 386, 16.8),
    "wine": (8.4, 38070, 1494, 10, 5.0),
    "zoo": (5.4, 52198, 2049, 7, 2.9),
}
RUNS = {
    "CBA, paper": {"preset": "paper"},
    "CBA + infrequent, paper": {"preset": "paper", "keep_infrequent": True},
    "CBA, default": {},
    "CMAR, paper": {"preset": "paper", "algorithm": "cmar"},
    "CMAR, default": {"algorithm": "cmar"},
}


def error(dataset: Dataset, **options: object) -> float:
    table = dataset.read()
    tested = diskcarm.evaluate(table, target=TARGET, **dataset.roles(table), **options)
    return 100 - 100 * tested.accuracy


def with_mean(rows: list[list], formats: str) -> list[list[object]]:
    mean = ["**mean**", *map(fmean, list(zip(*rows, strict=True))[1:])]
    return [
        [name, *(format(it, f",.{digits}f") for it, digits in zip(row, formats, strict=True))]
        for name, *row in (*rows, mean)
    ]


def errors(sets: dict[str, Dataset]) -> Iterator[str]:
    columns = {"CBA, published": [PUBLISHED[name][0] for name in sets]}
    for title, options in RUNS.items():
        if title == "CMAR, paper":
            columns["CMAR, published"] = [PUBLISHED[name][4] for name in sets]
        start = time.perf_counter()
        columns[title] = [error(dataset, **options) for dataset in sets.values()]
        seconds = time.perf_counter() - start
        yield f"{title}: mean accuracy {100 - fmean(columns[title]):.2f}%, in {seconds:.0f} s"
    rows = [list(row) for row in zip(sets, *columns.values(), strict=True)]
    yield markdown(["error %", *columns], with_mean(rows, "1" * len(columns)))


def rule_counts(sets: dict[str, Dataset]) -> Iterator[str]:
    rows = []
    for name, dataset in sets.items():
        table = dataset.read()
        paper = {"target": TARGET, "preset": "paper", **dataset.roles(table)}
        unpruned = diskcarm.fit(table, prune="none", **paper)
        m1, m2 = (diskcarm.fit(table, builder=builder, **paper) for builder in ("m1", "m2"))
        if not np.array_equal(m1.classifier.rules, m2.classifier.rules):
            raise SystemExit(f"M1 and M2 differ on {name}")
        _, mined, pruned, kept, _ = PUBLISHED[name]
        counts = mined, unpruned.rules_mined, pruned, m2.rules_mined, kept, len(m2.rules) - 1
        times = (1e3 * model.seconds["build"] for model in (m1, m2))
        rows.append([name, *counts, *times, m1.passes["build"], m2.passes["build"]])
    header = ["set", "CARs, published", "ours", "pruned, published", "ours", "kept, published"]
    header += ["ours", "M1 ms", "M2 ms", "M1 passes", "M2 passes"]
    yield markdown(header, with_mean(rows, "0000001112"))


def candidate_limit(sets: dict[str, Dataset]) -> Iterator[str]:
    limits = 1_000, 5_000, 20_000, 40_000, 60_000, 80_000, 200_000
    means = [
        fmean(error(dataset, preset="paper", max_candidates=limit) for dataset in sets.values())
        for limit in limits
    ]
    header = ["candidate limit", *(f"{limit:,}" for limit in limits)]
    yield markdown(header, [["mean error %", *(f"{mean:.2f}" for mean in means)]])


def scale_up(sets: dict[str, Dataset]) -> Iterator[str]:
    table, factors = sets["waveform"].read(), (1, 2, 4, 8, 16, 32)
    # The cuts are fixed: on repeated cases MDL would accept more, and so change the work.
    paper = {"target": TARGET, "preset": "paper", "threads": 1}
    paper["cuts_from"] = diskcarm.fit(table, **paper)
    rows = []
    for factor in factors:
        cases = table.take(np.tile(np.arange(len(table)), factor))
        runs = [diskcarm.fit(cases, **paper).seconds for _ in range(5)]
        times = [min(run[stage] for run in runs) for stage in ("mine", "build")]
        times.append(min(sum(run.values()) for run in runs))
        rows.append([f"{len(cases):,}", *(f"{1e3 * seconds:.1f}" for seconds in times)])
    yield markdown(["cases of waveform", "CBA-RG ms", "M2 ms", "all stages ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    sets = datasets.small(parser.parse_args().data)
    for algorithm in "cba", "cmar":  # so that no timed run has to compile
        error(sets["waveform"], algorithm=algorithm, folds=2)
    for part in errors, rule_counts, candidate_limit, scale_up:
        for text in part(sets):
            print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
