"""The `friends` source: followed listeners, weighted by similarity (TasteWeights, equation 1)."""

from __future__ import annotations

import numpy as np

from tagaura.hybrid.profile import PAPER_WEIGHT
from tagaura.scoring.sparse_ops import select_rows
from tagaura.scoring.types import SparseVectors

from .listener_items import build_listener_context, compute_overlap
from .protocol import ContextItems, NoDataError, RecommendationInput

#: By default a friend weighs this plus the cosine, so a friend without overlap still counts.
BASE_FRIEND_WEIGHT = 0.1


def build_context(inputs: RecommendationInput) -> ContextItems:
    """Return the listener's friends as items."""
    if inputs.listener_key is None:
        raise NoDataError("Only a stored listener has friends.")
    names, friend_vectors = inputs.listeners.get_friends(inputs.listener_key)
    if not names:
        raise NoDataError("The listener has no friends with a listening history.")
    if inputs.is_paper_model:
        return _build_paper_context(
            inputs, names, friend_vectors._replace(weights=np.ones_like(friend_vectors.weights))
        )
    products = compute_overlap(inputs, friend_vectors).sum_by_item(len(names))
    weights = BASE_FRIEND_WEIGHT + np.maximum(products, 0) / (
        np.linalg.norm(inputs.profile.weights) or 1
    )
    return build_listener_context(inputs, "friends", names, friend_vectors, weights)


def _build_paper_context(
    inputs: RecommendationInput, names: list[str], friend_vectors: SparseVectors
) -> ContextItems:
    """Weight each friend who shares an artist by `TWCI / sqrt(TWI_user² · TWI_friend²)`."""
    overlap = compute_overlap(inputs, friend_vectors)
    indices = np.unique(overlap.items)
    if not len(indices):
        raise NoDataError("No friend has an artist in common with the profile.")
    friend_vectors = select_rows(friend_vectors, indices)
    shared_weights = overlap.sum_by_item(len(names))[indices]
    profile_total = abs(inputs.profile.weights.sum()) or 1
    friend_totals = PAPER_WEIGHT * (friend_vectors.stops - friend_vectors.starts)
    friend_names = [names[index] for index in indices.tolist()]
    return build_listener_context(
        inputs,
        "friends",
        friend_names,
        friend_vectors,
        shared_weights / (profile_total * friend_totals),
    )
