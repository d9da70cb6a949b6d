"""`FieldMatrix`, one field's artist-by-term matrix, and elementary operations on CSR matrices.

The operations do what scipy's indexing does, without copying or re-sorting unchanged arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array, make_read_only
from tagaura.core.parallel import map_row_blocks
from tagaura.index.vocabulary import Vocabulary
from tagaura.scoring.jit import compile_cached

#: A `scipy.sparse.csr_array` of float32 with sorted column indices in each row. Matrices share
#: their arrays, so they must not be modified in place.
CsrMatrix = Any

_CHUNK_ENTRY_COUNT = 1 << 17


@dataclass(frozen=True)
class FieldMatrix:
    """A `matrix` of shape (artists, terms) and the vocabulary `terms` that labels its columns.

    Terms with the same concept hash are merged into one reason in explanations.
    """

    matrix: CsrMatrix
    terms: Vocabulary
    concepts: Array | None = None  # uint64 concept hash per term; None means `terms.hashes`

    @cached_property
    def document_frequencies(self) -> Array:
        """The number of artists that have each term, with shape (terms,)."""
        return count_column_entries(self.matrix)

    def drop_unused_terms(self) -> FieldMatrix:
        """Return the field without the columns whose document frequency is 0."""
        is_used = self.document_frequencies > 0
        if is_used.all():
            return self
        used_columns = np.flatnonzero(is_used)
        matrix = remap_columns(
            self.matrix, np.cumsum(is_used, dtype=np.int32) - 1, len(used_columns)
        )
        concepts = None if self.concepts is None else self.concepts[used_columns]
        return FieldMatrix(matrix, self.terms.take(used_columns), concepts)


def build_csr(offsets: Array, columns: Array, values: Array, column_count: int) -> CsrMatrix:
    """Wrap CSR arrays as a matrix without copying `columns` or `values`."""
    # scipy casts `columns` to the dtype of `offsets`; int64 would double their memory.
    offsets = offsets.astype(np.int32 if len(columns) < 2**31 else np.int64, copy=False)
    return sparse.csr_array((values, columns, offsets), shape=(len(offsets) - 1, column_count))


def to_sorted_csr(matrix: CsrMatrix) -> CsrMatrix:
    """Convert the result of a scipy operation to CSR form, sorting its indices in place."""
    rows = matrix.tocsr()
    rows.sort_indices()
    return rows


def get_jit_arrays(matrix: CsrMatrix) -> tuple[Array, Array, Array]:
    """Return read-only (uint64 offsets, uint32 columns, float32 values) for a compiled loop.

    Fixed dtypes give each loop one numba specialisation. Unsigned indices remove numba's check for
    negative indices.
    """
    return (
        make_read_only(matrix.indptr.astype(np.uint64)),
        make_read_only(matrix.indices.astype(np.int32, copy=False).view(np.uint32)),
        make_read_only(matrix.data.astype(np.float32, copy=False).view()),
    )


def slice_rows(matrix: CsrMatrix, rows: slice) -> CsrMatrix:
    """Return `matrix[rows]` in O(rows) time. `rows` must have an explicit start and stop."""
    offsets = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    return build_csr(
        offsets - offsets[0], matrix.indices[entries], matrix.data[entries], matrix.shape[1]
    )


def build_in_blocks(build_block: Callable[[slice], CsrMatrix], row_count: int) -> CsrMatrix:
    """Call `build_block` on each block of `row_count` rows in threads, and stack the results."""
    blocks = map_row_blocks(build_block, row_count)
    return sparse.vstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]


def map_entries(matrix: CsrMatrix, formula: Callable[[Array, Array], Array], dtype: type) -> Array:
    """Return `formula(values, columns)` over all stored entries, with shape (nnz,).

    It runs in chunks so that the temporary arrays of `formula` fit in the CPU cache.
    """
    results: Array = np.empty(matrix.nnz, dtype)
    for start in range(0, matrix.nnz, _CHUNK_ENTRY_COUNT):
        chunk = slice(start, start + _CHUNK_ENTRY_COUNT)
        results[chunk] = formula(matrix.data[chunk], matrix.indices[chunk])
    return results


def expand_column_values(matrix: CsrMatrix, column_values: Array) -> Array:
    """Return `column_values[column]` for each stored entry, with shape (nnz,)."""
    return map_entries(
        matrix, lambda _, columns: column_values.take(columns), column_values.dtype.type
    )


def replace_values(matrix: CsrMatrix, values: Array) -> CsrMatrix:
    """Return a matrix with the sparsity pattern of `matrix` and the (nnz,) array `values`."""
    data = values.astype(np.float32, copy=False)
    return build_csr(matrix.indptr, matrix.indices, data, matrix.shape[1])


def remap_columns(matrix: CsrMatrix, column_map: Array, column_count: int) -> CsrMatrix:
    """Move each column c to `column_map[c]`. Indices stay sorted only if the map is monotonic."""
    is_identity = np.array_equal(column_map, np.arange(len(column_map)))
    indices = matrix.indices if is_identity else expand_column_values(matrix, column_map)
    return build_csr(matrix.indptr, indices, matrix.data, column_count)


def expand_row_values(matrix: CsrMatrix, row_values: Array) -> Array:
    """Return `row_values[row]` for each stored entry, with shape (nnz,)."""
    return np.repeat(row_values, np.diff(matrix.indptr))


def reduce_rows(operation: np.ufunc, matrix: CsrMatrix, values: Array) -> Array:
    """Reduce the (nnz,) array `values` per row with the ufunc `operation`; empty rows give 0."""
    is_nonempty = np.diff(matrix.indptr) > 0
    reduced = np.zeros(matrix.shape[0], values.dtype)
    reduced[is_nonempty] = operation.reduceat(values, matrix.indptr[:-1][is_nonempty])
    return reduced


def count_column_entries(matrix: CsrMatrix) -> Array:
    """Return the number of stored entries in each column: the document frequencies."""
    counts = np.zeros(matrix.shape[1], np.int64)
    _count_columns(get_jit_arrays(matrix)[1], counts)
    return counts


def filter_entries(matrix: CsrMatrix, keep_mask: Array) -> CsrMatrix:
    """Return `matrix` with only the entries where the (nnz,) array `keep_mask` is true."""
    kept_count = np.count_nonzero(keep_mask)
    if kept_count == len(keep_mask):
        return matrix
    offsets = np.zeros(len(matrix.indptr), np.int64)
    columns, values = np.empty(kept_count + 1, np.int32), np.empty(kept_count + 1, np.float32)
    _copy_masked_entries(*get_jit_arrays(matrix), keep_mask, offsets, columns, values)
    return build_csr(offsets, columns[:kept_count], values[:kept_count], matrix.shape[1])


def filter_columns(matrix: CsrMatrix, keep_mask: Array) -> CsrMatrix:
    """Remove the entries of the columns where `keep_mask` is false. The shape is unchanged."""
    return (
        matrix
        if keep_mask.all()
        else filter_entries(matrix, expand_column_values(matrix, keep_mask))
    )


def filter_rows(matrix: CsrMatrix, keep_mask: Array) -> CsrMatrix:
    """Remove the entries of the rows where `keep_mask` is false. The shape is unchanged."""
    return filter_entries(matrix, expand_row_values(matrix, keep_mask))


def mask_shared_entries(matrix: CsrMatrix, other: CsrMatrix) -> Array:
    """Return an (nnz,) mask of the entries of `matrix` that `other`, of equal shape, also has."""
    is_shared, scratch = np.zeros(matrix.nnz, bool), np.zeros(matrix.shape[1], bool)
    _mark_shared_entries(
        *get_jit_arrays(matrix)[:2], *get_jit_arrays(other)[:2], scratch, is_shared
    )
    return is_shared


def remove_entries(matrix: CsrMatrix, other: CsrMatrix) -> CsrMatrix:
    """Return `matrix` without the entries at positions where `other` has one."""
    return filter_entries(matrix, ~mask_shared_entries(matrix, other))


def convert_to_vocabulary(field: FieldMatrix, terms: Vocabulary) -> CsrMatrix:
    """Return `field.matrix` with the columns of `terms`, dropping terms that are not in it."""
    columns = terms.find(field.terms.hashes).astype(np.int32)
    return remap_columns(filter_columns(field.matrix, columns >= 0), columns, len(terms))


def get_storage_arrays(matrix: CsrMatrix) -> tuple[Array, Array, Array]:
    """Sort the indices in place, and return (int64 offsets, int32 indices, float32 weights)."""
    matrix.sort_indices()
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def label_csr_arrays(
    name: str, offsets: Array, indices: Array, weights: Array
) -> Iterator[tuple[str, Array]]:
    """Yield the CSR arrays under the names by which a generation stores the matrix `name`."""
    yield f"{name}.offsets", offsets
    yield f"{name}.indices", indices
    yield f"{name}.weights", weights


@compile_cached
def _count_columns(columns: Array, counts: Array) -> None:
    """Add the histogram of `columns` to `counts`, without `np.bincount`'s cast to int64."""
    for entry in range(len(columns)):
        counts[columns[entry]] += 1


