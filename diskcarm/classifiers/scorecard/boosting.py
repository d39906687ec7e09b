"""Moves that improve an ensemble: add the best rule, drop the worst, reshape each in turn."""

import numpy as np

from diskcarm.classifiers.scorecard import growing
from diskcarm.classifiers.scorecard.ensemble import Ensemble, softmax
from diskcarm.classifiers.scorecard.growing import Grower
from diskcarm.classifiers.scorecard.terms import Floats

BEAM = 4
STEPS = 3
SEARCH = 8.0
FLOOR = 0.05
ALT = 1
MAX_OUTPUTS = 32
MAX_HISTOGRAM = 1_000_000


def add_rule(model: Ensemble) -> bool:
    """Add the candidate of most worth and fit all points; False if none is worth anything."""
    slopes, curvatures = model.derivatives()
    # What a step of the base points would gain is no merit of any rule.
    slopes -= curvatures * (np.einsum("ck->k", slopes) / np.einsum("ck->k", curvatures))
    grower = Grower(model.space, model.rows, _stats(model, slopes, curvatures), max(FLOOR * curvatures.sum() / curvatures.shape[1] * (1 if not ALT else len(model.rules) % 2), model.penalty * SEARCH))
    candidates = grower.beam(BEAM, seeds(model))
    worths = [
        worth * growing.LENGTH_DISCOUNT ** len(rule)
        for rule, worth in zip(
            candidates,
            model.space.map(lambda rule: model.worth(rule, slopes, curvatures), candidates),
            strict=True,
        )
    ]
    if max(worths, default=0.0) < 1e-3:
        return False
    model.add(candidates[int(np.argmax(worths))])
    model.fit(STEPS)
    size = len(model.rules) - 1
    if size in (1, 2, 4) or size % 8 == 0:
        model.refresh()
    return True


SEEDS = 4
def seeds(model):
    pool = list(dict.fromkeys(r[:at] + r[at + 1 :] for r in model.rules for at in range(len(r) + 1)))
    model.turn = getattr(model, "turn", 0) + 1
    return [pool[i] for i in np.random.default_rng(model.turn).permutation(len(pool))[:SEEDS]]


def _stats(model: Ensemble, slopes: Floats, curvatures: Floats) -> Floats:
    """Histogram inputs. Of very many classes, only the worst fitted guide the search."""
    room = int(np.clip(MAX_HISTOGRAM // (2 * int(model.space.starts[-1])), 1, MAX_OUTPUTS))
    if slopes.shape[1] > room:
        losses = np.bincount(model.labels, model.losses * model.weights, slopes.shape[1])
        worst = np.argsort(-losses, kind="stable")[:room]
        slopes, curvatures = slopes.take(worst, axis=1), curvatures.take(worst, axis=1)
    return np.concatenate([slopes, curvatures], axis=1)


def drop_rule(model: Ensemble) -> None:
    """Drop the rule that the others can best make up for."""
    model.drop(1 + int(np.argmin(model.importances()[1:].sum(axis=1))))
    model.fit(STEPS)


def exchange_rules(model: Ensemble) -> None:
    """Grow past the present size and prune back: early rules often become dispensable."""
    size = len(model.rules)
    for _ in range(size // 4 + 1):
        add_rule(model)
    model.refresh()
    while len(model.rules) > size:
        drop_rule(model)


def reshape_rules(model: Ensemble) -> None:
    """Let each rule in turn move to the cases that its points help most.

    With the points held still, what a case gains from them is known exactly, so the loss falls.
    """
    space = model.space
    for term in range(1, len(model.rules)):
        rule = model.rules[term]
        sign = np.ones(len(model.labels))
        sign[space.matching(rule, space.all_rows)] = -1.0
        _, toggled = softmax(model.scores + sign[:, None] * model.points[term], model.labels)
        stats = np.stack([(model.losses - toggled) * sign * model.weights, model.weights], axis=1)
        better = Grower(space, model.rows, stats, 0.0).polish(rule)
        if better not in model.rules:
            model.replace(term, better)
    model.refresh()
    model.fit(2 * STEPS)
