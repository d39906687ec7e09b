"""CMAR (Li, Han and Pei, ICDM 2001): its three ways of pruning, and its weighted vote."""

import math
from dataclasses import dataclass, replace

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


@dataclass
class CmarBuilder(Builder):
    default_class: int | None = None
    """For a case that no rule matches. None takes the majority of such training cases."""

    def significant(self, found: Ruleitems) -> Array:
        """Which rules are positively correlated with their class, by the chi-squared test."""
        table = found.contingency(self.cases.class_cases, self.weights)
        least = critical_value(self.settings.significance)
        return np.asarray((table.correlation > 0) & (table.chi_squared() > least))

    def prune(self, ranked: Ruleitems) -> Ruleitems:
        """Keep the significant rules, less those that a more general one of any class precedes.

        The miner has already pruned within each class, before the test. That loses nothing: a more
        general rule that precedes a significant one of its class is significant too.
        """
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

    def finish(self, conditions: list[Condition], found: Ruleitems, coverage: Coverage) -> Built:
        cases, weights, kept = self.cases, self.weights, found.take(coverage.kept)
        mined, classifier = assemble(cases, found.rules, coverage, weights, self.default_class)
        cells = np.arange(len(kept)), kept.rules.label, _round_for_exact_sums(self.votes(kept))
        classifier = replace(classifier, points=ByClass.of_cells(classifier.counts.shape, *cells))
        vote = ChiSquaredVote(mined.take(classifier.rules), classifier, tuple(weights.tolist()))
        with cases.stage("vote"):
            return Built(conditions, mined, classifier, *count_votes(cases, vote))


def _round_for_exact_sums(votes: Array) -> Array:
    """Round to positive multiples of one power of two, so that floats add them up exactly."""
    unit = 2.0 ** (math.frexp(float(votes.sum()))[1] - 52)
    return np.asarray(np.maximum(np.rint(votes / unit), 1) * unit)
