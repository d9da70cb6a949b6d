"""The arrays of a generation's `ListenerModel`, which recommendations for a listener use.

Only shared listeners are included. Listener i is the one with the i-th lowest catalogue key.
"""

from __future__ import annotations

import sqlite3

import numpy as np
from scipy import sparse

from tagaura.catalogue import shared_listeners
from tagaura.core.arrays import Array, find_sorted
from tagaura.domain.artist_names import ArtistRef
from tagaura.hybrid.listener_model import ARRAY_PREFIX, compute_play_weights
from tagaura.index.artist_lookup import match_artists
from tagaura.index.protocol import Index
from tagaura.index.vocabulary import hash_keys

from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    expand_row_values,
    filter_columns,
    filter_entries,
    get_storage_arrays,
    label_csr_arrays,
    reduce_rows,
    remap_columns,
    replace_values,
    to_sorted_csr,
)
from ..sparse.top_k import compute_row_ranks, select_row_top_k
from ..sparse.weighting import compute_tf_idf, normalise_rows
from .collaborative import build_collaborative_arrays
from .corpus import Corpus
from .listener_tags import read_taggings

#: The maximum number of experts per artist, when they are derived from plays and tags.
MAX_DERIVED_EXPERTS = 100
#: Below this prior, before fame, an artist is a guest credit,
#: a placeholder, a likely misspelling or a mere member.
MIN_RECOMMENDABLE_PRIOR = 0.3


def build_listener_model_arrays(
    corpus: Corpus, db: sqlite3.Connection, previous: Index | None
) -> dict[str, Array]:
    """Return the model's named arrays, except those of `build_excluded_row_arrays`.

    `db` must be in the reindex's read transaction. `previous` is a generation whose trained model
    may be reused.
    """
    listener_keys = np.array(shared_listeners.read_shared_listener_keys(db), np.int64)
    plays, tagged = (
        _transpose_to_listener_rows(corpus.counts[name], listener_keys)
        for name in ("listeners", "taggers")
    )
    profiles = _build_profiles(plays, corpus, db, listener_keys)
    taggings = read_taggings(db, corpus.name_index.manifest.tag_lists, corpus.cache_directory)
    applied = normalise_rows(compute_tf_idf(taggings.count_tags(taggings.listeners, listener_keys)))
    experts = _build_expert_scores(plays, tagged, corpus, db, listener_keys)
    unit_profiles = normalise_rows(profiles)
    matrices = {
        "profiles": unit_profiles,
        "audiences": unit_profiles.T,
        "applied": applied,
        "appliers": applied.T,
        "experts": experts,
        "expertise": experts.T,
    }
    previous_arrays = previous.get_arrays(f"{ARRAY_PREFIX}.") if previous else {}
    arrays = build_collaborative_arrays(profiles, corpus, taggings, previous_arrays)
    arrays |= {"keys": listener_keys, "applied_tags": taggings.hashes}
    for name, matrix in matrices.items():
        arrays.update(label_csr_arrays(name, *get_storage_arrays(matrix.tocsr())))
    return {f"{ARRAY_PREFIX}.{name}": array for name, array in arrays.items()}


def build_excluded_row_arrays(priors: Array) -> dict[str, Array]:
    """Return the named array of the artist rows that are never recommended."""
    return {f"{ARRAY_PREFIX}.unlisted": np.flatnonzero(priors < MIN_RECOMMENDABLE_PRIOR)}


def _transpose_to_listener_rows(field: FieldMatrix, listener_keys: Array) -> CsrMatrix:
    """Convert a field whose terms are listener keys to shape (len(listener_keys), artists)."""
    columns = field.terms.find(hash_keys(map(str, listener_keys.tolist())))
    listener_indices = np.full(len(field.terms), -1, np.int32)
    listener_indices[columns[columns >= 0]] = np.flatnonzero(columns >= 0)
    shared = filter_columns(field.matrix, listener_indices >= 0)
    return remap_columns(shared, listener_indices, len(listener_keys)).T.tocsr()


def _build_profiles(
    plays: CsrMatrix, corpus: Corpus, db: sqlite3.Connection, listener_keys: Array
) -> CsrMatrix:
    """Return profile weights from 0 to 1, with shape (listeners, artists).

    Play counts are log-scaled by the listener's maximum. A like sets the weight to 1, and a dislike
    removes the entry.
    """
    max_plays = expand_row_values(plays, reduce_rows(np.maximum, plays, plays.data))
    profiles = replace_values(plays, compute_play_weights(plays.data, max_plays))
    opinions = _resolve_listener_values(
        shared_listeners.read_shared_opinions(db), corpus, listener_keys
    )
    if not (plays.nnz and opinions.nnz):
        return profiles
    profiles = to_sorted_csr(profiles + 2 * opinions)
    return filter_entries(replace_values(profiles, np.minimum(profiles.data, 1)), profiles.data > 0)


def _build_expert_scores(
    plays: CsrMatrix,
    tagged: CsrMatrix,
    corpus: Corpus,
    db: sqlite3.Connection,
    listener_keys: Array,
) -> CsrMatrix:
    """Return `1 - rank / expert count` for ranks from 1, with shape (artists, listeners).

    An artist's imported ranks are used if it has any. Otherwise listeners are ranked by `ln(1 +
    plays) + ln(1 + tags applied)`.
    """
    engagement = select_row_top_k(
        to_sorted_csr((plays.log1p() + tagged.log1p()).T), MAX_DERIVED_EXPERTS
    )
    artist_rows = expand_row_values(engagement, np.arange(corpus.artist_count))
    rows = shared_listeners.read_shared_expert_ranks(db)
    imported = to_sorted_csr(_resolve_listener_values(rows, corpus, listener_keys).T)
    is_derived = (np.diff(imported.indptr) == 0)[artist_rows]
    ranks = to_sorted_csr(
        filter_entries(replace_values(engagement, compute_row_ranks(engagement) + 1), is_derived)
        + imported
    )
    expert_counts = np.maximum(np.diff(ranks.indptr), reduce_rows(np.maximum, ranks, ranks.data))
    scores = 1 - ranks.data / expand_row_values(ranks, expert_counts)
    return filter_entries(replace_values(ranks, scores), scores > 0)


def _resolve_listener_values(
    rows: list[shared_listeners.ListenerArtistValue], corpus: Corpus, listener_keys: Array
) -> CsrMatrix:
    """Convert (listener key, name, MBID, value) rows to a matrix of shape (listeners, artists).

    Unmatched names are dropped, and the last value of a pair wins.
    """
    refs = list({ArtistRef(name, mbid) for _, name, mbid, _ in rows})
    artists = dict(zip(refs, match_artists(corpus.name_index, refs), strict=True))
    values = {(key, artists[ArtistRef(name, mbid)]): value for key, name, mbid, value in rows}
    entries = np.array(
        [(*pair, value) for pair, value in values.items() if pair[1] is not None], np.int64
    )
    listeners, columns, entry_values = entries.reshape(-1, 3).T
    return _build_matrix(
        find_sorted(listener_keys, listeners),
        columns,
        entry_values,
        (len(listener_keys), corpus.artist_count),
    )


def _build_matrix(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> CsrMatrix:
    return sparse.csr_array((values.astype(np.float32), (rows, columns)), shape=shape)
