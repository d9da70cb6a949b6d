"""Selection, sums and products of sparse vectors, for recommendations and similar tags."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, make_read_only
from tagaura.scoring.exact import build_term_table, find_term_index, search_sorted
from tagaura.scoring.jit import compile_cached, compile_inline, prefetch_entries
from tagaura.scoring.types import SparseVectors

#: Selected vectors are scattered in memory, so the loops prefetch the first entries of the vector
#: that comes this many later.
_PREFETCH_DISTANCE, _PREFETCH_ENTRY_COUNT = 6, 128
#: Below this chunk length, finding the chunks' maxima costs more than it saves.
_MIN_CHUNK_LENGTH = 16


def select_rows(matrix: SparseVectors, rows: Array) -> SparseVectors:
    """Return the vectors that `rows` (indices or a boolean mask) select, sharing their entries."""
    starts, stops, indices, weights = matrix
    return SparseVectors(starts[rows], stops[rows], indices, weights)


def concatenate_vectors(vectors: Sequence[tuple[Array, Array]]) -> SparseVectors:
    """Build a matrix from one pair of ascending indices and their weights for each row."""
    return SparseVectors.from_csr(
        compute_offsets(np.array([len(indices) for indices, _ in vectors], np.int64)),
        np.concatenate([np.empty(0, np.int32), *(pair[0] for pair in vectors)], dtype=np.int32),
        np.concatenate([np.empty(0), *(pair[1] for pair in vectors)], dtype=np.float32),
    )


def sum_vectors_sparse(
    vectors: SparseVectors, weights: Array, index_range: tuple[int, int]
) -> tuple[Array, Array, Array]:
    """Compute `Σ weights[i] · vectors[i]` over the half-open `index_range`.

    Return the indices that occur (int32, in order of first occurrence), their sums (float64), and
    the number of vectors that have each (int32).
    """
    return _sum_vectors_sparse(*_make_vectors_read_only(vectors), weights, *index_range)


def sum_vectors_dense(vectors: SparseVectors, weights: Array, length: int) -> Array:
    """Return `Σ weights[i] · vectors[i]` as a float64 array of shape (length,)."""
    sums = np.zeros(length)  # allocated here because numpy requests huge pages, and numba does not
    _sum_vectors_dense(*_make_vectors_read_only(vectors), weights, sums)
    return sums


def multiply_by_columns(
    vectors: SparseVectors, indices: Array, values: Array, columns: Array, column_count: int
) -> Array:
    """Return `vectors @ M` as float64 of shape (vectors, column_count).

    `M` is the sparse matrix with `M[indices[i], columns[i]] = values[i]`; `indices` are distinct.
    """
    order = indices.argsort()
    entries = (indices[order].astype(np.int32, copy=False), values[order], columns[order])
    return _multiply_by_columns(*_make_vectors_read_only(vectors), *entries, column_count)


def extract_columns(vectors: SparseVectors, indices: Array) -> Array:
    """Return the weights at the distinct `indices`, as float64 of shape (vectors, indices)."""
    count = len(indices)
    return multiply_by_columns(vectors, indices, np.ones(count), np.arange(count), count)


def select_top_k_indices(values: Array, k: int) -> Array:
    """Return the indices of the `k` largest `values`, descending; the lower index wins a tie."""
    if len(values) <= 4 * k or not k:
        return (-values).argsort(kind="stable")[:k]
    indices: Array = (values >= np.partition(values, -k)[-k]).nonzero()[0]
    return indices.take((-values[indices]).argsort(kind="stable")[:k])


def select_top_k_positive(values: Array, k: int) -> Array:
    """Like `select_top_k_indices`, among the positive values only."""
    threshold = 0.0
    if (chunk_length := len(values) // (2 * k + 1)) >= _MIN_CHUNK_LENGTH and k:
        # At least k values reach the k-th largest of the chunks' maxima.
        maxima = np.maximum.reduceat(values, np.arange(0, len(values), chunk_length))
        threshold = np.partition(maxima, -k)[-k]
    (indices,) = (values >= threshold if threshold > 0 else values > 0).nonzero()
    return indices[select_top_k_indices(values[indices], k)]


def _make_vectors_read_only(vectors: SparseVectors) -> SparseVectors:
    """Return `vectors` with read-only entries, so that numba types them like mapped arrays."""
    if not vectors.indices.flags.writeable:
        return vectors
    indices, weights = vectors.indices.view(), vectors.weights.view()
    return SparseVectors(*vectors[:2], make_read_only(indices), make_read_only(weights))


@compile_cached
def _sum_vectors_sparse(
    starts: Array, stops: Array, indices: Array, values: Array, weights: Array, low: int, high: int
) -> tuple[Array, Array, Array]:
    """Run the loop of `sum_vectors_sparse` over the indices in `low:high`."""
    capacity = min((stops - starts).sum(), high - low)
    slot_indices, counts = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    # `slots[index - low]` is 1 + the position of `index` in the results, or 0 if it has none yet.
    sums, slots, slot_count = np.empty(capacity), np.zeros(high - low, np.int32), 0
    for vector in range(len(starts)):
        entry = search_sorted(indices, starts[vector], stops[vector], low)
        while entry < stops[vector] and indices[entry] < high:
            slot = slots[indices[entry] - low] - 1
            if slot < 0:
                slot, slot_count = slot_count, slot_count + 1
                slots[indices[entry] - low] = slot_count
                slot_indices[slot], sums[slot], counts[slot] = indices[entry], 0, 0
            sums[slot] += weights[vector] * values[entry]
            counts[slot] += 1
            entry += 1
    return slot_indices[:slot_count], sums[:slot_count], counts[:slot_count]


@compile_inline
def _prefetch_vector(
    vector: int, starts: Array, stops: Array, indices: Array, values: Array
) -> None:
    """Prefetch the first entries of the vector `_PREFETCH_DISTANCE` after `vector`."""
    later = min(vector + _PREFETCH_DISTANCE, len(starts) - 1)
    prefetch_entries(indices, values, starts[later], stops[later], _PREFETCH_ENTRY_COUNT)


@compile_cached
def _sum_vectors_dense(
    starts: Array, stops: Array, indices: Array, values: Array, weights: Array, sums: Array
) -> None:
    """Run the loop of `sum_vectors_dense`, accumulating into `sums`."""
    for vector in range(len(starts)):
        _prefetch_vector(vector, starts, stops, indices, values)
        weight = weights[vector]
        for entry in range(np.uint64(starts[vector]), np.uint64(stops[vector])):
            sums[np.uint32(indices[entry])] += weight * values[entry]


@compile_cached
def _multiply_by_columns(
    starts: Array,
    stops: Array,
    indices: Array,
    values: Array,
    right_indices: Array,
    right_values: Array,
    right_columns: Array,
    column_count: int,
) -> Array:
    """Run the loop of `multiply_by_columns`. The `right_` arrays are the entries of `M`."""
    sums = np.zeros((len(starts), column_count))
    table, keys = build_term_table(right_indices)
    for vector in range(len(starts) if len(right_indices) else 0):
        _prefetch_vector(vector, starts, stops, indices, values)
        for entry in range(np.uint64(starts[vector]), np.uint64(stops[vector])):
            match = find_term_index(indices[entry], table, keys)
            if match < len(right_indices):
                sums[vector, right_columns[match]] += right_values[match] * values[entry]
    return sums


@partial(compile_cached, fastmath=True)
def add_matrix_vector_product(matrix: Array, vector: Array, indices: Array, sums: Array) -> None:
    """Add `matrix @ vector` to `sums[indices]`, for a float32 `matrix`, accumulating in float64.

    BLAS would either accumulate in float32, so that the reasons would not sum to the score, or
    copy the whole matrix to float64.
    """
    for row in range(len(matrix)):
        product = 0.0
        for column in range(len(vector)):
            product += matrix[row, column] * vector[column]
        sums[indices[row]] += product
