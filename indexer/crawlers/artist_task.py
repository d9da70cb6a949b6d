"""The crawl of one artist: resolve their identity, then query all services concurrently."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from tagaura.catalogue.batch import Batch
from tagaura.catalogue.sharing import Sharing
from tagaura.catalogue.tombstones import is_listener_deleted
from tagaura.core.settings import Settings
from tagaura.domain.artist import Artist, ArtistRecord
from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef, make_name_key
from tagaura.http_responses import FetchError

from . import lastfm, listenbrainz, wikidata
from .biography import crawl_biography
from .checkpoints import ARTIST_COMPLETE_STEP, Checkpoint, CheckpointStore
from .disambiguation import (
    MIN_AGREEMENT,
    compute_tag_agreement,
    has_conflicting_tags,
    select_top_tags,
)
from .entity_resolution import (
    CrawlEntityResolver,
    CrawlTarget,
    DeletedArtistError,
    get_artist_mbids,
)
from .frontier import FrontierEntry
from .musicbrainz_json import SOURCE, to_artist_record
from .repository import reload_artist
from .request_batcher import gather_all
from .services import CrawlServices

_LOOKUP_STEP = "musicbrainz.artist"
_TOP_LISTENERS_STEP = "listenbrainz.top"


class CrawlContext(NamedTuple):
    """The state that all artist tasks of a crawl share."""

    services: CrawlServices
    checkpoints: CheckpointStore
    resolver: CrawlEntityResolver
    settings: Settings
    problem_counts: Counter[str]
    has_capacity: Callable[[], bool]  # whether the frontier can still accept neighbours


class _LookupResult(NamedTuple):
    item_id: str  # the Wikidata id, or ""
    related: list[ArtistRef]


class ArtistCrawlTask:
    """Crawls one frontier entry; after `run`, the public attributes hold the outcome.

    A failed step is recorded in `error_messages`, and does not stop the other steps.
    """

    def __init__(self, context: CrawlContext, entry: FrontierEntry) -> None:
        self._context, self._entry = context, entry
        self._services, self._checkpoints = context.services, context.checkpoints
        self._similar_by_service: dict[str, list[ArtistRef]] = {}
        self._article_related_refs: list[ArtistRef] = []
        self._should_await_prefetch = False
        self.artist: Artist | None = None
        self.unmatched_target: CrawlTarget | None = None
        self.error_messages: set[str] = set()
        self.neighbour_entries: list[FrontierEntry] = []

    async def run(self) -> None:
        """Run every step, and checkpoint the artist as complete if none failed."""
        with suppress(DeletedArtistError):
            await self._run_step(self._crawl_entry, self._entry)
        if self.artist and not self.error_messages:
            service_names, artist_key = self._services.enabled_names, self.artist.key
            if not self._checkpoints.has_checkpoint(
                ARTIST_COMPLETE_STEP, service_names, artist_key
            ):
                await self._checkpoints.save(
                    checkpoint=Checkpoint(ARTIST_COMPLETE_STEP, service_names, None, artist_key)
                )

    async def _run_step(self, step: Callable[..., Awaitable[None]], *arguments: object) -> None:
        """Await `step`, recording a `FetchError`. Reaching the Last.fm quota is only a warning."""
        try:
            await step(*arguments)
        except lastfm.StorageFullError as error:
            self._context.problem_counts[str(error)] = 1
        except FetchError as error:
            self.error_messages.add(str(error))

    async def _crawl_entry(self, entry: FrontierEntry) -> None:
        """Resolve and crawl `entry`. An MBID unknown to MusicBrainz falls back to the name."""
        target = await self._context.resolver.resolve_entry(entry)
        self.artist = target.artist
        lookup = await self._look_up_artist(target) if target.mbid else None
        if not self.artist and entry.mbid and not MBID_PATTERN.fullmatch(entry.ref.name):
            return await self._crawl_entry(
                FrontierEntry(0, ArtistRef(entry.ref.name), 0, entry.hint_tags)
            )
        if target.mbid and self.artist and not self.artist.mbid:
            return None  # a duplicate, which the summary reports
        if not (self.artist and self.artist.mbid):
            self.unmatched_target = target
            if not self.artist and not target.mbid:
                self.artist = await self._create_artist_from_lastfm(target.name)
        if self.artist:
            await self._crawl_services(self.artist, lookup.item_id if lookup else "")
            self._collect_neighbours(self.artist, lookup.related if lookup else [])
        return None

    async def _look_up_artist(self, target: CrawlTarget) -> _LookupResult | None:
        """Return the checkpointed MusicBrainz lookup, or fetch it while prefetching the rest."""
        artist_key = target.artist.key if target.artist else 0
        cached_result: _LookupResult | UnsetType | None = self._checkpoints.get_checkpoint(
            _LOOKUP_STEP, target.mbid, _LookupResult | None, artist_key=artist_key
        )
        if not isinstance(cached_result, UnsetType):
            return cached_result
        prefetch_task = asyncio.create_task(self._prefetch_services(target))
        try:
            return await self._fetch_lookup(target, artist_key)
        except FetchError:
            self._should_await_prefetch = True  # the preview is now the only source of data
            raise
        finally:
            if not self._should_await_prefetch:
                prefetch_task.cancel()
            await asyncio.wait([prefetch_task])
            if not prefetch_task.cancelled():
                prefetch_task.result()

    async def _fetch_lookup(self, target: CrawlTarget, artist_key: int) -> _LookupResult | None:
        """Fetch and store the MusicBrainz artist; checkpoint the requested and returned MBIDs."""
        response = await self._services.musicbrainz.fetch_artist(target.mbid)
        lookup, mbids = None, {target.mbid}
        record, store = response and to_artist_record(response), self._context.resolver.store_artist
        if response and record and (artist := await store(target, record, is_complete=True)):
            self.artist, artist_key, mbids = artist, artist.key, mbids | {str(response.id)}
            related = [ref for _, ref in response.get_related_artists()]
            limit = self._context.settings.crawl_neighbours
            lookup = _LookupResult(
                wikidata.parse_item_id(response.get_urls("wikidata")), related[:limit]
            )
        self._checkpoints.commit(
            [], [Checkpoint(_LOOKUP_STEP, mbid, lookup, artist_key) for mbid in mbids]
        )
        return lookup

    async def _prefetch_services(self, target: CrawlTarget) -> None:
        """Start the other services from ListenBrainz's preview while the lookup is queued."""
        artist, item_id, service = target.artist, None, self._services.listenbrainz
        if not (artist and SOURCE in artist.sources):
            with suppress(FetchError):
                preview = await service.fetch_preview(target.mbid) if service else None
                if preview:
                    artist = await self._context.resolver.store_artist(
                        target, preview[0], is_complete=False
                    )
                    item_id = preview[1] or None
        if artist and artist.mbid:
            self._should_await_prefetch, self.artist = True, artist
            await self._crawl_services(artist, item_id)

    async def _crawl_services(self, artist: Artist, item_id: str | None) -> None:
        """Run all steps other than the MusicBrainz lookup concurrently.

        `item_id` is the Wikidata id, "" if the artist has none, or None if that is not yet known.
        """
        self.error_messages.clear()  # steps that failed during the prefetch are retried
        steps = (self._crawl_listener_count, self._crawl_top_listeners, self._crawl_similar_artists)
        await gather_all(
            *(self._run_step(step, artist) for step in steps),
            self._run_step(self._crawl_tags_and_biography, artist, item_id),
        )

    async def _crawl_tags_and_biography(self, artist: Artist, item_id: str | None) -> None:
        """Crawl Last.fm and the biography: concurrently, or in that order if `item_id` is empty."""
        lastfm_task = asyncio.ensure_future(self._run_step(self._crawl_lastfm, artist))
        try:
            if item_id == "":  # an article found by name is verified against the tags
                await lastfm_task
                artist = reload_artist(self._checkpoints.catalogue, artist) or artist
            if item_id is not None:
                related_names = await crawl_biography(
                    self._services, self._checkpoints, artist, item_id
                )
                self._article_related_refs = list(map(ArtistRef, related_names))
        finally:
            await lastfm_task

    async def _crawl_listener_count(self, artist: Artist) -> None:
        service = self._services.listenbrainz
        if (
            service
            and artist.mbid
            and (count := await service.fetch_listener_count(artist.mbid)) is not None
        ):
            record = ArtistRecord(source=listenbrainz.SOURCE, listeners=count)
            await self._checkpoints.save(self._checkpoints.build_artist_update(artist, record))

    async def _crawl_top_listeners(self, artist: Artist) -> None:
        """Store the play counts of the artist's top ListenBrainz listeners, unless checkpointed."""
        service, mbid = self._services.listenbrainz, artist.mbid
        if not (service and mbid and self._context.settings.crawl_top_listeners):
            return
        if not self._checkpoints.has_checkpoint(_TOP_LISTENERS_STEP, mbid):
            play_counts, source_name = await service.fetch_top_listeners(mbid), listenbrainz.SOURCE

            def write(batch: Batch) -> None:
                for user, count in play_counts.items():
                    listener, ref = f"{source_name}:{user}", ArtistRef(artist.name, mbid)
                    if not is_listener_deleted(self._checkpoints.catalogue.db, listener):
                        batch.put_listens(listener, ref, count, source=source_name)
                        batch.share_listener(listener, Sharing.PUBLISHED)

            await self._checkpoints.save(
                write, checkpoint=Checkpoint(_TOP_LISTENERS_STEP, mbid, None)
            )

    async def _crawl_similar_artists(self, artist: Artist) -> None:
        service = self._services.listenbrainz
        if service and artist.mbid and self._entry.remaining_depth and self._context.has_capacity():
            self._similar_by_service["labs"] = await service.fetch_similar_artists(artist.mbid)

    async def _crawl_lastfm(self, artist: Artist) -> None:
        """Store Last.fm's tags and listener count, unless its page describes a homonym."""
        service = self._services.lastfm
        page = (
            await service.fetch_artist_info(ArtistRef(artist.name, artist.mbid or ""))
            if service
            else None
        )
        name_keys = set(map(make_name_key, (artist.name, *artist.aliases)))
        if not service or not page or make_name_key(page.name) not in name_keys:
            return
        tags = await service.fetch_tags(page.name)
        # Homonyms share one Last.fm page, which mostly describes the most popular of them.
        has_other_mbid = page.mbid and artist.mbid and page.mbid not in get_artist_mbids(artist)
        if has_other_mbid and compute_tag_agreement(tags, artist.tags) < MIN_AGREEMENT:
            return
        if artist.mbid and has_conflicting_tags(artist.tags, tags):
            return
        record = ArtistRecord(source=lastfm.SOURCE, listeners=page.listeners, tags=tags or UNSET)
        await self._checkpoints.save(self._checkpoints.build_artist_update(artist, record))
        self._similar_by_service["lastfm"] = list(map(ArtistRef, page.similar))

    async def _create_artist_from_lastfm(self, name: str) -> Artist | None:
        """Store an artist without an MBID, if Last.fm has a page with tags for `name`."""
        service = self._services.lastfm
        page = await service.fetch_artist_info(ArtistRef(name)) if service else None
        if service and page and (tags := await service.fetch_tags(page.name)):
            record = ArtistRecord(source=lastfm.SOURCE, name=page.name, tags=tags)
            return self._context.resolver.store_unmatched_artist(record)
        return None

    def _collect_neighbours(self, artist: Artist, related: list[ArtistRef]) -> None:
        """Set `neighbour_entries` from the similar-artist lists and the related acts."""
        if not self._entry.remaining_depth:
            return
        # Drop a reference without an MBID if any list has the same name with one.
        ref_lists = [*self._similar_by_service.values(), [*related, *self._article_related_refs]]
        names_with_mbid = {
            make_name_key(ref.name) for refs in ref_lists for ref in refs if ref.mbid
        }
        limit = self._context.settings.crawl_neighbours
        *similar, related = (
            [ref for ref in refs if ref.mbid or make_name_key(ref.name) not in names_with_mbid][
                :limit
            ]
            for refs in ref_lists
        )
        hint_tags = select_top_tags(
            (reload_artist(self._checkpoints.catalogue, artist) or artist).tags
        )
        self.neighbour_entries = self._entry.build_neighbour_entries(similar, related, hint_tags)
