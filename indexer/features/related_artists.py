"""The graph of artists that are the same people: members, groups, aliases and side projects."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import Vocabulary

from ..analysis.name_keys import NameKeyType
from ..analysis.related_names import LINKED_NAME_COUNT
from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    count_column_entries,
    expand_row_values,
    filter_columns,
    filter_entries,
    remap_columns,
)
from ..sparse.products import compute_pair_products, remove_diagonal
from .corpus import Corpus
from .mentions import resolve_terms_to_artists

#: A name that is taken from text must belong to an artist whose aura has this cosine or more.
MIN_TEXT_COSINE = 0.06
#: Two groups are related if they share this fraction of the smaller line-up.
MIN_SHARED_LINEUP_RATIO = 0.5
#: A member's name in more line-ups than this is a session player's, or several people's.
MAX_GROUPS_PER_MEMBER = 10

_MEMBER_PREFIX = np.frombuffer(b"member:", np.uint8)


class RelatedArtists(NamedTuple):
    field: FieldMatrix  # RELATED, as `find_related_rows` reads it
    is_member: Array  # a mask of the artists that are in a line-up and have no members themselves


def find_related_artists(
    corpus: Corpus, popularity_order: Array, auras: CsrMatrix
) -> RelatedArtists:
    """Join each artist's `member` links and `related` names to artists, and add shared line-ups.

    A name resolves to its first bearer in `popularity_order`. `auras` has unit-norm rows.
    """
    links, hashes = corpus.counts["links"], corpus.name_keys.hashes
    members = resolve_terms_to_artists(links, hashes[[NameKeyType.AS_MEMBER]], popularity_order)
    mentions = resolve_terms_to_artists(
        corpus.counts["related"],
        hashes[[NameKeyType.PHRASE, NameKeyType.THE_PHRASE]],
        popularity_order,
    )
    is_confirmed = compute_pair_products(auras, mentions) >= MIN_TEXT_COSINE
    mentions = filter_entries(mentions, is_confirmed | (mentions.data >= LINKED_NAME_COUNT))
    lineups = filter_columns(links.matrix, _mask_member_terms(links.terms))
    edges = members + mentions + _find_shared_lineups(lineups)
    graph = (edges + edges.T).tocsr().sign()

    used_rows = np.flatnonzero(np.diff(graph.indptr))
    terms, term_indices = Vocabulary.from_texts(list(map(str, used_rows.tolist())))
    columns = np.zeros(corpus.artist_count, np.int32)
    columns[used_rows] = term_indices
    return RelatedArtists(
        FieldMatrix(remap_columns(graph, columns, len(terms)).sorted_indices(), terms),
        (count_column_entries(members) > 0) & (np.diff(lineups.indptr) == 0),
    )


def _mask_member_terms(terms: Vocabulary) -> Array:
    """Return a mask of the `links` terms whose key starts with `member:`."""
    if not len(terms):
        return np.zeros(0, bool)
    positions = terms.texts.offsets[:-1, None] + np.arange(len(_MEMBER_PREFIX))
    return np.asarray((terms.texts.data.take(positions, mode="clip") == _MEMBER_PREFIX).all(axis=1))


def _find_shared_lineups(lineups: CsrMatrix) -> CsrMatrix:
    """Return the pairs of rows of `lineups` (artists, members) that overlap enough."""
    sizes = np.diff(lineups.indptr)
    distinctive = filter_columns(lineups, count_column_entries(lineups) <= MAX_GROUPS_PER_MEMBER)
    shared = remove_diagonal((distinctive @ distinctive.T).tocsr().sorted_indices())
    smaller_sizes = np.minimum(expand_row_values(shared, sizes), sizes[shared.indices])
    return filter_entries(shared, shared.data >= MIN_SHARED_LINEUP_RATIO * smaller_sizes)
