"""The `experts` source: listeners ranked highly on the profile's artists (equation 2)."""

from __future__ import annotations

import numpy as np

from tagaura.scoring.sparse_ops import (
    select_rows,
    select_top_k_indices,
    sum_vectors_sparse,
)

from .listener_items import build_listener_context
from .protocol import ContextItems, NoDataError, RecommendationInput

MAX_EXPERTS = 40
#: By default an expert's weight is raised to this power, which favours the closest experts.
WEIGHT_EXPONENT = 2


def build_context(inputs: RecommendationInput) -> ContextItems:
    """Return experts as items. Each weighs `Σ profile weight · S`, and adds weight · S to an
    artist.

    `S = (experts on the artist - the expert's rank) / experts on the artist`. By default the weight
    is divided by the square root of the number of artists that the expert is ranked on.
    """
    model, profile = inputs.require_listener_model(), inputs.profile
    expert_vectors = select_rows(model.experts, profile.rows)
    listener_indices, weights, _ = sum_vectors_sparse(
        expert_vectors, profile.weights, (0, len(model.keys))
    )
    keep_mask = (model.keys[listener_indices] != (inputs.listener_key or 0)) & (weights > 0)
    listener_indices, weights = listener_indices[keep_mask], weights[keep_mask]
    if not inputs.is_paper_model:
        starts, stops, _, _ = select_rows(model.expertise, listener_indices)
        weights = (weights / np.sqrt(stops - starts)) ** WEIGHT_EXPONENT
    top_indices = select_top_k_indices(
        weights, len(weights) if inputs.is_paper_model else MAX_EXPERTS
    )
    keys = model.keys[listener_indices[top_indices]].tolist()
    names = inputs.listeners.get_names(keys) if keys else {}
    if not names:
        raise NoDataError("Nobody is ranked as an expert on the profile's artists.")
    top_indices = top_indices[[key in names for key in keys]]
    expertise = select_rows(model.expertise, listener_indices[top_indices])
    expert_names = [names[key] for key in keys if key in names]
    return build_listener_context(inputs, "experts", expert_names, expertise, weights[top_indices])
