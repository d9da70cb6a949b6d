"""Sparse (artist, context item) matrices of score contributions.

Their size is bounded by the stored entries of the vectors involved. A dense matrix would grow with
the product of the profile size and the item count.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array, make_read_only
from tagaura.scoring.exact import build_term_table, find_term_index
from tagaura.scoring.jit import compile_cached
from tagaura.scoring.types import SparseVectors


class Contributions(NamedTuple):
    """A matrix in coordinate format. `artists` are indices into the caller's list of rows."""

    artists: Array
    items: Array
    values: Array

    def scale_artists(self, factors: Array) -> Contributions:
        return Contributions(self.artists, self.items, self.values * factors.take(self.artists))

    def scale_items(self, factors: Array) -> Contributions:
        return Contributions(self.artists, self.items, self.values * factors.take(self.items))

    def sum_by_artist(self, artist_count: int) -> Array:
        return np.bincount(self.artists, self.values, artist_count).astype(np.float64, copy=False)

    def sum_by_item(self, item_count: int) -> Array:
        return np.bincount(self.items, self.values, item_count).astype(np.float64, copy=False)


def convert_dense_contributions(matrix: Array) -> Contributions:
    """Return the non-zero entries of a dense (artists, items) matrix."""
    artists, items = matrix.nonzero()
    return Contributions(artists.copy(), items.copy(), matrix[artists, items])


def compute_term_contributions(
    artist_vectors: SparseVectors, terms: Array, factors: Array, items: Array
) -> Contributions:
    """Return `Σ factors[i] · vector[terms[i]]` for each artist, summed by `items[i]`."""
    starts, stops, indices, weights = artist_vectors
    # Read-only like memory-mapped arrays, so that one compiled signature serves both.
    stored = make_read_only(indices.view()), make_read_only(weights.view())
    return Contributions(
        *_multiply_sparse(starts, stops, *stored, terms.astype(np.int32), factors, items)
    )


def find_item_entries(item_vectors: SparseVectors, rows: Array) -> Contributions:
    """Return the entries at the distinct `rows` of item vectors that are indexed by row."""
    ones, positions = np.ones(len(rows)), np.arange(len(rows))
    items, artists, values = compute_term_contributions(item_vectors, rows, ones, positions)
    return Contributions(artists, items, values)


@compile_cached
def _multiply_sparse(
    starts: Array,
    stops: Array,
    indices: Array,
    weights: Array,
    terms: Array,
    factors: Array,
    columns: Array,
) -> tuple[Array, Array, Array]:
    """Gustavson's sparse product of the vectors with a matrix that has one entry for each term."""
    capacity, count = np.minimum(stops - starts, len(terms)).sum(), 0
    out_vectors, out_columns = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    out_values = np.empty(capacity)
    table, keys = build_term_table(terms)
    slots = np.full(columns.max() + 1 if len(terms) else 0, -1)  # each column's latest output entry
    for vector in range(len(starts)):
        first_slot = count
        for entry in range(starts[vector], stops[vector]):
            term_index = find_term_index(indices[entry], table, keys)
            if term_index < len(terms):
                column = columns[term_index]
                if slots[column] < first_slot:
                    slots[column] = count
                    out_vectors[count], out_columns[count], out_values[count] = vector, column, 0.0
                    count += 1
                out_values[slots[column]] += factors[term_index] * weights[entry]
    return out_vectors[:count], out_columns[:count], out_values[:count]


@compile_cached
def allocate_group_offsets(groups: Array, values: Array, group_count: int, limit: int) -> Array:
    """Return CSR offsets with a slot for each group's non-zero values, up to `limit` of them."""
    counts = np.zeros(group_count + 1, np.int64)
    for entry in range(len(groups)):
        if values[entry] and counts[groups[entry] + 1] < limit:
            counts[groups[entry] + 1] += 1
    return counts.cumsum()


@compile_cached
def select_largest_by_group(
    groups: Array, keys: Array, values: Array, offsets: Array
) -> tuple[Array, Array, Array]:
    """Fill each group's slots with its values of largest magnitude, by insertion sort.

    Return the selected keys and values, and each group's sum of the other values. The lower key
    wins a tie. `offsets` comes from `allocate_group_offsets`.
    """
    top_keys, top_values = np.zeros(offsets[-1], np.int64), np.zeros(offsets[-1])
    ends, rests = offsets[:-1].copy(), np.zeros(len(offsets) - 1)
    for entry in range(len(groups)):
        group, key, value = groups[entry], keys[entry], values[entry]
        if not value:
            continue
        slot, stop = ends[group], offsets[group + 1]
        ends[group] = min(slot + 1, stop)
        while slot > offsets[group] and (abs(top_values[slot - 1]), key) < (
            abs(value),
            top_keys[slot - 1],
        ):
            if slot == stop:
                rests[group] += top_values[slot - 1]
            else:
                top_keys[slot], top_values[slot] = top_keys[slot - 1], top_values[slot - 1]
            slot -= 1
        if slot == stop:
            rests[group] += value
        else:
            top_keys[slot], top_values[slot] = key, value
    return top_keys, top_values, rests
