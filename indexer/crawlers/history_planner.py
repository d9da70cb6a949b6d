"""Selecting a private history's artists together with their neighbours, before any is stored.

The catalogue is public, so its additions must not identify the history's artists. They are stored
with at least as many other new artists, and in an order that does not depend on which are which.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

import xxhash

from tagaura.domain.artist_names import ArtistRef, make_name_key
from tagaura.http_responses import FetchError

from .disambiguation import select_top_tags
from .entity_resolution import CrawlEntityResolver, DeletedArtistError
from .frontier import Frontier, FrontierEntry
from .lastfm import LastfmArtistInfo, StorageFullError
from .request_batcher import gather_all
from .services import CrawlServices

_BATCH_SIZE = 400
#: The search for other new artists examines at most this many for each new artist of the history.
_MAX_CANDIDATES_PER_SEED = 50
_MAX_TAGS = 10


class _PlannedArtist(NamedTuple):
    entry: FrontierEntry
    ref: ArtistRef  # with the MBID, if the name resolves to one
    is_new: bool  # whether crawling it adds an artist to the catalogue
    neighbours: list[FrontierEntry]

    @property
    def key(self) -> str:
        return _get_identity_key(self.ref)


class HistoryPlanner:
    """Converts history seeds to entries of depth 0. Its responses are cached for the crawl.

    A failed request is counted in `problem_counts` and sets `has_failed`.
    """

    def __init__(
        self,
        services: CrawlServices,
        resolver: CrawlEntityResolver,
        problem_counts: Counter[str],
        neighbour_limit: int,
    ) -> None:
        self._services, self._resolver = services, resolver
        self._problem_counts, self._neighbour_limit = problem_counts, neighbour_limit
        self.has_failed = False

    async def plan_entries(self, seeds: list[FrontierEntry], limit: int) -> list[FrontierEntry]:
        """Return up to `limit` of `seeds` and their neighbours, with pseudorandom priorities."""
        planned = await self._walk_frontier(Frontier(seeds, limit))
        seed_refs = {seed.ref for seed in seeds}
        history_keys = {make_name_key(ref.name) for ref in seed_refs if not ref.mbid}
        history_keys.update(map(_get_identity_key, seed_refs))
        history_keys.update(artist.key for artist in planned if artist.entry.ref in seed_refs)

        def is_in_history(artist: _PlannedArtist) -> bool:
            return not history_keys.isdisjoint([artist.key, make_name_key(artist.ref.name)])

        new_seeds = [artist for artist in planned if artist.is_new and is_in_history(artist)]
        others = {a.key: a for a in planned if a.is_new and not is_in_history(a)}
        candidates = [entry for artist in planned for entry in artist.neighbours]
        seen_keys = history_keys | {artist.key for artist in planned}
        if len(others) < len(new_seeds):
            candidates = sorted(candidates, reverse=True) + await self._load_tag_entries(new_seeds)
        budget = _MAX_CANDIDATES_PER_SEED * len(new_seeds)
        while candidates and budget > 0 and (shortfall := len(new_seeds) - len(others)) > 0:
            batch = {_get_identity_key(entry.ref): entry for entry in candidates[:shortfall]}
            del candidates[:shortfall]
            entries = [entry for key, entry in batch.items() if key not in seen_keys]
            seen_keys.update(batch)
            budget -= len(entries)
            extra_artists = await self._plan_artists(
                replace(entry, remaining_depth=0) for entry in entries
            )
            others |= {a.key: a for a in extra_artists if a.is_new and not is_in_history(a)}
        if (omitted_count := len(new_seeds) - len(others)) > 0:
            message = (
                f"{omitted_count:,} of the history's artists were not added, because too few other "
                "new artists were found to add with them. A depth of 0 adds them alone, which "
                "anyone who compares the catalogue's artists can see."
            )
            self._problem_counts[message] = 1
        pairs = zip_longest(others.values(), new_seeds[: len(others)])
        selected = [*filter(None, chain(*pairs)), *(a for a in planned if not a.is_new)]
        return [_build_uniform_entry(artist) for artist in selected[:limit]]

    async def _walk_frontier(self, frontier: Frontier) -> list[_PlannedArtist]:
        """Return the artists that `frontier` selects, in its order."""
        planned: dict[str, _PlannedArtist] = {}
        while entries := frontier.dequeue_entries(_BATCH_SIZE):
            artist_by_entry = {artist.entry: artist for artist in await self._plan_artists(entries)}
            for entry in entries:
                if artist := artist_by_entry.get(entry):
                    planned.setdefault(artist.key, artist)
                    frontier.complete_entry(entry, *artist.ref, artist.neighbours)
                else:
                    frontier.complete_entry(entry, "", "", [])
        return list(planned.values())

    async def _plan_artists(self, entries: Iterable[FrontierEntry]) -> list[_PlannedArtist]:
        return list(filter(None, await gather_all(*map(self._plan_artist, entries))))

    async def _plan_artist(self, entry: FrontierEntry) -> _PlannedArtist | None:
        """Resolve `entry` and fetch its similar artists. None if it fails or was deleted."""
        listenbrainz, similar = self._services.listenbrainz, []
        try:
            target = await self._resolver.resolve_entry(entry)
            ref, page = ArtistRef(target.name, target.mbid), None
            if entry.remaining_depth and target.mbid and listenbrainz:
                similar.append(await listenbrainz.fetch_similar_artists(target.mbid))
            if entry.remaining_depth or not (target.mbid or target.artist):
                page = await self._fetch_lastfm_page(ref)
        except FetchError as error:
            self._record_failure(error)
            return None
        except DeletedArtistError:
            return None
        if page and entry.remaining_depth:
            name_keys = {make_name_key(other.name) for other in chain(*similar)}
            similar.append(
                [ArtistRef(n) for n in page.similar if make_name_key(n) not in name_keys]
            )
        hint_tags = select_top_tags(target.artist.tags) if target.artist else {}
        ref_lists = [refs[: self._neighbour_limit] for refs in similar]
        neighbours = entry.build_neighbour_entries(ref_lists, [], hint_tags)
        is_new = not target.artist and bool(target.mbid or page)
        return _PlannedArtist(entry, ref, is_new, neighbours)

    async def _fetch_lastfm_page(self, ref: ArtistRef) -> LastfmArtistInfo | None:
        with suppress(StorageFullError):
            if lastfm := self._services.lastfm:
                return await lastfm.fetch_artist_info(ref)
        return None

    async def _load_tag_entries(self, artists: list[_PlannedArtist]) -> list[FrontierEntry]:
        """Return MusicBrainz's artists for the commonest tags of `artists`, interleaved by rank."""
        service, mbids = self._services.musicbrainz, {artist.ref.mbid for artist in artists}
        try:
            hits = await gather_all(*(service.search_by_name(a.ref.name) for a in artists))
            tags = Counter(tag for hit in chain(*hits) if hit.mbid in mbids for tag in hit.tags)
            pages = await gather_all(
                *(service.fetch_tag_page((tag, 0)) for tag, _ in tags.most_common(_MAX_TAGS))
            )
        except FetchError as error:
            self._record_failure(error)
            return []
        refs = chain(*zip_longest(*(page.refs for page in pages)))
        return [FrontierEntry(0, ref, 0) for ref in refs if ref]

    def _record_failure(self, error: FetchError) -> None:
        self._problem_counts[str(error)] += 1
        self.has_failed = True


def _get_identity_key(ref: ArtistRef) -> str:
    return ref.mbid or make_name_key(ref.name)


def _build_uniform_entry(artist: _PlannedArtist) -> FrontierEntry:
    """Return an entry whose priority is a hash in [0.5, 0.75), below that of any other seed."""
    priority = 0.5 + xxhash.xxh32_intdigest(artist.key.encode()) / 2**34
    ref = artist.ref if artist.is_new else artist.entry.ref
    return FrontierEntry(priority, ref, 0, artist.entry.hint_tags)
