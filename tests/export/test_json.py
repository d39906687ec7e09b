import json
import math
import random
from dataclasses import fields, replace

import numpy as np
import pytest

from diskcarm.errors import InputError
from diskcarm.export.json_format import from_json, to_json
from diskcarm.export.sql import to_sql
from diskcarm.model import Column, Condition, Model
from diskcarm.model.by_class import ByClass
from diskcarm.model.provenance import Provenance
from tests.export import models
from tests.export.spellings import FORMATS


def assert_same(loaded, model):
    for field in fields(Model):
        ours, theirs = getattr(loaded, field.name), getattr(model, field.name)
        if field.name not in ("mined", "classifier") or theirs is None:
            assert repr(ours) == repr(theirs)
            continue
        for name, array in vars(theirs).items():
            loaded_array = getattr(ours, name)
            if isinstance(array, ByClass):
                loaded_array, array = loaded_array.dense(), array.dense()
            np.testing.assert_array_equal(loaded_array, array, strict=True)


@pytest.mark.parametrize("algorithm", models.ALGORITHMS)
@pytest.mark.parametrize("rules", [0, 40])
def test_round_trip(algorithm, rules):
    conditions = [*models.awkward_conditions(), Condition("z", "number", "=", (-math.inf,))]
    classes = [1, 2.0, 2**62, math.inf, "1", "é\0", "\udc80"]
    model = models.random_model(0, algorithm, conditions, rules, classes)
    others = [column for column in model.columns if column.name != "z"]
    cut = Column("z", "number", cuts=(0.1 + 0.2,), bins=((1, 2), (3, 4)), format=FORMATS[3])
    model = replace(
        model,
        columns=(*others, cut, Column("", None)),
        rule_ids=np.arange(rules + 1) * 3,
        class_weights=(1.0, 0.5),
        complete_to=(None, 3),
        provenance=Provenance("cases", key=("a", "b"), holdout=0.5, seed=2, last_key=0),
        seconds={"mine": 0.25},
        created_at="2024-03-01 12:00:00",
    )
    text = to_json(model)
    json.loads(text, parse_constant=pytest.fail)
    assert_same(from_json(text), model)


@pytest.mark.parametrize("rules", [0, 3])
def test_round_trip_without_a_classifier(rules):
    model = models.random_model(0, "cba", models.thresholds(1), 3, lengths=(1, 1))
    mined = model.mined.take(np.arange(rules))
    model = replace(model, algorithm="rules", classifier=None, mined=mined)
    assert_same(from_json(to_json(model)), model)


def test_the_provenance_keeps_its_stored_layout():
    assert Provenance("t").to_stored({"top": 1})["settings"] == {"top": 1}
    assert Provenance("t", no_rowid=True, last_key=0).to_stored({}) == {
        **{"table": "t", "query": None, "key": ()},
        "settings": {"holdout": None, "seed": 0, "last_key": 0, "no_rowid": True},
    }


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "not valid JSON"),
        (lambda text: b"\xff\xfe\xff", "not valid JSON"),
        (lambda text: "[]", "not a diskcarm model"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "upgrade"),
        (lambda text: text.replace('"target"', '"other"'), "'target' is missing"),
        (lambda text: text.replace('"low": 0.5', '"low": "0) --"'), r"conditions\[\d+\]\.low"),
        (lambda text: text.replace('"low": 0.5', '"other": 0.5'), "'low' is missing"),
        (lambda text: text.replace('"low": 0.5', '"low": NaN'), "NaN"),
        (lambda text: text.replace('"items": [[', '"items": [[99, '), "out of range"),
    ],
)
def test_a_damaged_file_is_named(damage, message):
    text = to_json(models.random_model(0, "cba", models.thresholds(2)))
    with pytest.raises(InputError, match=message):
        from_json(damage(text))


def test_any_damage_is_refused_or_harmless():
    rng = random.Random(0)
    text = to_json(models.random_model(0, "cmar", models.thresholds(2), 3))
    refused = 0
    for _ in range(600):
        node = document = json.loads(text)
        while isinstance(node, dict | list) and node and (node is document or rng.random() < 0.8):
            parent, at = (
                node,
                rng.choice(list(node) if isinstance(node, dict) else range(len(node))),
            )
            node = parent[at]
        parent[at] = rng.choice([None, -1, 10**30, 1.5, "x", [], {}, [[]], True, "=", "items"])
        try:
            to_sql(from_json(json.dumps(document)))
        except InputError:
            refused += 1
    assert refused > 300
