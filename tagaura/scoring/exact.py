"""The exact score of one artist.

Every exact score accumulates its terms in ascending order and in float64, so the top-k search, the
exhaustive scores and the explanations are bitwise equal.
"""

from __future__ import annotations

import math

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached, compile_inline, compile_without_refcount
from tagaura.scoring.types import ArtistAttribute, SparseVectors

PRIOR = int(ArtistAttribute.PRIOR)
#: The stride of linear probing. Term ids often come in runs, which a stride of 1 would cluster.
_PROBE_STRIDE = 97


@compile_cached
def build_term_table(terms: Array) -> tuple[Array, Array]:
    """Build an open-addressing hash table of the distinct `terms`, for `find_term_index`.

    Return `table` (uint32, a power-of-two length), which maps a slot to an index into `terms`, and
    `keys` (int32), which is `terms` followed by a sentinel -1 that every empty slot points to.
    """
    size = 16
    while size < 16 * len(terms):
        size *= 2
    table, keys = np.full(size, len(terms), np.uint32), np.full(len(terms) + 1, -1, np.int32)
    for index in range(len(terms)):
        slot = np.uint32(terms[index] & (size - 1))
        while table[slot] != len(terms):
            slot = np.uint32((slot + _PROBE_STRIDE) & (size - 1))
        table[slot], keys[index] = index, terms[index]
    return table, keys


@compile_inline
def find_term_index(term: int, table: Array, keys: Array) -> int:
    """Return the index of `term` among the table's terms, or their count if it is absent."""
    slot = np.uint32(term & (len(table) - 1))
    # A single branch tests for a collision (neither `term` nor empty), which is rare and therefore
    # well predicted.
    while min(np.uint32(keys[table[slot]] ^ term), np.uint32(~keys[table[slot]])):
        slot = np.uint32((slot + _PROBE_STRIDE) & (len(table) - 1))
    return table[slot]  # type: ignore[no-any-return]


@compile_inline
def compute_forward_dot(
    start: int,
    stop: int,
    row_terms: Array,
    row_weights: Array,
    table: Array,
    keys: Array,
    padded_weights: Array,
) -> float:
    """Return the dot product of a query and the entries `start:stop` of the forward index.

    `table` and `keys` come from `build_term_table`. `padded_weights` is the query's weights and a
    final 0, which terms outside the query select without a branch.
    """
    total, last_term = 0.0, keys[len(keys) - 2]
    for entry in range(np.uint64(start), np.uint64(stop)):
        if row_terms[entry] > last_term:
            break
        total += padded_weights[find_term_index(row_terms[entry], table, keys)] * row_weights[entry]
    return total


@compile_without_refcount
def search_sorted(values: Array, start: int, stop: int, target: int) -> int:
    """Return the first index in `start:stop` where the ascending `values` reach `target`.

    This is a binary search. It returns `stop` if every value is smaller.
    """
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if values[middle] < target else (start, middle)
    return start


@compile_without_refcount
def compute_inverted_dot(row: int, inverted: SparseVectors, terms: Array, weights: Array) -> float:
    """Return the dot product of a query and the artist `row`, by binary search in posting lists.

    This serves queries on the fields that the forward index omits.
    """
    total = 0.0
    for index in range(len(terms)):
        stop = inverted.stops[terms[index]]
        entry = search_sorted(inverted.indices, inverted.starts[terms[index]], stop, row)
        if entry < stop and inverted.indices[entry] == row:
            total += weights[index] * inverted.weights[entry]
    return total


@compile_inline
def compute_distance_decay(row: int, attributes: Array, decay_rules: Array) -> float:
    """Return `exp(-Σ rate · |attribute - value|)` for the artist `row`, which is at most 1.

    `decay_rules` has shape (rules, 3): attribute, value and rate. A NaN attribute adds no distance.
    """
    distance = 0.0
    for rule in range(len(decay_rules)):
        difference = abs(attributes[np.int64(decay_rules[rule, 0]), row] - decay_rules[rule, 1])
        distance += 0.0 if np.isnan(difference) else difference * decay_rules[rule, 2]
    return math.exp(-distance)


@compile_inline
def compute_multiplier(row: int, attributes: Array, use_prior: bool, decay_rules: Array) -> float:
    """Return the factor of the artist's dot product: its prior times its distance decay."""
    prior = np.float64(attributes[PRIOR, row]) if use_prior else 1.0
    return prior * compute_distance_decay(row, attributes, decay_rules)
