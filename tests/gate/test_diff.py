"""`diff` on arrays, against sets of rules."""

import json

import pytest

import diskcarm
from diskcarm import cli
from tests.gate.tables import people


@pytest.mark.parametrize("page", [5_000, 7])
@pytest.mark.parametrize(
    ("learn", "options"),
    [(diskcarm.mine, {"min_confidence": 0.3}), (diskcarm.fit, {"algorithm": "cmar"})],
)
def test_rules_are_paired_as_sets_would_pair_them(
    tmp_path, monkeypatch, capsys, page, learn, options
):
    monkeypatch.setattr("diskcarm.evaluation.diff.PAGE", page)
    store, rows = tmp_path / "s.db", people(150)
    turned = [row | {"y": "no"} if row["b"] == "b1" else row for row in rows]
    old, new = (
        {
            (frozenset(rule.conditions), rule.label): rule
            for rule in learn(each, target="y", store=store, max_length=2, **options).rules
        }
        for each in (rows, turned)
    )
    found = diskcarm.diff(store)
    kept = old.keys() & new.keys()
    gone, added = ({condset for condset, _ in each.keys() - kept} for each in (old, new))

    def figures(rule):
        return rule.cases, rule.correct, [f"{points:.6g}" for points in rule.points.values()]

    same = {key for key in kept if figures(old[key]) == figures(new[key])}
    assert found.unchanged == len(same)
    assert {(str(it.old), str(it.new)) for it in found.changed if it.old.label == it.new.label} == {
        (str(old[key]), str(new[key])) for key in kept - same
    }
    turns = [it for it in found.changed if it.old.label != it.new.label]
    assert {frozenset(it.old.conditions) for it in turns} == gone & added
    assert turns or learn is diskcarm.fit
    for listed, rules in (found.added, new), (found.gone, old):
        left = [rule for key, rule in rules.items() if key not in kept]
        assert list(listed) == [it for it in left if frozenset(it.conditions) not in gone & added]
        assert (listed[-1], listed[1:3]) == (list(listed)[-1], tuple(listed)[1:3])
    assert cli.run(["diff", str(store), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == found.to_dict()
