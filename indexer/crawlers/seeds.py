"""Loading a crawl request's seeds: names, tags, the chart, users, listeners and stale artists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from itertools import chain

from tagaura.catalogue.artists import iter_artists
from tagaura.catalogue.batch import Batch
from tagaura.catalogue.dump_imports import read_dump_import
from tagaura.catalogue.play_counts import find_listener, read_listens
from tagaura.catalogue.shared_listeners import count_shared_listeners_by_artist_name
from tagaura.catalogue.sharing import allow_following_public_profiles
from tagaura.catalogue.tombstones import is_listener_deleted, remove_listener_tombstone
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef, normalise_text
from tagaura.errors import InvalidError, NotFoundError
from tagaura.http_responses import FetchError
from tagaura.music_library.owned_artists import NO_LIBRARY_MESSAGE
from tagaura.music_library.repository import read_owned_refs
from tagaura.schemas.crawl import CrawlRequest

from ..population import read_listener_counts
from . import repository
from .checkpoints import ARTIST_COMPLETE_STEP, CheckpointStore
from .entity_resolution import CRAWLED_SOURCES
from .frontier import FrontierEntry
from .lastfm import LastfmClient
from .listenbrainz import ListenBrainzClient
from .missing_artists import MissingArtistFinder
from .pagination import ArtistListPage
from .request_batcher import gather_all
from .services import CrawlServices

#: The number of artists taken from each tag and from the chart if the request has no `limit`.
DEFAULT_LIST_LENGTH = 250

_MAX_PAGES = 200
_DUMP_SOURCES = {"musicbrainz", "wikidata"}


class SeedLoader:
    """Converts a request to frontier entries. The constructor rejects seeds that cannot be crawled.

    A failed request is counted in `problem_counts` and sets `has_failed`; other seeds still load.
    """

    def __init__(
        self,
        request: CrawlRequest,
        services: CrawlServices,
        checkpoints: CheckpointStore,
        problem_counts: Counter[str],
        settings: Settings,
    ) -> None:
        self._request, self._services, self._checkpoints = request, services, checkpoints
        self._problem_counts, self._catalogue = problem_counts, checkpoints.catalogue
        self.has_failed = False
        for listener in request.listeners:
            if find_listener(self._catalogue.db, listener) is None:
                raise NotFoundError(f"No listener is called {listener!r}.", suggestions=[])
        for user in request.users:
            self._get_user_service(user)
            with self._catalogue.write_transaction() as db:
                remove_listener_tombstone(db, _to_listener_name(user))
        self._owned_refs = read_owned_refs(self._catalogue.db) if request.library else []
        if request.library and not self._owned_refs:
            raise InvalidError(NO_LIBRARY_MESSAGE, field="library")
        if request.chart and not (services.lastfm or services.listenbrainz):
            raise InvalidError("The chart needs ListenBrainz or Last.fm.", field="chart")
        self._missing_finder = None
        # Without a generation of its own, the catalogue counts as lacking every artist.
        if request.missing and settings.data_directory.get_live_generation_path():
            self._missing_finder = MissingArtistFinder(settings)
            self._owned_refs = self._missing_finder.filter_library_refs(self._owned_refs)

    async def load_seed_entries(self) -> tuple[list[FrontierEntry], list[FrontierEntry]]:
        """Return the entries of artists, the library and lists, and those of histories."""
        request = self._request
        loaders = [
            *map(self._load_tag_entries, request.tags),
            *([self._load_chart_entries()] if request.chart else []),
        ]
        user_loaders = map(self._load_user_entries, request.users)
        remote_lists = await gather_all(*map(self._handle_fetch_errors, [*loaders, *user_loaders]))
        tag_and_chart_lists, user_lists = remote_lists[: len(loaders)], remote_lists[len(loaders) :]
        refs = [*(ArtistRef(normalise_text(name)) for name in request.artists), *self._owned_refs]
        entries = [FrontierEntry(1, ref, request.depth) for ref in refs]
        return (
            [*entries, *chain(*tag_and_chart_lists)],
            list(chain(*map(self._load_history_entries, request.listeners), *user_lists)),
        )

    def load_maintenance_entries(self) -> list[FrontierEntry]:
        """Return the artists due for `fill` or `refresh`.

        They are ordered by the time of their last complete crawl, then by descending popularity.
        """
        request, sort_keys = self._request, []
        if not (request.fill or request.refresh):
            return []
        crawl_times = repository.read_checkpoint_times(self._catalogue, ARTIST_COMPLETE_STEP)
        listener_counts = Counter(count_shared_listeners_by_artist_name(self._catalogue.db))
        population_counts = read_listener_counts(self._catalogue.data_directory)
        # `download open` also writes these sources, and refreshes its artists itself.
        has_dump = read_dump_import(self._catalogue.db, "musicbrainz").size > 0
        dump_sources = _DUMP_SOURCES if has_dump else set()
        for artist in iter_artists(self._catalogue):
            is_incomplete = not (artist.mbid and artist.bio and artist.tags)
            sources = CRAWLED_SOURCES.intersection(artist.sources)
            was_crawled = bool(sources if artist.key in crawl_times else sources - dump_sources)
            is_selected = (request.fill and is_incomplete) or (request.refresh and was_crawled)
            if is_selected and not self._checkpoints.has_checkpoint(
                ARTIST_COMPLETE_STEP, self._services.enabled_names, artist.key
            ):
                shared_count = listener_counts[artist.id] + listener_counts[artist.name]
                shared_count += population_counts.get(artist.mbid or "", 0)
                popularity = max([*artist.listeners.values(), shared_count])
                sort_keys.append((crawl_times.get(artist.key, 0), -popularity, artist.id))
        return [
            FrontierEntry(1 / (2 + rank), ArtistRef(artist_id), 0)
            for rank, (_, _, artist_id) in enumerate(sorted(sort_keys))
        ]

    async def crawl_friends(self) -> None:
        """Store the friends of the request's users and their play counts, unless `depth` is 0."""
        users = self._request.users if self._request.depth else []
        await gather_all(*map(self._handle_fetch_errors, map(self._crawl_user_friends, users)))

    async def _handle_fetch_errors(
        self, loader: Awaitable[list[FrontierEntry] | None]
    ) -> list[FrontierEntry]:
        """Return the entries of `loader`, or record its `FetchError` and return none."""
        try:
            return await loader or []
        except FetchError as error:
            self._problem_counts[str(error)] += 1
            self.has_failed = True
            return []

    async def _load_tag_entries(self, tag: str) -> list[FrontierEntry]:
        service = self._services.lastfm or self._services.musicbrainz
        entries = await self._load_paginated_entries(
            lambda page_index: service.fetch_tag_page((tag, page_index)), {tag: 1}
        )
        if not entries and not self.has_failed:
            self._problem_counts[f"No artist was found with the tag {tag!r}."] = 1
        return entries

    async def _load_chart_entries(self) -> list[FrontierEntry]:
        service = self._services.lastfm or self._services.listenbrainz
        return await self._load_paginated_entries(service.fetch_chart_page, {}) if service else []

    async def _load_paginated_entries(
        self, fetch_page: Callable[[int], Awaitable[ArtistListPage]], hint_tags: Mapping[str, float]
    ) -> list[FrontierEntry]:
        """Return a list's first `limit` artists. If a page fails, the earlier pages are kept."""
        limit = self._request.limit or DEFAULT_LIST_LENGTH
        refs: dict[ArtistRef, None] = {}

        async def collect_refs() -> None:
            for page_index in range(_MAX_PAGES):
                page = await fetch_page(page_index)
                is_repeated = page.refs and refs.keys() >= set(page.refs)
                refs.update(dict.fromkeys(page.refs))
                self._problem_counts.update([page.warning] if page.warning else [])
                if page.is_last or is_repeated or len(refs) >= limit:
                    break

        await self._handle_fetch_errors(collect_refs())
        # Priorities in [0.75, 1) outrank every neighbour, and interleave several lists by rank.
        return [
            FrontierEntry(1 - (rank + 1) / (4 * limit), ref, self._request.depth, hint_tags)
            for rank, ref in enumerate(list(refs)[:limit])
        ]

    async def _load_user_entries(self, user: str) -> list[FrontierEntry]:
        listener = _to_listener_name(user)
        await self._crawl_user_artists(listener)
        entries = self._load_history_entries(listener)
        is_stored = find_listener(self._catalogue.db, listener) is not None
        if not (entries or (self._missing_finder and is_stored)):
            self._problem_counts[f"{listener} is unknown, private, or has no statistics yet."] = 1
        return entries

    def _load_history_entries(self, listener: str) -> list[FrontierEntry]:
        """Return a stored listener's artists, with play count over maximum as the priority."""
        listener_key = find_listener(self._catalogue.db, listener) or 0
        if self._missing_finder:
            play_counts = self._missing_finder.read_play_counts(self._catalogue, listener_key)
        else:
            play_counts = read_listens(self._catalogue.db, [listener_key]).get(listener_key, {})
        max_count = max(play_counts.values(), default=0)
        return [
            FrontierEntry(play_count / max_count, ref, self._request.depth)
            for ref, play_count in play_counts.items()
            if play_count > 0
        ]

    async def _crawl_user_artists(self, listener: str) -> None:
        """Fetch and store the play counts of `service:name`, unless they are checkpointed."""
        if not self._has_listener_checkpoint(listener, "artists"):
            service, _, name = listener.partition(":")
            play_counts = await self._get_user_service(listener).fetch_user_artists(name)

            def write_play_counts(batch: Batch) -> None:
                if not is_listener_deleted(self._catalogue.db, listener):
                    for ref, play_count in play_counts.items():
                        batch.put_listens(listener, ref, play_count, source=service)

            self._checkpoints.commit([write_play_counts])
            repository.write_listener_checkpoint(self._catalogue, listener, "artists")

    async def _crawl_user_friends(self, user: str) -> None:
        """Fetch and store whom `user` follows, then those users' play counts."""
        listener = _to_listener_name(user)
        service, _, name = listener.partition(":")
        if not self._has_listener_checkpoint(listener, "friends"):
            friend_names = await self._get_user_service(listener).fetch_friends(name)

            def write_friends(batch: Batch) -> None:
                for friend_name in friend_names:
                    pair = (listener, _to_listener_name(f"{service}:{friend_name}"))
                    if not any(is_listener_deleted(self._catalogue.db, entry) for entry in pair):
                        batch.add_friend(*pair)

            self._checkpoints.commit([write_friends])
            repository.write_listener_checkpoint(self._catalogue, listener, "friends")
        friends = repository.read_friend_names(self._catalogue, listener, service)
        await gather_all(*map(self._handle_fetch_errors, map(self._crawl_user_artists, friends)))
        with self._catalogue.write_transaction() as db:
            allow_following_public_profiles(db, listener, service)

    def _has_listener_checkpoint(self, listener: str, step: str) -> bool:
        min_time = self._checkpoints.list_cutoff_time
        return repository.has_listener_checkpoint(self._catalogue, listener, step, min_time)

    def _get_user_service(self, user: str) -> LastfmClient | ListenBrainzClient:
        """Return the client for `service:name`. Raise `InvalidError` if it is disabled."""
        is_lastfm = user.startswith("lastfm:")
        if service := self._services.lastfm if is_lastfm else self._services.listenbrainz:
            return service
        requirement = "the lastfm_key setting, and lastfm" if is_lastfm else "listenbrainz"
        raise InvalidError(f"This user needs {requirement} in crawl_services.", field="users")


def _to_listener_name(user: str) -> str:
    """Normalise `service:name` to a listener name. Last.fm user names are case-insensitive."""
    service, _, name = user.partition(":")
    return f"{service}:{normalise_text(name.lower() if service == 'lastfm' else name)}"
