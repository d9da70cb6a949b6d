"""A profile's tag cloud, and its clusters by tag similarity with recommendations for each."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges
from tagaura.core.settings import Settings
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.hybrid.profile import ListenerHistory, apply_profile_edits
from tagaura.hybrid.recommend import recommend_artists
from tagaura.hybrid.sources.protocol import RecommendationInput
from tagaura.schemas.listeners import Cluster, Clusters, ClustersRequest, Mention, TagWeight
from tagaura.schemas.recommendations import Recommendation, RecommendRequest
from tagaura.scoring.fields import CLOUD
from tagaura.scoring.sparse_ops import extract_columns, select_top_k_positive, sum_vectors_sparse
from tagaura.scoring.types import SparseVectors

from .profile_loader import ProfileLoader

#: Only this many of a profile's artists, those of highest weight, are clustered.
MAX_CLUSTERED_ARTISTS = 300
#: The limits on the number and size of clusters when the request gives no number.
MAX_AUTOMATIC_CLUSTERS = 6
MIN_CLUSTER_SIZE = 4
_LABEL_TAG_COUNT = 5
_MAX_LISTED_ARTISTS = 20
#: A tag with a document frequency below this is often personal, so its idf is damped.
_RARE_TAG_FREQUENCY = 60


class ProfileCluster(NamedTuple):
    """A cluster's artist rows and weights, in descending weight, and its distinctive tags."""

    rows: Array
    weights: Array
    tags: list[str]

    @property
    def label(self) -> str:
        return " / ".join(self.tags[:2])


def compute_profile_cloud(
    snapshot: IndexSnapshot, history: ListenerHistory, limit: int
) -> list[TagWeight]:
    """Return the `limit` top tags of the weighted sum of the artists' clouds, scaled to 1."""
    terms, sums, _ = sum_vectors_sparse(
        _compute_cloud_vectors(snapshot, history.rows),
        history.weights,
        snapshot.manifest.fields[CLOUD],
    )
    top = select_top_k_positive(sums, limit)
    pairs = zip(snapshot.index.get_term_texts(terms[top]), sums[top].tolist(), strict=True)
    return [TagWeight(label, weight / float(sums[top[0]])) for (_, label), weight in pairs]


def recommend_by_cluster(
    snapshot: IndexSnapshot, loader: ProfileLoader, settings: Settings, request: ClustersRequest
) -> Clusters:
    """Recommend for each cluster of a profile, excluding the results of the heavier clusters."""
    listener = loader.require_listener(request.listener)
    history = loader.get_history(listener)
    groups = cluster_profile(snapshot, history.rows, history.weights, request.clusters)
    total_weight, clusters = sum(group.weights.sum() for group in groups), list[Cluster]()
    for group in groups:
        earlier_ids = [result.id for cluster in clusters for result in cluster.results]
        query = RecommendRequest(listener=listener.name, limit=request.limit, exclude=earlier_ids)
        results = recommend_for_cluster(snapshot, loader, settings, query, history, group)
        summaries = snapshot.index.get_artist_summaries(group.rows[:_MAX_LISTED_ARTISTS])
        artists = [
            Mention(artist.id, artist.name, artist.mbid, external_ids=artist.external_ids.copy())
            for artist in summaries
        ]
        share = float(group.weights.sum() / total_weight)
        clusters.append(Cluster(group.label, group.tags, share, len(group.rows), artists, results))
    return Clusters(listener.name, clusters)


def recommend_for_cluster(
    snapshot: IndexSnapshot,
    loader: ProfileLoader,
    settings: Settings,
    request: RecommendRequest,
    history: ListenerHistory,
    cluster: ProfileCluster,
    *,
    include_listener_names: bool = True,
) -> list[Recommendation]:
    """Run `request` for a profile of the cluster's artists and the dislikes in `history`."""
    # Friends match the whole profile, not one cluster.
    overrides = {"sources": {"friends": 0}, "context_limit": 0, "profile_limit": 0}
    request, is_disliked = request.model_copy(update=overrides), history.weights < 0
    rows = np.concatenate([cluster.rows, history.rows[is_disliked]])
    weights = np.concatenate([cluster.weights, history.weights[is_disliked]])
    cluster_history = replace(history, rows=np.sort(rows), weights=weights[rows.argsort()])
    edited = apply_profile_edits(snapshot, request, cluster_history)
    key = loader.require_listener(request.listener or "").key
    inputs = RecommendationInput(
        snapshot, request, edited.profile, loader, key, include_listener_names
    )
    constraints = loader.build_blocklist_constraints(snapshot, request)
    return recommend_artists(inputs, edited, settings, constraints, include_context=False).results


