from dataclasses import replace

import numpy as np
import pytest

from diskcarm.errors import InputError
from diskcarm.model.by_class import ByClass
from diskcarm.store import loading, saving, schema
from tests.store.models import exactly, make_evaluation, make_model, query


def versions(store):
    return [(row["version"], row["is_current"]) for row in store.models("shop")]


@pytest.mark.parametrize("batch", [1, 7, 20_000])
@pytest.mark.parametrize("algorithm", ["cba", "cmar", "scorecard", "rules"])
def test_a_model_comes_back_exactly(store, monkeypatch, algorithm, batch):
    monkeypatch.setattr(saving, "BATCH", batch)
    monkeypatch.setattr(loading, "BATCH", batch)
    model = make_model(algorithm)
    store.save(model)
    saved = store.save(model)
    assert (saved.version, saved.first_rule_id) == (2, len(model.mined) + 1)
    assert exactly(store.load()) == exactly(saved)


@pytest.mark.parametrize("algorithm", ["cba", "rules"])
def test_a_model_with_no_rules(store, algorithm):
    model = make_model(algorithm)
    if of := model.classifier:
        last = ByClass.of(of.counts.dense()[-1:])
        of = replace(of, rules=np.array([0]), counts=last, decided=last)
    rules = model.mined.take(np.array([-1] if of else [], int))
    rules = replace(rules, items=rules.items[:, :0])
    saved = store.save(replace(model, mined=rules, classifier=of, conditions=()))
    store.save(make_model(name="other"))
    assert exactly(store.load("shop")) == exactly(saved)
    assert store.models("shop")[0]["rules_mined"] == 0


@pytest.mark.parametrize("algorithm", ["cba", "scorecard"])
def test_the_classifier_alone_keeps_its_ids(store, algorithm):
    store.save(make_model(algorithm))
    whole = store.save(make_model(algorithm))
    part = store.load(mined=False)
    assert len(part.mined) == 4
    assert part.describe(part.classifier.rules) == whole.describe(whole.classifier.rules)
    assert (part.rules_mined, part.default_class) == (whole.rules_mined, whole.default_class)


def test_a_failed_save_leaves_nothing(store, monkeypatch):
    store.save(make_model())
    before = store.path.read_bytes()
    monkeypatch.setattr(saving, "_write_classifier", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.save(make_model())
    assert store.path.read_bytes() == before


def test_finding_a_model_by_name(store):
    store.save(make_model("rules", name="shop_rules"))
    with pytest.raises(InputError, match="no classifier"):
        store.load(classifier=True)
    store.save(make_model())
    assert store.load(classifier=True).name == store.load("SHOP").name == "shop"
    for arguments, message in [
        ((), "choose one with --name"),
        (("shoq",), "did you mean 'shop'"),
        (("shop", 9), "no version 9 .* it has 1"),
    ]:
        with pytest.raises(InputError, match=message):
            store.load(*arguments)


@pytest.mark.parametrize(
    ("other", "message"), [({"target": "x"}, "target 'label'"), ({"algorithm": "rules"}, "`fit`")]
)
def test_a_name_keeps_its_meaning(store, other, message):
    store.save(make_model())
    store.save(make_model("cmar"))
    model = make_model(**other)
    with pytest.raises(InputError, match=message):
        store.check_name("shop", model.target, model.classifier is not None)
    with pytest.raises(InputError, match=message):
        store.save(model)
    store.drop("shop")
    assert store.save(model).version == 3


def test_a_version_that_is_not_current_waits_for_use(store):
    store.save(make_model(), make_current=False)
    assert store.current_version("shop") is None
    with pytest.raises(InputError, match="no current version"):
        store.load()
    store.save(make_model())
    store.save(make_model(), make_current=False)
    assert store.load().version == store.current_version("shop") == 2
    store.use(None, 3)
    assert versions(store) == [(1, False), (2, False), (3, True)]
    with pytest.raises(InputError, match="no version 4"):
        store.use("shop", 4)


def test_keep_spares_the_current_version(store):
    store.save(make_model())
    for _ in range(3):
        store.save(make_model(), make_current=False, keep=2)
    assert versions(store) == [(1, True), (3, False), (4, False)]
    store.save(make_model(), keep=1)
    assert versions(store) == [(5, True)]
    with pytest.raises(InputError, match="--keep is 0"):
        store.save(make_model(), keep=0)


def test_drop_deletes_everything_but_reuses_no_number(store):
    store.save(make_model(), evaluation=make_evaluation(3))
    last = store.save(make_model("cmar"))
    store.save_evaluation(make_evaluation(), "shop")
    with pytest.raises(InputError, match="is current"):
        store.drop("shop", 2)
    assert store.drop("shop", 1) == [1]
    assert exactly(store.load()) == exactly(last)
    assert store.drop("shop", 2) == [2]
    filled = [name for name in schema.metadata.tables if query(store.path, f"SELECT 1 FROM {name}")]
    assert filled == [schema.names.name]
    assert store.save(make_model(name="new")).first_rule_id == last.first_rule_id + len(last.mined)
    assert store.save(make_model()).version == 3


def test_the_latest_evaluation_is_of_that_version(store):
    model = store.save(make_model())
    store.save_evaluation(make_evaluation(correct=1), "shop", None, {"min_support": 0.5})
    assert store.latest_evaluation() is None
    store.save_evaluation(make_evaluation(correct=2), "shop", None, model.settings)
    assert store.latest_evaluation() == make_evaluation(correct=2)
    store.save(make_model(), evaluation=make_evaluation(3))
    store.save_evaluation(make_evaluation(31, 3, correct=9), "shop", 2)
    assert exactly(store.latest_evaluation()) == exactly(make_evaluation(31, 3, correct=9))
    assert store.latest_evaluation("shop", 1) == make_evaluation(correct=2)
    assert [row["test_accuracy"] for row in store.models()] == [None, 0.85]
    with pytest.raises(InputError, match="no version 3"):
        store.save_evaluation(make_evaluation(), "shop", 3, model.settings)
