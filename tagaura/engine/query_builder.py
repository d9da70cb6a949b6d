"""Construction of a query vector from weighted artists and tags."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace
from math import isnan

import numpy as np

from tagaura.core.arrays import Array
from tagaura.errors import InvalidError, format_suggestions
from tagaura.schemas.requests import ScoringOptions, WeightedTag
from tagaura.scoring.fields import PAPER
from tagaura.scoring.kernel import apply_field_weights
from tagaura.scoring.types import ArtistAttribute, Query

from .banned_tags import TagBan
from .snapshot import IndexSnapshot
from .steering_factors import (
    SteeringTag,
    build_artist_factors,
    build_tag_factors,
    scale_negative_tags,
)
from .term_vectors import LOW_EVIDENCE_RATE, add_vectors, get_tag_vectors, sum_artist_vectors

#: Beside a liked artist a tag acts mainly through its factor. Its vector is added at this share of
#: its weight, which makes it a reason, and lets it reach artists that share nothing with the seed.
ADDED_TAG_SHARE = 0.05
#: A disliked artist or tag also acts mainly through its factor, and is subtracted at this share.
SUBTRACTED_SHARE = 0.25
#: Tags alone ask for a style's best-known artists, so a score is multiplied by the ratio of the
#: artist's listeners to `exp(STAR_FAME)`, which is about nine million, to this power.
TAG_FAME_RATE, STAR_FAME = 0.12, 16.0


def get_field_weights(snapshot: IndexSnapshot, options: ScoringOptions) -> Array:
    """Return the weight of each of `snapshot.field_names`. An unknown field name is an error."""
    if options.fields:
        return _build_field_weights(snapshot, options)
    if options.model not in snapshot.field_weight_cache:
        snapshot.field_weight_cache[options.model] = _build_field_weights(snapshot, options)
    return snapshot.field_weight_cache[options.model].copy()


def _build_field_weights(snapshot: IndexSnapshot, options: ScoringOptions) -> Array:
    is_paper_model = options.model == "paper"
    requested = options.fields or (
        {"tags": 1.0} if is_paper_model else snapshot.default_field_weights
    )
    weights = np.zeros(len(snapshot.field_names))
    for name, weight in requested.items():
        if name not in snapshot.scoring_fields or name == PAPER:
            valid_names = [field for field in snapshot.scoring_fields if field != PAPER]
            hint = format_suggestions(difflib.get_close_matches(name, valid_names))
            detail = f"There is no field {name!r}; the fields are {', '.join(valid_names)}.{hint}"
            raise InvalidError(detail, field="fields")
        weights[
            snapshot.field_names.index(PAPER if is_paper_model and name == "tags" else name)
        ] = weight
    return weights


def build_query(
    snapshot: IndexSnapshot,
    rows: Array,
    weights: Array,
    tags: Sequence[WeightedTag],
    options: ScoringOptions,
    ban: TagBan | None = None,
    steering_tags: Sequence[SteeringTag] = (),
) -> Query:
    """Return the query for the weighted artist `rows` and `tags`, without the terms of `ban`.

    Under `model=paper` it is `Σ weight · vector` with each field at unit length, so that the score
    is a cosine. By default the sum is divided by the total positive weight, and the prior, the
    distance decay and the factors of the artists and of `steering_tags` apply.
    """
    field_weights = get_field_weights(snapshot, options)
    if options.model == "paper":
        vector = sum_artist_vectors(snapshot, rows, weights, field_weights, options.max_terms)
        if tags:
            vector = add_vectors([vector, *get_tag_vectors(snapshot, tags, field_weights, True)])
        return Query(*apply_field_weights(*vector, snapshot.field_stops, field_weights, True))
    if len(rows) == 1 and not tags and not ban and (weight := weights.item()) > 0:
        vector = sum_artist_vectors(snapshot, rows, weights, field_weights, options.max_terms)
        return Query(
            *apply_field_weights(*vector, snapshot.field_stops, field_weights / weight, False),
            True,
            _build_distance_decay(snapshot, rows, weights, weight),
        )
    query = _build_steered_sum(snapshot, rows, weights, tags, steering_tags, options)
    factors = build_tag_factors(steering_tags)
    if len(rows) > 1 or (weights < 0).any():
        factors += build_artist_factors(snapshot, rows, weights)
    if ban:
        keep_mask = ban.find_allowed_terms(snapshot, query.terms)
        query = replace(query, terms=query.terms[keep_mask], weights=query.weights[keep_mask])
        factors += ban.factors
    return replace(query, factors=tuple(factors))


def _build_steered_sum(
    snapshot: IndexSnapshot,
    rows: Array,
    weights: Array,
    tags: Sequence[WeightedTag],
    steering_tags: Sequence[SteeringTag],
    options: ScoringOptions,
) -> Query:
    """Return the default model's query without its factors."""
    field_weights = get_field_weights(snapshot, options)
    artist_weights = np.where(weights > 0, weights, SUBTRACTED_SHARE * weights)
    terms, values = sum_artist_vectors(
        snapshot, rows, artist_weights, field_weights, options.max_terms
    )
    values = scale_negative_tags(snapshot, terms, values, steering_tags)
    liked_weight = float(np.maximum(weights, 0).sum())
    vectors, tag_weight = [(terms, values)], 0.0
    unit_vectors = get_tag_vectors(snapshot, tags, field_weights, False)
    for item, (tag_terms, tag_values) in zip(tags, unit_vectors, strict=True):
        share = SUBTRACTED_SHARE if item.weight < 0 else ADDED_TAG_SHARE if liked_weight else 1
        vectors.append((tag_terms, share * tag_values))
        tag_weight += share * max(item.weight, 0)
    total_weight = liked_weight + tag_weight or 1
    decay = _build_distance_decay(snapshot, rows, weights, total_weight)
    if tag_weight:
        rate = LOW_EVIDENCE_RATE * min(2 * tag_weight / total_weight, 1)
        decay += ((ArtistAttribute.EVIDENCE, 1.0, rate),)
    if tag_weight and not liked_weight:
        decay += ((ArtistAttribute.FAME, STAR_FAME, TAG_FAME_RATE),)
    vector, field_weights = add_vectors(vectors), field_weights / total_weight
    return Query(
        *apply_field_weights(*vector, snapshot.field_stops, field_weights, False), True, decay
    )


