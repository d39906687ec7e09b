import random
from datetime import datetime, timedelta

import pytest

from diskcarm import values
from diskcarm.errors import InputError
from diskcarm.export.pmml import NOT_XML, to_pmml
from diskcarm.model import Condition
from tests.export import cells, models

COLUMNS = {"load <MW>": "number", 'say "hi" & é': "text", "day": "date"}
POOLS = {
    "number": [None, "n/a", "", "1.5", "1e5x", *cells.NUMBERS],
    "text": [None, *cells.TEXTS],
    "date": [None, "", "n/a", *cells.DATES],
}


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
