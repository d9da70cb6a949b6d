"""The service clients of one crawl, each with its own HTTP client and request batcher."""

from __future__ import annotations

import threading
import time
from contextlib import ExitStack
from typing import Any

from tagaura.core.settings import Settings
from tagaura.http_client import HttpClient

from .checkpoints import SERVICE_DELAY_STEP, Checkpoint, CheckpointStore
from .dbpedia import DBpediaClient
from .lastfm import LastfmClient
from .listenbrainz import ListenBrainzClient
from .musicbrainz import MusicBrainzClient
from .request_batcher import RequestBatcher
from .wikidata import WikidataClient
from .wikimedia import SLOW_REQUEST_DELAY_SECONDS
from .wikipedia import WikipediaClient

#: An incomplete batch waits for as long as this many MusicBrainz requests take.
_BATCH_DELAY_REQUESTS = 12


class CrawlServices(ExitStack):
    """The clients, each None if its service is disabled. Exiting the context stops all requests."""

    wikidata: WikidataClient | None = None
    wikipedia: WikipediaClient | None = None
    dbpedia: DBpediaClient | None = None
    listenbrainz: ListenBrainzClient | None = None
    lastfm: LastfmClient | None = None

    def __init__(self, settings: Settings, checkpoints: CheckpointStore) -> None:
        super().__init__()
        self._settings, self._checkpoints = settings, checkpoints
        self._stop_event = threading.Event()
        self._saved_request_times: dict[str, float] = {}
        self.callback(self._stop_event.set)
        self.batchers: list[RequestBatcher] = []
        enabled = set(settings.crawl_services) - {"musicbrainz"}
        enabled -= set() if settings.lastfm_key.strip() else {"lastfm"}
        #: Part of each artist's completion checkpoint, so enabling a service makes artists due.
        self.enabled_names = tuple(sorted(enabled))

        self.pacing_batcher = batcher = self._create_batcher(
            "MusicBrainz", settings.musicbrainz_rate
        )
        self.musicbrainz = MusicBrainzClient(batcher, checkpoints, settings.musicbrainz_url)
        if enabled & {"wikidata", "wikipedia", "dbpedia"}:  # Wikidata supplies the article titles
            batcher = self._create_batcher(
                "Wikimedia", settings.wikimedia_rate, slow_request_delay=SLOW_REQUEST_DELAY_SECONDS
            )
            self.wikidata = WikidataClient(batcher, checkpoints, settings.wikidata_url)
            if "wikipedia" in enabled:
                self.wikipedia = WikipediaClient(
                    batcher,
                    checkpoints,
                    settings.wikipedia_url,
                    bio_characters=settings.crawl_bio_characters,
                )
        if "dbpedia" in enabled:
            batcher = self._create_batcher("DBpedia", settings.dbpedia_rate)
            self.dbpedia = DBpediaClient(batcher, settings.dbpedia_url)
        if "listenbrainz" in enabled:
            token = settings.listenbrainz_token.strip()
            batcher = self._create_batcher(
                "ListenBrainz",
                settings.listenbrainz_rate,
                headers={"Authorization": f"Token {token}"} if token else {},
                credential_setting="listenbrainz_token",
            )
            labs_batcher = self._create_batcher("ListenBrainz Labs", settings.labs_rate)
            self.listenbrainz = ListenBrainzClient(batcher, labs_batcher, checkpoints, settings)
        if "lastfm" in enabled:
            batcher = self._create_batcher(
                "Last.fm", settings.lastfm_rate, credential_setting="lastfm_key"
            )
            self.lastfm = LastfmClient(batcher, checkpoints, settings)

    def get_request_counts(self) -> dict[str, int]:
        return {batcher.client.name: batcher.client.request_count for batcher in self.batchers}

    def save_request_delays(self) -> None:
        """Checkpoint each service's pending delay of over 2 s, so that the next run honours it."""
        for client in (batcher.client for batcher in self.batchers):
            delay = client.next_request_time - time.monotonic()
            if delay > 2 and self._saved_request_times.get(client.name) != client.next_request_time:
                self._saved_request_times[client.name] = client.next_request_time
                checkpoint = Checkpoint(SERVICE_DELAY_STEP, client.name, time.time() + delay)
                self._checkpoints.commit([], [checkpoint])

    def _create_batcher(self, name: str, rate: float, **client_options: Any) -> RequestBatcher:
        """Register a batcher limited to `rate` requests a second. The first paces the others."""
        settings = self._settings
        client = HttpClient(
            name,
            settings,
            requests_per_second=rate,
            secrets=[settings.lastfm_key.strip(), settings.listenbrainz_token.strip()],
            stop_event=self._stop_event,
            **client_options,
        )
        if resume_time := self._checkpoints.get_checkpoint(SERVICE_DELAY_STEP, name, float):
            client.pause_requests(resume_time - time.time())
        batcher = RequestBatcher(
            self.enter_context(client),
            pacing_batcher=next(iter(self.batchers), None),
            batch_delay=_BATCH_DELAY_REQUESTS / settings.musicbrainz_rate,
        )
        self.batchers.append(batcher)
        return batcher
