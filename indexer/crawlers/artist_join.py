"""Joining MusicBrainz's artists to those that HetRec, a crawl or a file stored without an MBID.

It works offline, on what the catalogue holds. An uncertain pair stays two artists.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress

import numpy as np

from tagaura.catalogue.artists import merge_artists, read_artists
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.dump_imports import read_dump_import
from tagaura.catalogue.entity_resolution import LOCAL_ID_PREFIX
from tagaura.core.arrays import find_sorted
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import is_placeholder, make_name_key, split_words
from tagaura.domain.tag_rules import TagRules

from ..population import read_population
from . import disambiguation, repository
from .disambiguation import HomonymCandidate, TagWeights
from .musicbrainz_json import SOURCE

#: A homonym wins with this many times the runner-up's listeners, or else votes: if the tags of both
#: fit, and if there are no tags to compare.
MIN_FITTING_RATIO, MIN_UNTAGGED_RATIO = 2, 10
#: A homonym's tags fit only with this fraction of the best one's cosine. A better known artist may
#: have the right tags among many others.
MIN_COSINE_RATIO = 0.7
#: The last year that a source covers. An artist who began later cannot be one of its artists.
SOURCE_END_YEARS = {"hetrec": 2011}

_MERGES_PER_TRANSACTION = 500


def join_to_downloaded_artists(catalogue: Catalogue) -> int:
    """Call `join_musicbrainz_artists` if the catalogue has MusicBrainz's dump, or else return 0."""
    has_dump = read_dump_import(catalogue.db, "musicbrainz").size > 0
    return join_musicbrainz_artists(catalogue) if has_dump else 0


def join_musicbrainz_artists(catalogue: Catalogue) -> int:
    """Merge each artist without an MBID with its MusicBrainz artist; return the number merged.

    The merged artist keeps the first one's id. A MusicBrainz artist is joined once at most, to its
    best known claimant, so a second call changes nothing.
    """
    unlinked_artists = read_artists(catalogue, repository.read_keys_without_mbid(catalogue))
    if not unlinked_artists:
        return 0
    matcher = _ArtistMatcher(catalogue, unlinked_artists)
    id_pairs: dict[int, tuple[str, str]] = {}
    for artist in sorted(unlinked_artists, key=_get_prominence, reverse=True):
        if (match := matcher.find_match(artist)) and not has_given_id(match):
            id_pairs.setdefault(match.key, (artist.id, match.id))
    pairs = list(id_pairs.values())
    for start in range(0, len(pairs), _MERGES_PER_TRANSACTION):
        with catalogue.write_transaction():
            for artist_id, duplicate_id in pairs[start : start + _MERGES_PER_TRANSACTION]:
                merge_artists(catalogue, artist_id, duplicate_id)
    return len(pairs)


