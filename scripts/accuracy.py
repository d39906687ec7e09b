"""Accuracy against number of rules: our three algorithms beside four outside learners.

    python scripts/accuracy.py --data DATA --chart docs/accuracy.png --page docs/algorithms.md
    python scripts/accuracy.py --data DATA --sets adult iris --learners CBA tree --per-set

Large sets hold out every fifth row from the first. Small sets are split ten-fold, alike for every
learner. A tree's rules are its leaves, and those of FIGS its splits. Needs the extra `measure`.
"""

import argparse
import json
import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
from datasets import TARGET, Dataset
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import diskcarm

SIZES = {"large": (10, 25, 50, 100), "small": (25,)}
TITLES = {"large": "large sets, every fifth row held out", "small": "small sets, ten-fold"}
FIGURES = {"accuracy": "accuracy", "balanced": "balanced accuracy"}
UNLIMITED = 0
COLOURS = {
    "scorecard": "#0072b2",
    "CBA": "#d55e00",
    "CMAR": "#009e73",
    "tree": "#666666",
    "FIGS": "#cc79a7",
    "RuleFit": "#e69f00",
    "boosting": "#000000",
}

Score = dict[str, float]
Results = dict[tuple[str, int], dict[str, Score | None]]
"""By learner and size, then by set. None is a set that the learner skipped."""


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    train: pa.Table
    test: pa.Table
    size: int
    class_weight: str | None


def ours(algorithm: str, trial: Trial) -> Score:
    model = diskcarm.fit(
        trial.train,
        target=TARGET,
        algorithm=algorithm,
        max_rules=trial.size or None,
        class_weight=trial.class_weight,
        threads=1,
        **trial.dataset.roles(trial.train),
    )
    tested = diskcarm.evaluate(trial.test, name=model, threads=1)
    rules = len(model.classifier.rules) - 1
    return {"accuracy": tested.accuracy, "balanced": tested.balanced_accuracy, "rules": rules}


def outside(make: Callable[[Trial], Any], trial: Trial) -> Score:
    """Categories become one column each, and a missing number the training median."""
    both = pa.concat_tables([trial.train, trial.test]).to_pandas()
    labels, cut = pd.factorize(both.pop(TARGET), sort=True)[0], len(trial.train)
    both = both.fillna(both[:cut].median(numeric_only=True).fillna(0))
    cells = pd.get_dummies(both).to_numpy(float)
    model = make(trial).fit(cells[:cut], labels[:cut])
    outcome = labels[cut:], model.predict(cells[cut:])
    return {
        "accuracy": accuracy_score(*outcome),
        "balanced": balanced_accuracy_score(*outcome),
        "rules": int(model.get_n_leaves()) if hasattr(model, "get_n_leaves") else trial.size,
    }


def tree(trial: Trial) -> Any:
    return DecisionTreeClassifier(
        max_leaf_nodes=trial.size or None, class_weight=trial.class_weight, random_state=0
    )


def boosting(trial: Trial) -> Any:
    # Without a penalty it diverges on classes of a few cases.
    return HistGradientBoostingClassifier(
        l2_regularization=1.0, early_stopping=False, class_weight=trial.class_weight, random_state=0
    )


def figs(trial: Trial) -> Any:
    import imodels

    return imodels.FIGSClassifier(max_rules=trial.size, random_state=0)


def rulefit(trial: Trial) -> Any:
    import imodels

    # Rules only, like the others, with the least penalty that keeps to their number.
    return imodels.RuleFitClassifier(
        max_rules=trial.size, include_linear=False, cv=False, random_state=0
    )


LEARNERS: dict[str, Callable[[Trial], Score]] = {
    "scorecard": partial(ours, "scorecard"),
    "CBA": partial(ours, "cba"),
    "CMAR": partial(ours, "cmar"),
    "tree": partial(outside, tree),
    "FIGS": partial(outside, figs),
    "RuleFit": partial(outside, rulefit),
    "boosting": partial(outside, boosting),
}
SLOW = ("FIGS", "RuleFit")
UNBOUNDED = ("CBA", "CMAR", "tree", "boosting")


