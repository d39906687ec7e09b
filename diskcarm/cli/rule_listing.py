"""Rules as `rules` prints them: a table, CSV or JSON."""

import csv
import shutil
import sys
from collections.abc import Iterator
from typing import Any

from diskcarm.classifiers.kinds import KINDS, FirstMatch
from diskcarm.cli.output import percent, show, show_json_rows, table
from diskcarm.cli.summary import title
from diskcarm.errors import counted
from diskcarm.export.text import csv_cell, printable
from diskcarm.model import Model
from diskcarm.model.condition import conditions_text
from diskcarm.values import Array

PAGE = 50_000
"""Rules laid out at a time, so that millions need little memory."""

Page = dict[str, list[Any]]
"""Rules by column, under the names that the view `carm_rules` gives them."""


def show_rules(model: Model, index: Array, all: bool, as_json: bool, as_csv: bool) -> None:
    pages = (_page(model, index[first : first + PAGE]) for first in range(0, len(index) or 1, PAGE))
    if as_json:
        records = (zip(page, row, strict=True) for page in pages for row in _rows(page))
        show_json_rows(map(dict, records))
    elif as_csv:
        _write_csv(pages)
    else:
        show(_lines(model, pages, len(index), all or not model.classifier))


def _page(model: Model, index: Array) -> Page:

    figures = {
        name: values.tolist()
        for name, values in (
            {"length": model.mined.take(index).length} | model.measures(index)
        ).items()
    }
    texts = list(map(str, model.conditions))
    condsets = zip(model.mined.items[index].tolist(), figures["length"], strict=True)
    places = index.tolist()
    page: Page = {
        "rule_id": model.ids(index).tolist(),
        "position": list(map(model.positions.get, places)),
        "conditions": [conditions_text(map(texts.__getitem__, row[:n])) for row, n in condsets],
        "class": [model.classes[label] for label in model.mined.label[index].tolist()],
    }
    if model.classifier and model.classifier.points is not None:
        figures["points"] = list(map(model.points_of, places))
    return page | figures


def _rows(page: Page) -> Iterator[tuple[Any, ...]]:
    return zip(*page.values(), strict=True)


def _write_csv(pages: Iterator[Page]) -> None:
    writer = csv.writer(sys.stdout)
    for number, page in enumerate(pages):
        if number == 0:
            writer.writerow(page)
        if "points" in page:
            page["points"] = list(map(_points, page["points"]))
        for column in page.keys() & {"conditions", "class", "points"}:
            page[column] = list(map(csv_cell, page[column]))
            if sys.stdout.isatty():
                page[column] = [printable(str(cell)) for cell in page[column]]
        writer.writerows(_rows(page))


def _points(points: dict[Any, float]) -> str:
    return ", ".join(f"{label} {value:+g}" for label, value in points.items())


def _lines(model: Model, pages: Iterator[Page], shown: int, mined: bool) -> Iterator[str]:
    kind = KINDS[model.algorithm]
    yield title(model)
    if kind.has_base_points and not mined:
        yield from _scorecard(model, next(pages))
        return
    if mined:
        yield f"{shown:,} of {counted(model.rules_mined, 'mined rule')}."
    else:
        yield kind.how_to_read
    for page in pages:
        yield ""
        yield from _listing(page) if shown else ["No rule to show."]
        if kind.decision is FirstMatch and 0 in page["length"]:
            yield from _about_default(model)


def _about_default(model: Model) -> Iterator[str]:
    """Its line counts every case, since all match it. It answers for far fewer."""
    assert model.classifier
    left = model.classifier.decided.row(len(model.classifier.rules) - 1)
    if cases := int(sum(left.values())):
        right = int(left.get(model.classes.index(model.default_class), 0))
        yield ""
        yield f"The default decides {counted(cases, 'training case')}, and is right on {right:,}."


def _listing(page: Page) -> Iterator[str]:
    columns = {
        "#": [position or "" for position in page["position"]],
        "id": page["rule_id"],
        "cases": [f"{cases:,}" for cases in page["cases"]],
        "confidence": list(map(percent, page["confidence"])),
        "lift": [f"{lift:.2f}" for lift in page["lift"]],
        "points": [f"{sum(own.values()):,.1f}" if own else "" for own in page.get("points", ())],
        "class": page["class"],
        "conditions": page["conditions"],
    }
    for optional in "#", "points":
        if not any(columns[optional]):
            del columns[optional]
    return _folded(table(list(columns), _rows(columns), ">" * (len(columns) - 2) + "<<"))


def _folded(lines: Iterator[str]) -> Iterator[str]:
    """On a terminal, long rules go on under the last column. A pipe gets one rule a line."""
    header = next(lines)
    yield header
    if not (sys.stdout.isatty() and header.endswith("conditions")):
        yield from lines
        return
    width, indent = shutil.get_terminal_size().columns, " " * header.index("conditions")
    for whole in lines:
        line, *more = whole.split(" AND ")
        for condition in more:
            if len(f"{line} AND {condition}") > width:
                yield line
                line = indent
            line += f" AND {condition}"
        yield line


def _scorecard(model: Model, page: Page) -> Iterator[str]:
    """With two classes, one total says it all."""
    if len(model.classes) == 2 and model.classifier:
        no, yes = model.classes
        yield "Add up the points of every line that matches a row."
        yield f"A total above 0 means {yes}; any other means {no}."
        scale = model.classifier.scale
        yield f"The probability of {yes} is 1 / (1 + exp(-total / {scale:.4g}))."
        points = [f"{each.get(yes, 0) - each.get(no, 0):+g}" for each in page["points"]]
        header, align = ["points", "cases", "conditions"], ">><"
    else:
        yield KINDS[model.algorithm].how_to_read
        points = list(map(_points, page["points"]))
        header, align = ["cases", "conditions", "points"], "><<"
    columns = {
        "points": points,
        "cases": [f"{cases:,}" for cases in page["cases"]],
        "conditions": [
            text if length else "(every row)"
            for text, length in zip(page["conditions"], page["length"], strict=True)
        ],
    }
    yield ""
    rows = zip(page["position"], page["rule_id"], *(columns[name] for name in header), strict=True)
    yield from _folded(table(["#", "id", *header], rows, ">>" + align))
