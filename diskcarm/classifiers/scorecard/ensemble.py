"""A set of rules with real-valued points, fitted jointly by penalized maximum likelihood."""

import numpy as np
from numpy.typing import NDArray

from diskcarm.classifiers.scorecard import logistic
from diskcarm.classifiers.scorecard.binned import BinnedSample
from diskcarm.classifiers.scorecard.terms import Condset, Floats, Labels, Rows

BASE_PENALTY = 0.01
"""The penalty on the base points: just enough to keep those of an absent class finite."""

PENALTY_PER_TEST = 2.0
"""Each test after a rule's first adds this multiple of the penalty: long rules overfit more."""

CONVERGED = 1e-4
"""A fit ends when a Newton step promises less than this share of the objective."""


def dot(left: Floats, right: Floats) -> float:
    """A dot product that stays clear of BLAS, whose sums depend on its number of threads."""
    return float(np.einsum("i,i->", left.ravel(), right.ravel()))


def column_sums(values: Floats) -> Floats:
    """On a few long columns this is several times faster than `sum`."""
    return np.asarray(np.einsum("ck->k", values))


def predicted_classes(scores: Floats) -> NDArray[np.intp]:
    """Two classes share one output, which is positive for the second class."""
    return np.asarray(scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1), np.intp)


