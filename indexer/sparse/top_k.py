"""Per-row top-k selection on a CSR matrix, or on a product that is too large to materialise.

Entries must be non-negative: such float32 values are ordered as their int32 bit patterns are, and
the loops compare the bit patterns.
"""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached, prefetch

from .field_matrix import (
    CsrMatrix,
    build_csr,
    build_in_blocks,
    expand_row_values,
    filter_entries,
    get_jit_arrays,
    slice_rows,
)

#: Arrays are padded to a multiple of this length, so that loops vectorise with no remainder.
_SIMD_WIDTH = 32


def select_row_top_k(matrix: CsrMatrix, k: int) -> CsrMatrix:
    """Keep the `k` largest entries of each row. The lower column wins ties."""
    max_row_length = np.diff(matrix.indptr).max(initial=0)
    if max_row_length <= k:
        return matrix
    offsets, _, values = get_jit_arrays(matrix)
    keep_mask = np.ones(matrix.nnz, bool)
    _mark_top_k(
        offsets,
        values.view(np.int32),
        k,
        np.empty(max_row_length + _SIMD_WIDTH, np.int32),
        keep_mask,
    )
    return filter_entries(matrix, keep_mask)


def compute_row_ranks(matrix: CsrMatrix) -> Array:
    """Return each entry's 0-based descending rank in its row, with shape (nnz,).

    The lower column wins ties.
    """
    rows, ranks = (
        expand_row_values(matrix, np.arange(matrix.shape[0])),
        np.empty(matrix.nnz, np.int64),
    )
    order = ((rows << 32) - get_jit_arrays(matrix)[2].view(np.int32)).argsort(kind="stable")
    ranks[order] = np.arange(matrix.nnz) - matrix.indptr[rows]
    return ranks


def multiply_top_k(left: CsrMatrix, right: CsrMatrix, k: int) -> CsrMatrix:
    """Return the `k` largest entries of each row of `left @ right`. Entries must be positive."""
    right_arrays, column_count = get_jit_arrays(right), right.shape[1]

    def multiply_block(rows: slice) -> CsrMatrix:
        left_block = slice_rows(left, rows)
        offsets, capacity = np.zeros(left_block.shape[0] + 1, np.int64), left_block.shape[0] * k
        columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
        _multiply_top_k(
            *get_jit_arrays(left_block), *right_arrays, column_count, k, offsets, columns, values
        )
        return build_csr(offsets, columns[: offsets[-1]], values[: offsets[-1]], column_count)

    return build_in_blocks(multiply_block, left.shape[0])


@compile_cached
def _find_kth_largest(bits: Array, count: int, k: int) -> tuple[int, int]:
    """Return (threshold, tie quota) that select the `k` largest of `bits[:count]`.

    The selection is every value above the threshold, and at most `tie quota` values equal to it.
    The threshold is found by bitwise binary search, which unlike quickselect has no unpredictable
    branch. `bits` needs `_SIMD_WIDTH` spare elements, which are overwritten.
    """
    padded_count = count + -count % _SIMD_WIDTH
    bits[count:padded_count] = -1
    threshold = np.int32(0)
    for bit in range(30, -1, -1):
        candidate, match_count = np.int32(threshold | 1 << bit), np.int32(0)
        for index in range(padded_count):
            match_count = np.int32(match_count + (bits[index] >= candidate))
        if match_count == k:
            return int(candidate), k
        threshold = candidate if match_count > k else threshold
    for index in range(padded_count):
        k -= bits[index] > threshold
    return int(threshold), k


@compile_cached
def _mark_top_k(offsets: Array, bits: Array, k: int, scratch: Array, keep_mask: Array) -> None:
    """In each row with more than `k` entries, clear `keep_mask` for all but the `k` largest."""
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if stop - start > k:
            for index in range(start, stop):
                scratch[index - start] = bits[index]
            threshold, tie_quota = _find_kth_largest(scratch, np.int64(stop - start), k)  # type: ignore[arg-type]
            for index in range(start, stop):
                keep_mask[index] = (bits[index] > threshold) | (
                    (bits[index] == threshold) & (tie_quota > 0)
                )
                tie_quota -= bits[index] == threshold


@compile_cached
def _multiply_top_k(
    left_offsets: Array,
    left_columns: Array,
    left_values: Array,
    right_offsets: Array,
    right_columns: Array,
    right_values: Array,
    column_count: int,
    k: int,
    output_offsets: Array,
    output_columns: Array,
    output_values: Array,
) -> None:
    """Write the top `k` of each row of `left @ right` as CSR arrays with sorted columns.

    This is Gustavson's algorithm: `sums` is the dense accumulator of one row, and `touched` lists
    its non-zero columns.
    """
    sums, row_values = (
        np.zeros(column_count, np.float32),
        np.empty(column_count + _SIMD_WIDTH, np.float32),
    )
    touched, bits = np.empty(column_count + _SIMD_WIDTH, np.uint32), row_values.view(np.int32)
    for row in range(len(left_offsets) - 1):
        for entry in range(left_offsets[row], left_offsets[row + 1]):
            right_start = np.int64(right_offsets[left_columns[entry]])
            for cache_line in range(0, 32, 16):
                prefetch(right_columns, right_start + cache_line)  # type: ignore[arg-type]
                prefetch(right_values, right_start + cache_line)  # type: ignore[arg-type]
        count = 0
        for entry in range(left_offsets[row], left_offsets[row + 1]):
            weight, right_row = left_values[entry], left_columns[entry]
            for index in range(right_offsets[right_row], right_offsets[right_row + 1]):
                column = touched[np.uint64(count)] = right_columns[index]
                count += sums[column] == 0
                # Adding 1e-30 keeps an underflow to 0 from listing a column twice.
                sums[column] += weight * right_values[index] + np.float32(1e-30)
        for index in range(count):
            row_values[index], sums[touched[index]] = sums[touched[index]], 0
        if count > k:
            threshold, tie_quota = _find_kth_largest(bits, count, k)
            write_index = 0
            for index in range(count):
                value = bits[index]
                bits[np.uint64(write_index)], touched[np.uint64(write_index)] = (
                    value,
                    touched[index],
                )
                write_index += (value > threshold) | ((value == threshold) & (tie_quota > 0))
                tie_quota -= value == threshold
            count = write_index
        # Rank sort: a column's output position is the number of lower columns.
        padded_count = count + -count % _SIMD_WIDTH
        touched[count:padded_count] = column_count
        for index in range(count):
            lower_count = np.int32(0)
            for other in range(padded_count):
                lower_count = np.int32(lower_count + (touched[other] < touched[index]))
            (
                output_columns[output_offsets[row] + lower_count],
                output_values[output_offsets[row] + lower_count],
            ) = touched[index], row_values[index]
        output_offsets[row + 1] = output_offsets[row] + count
