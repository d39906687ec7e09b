import numpy as np
import pytest

import diskcarm
from diskcarm.classifiers.short import sampled_rules
from diskcarm.classifiers.short.drafts import ListDraft, Proposal, Proposals, VoteDraft
from diskcarm.engine.bitmaps import Bitmaps
from tests.short.tables import check_figures, essence, listed, mixed, shuffled

both = pytest.mark.parametrize("algorithm", ["cba", "cmar"])


def test_three_rules_go_to_the_three_largest_classes():
    values = np.repeat(np.arange(1, 11), np.arange(10, 101, 10))
    frame = {"a": [f"v{value}" for value in values], "y": values.tolist()}
    model = diskcarm.fit(frame, target="y", min_support=0.01, max_rules=3)
    assert [rule.cases for rule in listed(model)[:-1]] == [100, 90, 80]
    assert model.default_class == 7


@both
def test_one_broad_rule_beats_the_confident_slivers(algorithm):
    rows = [("big", "yes")] * 90 + [("big", "no")] * 10 + [("rest", "no")] * 150
    rows += [("rest", "yes")] * 5 + [(f"sliver {at}", "yes") for at in range(5)] * 6
    rows += [(f"other {at}", "no") for at in range(5)] * 7
    frame = dict(zip("ay", map(list, zip(*rows, strict=True)), strict=True))
    model = diskcarm.fit(frame, target="y", algorithm=algorithm, max_rules=1)
    assert list(map(str, listed(model))) == ["a = big => yes", "(default) => no"]


@both
@pytest.mark.parametrize("sampled", [400, 10_000])
@pytest.mark.parametrize("weight", [None, "balanced"])
def test_figures_are_exact_and_order_changes_nothing(algorithm, sampled, weight, monkeypatch):
    monkeypatch.setattr(sampled_rules, "MOST_CASES", sampled)
    frame = mixed(1_200, classes=3)
    options = {"target": "y", "algorithm": algorithm, "max_rules": 7, "class_weight": weight}
    model = diskcarm.fit(frame, threads=1, **options)
    check_figures(model, frame)
    assert 3 <= len(listed(model)) - 1 <= 7
    assert "search" in model.seconds
    every = model.describe(np.arange(model.rules_mined))
    assert len(set(map(str, every))) == len(every)
    assert weight or (np.diff([rule.confidence for rule in every]) <= 0).all()
    again = diskcarm.fit(shuffled(frame), threads=3, block_rows=100, **options)
    assert essence(again) == essence(model)


@both
@pytest.mark.parametrize("sampled", [400, 10_000])
def test_thresholds_hold_for_reshaped_rules(algorithm, sampled, monkeypatch):
    monkeypatch.setattr(sampled_rules, "MOST_CASES", sampled)
    limits = {"min_confidence": 0.85, "min_support": 0.05, "max_length": 2, "missing": "skip"}
    model = diskcarm.fit(mixed(1_500), target="y", algorithm=algorithm, max_rules=4, **limits)
    assert "search" in model.seconds
    for rule in model.describe(np.arange(model.rules_mined)):
        assert rule.confidence >= 0.85 and rule.class_support >= 0.05
        assert len(rule.conditions) <= 2 and "is missing" not in str(rule)


@both
@pytest.mark.parametrize("confidence", [None, 0, 0.7])
def test_a_limit_that_does_not_bite_costs_nothing(algorithm, confidence):
    frame = mixed(300, classes=3)
    options = {"target": "y", "algorithm": algorithm, "min_confidence": confidence}
    ordinary = diskcarm.fit(frame, **options)
    limited = diskcarm.fit(frame, max_rules=len(listed(ordinary)) - 1, **options)
    assert limited.training_errors <= ordinary.training_errors
    assert len(listed(limited)) <= len(listed(ordinary))


@both
def test_with_no_rules_the_default_answers(algorithm):
    frame = {"a": ["same"] * 10, "y": ["no"] * 7 + ["yes"] * 3}
    model = diskcarm.fit(frame, target="y", algorithm=algorithm, max_rules=2)
    assert list(map(str, listed(model))) == ["(default) => no"]


def test_an_interval_is_widened_over_several_bins():
    x = np.repeat(np.arange(6), 200)
    y = np.arange(1_200) % 200 < np.array([0, 120, 200, 120, 200, 0])[x]
    frame = {"x": x.tolist(), "y": np.where(y, "in", np.where(x == 0, "low", "out")).tolist()}
    model = diskcarm.fit(frame, target="y", max_rules=2)
    assert model.training_errors == 160


def naive_predictions(rules, has, vote):
    """None where no rule matches."""
    for case in has.T:
        matching = [rule for rule in rules if case[list(rule.items)].all()]
        totals = [sum(rule.vote for rule in matching if rule.label == at) for at in range(3)]
        yield None if not matching else np.argmax(totals) if vote else matching[0].label


@pytest.mark.parametrize("kind", [ListDraft, VoteDraft])
@pytest.mark.parametrize("seed", range(4))
def test_gains_equal_those_found_by_trying(kind, seed):
    random = np.random.default_rng(seed)
    sample, weights = Bitmaps.blank(6, np.array([63, 64, 65])), random.integers(1, 4, 3)
    has, labels = random.random((6, sample.cases)) < 0.5, sample.labels
    sample.bits[:-1] = [sample.mask(row) for row in has]
    draft = kind(sample, weights)

    def correct(rules, default):
        answers = naive_predictions(rules, has, kind is VoteDraft)
        return weights[labels] @ (labels == [default if it is None else it for it in answers])

    for step in range(10):
        items = tuple(sorted(random.choice(6, 2, replace=False).tolist()))
        rule, rules = (
            Proposal(items, int(random.integers(3)), int(random.integers(1, 3)), 1),
            draft.rules,
        )
        default = max(range(3), key=lambda label: correct(rules, label))
        before = correct(rules, default)
        assert draft.loss == weights[labels].sum() - before + len(rules)
        tried = [correct([*rules[:at], rule, *rules[at:]], default) for at in range(len(rules) + 1)]
        [gain], [position] = draft.gains(Proposals.of(rule), -(10**6), 1.0)
        assert gain == max(tried) - before - 1 == tried[position] - before - 1
        draft.insert(position, rule)
        if step % 3 == 2:
            draft.remove(1)