def splits(group: str, table: pa.Table) -> Iterator[tuple[pa.Table, pa.Table]]:
    if group == "large":
        yield datasets.every_fifth(table)
        return
    labels = table[TARGET].to_numpy()
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(labels, labels):
        yield table.take(train), table.take(test)


def score(learner: str, trials: list[Trial]) -> Score:
    start = time.process_time()
    scores = [LEARNERS[learner](trial) for trial in trials]
    means = {name: fmean(one[name] for one in scores) for name in scores[0]}
    return means | {"seconds": time.process_time() - start}


def score_within(seconds: int, learner: str, trials: list[Trial]) -> Score | None:
    """Score in a child process, which the system ends after so many CPU seconds."""
    import imodels  # noqa: F401  (once, and not on the child's time)

    def child() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        queue.put(score(learner, trials))

    context = multiprocessing.get_context("fork")
    queue, process = context.SimpleQueue(), context.Process(target=child)
    process.start()
    process.join()
    if process.exitcode == 1:
        raise SystemExit(f"{learner} failed on {trials[0].dataset.name}")
    return None if queue.empty() else queue.get()


def measure(group: str, sets: list[Dataset], options: argparse.Namespace) -> Results:
    results: Results = {}
    for dataset in sets:
        table = dataset.read()
        for learner in options.learners:
            sizes = [*SIZES[group] * (learner != "boosting"), *[UNLIMITED] * (learner in UNBOUNDED)]
            unable = learner == "RuleFit" and len(table[TARGET].unique()) > 2
            sizes = [size for size in sizes if learner not in SLOW or size <= options.slow_rules]
            for size in (size for size in sizes if size in (options.rules or sizes)):
                file = options.cache / f"{learner}-{size}-{options.class_weight}-{dataset.name}"
                if learner in options.redo or not file.exists():
                    parts = splits(group, table)
                    trials = [Trial(dataset, *part, size, options.class_weight) for part in parts]
                    run = partial(score_within, options.seconds) if learner in SLOW else score
                    file.write_text(json.dumps(None if unable else run(learner, trials)))
                found = json.loads(file.read_text())
                results.setdefault((learner, size), {})[dataset.name] = found
                unable |= found is None  # more rules would only take longer
    return results


def means(results: Results, names: list[str], figure: str) -> dict[tuple[str, int], float]:
    """Of the runs that finished all of these sets."""
    return {
        run: fmean(scores[name][figure] for name in names)
        for run, scores in results.items()
        if all(scores[name] for name in names)
    }


def by_size(results: Results, names: list[str], figure: str) -> str:
    found, rules = means(results, names, figure), means(results, names, "rules")
    sizes = sorted({size for _, size in found}, key=lambda size: size or np.inf)

    def cell(run: tuple[str, int]) -> str:
        if run not in found:
            return ""
        count = f" ({rules[run]:,.0f} rules)" if rules[run] and run[1] == UNLIMITED else ""
        return f"{100 * found[run]:.1f}{count}"

    header = [f"{len(names)} sets", *(f"{size} rules" if size else "no limit" for size in sizes)]
    learners = dict.fromkeys(learner for learner, _ in found)
    rows = [[learner, *(cell((learner, size)) for size in sizes)] for learner in learners]
    return datasets.markdown(header, rows)


def by_set(results: Results, names: list[str], figure: str) -> str:
    header = ["set", *(f"{learner} {size or ''}".strip() for learner, size in results)]
    rows = [
        [name, *(f"{100 * s[name][figure]:.1f}" if s[name] else "" for s in results.values())]
        for name in names
    ]
    return datasets.markdown(header, rows)


def panels(results: Results, names: list[str]) -> list[list[str]]:
    """All sets, then those that every learner finished at its least size, if they are fewer."""
    least = {learner: scores for (learner, _), scores in reversed(results.items())}
    shared = [name for name in names if all(scores[name] for scores in least.values())]
    return [names, shared] if 0 < len(shared) < len(names) else [names]


