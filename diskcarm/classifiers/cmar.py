"""CMAR (Li, Han and Pei, ICDM 2001): its three ways of pruning, and its weighted vote."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diskcarm.classifiers.assembly import Builder, Built, assemble
from diskcarm.classifiers.cba.m2 import m2
from diskcarm.classifiers.coverage import Coverage
from diskcarm.classifiers.kinds import ChiSquaredVote
from diskcarm.classifiers.scoring import count_votes
from diskcarm.mining.pruning import prune_under_general
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Condition, Rules
from diskcarm.model.by_class import ByClass
from diskcarm.model.measures import critical_value
from diskcarm.values import Array


class CmarBuilder(Builder):
    def significant(self, found: Ruleitems) -> Array:
        """The rules that are positively correlated with their class, beyond chance."""
        table = found.contingency(self.cases.class_cases, self.weights)
        least = critical_value(self.settings.significance)
        return np.asarray((table.correlation > 0) & (table.chi_squared() > least))

    def prune(self, ranked: Ruleitems) -> Ruleitems:
        """Only a significant rule enters the CR-tree, so only such a rule prunes others."""
        ranked = ranked.take(self.significant(ranked))
        if self.settings.prune == "redundant":
            return prune_under_general(ranked, any_class=True)
        return ranked

    def choose_rules(self, rules: Rules) -> Coverage:
        """Pruning by database coverage."""
        with self.cases.stage("build"):
            any_case = self.settings.cover_by == "any"
            return m2(self.cases, rules, self.settings.min_cover + 1, any_case)

    def votes(self, found: Ruleitems) -> Array:
        return found.contingency(self.cases.class_cases, self.weights).weighted_chi_squared()

    def finish(
        self,
        conditions: Sequence[Condition],
        found: Ruleitems,
        coverage: Coverage,
        counts: ByClass | None = None,
        default_class: int | None = None,
    ) -> Built:
        cases, weights, kept = self.cases, self.weights, found.take(coverage.kept)
        mined, classifier = assemble(cases, found.rules, coverage, weights, counts, default_class)
        cells = np.arange(len(kept)), kept.rules.label, _on_one_grid(self.votes(kept))
        classifier = replace(classifier, points=ByClass.of_cells(classifier.counts.shape, *cells))
        vote = ChiSquaredVote(mined.take(classifier.rules), classifier, tuple(weights.tolist()))
        with cases.stage("vote"):
            return Built(conditions, mined, classifier, *count_votes(cases, vote))


def _on_one_grid(votes: Array) -> Array:
    """Round votes, each to at least one unit, so that any sum of them is exact in a float."""
    unit = 2.0 ** (math.frexp(float(votes.sum()))[1] - 52)
    return np.asarray(np.maximum(np.rint(votes / unit), 1) * unit)
