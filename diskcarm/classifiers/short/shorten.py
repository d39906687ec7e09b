"""`--max-rules` for CBA and CMAR: the best short classifier, not the top of a long one.

The most confident rules each cover a sliver, so rules are chosen for the errors that they save
instead. The search starts from mined rules, and may change their conditions and widen their
intervals, since few rules cannot afford narrow bins. It works on a bounded sample. What it
chooses is then counted over all cases, held to the same thresholds, and joins the mined rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from diskcarm.cases.encode import encode
from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers import cmar
from diskcarm.classifiers.assembly import Built
from diskcarm.classifiers.cba import builder as cba
from diskcarm.classifiers.conditions import as_items, in_item_order
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.rule_counts import class_counts, decided_counts
from diskcarm.classifiers.short.candidates import Space, are_rules
from diskcarm.mining.ruleitems import Ruleitems, condset_order, precedence
from diskcarm.mining.thresholds import Thresholds
from diskcarm.model import NO_ITEM, Array, Condition, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.options.settings import Settings

Entry = tuple[list[Condition], Built]
"""A classifier, and the conditions that its items stand for."""


@dataclass(frozen=True)
class Shortener:
    cases: Cases
    conditions: list[Condition]
    found: Ruleitems
    thresholds: Thresholds

    @property
    def _settings(self) -> Settings:
        return self.cases.table.settings

    def build(self, size: int, last_use: bool) -> Entry:
        """The ordinary classifier if it has at most `size` rules, else the best that is found."""
        ordinary = list(self._ordinary())
        entries = [self._head(some, size) for some in ordinary if len(some.kept) <= size]
        entries = entries or [self._head(ordinary[0], size), self._searched(size, last_use)]
        return max(entries, key=self._merit)

    def _merit(self, entry: Entry) -> tuple[int, int]:
        _, built = entry
        correct = int(built.confusion.diagonal() @ self.thresholds.weights)
        return correct, -len(built.classifier.rules)

    def _ordinary(self) -> Iterator[Coverage]:
        """The rules kept with no limit. A limit lowers the default confidence, so undo that too."""
        cases, settings, subsets = self.cases, self._settings, [np.arange(len(self.found))]
        if not settings.min_confidence:
            usual = Thresholds.of(cases, replace(settings, min_confidence=Settings.min_confidence))
            subsets.insert(0, np.flatnonzero(are_rules(self.found, cases, usual)))
        for subset in subsets:
            rules = self.found.rules.take(subset)
            if settings.algorithm == "cba":
                coverage = cba.choose_rules(cases, rules, self.thresholds.weights, settings.builder)
            else:
                coverage = cmar.choose_rules(cases, rules, settings)
            yield Coverage(subset[coverage.kept], coverage.decided)

    def _head(self, coverage: Coverage, size: int) -> Entry:
        head = coverage.head(size)
        if self._settings.algorithm == "cba":
            labels = self.found.rules.label[head.kept]
            head = cba.cut_off(head, labels, self.cases.class_cases, self.thresholds.weights)
        return self.conditions, self._built(self.found, head)

    def _built(self, found: Ruleitems, coverage: Coverage, counts: ByClass | None = None) -> Built:
        if self._settings.algorithm == "cba":
            return cba.as_list(self.cases, found.rules, coverage, self.thresholds.weights, counts)
        return cmar.as_vote(self.cases, found, coverage, self.thresholds.weights, counts)

    def _searched(self, size: int, last_use: bool) -> Entry:
        cases, weights, meter = self.cases, self.thresholds.weights, self.cases.table.meter
        with meter.stage("sample"):
            space = Space(cases, self.conditions, self.found, self.thresholds)
        with meter.stage("search"):
            condsets, labels = space.best_rules(size)
        conditions = in_item_order([self.conditions, *condsets])
        items = as_items(condsets, conditions)
        with meter.stage("encode"):
            encode(cases, conditions, consume=last_use)
        with meter.stage("figures"):
            counts = class_counts(cases, items).dense()
            rules = Rules(items, labels, counts.sum(axis=1), counts[np.arange(len(items)), labels])
            chosen = Ruleitems(rules, counts @ weights)
            chosen = chosen.take(are_rules(chosen, cases, self.thresholds))
            found, kept = _joined(self._renumbered(conditions), chosen, weights)
            kept = kept if self._settings.algorithm == "cba" else np.unique(kept)
            items = found.rules.items[kept]
            matched, decided = class_counts(cases, items), decided_counts(cases, items)
        return conditions, self._built(found, Coverage(kept, decided), matched)

    def _renumbered(self, conditions: list[Condition]) -> Ruleitems:
        items = as_items([[condition] for condition in self.conditions], conditions)
        items = np.append(items, NO_ITEM).astype(np.int32).take(self.found.rules.items)
        return replace(self.found, rules=replace(self.found.rules, items=items))


def _joined(found: Ruleitems, chosen: Ruleitems, weights: Array) -> tuple[Ruleitems, Array]:
    """Each rule of either once, in order of precedence, and where the chosen are among them."""
    both = Ruleitems.joined([found, chosen])
    keys = np.column_stack([both.rules.length, both.rules.items - NO_ITEM, both.rules.label])
    order = condset_order(keys[:, :-1], keys[:, -1])
    new = np.diff(keys[order], axis=0, prepend=-1).any(axis=1)
    distinct = both.take(order[new])
    ranked = precedence(distinct, weights)
    places = np.empty(len(both), np.int64)
    places[order] = np.argsort(ranked)[new.cumsum() - 1]
    return distinct.take(ranked), places[len(found) :]
