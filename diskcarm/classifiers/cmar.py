"""CMAR (Li, Han and Pei, ICDM 2001): significant rules, database cover, and a weighted vote."""

import math
from dataclasses import replace
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from diskcarm.cases.snapshot import Cases
from diskcarm.classifiers.assembly import Built, assemble
from diskcarm.classifiers.coverage import Coverage, cover
from diskcarm.classifiers.scoring import training_votes
from diskcarm.mining.ruleitems import Ruleitems
from diskcarm.model import Array, Rules, measures
from diskcarm.model.by_class import ByClass
from diskcarm.options.settings import Settings


def critical_value(significance: Fraction) -> float:
    """Of chi-squared with one degree of freedom: 3.8415 at 5%."""
    return NormalDist().inv_cdf(float(significance / 2)) ** 2


def contingency(
    found: Ruleitems, class_cases: Array, weights: Array
) -> tuple[Array, Array, Array, float]:
    """The arguments of the chi-squared measures. Class weights are scaled to a mean of 1."""
    total, label = int(class_cases.sum()), found.rules.label
    scale = total / int((class_cases * weights).sum())
    members = (class_cases * weights)[label]
    return (
        found.weighted_cases * scale,
        found.rules.correct * weights[label] * scale,
        members * scale,
        total,
    )


def significant(found: Ruleitems, cases: Cases, weights: Array, significance: Fraction) -> Array:
    """Which rules are positively correlated with their class, beyond chance."""
    matched, correct, members, total = table = contingency(found, cases.class_cases, weights)
    positive = correct * total > matched * members
    return np.asarray(positive & (measures.chi_squared(*table) > critical_value(significance)))


def build_cmar(cases: Cases, found: Ruleitems, weights: Array, settings: Settings) -> Built:
    return as_vote(cases, found, choose_rules(cases, found.rules, settings), weights)


def choose_rules(cases: Cases, rules: Rules, settings: Settings) -> Coverage:
    with cases.table.meter.stage("build"):
        return cover(cases, rules, settings.min_cover + 1, settings.cover_by == "any")


def as_vote(
    cases: Cases,
    found: Ruleitems,
    coverage: Coverage,
    weights: Array,
    counts: ByClass | None = None,
) -> Built:
    mined, classifier = assemble(cases, found.rules, coverage, weights, counts)
    kept = found.take(coverage.kept)
    votes = measures.weighted_chi_squared(*contingency(kept, cases.class_cases, weights))
    cells = np.arange(len(kept)), kept.rules.label, on_one_grid(votes)
    classifier = replace(classifier, points=ByClass.of_cells(classifier.counts.shape, *cells))
    with cases.table.meter.stage("vote"):
        return Built(mined, classifier, *training_votes(cases, "cmar", mined, classifier, weights))


def on_one_grid(votes: Array) -> Array:
    """Round votes, each to at least one unit, so that any sum of them is exact in a float."""
    unit = 2.0 ** (math.frexp(float(votes.sum()))[1] - 52)
    return np.asarray(np.maximum(np.rint(votes / unit), 1) * unit)
