"""Kernels that look condsets up by their subsets: joining candidates, and finding general rules.

A condset's hash is the sum of its items' random 64-bit hashes, so a subset's hash is one
subtraction away. Tables are open-addressed rows of (hash, value), where a value of 0 is empty.
"""

import numpy as np

from diskcarm.engine.hashing import scramble
from diskcarm.jit import kernel
from diskcarm.values import Array

PREFIX, RULE = 1, 2
"""A node of the CR-tree either only leads to longer rules, or ends a rule."""


def item_hashes(count: int) -> Array:
    return scramble(np.arange(count)).view(np.int64)


def _table(entries: int) -> Array:
    return np.zeros((2 << int(entries * 1.2).bit_length(), 2), np.int64)


@kernel
def _slot(table: Array, key: int) -> int:
    """Where a hash is, or would go."""
    slot = (key >> 16) & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


def join(
    sets: Array,
    live: int,
    measures: Array,
    exclusive: Array,
    required: int,
    complete: bool,
    most: int,
) -> tuple[Array, Array]:
    """Join pairs of sets that differ in one item into at most `most` longer condsets.

    Returns them, and for each the lowest `measures` among its subsets in `sets`. Only the first
    `live` sets are joined, and a condset that has one of the other sets as a subset is left out.
    So is one with two items of an `exclusive` group. The first `required` items never differ.

    If `complete`, this is Apriori's join: every subset must be live. Otherwise two live subsets
    are enough, and the condsets made from the earliest sets come first.
    """
    length = sets.shape[1]
    free = 1 if complete else length - required
    items, least = np.empty((most, length + 1), np.int32), np.empty((most, 2))
    item_hash = item_hashes(len(exclusive))
    known, siblings = _table(len(sets)), _table(live * free)
    earlier = np.empty(live * length, np.int64)
    hashes = np.einsum("sk->s", item_hash.take(sets))
    index = item_hash, hashes, known, siblings, earlier
    found = _join(sets, live, measures, exclusive, required, complete, *index, items, least)
    return items[:found].copy(), least[:found].copy()


@kernel
def _join(
    sets: Array,
    live: int,
    measures: Array,
    exclusive: Array,
    required: int,
    complete: bool,
    item_hash: Array,
    hashes: Array,
    known: Array,
    siblings: Array,
    earlier: Array,
    items: Array,
    least: Array,
) -> int:
    length, found = sets.shape[1], 0
    for one in range(len(sets)):
        slot = _slot(known, hashes[one])
        known[slot, 0], known[slot, 1] = hashes[one], one + 1
    for one in range(live):
        for place in range(length - 1 if complete else required, length):
            # Sets that are equal but for one item are siblings. `earlier` links them in a list,
            # where a link stands for a set and the place of that item.
            core = hashes[one] - item_hash[sets[one, place]]
            slot = _slot(siblings, core)
            link = earlier[one * length + place] = siblings[slot, 1]
            siblings[slot, 0], siblings[slot, 1] = core, one * length + place + 1
            while link:
                other, item = (link - 1) // length, sets.flat[link - 1]
                link = earlier[link - 1]
                if exclusive[item] == exclusive[sets[one, place]]:
                    continue
                if found == len(items):
                    return found
                wanted = True
                for measure in range(2):
                    least[found, measure] = min(measures[one, measure], measures[other, measure])
                for dropped in range(required, length):
                    if dropped != place:
                        subset = hashes[one] + item_hash[item] - item_hash[sets[one, dropped]]
                        third = known[_slot(known, subset), 1] - 1
                        # A third subset that came earlier has already made this candidate.
                        if third >= live or (third < 0 if complete else 0 <= third < one):
                            wanted = False
                            break
                        for measure in range(2 if third >= 0 else 0):
                            least[found, measure] = min(
                                least[found, measure], measures[third, measure]
                            )
                if wanted:
                    at = length
                    while at > required and sets[one, at - 1] > item:
                        items[found, at] = sets[one, at - 1]
                        at -= 1
                    items[found, at] = item
                    for before in range(at):
                        items[found, before] = sets[one, before]
                    found += 1
    return found


def has_no_general(condsets: Array, labels: Array) -> Array:
    """Mark each rule unless an earlier one has the same label and a subset of its items.

    This is the job of CMAR's CR-tree. Here the tree is a hash table of its paths from the root.
    """
    items = int(condsets.max(initial=0)) + 1
    item_hash = item_hashes(items + int(labels.max(initial=0)) + 1)
    keep, roots = np.zeros(len(labels), bool), item_hash[items:][labels]
    stack = np.empty((condsets.shape[1] + 1, 2), np.int64)
    tree, done = _table(len(keep) // 8 + 1_024), 0
    while (done := _grow_tree(condsets, roots, item_hash, tree, stack, keep)) < len(keep):
        tree = np.zeros((len(tree) * (4 if done < len(keep) // 2 else 2), 2), np.int64)
    return keep


@kernel
def _grow_tree(
    items: Array, roots: Array, item_hash: Array, tree: Array, stack: Array, keep: Array
) -> int:
    """Insert the rules in order, and return how many were done before the tree was full.

    The caller then retries with a larger tree, and rules already marked `keep` go straight in.
    """
    nodes = 0
    for rule in range(len(items)):
        length = 0
        while length < items.shape[1] and items[rule, length] >= 0:
            length += 1
        if (nodes + length) * 2 > len(tree):
            return rule
        depth, general = -1 if keep[rule] else 0, False
        stack[0, 0], stack[0, 1] = roots[rule], 0
        while depth >= 0 and not general:
            place = stack[depth, 1]
            if place == length:
                depth -= 1
                continue
            stack[depth, 1] += 1
            path = stack[depth, 0] + item_hash[items[rule, place]]
            node = tree[_slot(tree, path), 1]
            general = node == RULE
            if node == PREFIX:
                depth += 1
                stack[depth, 0], stack[depth, 1] = path, place + 1
        if not general:
            keep[rule], path = True, roots[rule]
            for place in range(length):
                path += item_hash[items[rule, place]]
                slot = _slot(tree, path)
                nodes += tree[slot, 1] == 0
                tree[slot, 0], tree[slot, 1] = path, RULE if place == length - 1 else PREFIX
    return len(items)
