"""The default model's per-artist attributes: prior, evidence and era."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.core.parallel import map_row_blocks
from tagaura.index.vocabulary import hash_keys
from tagaura.scoring.fields import FIELDS
from tagaura.scoring.types import ArtistAttribute

from ..analysis.name_keys import NameKeyType
from ..sparse.field_matrix import CsrMatrix, FieldMatrix, slice_rows
from ..sparse.products import prepare_top_k_sums
from ..sparse.weighting import compute_positive_median, compute_row_norms
from .corpus import Corpus

POPULARITY_EXPONENT, NORM_EXPONENT, HUBNESS_EXPONENT = 0.015, 0.25, 0.45
#: Hubness is an artist's total score with its nearest neighbours in a sample of artists.
HUBNESS_SAMPLE_SIZE, HUBNESS_NEIGHBOUR_COUNT = 4_000, 5
#: Added to hubness relative to the median, to bound the prior of an isolated artist.
HUBNESS_FLOOR = 0.1
#: Without any stated year, use this quantile of the years in the biography.
ERA_QUANTILE = 0.15
_YEARS = np.arange(1600, 2100)


def compute_priors(
    fields: Mapping[str, FieldMatrix], field_weights: Mapping[str, float], corpus: Corpus
) -> Array:
    """Return `(1 + listeners)^a · norm^b / hubness^c` for each artist, with shape (artists,).

    Each base is relative to its median, and a, b and c are the `*_EXPONENT` constants. Dividing by
    hubness demotes hubs: artists that are near every seed. The sample is the artists with the
    lowest id hashes, so it is stable as the catalogue grows.
    """
    sample = np.sort(corpus.name_keys.hashes[NameKeyType.ID].argsort()[:HUBNESS_SAMPLE_SIZE])
    sample_indices = np.full(corpus.artist_count, -1)
    sample_indices[sample] = np.arange(len(sample))
    scored_fields = [
        name for name, weight in field_weights.items() if weight > 0 and name != "ties"
    ]

    def concatenate_fields(select_rows: Callable[[CsrMatrix], CsrMatrix]) -> CsrMatrix:
        parts = [
            np.float32(field_weights[name] ** 0.5) * select_rows(fields[name].matrix)
            for name in scored_fields
        ]
        return sparse.hstack(parts, format="csr")

    sum_top_scores = prepare_top_k_sums(
        concatenate_fields(lambda matrix: matrix[sample]).T.tocsr(), HUBNESS_NEIGHBOUR_COUNT
    )

    def measure_block(rows: slice) -> tuple[Array, Array]:
        block = concatenate_fields(lambda matrix: slice_rows(matrix, rows))
        return sum_top_scores(block, sample_indices[rows]), compute_row_norms(block)

    hubness_blocks, norm_blocks = zip(
        *map_row_blocks(measure_block, corpus.artist_count), strict=True
    )
    hubness = _scale_by_median(np.concatenate(hubness_blocks)) + HUBNESS_FLOOR
    popularity = np.nan_to_num(
        _scale_by_median(1 + corpus.attributes[ArtistAttribute.LISTENERS]), nan=1
    )
    norms = np.maximum(_scale_by_median(np.concatenate(norm_blocks)), 1e-3)
    return np.asarray(
        popularity**POPULARITY_EXPONENT * norms**NORM_EXPONENT / hubness**HUBNESS_EXPONENT
    )


def compute_evidence(
    fields: Mapping[str, FieldMatrix], field_weights: Mapping[str, float]
) -> Array:
    """Return each artist's field-weighted squared norm divided by the maximum, from 0 to 1.

    Derived fields, such as `inferred`, are left out.
    """
    explicit_fields = [
        name for name in field_weights if name not in FIELDS or not FIELDS[name].is_derived
    ]
    squared_norms = np.sum(
        [
            field_weights[name] * compute_row_norms(fields[name].matrix) ** 2
            for name in explicit_fields
        ],
        0,
    )
    return np.asarray(squared_norms / (squared_norms.max(initial=0) or 1))


def estimate_eras(corpus: Corpus) -> Array:
    """Return each artist's era, with shape (artists,).

    If the record gives neither an era nor a first year, it is the `ERA_QUANTILE` of the years in
    the biography, or NaN if that has fewer than two.
    """
    bio = corpus.counts["bio"]
    columns = bio.terms.find(hash_keys(map(str, _YEARS.tolist())))
    years: CsrMatrix = bio.matrix[:, columns[columns >= 0]].sorted_indices()
    cumulative = np.concatenate([[0], np.cumsum(years.data, dtype=np.float64)])
    before, after = cumulative[years.indptr[:-1]], cumulative[years.indptr[1:]]
    has_years = after - before >= 2
    quantile_entries = (
        cumulative.searchsorted((before + ERA_QUANTILE * (after - before))[has_years]) - 1
    )
    estimated = np.full(corpus.artist_count, np.nan)
    estimated[has_years] = _YEARS[columns >= 0][years.indices[quantile_entries]]
    eras, first_years = corpus.attributes[[ArtistAttribute.ERA, ArtistAttribute.BEGIN]]
    explicit = np.where(np.isnan(eras), first_years, eras)
    return np.where(np.isnan(explicit), estimated, explicit)


def _scale_by_median(values: Array) -> Array:
    return values / compute_positive_median(values)
