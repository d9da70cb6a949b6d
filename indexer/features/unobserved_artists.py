"""Artists that the listening data cannot cover, such as recent ones imported beside HetRec.

They lack `listeners` and often other fields, so left alone they would rank below every artist that
has them. What they lack is imputed from their nearest artists by tags. A multiplier of their prior
could not do this: it would also favour them for a seed that lacks the same fields.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.scoring.types import ArtistAttribute

from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    expand_row_values,
    filter_rows,
    reduce_rows,
    replace_values,
    to_sorted_csr,
)
from ..sparse.products import remove_diagonal
from ..sparse.top_k import multiply_top_k, select_row_top_k
from ..sparse.weighting import compute_row_norms, normalise_rows
from .corpus import Corpus
from .popularity import compute_percentiles

#: No artist is unobserved unless this fraction of those above this percentile have listeners.
MIN_LISTENER_COVERAGE, WELL_KNOWN_PERCENTILE = 0.25, 90
#: Tag neighbours are artists with listeners, above this percentile of fame.
TAG_NEIGHBOUR_COUNT, NEIGHBOUR_PERCENTILE = 10, 75
#: In an imputed vector, a tag neighbour weighs its product of `tags` to this power.
NEIGHBOUR_WEIGHT_EXPONENT = 3
IMPUTED_FIELDS = ("listeners", "mentions", "links")
#: An imputed vector is scaled by `sqrt(n / (n + this))` for n listeners, like a real audience's.
SHRINKAGE_LISTENER_COUNT = 2
#: Only this many unobserved artists, the best known, get an imputed vector of this many terms.
MAX_IMPUTED_ARTISTS, MAX_IMPUTED_TERMS = 10_000, 100
#: An unobserved artist selects this many partners, and no artist keeps more than the maximum.
PARTNER_COUNT, MAX_PARTNER_COUNT = 30, 100


def find_tag_neighbours(corpus: Corpus, fields: Mapping[str, FieldMatrix]) -> CsrMatrix:
    """Return each unobserved artist's nearest observed artists by `tags`: (artists, artists).

    At most `MAX_IMPUTED_ARTISTS` rows have entries. An MBID that the population lacks has no
    audience to miss, and is not unobserved.
    """
    percentiles = compute_percentiles(corpus.attributes[ArtistAttribute.FAME])
    is_well_known, is_candidate = (
        percentiles >= min(percentile, percentiles.max())
        for percentile in (WELL_KNOWN_PERCENTILE, NEIGHBOUR_PERCENTILE)
    )
    has_listeners, tags = np.diff(fields["listeners"].matrix.indptr) > 0, fields["tags"].matrix
    is_unobserved = ~has_listeners & (has_listeners[is_well_known].mean() >= MIN_LISTENER_COVERAGE)
    if corpus.population:
        is_unobserved &= corpus.attributes[ArtistAttribute.HAS_MBID] == 0
    (rows,) = np.nonzero(is_unobserved & (np.diff(tags.indptr) > 0))
    is_unobserved[rows[(-percentiles[rows]).argsort(kind="stable")[MAX_IMPUTED_ARTISTS:]]] = False
    if not len(rows):
        return sparse.csr_array((corpus.artist_count, corpus.artist_count), dtype=np.float32)
    return multiply_top_k(
        filter_rows(tags, is_unobserved),
        filter_rows(tags, is_candidate & has_listeners).T.tocsr(),
        TAG_NEIGHBOUR_COUNT,
    )


def estimate_missing_scores(
    fields: Mapping[str, FieldMatrix],
    field_weights: Mapping[str, float],
    tag_neighbours: CsrMatrix,
    fame: Array,
) -> CsrMatrix:
    """Return what the imputed fields would add to scores, as a symmetric (artists, artists) matrix.

    Every pair has an unobserved artist. The imputed vectors themselves are not indexed, because
    their terms would appear as reasons that are not true of the artist.
    """
    if not tag_neighbours.nnz:
        return tag_neighbours
    mixture = _compute_mixture_weights(tag_neighbours, fame)
    observed_parts, mean_parts, squared_norms = [], [], np.zeros(len(fame), np.float32)
    for name in IMPUTED_FIELDS:
        matrix = np.float32(field_weights[name] ** 0.5) * fields[name].matrix
        weights = filter_rows(mixture, np.diff(matrix.indptr) == 0)
        observed_parts.append(matrix)
        mean_parts.append(multiply_top_k(weights, matrix, MAX_IMPUTED_TERMS))
        squared_norms += (weights @ compute_row_norms(matrix)) ** 2
    observed, means = (sparse.hstack(parts, format="csr") for parts in (observed_parts, mean_parts))
    means = select_row_top_k(means, MAX_IMPUTED_TERMS)
    # A mean is shorter than its vectors, so one side of each product gets their norm back.
    imputed = normalise_rows(means)
    imputed.data *= expand_row_values(imputed, np.sqrt(squared_norms))
    by_term = (observed + means).T.tocsr()
    scores = remove_diagonal(multiply_top_k(imputed, by_term, PARTNER_COUNT + 1))
    scores = select_row_top_k(to_sorted_csr(scores.maximum(scores.T)), MAX_PARTNER_COUNT)
    return to_sorted_csr(scores.minimum(scores.T))


def _compute_mixture_weights(neighbours: CsrMatrix, fame: Array) -> CsrMatrix:
    """Return the weight of each tag neighbour in an imputed vector. A row's sum is below 1."""
    weights = neighbours.data.astype(np.float64) ** NEIGHBOUR_WEIGHT_EXPONENT
    weights /= expand_row_values(neighbours, reduce_rows(np.add, neighbours, weights))
    listener_counts = np.maximum(np.expm1(fame), 1)
    scales = np.sqrt(listener_counts / (listener_counts + SHRINKAGE_LISTENER_COUNT))
    return replace_values(neighbours, weights * expand_row_values(neighbours, scales))
