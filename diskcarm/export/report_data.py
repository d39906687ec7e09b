"""Everything that the report shows, as JSON values of bounded size."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from diskcarm.classifiers.kinds import KINDS
from diskcarm.model import NO_ITEM, Classifier, Column, Condition, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.evaluation import Evaluation
from diskcarm.values import Array

MOST_RULES = 200_000
"""The most mined rules to list, besides the classifier's."""
MOST_MARKS = 2_500
"""The most marks in one series of a chart. More would be slow to draw, and would overlap."""
DECIMALS = {"cases": 0, "correct": 0, "support": 9, "confidence": 9, "lift": 6}
"""The measures that the report shows, rounded to keep the page small."""


def report_data(model: Model, evaluation: Evaluation | None) -> dict[str, Any]:
    classifier = model.classifier
    chosen = classifier.rules if classifier else np.arange(0)
    others = np.setdiff1d(np.arange(len(model.mined)), chosen)[:MOST_RULES]
    listed = np.concatenate([chosen, others])
    rules = model.mined.take(listed)
    figures = model.measures(listed)
    settings = replace(model.provenance, rows_seen=None).to_stored(model.settings)["settings"]
    plotted = np.flatnonzero(rules.length)  # the default rule has no place in the scatter
    return {
        "name": model.name,
        "about": _about(model),
        "tiles": _tiles(model, evaluation),
        "warnings": model.warnings,
        "settings": {name: str(at) for name, at in settings.items() if at not in (None, [])},
        "classes": [str(label) for label in model.classes],
        "classCases": model.class_cases,
        "conditions": [str(condition) for condition in model.conditions],
        "chosen": len(chosen),
        "unlisted": len(model.mined) + model.rules_not_loaded - len(listed),
        "rules": {
            "id": model.ids(listed).tolist(),
            "items": rules.condsets(),
            "label": rules.label.tolist(),
            **{name: figures[name].round(places).tolist() for name, places in DECIMALS.items()},
        },
        "points": _points(classifier.points) if classifier else None,
        "marks": {
            "chosen": _thin_out(plotted[plotted < len(chosen)], figures),
            "others": _thin_out(plotted[plotted >= len(chosen)], figures),
        },
        "growth": _growth(model, classifier) if classifier else None,
        "columns": _columns(model, rules.take(np.arange(len(chosen))) if classifier else rules),
        "evaluation": _evaluation(evaluation) if evaluation else None,
    }


def _about(model: Model) -> list[str]:
    table, query = model.provenance.table, model.provenance.query
    source = f"table {table}" if table else "a query" if query else "a frame"
    title = KINDS[model.algorithm].title
    parts = [title[0].upper() + title[1:], f"target {model.target}", f"from {source}"]
    stored = [f"version {model.version}", (model.created_at or "")[:16]]
    return parts + stored if model.version else parts


def _tiles(model: Model, evaluation: Evaluation | None) -> list[tuple[str, str, str]]:
    """Headline figures: what each is, its value, and a remark."""
    tiles = [("Training cases", f"{model.cases:,}", f"in {len(model.classes):,} classes")]
    if model.classifier:
        count = len(model.classifier.rules) - 1
        tiles.append(("Rules in the classifier", f"{count:,}", f"on {len(model.inputs):,} columns"))
    search = "by a complete search" if model.complete else "until the budget ran out"
    if KINDS[model.algorithm].is_mined:
        tiles.append(("Rules mined", f"{model.rules_mined:,}", search))
    if (accuracy := model.training_accuracy) is not None:
        remark = f"commonest class {max(model.class_cases) / model.cases:.1%}"
        tiles.append(("Training accuracy", f"{accuracy:.1%}", remark))
    if evaluation:
        remark = f"balanced {evaluation.balanced_accuracy:.1%}"
        tiles.append((f"Accuracy, {evaluation.method}", f"{evaluation.accuracy:.1%}", remark))
    return tiles


def _points(points: ByClass | None) -> list[list[tuple[int, float]]] | None:
    """Each rule's classes and points, the highest first."""
    if points is None:
        return None
    return [sorted(points.row(at).items(), key=lambda pair: -pair[1]) for at in range(len(points))]


def _thin_out(rows: Array, figures: dict[str, Array]) -> list[int]:
    """Thin the scatter plot to one rule per cell of a grid, so that outliers stay visible."""
    places = np.column_stack(
        [np.log10(figures["support"][rows].clip(1e-9)) / 3, figures["confidence"][rows]]
    )
    kept, cells = rows, 1024.0
    while len(kept) > MOST_MARKS:
        across, up = np.floor(places * cells).T
        kept, cells = rows[np.unique(across * 2048 + up, return_index=True)[1]], cells / 1.3
    return sorted(kept.tolist())


def _growth(model: Model, classifier: Classifier) -> dict[str, Any] | None:
    """Training figures after each rule of the list, giving every case to its first match."""
    labels = model.mined.label[classifier.rules[:-1]]
    decided = classifier.decided.head(len(labels))
    if not len(decided):
        return None
    covered = np.bincount(decided.rule, decided.value, len(labels)).cumsum()
    correct = decided.at(np.arange(len(labels)), labels).cumsum()
    remaining = (np.array(model.class_cases) - taken for taken in decided.running_totals())
    by_default = np.concatenate([some.max(axis=1) for some in remaining])
    shown = np.unique(np.linspace(0, len(labels) - 1, MOST_MARKS).astype(int))
    series = {"coverage": covered / model.cases}
    if KINDS[model.algorithm].is_mined:
        series["precision"] = correct / covered.clip(1)
    if classifier.points is None:  # a vote's accuracy does not follow from first matches
        series["accuracy"] = (correct + by_default) / model.cases
    shares = {name: share[shown].round(6).tolist() for name, share in series.items()}
    return {"position": (shown + 1).tolist(), **shares}


def _columns(model: Model, rules: Rules) -> list[dict[str, Any]]:
    """The columns, those that most rules use first."""
    uses: Counter[str] = Counter()
    counts = np.bincount(rules.items[rules.items != NO_ITEM], minlength=len(model.conditions))
    for condition, count in zip(model.conditions, counts.tolist(), strict=True):
        uses[condition.column] += count
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "leftOut": column.left_out,
            "uses": uses[column.name],
            "cuts": _cuts(column),
            "bins": column.bins,
        }
        for column in sorted(model.columns, key=lambda column: -uses[column.name])
    ]


def _cuts(column: Column) -> list[str]:
    if not column.cuts or not column.bins:
        return []
    return list(map(Condition(column.name, column.kind or "number", "interval").show, column.cuts))


def _evaluation(evaluation: Evaluation) -> dict[str, Any]:
    of = f" of {evaluation.source}" if evaluation.source else ""
    return {
        "about": f"{evaluation.cases:,} cases{of}, by {evaluation.method}",
        "classes": [str(label) for label in evaluation.classes],
        "confusion": evaluation.confusion,
        "perClass": [row | {"class": str(row["class"])} for row in evaluation.per_class],
    }
