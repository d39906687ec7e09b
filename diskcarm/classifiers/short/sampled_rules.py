"""The rules that a short classifier may use, and the sample that they are tried on."""

from dataclasses import replace

import numpy as np

from diskcarm.cases.sample import draw_bitmaps
from diskcarm.classifiers.assembly import Builder
from diskcarm.classifiers.conditions import with_bounds_merged
from diskcarm.classifiers.kinds import KINDS
from diskcarm.classifiers.short.drafts import ListDraft, Proposals, VoteDraft
from diskcarm.classifiers.short.greedy import GreedySearch
from diskcarm.engine.searching import ranks_within
from diskcarm.mining.counting import CASES, CORRECT, CountRuleitems
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import NO_ITEM, Condition, Rules
from diskcarm.values import Array

MOST_STARTS = 30_000
MOST_CONDITIONS = 1_000
"""The search starts from at most so many mined rules, which use at most so many conditions."""

MOST_CASES = 65_536
MOST_TOTALS = 4_000_000
"""The sample has at most MOST_CASES cases, and at most MOST_TOTALS cases times classes."""

ITEM_COST = 0.5
"""The errors that each bound or other condition must save, in cases of the lightest class."""

MARGIN = 3.0
"""Standard errors by which a sampled count must clear a threshold, so that the exact one will."""

FULL_VOTE = 2**36
"""The vote of a rule that tells its class from the others perfectly, as a whole number."""


def are_rules(found: Ruleitems, builder: Builder) -> Array:
    return np.asarray(builder.thresholds.are_met(found) & builder.significant(found))


class SampledRules:
    """Mined rules on a sample. Each end of an interval is an item, so a search can move it."""

    def __init__(self, builder: Builder, conditions: list[Condition], found: Ruleitems) -> None:
        self.builder, self.cases, self.settings = builder, builder.cases, builder.settings
        cases, weights = builder.cases, builder.weights
        starts, self.conditions = _with_bounds_apart(self._strongest(found), conditions)
        names = [condition.column for condition in self.conditions]
        self._columns = np.unique(names, return_inverse=True)[1]
        bounds = np.array([condition.operator == "interval" for condition in self.conditions], bool)
        self._merges_into = np.where(bounds, self._columns, len(names) + np.arange(len(names)))
        size = min(MOST_CASES, MOST_TOTALS // len(cases.classes))
        self.sample, stands_for = draw_bitmaps(cases, self.conditions, size, weights)
        # Weights are whole numbers of a tiny unit, so that sums are exact and rounding is slight.
        self._unit = 2.0 ** (int(cases.class_cases @ weights).bit_length() - 53)
        self._weights = np.rint(stands_for / self._unit).astype(np.int64)
        self._starts = self._proposals(starts)

    def best_rules(self, size: int) -> tuple[list[list[Condition]], Array]:
        """Search for at most `size` rules. Returns their condsets, in order, and their classes."""
        kind = VoteDraft if KINDS[self.settings.algorithm].votes else ListDraft
        draft = kind(self.sample, self._weights)
        GreedySearch(draft, self._starts, self._columns, self._admit).run(size)
        condsets = [[self.conditions[item] for item in rule.items] for rule in draft.rules]
        labels = np.array([rule.label for rule in draft.rules], np.int32)
        return list(map(with_bounds_merged, condsets)), labels

    def _strongest(self, found: Ruleitems) -> Ruleitems:
        """Each class's rule of highest chi-squared, then each class's second, and so on."""
        table = found.contingency(self.cases.class_cases, self.builder.weights)
        merit = table.chi_squared() * table.correlation
        order = np.lexsort((-merit, found.rules.label))
        turns = ranks_within(found.rules.label[order])
        return found.take(order[np.argsort(turns, kind="stable")[:MOST_STARTS]])

    def _proposals(self, found: Ruleitems) -> Proposals:
        votes = np.ceil(self.builder.votes(found) / self.cases.total * FULL_VOTE).astype(np.int64)
        cost = max(int(ITEM_COST * self._weights.min()), 1)
        return Proposals(found.rules.items, found.rules.label, votes, found.rules.length * cost)

    def _admit(self, items: Array, labels: Array) -> Proposals:
        """Count ruleitems on the sample, and keep those that safely reach the thresholds."""
        work = CountRuleitems(items, labels, self._weights)
        counts = work.start()
        work.add(counts, self.sample)
        scale = self.cases.class_cases / self.sample.sizes
        correct = np.rint(counts[:, CORRECT] * scale[labels]).astype(np.int64)
        others = counts[:, -1] - counts[:, CORRECT] * self._weights[labels]
        others = np.rint(others * self._unit).astype(int)
        weighted_cases = correct * self.builder.weights[labels] + others
        found = Ruleitems(Rules(items, labels, counts[:, CASES], correct), weighted_cases)
        at_least = correct - np.ceil(MARGIN * np.sqrt(correct * (scale[labels] - 1))).astype(int)
        good = are_rules(replace(found, rules=replace(found.rules, correct=at_least)), self.builder)
        if self.settings.max_length:
            parts = np.sort(np.append(self._merges_into, -1).take(items), axis=1)
            good &= np.count_nonzero(np.diff(parts, prepend=-1), axis=1) <= self.settings.max_length
        return self._proposals(found.take(good))


def _with_bounds_apart(
    found: Ruleitems, conditions: list[Condition]
) -> tuple[Ruleitems, list[Condition]]:
    """Split each interval into its two bounds. Returns the rules in new items, and those items.

    A rule is left out if it uses a condition beyond the first MOST_CONDITIONS to appear.
    """
    items = found.rules.items
    used, firsts = np.unique(items[items != NO_ITEM], return_index=True)
    numbers: dict[Condition, int] = {}
    parts = np.full((len(conditions) + 1, 2), NO_ITEM, np.int32)
    for item in used[np.argsort(firsts)[:MOST_CONDITIONS]].tolist():
        whole = conditions[item]
        apart = [whole]
        if whole.low is not None and whole.high is not None:
            apart = [replace(whole, high=None), replace(whole, low=None)]
        parts[item, : len(apart)] = [numbers.setdefault(part, len(numbers)) for part in apart]
    kept = ((parts[items, 0] != NO_ITEM) | (items == NO_ITEM)).all(axis=1)
    found = found.with_items(parts[items].reshape(len(items), 2 * items.shape[1]))
    return found.take(kept), list(numbers)
