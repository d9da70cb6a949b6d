"""The term vectors of weighted artists and tags, and their sums."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array, concatenate_ranges, group_equal_values
from tagaura.schemas.requests import WeightedTag
from tagaura.scoring.sparse_ops import sum_vectors_sparse
from tagaura.scoring.types import ArtistAttribute, Filter, Query

from .snapshot import IndexSnapshot, TagVectorKey, TermVector

#: An artist's best matches score about this fraction of the total weight of the populated fields. A
#: tag's vector is scaled so that its top artists score the same, whether the tag is common or rare.
TAG_SCORE_RATIO = 0.23
_TAG_CALIBRATION_COUNT = 10
#: One tag dominates a sparse aura. With steering tags, a score therefore decays at up to this rate
#: in the artist's lack of evidence.
LOW_EVIDENCE_RATE = 1.0
#: Up to this many seeds, sorting their entries is faster than a table of each field's terms.
_MAX_SORTED_SEEDS = 100


def add_vectors(vectors: Sequence[TermVector]) -> TermVector:
    """Return the sum of term vectors, without zeros. An input may be unsorted and repeat terms."""
    terms, values = vectors[0]
    if len(vectors) > 1:
        terms, values = map(np.concatenate, zip(*vectors, strict=True))
    if not (terms[1:] > terms[:-1]).all():
        order, group_starts, groups = group_equal_values(terms)
        terms, values = terms[order[group_starts]], np.bincount(groups, values)
    is_nonzero = np.abs(values) > 1e-30
    return terms[is_nonzero], values[is_nonzero]


def sum_artist_vectors(
    snapshot: IndexSnapshot,
    rows: Array,
    weights: Array,
    field_weights: Array,
    max_terms: int | None,
) -> TermVector:
    """Return `Σ weights[i] · vector(rows[i])`, cut to its `max_terms` largest weighted terms."""
    vectors = snapshot.index.get_vectors(rows)
    if len(rows) == 1:
        terms, values = vectors.get_vector(0)
        terms, values = terms.copy(), values.astype(np.float64)
        if (weight := weights.item()) != 1:
            values *= weight
    elif len(rows) <= _MAX_SORTED_SEEDS:
        entries = concatenate_ranges(vectors.starts, vectors.stops)
        terms = vectors.indices[entries]
        values = vectors.weights[entries] * weights.repeat(vectors.stops - vectors.starts)
        is_scored = field_weights[snapshot.get_field_indices(terms)] != 0
        terms, values = add_vectors([(terms[is_scored], values[is_scored])])
    else:
        sums = [
            sum_vectors_sparse(vectors, weights, term_range)[:2]
            for term_range, weight in zip(
                snapshot.manifest.fields.values(), field_weights, strict=True
            )
            if weight
        ]
        terms, values = add_vectors([(np.empty(0, np.int32), np.empty(0)), *sums])
    if max_terms:
        magnitudes = np.abs(values * field_weights[snapshot.get_field_indices(terms)])
        top_indices = np.sort((-magnitudes).argsort(kind="stable")[:max_terms])
        terms, values = terms[top_indices], values[top_indices]
    return terms, values


def get_tag_vectors(
    snapshot: IndexSnapshot, tags: Sequence[WeightedTag], field_weights: Array, is_paper_model: bool
) -> list[TermVector]:
    """Return each tag's unit vector, from the snapshot's cache, times the tag's weight."""

    def build_vectors(keys: list[TagVectorKey]) -> list[TermVector]:
        return [
            _build_unit_tag_vector(snapshot, key, np.abs(field_weights), is_paper_model)
            for key, _, _ in keys
        ]

    keys = [
        (snapshot.tags.require_tag(tag.tag, "tags").key, field_weights.tobytes(), is_paper_model)
        for tag in tags
    ]
    vectors = snapshot.tag_vector_cache.get_many(keys, build_vectors)
    return [
        (terms, values * tag.weight) for (terms, values), tag in zip(vectors, tags, strict=True)
    ]


def _build_unit_tag_vector(
    snapshot: IndexSnapshot, key: str, field_weights: Array, is_paper_model: bool
) -> TermVector:
    """Return the vector of the tag `key` at weight 1, over every scored field that contains it."""
    field_terms = [
        snapshot.index.find_terms(name, [key])
        for name, weight in zip(snapshot.field_names, field_weights, strict=True)
        if weight and snapshot.scoring_fields[name].has_tag_terms
    ]
    terms = np.concatenate([np.empty(0, np.int32), *field_terms])
    terms = terms[terms >= 0]
    weights = field_weights[snapshot.get_field_indices(terms)]
    if is_paper_model or not len(terms):
        return terms, np.full(len(terms), field_weights.sum() / (weights.sum() or 1))
    tag_query = Query(terms, weights, True, ((ArtistAttribute.EVIDENCE, 1.0, LOW_EVIDENCE_RATE),))
    _, top_scores = snapshot.index.search_top_k(tag_query, Filter(), _TAG_CALIBRATION_COUNT)
    populated_weight = field_weights @ [
        snapshot.manifest.coverage[name] > 0 for name in snapshot.field_names
    ]
    return terms, np.full(
        len(terms),
        TAG_SCORE_RATIO * populated_weight / (top_scores.mean() if len(top_scores) else 1),
    )
