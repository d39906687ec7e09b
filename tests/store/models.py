"""Models and evaluations built by hand, with counts that are true of a small table."""

import sqlite3
from contextlib import closing
from dataclasses import fields, is_dataclass
from itertools import combinations

import numpy as np

from diskcarm.model import NO_ITEM, Classifier, Column, Condition, LeftOut, Model, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.evaluation import Evaluation, Fold, RuleCheck
from diskcarm.model.provenance import Provenance
from diskcarm.options.settings import Settings

DAY = 1_704_412_800.0  # 2024-01-05
CUT = 506.984769  # SQLite misreads it as a literal
COLUMNS = "day", "it's `odd`", "price", "tags"
CONDITIONS = (
    Condition("day", "date", "interval", high=DAY),
    Condition("day", "date", "interval", low=DAY),
    Condition("it's `odd`", "text", "=", ("ü' AND 1",)),
    Condition("it's `odd`", "text", "in", ("007", "a")),
    Condition("it's `odd`", "text", "!=", ("a",)),
    Condition("price", "number", "interval", low=-0.0, high=CUT),
    Condition("price", "number", "=", (0.1 + 0.2,)),
    Condition("price", "number", "missing"),
    Condition("tags", "items", "contains", ("x",)),
)
CELLS = (
    ["2024-01-04", "2024-01-05", "2024-01-05 00:00:00", "2024-01-05 00:00:01", None],
    ["ü' AND 1", "007", "a", "b"],
    [-1, 0.1 + 0.2, CUT, 900, None],
    ['["x"]', '["y"]'],
)
CLASSES = 1, 2.5, "1"


def table(size=120):
    """Rows of `COLUMNS`, then a class."""
    random = np.random.default_rng(0)
    return [[of[random.integers(len(of))] for of in (*CELLS, CLASSES)] for _ in range(size)]


def make_model(algorithm="cba", name="shop", target="label"):
    rows = table()
    members = np.array([[row[-1] == label for label in CLASSES] for row in rows], np.int64)
    matches = np.array(
        [[c.matches(row[COLUMNS.index(c.column)]) for row in rows] for c in CONDITIONS]
    )
    condsets = [s for n in (1, 2, 3, 0) for s in combinations(range(len(CONDITIONS)), n)]
    condsets = [s for s in condsets if matches[list(s)].all(axis=0).any()]
    covered = np.array([matches[list(s)].all(axis=0) for s in condsets])
    counts = covered @ members
    rules = Rules(
        np.array([[*s] + [NO_ITEM] * (4 - len(s)) for s in condsets], np.int32),
        counts.argmax(axis=1).astype(np.int32),
        counts.sum(axis=1),
        counts.max(axis=1),
    )
    listed = np.array([30, 2, 11, len(rules) - 1])
    first = covered[listed] & (covered[listed].cumsum(axis=0) == 1)
    points = {
        "cmar": np.array([[0, 2.0**-30, 0], [1234.5625, 0, 0], [0, 0, 7.25], [0, 0, 0]]),
        "scorecard": np.array([[3.0, -2, 0], [0, -0.0, 12], [0, 1, 0], [5, 0, -5]]),
    }.get(algorithm)
    scale = 10 / 3 if algorithm == "scorecard" else 1.0
    figures = ByClass.of(counts[listed]), ByClass.of(first @ members)
    classifier = Classifier(listed, *figures, None if points is None else ByClass.of(points), scale)
    predicts = algorithm != "rules"
    source = ("cases", None) if predicts else (None, "SELECT * FROM cases")
    return Model(
        name=name,
        algorithm=algorithm,
        target=target,
        classes=CLASSES,
        class_cases=tuple(members.sum(axis=0).tolist()),
        columns=(
            Column("day", "date", cuts=(DAY,), bins=((1, 2, 3), (4, 5, 6))),
            Column("id", None, left_out=LeftOut.PRIMARY_KEY),
            Column("it's `odd`", "text", categorical=True),
            Column("price", "number", cuts=(-0.0, CUT), bins=((0, 0, 1), (2, 0, 0), (0, 3, 0))),
            Column("tags", "items", categorical=True),
        ),
        conditions=CONDITIONS,
        mined=rules if predicts else rules.take(np.arange(len(rules) - 1)),
        classifier=classifier if predicts else None,
        settings=Settings.of(min_support="7%").to_dict(),
        class_weights=(1.0, 1 / 3, 5.0) if algorithm == "cmar" else None,
        complete_to=(None, 2, None) if algorithm == "cba" else (),
        provenance=Provenance(*source, key=("id",), holdout=0.1, seed=3),
        skipped=2,
        training_errors=30 if predicts else None,
        warnings=("class 2.5 is never predicted",),
        passes={"mine": 3.0, "build": 1.1},
        seconds={"mine": 0.1 + 0.2},
    )


def make_evaluation(*rule_ids, correct=5):
    return Evaluation(
        method="test" if rule_ids else "cross-validation",
        classes=CLASSES,
        confusion=((correct, 10 - correct, 0), (2, 8, 0), (0, 0, 0)),
        class_auc=(0.75, 2 / 3, None),
        folds=(Fold(10, correct, 4, 3, 0.7), Fold(10, 8, 6, 4, None)),
        rule_checks=tuple(RuleCheck(rule_id, 4, 1, 0.9, True) for rule_id in rule_ids),
        source="fresh",
        seed=7,
    )


def exactly(value):
    """A form that is equal only if types and bits are."""
    if is_dataclass(value):
        return {field.name: exactly(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return repr(value)


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, parameters).fetchall()
