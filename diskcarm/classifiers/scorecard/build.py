"""From cases to a scorecard: search a bounded sample, then count over all cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from diskcarm.cases.cases import Cases
from diskcarm.cases.encode import encode
from diskcarm.cases.sample import ByteCoding, draw_sample
from diskcarm.classifiers.assembly import Built, assemble
from diskcarm.classifiers.conditions import as_items, in_item_order, with_bounds_merged
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.kinds import LogisticVote
from diskcarm.classifiers.rule_counts import count_rules
from diskcarm.classifiers.scorecard.search import sample_size, search
from diskcarm.classifiers.scorecard.terms import BinnedFeature, CodeTest, Scorecard
from diskcarm.classifiers.scoring import count_votes
from diskcarm.discretise.items import BYTE_BINS, Items
from diskcarm.model import Column, Condition
from diskcarm.model.by_class import ByClass
from diskcarm.model.measures import Contingency
from diskcarm.options.settings import Settings
from diskcarm.values import Array

MOST_BASKET_ITEMS = 1_000
"""Each item of a basket is a feature of its own, so only this many of the strongest are used."""


@dataclass(frozen=True)
class Codebook:
    """The conditions that the codes of a `BinnedFeature` stand for."""

    levels: list[Condition]
    missing: Condition | None
    ordered: bool = False

    @property
    def feature(self) -> BinnedFeature:
        # There is no condition for an item that a basket lacks.
        negatable = not any(level.operator == "contains" for level in self.levels)
        return BinnedFeature(self.ordered, len(self.levels), negatable)

    def condition(self, test: CodeTest) -> Condition:
        named = [self.levels[code] for code in test.codes]
        match test.operator:
            case "missing":
                assert self.missing
                return self.missing
            case "=":
                return named[0]
            case "<=":
                return replace(named[0], low=None)
            case ">":
                return replace(named[0], low=named[0].high, high=None)
        values = tuple(level.values[0] for level in named)
        return replace(named[0], operator=test.operator, values=values)


def build_scorecard(
    cases: Cases, settings: Settings, items: Items, weights: Array, last_use: bool
) -> Built:
    features = list(_features(cases, items))
    card = _search(cases, settings, features, weights)
    condsets = [
        with_bounds_merged(features[test.feature].condition(test) for test in rule)
        for rule in card.rules
    ]
    conditions = in_item_order(condsets)
    encode(cases, conditions, consume=last_use)
    counts = count_rules(cases, as_items(condsets, conditions))
    rules = counts.as_ruleitems(card.points.argmax(axis=1).astype(np.int32), weights).rules
    coverage = Coverage(np.arange(len(rules)), counts.decided, counts.matched)
    mined, classifier = assemble(cases, rules, coverage, weights, int(card.base.argmax()))
    points = ByClass.of(np.vstack([card.points, card.base]).astype(float))
    classifier = replace(classifier, points=points, scale=card.scale)
    vote = LogisticVote(mined, classifier)
    with cases.stage("vote"):
        return Built(conditions, mined, classifier, *count_votes(cases, vote))


def _features(cases: Cases, items: Items) -> Iterator[Codebook]:
    singles, merit = items.singles, np.zeros(len(items.conditions))
    members = cases.class_cases[singles.label]
    evidence = Contingency(singles.cases, singles.correct, members, cases.total).chi_squared()
    np.maximum.at(merit, singles.items[:, 0], evidence)

    def strongest(named: list[int], most: int) -> list[Condition]:
        best = sorted(named, key=lambda at: -merit[at])[:most]
        return [items.conditions[at] for at in sorted(best)]

    columns = {column.name: column for column in items.columns}
    for name, own in groupby(range(len(merit)), lambda at: items.conditions[at].column):
        column, named = columns[name], [at for at in own if items.conditions[at].values]
        assert column.kind
        missing = Condition(name, column.kind, "missing")
        if not column.categorical:
            cuts = column.cuts[:: len(column.cuts) // BYTE_BINS + 1]
            levels = [
                Condition(name, column.kind, "interval", low=low, high=high)
                for low, high in pairwise([None, *cuts[: BYTE_BINS - 1], None])
            ]
            yield Codebook(levels, missing, ordered=True)
        elif column.kind == "items":
            yield from (Codebook([item], None) for item in strongest(named, MOST_BASKET_ITEMS))
            yield Codebook([], missing)
        else:
            yield Codebook(strongest(named, BYTE_BINS), missing)


def _search(
    cases: Cases, settings: Settings, features: list[Codebook], class_weights: Array
) -> Scorecard:
    classes = len(cases.classes)
    assert settings.max_rules and settings.max_length
    features = features or [Codebook([], None)]
    # The sampler writes 0 where a case meets none of a feature's conditions, but that code must be
    # `levels`. So codes go in XORed with `levels`, and are XORed back below.
    placed = [
        (condition, at, code ^ len(binned.levels))
        for at, binned in enumerate(features)
        for code, condition in enumerate([*binned.levels, None, binned.missing])
        if condition
    ]
    coding = ByteCoding(
        len(features),
        np.array([at for _, at, _ in placed], np.int64),
        np.array([code for _, _, code in placed], np.uint8),
    )
    with cases.stage("sample"):
        size = sample_size(len(features), classes)
        sample = draw_sample(cases, [row[0] for row in placed], coding, size, class_weights)
    codes, weights = sample.codes, sample.class_weights[sample.labels]
    codes ^= np.array([[len(binned.levels)] for binned in features], np.uint8)
    with cases.stage("search"):
        return search(
            codes,
            [binned.feature for binned in features],
            sample.labels,
            weights / weights.mean(),
            classes,
            settings.max_rules,
            allow_missing=settings.missing == "item",
            max_length=settings.max_length,
            threads=cases.resources.workers,
        )


def with_cuts_in_use(column: Column, conditions: Sequence[Condition]) -> Column:
    """The column with only the cuts that the conditions use, and its bins merged to match."""
    own = [condition for condition in conditions if condition.column == column.name]
    used = {bound for condition in own for bound in (condition.low, condition.high)}
    kept = [at for at, cut in enumerate(column.cuts) if cut in used]
    bins = []
    if kept and column.bins:
        bins = np.add.reduceat(column.bins, [0, *(at + 1 for at in kept)]).tolist()
    cuts = tuple(column.cuts[at] for at in kept)
    return replace(column, cuts=cuts, bins=tuple(map(tuple, bins)))
