"""Tag inference by one step of propagation over the artist graph, and the tag cloud field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import Vocabulary
from tagaura.scoring.fields import STATED_TAG_WEIGHT

from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    build_in_blocks,
    convert_to_vocabulary,
    count_column_entries,
    expand_row_values,
    filter_columns,
    filter_entries,
    mask_shared_entries,
    reduce_rows,
    remap_columns,
    remove_entries,
    replace_values,
    slice_rows,
)
from ..sparse.top_k import compute_row_ranks, multiply_top_k, select_row_top_k
from ..sparse.weighting import normalise_rows

#: The weights of an artist's own fields, and of the tags propagated from each neighbour graph.
SOURCE_FIELD_WEIGHTS = {"tags": 1.0, "genres": 0.5, "bio_tags": 0.9}
MENTION_WEIGHT, CO_LISTENING_WEIGHT = 0.8, 0.5
#: The last keeps a vector short if all its tags are propagated, since such vectors are all alike.
EXPLICIT_SHRINKAGE, PROPAGATED_SHRINKAGE, RESULT_SHRINKAGE = 0.3, 0.1, 0.7
MAX_PROPAGATED_TAGS, MAX_INFERRED_TAGS = 20, 45
#: Tags below this fraction of the row's maximum weight cost query time and add no accuracy.
MIN_WEIGHT_RATIO = 0.1

#: A cloud shows the tags with at least this fraction of the artist's maximum vote count.
CLOUD_MIN_VOTE_RATIO = 0.1
#: Above this maximum vote count, a tag with one vote must also be a genre or a bio tag.
CLOUD_MAX_UNCONFIRMED_VOTES = 2
#: A cloud with fewer tags is filled to this size from the artist's genres, and from inferred tags
#: with at least this fraction of the row's maximum weight.
CLOUD_TARGET_SIZE, CLOUD_MIN_INFERRED_RATIO = 8, 0.3
#: An inferred tag is shown only if it is a candidate for more than min(artists / 1000, this)
#: artists.
RARE_TAG_FREQUENCY = 10
#: Scales inferred weights (at most 1) in a cloud, whose unit is one vote.
CLOUD_INFERRED_WEIGHT = 0.009


def infer_tags(
    fields: Mapping[str, FieldMatrix],
    mention_graph: CsrMatrix,
    co_listening_graph: CsrMatrix,
    excluded_tags: FieldMatrix,
    fact_hashes: Array,
) -> FieldMatrix:
    """Return the `inferred` field, with shape (artists, tags).

    With E the weighted sum of the fields in `SOURCE_FIELD_WEIGHTS`, a row is `E + MENTION_WEIGHT ·
    mention_graph @ E + CO_LISTENING_WEIGHT · co_listening_graph @ E`. Each summand is normalised,
    and the sum is pruned to `MAX_INFERRED_TAGS` and normalised again. Both graphs have shape
    (artists, artists). `excluded_tags` are removed from each row, and the tags with `fact_hashes`
    are not propagated. The field is empty if `tags` is the only source with data.
    """
    sources = [fields[name] for name in SOURCE_FIELD_WEIGHTS]
    frequencies = np.concatenate([field.document_frequencies for field in sources])
    terms, column_maps = Vocabulary.merge([field.terms for field in sources], frequencies)
    if not any(
        matrix.nnz
        for matrix in (
            mention_graph,
            co_listening_graph,
            *(source.matrix for source in sources[1:]),
        )
    ):
        return FieldMatrix(
            sparse.csr_array((mention_graph.shape[0], len(terms)), dtype=np.float32), terms
        )
    vectors = [
        remap_columns(field.matrix, column_map, len(terms))
        for field, column_map in zip(sources, column_maps, strict=True)
    ]
    artist_count, excluded = mention_graph.shape[0], convert_to_vocabulary(excluded_tags, terms)

    def sum_explicit_tags(rows: slice) -> CsrMatrix:
        parts = zip(SOURCE_FIELD_WEIGHTS.values(), vectors, strict=True)
        return _sum_matrices(
            [np.float32(weight) * slice_rows(matrix, rows) for weight, matrix in parts]
        )

    explicit = build_in_blocks(sum_explicit_tags, artist_count)
    # A tag that only one artist has is not propagated: it would make its neighbours similar.
    is_shared = (count_column_entries(explicit) > 1) & ~np.isin(terms.hashes, fact_hashes)
    propagated = build_in_blocks(
        lambda rows: select_row_top_k(
            filter_columns(slice_rows(explicit, rows), is_shared), MAX_PROPAGATED_TAGS
        ),
        artist_count,
    )

    def combine_tags(rows: slice) -> CsrMatrix:
        """Add the explicit and the propagated tags of `rows`, then prune and normalise."""
        parts = [normalise_rows(slice_rows(explicit, rows), shrinkage=EXPLICIT_SHRINKAGE)]
        for weight, graph in (
            (MENTION_WEIGHT, mention_graph),
            (CO_LISTENING_WEIGHT, co_listening_graph),
        ):
            received = multiply_top_k(slice_rows(graph, rows), propagated, MAX_INFERRED_TAGS)
            parts.append(
                np.float32(weight) * normalise_rows(received, shrinkage=PROPAGATED_SHRINKAGE)
            )
        blend = remove_entries(_sum_matrices(parts), slice_rows(excluded, rows))
        blend = filter_entries(blend, _scale_by_row_max(blend) >= MIN_WEIGHT_RATIO)
        return normalise_rows(
            select_row_top_k(blend, MAX_INFERRED_TAGS), shrinkage=RESULT_SHRINKAGE
        )

    return FieldMatrix(build_in_blocks(combine_tags, artist_count), terms)


def build_cloud_field(
    counts: Mapping[str, FieldMatrix], fields: Mapping[str, FieldMatrix]
) -> FieldMatrix:
    """Return the tags shown in each artist's cloud, with shape (artists, tags).

    A voted tag's weight is its count, and a stated tag without votes has `STATED_TAG_WEIGHT`.
    Inferred tags fill short clouds, with weights below `CLOUD_INFERRED_WEIGHT`. `counts` are raw,
    and `fields` are weighted.
    """
    tags, genres, inferred = counts["tags"], counts["genres"], fields["inferred"]
    terms, (tag_columns, inferred_columns, _) = Vocabulary.merge(
        [tags.terms, inferred.terms, counts["stated_tags"].terms]
    )
    artist_count, genre_tags = tags.matrix.shape[0], convert_to_vocabulary(genres, inferred.terms)
    stated, excluded = (
        convert_to_vocabulary(counts[name], terms) for name in ("stated_tags", "ruled_out")
    )
    confirmed = convert_to_vocabulary(genres, terms) + convert_to_vocabulary(
        fields["bio_tags"], terms
    )

    def select_candidates(rows: slice) -> CsrMatrix:
        """Keep the inferred tags of `rows` that have a high weight or are the artist's genres."""
        block = slice_rows(inferred.matrix, rows)
        keep_mask = (_scale_by_row_max(block) >= CLOUD_MIN_INFERRED_RATIO) | mask_shared_entries(
            block, slice_rows(genre_tags, rows)
        )
        return remap_columns(filter_entries(block, keep_mask), inferred_columns, len(terms))

    candidates = build_in_blocks(select_candidates, artist_count)
    is_frequent = count_column_entries(candidates) > min(artist_count // 1_000, RARE_TAG_FREQUENCY)

    def build_clouds(rows: slice) -> CsrMatrix:
        """Return the most voted tags of `rows`, filled up with the top candidates."""
        votes = remap_columns(slice_rows(tags.matrix, rows), tag_columns, len(terms))
        votes, facts = remove_entries(votes, slice_rows(excluded, rows)), slice_rows(stated, rows)
        fillers, free_slots = (
            slice_rows(candidates, rows),
            CLOUD_TARGET_SIZE - np.diff(votes.indptr),
        )
        fillers = filter_columns(
            filter_entries(fillers, expand_row_values(fillers, free_slots > 0)), is_frequent
        )
        fillers = select_row_top_k(remove_entries(fillers, votes + facts), CLOUD_TARGET_SIZE)
        fillers = filter_entries(
            fillers, compute_row_ranks(fillers) < expand_row_values(fillers, free_slots)
        )
        is_shown = _mask_shown_votes(votes, slice_rows(confirmed, rows))
        explicit = filter_entries(votes, is_shown | mask_shared_entries(votes, facts)).maximum(
            replace_values(facts, np.full(facts.nnz, STATED_TAG_WEIGHT))
        )
        return explicit + np.float32(CLOUD_INFERRED_WEIGHT) * fillers

    return FieldMatrix(build_in_blocks(build_clouds, artist_count), terms)


def _mask_shown_votes(votes: CsrMatrix, confirmed: CsrMatrix) -> Array:
    """Return an (nnz,) mask of the entries of `votes` that are not stray votes."""
    max_votes = expand_row_values(votes, reduce_rows(np.maximum, votes, votes.data))
    is_single_vote = (votes.data == 1) & (max_votes > CLOUD_MAX_UNCONFIRMED_VOTES)
    is_stray = is_single_vote & ~mask_shared_entries(votes, confirmed)
    return np.asarray((votes.data / max_votes >= CLOUD_MIN_VOTE_RATIO) & ~is_stray)


def _sum_matrices(matrices: Sequence[CsrMatrix]) -> CsrMatrix:
    return sum(matrices[1:], matrices[0])


def _scale_by_row_max(matrix: CsrMatrix) -> CsrMatrix:
    """Return each entry divided by the maximum of its row, with shape (nnz,)."""
    return matrix.data / expand_row_values(matrix, reduce_rows(np.maximum, matrix, matrix.data))
