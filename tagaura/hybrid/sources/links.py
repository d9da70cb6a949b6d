"""The `links` source: Wikipedia categories and articles (TasteWeights, section 6.1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tagaura.core.arrays import Array
from tagaura.hybrid.contributions import (
    Contributions,
    find_item_entries,
)
from tagaura.hybrid.scores import ArtistScores, DenseScores
from tagaura.index.protocol import Index
from tagaura.scoring.sparse_ops import (
    concatenate_vectors,
    select_top_k_indices,
    sum_vectors_dense,
)
from tagaura.scoring.types import SparseVectors

from .protocol import ContextItems, NoDataError, RecommendationInput
from .term_items import build_term_context, sum_profile_terms

#: The link fields, and their weights in the default model.
LINK_FIELDS = {"links": 1.0, "genres": 0.5, "mentions": 1.0}
ARTICLES = "articles"
MAX_LINK_TERMS = 100
#: Links of a single profile artist are dropped once this many links are shared by several.
MIN_SHARED_LINKS = 30


def build_context(inputs: RecommendationInput) -> ContextItems:
    """Return links as items. By default each weighs its tf-idf summed over the profile."""
    fields = {ARTICLES: 1.0} if inputs.is_paper_model else LINK_FIELDS
    field_weights = np.array([fields.get(name, 0.0) for name in inputs.snapshot.field_names])
    terms, values, profile_counts = sum_profile_terms(inputs, field_weights)
    if not len(terms):
        raise NoDataError("The profile's artists have no links.")
    if inputs.is_paper_model:
        return _build_paper_context(
            inputs, np.sort(terms[profile_counts >= min(2, len(inputs.profile.rows))])
        )
    keep_mask = profile_counts > 1
    if np.count_nonzero(keep_mask) < MIN_SHARED_LINKS:
        keep_mask[:] = True
    terms, values, profile_counts = terms[keep_mask], values[keep_mask], profile_counts[keep_mask]
    keep_mask = (inputs.snapshot.index.get_document_frequencies(terms) > profile_counts) & (
        values != 0
    )
    if not keep_mask.any():
        raise NoDataError("No other artist shares a link with the profile.")
    top_indices = keep_mask.nonzero()[0][
        select_top_k_indices(np.abs(values[keep_mask]), MAX_LINK_TERMS)
    ]
    return build_term_context(inputs, terms[top_indices], values[top_indices], field_weights)


@dataclass(frozen=True, slots=True)
class _PaperLinkScorer:
    """An artist scores the sum of its items' weights, if it is linked to at least two."""

    index: Index
    postings: SparseVectors

    def score_artists(self, weights: Array) -> ArtistScores:
        artist_count = self.index.manifest.artists
        has_two_links = sum_vectors_dense(self.postings, np.abs(np.sign(weights)), artist_count) > 1
        return DenseScores(
            self.index, sum_vectors_dense(self.postings, weights, artist_count) * has_two_links
        )

    def compute_contributions(self, weights: Array, rows: Array) -> Contributions:
        entries = find_item_entries(self.postings, rows).scale_items(weights)
        link_counts = np.bincount(entries.artists[entries.values != 0], minlength=len(rows))
        return entries.scale_artists(link_counts > 1)


def _build_paper_context(inputs: RecommendationInput, terms: Array) -> ContextItems:
    """Return an item for each of `terms`, weighing the sum of its profile artists' weights."""
    if not len(terms):
        raise NoDataError("No two of the profile's artists share a link.")
    index, profile = inputs.snapshot.index, inputs.profile
    postings = concatenate_vectors(
        [(rows, np.ones(len(rows))) for rows in index.get_postings(terms)]
    )
    edges = find_item_entries(postings, profile.rows).scale_artists(profile.weights)
    labels = [label for _, label in index.get_term_texts(terms)]
    scorer = _PaperLinkScorer(index, postings)
    return ContextItems(labels, labels, edges.sum_by_item(len(terms)), scorer, lambda: edges)
