"""Steering as a conjunction: one multiplier of the score for each weighted tag and artist.

A sum of vectors rewards artists that match any part of a query. These factors lower those that
miss a part, to a *floor* that falls exponentially with the part's weight.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import hash_keys
from tagaura.schemas.requests import WeightedTag
from tagaura.scoring.fields import INFERRED
from tagaura.scoring.sparse_ops import select_top_k_positive
from tagaura.scoring.types import TermFactor

from .snapshot import IndexSnapshot, TermVector
from .tag_dictionary import IndexedTag
from .tag_profiles import TagProfile, get_tag_profiles
from .term_vectors import add_vectors

#: The floors at a relative weight of 1 or -1. At weight w a floor is raised to the power |w|, or,
#: for a tag with |w| below 1, to the power w².
MORE_FLOOR, LESS_FLOOR, LIKE_FLOOR, UNLIKE_FLOOR = 0.02, 0.1, 0.1, 0.15
#: Below this, float32 arithmetic on Solr could not order the artists at the floor.
MIN_FLOOR = 1e-3
#: A tag's factor changes linearly between these strengths, which grow or shrink with |w| above 1.
MORE_STRENGTHS, LESS_STRENGTHS = (0.2, 1.05), (0.1, 0.8)
#: A liked artist's factor reaches 1 at this cosine between styles.
FULL_LIKENESS = 0.6
#: Only this many tags, and this many disliked artists, get a factor: those of largest weight.
MAX_TAG_FACTORS, MAX_UNLIKE_FACTORS = 8, 4
#: More liked artists than this are a taste rather than a conjunction, and get no factors.
MAX_CONJOINED_ARTISTS = 4
_MAX_STYLE_TERMS = 16


class SteeringTag(NamedTuple):
    """A tag, with its weight relative to the largest positive weight of the query."""

    tag: IndexedTag
    weight: float
    profile: TagProfile


def resolve_steering_tags(
    snapshot: IndexSnapshot,
    tags: Sequence[WeightedTag],
    artist_weight: float,
    banned_keys: Collection[str] = (),
) -> list[SteeringTag]:
    """Return the tags that get a factor. Weights are relative to `artist_weight` if positive."""
    weights: dict[IndexedTag, float] = {}
    for item in tags:
        tag = snapshot.tags.require_tag(item.tag, "tags")
        if tag.key not in banned_keys:
            weights[tag] = weights.get(tag, 0) + item.weight
    unit = artist_weight if artist_weight > 0 else max([0, *weights.values()]) or 1
    selected = sorted(filter(weights.get, weights), key=lambda tag: -abs(weights[tag]))
    del selected[MAX_TAG_FACTORS:]
    return [
        SteeringTag(tag, float(weights[tag] / unit), profile)
        for tag, profile in zip(selected, get_tag_profiles(snapshot, selected), strict=True)
    ]


def build_tag_factors(tags: Sequence[SteeringTag]) -> list[TermFactor]:
    """Return a factor for each tag. A tag that the query names counts only in its own factor."""
    factors = []
    for tag, weight, profile in tags:
        terms, weights = profile.terms, profile.weights
        if other_keys := [other.tag.key for other in tags if other.tag != tag]:
            keep_mask = (profile.concepts[:, None] != hash_keys(other_keys)).all(axis=1)
            terms, weights = terms[keep_mask], weights[keep_mask]
        # Linear in the weight, the exponent would already fill a list with the tag at 0.5.
        exponent = abs(weight) * min(abs(weight), 1)
        stretch = min(max(abs(weight), 1), 4) ** 0.5
        if weight > 0:
            low, high = MORE_STRENGTHS
            factors += build_ramp((terms, weights), low, high * stretch, MORE_FLOOR**exponent)
        else:
            low, high = LESS_STRENGTHS
            factors += build_ramp((terms, weights), high / stretch, low, LESS_FLOOR**exponent)
    return factors


def scale_negative_tags(
    snapshot: IndexSnapshot, terms: Array, values: Array, tags: Sequence[SteeringTag]
) -> Array:
    """Return `values` with the positive terms of each negative tag scaled down, to 0 at -1."""
    for tag, weight, _ in tags:
        if weight < 0:
            is_tag = snapshot.index.get_concept_hashes(terms) == hash_keys([tag.key])
            values = np.where(is_tag & (values > 0), values * max(1 + weight, 0), values)
    return values


def build_artist_factors(snapshot: IndexSnapshot, rows: Array, weights: Array) -> list[TermFactor]:
    """Return the factors that favour artists like all liked `rows`, and unlike the disliked."""
    (liked,), unit = (weights > 0).nonzero(), max(weights.max(), 0) or 1
    disliked = select_top_k_positive(-weights, MAX_UNLIKE_FACTORS)
    factors = []
    if 1 < len(liked) <= MAX_CONJOINED_ARTISTS:
        for index, style in zip(liked, _get_style_vectors(snapshot, rows[liked]), strict=True):
            exponent = weights[index] / unit / (len(liked) - 1)
            factors += build_ramp(style, 0, FULL_LIKENESS, LIKE_FLOOR**exponent)
    if len(disliked):
        top_liked = select_top_k_positive(weights, MAX_CONJOINED_ARTISTS)
        liked_style = _compute_mean_style(_get_style_vectors(snapshot, rows[top_liked]))
        for index, style in zip(
            disliked, _get_style_vectors(snapshot, rows[disliked]), strict=True
        ):
            # Along this axis, the liked style is at -distance and the disliked one at +distance.
            axis = add_vectors([style, (liked_style[0], -liked_style[1])])
            distance = max(axis[1] @ axis[1] / 2, 0.05)
            floor = UNLIKE_FLOOR ** (-weights[index] / unit)
            start = -0.6 * distance if len(liked) else 0
            factors += build_ramp(axis, 0.4 * distance, start, floor) if len(style[0]) else []
    return factors


def build_ramp(
    vector: TermVector, floor_at: float, one_at: float, floor: float
) -> list[TermFactor]:
    """Return the factor that is `floor` where the product with `vector` is `floor_at`.

    It changes linearly to 1 at `one_at`. The list is empty if the factor would be constant.
    """
    (terms, weights), floor = vector, max(floor, MIN_FLOOR)
    if not len(terms) or floor > 1 - 1e-9:
        return []
    slope = (1 - floor) / (one_at - floor_at)
    return [TermFactor(terms, weights * slope, floor - slope * floor_at, floor)]


def get_style_field(snapshot: IndexSnapshot) -> str:
    """Return the field that describes an artist's style: its completed tags, if there are any."""
    return INFERRED if snapshot.manifest.coverage[INFERRED] else "tags"


def _get_style_vectors(snapshot: IndexSnapshot, rows: Array) -> list[TermVector]:
    """Return each artist's largest terms in the style field, at unit length."""
    vectors, field = snapshot.index.get_vectors(rows), get_style_field(snapshot)
    return [
        normalise_style(*snapshot.slice_field(field, *vectors.get_vector(position)))
        for position in range(len(rows))
    ]


def _compute_mean_style(styles: Sequence[TermVector]) -> TermVector:
    """Return the largest terms of the sum of `styles`, at unit length."""
    return normalise_style(*add_vectors([(np.empty(0, np.int32), np.empty(0)), *styles]))


def normalise_style(terms: Array, weights: Array) -> TermVector:
    """Return the largest positive terms of a vector, at unit length."""
    top_indices = np.sort(select_top_k_positive(weights, _MAX_STYLE_TERMS))
    weights = weights[top_indices].astype(np.float64)
    return terms[top_indices], weights / (np.sqrt(weights @ weights) or 1)