def skips(results: Results) -> Iterator[str]:
    for learner in SLOW:
        first: dict[str, int] = {}
        for (who, size), scores in results.items():
            for name in (name for name in scores if who == learner and not scores[name]):
                first.setdefault(name, size)
        for size in sorted(set(first.values())):
            names = ", ".join(name for name in first if first[name] == size)
            yield f"- {learner} from {size} rules skipped {names}."


def draw(charts: list[tuple[str, Results, list[str]]], figure: str, path: Path) -> None:
    from matplotlib.figure import Figure

    page = Figure(figsize=(4.6 * len(charts), 4.2), layout="constrained")
    handles = {}
    for at, (title, results, names) in enumerate(charts, 1):
        axes = page.add_subplot(1, len(charts), at, xscale="log")
        found, rules = means(results, names, figure), means(results, names, "rules")
        for learner in dict.fromkeys(learner for learner, _ in found):
            runs = sorted((run for run in found if run[0] == learner), key=rules.__getitem__)
            percents = [100 * found[run] for run in runs]
            style = {"color": COLOURS[learner], "linewidth": 1.8}
            if learner == "boosting":
                handles[learner] = axes.axhline(percents[0], linestyle=":", **style)
            else:
                line = "o-" if learner in ("scorecard", "CBA", "CMAR") else "x--"
                [handles[learner]] = axes.plot(
                    [rules[run] for run in runs], percents, line, **style
                )
        axes.set(xlabel="mean number of rules", ylabel=f"mean {FIGURES[figure]}, %")
        axes.set_title(f"{len(names)} {title}", fontsize=10)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.25)
    page.legend(handles.values(), handles, loc="outside lower center", ncols=7, frameon=False)
    page.savefig(path, dpi=90)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    datasets.add_data_option(parser)
    add = parser.add_argument
    add("--sets", nargs="+", default=list(SIZES), help="names of sets, or large, or small")
    add("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    add("--rules", nargs="+", type=int, help="only these of 10, 25, 50, 100 and 0 (no limit)")
    add("--class-weight", choices=["balanced"], help="weigh classes, and score balanced accuracy")
    add("--seconds", type=int, default=60, help="CPU time for FIGS or RuleFit on a set and size")
    add("--slow-rules", type=int, default=25, help="the most rules to ask of FIGS and RuleFit")
    add("--cache", type=Path, default=Path.home() / ".cache" / "diskcarm-accuracy")
    add("--redo", nargs="+", choices=LEARNERS, default=[], help="ignore their cached results")
    add("--per-set", action="store_true", help="also print each set's figures")
    add("--chart", type=Path, help="a PNG file to draw")
    add("--page", type=Path, help="a Markdown file to update between its two marks")
    options = parser.parse_args()
    if options.class_weight:  # neither takes class weights
        options.learners = [learner for learner in options.learners if learner not in SLOW]
    return options


def main() -> None:
    options = parse()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    figure = "balanced" if options.class_weight else "accuracy"
    large, small = datasets.large(options.data), datasets.small(options.data)
    if unknown := set(options.sets) - {*SIZES, *large, *small}:
        raise SystemExit(f"no set named {', '.join(sorted(unknown))} in {options.data}")
    charts, parts = [], []
    for group, known, usual in ("large", large, datasets.TWELVE), ("small", small, small):
        names = [*usual] if group in options.sets else [n for n in known if n in options.sets]
        if not names:
            continue
        results = measure(group, [known[name] for name in names], options)
        parts.append(f"Mean {FIGURES[figure]}, %, on {TITLES[group]}:")
        for some in panels(results, names):
            parts.append(by_size(results, some, figure))
            if some is names or group == "large":
                title = TITLES[group] if some is names else "of them that every learner could take"
                charts.append((title, results, some))
        parts.append("\n".join(skips(results)))
        if options.per_set:
            parts.append(by_set(results, names, figure))
    tables = "\n\n".join(filter(None, parts))
    print(tables)
    if options.page:
        mark = f"<!-- {FIGURES[figure]} -->"
        before, _, after = options.page.read_text().split(mark)
        options.page.write_text(f"{before}{mark}\n{tables}\n\n{mark}{after}")
    if options.chart:
        draw(charts, figure, options.chart)


if __name__ == "__main__":
    main()