def cluster_profile(
    snapshot: IndexSnapshot,
    rows: Array,
    weights: Array,
    cluster_count: int | None,
    *,
    max_artists: int = MAX_CLUSTERED_ARTISTS,
    max_clusters: int = MAX_AUTOMATIC_CLUSTERS,
) -> list[ProfileCluster]:
    """Cluster the liked artists' clouds by Ward's method; return the clusters by descending weight.

    Without a `cluster_count`, the dendrogram is cut where the mean silhouette is highest.
    """
    top = select_top_k_positive(weights, max_artists)
    clouds = _compute_cloud_vectors(snapshot, rows[top])
    terms, _, _ = sum_vectors_sparse(clouds, weights[top], snapshot.manifest.fields[CLOUD])
    has_tags = clouds.stops > clouds.starts
    points = extract_columns(clouds, terms)[has_tags]
    rows = rows[top][has_tags]
    weights = weights[top][has_tags]
    if not len(rows):
        return []
    labels = _assign_clusters(points, cluster_count, max_clusters)
    weighted = points * weights[:, None]
    clusters = []
    for label in np.unique(labels):
        is_member = labels == label
        mean = weighted[is_member].sum(axis=0) / weights[is_member].sum()
        other_mean = weighted[~is_member].sum(axis=0) / (weights[~is_member].sum() or 1)
        distinctiveness = mean * mean / (mean + other_mean)
        best = select_top_k_positive(distinctiveness, _LABEL_TAG_COUNT)
        tags = [label for _, label in snapshot.index.get_term_texts(terms[best])]
        clusters.append(ProfileCluster(rows[is_member], weights[is_member], tags))
    return sorted(clusters, key=lambda cluster: -cluster.weights.sum())


def _compute_cloud_vectors(snapshot: IndexSnapshot, rows: Array) -> SparseVectors:
    """Return each artist's cloud tags, weighted by `ln(1 + votes)` times idf, at unit length."""
    vectors, (start, stop) = snapshot.index.get_vectors(rows), snapshot.manifest.fields[CLOUD]
    entries = concatenate_ranges(vectors.starts, vectors.stops)
    vector_indices = np.arange(len(rows)).repeat(vectors.stops - vectors.starts)
    terms = vectors.indices[entries]
    in_cloud = (terms >= start) & (terms < stop)
    terms, vector_indices = terms[in_cloud], vector_indices[in_cloud]
    distinct, term_indices = np.unique(terms, return_inverse=True)
    frequencies = snapshot.index.get_document_frequencies(distinct)
    idf = (
        np.log1p(snapshot.manifest.artists / frequencies)
        * frequencies
        / (frequencies + _RARE_TAG_FREQUENCY)
    )
    weights = np.log1p(vectors.weights[entries[in_cloud]]) * idf[term_indices]
    weights /= np.sqrt(np.bincount(vector_indices, weights * weights))[vector_indices]
    offsets = compute_offsets(np.bincount(vector_indices, minlength=len(rows)))
    return SparseVectors(offsets[:-1], offsets[1:], terms, weights.astype(np.float32))


def _assign_clusters(points: Array, cluster_count: int | None, max_clusters: int) -> Array:
    """Return a cluster label for each row of `points`, which are unit vectors."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    max_count = min(max_clusters, len(points) // MIN_CLUSTER_SIZE)
    if len(points) < 2 or (cluster_count or max_count) < 2:
        return np.zeros(len(points), int)
    distances = np.sqrt(np.maximum(2 - 2 * points @ points.T, 0))
    np.fill_diagonal(distances, 0)
    tree = linkage(squareform(distances, checks=False), "ward")
    counts = [cluster_count] if cluster_count else range(2, max_count + 1)
    cuts: list[Array] = [fcluster(tree, count, "maxclust") for count in counts]
    cuts = [cut for cut in cuts if np.bincount(cut)[1:].min() >= MIN_CLUSTER_SIZE] or cuts[:1]
    return max(cuts, key=lambda labels: _compute_mean_silhouette(distances, labels))


def _compute_mean_silhouette(distances: Array, labels: Array) -> float:
    """Return the mean silhouette width of `labels`, from a square matrix of `distances`."""
    membership = labels[:, None] == np.unique(labels)
    if membership.shape[1] < 2:
        return 0.0
    means = distances @ membership / np.maximum(membership.sum(axis=0) - membership, 1)
    intra_cluster = means[membership]
    nearest_cluster = np.where(membership, np.inf, means).min(axis=1)
    widths = (nearest_cluster - intra_cluster) / np.maximum(
        np.maximum(intra_cluster, nearest_cluster), 1e-9
    )
    return float(np.mean(widths * (membership @ membership.sum(axis=0) > 1)))
