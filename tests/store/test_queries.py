"""The queries of docs/queries.md, on a store small enough to know their answers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from diskcarm.model import Classifier, Column, Condition, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.store.runs import Run
from diskcarm.store.store import Store
from tests.store.models import make_evaluation, make_model, query

PAGE = Path(__file__).parents[2] / "docs" / "queries.md"
DISCOUNTED = Condition("discount", "number", "interval", low=20.0)


def orders_model(condition, correct):
    """Discounted orders come back; those that meet the condition, and the rest, do not."""
    counts = np.array([[40 - correct, correct], [50, 0], [100 - correct, correct]])
    labels = np.array([1, 0, 0])
    return replace(
        make_model(name="orders", target="returned"),
        classes=("no", "yes"),
        class_cases=(100 - correct, correct),
        columns=(Column("channel", "text"), Column("discount", "number")),
        conditions=(DISCOUNTED, condition),
        mined=Rules(np.array([[0], [1], [-1]]), labels, counts.sum(1), counts[range(3), labels]),
        classifier=Classifier(np.arange(3), *[ByClass.of(counts)] * 2),
    )


def test_every_query_gives_its_answer(make_db, monkeypatch, capsys):
    rows = [(n, 30 * (n < 40), "web", "yes" if n < 30 else "no") for n in range(100)]
    store = Store(make_db("order_id, discount, channel, returned", rows, "orders", "shop.db"))
    monkeypatch.chdir(store.path.parent)
    for channel, correct in ("post", 20), ("shop", 36), ("web", 30):
        store.save(orders_model(Condition("channel", "text", "=", (channel,)), correct))
    store.save_evaluation(make_evaluation(7), "orders", 3)
    store.finish_run(Run("fit", "orders"), OSError("no room"))

    answers = []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "sql":
            answers.append(query(store.path, code))
        else:
            exec(code, {})
            answers.append(capsys.readouterr().out.splitlines()[0])
    listing, strongest, using, written, behind, changed, fresh, decayed, jobs = answers

    assert [row[1] for row in listing] == ["discount > 20", "channel = web", "(default)"]
    assert strongest == [(7, "discount > 20", 40, 0.75, 2.5)]
    assert using == [(1, "discount > 20", "yes")]
    assert query(store.path, written[0][0]) == rows[:40]
    assert behind == "40 rows match now; 40 did in training"
    assert changed == [
        ("added", "channel = web", "no", None, 1.0),
        ("changed", "(default)", "no", 0.64, 0.7),
        ("changed", "discount > 20", "yes", 0.9, 0.75),
        ("gone", "channel = shop", "no", 1.0, None),
    ]
    assert fresh == "discount > 20: 30 of 40 right; 75% in training"
    assert decayed == [(1, "discount > 20", 4, 0.9, 0.25)]
    assert [row[1:] for row in jobs] == [("fit", "orders", "failed", "no room")]
