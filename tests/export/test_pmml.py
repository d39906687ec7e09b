import json
import random
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from diskcarm import values
from diskcarm.errors import InputError
from diskcarm.export.pmml import to_pmml
from diskcarm.export.pmml_elements import NOT_XML
from diskcarm.model import Condition
from diskcarm.model.by_class import ByClass
from diskcarm.values.formats import ColumnFormat
from tests.export import cells, models, spellings

COLUMNS = {"load <MW>": "number", 'say "hi" & é': "text", "day": "date"}
POOLS = {
    "number": [None, "n/a", "", "1.5", "1e5x", *cells.NUMBERS],
    "text": [None, *cells.TEXTS],
    "date": [None, "", "n/a", *cells.DATES],
}


NO_ANSWER = -(2**63)
"""pypmml's missing integer."""


def check(pypmml, model, rows):
    scorer = pypmml.Model.fromString(to_pmml(model))
    for row in rows:
        assert scorer.predict(row)["predicted_y"] == models.predict(model, row), row


@pytest.mark.parametrize("classes", [["a", "<b> & c"], [3, 7, 9], [0.1, 2.0]])
def test_pypmml_scores_random_models_alike(pypmml, classes):
    rng = random.Random(0)
    rows = [{name: rng.choice(POOLS[kind]) for name, kind in COLUMNS.items()} for _ in range(100)]
    conditions = [c for c in models.awkward_conditions(COLUMNS) if not NOT_XML.search(str(c))]
    for seed, rules in enumerate([0, 40]):
        check(pypmml, models.random_model(seed, "cba", conditions, rules, classes), rows)


@pytest.mark.parametrize("kind", POOLS)
def test_each_awkward_cell_lands_alike(pypmml, kind):
    conditions = [
        c
        for c in cells.conditions("x", kind)
        if (c.operator in ("missing", "=") or c.high is not None) and not NOT_XML.search(str(c))
    ]
    check(pypmml, models.ladder(conditions), [{"x": cell} for cell in POOLS[kind]])


def spelt_case(kind, seed, count):
    """A model that tells cells apart, the cells, and its answers."""
    format = spellings.FORMATS[seed]
    categories = tuple(it for it in format.categories if not NOT_XML.search(it))
    format = replace(format, plain=False, categories=categories)
    texts = [None, *(it for it in spellings.cells(kind, count, seed) if isinstance(it, str))]
    conditions = spellings.telling_conditions(kind, format, texts)
    answers = [
        NO_ANSWER if spellings.is_in_doubt(text, kind, format) else answer
        for text, answer in zip(texts, spellings.expected(conditions, format, texts), strict=True)
    ]
    return models.formatted(models.ladder(conditions), format), texts, answers


@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.parametrize("seed", [3, 6])
def test_each_cell_is_read_as_the_format_does_or_gets_no_answer(pypmml, kind, seed):
    model, texts, answers = spelt_case(kind, seed, 200)
    rows = json.dumps({"columns": ["x"], "data": [[text] for text in texts]})
    found = json.loads(pypmml.Model.fromString(to_pmml(model)).predict(rows))["data"]
    assert [(text, row[0]) for text, row in zip(texts, found, strict=True)] == list(
        zip(texts, answers, strict=True)
    )


def test_plain_numbers_stay_a_field_of_doubles(pypmml):
    model = models.ladder([Condition("x", "number", "missing")])
    model = models.formatted(model, ColumnFormat(("-999", "lost")))
    text = to_pmml(model)
    assert 'name="x" optype="continuous" dataType="double"' in text
    assert 'name="x" invalidValueTreatment="returnInvalid"' in text
    check(pypmml, model, [{"x": cell} for cell in (1.5, "-999.0", -999, "lost", None)])


@pytest.mark.parametrize(
    ("format", "cell", "answer"),
    [(ColumnFormat(("30d",)), 30, 1), (ColumnFormat(decimal=","), 1.234, NO_ANSWER)],
)
def test_numbers_that_a_scorer_would_misread_are_taken_as_text(pypmml, format, cell, answer):
    model = models.formatted(models.ladder([Condition("x", "number", "missing")]), format)
    assert pypmml.Model.fromString(to_pmml(model)).predict({"x": cell})["predicted_y"] == answer


def test_many_classes_are_listed_only_where_a_rule_decided_them():
    model = models.ladder(models.thresholds(50))
    decided = ByClass.of(np.eye(101, dtype=np.int64))
    text = to_pmml(replace(model, classifier=replace(model.classifier, decided=decided)))
    assert text.count("<ScoreDistribution") == text.count("<SimpleRule") == 101


def test_dates_are_exact_to_the_second(pypmml):
    rng = random.Random(0)
    moments = [datetime(1890, 1, 1) + timedelta(seconds=rng.randrange(10**10)) for _ in range(100)]
    texts = [moment.isoformat() + rng.choice(["", "Z", "+05:30", "-11:45"]) for moment in moments]
    seconds = map(values.as_date, texts)
    conditions = [Condition("x", "date", "interval", low=at - 1, high=at) for at in seconds]
    check(pypmml, models.ladder(conditions), [{"x": text} for text in texts])


@pytest.mark.parametrize(
    ("algorithm", "condition", "message"),
    [
        ("cmar", Condition("x", "text", "missing"), "vote of cmar"),
        ("cba", Condition("x", "items", "contains", ("a",)), "item lists in column 'x'"),
        ("cba", Condition("x", "text", "=", ("a\0",)), "XML cannot hold"),
    ],
)
def test_what_pmml_cannot_express_is_refused(algorithm, condition, message):
    with pytest.raises(InputError, match=message):
        to_pmml(models.random_model(0, algorithm, [condition], lengths=(1, 1)))
