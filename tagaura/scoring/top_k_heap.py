"""A fixed-size binary min-heap in parallel arrays of rows and scores.

The root, at index 0, is the worst entry: the lowest score, and among equal scores the highest row.
"""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached, compile_without_refcount


@compile_without_refcount
def replace_heap_root(rows: Array, scores: Array, row: int, score: float) -> None:
    """Replace the worst entry with `row` and `score`, and sift it down."""
    parent = 0
    while 2 * parent + 1 < len(rows):
        child, right = 2 * parent + 1, 2 * parent + 2
        if right < len(rows) and (scores[right], -rows[right]) < (scores[child], -rows[child]):
            child = right
        if (score, -row) <= (scores[child], -rows[child]):
            break
        rows[parent], scores[parent] = rows[child], scores[child]
        parent = child
    rows[parent], scores[parent] = row, score


@compile_without_refcount
def sort_heap(rows: Array, scores: Array) -> None:
    """Heapsort the entries in place, from the best to the worst."""
    for last in range(len(rows) - 1, 0, -1):
        row, score = rows[last], scores[last]
        rows[last], scores[last] = rows[0], scores[0]
        replace_heap_root(rows[:last], scores[:last], row, score)


@compile_cached
def sort_indices_descending(values: Array) -> Array:
    """Return a stable descending argsort of `values`. numba's own takes seconds to compile."""
    indices, heap_values = np.full(len(values), -1), np.full(len(values), -np.inf)
    for index in range(len(values)):
        replace_heap_root(indices, heap_values, index, values[index])
    sort_heap(indices, heap_values)
    return indices
