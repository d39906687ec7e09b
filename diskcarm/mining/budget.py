"""Shares `--max-candidates` between lengths and classes, by counts alone, so that runs repeat."""

from dataclasses import dataclass

import numpy as np

from diskcarm.errors import DiskcarmError
from diskcarm.mining.candidate_gen import CandidateGen, Candidates
from diskcarm.options.settings import Resources
from diskcarm.values import Array

SMALL_CLASS = 10
SMALL_POOL = 2_000
"""A class of fewer than SMALL_CLASS cases gets at most SMALL_POOL candidates. It would otherwise
use up the budget: two cases that agree in 30 columns make 2**30 frequent condsets."""

LEVEL_SHARE = 1 / 2
"""The share of what is left that one length may use, so that longer rules get their turn."""

LAST_SHARE = 1 / 20
"""When less than this share of a pool is left, the next length may use all of it."""


def room_for(resources: Resources, length: int, rules_held: int) -> int:
    """How many candidates of a length fit in memory, with their copies, tables and counts."""
    rule_bytes = 12 * length + 110
    candidate_bytes = 28 * length + 130 + 24 * resources.workers
    return max((resources.spare - rules_held * rule_bytes) // candidate_bytes, 0)


@dataclass
class _Pool:
    labels: list[int]
    size: int | None
    """The candidates that these classes may have between them, or None for no limit."""
    spent: int = 0
    last_level: int = 0


class Budget:
    def __init__(self, size: int, class_cases: Array, cut_short: Array) -> None:
        self.complete_to: list[int | None] = [0 if cut else None for cut in cut_short]
        """Per class, the length up to which every candidate was counted; None if all were."""
        small = (class_cases < SMALL_CLASS) & bool(size)
        self.small_classes: list[int] = np.flatnonzero(small).tolist()
        each = min(SMALL_POOL, size // len(class_cases))
        self._pools = [_Pool([label], each) for label in self.small_classes]
        rest = size - each * len(self.small_classes) if size else None
        self._pools.append(_Pool(np.flatnonzero(~small).tolist(), rest))

    def next_level(self, candidate_gen: CandidateGen, room: int) -> dict[int, Candidates]:
        """Each class's next candidates. More than `room` in all would not fit, and is an error."""
        chosen: dict[int, Candidates] = {}
        for pool in self._pools:
            found = self._from_pool(pool, candidate_gen, room)
            pool.last_level = sum(len(some.items) for some in found.values())
            pool.spent += pool.last_level
            chosen |= found
            if (room := room - pool.last_level) < 0:
                raise DiskcarmError(
                    f"the rules of {candidate_gen.length} conditions do not fit in --memory; set "
                    "--max-candidates or --max-length lower, or --min-support or --memory higher"
                )
        return chosen

    def _from_pool(
        self, pool: _Pool, candidate_gen: CandidateGen, room: int
    ) -> dict[int, Candidates]:
        parents = {label: candidate_gen.parents(label) for label in pool.labels}
        labels = sorted((label for label in parents if parents[label]), key=parents.__getitem__)
        if pool.size is None:
            return self._all(labels, candidate_gen, room + 1)
        left = pool.size - pool.spent
        quota = left if left < pool.size * LAST_SHARE else int(left * LEVEL_SHARE)
        if all(self.complete_to[label] is None for label in labels):
            # A level at most twice the last may exceed its quota: the search may yet be complete.
            whole = max(quota, min(left, 2 * pool.last_level))
            found = self._all(labels, candidate_gen, min(whole, room) + 1)
            if sum(len(some.items) for some in found.values()) <= whole:
                return found
        found = {}
        for served, label in enumerate(labels):
            share = min(-(-quota // (len(labels) - served)), room + 1)
            found[label] = self._within(label, candidate_gen, share)
            quota, room = quota - len(found[label].items), room - len(found[label].items)
        return found

    @staticmethod
    def _all(labels: list[int], candidate_gen: CandidateGen, most: int) -> dict[int, Candidates]:
        found = {}
        for label in labels:
            found[label] = candidate_gen(label, most, complete=True)
            most -= len(found[label].items)
        return found

    def _within(self, label: int, candidate_gen: CandidateGen, share: int) -> Candidates:
        """All of a class's candidates if they fit its share, else the most promising."""
        if self.complete_to[label] is None:
            found = candidate_gen(label, share + 1, complete=True)
            if len(found.items) <= share:
                return found
            self.complete_to[label] = candidate_gen.length - 1
        return candidate_gen(label, share, complete=False)
