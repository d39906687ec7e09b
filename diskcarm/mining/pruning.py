"""Dropping rules that say no more than shorter ones. `subsets` is `Candidates.subsets`."""

import numpy as np

from diskcarm.mining.candidate_gen import ERROR, MATCHED
from diskcarm.mining.condsets import has_no_general
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model.measures import pessimistic_error
from diskcarm.values import Array


def prune_rules(ruleitems: Ruleitems, is_rule: Array, subsets: Array, prune: str) -> Array:
    """pruneRules: unmark a rule if leaving out one item lowers its pessimistic error rate."""
    if prune != "pessimistic":
        return is_rule
    error = pessimistic_error(ruleitems.rules.cases, ruleitems.rules.correct)
    return np.asarray(is_rule & (error <= subsets[:, ERROR]))


def prune_under_general(ranked: Ruleitems, any_class: bool) -> Ruleitems:
    """Drop each rule that a more general rule precedes: one of its own class, or of any."""
    labels = np.zeros_like(ranked.rules.label) if any_class else ranked.rules.label
    return ranked.take(has_no_general(ranked.rules.items, labels))


def worth_extending(ruleitems: Ruleitems, subsets: Array, prune: str) -> Array | bool:
    """False for a ruleitem whose extensions `prune_under_general` would all drop.

    That is so for a rule of 100% confidence, which no longer rule can outrank. It is also so for
    a condset that matches the same cases as a subset, since one of its items then adds nothing.
    """
    cases, correct = ruleitems.rules.cases, ruleitems.rules.correct
    return prune != "redundant" or (correct < cases) & (cases < subsets[:, MATCHED])
