"""Context items that are index terms, for the `aura` and `links` sources."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tagaura.core.arrays import Array
from tagaura.engine.explanation_text import describe_terms
from tagaura.engine.steering_factors import scale_negative_tags
from tagaura.hybrid.contributions import (
    Contributions,
    compute_term_contributions,
)
from tagaura.hybrid.profile import ArtistProfile
from tagaura.hybrid.scores import ArtistScores, compute_multipliers, score_query
from tagaura.index.protocol import Index
from tagaura.scoring.sparse_ops import sum_vectors_sparse
from tagaura.scoring.types import ArtistAttribute, Query

from .protocol import ContextItems, NoDataError, RecommendationInput

#: Term scores favour obscure artists with short vectors, so they are multiplied by
#: `exp(-POPULARITY_DECAY_RATE · |p - the profile's mean p - POPULARITY_OFFSET|)`, where p is `ln(1
#: + listeners)`.
POPULARITY_DECAY_RATE = 0.2
POPULARITY_OFFSET = 3.0
#: A small profile asks for similar artists rather than for a taste. The decay then weakens, and the
#: confidence of term sources is `1 + SMALL_PROFILE_BOOST / effective_size²`.
SMALL_PROFILE_BOOST = 24.0


@dataclass(frozen=True, slots=True)
class TermItemScorer:
    """Scores artists with `query`, whose term weights correspond to item weights of 1."""

    index: Index
    query: Query
    item_indices: Array  # the item of each query term

    def score_artists(self, weights: Array) -> ArtistScores:
        values = self.query.weights * weights[self.item_indices]
        is_nonzero = values != 0
        query = replace(self.query, terms=self.query.terms[is_nonzero], weights=values[is_nonzero])
        return score_query(self.index, query)

    def compute_contributions(self, weights: Array, rows: Array) -> Contributions:
        index, query = self.index, self.query
        products = compute_term_contributions(
            index.get_vectors(rows), query.terms, query.weights, self.item_indices
        )
        return products.scale_artists(compute_multipliers(index, query, rows)).scale_items(weights)


def sum_profile_terms(
    inputs: RecommendationInput, field_weights: Array
) -> tuple[Array, Array, Array]:
    """Return the profile's terms, their field-weighted sums, and their profile artist counts."""
    snapshot, profile = inputs.snapshot, inputs.profile
    field_sums = [(np.empty(0, np.int32), np.empty(0), np.empty(0, np.int32))]
    field_sums += [
        sum_vectors_sparse(
            profile.vectors, profile.weights * weight, snapshot.manifest.fields[name]
        )
        for name, weight in zip(snapshot.field_names, field_weights.tolist(), strict=True)
        if weight
    ]
    terms, values, artist_counts = map(np.concatenate, zip(*field_sums, strict=True))
    return terms, values, artist_counts


def build_term_context(
    inputs: RecommendationInput, terms: Array, values: Array, field_weights: Array
) -> ContextItems:
    """Return one item for each concept among the distinct `terms`, labelled by its largest term."""
    snapshot, profile = inputs.snapshot, inputs.profile
    values = scale_negative_tags(snapshot, terms, values, inputs.steering_tags)
    if inputs.ban:
        values = values * inputs.ban.find_allowed_terms(snapshot, terms)
    order = (-np.abs(values)).argsort(kind="stable")[: np.count_nonzero(values)]
    if not len(order):
        raise NoDataError("Every term of the profile is banned or turned down.")
    terms, values = terms[order], values[order]
    concepts = snapshot.index.get_concept_hashes(terms)
    _, representatives, groups = np.unique(concepts, return_index=True, return_inverse=True)
    labels, label_indices = _deduplicate_labels(inputs, terms[representatives])
    items = label_indices[groups]
    weights = np.bincount(items, values, len(labels))
    weights[weights == 0] = 1e-12  # avoids division by zero where terms cancel
    order = terms.argsort()
    terms, values, items = terms[order], values[order], items[order]
    query = Query(
        terms,
        values / weights[items],
        not inputs.is_paper_model,
        () if inputs.is_paper_model else _build_popularity_decay(profile),
    )

    def compute_edges() -> Contributions:
        factors = field_weights[snapshot.get_field_indices(terms)]
        return compute_term_contributions(profile.vectors, terms, factors, items).scale_artists(
            profile.weights
        )

    confidence = 1 + SMALL_PROFILE_BOOST / profile.effective_size**2
    return ContextItems(
        labels,
        labels,
        weights,
        TermItemScorer(snapshot.index, query, items),
        compute_edges,
        confidence,
    )


def _deduplicate_labels(inputs: RecommendationInput, terms: Array) -> tuple[list[str], Array]:
    """Return the distinct labels of `terms`, and each term's index among them."""
    labels: dict[str, int] = {}
    indices = [
        labels.setdefault(description.single, len(labels))
        for description in describe_terms(inputs.snapshot, terms)
    ]
    return list(labels), np.array(indices, np.int64)


def _build_popularity_decay(
    profile: ArtistProfile,
) -> tuple[tuple[ArtistAttribute, float, float], ...]:
    """Return the decay rule towards the profile's popularity, if that is known."""
    if (mean := profile.mean_log_listener_count) is None:
        return ()
    rate = POPULARITY_DECAY_RATE * (1 - profile.effective_size**-0.5)
    return ((ArtistAttribute.FAME, mean + POPULARITY_OFFSET, rate),)
