"""ListenBrainz: artist metadata, listener counts, users, the chart and similar artists."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct

from tagaura.core.settings import Settings
from tagaura.domain.artist import ArtistRecord
from tagaura.domain.artist_names import ArtistRef, make_name_key
from tagaura.errors import InvalidError
from tagaura.http_responses import ResponseCount

from .checkpoints import CheckpointStore
from .musicbrainz_json import MusicBrainzArtist, MusicBrainzEntity, to_artist_record
from .pagination import ArtistListPage
from .request_batcher import RequestBatcher
from .wikidata import parse_item_id

Body = TypeVar("Body")

SOURCE = "listenbrainz"

#: The statistics endpoints list at most this many artists, per user and sitewide.
_MAX_TOP_ARTISTS = 1000


class _TagVotes(Struct):
    tag: str
    count: int


class _ArtistMetadata(Struct):
    artist_mbid: str
    name: str | None = None
    rels: dict[str, str] | None = None
    tag: dict[str, list[_TagVotes] | None] | None = None


class _ArtistPopularity(Struct):
    artist_mbid: str
    total_user_count: ResponseCount | None


class _LabsSimilarArtist(Struct):
    artist_mbid: str
    name: str | None
    score: float


class _ListenerStatistic(Struct):
    user_name: str
    listen_count: ResponseCount


class _ArtistStatistic(Struct):
    artist_name: str
    listen_count: ResponseCount
    artist_mbid: str | None = None


class _StatisticsPayload(Struct):
    listeners: list[_ListenerStatistic] = []
    artists: list[_ArtistStatistic] = []


class ListenBrainzClient:
    def __init__(
        self,
        batcher: RequestBatcher,
        labs_batcher: RequestBatcher,
        checkpoints: CheckpointStore,
        settings: Settings,
    ) -> None:
        self._client, self._labs_client = batcher.client, labs_batcher.client
        self._settings, self._url = settings, settings.listenbrainz_url.rstrip("/")
        #: Returns MusicBrainz's name and tags for an MBID, and its Wikidata item id. Being
        #: batched, it completes long before the MusicBrainz lookup.
        self.fetch_preview = batcher.register_batch(self._request_previews, batch_size=25)
        #: Returns the number of users who have listened to an MBID, or None.
        self.fetch_listener_count = checkpoints.cache_results(
            "listenbrainz.listeners",
            batcher.register_batch(self._request_listener_counts, batch_size=500),
            int | None,
        )
        #: Returns the play counts of an MBID's ten top listeners, by user name.
        self.fetch_top_listeners = batcher.register_single(self._request_top_listeners)
        self.fetch_similar_artists = checkpoints.cache_results(
            "labs.similar",
            labs_batcher.register_single(self._request_similar_artists),
            list[ArtistRef],
        )
        self.fetch_chart_page = checkpoints.cache_results(
            "listenbrainz.chart.list",
            batcher.register_single(self._request_chart_page),
            ArtistListPage,
        )
        #: Returns a user's play counts by artist; empty if they are unknown or have no statistics.
        self.fetch_user_artists = batcher.register_single(self._request_user_artists)
        self.fetch_friends = batcher.register_single(self._request_following)

    def _request_previews(self, mbids: list[str]) -> dict[str, tuple[ArtistRecord, str]]:
        parameters, previews = {"artist_mbids": ",".join(mbids), "inc": "tag"}, {}
        for row in self._client.fetch_json(
            f"{self._url}/metadata/artist/", list[_ArtistMetadata], params=parameters
        ):
            votes = (row.tag or {}).get("artist") or []
            tags = [MusicBrainzEntity(name=vote.tag, count=vote.count) for vote in votes]
            item_id = parse_item_id([(row.rels or {}).get("wikidata", "")])
            with suppress(InvalidError):  # an artist without a name is left to the lookup
                if record := to_artist_record(
                    MusicBrainzArtist(id=row.artist_mbid, name=row.name, tags=tags)
                ):
                    previews[row.artist_mbid] = record, item_id
        return previews

    def _request_listener_counts(self, mbids: list[str]) -> dict[str, int | None]:
        rows = self._client.fetch_json(
            f"{self._url}/popularity/artist", list[_ArtistPopularity], json={"artist_mbids": mbids}
        )
        return {row.artist_mbid: row.total_user_count for row in rows}

    def _request_top_listeners(self, mbid: str) -> dict[str, int]:
        rows = self._request_statistics(f"artist/{mbid}/listeners").listeners
        return {row.user_name: row.listen_count for row in rows}

    def _request_similar_artists(self, mbid: str) -> list[ArtistRef]:
        rows = self._labs_client.fetch_json(
            f"{self._settings.labs_url.rstrip('/')}/similar-artists/json",
            list[_LabsSimilarArtist],
            params={"artist_mbids": mbid, "algorithm": self._settings.labs_algorithm},
        )
        top_rows = sorted(rows, key=lambda row: -row.score)[: self._settings.crawl_neighbours]
        return [ArtistRef(row.name, row.artist_mbid) for row in top_rows if row.name]

    def _request_chart_page(self, _page_index: int) -> ArtistListPage:
        """Return the sitewide top artists of the last month, which fit on one page."""
        chart = self._request_statistics("sitewide/artists", count=_MAX_TOP_ARTISTS, range="month")
        return ArtistListPage(list(_sum_play_counts(chart.artists)), is_last=True)

    def _request_user_artists(self, user: str) -> dict[ArtistRef, int]:
        count = min(self._settings.crawl_user_artists, _MAX_TOP_ARTISTS)
        statistics = self._request_statistics(f"user/{quote(user, safe='')}/artists", count=count)
        return _sum_play_counts(statistics.artists)

    def _request_following(self, user: str) -> list[str]:
        path = f"user/{quote(user, safe='')}/following"
        names = self._request_optional(path, list[str], "following") or []
        return names[: self._settings.crawl_friends]

    def _request_statistics(self, path: str, **parameters: Any) -> _StatisticsPayload:
        """Return the payload of `/stats/<path>`, which is empty if there are no statistics."""
        payload = self._request_optional(
            f"stats/{path}", _StatisticsPayload, "payload", **parameters
        )
        return payload or _StatisticsPayload()

    def _request_optional(
        self, path: str, body_type: type[Body], key: str, **parameters: Any
    ) -> Body | None:
        """Return the response's member `key`, or None if the resource does not exist."""
        return self._client.fetch(
            f"{self._url}/{path}",
            lambda response: response.parse_optional_json(body_type, key),
            params=parameters,
        )


def _sum_play_counts(rows: list[_ArtistStatistic]) -> dict[ArtistRef, int]:
    """Sum plays by artist, in descending order. A row without an MBID joins one of its name."""
    refs = [ArtistRef(row.artist_name, row.artist_mbid or "") for row in rows]
    ref_by_name = {make_name_key(ref.name): ref for ref in reversed(refs) if ref.mbid}
    play_counts: Counter[ArtistRef] = Counter()
    for ref, row in zip(refs, rows, strict=True):
        artist_ref = ref if ref.mbid else ref_by_name.get(make_name_key(ref.name), ref)
        play_counts[artist_ref] += row.listen_count
    return dict(play_counts.most_common())
