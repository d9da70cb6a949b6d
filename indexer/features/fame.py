"""How well known an artist is, with or without a listener count, and its effect on the prior."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.types import ArtistAttribute

from ..sparse.field_matrix import FieldMatrix, reduce_rows
from .corpus import Corpus
from .popularity import compute_percentiles, fill_missing_counts

#: In the prior, prominence also includes this multiple of `ln(1 + n)`, for the n artists that
#: mention or link to the artist.
MENTION_WEIGHT = 0.7
#: Without a listener count, the prior is multiplied by `exp(rate · prominence)`. That factor is 1
#: at this quantile of the prominence of the artists that have counts.
PROMINENCE_RATE, REFERENCE_QUANTILE = 0.07, 0.9
#: Beyond this rank by fame, the prior is multiplied by `(rank / TAIL_RANK) ** -TAIL_EXPONENT`.
TAIL_RANK, TAIL_EXPONENT = 20_000, 0.15
#: A member of a group with this many tag votes is known for more than the membership.
MIN_INDEPENDENT_VOTES = 5
#: A lack of listeners, releases and votes counts only if this fraction of the artists have some.
MIN_EVIDENCE_COVERAGE = 0.05


def estimate_fame(listener_counts: Array, prominence: Array) -> Array:
    """Return `ln(1 + listener_counts)`, with an estimate from `prominence` in place of each NaN.

    If no artist has a count, fame is `prominence` itself.
    """
    if np.isnan(listener_counts).all():
        return prominence
    return np.asarray(np.log1p(fill_missing_counts(listener_counts, prominence)))


def compute_fame_factors(corpus: Corpus, mention_counts: Array) -> Array:
    """Return the multiplier of each artist's prior for its fame, with shape (artists,).

    It is 1 for an artist that has a listener count and is among the `TAIL_RANK` best known.
    `mention_counts` has the number of artists that mention or link to each.
    """
    prominence = compute_prominence(corpus.counts) + MENTION_WEIGHT * np.log1p(mention_counts)
    has_count = ~np.isnan(corpus.attributes[ArtistAttribute.LISTENERS])
    reference = np.quantile(prominence[has_count | ~has_count.any()], REFERENCE_QUANTILE)
    prominence_factors = np.where(has_count, 1, np.exp(PROMINENCE_RATE * (prominence - reference)))
    # Prominence only breaks ties here: many artists have the same small count.
    percentiles = compute_percentiles(corpus.attributes[ArtistAttribute.FAME] + 1e-6 * prominence)
    ranks = (1 - percentiles / 100) * corpus.artist_count
    return np.asarray(prominence_factors * np.maximum(ranks / TAIL_RANK, 1) ** -TAIL_EXPONENT)


def find_mere_members(corpus: Corpus, is_member: Array) -> Array:
    """Return a mask of the members of groups that have no audience, releases or votes to show."""
    has_audience = corpus.attributes[ArtistAttribute.LISTENERS] > 0
    has_votes = _sum_votes(corpus.counts) >= MIN_INDEPENDENT_VOTES
    has_evidence = has_audience | corpus.has_releases | has_votes
    return np.asarray(is_member & ~has_evidence & (has_evidence.mean() >= MIN_EVIDENCE_COVERAGE))


def compute_prominence(counts: Mapping[str, FieldMatrix]) -> Array:
    """Return `ln(1 + tag votes)`, plus 1 for an artist with a biography."""
    has_bio = np.diff(counts["bio"].matrix.indptr) > 0
    return np.asarray(np.log1p(_sum_votes(counts), dtype=np.float64) + has_bio)


def _sum_votes(counts: Mapping[str, FieldMatrix]) -> Array:
    tags = counts["tags"].matrix
    return reduce_rows(np.add, tags, tags.data)
