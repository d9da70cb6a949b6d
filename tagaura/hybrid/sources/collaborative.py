"""The collaborative model: ALS and EASE, explained exactly by profile artist.

ALS: Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets" (2008).
With confidences c and artist factors y, a profile's own factors are `A⁻¹ Σ cᵢ yᵢ`, where
`A = YᵀY + λI + Σ |cᵢ| yᵢ yᵢᵀ`. So any profile is folded in on request, and artist b scores
`Σ cᵢ y_bᵀ A⁻¹ yᵢ`: one contribution for each profile artist i. EASE adds the profile's unit
vector times a matrix of weights between artists.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tagaura.core.arrays import Array, find_sorted
from tagaura.hybrid.contributions import (
    Contributions,
    convert_dense_contributions,
)
from tagaura.hybrid.listener_model import MAX_CONFIDENCE, MAX_MODELLED_PROFILE_SIZE, ListenerModel
from tagaura.hybrid.scores import ArtistScores, sum_score_vectors
from tagaura.index.protocol import Index
from tagaura.scoring.sparse_ops import (
    add_matrix_vector_product,
    extract_columns,
    select_rows,
    select_top_k_indices,
)
from tagaura.scoring.types import SparseVectors

from .protocol import ContextItems, NoDataError, RecommendationInput

#: With fewer training listeners than this, the source's confidence falls in proportion.
FULL_CONFIDENCE_LISTENER_COUNT = 300
#: The weight of EASE relative to ALS.
NEIGHBOUR_WEIGHT = 3.5


@dataclass(frozen=True, slots=True)
class _CollaborativeScorer:
    """Scores artists by ALS plus EASE. The items are the modelled profile artists."""

    index: Index
    listener_model: ListenerModel
    item_factors: Array  # (items, factors): what each profile artist adds at weight 1
    neighbours: SparseVectors
    neighbour_scale: float  # multiplies the EASE weights

    def score_artists(self, weights: Array) -> ArtistScores:
        model = self.listener_model
        scores, model_indices = sum_score_vectors(
            self.index, self.neighbours, self.neighbour_scale * weights, model.modelled
        )
        add_matrix_vector_product(
            model.factors, weights @ self.item_factors, model_indices, scores.values
        )
        return scores

    def compute_contributions(self, weights: Array, rows: Array) -> Contributions:
        model_indices = find_sorted(self.listener_model.modelled, rows)
        factors = self.listener_model.factors[model_indices] * (model_indices >= 0)[:, None]
        contributions = factors.astype(np.float64) @ self.item_factors.T
        contributions += self.neighbour_scale * extract_columns(self.neighbours, rows).T
        return convert_dense_contributions(contributions * weights)


def build_context(inputs: RecommendationInput) -> ContextItems:
    """Fold the profile into the model, and return its largest modelled artists as items."""
    model, profile = inputs.require_listener_model(), inputs.profile
    if not len(model.modelled):
        raise NoDataError("There are too few listeners to learn from.")
    model_indices = model.proxies[profile.rows]
    (profile_indices,) = (model_indices >= 0).nonzero()
    if not len(profile_indices):
        raise NoDataError("Too few listeners have played the profile's artists.")
    magnitudes = np.abs(profile.weights)
    coverage = magnitudes[profile_indices].sum() / magnitudes.sum()
    profile_indices = profile_indices[
        select_top_k_indices(magnitudes[profile_indices], MAX_MODELLED_PROFILE_SIZE)
    ]
    weights, model_indices = profile.weights[profile_indices], model_indices[profile_indices]
    confidence_rates = (
        MAX_CONFIDENCE
        * model.damping[model_indices].astype(np.float64)
        / magnitudes[profile_indices[0]]
    )
    factors = model.factors[model_indices].astype(np.float64)
    item_factors = (
        _compute_profile_factors(factors, confidence_rates * magnitudes[profile_indices])
        * confidence_rates[:, None]
    )

    neighbours = select_rows(model.neighbours, model_indices)
    neighbour_scale = NEIGHBOUR_WEIGHT / float(np.linalg.norm(weights))

    summaries = [profile.summaries[index] for index in profile_indices.tolist()]
    return ContextItems(
        [summary.id for summary in summaries],
        [summary.name for summary in summaries],
        weights,
        _CollaborativeScorer(
            inputs.snapshot.index, model, item_factors, neighbours, neighbour_scale
        ),
        lambda: Contributions(profile_indices, np.arange(len(profile_indices)), weights),
        confidence=float(coverage * min(1, model.trained_on[0] / FULL_CONFIDENCE_LISTENER_COUNT)),
    )


def _compute_profile_factors(factors: Array, confidences: Array) -> Array:
    """Return `Y A⁻¹` for the whitened `factors` Y, by the smaller of two equivalent systems."""
    count, width = factors.shape
    if count < width:
        return np.linalg.inv(np.eye(count) + factors @ factors.T * confidences) @ factors
    return np.linalg.solve(np.eye(width) + factors.T * confidences @ factors, factors.T).T