class Ensemble:
    """A logistic model whose terms are rules. Term 0, the empty rule, holds the base points.

    Cases of weight zero are scored but not learnt from. `inverse` is each output's inverse Hessian,
    at the curvatures of the last `refresh`, and is updated as rules come and go. It gives the
    Newton steps of `fit`, and tells what a rule is worth once the other points have adjusted.
    """

    def __init__(
        self, sample: BinnedSample, labels: Labels, weights: Floats, classes: int, penalty: float
    ) -> None:
        self.sample, self.labels, self.weights, self.penalty = sample, labels, weights, penalty
        self.rows = sample.all_rows[weights > 0]
        self.rules: list[Condset] = [()]
        self.additions = 0
        self._covers = [sample.fingerprint(self.rows)]
        self.matches = np.ones((len(labels), 1), np.uint64)
        prior = np.log(np.bincount(labels, weights, classes) + BASE_PENALTY)
        self.prior = np.diff(prior) if classes == 2 else prior - prior.mean()
        self.move_to(self.prior[None])
        self.refresh()

    def ridge(self, rule: Condset) -> float:
        """The L2 penalty on a rule's points."""
        return self.penalty * (1 + PENALTY_PER_TEST * (len(rule) - 1)) if rule else BASE_PENALTY

    @property
    def penalties(self) -> Floats:
        return np.array([self.ridge(rule) for rule in self.rules])[:, None]

    def scores_of(self, points: Floats) -> Floats:
        scores = np.zeros((len(self.labels), points.shape[1]))
        logistic.spread(self.matches, points, scores)
        return scores

    def move_to(self, points: Floats, scores: Floats | None = None) -> None:
        self.points = points
        self.scores = self.scores_of(points) if scores is None else scores
        self.chances, self.losses = logistic.softmax(self.scores, self.labels)

    def objective(self) -> float:
        return dot(self.losses, self.weights) + dot(self.penalties * self.points, self.points) / 2

    def derivatives(self) -> tuple[Floats, Floats]:
        """Slopes and curvatures of the log likelihood, by case and output."""
        slopes, curvatures = np.empty_like(self.chances), np.empty_like(self.chances)
        logistic.derive(self.chances, self.labels, self.weights, slopes, curvatures)
        return slopes, curvatures

    def fit(self, steps: int, free: NDArray[np.bool_] | bool = True) -> None:
        """Improve the `free` points by preconditioned conjugate gradients."""
        penalties, objective = self.penalties, self.objective()
        direction = last_slope = np.zeros_like(self.points)
        last_promise = 1.0
        for _ in range(steps):
            slope = (self._sums(self.rows, self.derivatives()[0]) - penalties * self.points) * free
            newton = np.einsum("kij,jk->ik", self.inverse, slope, order="C") * free
            promise = dot(newton, slope)
            if promise < CONVERGED * objective:
                return
            momentum = max(0.0, promise - dot(newton, last_slope)) / last_promise
            direction = newton + momentum * direction
            last_slope, last_promise = slope, promise
            points, scores, change = self.points, self.scores, self.scores_of(direction)
            curvature = logistic.curvature_along(self.chances, self.weights, change)
            step = dot(direction, slope) / (curvature + dot(penalties * direction, direction))
            for _ in range(30):
                self.move_to(points + step * direction, scores + step * change)
                if (reached := self.objective()) <= objective:
                    break
                step /= 3
            objective = reached

    def refresh(self) -> None:
        """Build the inverse Hessian again from the present curvatures."""
        self._curvatures = self.derivatives()[1]
        self.inverse = np.zeros((self.points.shape[1], 0, 0))
        for term, rule in enumerate(self.rules):
            self._border(self.sample.matching(rule, self.rows), term)

    def is_new(self, rows: Rows) -> bool:
        """Whether the rows differ from those of every term, and from their complement."""
        own = self.sample.fingerprint(rows)
        return own not in self._covers and self._covers[0] - own not in self._covers

    def worth(self, rule: Condset, slopes: Floats, curvatures: Floats) -> float:
        """Twice the predicted fall in loss from adding the rule and fitting all points again."""
        rows = self.sample.matching(rule, self.rows)
        if not self.is_new(rows):
            return 0.0
        overlap = self._sums(rows, self._curvatures)
        explained = np.einsum("ik,ki->k", overlap, np.einsum("kij,jk->ki", self.inverse, overlap))
        novelty = np.maximum(1 - explained / overlap[0], 0.0)
        slope = column_sums(slopes.take(rows, axis=0))
        curvature = column_sums(curvatures.take(rows, axis=0))
        return float((slope**2 / (curvature * novelty + self.ridge(rule))).sum())

    def importances(self) -> Floats:
        """Twice the rise in loss from zeroing each of the points, once the others adjust."""
        return np.asarray(self.points**2 / np.einsum("kii->ik", self.inverse))

    def add(self, rule: Condset) -> None:
        """Append a rule with no points yet."""
        term = len(self.rules)
        if term == 64 * self.matches.shape[1]:
            self.matches = np.pad(self.matches, ((0, 0), (0, 1)))
        rows = self.sample.matching(rule, self.rows)
        self.rules.append(rule)
        self._covers.append(self.sample.fingerprint(rows))
        self.additions += 1
        self.points = np.concatenate([self.points, np.zeros_like(self.points[:1])])
        self._mark(term, rule)
        self._border(rows, term)

    def replace(self, term: int, rule: Condset) -> None:
        """Give a term's points to another rule. Call `refresh` after the last replacement."""
        self.rules[term] = rule
        self._covers[term] = self.sample.fingerprint(self.sample.matching(rule, self.rows))
        self._mark(term, rule)
        self.move_to(self.points)

    def drop(self, term: int) -> None:
        """Remove a rule, handing its work to the others; the last rule takes its place."""
        column = self.inverse[:, term]
        ratios = column / column[:, term, None]
        inverse = self.inverse - ratios[:, :, None] * column[:, None, :]
        points = self.points - ratios.T * self.points[term]
        last = len(self.rules) - 1
        order = [last if other == term else other for other in range(last)]
        self._mark(term, self.rules[last])
        self._mark(last, None)
        self.rules = [self.rules[other] for other in order]
        self._covers = [self._covers[other] for other in order]
        self.inverse = inverse[:, order][:, :, order]
        self.move_to(np.ascontiguousarray(points[order]))

    def _mark(self, term: int, rule: Condset | None) -> None:
        """Set the term's bit in `matches` for the cases that the rule matches, and no others."""
        word, bit = self.matches[:, term // 64], np.uint64(1 << term % 64)
        word &= ~bit
        if rule is not None:
            word[self.sample.matching(rule, self.sample.all_rows)] |= bit

    def _sums(self, rows: Rows, values: Floats) -> Floats:
        sums = np.zeros(self.points.shape)
        logistic.gather(self.matches, rows, values, sums)
        return sums

    def _border(self, rows: Rows, term: int) -> None:
        """Extend the inverse by a term's row and column, by way of the Schur complement."""
        overlap = self._sums(rows, self._curvatures)
        solved = np.einsum("kij,jk->ki", self.inverse, overlap[:term])
        rest = np.maximum(overlap[term] - np.einsum("ki,ik->k", solved, overlap[:term]), 0.0)
        edge = np.concatenate([solved, np.full((len(solved), 1), -1.0)], axis=1)
        rest += self.ridge(self.rules[term])
        inverse = edge[:, :, None] * (edge / rest[:, None])[:, None]
        inverse[:, :term, :term] += self.inverse
        self.inverse = inverse
