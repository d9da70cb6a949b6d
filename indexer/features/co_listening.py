"""The `listeners` field, and the artist graph of nearest neighbours by shared listeners."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagaura.core.arrays import Array, compute_offsets
from tagaura.index.vocabulary import Vocabulary

from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    build_csr,
    expand_row_values,
    filter_entries,
    mask_shared_entries,
    reduce_rows,
    remap_columns,
    replace_values,
)
from ..sparse.products import remove_diagonal
from ..sparse.top_k import multiply_top_k, select_row_top_k
from ..sparse.weighting import normalise_rows
from .array_cache import load_or_compute

#: A row with this many unit entries has norm 0.71, so one shared listener is weak evidence.
SHRINKAGE_LISTENER_COUNT = 6.0
#: The weight of tagging an artist, where a listener's average play weight is about 1.
TAGGING_WEIGHT = 0.7
#: The entries of a listener with n artists, above this size, are scaled by `(size / n) **
#: exponent`.
TYPICAL_PROFILE_SIZE = 40
PROFILE_SIZE_EXPONENT = 0.3
MAX_LISTENERS_PER_ARTIST = 1_000
NEIGHBOUR_COUNT = 25
#: The neighbour search follows this many listeners per artist, and artists per listener.
_SEARCH_FAN_OUT = 100
#: With fewer (artist, listener) pairs, the search is too quick to be worth disk space for a cache.
MIN_CACHED_PAIR_COUNT = 300_000
#: Part of the key of any cache of weighted plays.
WEIGHTING_FINGERPRINT = (TYPICAL_PROFILE_SIZE, PROFILE_SIZE_EXPONENT)


def build_listener_field(plays: FieldMatrix, taggers: FieldMatrix) -> FieldMatrix:
    """Merge `plays` and `taggers` into one field of shape (artists, listeners).

    An entry is the larger of the weight from `weight_plays` and `TAGGING_WEIGHT`, if the listener
    tagged the artist. A large audience is cut to its first `MAX_LISTENERS_PER_ARTIST` columns.
    Columns are in hash order, so all artists keep the same listeners, and audiences still overlap.
    """
    terms, (play_columns, tagger_columns) = Vocabulary.merge([plays.terms, taggers.terms])
    played = weight_plays(plays.matrix.T.tocsr()).T.tocsr()
    tagged = replace_values(taggers.matrix, np.full(taggers.matrix.nnz, TAGGING_WEIGHT))
    tagged = _reweight_by_profile_size(tagged.T.tocsr()).T.tocsr()
    combined = remap_columns(played, play_columns, len(terms)).maximum(
        remap_columns(tagged, tagger_columns, len(terms))
    )
    # Ties go to the lower column.
    ones = replace_values(combined, np.ones(combined.nnz, np.float32))
    is_kept = mask_shared_entries(combined, select_row_top_k(ones, MAX_LISTENERS_PER_ARTIST))
    vectors = normalise_rows(
        filter_entries(combined, is_kept), shrinkage=SHRINKAGE_LISTENER_COUNT**0.5
    )
    return FieldMatrix(vectors, terms)


def weight_plays(plays: CsrMatrix) -> CsrMatrix:
    """Weight `plays`, of shape (listeners, artists), and scale down the large profiles.

    A play count p weighs `sqrt(ln(1 + p) / m)`, where m is the listener's mean of `ln(1 + p)`.
    """
    weights = np.log1p(plays.data)
    means = reduce_rows(np.add, plays, weights) / np.maximum(np.diff(plays.indptr), 1)
    weights /= expand_row_values(plays, means.astype(np.float32))
    return _reweight_by_profile_size(replace_values(plays, np.sqrt(weights, out=weights)))


def merge_listener_fields(
    fields: Sequence[FieldMatrix], listener_counts: Sequence[Array]
) -> FieldMatrix:
    """Return one field with the terms of all `fields`, which describe different listeners.

    Each part's share of an artist's squared norm is in proportion to the square root of its
    `listener_counts`, so a small audience still counts beside a large one.
    """
    terms, column_maps = Vocabulary.merge([field.terms for field in fields])
    sizes = np.sqrt(np.nan_to_num(listener_counts), dtype=np.float32)
    parts = [
        remap_columns(
            replace_values(
                field.matrix, field.matrix.data * expand_row_values(field.matrix, scale)
            ),
            column_map,
            len(terms),
        )
        for field, column_map, scale in zip(
            fields, column_maps, np.sqrt(sizes / np.maximum(sizes.sum(axis=0), 1)), strict=True
        )
    ]
    return FieldMatrix(sum(parts[1:], parts[0]), terms)


def find_co_listening_neighbours(listener_vectors: CsrMatrix, cache_directory: Path) -> CsrMatrix:
    """Return each artist's top `NEIGHBOUR_COUNT` dot products, with shape (artists, artists).

    They are approximate: both factors of the product are pruned to `_SEARCH_FAN_OUT` per row. The
    cache covers only the artists that have listeners, so adding any other does not invalidate it.
    """
    lengths = np.diff(listener_vectors.indptr)
    rows = np.flatnonzero(lengths).astype(np.int32)
    inputs = compute_offsets(lengths[rows]), listener_vectors.indices, listener_vectors.data

    def search_neighbours() -> dict[str, Array]:
        vectors = build_csr(*inputs, listener_vectors.shape[1])
        by_listener = select_row_top_k(vectors.T.tocsr(), _SEARCH_FAN_OUT)
        nearest = remove_diagonal(
            multiply_top_k(
                select_row_top_k(vectors, _SEARCH_FAN_OUT), by_listener, NEIGHBOUR_COUNT + 1
            )
        )
        return {"counts": np.diff(nearest.indptr), "indices": nearest.indices, "data": nearest.data}

    if listener_vectors.nnz < MIN_CACHED_PAIR_COUNT:
        arrays = search_neighbours()
    else:
        parameters = np.array([NEIGHBOUR_COUNT, _SEARCH_FAN_OUT])
        arrays = load_or_compute(
            cache_directory, "co_listening", [parameters, *inputs], search_neighbours
        )
    counts = np.zeros_like(lengths)
    counts[rows] = arrays["counts"]
    return build_csr(compute_offsets(counts), rows[arrays["indices"]], arrays["data"], len(counts))


def _reweight_by_profile_size(matrix: CsrMatrix) -> CsrMatrix:
    """Scale down the rows (listeners) that have more than `TYPICAL_PROFILE_SIZE` entries."""
    size_ratios = TYPICAL_PROFILE_SIZE / np.maximum(np.diff(matrix.indptr), TYPICAL_PROFILE_SIZE)
    weights = expand_row_values(matrix, (size_ratios**PROFILE_SIZE_EXPONENT).astype(np.float32))
    return replace_values(matrix, np.multiply(weights, matrix.data, out=weights))
