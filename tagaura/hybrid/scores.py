"""One source's scores for all artists: as a dense array, a sparse one, or a lazy query."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tagaura.core.arrays import Array, find_sorted
from tagaura.index.protocol import Index
from tagaura.scoring import kernel
from tagaura.scoring.exact import compute_multiplier
from tagaura.scoring.jit import compile_cached
from tagaura.scoring.sparse_ops import (
    multiply_by_columns,
    select_top_k_positive,
    sum_vectors_dense,
    sum_vectors_sparse,
)
from tagaura.scoring.types import EMPTY_INDICES, Filter, Query, SparseVectors

#: Up to this many artists, scoring all of them is faster than one top-k search for each source.
MAX_DENSE_ARTISTS = 100_000
#: Upper-bound pruning saves nothing in a query of more terms than this.
_MAX_LAZY_TERMS = 1_000


class ArtistScores(Protocol):
    def get_top_k(self, row_filter: Filter, k: int) -> tuple[Array, Array]:
        """Return the rows and scores of the `k` best artists that pass and score above 0."""

    def get_scores(self, rows: Array) -> Array:
        """Return the score of each row."""

    def get_max_score(self, excluded_rows: Array) -> float:
        """Return the highest score outside `excluded_rows`, or 0."""


@dataclass(frozen=True, slots=True)
class DenseScores:
    """`values[row]` is the score of every artist."""

    index: Index
    values: Array

    def get_top_k(self, row_filter: Filter, k: int) -> tuple[Array, Array]:
        if row_filter.is_exclusion_only:
            with _mask_rows(self.values, row_filter.exclude):
                rows = select_top_k_positive(self.values, k)
        else:
            rows = self.index.select_top_k(np.arange(len(self.values)), self.values, row_filter, k)
        return rows, self.values[rows]

    def get_scores(self, rows: Array) -> Array:
        return self.values.take(rows)

    def get_max_score(self, excluded_rows: Array) -> float:
        with _mask_rows(self.values, excluded_rows):
            return float(self.values.max(initial=0))


@dataclass(frozen=True, slots=True)
class SparseScores:
    """`values[i]` is the score of `rows[i]` (ascending). Every other artist scores 0."""

    index: Index
    rows: Array
    values: Array

    def get_top_k(self, row_filter: Filter, k: int) -> tuple[Array, Array]:
        if row_filter.is_exclusion_only:
            excluded = find_sorted(self.rows, row_filter.exclude)
            with _mask_rows(self.values, excluded[excluded >= 0]):
                indices = select_top_k_positive(self.values, k)
        else:
            indices = self.index.select_top_k(self.rows, self.values, row_filter, k)
        return self.rows[indices], self.values[indices]

    def get_scores(self, rows: Array) -> Array:
        indices, scores = find_sorted(self.rows, rows), np.zeros(len(rows))
        scores[indices >= 0] = self.values[indices[indices >= 0]]
        return scores

    def get_max_score(self, excluded_rows: Array) -> float:
        return float(self.get_top_k(Filter(exclude=excluded_rows), 1)[1].sum())


@dataclass(frozen=True, slots=True)
class LazyScores:
    """The scores of `query`, computed on demand through the index protocol."""

    index: Index
    query: Query

    def get_top_k(self, row_filter: Filter, k: int) -> tuple[Array, Array]:
        return self.index.search_top_k(self.query, row_filter, k)

    def get_scores(self, rows: Array) -> Array:
        query, vectors = self.query, self.index.get_vectors(rows)
        columns = np.zeros(len(query.terms), np.int64)
        products = multiply_by_columns(vectors, query.terms, query.weights, columns, 1)[:, 0]
        return np.asarray(products * compute_multipliers(self.index, query, rows))

    def get_max_score(self, excluded_rows: Array) -> float:
        return float(self.get_top_k(Filter(exclude=excluded_rows), 1)[1].sum())


def sum_score_vectors(
    index: Index, vectors: SparseVectors, weights: Array, extra_rows: Array = EMPTY_INDICES
) -> tuple[DenseScores | SparseScores, Array]:
    """Return `Σ weights[i] · vectors[i]`, for vectors indexed by row.

    Also return the indices of `extra_rows` (ascending) in the result's `values`, so that the caller
    can add to their scores.
    """
    artist_count = index.manifest.artists
    if artist_count <= MAX_DENSE_ARTISTS:
        return DenseScores(index, sum_vectors_dense(vectors, weights, artist_count)), extra_rows
    summed_rows, sums, _ = sum_vectors_sparse(vectors, weights, (0, artist_count))
    has_score = np.zeros(artist_count, bool)
    has_score[summed_rows] = has_score[extra_rows] = True
    (rows,) = has_score.nonzero()
    values, order = np.zeros(len(rows)), summed_rows.argsort()
    values[rows.searchsorted(summed_rows[order])] = sums[order]
    is_all_extra = len(rows) == len(extra_rows)
    extra_indices = np.arange(len(rows)) if is_all_extra else rows.searchsorted(extra_rows)
    return SparseScores(index, rows, values), extra_indices


def score_query(index: Index, query: Query) -> ArtistScores:
    """Return the scores of `query`: dense where that is faster and the back end supports it."""
    prefers_dense = (
        index.manifest.artists <= MAX_DENSE_ARTISTS or len(query.terms) > _MAX_LAZY_TERMS
    )
    values = index.compute_all_scores(query) if prefers_dense else None
    return LazyScores(index, query) if values is None else DenseScores(index, values)


def compute_multipliers(index: Index, query: Query, rows: Array) -> Array:
    """Return the product of the prior and the distance decay that `query` gives each row."""
    rules = kernel.build_decay_rules(query)
    return _compute_multipliers(index.get_attributes(rows), query.prior, rules)


@compile_cached
def _compute_multipliers(attributes: Array, use_prior: bool, decay_rules: Array) -> Array:
    multipliers = np.empty(attributes.shape[1])
    for row in range(len(multipliers)):
        multipliers[row] = compute_multiplier(row, attributes, use_prior, decay_rules)
    return multipliers


@contextmanager
def _mask_rows(values: Array, indices: Array) -> Iterator[None]:
    """Set `values[indices]` to 0 inside the block, which avoids copying `values`."""
    saved_values, values[indices] = values[indices], 0
    yield
    values[indices] = saved_values