class _ArtistMatcher:
    """Finds the artist with an MBID that an unlinked artist is, by name, alias and tags."""

    def __init__(self, catalogue: Catalogue, unlinked_artists: Iterable[Artist]) -> None:
        self._catalogue, self._rules = catalogue, TagRules.load(catalogue.data_directory)
        self._population = read_population(catalogue.data_directory)
        names = (artist.name for artist in unlinked_artists)
        self._keys_by_alias = repository.find_keys_by_alias(catalogue, SOURCE, names)

    def find_match(self, artist: Artist) -> Artist | None:
        """Return the one candidate that the evidence identifies, or None.

        A shared Wikipedia article decides. Otherwise tags must not conflict, and for a match by
        alias they must agree.
        """
        if is_placeholder(artist.name):
            return None
        homonyms = repository.find_homonyms(self._catalogue, artist.name)
        alias_keys = self._keys_by_alias[make_name_key(artist.name)]
        alias_keys = alias_keys - {homonym.key for homonym in homonyms}
        others = read_artists(self._catalogue, sorted(alias_keys)) if alias_keys else []
        candidates = [
            other
            for other in (*homonyms, *others)
            if other.mbid and _is_within_source_years(artist, other)
        ]
        same_article = [
            other
            for other in candidates
            if artist.wikipedia and other.wikipedia == artist.wikipedia
        ]
        if len(same_article) == 1:
            return same_article[0]
        tags = self._clean_tags(artist)
        artists_by_mbid = {other.mbid: other for other in candidates}
        plausible = [
            candidate
            for other in candidates
            if _is_plausible(
                tags, candidate := self._to_candidate(other), is_alias=other.key in alias_keys
            )
        ]
        best = self._select_candidate(plausible, tags)
        return artists_by_mbid[best.mbid] if best else None

    def _select_candidate(
        self, candidates: list[HomonymCandidate], tags: TagWeights
    ) -> HomonymCandidate | None:
        """Return the candidate that fits `tags` and is much the best known of those that do."""
        fitting = disambiguation.filter_by_tag_agreement(candidates, tags)
        cosines = [_compute_word_cosine(tags, candidate.tags) for candidate in fitting]
        min_cosine = MIN_COSINE_RATIO * max(cosines, default=0)
        fitting = list(compress(fitting, (cosine >= min_cosine for cosine in cosines)))
        if len(fitting) <= 1:
            return next(iter(fitting), None)
        counts: list[float] = [self._count_listeners(candidate.mbid) for candidate in fitting]
        if not any(counts):
            counts = [sum(candidate.tags.values()) for candidate in fitting]
        best_count, runner_up, *_ = sorted(counts, reverse=True)
        min_ratio = MIN_FITTING_RATIO if tags else MIN_UNTAGGED_RATIO
        is_dominant = best_count >= min_ratio * max(runner_up, 1)
        return fitting[counts.index(best_count)] if is_dominant else None

    def _count_listeners(self, mbid: str) -> int:
        """Return the number of the population's listeners who play `mbid`."""
        if self._population is None:
            return 0
        (column,) = find_sorted(self._population.mbids, np.array([mbid], "S36"))
        return int(self._population.listener_counts[column]) if column >= 0 else 0

    def _to_candidate(self, artist: Artist) -> HomonymCandidate:
        return HomonymCandidate(
            artist.mbid or "", artist.name, artist.disambiguation or "", self._clean_tags(artist)
        )

    def _clean_tags(self, artist: Artist) -> dict[str, float]:
        """Return the artist's votes by tag label, with one vote for each genre link."""
        genres = (link.target for link in artist.links if link.relation == "genre")
        counts: Mapping[str, float] = dict.fromkeys(genres, 1) | artist.tags
        aura = self._rules.build_aura(counts, name=artist.name, blocked=artist.blocked_tags)
        return {tag.label: count for tag, count in aura.items()}


def _is_plausible(tags: TagWeights, candidate: HomonymCandidate, *, is_alias: bool) -> bool:
    """Return whether `tags` agree with the candidate's, or for a name match do not conflict."""
    if is_alias:
        agreement = disambiguation.compute_tag_agreement(tags, candidate.tags)
        return agreement >= disambiguation.MIN_AGREEMENT
    return not disambiguation.has_conflicting_tags(tags, candidate.tags)


def _compute_word_cosine(first: TagWeights, second: TagWeights) -> float:
    """Return the cosine of two artists' tags, with each tag's votes counted for all its words."""
    vectors = [defaultdict[str, float](float), defaultdict[str, float](float)]
    for vector, tags in zip(vectors, (first, second), strict=True):
        for tag, count in tags.items():
            for word in split_words(tag):
                vector[word] += count
    product = sum(count * vectors[1].get(word, 0) for word, count in vectors[0].items())
    return product / (math.prod(math.hypot(*vector.values()) for vector in vectors) or 1)


def _is_within_source_years(artist: Artist, candidate: Artist) -> bool:
    """Return whether `candidate` had begun by the last year that the sources of `artist` cover."""
    end_year = min(SOURCE_END_YEARS.get(source, math.inf) for source in artist.sources)
    return (candidate.begin or 0) <= end_year


def has_given_id(artist: Artist) -> bool:
    """Return whether a source has given `artist` an id."""
    return not all(key.startswith(LOCAL_ID_PREFIX) for key in (artist.id, *artist.other_ids))


def _get_prominence(artist: Artist) -> tuple[int, float]:
    return max(artist.listeners.values(), default=0), sum(artist.tags.values())
