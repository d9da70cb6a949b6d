"""The artists and listeners of a generated dump mirror, with planted clusters.

Every artist belongs to one cluster, and every listener draws most plays from two clusters. The
clusters of one genre share their tags, so only co-listening can tell them apart.
"""

import gzip
import uuid
from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

MAX_LIST_LENGTH = 1_000  # of a listener's top artists, as in ListenBrainz
_GENRES = ("shoegaze", "hyperpop", "reggaeton", "drill", "bebop", "techno", "doom metal", "fado")
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_GENRE_GROUP_COUNT = 10
_OWN_CLUSTER_SHARE = 0.8
#: An artist's weight in its cluster is (rank + offset) ** -exponent. At full size, about two
#: fifths of the listened artists then have five listeners or more, as in the real dump.
_RANK_OFFSET, _RANK_EXPONENT = 10, 1.58
_TAGGED_PADDING_SHARE = 0.25


class MirrorSize(NamedTuple):
    """The defaults are the sizes of the real dumps in October 2026."""

    listener_count: int = 100_000
    listened_artist_count: int = 700_000
    artist_line_count: int = 3_000_000
    release_group_count: int = 4_000_000
    cluster_count: int = 100
    mean_list_length: int = 340  # entries with an MBID; unmatched names add 28% to that

    def scale_by(self, factor):
        """Scale the numbers of listeners, artists and lines, keeping the lists' length."""
        counts = [round(count * factor) for count in self[:4]]
        return MirrorSize(*counts, max(10, round(self.cluster_count * factor)), self[5])


class MirrorArtist(msgspec.Struct):
    mbid: str
    name: str
    tags: dict[str, float] = {}
    begin: int | None = None
    cluster: int = 0


def make_mbid(number):
    return str(uuid.UUID(int=(number + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


def make_name(number):
    """Return a distinct, pronounceable name of two words for each `number` below 70 ** 4."""
    syllables = [_SYLLABLES[number * 7_368_787 // 70**power % 70] for power in range(4)]
    return "{}{} {}{}".format(*syllables).title()


def read_base_artists(path, count):
    """Return `count` evenly spaced artists of a gzipped file of artist records with MBIDs."""
    with gzip.open(path) as file:
        lines = file.readlines()
    indices = np.linspace(0, len(lines) - 1, min(count, len(lines))).astype(int)
    return [msgspec.json.decode(lines[index], type=MirrorArtist) for index in indices]


def generate_artists(size, base_artists, rng):
    """Return `base_artists`, most voted first, and invented ones, each assigned to a cluster."""
    artists = sorted(base_artists, key=lambda artist: -sum(artist.tags.values())) or [
        MirrorArtist(make_mbid(number), make_name(number), {_GENRES[number % 2 * 4]: 3, "live": 1})
        for number in range(size.listened_artist_count // 4)
    ]
    top_tags = [max(artist.tags, key=artist.tags.get, default="") for artist in artists]
    group_count = min(_GENRE_GROUP_COUNT, size.cluster_count // 2)
    tags_by_cluster = defaultdict(list)
    for position, index in enumerate(sorted(range(len(artists)), key=top_tags.__getitem__)):
        group = position * group_count // len(artists)
        cluster = group + group_count * int(rng.integers(size.cluster_count // group_count))
        artists[index].cluster = cluster
        tags_by_cluster[cluster].append(artists[index].tags)
    numbers = range(len(artists), size.listened_artist_count)
    for number, draw in zip(numbers, rng.random(len(numbers)).tolist(), strict=True):
        cluster, tags = number % size.cluster_count, {}
        if draw < _TAGGED_PADDING_SHARE and (choices := tags_by_cluster[cluster]):
            tags = choices[int(draw / _TAGGED_PADDING_SHARE * len(choices))]
        artists.append(MirrorArtist(make_mbid(number), make_name(number), tags, None, cluster))
    return artists


def generate_top_lists(size, artists, rng):
    """Yield each listener's distinct artist indices. A cluster's first artists are likeliest."""
    clusters = np.array([artist.cluster for artist in artists])
    members = [np.flatnonzero(clusters == cluster) for cluster in range(size.cluster_count)]
    cluster_weights = rng.permutation(1 / (np.arange(size.cluster_count) + 5))
    cluster_weights /= cluster_weights.sum()
    rank_weights = [(np.arange(len(rows)) + _RANK_OFFSET) ** -_RANK_EXPONENT for rows in members]
    # One cumulative distribution over all artists, in which each cluster is an interval.
    weights = [
        part / part.sum() * share for part, share in zip(rank_weights, cluster_weights, strict=True)
    ]
    distribution, indices = np.cumsum(np.concatenate(weights)), np.concatenate(members)
    starts = np.cumsum(cluster_weights) - cluster_weights
    lengths = rng.gamma(3, size.mean_list_length / 2.95, size.listener_count).astype(int)
    own_clusters = rng.choice(size.cluster_count, (size.listener_count, 2), p=cluster_weights)
    for length, pair in zip(lengths.clip(3, MAX_LIST_LENGTH * 0.78), own_clusters, strict=True):
        draw_count = int(length * (1.5 + length / 200))  # enough for `length` distinct artists
        points = rng.random(draw_count)
        draw_clusters = pair[rng.integers(2, size=int(draw_count * (1 + _OWN_CLUSTER_SHARE) / 2))]
        points[: len(draw_clusters)] = (
            starts[draw_clusters] + points[: len(draw_clusters)] * cluster_weights[draw_clusters]
        )
        draws = distribution.searchsorted(rng.permutation(points)).clip(max=len(indices) - 1)
        first_positions = np.sort(np.unique(draws, return_index=True)[1])
        yield indices[draws[first_positions[: int(length)]]]
