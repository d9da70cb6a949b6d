"""Similar listeners, by the cosine of their profiles or of the tags that they applied."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagaura.catalogue import listener_repository as repository
from tagaura.catalogue.listener_repository import StoredListener
from tagaura.core.arrays import Array, find_sorted
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.index.vocabulary import hash_keys
from tagaura.schemas.listeners import Neighbour, Neighbours, NeighboursRequest, Shared
from tagaura.scoring.sparse_ops import (
    concatenate_vectors,
    extract_columns,
    select_rows,
    select_top_k_positive,
    sum_vectors_dense,
)
from tagaura.scoring.types import SparseVectors

from .profile_loader import ProfileLoader

_MAX_SHARED_TERMS = 5
#: At most this many shared listeners that changed since the last reindex are compared afresh.
_MAX_STALE_LISTENERS = 100
#: Keeps a tag that every listener applied in the vector, as the index builder does.
_MIN_IDF = 1e-7

#: Ascending terms (artist rows or tag indices) and their weights, of unit length.
ListenerVector = tuple[Array, Array]


class _ListenerComparison(NamedTuple):
    listener_vector: ListenerVector
    candidate_vectors: dict[int, ListenerVector]  # by listener key
    get_labels: Callable[[Array], list[str]]  # of terms


def find_similar_listeners(
    db: sqlite3.Connection,
    snapshot: IndexSnapshot,
    loader: ProfileLoader,
    request: NeighboursRequest,
) -> Neighbours:
    """Rank the shared listeners, and by plays also the consenting friends, by cosine similarity."""
    listener = repository.require_listener(db, request.listener)
    friends = repository.get_friends(db, listener.key)
    k = request.limit + _MAX_STALE_LISTENERS + 1
    (terms, weights), candidates, get_labels = (
        _compare_by_plays(db, snapshot, loader, listener, friends, k)
        if request.by == "plays"
        else _compare_by_tags(db, snapshot, loader, listener, k)
    )
    friend_names = {friend.key: friend.name for friend in friends}
    names = loader.get_names(list(candidates)) | friend_names
    keys = sorted((names.keys() & candidates.keys()) - {listener.key})
    products = (
        extract_columns(concatenate_vectors([candidates[key] for key in keys]), terms) * weights
    )
    scores, results = products.sum(axis=1), []
    for index in select_top_k_positive(scores, request.limit).tolist():
        contributions, key = products[index], keys[index]
        top = select_top_k_positive(contributions, _MAX_SHARED_TERMS)
        shared = list(map(Shared, get_labels(terms[top]), contributions[top].tolist()))
        rest = float(np.delete(contributions, top).sum())
        results.append(
            Neighbour(names[key], float(scores[index]), key in friend_names, shared, rest)
        )
    return Neighbours(listener.name, results)


def _compare_by_plays(
    db: sqlite3.Connection,
    snapshot: IndexSnapshot,
    loader: ProfileLoader,
    listener: StoredListener,
    friends: list[StoredListener],
    k: int,
) -> _ListenerComparison:
    """Collect the model's `k` nearest profiles, the stale shared ones and those of `friends`."""
    (vector,), model = loader.get_profile_vectors([listener]), loader.listener_model
    candidates, indexed_version = {}, 0
    if model and len(model.profiles.indices):
        candidates = _find_nearest(vector, model.profiles, model.audiences, model.keys, k)
        indexed_version = snapshot.manifest.version
    stale = repository.get_shared_listeners_changed_since(db, indexed_version, _MAX_STALE_LISTENERS)
    others = [*stale, *friends]
    candidates.update(
        zip([other.key for other in others], loader.get_profile_vectors(others), strict=True)
    )
    return _ListenerComparison(
        vector,
        candidates,
        lambda rows: [artist.name for artist in snapshot.index.get_artist_summaries(rows)],
    )


def _compare_by_tags(
    db: sqlite3.Connection,
    snapshot: IndexSnapshot,
    loader: ProfileLoader,
    listener: StoredListener,
    k: int,
) -> _ListenerComparison:
    """Collect the `k` nearest tf-idf vectors, over the tags that shared listeners have applied."""
    if (model := loader.listener_model) is None:
        return _ListenerComparison((np.empty(0, np.int32), np.empty(0)), {}, lambda terms: [])
    counts, labels = Counter[int](), dict[int, str]()
    for text, count in repository.count_applied_tags(db, listener.key).items():
        if tag := snapshot.tag_rules.clean_tag(text):
            (term,) = find_sorted(model.applied_tags, hash_keys([tag.key])).tolist()
            counts[term] += round(count)
            labels.setdefault(term, tag.label)
    terms = np.array(sorted(counts.keys() - {-1}), np.int32)
    postings = select_rows(model.appliers, terms)
    idf = np.log(len(model.keys) / (postings.stops - postings.starts)).clip(_MIN_IDF)
    weights = (1 + np.log([counts[term] for term in terms.tolist()])) * idf
    vector = (terms, weights / (np.linalg.norm(weights) or 1))
    return _ListenerComparison(
        vector,
        _find_nearest(vector, model.applied, model.appliers, model.keys, k),
        lambda terms: [labels[term] for term in terms.tolist()],
    )


def _find_nearest(
    vector: ListenerVector, forward: SparseVectors, inverted: SparseVectors, keys: Array, k: int
) -> dict[int, ListenerVector]:
    """Return the `k` rows of `forward` with the largest dot product, by listener key.

    `forward` is listeners by terms, `inverted` is its transpose, and `keys` labels the listeners.
    """
    terms, weights = vector
    scores = sum_vectors_dense(select_rows(inverted, terms), weights.astype(np.float64), len(keys))
    nearest = select_top_k_positive(scores, k)
    vectors = select_rows(forward, nearest)
    return {key: vectors.get_vector(index) for index, key in enumerate(keys[nearest].tolist())}
