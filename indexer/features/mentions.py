"""The artist graph of biography mentions and links, and the fields `mentions` and `ties`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import Vocabulary

from ..analysis.name_keys import NameFlag, NameKeys, NameKeyType
from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    count_column_entries,
    filter_columns,
    remap_columns,
    replace_values,
)
from ..sparse.products import compute_pair_products, remove_diagonal
from ..sparse.top_k import select_row_top_k
from ..sparse.weighting import compute_tf_idf, normalise_rows_by_median
from .corpus import Corpus

#: A one-word name in at least this many biographies counts as a mention only if its lift (see
#: `_compute_lifts`) reaches `MIN_LIFT`. "Live" and "Guardian" fail; "Radiohead" passes.
MIN_AMBIGUOUS_MENTIONS, MIN_LIFT = 2, 1.6
#: The edge weight of a link, where one mention in a biography is 1.
LINK_WEIGHT = 0.55
#: The weight of an incoming edge, where an outgoing one is 1: most outgoing edges lead to famous
#: artists, and so are less specific.
INCOMING_WEIGHT = 1.8
SHRINKAGE = 0.55
MAX_NEIGHBOURS = 60


class MentionGraph(NamedTuple):
    """Adjacency matrices with shape (artists, artists)."""

    mention_counts: CsrMatrix  # occurrences of the column's name in the row's biography
    links: CsrMatrix  # positive where the column is a member or associated act of the row
    neighbours: CsrMatrix  # both, in both directions, idf-weighted, pruned and normalised


def build_mention_graph(corpus: Corpus, popularity_order: Array, auras: CsrMatrix) -> MentionGraph:
    """Resolve the `phrases` and `links` fields to artists, and weight the resulting edges.

    `popularity_order` lists the rows from the most popular; a name shared by several artists
    resolves to the first. `auras`, with shape (artists, terms), are vectors from other fields, used
    to tell an artist's name from a common word.
    """
    phrases, links = corpus.counts["phrases"], corpus.counts["links"]
    name_keys = corpus.name_keys
    link_matrix = resolve_terms_to_artists(
        links,
        name_keys.hashes[[NameKeyType.AS_ASSOCIATED, NameKeyType.AS_MEMBER]],
        popularity_order,
    )

    # Ignore a one-word name that is also an origin, a tag or a stop word.
    is_one_word, is_common_word = (
        name_keys.has_flag(NameFlag.ONE_WORD),
        name_keys.has_flag(NameFlag.STOP_WORD),
    )
    for field, key in (
        (links, NameKeyType.AS_ORIGIN),
        (corpus.counts["bio_tags"], NameKeyType.AS_TAG),
    ):
        is_common_word[is_one_word] |= field.terms.find(name_keys.hashes[key, is_one_word]) >= 0
    mention_counts = resolve_terms_to_artists(
        phrases,
        name_keys.hashes[[NameKeyType.PHRASE, NameKeyType.THE_PHRASE]],
        popularity_order[~is_common_word[popularity_order]],
    )
    is_ambiguous = (count_column_entries(mention_counts) >= MIN_AMBIGUOUS_MENTIONS) & (
        _compute_lifts(mention_counts, auras) < MIN_LIFT
    )
    mention_counts = filter_columns(mention_counts, ~(is_ambiguous & is_one_word))

    edges = (
        replace_values(mention_counts, np.sqrt(1 + np.log(mention_counts.data)))
        + LINK_WEIGHT * link_matrix.sign()
    )
    edges = (edges + INCOMING_WEIGHT * edges.T).tocsr()
    weighted = replace_values(edges, edges.data * compute_tf_idf(edges.sign()).data)
    return MentionGraph(
        mention_counts,
        link_matrix,
        normalise_rows_by_median(select_row_top_k(weighted, MAX_NEIGHBOURS), SHRINKAGE),
    )


def build_mentions_field(graph: MentionGraph, name_keys: NameKeys) -> FieldMatrix:
    """Return a field whose terms are artists, so that artists with a common neighbour match."""
    shared = filter_columns(graph.neighbours, count_column_entries(graph.neighbours) > 1)
    used_rows = np.flatnonzero(count_column_entries(shared))
    terms, term_indices = Vocabulary.from_hashes(
        name_keys.hashes[NameKeyType.ID_LOOKUP_KEY, used_rows],
        name_keys.term_texts.take(used_rows),
        None,
    )
    columns, concepts = np.zeros(shared.shape[1], np.int32), np.empty(len(terms), np.uint64)
    columns[used_rows], concepts[term_indices] = (
        term_indices,
        name_keys.hashes[NameKeyType.FOLDED, used_rows],
    )
    return FieldMatrix(remap_columns(shared, columns, len(terms)).sorted_indices(), terms, concepts)


def resolve_terms_to_artists(
    counts: FieldMatrix, name_hashes: Array, candidate_rows: Array
) -> CsrMatrix:
    """Convert `counts` to shape (artists, artists) by matching its terms to artist names.

    `name_hashes` has shape (name forms, artists). Earlier forms win, and then earlier rows of
    `candidate_rows`. Self-references are removed.
    """
    columns = counts.terms.find(name_hashes[:, candidate_rows].ravel())
    matched_columns, first = np.unique(columns[columns >= 0], return_index=True)
    artist_by_column = np.full(len(counts.terms), -1, np.int32)
    artist_by_column[matched_columns] = np.tile(candidate_rows, len(name_hashes))[columns >= 0][
        first
    ]
    matrix = remap_columns(
        filter_columns(counts.matrix, artist_by_column >= 0), artist_by_column, name_hashes.shape[1]
    )
    matrix = matrix.copy()
    matrix.sum_duplicates()
    return remove_diagonal(matrix)


def _compute_lifts(mention_counts: CsrMatrix, auras: CsrMatrix) -> Array:
    """Return each artist's lift, with shape (artists,).

    Lift is its mean similarity to the artists that mention it, divided by its mean similarity to
    the source of any mention.
    """
    artist_count = mention_counts.shape[0]
    similarity_sums = np.bincount(
        mention_counts.indices, compute_pair_products(auras, mention_counts), artist_count
    )
    out_degrees = np.diff(mention_counts.indptr).astype(np.float32)
    baseline = auras @ (out_degrees @ auras) / max(mention_counts.nnz, 1)
    return np.asarray(
        similarity_sums / np.maximum(count_column_entries(mention_counts) * baseline, 1e-9)
    )
