"""Places in an ascending array. Keys are found faster than `np.searchsorted` finds them."""

import numpy as np

from diskcarm.jit import kernel
from diskcarm.values import Array


def floors(keys: Array, ascending: Array) -> Array:
    """For each key, the place of the last one in `ascending` that is no higher, else 0."""
    places = np.empty(len(keys), np.int64)
    _search(keys, ascending, places)
    return places


@kernel
def _search(keys: Array, ascending: Array, places: Array) -> None:
    for at in range(len(keys)):
        last, left = 0, len(ascending)  # a binary search with no branch to mispredict
        while left > 1:
            half = left >> 1
            last += half * (ascending[np.uint64(last + half)] <= keys[at])
            left -= half
        places[at] = last


def among(keys: Array, ascending: Array) -> Array:
    """Whether each key is in `ascending`, which must not be empty."""
    return np.asarray(ascending[floors(keys, ascending)] == keys)


def ranks_within(groups: Array) -> Array:
    """Each element's place within its group, for groups in ascending order."""
    sizes = np.bincount(groups)
    return np.asarray(np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups])
