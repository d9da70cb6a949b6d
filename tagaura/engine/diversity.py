"""Diversity re-ranking of the top results, by a variant of maximal marginal relevance."""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges

from .snapshot import IndexSnapshot

#: The top results that are re-ranked. It is independent of the page, so that pages agree.
DIVERSITY_POOL_SIZE = 100


def order_for_diversity(
    snapshot: IndexSnapshot, rows: Array, scores: Array, field_weights: Array, amount: float
) -> Array:
    """Return the indices of `rows` in diversified order. Scores and reasons do not change.

    Each step selects the highest `score · (1 - amount · similarity)`, where similarity is the
    artist's maximum cosine with an earlier selection over the scored fields. All candidates
    resemble each other, so cosines are rescaled to 0 at their median and 1 at their 99.5th
    percentile.
    """
    pool = rows[:DIVERSITY_POOL_SIZE]
    if len(pool) < 3:
        return np.arange(len(rows))
    cosines = _compute_pairwise_cosines(snapshot, pool, field_weights)
    median, upper_quantile = np.quantile(cosines[np.triu_indices(len(pool), 1)], [0.5, 0.995])
    similarity = np.clip((cosines - median) / (upper_quantile - median or 1), 0, 1)
    max_similarity, is_unselected, order = np.zeros(len(pool)), np.ones(len(pool), bool), []
    for _ in pool:
        selected = int(
            np.where(
                is_unselected, scores[:DIVERSITY_POOL_SIZE] * (1 - amount * max_similarity), -np.inf
            ).argmax()
        )
        order.append(selected)
        is_unselected[selected] = False
        np.maximum(max_similarity, similarity[selected], out=max_similarity)
    return np.concatenate([order, np.arange(len(pool), len(rows))])


def _compute_pairwise_cosines(snapshot: IndexSnapshot, rows: Array, field_weights: Array) -> Array:
    """Return the (rows, rows) matrix of cosines between the artists' field-weighted vectors."""
    from scipy import sparse

    vectors = snapshot.index.get_vectors(rows)
    entries = concatenate_ranges(vectors.starts, vectors.stops)
    terms, columns = np.unique(vectors.indices[entries], return_inverse=True)
    values = (
        vectors.weights[entries]
        * np.sqrt(np.abs(field_weights))[snapshot.get_field_indices(terms)][columns]
    )
    matrix = sparse.csr_array((values, columns, compute_offsets(vectors.stops - vectors.starts)))
    products = (matrix @ matrix.T).toarray()
    norms = np.sqrt(products.diagonal())
    return np.asarray(products / np.outer(norms, norms))
