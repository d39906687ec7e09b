"""A model's first rules as an HTML table, for notebooks."""

from html import escape

import numpy as np

from diskcarm.model import Model
from diskcarm.model.condition import conditions_text

SHOWN_RULES = 20


def rules_table(model: Model) -> str:
    index = model.classifier.rules if model.classifier else np.arange(len(model.mined))
    has_points = model.classifier is not None and model.classifier.points is not None
    header = ["rule_id", "conditions", model.target, "cases", "confidence", "lift", "points"]
    rows = [
        [
            str(rule.rule_id),
            conditions_text(map(str, rule.conditions)),
            str(rule.label),
            f"{rule.cases:,}",
            f"{rule.confidence:.1%}",
            f"{rule.lift:.2f}",
            ", ".join(f"{label} {points:+.4g}" for label, points in rule.points.items()),
        ]
        for rule in model.describe(index[:SHOWN_RULES])
    ]
    lines = ""
    for at, row in enumerate([header, *rows]):
        tag, cells = "td" if at else "th", row if has_points else row[:-1]
        lines += "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
    more = f"<p>and {len(index) - len(rows):,} more</p>" if len(index) > len(rows) else ""
    return f"<p>{escape(model.headline)}</p><table>{lines}</table>{more}"
