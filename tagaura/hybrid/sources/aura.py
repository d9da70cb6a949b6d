"""The `aura` source: the profile's summed term vector, or the listener's applied tags."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tagaura.core.arrays import Array
from tagaura.engine.query_builder import build_query, get_field_weights
from tagaura.engine.term_vectors import add_vectors
from tagaura.errors import TooLargeError
from tagaura.hybrid.profile import ArtistProfile, make_empty_rows
from tagaura.schemas.limits import MAX_CONTEXT_TERMS
from tagaura.scoring.fields import FIELDS
from tagaura.scoring.sparse_ops import select_top_k_indices

from .links import LINK_FIELDS
from .protocol import ContextItems, NoDataError, RecommendationInput
from .term_items import build_term_context, sum_profile_terms

#: The default for `max_terms`: how many of the largest terms are used.
MAX_AURA_TERMS = 100
#: The minimum confidence with a steering tag of weight 1 or more. The other sources may know no
#: artist that has the tag, and a factor cannot raise a score of 0.
STEERED_CONFIDENCE = 6.0
#: A steering tag of weight 1 counts this many times the whole profile.
STEERED_TAG_SHARE = 0.5


def build_context(inputs: RecommendationInput) -> ContextItems:
    """Return the aura's largest concepts as items, after adding the request's steering `tags`."""
    snapshot, request = inputs.snapshot, inputs.request
    tags = list(request.tags)
    if request.aura == "applied":
        applied = (
            inputs.listeners.get_applied_tags(snapshot, inputs.listener_key)
            if inputs.listener_key
            else []
        )
        if not applied:
            raise NoDataError("The listener has applied no tags.")
        tags += applied
        inputs = replace(inputs, profile=_clear_weights(inputs.profile))
    field_weights = _get_aura_field_weights(inputs)
    terms, values, _ = sum_profile_terms(inputs, field_weights)
    max_terms = request.max_terms or (len(terms) if inputs.is_paper_model else MAX_AURA_TERMS)
    top_indices = select_top_k_indices(np.abs(values), max_terms)
    if len(top_indices) > MAX_CONTEXT_TERMS:
        raise TooLargeError(
            f"The profile's aura has {len(top_indices):,} terms, and the limit is "
            f"{MAX_CONTEXT_TERMS:,}. Set `max_terms` to that or less.",
            field="max_terms",
        )
    vectors = [(terms[top_indices], values[top_indices])]
    if tags:
        steering = build_query(snapshot, make_empty_rows(), np.empty(0), tags, request)
        tag_scale = sum(tag.weight for tag in tags if tag.weight > 0) or 1
        if not inputs.is_paper_model:
            tag_scale *= STEERED_TAG_SHARE * np.maximum(inputs.profile.weights, 0).sum() or 1
        vectors.append((steering.terms, steering.weights * tag_scale))
    terms, values = add_vectors(vectors)
    if not len(terms):
        raise NoDataError("The profile's artists have no tags or biographies.")
    if inputs.is_paper_model:
        norm = np.linalg.norm(values)
        values, field_weights = values / norm, field_weights / norm
    context = build_term_context(inputs, terms, values, field_weights)
    tag_weight = min(max([0, *(tag.weight for tag in tags)]), 1)
    return replace(context, confidence=max(context.confidence, STEERED_CONFIDENCE * tag_weight))


def _get_aura_field_weights(inputs: RecommendationInput) -> Array:
    """Return the field weights. Without `fields`, those that other sources cover are 0."""
    field_weights = get_field_weights(inputs.snapshot, inputs.request)
    if not inputs.request.fields:
        for index, name in enumerate(inputs.snapshot.field_names):
            field = FIELDS.get(name)
            if (
                field
                and not field.has_tag_terms
                and (field.has_listener_terms or field.is_derived or name in LINK_FIELDS)
            ):
                field_weights[index] = 0
    return field_weights


def _clear_weights(profile: ArtistProfile) -> ArtistProfile:
    return replace(profile, weights=np.zeros(len(profile.rows)))