def get_decay_rates(snapshot: IndexSnapshot) -> dict[ArtistAttribute, float]:
    """Return the configured rates of exponential decay by era and popularity distance."""
    return {
        ArtistAttribute.ERA: snapshot.model_settings.era_rate,
        ArtistAttribute.FAME: snapshot.model_settings.fame_rate,
    }


def is_single_artist_query(rows: Array, tags: Sequence[WeightedTag]) -> bool:
    """Return whether the query is one artist and no tags, so that reasons hold for both artists."""
    return len(rows) == 1 and not tags


def _build_distance_decay(
    snapshot: IndexSnapshot, rows: Array, weights: Array, total_weight: float
) -> tuple[tuple[ArtistAttribute, float, float], ...]:
    """Return the decay rules `(attribute, seed's value, rate)` if exactly one seed is positive.

    The rates are scaled by that seed's share of `total_weight`, so steering tags weaken them.
    """
    positive_indices = [index for index, weight in enumerate(weights.tolist()) if weight > 0]
    if len(positive_indices) != 1:
        return ()
    (seed_index,) = positive_indices
    attributes, share = (
        snapshot.index.get_attributes(rows[seed_index : seed_index + 1]).ravel().tolist(),
        weights.item(seed_index) / total_weight,
    )
    rates = get_decay_rates(snapshot).items()
    return tuple(
        [
            (name, attributes[name], rate * share)
            for name, rate in rates
            if rate and not isnan(attributes[name])
        ]
    )
