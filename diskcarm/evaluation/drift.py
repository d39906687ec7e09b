"""How far new rows have moved from a model's training cases. It needs no labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diskcarm.classifiers.matching import add_matches
from diskcarm.engine.passes import Additive, Shard
from diskcarm.errors import InputError, fold_name, fold_names
from diskcarm.evaluation.proportions import is_lower
from diskcarm.model import Model
from diskcarm.model.check import Check, ColumnCheck, RuleRate
from diskcarm.model.profile import DECILES
from diskcarm.options.settings import Resources
from diskcarm.prediction.batch import BlockScorer, Encoded, ScoringPass, score_source
from diskcarm.prediction.breakage import Fault, faults
from diskcarm.prediction.input_counts import InputCounts
from diskcarm.sources.base import Source
from diskcarm.values import Array
from diskcarm.values.conventions import Hints

LARGE_PSI = 0.25
"""The population stability index above which, in credit scoring, a population has shifted."""
MOST_BINS = 20
"""Rarer categories share one bin, since each bin adds noise."""
RATE_FACTOR, FEWEST_MATCHES = 1.5, 10
"""A rule's rate has moved if it changed by this factor, on at least so many rows."""
RATE_LEVEL = 0.01
"""The chance that any rule is said to have moved, if none has."""


@dataclass
class _ScoreCounts(Additive):
    scores: Array
    matches: Array
    """int64 [rule, 1]: the rows that match it."""


class _CountScores(ScoringPass[_ScoreCounts]):
    by_interval = True

    def __init__(self, source: Source, model: Model) -> None:
        at_hand = fold_names(source.columns)
        profiled = [column.name for column in model.columns if column.profile]
        also = [name for name in profiled if fold_name(name) in at_hand]
        super().__init__([BlockScorer(model, source, also)])
        self.scorer = self.scorers[0].scorer

    def no_answers(self) -> _ScoreCounts:
        decision = self.scorer.decision
        return _ScoreCounts(decision.no_scores(), np.zeros((len(decision.rules), 1), np.int64))

    def answer(self, total: _ScoreCounts, block: Encoded, shard: Shard) -> None:
        add_matches(block.bitmaps[0], self.scorer.decision.rules.items, total.matches)
        for scores in self.scorer.score(block.bitmaps[0]):
            scores.add_to(total.scores)


def measure_drift(model: Model, source: Source, resources: Resources, hints: Hints) -> Check:
    """Compare new rows with the model's training profile, in one scan."""
    if not model.scores:
        raise InputError(f"{model.title} has no profile of its training rows; fit it again")
    with score_source(source, resources, hints, _CountScores(source, model)) as (total, _):
        counted, [inputs] = total.answers, total.inputs
    if not (rows := int(counted.scores.sum())):
        raise InputError(f"{source.description} has no rows; fill it, or name another")
    found = {fault.column: fault for fault in faults(model, inputs)}
    columns = [_column(counts, model.cases, found.get(counts.column.name)) for counts in inputs]
    scores = np.array([model.scores, counted.scores])
    scores = _in_deciles(scores) if len(model.classes) == 2 else _commonest(scores)
    return Check(
        model.name,
        model.version,
        source.description,
        rows,
        *stability(*scores),
        tuple(sorted(columns, key=lambda column: (not column.broken, -column.psi))),
        tuple(_rates(model, counted.matches[:, 0].tolist(), rows)),
    )


def stability(then: Array, now: Array) -> tuple[float, bool]:
    """The population stability index of two histograms, and whether it shows a shift."""
    occurs, sizes = (then > 0) | (now > 0), np.array([[then.sum()], [now.sum()]]).clip(1)
    old, new = np.maximum([then[occurs], now[occurs]], 0.5) / sizes  # half a case in an empty bin
    psi = float(((new - old) * np.log(new / old)).sum())
    # With no shift, psi is about chi-squared times (1/n + 1/m), for samples of n and m cases.
    bins = int(occurs.sum())
    return psi, bool(psi > max(LARGE_PSI, (bins + 4 * np.sqrt(2 * bins)) * (1 / sizes).sum()))


def _in_deciles(histograms: Array) -> Array:
    """Join the bins of [training or new, bin], so each has about a tenth of the training cases."""
    shares = histograms[0].cumsum() / histograms[0].sum()
    starts = np.unique([0, *(np.searchsorted(shares, DECILES) + 1)])
    return np.add.reduceat(histograms, starts[starts < len(shares)], axis=1)


def _commonest(histograms: Array) -> Array:
    ranked = histograms[:, np.argsort(-histograms[0], kind="stable")]
    return np.column_stack([ranked[:, :MOST_BINS], ranked[:, MOST_BINS:].sum(axis=1)])


def _column(counts: InputCounts, cases: int, fault: Fault | None) -> ColumnCheck:
    profile, is_basket = counts.column.profile, counts.kind == "items"
    assert profile
    bins = _commonest(np.array([profile.counts, counts.counts], np.int64).reshape(2, -1))
    unlisted = 0 if is_basket else cases - profile.missing - sum(profile.counts)
    others = unlisted, counts.unlisted * (profile.complete or not is_basket)
    whole = counts.unlisted + int(counts.counts.sum()) if is_basket else counts.rows
    return ColumnCheck(
        counts.column.name,
        *stability(*np.column_stack([bins, others, (profile.missing, counts.missing)])),
        missing=counts.missing / counts.rows,
        trained_missing=profile.missing / cases,
        unreadable=counts.unreadable / counts.rows,
        unseen=counts.unlisted / max(whole, 1) if profile.complete else None,
        broken=bool(fault and fault.stops),
        fault=fault.text if fault else None,
    )


def _rates(model: Model, matches: list[int], rows: int) -> Iterator[RuleRate]:
    assert model.classifier
    rules = model.describe(model.classifier.rules[:-1])
    for rule, cases in zip(rules, matches, strict=False):
        level = RATE_LEVEL / 2 / len(rules)
        low, high = sorted([(cases, rows), (rule.cases, model.cases)], key=lambda it: it[0] / it[1])
        rates = cases / rows, rule.cases / model.cases
        is_large = max(rates) >= max(RATE_FACTOR * min(rates), FEWEST_MATCHES / rows)
        moved = is_large and is_lower(*low, *high, level)
        yield RuleRate(rule.rule_id, cases, *rates, moved, str(rule))
