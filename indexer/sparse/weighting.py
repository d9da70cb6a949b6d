"""Term weighting (tf-idf, BM25) and L2 normalisation, as pure functions of a CSR matrix.

`counts` always has shape (documents, terms).
"""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached

from .field_matrix import (
    CsrMatrix,
    count_column_entries,
    expand_row_values,
    get_jit_arrays,
    map_entries,
    reduce_rows,
    replace_values,
)

#: The idf of a term in every document. It is above 0 so that filters still match the term.
MIN_IDF = 1e-7


def compute_tf_idf(counts: CsrMatrix, *, tf_power: float = 1, idf_power: float = 1) -> CsrMatrix:
    """Return the matrix of `tf(f)^tf_power · ln(D / df)^idf_power`, for D rows."""
    idf = (compute_idf(count_column_entries(counts), counts.shape[0]) ** idf_power).astype(
        np.float32
    )

    def compute_weights(values: Array, columns: Array) -> Array:
        return compute_tf(values) ** tf_power * idf.take(columns)

    return replace_values(counts, map_entries(counts, compute_weights, np.float32))


def compute_tf(counts: Array) -> Array:
    """Return the sublinear term frequency: `1 + ln f` for f ≥ 1, and f itself below 1."""
    return np.asarray(np.minimum(counts, 1) + np.log(np.maximum(counts, 1)))


def compute_idf(document_frequencies: Array, document_count: int) -> Array:
    """Return `ln(document_count / document_frequencies)`, clamped to at least `MIN_IDF`."""
    return np.asarray(
        np.maximum(np.log(document_count / np.maximum(document_frequencies, 1)), MIN_IDF)
    )


def compute_column_tf_idf(counts: CsrMatrix) -> CsrMatrix:
    """Return unit-norm tf-idf vectors, treating each column of `counts` as a document.

    This equals `normalise_rows(compute_tf_idf(counts.T)).T`, without the transpositions.
    """
    idf = compute_idf(np.diff(counts.indptr), max(counts.shape[1], 1)).astype(np.float32)
    weighted = replace_values(
        counts, map_entries(counts, lambda values, _: compute_tf(values), np.float32)
    )
    weighted.data *= expand_row_values(counts, idf)
    squares = np.zeros(counts.shape[1])
    _sum_column_squares(*get_jit_arrays(weighted)[1:], squares)
    column_norms = np.sqrt(squares).astype(np.float32)
    normalised = map_entries(
        weighted, lambda values, columns: values / column_norms.take(columns), np.float32
    )
    return replace_values(counts, normalised)


def compute_row_norms(matrix: CsrMatrix) -> Array:
    """Return the L2 norm of each row as float32, accumulated in float64."""
    squares = np.empty(matrix.shape[0])
    offsets, _, values = get_jit_arrays(matrix)
    _sum_row_squares(offsets, values, squares)
    return np.sqrt(squares).astype(np.float32)


def normalise_rows(matrix: CsrMatrix, *, shrinkage: float = 0) -> CsrMatrix:
    """Scale each row v to `v / sqrt(|v|² + shrinkage²)`.

    With `shrinkage` 0 rows have unit norm. Above 0, rows with little data stay shorter than 1.
    """
    divisors = expand_row_values(matrix, np.hypot(compute_row_norms(matrix), np.float32(shrinkage)))
    return replace_values(matrix, np.divide(matrix.data, divisors, out=divisors))


def normalise_rows_by_median(matrix: CsrMatrix, relative_shrinkage: float) -> CsrMatrix:
    """Apply `normalise_rows` with a shrinkage of `relative_shrinkage` times the median row norm."""
    return normalise_rows(
        matrix, shrinkage=relative_shrinkage * compute_positive_median(compute_row_norms(matrix))
    )


def compute_positive_median(values: Array) -> float:
    """Return the median of the positive `values`, or 1 if there are none."""
    positive = values[values > 0]
    return float(np.median(positive)) if len(positive) else 1.0


def compute_bm25(counts: CsrMatrix, *, k1: float = 1.2, b: float = 0.75) -> CsrMatrix:
    """Return BM25's document factor, `f (k1 + 1) / (f + k1 (1 - b + b · length / mean_length))`.

    The query supplies the idf.
    """
    document_lengths = reduce_rows(np.add, counts, counts.data)
    mean_length = document_lengths.sum() / max(np.count_nonzero(document_lengths), 1) or 1
    saturation = expand_row_values(
        counts, (k1 * (1 - b + b * document_lengths / mean_length)).astype(np.float32)
    )
    return replace_values(counts, counts.data * (k1 + 1) / (counts.data + saturation))


@compile_cached
def _sum_row_squares(offsets: Array, values: Array, squares: Array) -> None:
    """Set `squares` to the squared L2 norm of each CSR row."""
    for row in range(len(squares)):
        total = np.float64(0)
        for entry in range(offsets[row], offsets[row + 1]):
            total += np.float64(values[entry]) * values[entry]
        squares[row] = total


@compile_cached
def _sum_column_squares(columns: Array, values: Array, squares: Array) -> None:
    """Add the squared L2 norm of each column to `squares`."""
    for entry in range(len(columns)):
        squares[columns[entry]] += np.float64(values[entry]) * values[entry]
