"""Selecting one week's artists: recommendations for each cluster of the profile, in proportion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagaura.catalogue.discovery_repository import PastArtist
from tagaura.catalogue.listener_repository import StoredListener
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import make_name_key
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.index.artist_lookup import match_artists
from tagaura.listeners.clustering import ProfileCluster, cluster_profile, recommend_for_cluster
from tagaura.listeners.profile_loader import ProfileLoader
from tagaura.schemas.discoveries import DiscoveryEntry
from tagaura.schemas.recommendations import Recommendation, RecommendRequest

LIST_LENGTH = 10
#: Each cluster costs one recommendation, and clustering time grows with the square of the artists.
MAX_CLUSTERS = 4
MAX_CLUSTERED_ARTISTS = 120
#: Among this many latest entries, the share of "know it already" is the option `adventure`, and
#: each "not for me" multiplies its cluster's weight by `_DISLIKE_FACTOR`.
_FEEDBACK_WINDOW = 2 * LIST_LENGTH
_DISLIKE_FACTOR = 0.8


def select_entries(
    snapshot: IndexSnapshot,
    loader: ProfileLoader,
    settings: Settings,
    listener: StoredListener,
    past_artists: Sequence[PastArtist],
) -> list[DiscoveryEntry]:
    """Return up to `LIST_LENGTH` artists that the listener has not played, rated or been shown."""
    history = loader.get_history(listener)
    is_liked = history.weights > 0
    if not is_liked.any():
        return []
    past_rows = match_artists(snapshot.index, [artist.ref for artist in past_artists])
    excluded_rows = np.array([row for row in past_rows if row is not None], np.int64)
    history = replace(history, seen_rows=np.union1d(history.seen_rows, excluded_rows))
    recent_artists = past_artists[:_FEEDBACK_WINDOW]
    request = RecommendRequest(
        listener=listener.name,
        limit=LIST_LENGTH,
        adventure=sum(artist.is_known for artist in recent_artists) / max(len(recent_artists), 1),
        include_related=False,
    )
    clusters = cluster_profile(
        snapshot,
        history.rows,
        history.weights,
        None,
        max_artists=MAX_CLUSTERED_ARTISTS,
        max_clusters=MAX_CLUSTERS,
    ) or [ProfileCluster(history.rows[is_liked], history.weights[is_liked], [])]
    rankings = [
        # The entries are stored, so they must not name another listener, who could be deleted.
        recommend_for_cluster(
            snapshot, loader, settings, request, history, cluster, include_listener_names=False
        )
        for cluster in clusters
    ]
    disliked_tastes = [
        artist.taste.split(" / ")[0]
        for artist, row in zip(recent_artists, past_rows, strict=False)
        if row is not None and history.opinions.get(row) == "dislike"
    ]
    weights = [
        float(cluster.weights.sum())
        * _DISLIKE_FACTOR ** sum(tag in cluster.tags for tag in disliked_tastes)
        for cluster in clusters
    ]
    return [
        _convert_result(result, clusters[index].label if clusters[1:] else "")
        for index, result in _merge_rankings(rankings, weights)
    ]


def _merge_rankings(
    rankings: Sequence[Sequence[Recommendation]], weights: Sequence[float]
) -> list[tuple[int, Recommendation]]:
    """Return (ranking index, result) pairs with distinct names.

    Every ranking gets one entry, and the others are apportioned by the Sainte-Laguë method.
    """
    iterators = {index: iter(ranking) for index, ranking in enumerate(rankings)}
    counts = [0] * len(rankings)
    selected: dict[str, tuple[int, Recommendation]] = {}
    while iterators and len(selected) < LIST_LENGTH:
        index = max(iterators, key=lambda i: (not counts[i], weights[i] / (2 * counts[i] + 1)))
        if (result := next(iterators[index], None)) is None:
            del iterators[index]
        elif (name_key := make_name_key(result.name)) not in selected:
            selected[name_key] = (index, result)
            counts[index] += 1
    return list(selected.values())


def _convert_result(result: Recommendation, taste: str) -> DiscoveryEntry:
    shared_fields = set(DiscoveryEntry.__struct_fields__) - {"taste"}
    return DiscoveryEntry(taste=taste, **{name: getattr(result, name) for name in shared_fields})
