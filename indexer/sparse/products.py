"""Reductions of sparse matrix products, computed without materialising the product."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached, prefetch

from .field_matrix import CsrMatrix, expand_row_values, filter_entries, get_jit_arrays

#: A row with more than this fraction of non-zeros is stored dense, and added with SIMD.
_DENSE_ROW_RATIO = 1 / 12
#: Scores are split into this many interleaved groups, whose maxima take one SIMD pass.
_STRIDE = 64
_PREFETCH_DISTANCE = 6


def prepare_top_k_sums(right: CsrMatrix, k: int) -> Callable[[CsrMatrix, Array], Array]:
    """Return a function of `(left, skipped_columns)`: the top-`k` row sums of `left @ right`.

    Its result has shape (rows of `left`,). Row i ignores column `skipped_columns[i]`, unless that
    is -1. Entries must be positive, and `right` should have few columns, because each row of the
    product is accumulated densely.
    """
    column_count = right.shape[1]
    (dense_rows,) = np.nonzero(np.diff(right.indptr) > _DENSE_ROW_RATIO * column_count)
    dense = np.zeros((len(dense_rows), column_count + -column_count % _STRIDE), np.float32)
    dense[:, :column_count] = right[dense_rows].toarray()
    dense_indices, right_arrays = np.full(right.shape[0], -1, np.int32), get_jit_arrays(right)
    dense_indices[dense_rows] = np.arange(len(dense_rows))
    return lambda left, skipped_columns: _compute_top_k_sums(
        *get_jit_arrays(left), *right_arrays, dense_indices, dense, skipped_columns, k
    )


def compute_pair_products(vectors: CsrMatrix, pairs: CsrMatrix) -> Array:
    """Return `vectors[a] · vectors[b]` for each entry (a, b) of `pairs`, with shape (nnz,)."""
    products, dense = np.empty(pairs.nnz, np.float32), np.zeros(vectors.shape[1], np.float32)
    _compute_pair_products(*get_jit_arrays(pairs)[:2], *get_jit_arrays(vectors), dense, products)
    return products


def remove_diagonal(matrix: CsrMatrix) -> CsrMatrix:
    """Return `matrix` without the entries whose row equals their column."""
    rows = np.arange(matrix.shape[0], dtype=matrix.indices.dtype)
    return filter_entries(matrix, matrix.indices != expand_row_values(matrix, rows))


@compile_cached
def _compute_top_k_sums(
    left_offsets: Array,
    left_columns: Array,
    left_values: Array,
    right_offsets: Array,
    right_columns: Array,
    right_values: Array,
    dense_indices: Array,
    dense: Array,
    skipped_columns: Array,
    k: int,
) -> Array:
    """Return the sum of the `k` largest values in each row of `left @ right`.

    `dense_indices[r]` is the index in `dense` of row r of `right`, or -1 if that row is sparse.
    Each of the `k` maxima is extracted by rescanning only the group that contains it.
    """
    column_count = dense.shape[1]
    last_entry: Any = len(left_columns) - 1
    totals, sums = np.zeros(len(skipped_columns), np.float32), np.zeros(column_count, np.float32)
    # Positive floats are ordered as their int32 bit patterns are, and integer maxima vectorise.
    bits, group_maxima = sums.view(np.int32), np.zeros(_STRIDE, np.int32)
    for row in range(len(skipped_columns)):
        for entry in range(left_offsets[row], left_offsets[row + 1]):
            # Most rows of `right` miss the cache: prefetch their offsets, and later their entries.
            future_row = left_columns[min(np.int64(entry) + 2 * _PREFETCH_DISTANCE, last_entry)]
            future_offset = right_offsets[
                left_columns[min(np.int64(entry) + _PREFETCH_DISTANCE, last_entry)]
            ]
            prefetch(right_offsets, future_row)
            prefetch(dense_indices, future_row)
            prefetch(right_columns, future_offset)
            prefetch(right_values, future_offset)
            weight, right_row = left_values[entry], left_columns[entry]
            if dense_indices[right_row] >= 0:
                dense_row = dense[dense_indices[right_row]]
                for column in range(column_count):
                    sums[column] += weight * dense_row[column]
            else:
                for index in range(right_offsets[right_row], right_offsets[right_row + 1]):
                    sums[right_columns[index]] += weight * right_values[index]
        if skipped_columns[row] >= 0:
            sums[skipped_columns[row]] = 0
        group_maxima[:] = 0
        for step in range(column_count // _STRIDE):
            for group in range(_STRIDE):
                group_maxima[group] = max(
                    group_maxima[group], bits[np.uint64(step * _STRIDE + group)]
                )
        for _ in range(k):
            best = 0
            for group in range(_STRIDE):
                best = max(best, np.int64(group_maxima[group]) * _STRIDE + group)  # type: ignore[assignment]
            maximum, group = divmod(best, _STRIDE)
            group_maxima[group] = 0
            for step in range(column_count // _STRIDE):
                position = np.uint64(step * _STRIDE + group)
                if bits[position] == maximum:
                    totals[row] += sums[position]
                    bits[position], maximum = 0, -1
                group_maxima[group] = max(group_maxima[group], bits[position])
        sums[:] = 0
    return totals


@compile_cached
def _compute_pair_products(
    pair_offsets: Array,
    pair_columns: Array,
    offsets: Array,
    columns: Array,
    values: Array,
    dense: Array,
    products: Array,
) -> None:
    """Fill `products` by scattering each row into the zeroed buffer `dense`, then gathering."""
    for row in range(len(pair_offsets) - 1):
        if pair_offsets[row] == pair_offsets[row + 1]:
            continue
        for index in range(offsets[row], offsets[row + 1]):
            dense[columns[index]] = values[index]
        for pair in range(pair_offsets[row], pair_offsets[row + 1]):
            total = np.float32(0)
            for index in range(offsets[pair_columns[pair]], offsets[pair_columns[pair] + 1]):
                total += dense[columns[index]] * values[index]
            products[pair] = total
        for index in range(offsets[row], offsets[row + 1]):
            dense[columns[index]] = 0
