"""Context items that are listeners, for the `friends` and `experts` sources."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tagaura.core.arrays import Array
from tagaura.hybrid.contributions import (
    Contributions,
    convert_dense_contributions,
    find_item_entries,
)
from tagaura.hybrid.scores import ArtistScores, SparseScores, sum_score_vectors
from tagaura.index.protocol import Index
from tagaura.scoring.sparse_ops import concatenate_vectors
from tagaura.scoring.types import SparseVectors

from .protocol import ContextItems, RecommendationInput


@dataclass(frozen=True, slots=True)
class ListenerItemScorer:
    """An artist scores `Σ listener's item weight · the listener's weight for the artist`."""

    index: Index
    artist_weights: SparseVectors

    def score_artists(self, weights: Array) -> ArtistScores:
        return sum_score_vectors(self.index, self.artist_weights, weights)[0]

    def compute_contributions(self, weights: Array, rows: Array) -> Contributions:
        return find_item_entries(self.artist_weights, rows).scale_items(weights)


def compute_overlap(inputs: RecommendationInput, artist_weights: SparseVectors) -> Contributions:
    """Return `listener's weight · profile weight` for each listener and shared artist."""
    return find_item_entries(artist_weights, inputs.profile.rows).scale_artists(
        inputs.profile.weights
    )


def build_listener_context(
    inputs: RecommendationInput,
    source: str,
    names: list[str],
    artist_weights: SparseVectors,
    weights: Array,
) -> ContextItems:
    """Return one item for each listener, whose edges split its weight in proportion to the overlap.

    Without `include_listener_names`, return a single item named `source` that gives the same
    scores.
    """
    index = inputs.snapshot.index

    def compute_edges() -> Contributions:
        overlap = compute_overlap(inputs, artist_weights)
        sums = overlap.sum_by_item(len(names))
        edges = overlap.scale_items(
            np.divide(weights, sums, out=np.zeros(len(sums)), where=sums != 0)
        )
        if inputs.include_listener_names:
            return edges
        return convert_dense_contributions(edges.sum_by_artist(len(inputs.profile.rows))[:, None])

    if inputs.include_listener_names:
        return ContextItems(
            names, names, weights, ListenerItemScorer(index, artist_weights), compute_edges
        )
    total_weight = np.abs(weights).sum() or 1.0
    scores, _ = sum_score_vectors(index, artist_weights, weights / total_weight)
    (indices,) = scores.values.nonzero()
    rows = scores.rows[indices] if isinstance(scores, SparseScores) else indices
    merged_scorer = ListenerItemScorer(index, concatenate_vectors([(rows, scores.values[indices])]))
    return ContextItems([source], [source], np.array([total_weight]), merged_scorer, compute_edges)