@compile_cached
def _copy_masked_entries(
    offsets: Array,
    columns: Array,
    values: Array,
    keep_mask: Array,
    output_offsets: Array,
    output_columns: Array,
    output_values: Array,
) -> None:
    """Copy the entries selected by `keep_mask` to the output arrays (branchless compaction).

    Every entry is written and the write index advances only for kept ones, so the outputs need one
    spare element.
    """
    write_index = np.uint64(0)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            output_columns[write_index], output_values[write_index] = columns[entry], values[entry]
            write_index += np.uint64(keep_mask[entry])
        output_offsets[row + 1] = write_index


@compile_cached
def _mark_shared_entries(
    offsets: Array,
    columns: Array,
    other_offsets: Array,
    other_columns: Array,
    scratch: Array,
    is_shared: Array,
) -> None:
    """Set `is_shared` for entries present in both matrices. `scratch` is a zeroed column mask."""
    for row in range(len(offsets) - 1):
        for entry in range(other_offsets[row], other_offsets[row + 1]):
            scratch[other_columns[entry]] = True
        for entry in range(offsets[row], offsets[row + 1]):
            is_shared[entry] = scratch[columns[entry]]
        for entry in range(other_offsets[row], other_offsets[row + 1]):
            scratch[other_columns[entry]] = False
