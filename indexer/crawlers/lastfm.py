"""Last.fm: tags, listener counts, the chart, a tag's artists, and users' artists and friends.

Last.fm's MBIDs are often wrong, so lists yield names only, and artists are requested by name first.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any, TypeVar

from msgspec import Struct, field
from msgspec.json import encode

from tagaura.core.settings import Settings
from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.domain.artist_names import ArtistRef, is_placeholder, make_name_key
from tagaura.http_responses import (
    FetchError,
    HttpResponse,
    RefusedError,
    ResponseCount,
    TransientError,
)

from .checkpoints import CheckpointStore
from .pagination import ArtistListPage
from .repository import ROW_BYTES, estimate_stored_bytes
from .request_batcher import RequestBatcher

Value = TypeVar("Value")

SOURCE = "lastfm"

_NOT_FOUND_CODES = {6, 7, 17}  # 17 is a private user
_TRANSIENT_CODES = {2, 8, 11, 16}
_REFUSED_CODES = {4, 9, 10, 13, 26}
_RATE_LIMIT_CODE = 29
_RATE_LIMIT_BACKOFF_FACTOR = 5
_PAGE_SIZE = 200
_ASCII_PUNCTUATION = str.maketrans({"‐": "-", "‑": "-", "‘": "'", "’": "'", "“": '"', "”": '"'})


class StorageFullError(RefusedError):
    """The stored Last.fm data has reached `lastfm_max_mb`."""


class LastfmArtistInfo(Struct, frozen=True, omit_defaults=True):
    """A Last.fm artist page, which all artists of the same name share."""

    name: str
    listeners: int
    mbid: str = ""
    similar: list[str] = []


class _LastfmErrorBody(Struct):
    error: int | None = None
    message: str = ""


class _LastfmRow(Struct):
    """An artist, a tag or a user in a list."""

    name: str
    count: float = 0
    playcount: ResponseCount = 0


class _LastfmListAttributes(Struct, frozen=True, rename="camel"):
    artist: str = ""
    user: str = ""
    total_pages: int | None = None


class _LastfmList(Struct):
    """A list's container. One row may be encoded as an object, and no rows as a string."""

    artist: list[_LastfmRow] | _LastfmRow | str = ""
    tag: list[_LastfmRow] | _LastfmRow | str = ""
    user: list[_LastfmRow] | _LastfmRow | str = ""
    attributes: _LastfmListAttributes = field(default=_LastfmListAttributes(), name="@attr")

    @property
    def rows(self) -> list[_LastfmRow]:
        members = (self.artist, self.tag, self.user)
        rows = next((member for member in members if not isinstance(member, str)), [])
        return [rows] if isinstance(rows, _LastfmRow) else list(rows)


class _LastfmStatistics(Struct):
    listeners: ResponseCount


class _LastfmArtist(Struct):
    name: str
    stats: _LastfmStatistics
    mbid: str | None = None
    similar: _LastfmList | str = ""


class LastfmClient:
    def __init__(
        self, batcher: RequestBatcher, checkpoints: CheckpointStore, settings: Settings
    ) -> None:
        self._client, self._settings = batcher.client, settings
        stored_bytes = estimate_stored_bytes(checkpoints.catalogue, SOURCE)
        self._remaining_bytes = settings.lastfm_max_mb * 1e6 - stored_bytes
        #: Returns the page for a reference's name, or else for its MBID, or None.
        self.fetch_artist_info = checkpoints.cache_results(
            "lastfm.profile",
            batcher.register_single(self._request_artist_info),
            LastfmArtistInfo | None,
        )
        #: Returns the tag counts for an artist name, scaled to a maximum of 100.
        self.fetch_tags = checkpoints.cache_results(
            "lastfm.tags", batcher.register_single(self._request_tags), dict[str, float]
        )
        self.fetch_chart_page = checkpoints.cache_results(
            "lastfm.chart.list", batcher.register_single(self._request_chart_page), ArtistListPage
        )
        self.fetch_tag_page = checkpoints.cache_results(
            "lastfm.tag.list", batcher.register_single(self._request_tag_page), ArtistListPage
        )
        #: Returns a user's play counts by artist; empty for an unknown or private user.
        self.fetch_user_artists = batcher.register_single(self._request_user_artists)
        self.fetch_friends = batcher.register_single(self._request_friends)

    def _request_artist_info(self, ref: ArtistRef) -> LastfmArtistInfo | None:
        name = ref.name.translate(_ASCII_PUNCTUATION)
        method = ("artist.getInfo", _LastfmArtist, "artist")
        artist = self._call_method(*method, artist=_escape_plus_signs(name))
        if not (artist and _is_same_name(artist.name, name)):
            artist = self._call_method(*method, mbid=ref.mbid) if ref.mbid else None
            if not artist or is_placeholder(artist.name):
                return None
        similar = [] if isinstance(artist.similar, str) else artist.similar.rows
        return self._count_against_quota(
            LastfmArtistInfo(
                artist.name,
                artist.stats.listeners,
                artist.mbid or "",
                [row.name for row in similar],
            )
        )

    def _request_tags(self, name: str) -> dict[str, float]:
        name = name.translate(_ASCII_PUNCTUATION)
        # Whether this method also URL-decodes names twice is undocumented, so try both spellings.
        for spelling in dict.fromkeys((_escape_plus_signs(name), name)):
            tags = self._request_list("artist.getTopTags", "toptags", artist=spelling)
            if _is_same_name(tags.attributes.artist, name):
                return self._count_against_quota(
                    {
                        tag.name: tag.count
                        for tag in tags.rows
                        if 0 < tag.count <= 100 and len(tag.name) <= MAX_NAME_LENGTH
                    }
                )
        return {}

    def _request_chart_page(self, page_index: int) -> ArtistListPage:
        return self._request_artist_page("chart.getTopArtists", "artists", page_index)

    def _request_tag_page(self, page_key: tuple[str, int]) -> ArtistListPage:
        tag, page_index = page_key
        return self._request_artist_page("tag.getTopArtists", "topartists", page_index, tag=tag)

    def _request_artist_page(
        self, method: str, key: str, page_index: int, **parameters: str
    ) -> ArtistListPage:
        page = self._request_list(method, key, limit=_PAGE_SIZE, page=page_index + 1, **parameters)
        refs = [ArtistRef(row.name) for row in page.rows]
        return self._count_against_quota(ArtistListPage(refs, is_last=not refs))

    def _request_user_artists(self, user: str) -> dict[ArtistRef, int]:
        limit = self._settings.crawl_user_artists
        rows = self._iter_user_rows("user.getTopArtists", "topartists", user, limit)
        return {ArtistRef(row.name): row.playcount for row in rows}

    def _request_friends(self, user: str) -> list[str]:
        limit = self._settings.crawl_friends
        return [row.name for row in self._iter_user_rows("user.getFriends", "friends", user, limit)]

    def _iter_user_rows(self, method: str, key: str, user: str, limit: int) -> Iterator[_LastfmRow]:
        """Yield up to `limit` distinct rows of a user's list.

        The page size is not always honoured, so only a last or a repeated page ends the list.
        """
        seen_names: set[str] = set()
        for page_number in count(1):
            page = self._request_list(method, key, user=user, limit=_PAGE_SIZE, page=page_number)
            new_rows = {row.name: row for row in page.rows if row.name not in seen_names}
            rows = list(new_rows.values())[: limit - len(seen_names)]
            self._consume_quota(ROW_BYTES * len(rows))
            yield from rows
            seen_names.update(new_rows)
            page_count = page.attributes.total_pages
            is_last = page_count is not None and page_number >= page_count
            if not new_rows or len(seen_names) >= limit or is_last:
                return

    def _request_list(self, method: str, key: str, **parameters: Any) -> _LastfmList:
        """Call a method that returns a list. A missing or private resource gives an empty one."""
        body_type: Any = _LastfmList | str
        body = self._call_method(method, body_type, key, **parameters)
        return body if isinstance(body, _LastfmList) else _LastfmList()

    def _call_method(
        self, method: str, body_type: type[Value], key: str, **parameters: Any
    ) -> Value | None:
        """Return the response's member `key`, or None if the resource is missing or private."""

        def parse_response(response: HttpResponse) -> Value | None:
            error_body = response.decode_json(_LastfmErrorBody)  # errors come with any status
            if (code := error_body.error) is not None:
                if code in _NOT_FOUND_CODES and response.status < 500 and response.status != 429:
                    return None
                raise self._build_error(code, f"error {code} ({error_body.message})")
            body, user = response.parse_json(body_type, key), parameters.get("user", "").lower()
            if (
                user
                and isinstance(body, _LastfmList)
                and body.attributes.user.lower() not in ("", user)
            ):
                raise TransientError("the response describes another user")
            return body

        self._consume_quota(0)
        # A POST form keeps the key out of URLs, and therefore out of proxy and library logs.
        form = {"method": method, "api_key": self._settings.lastfm_key.strip(), "format": "json"}
        return self._client.fetch(self._settings.lastfm_url, parse_response, data=form | parameters)

    def _build_error(self, code: int, message: str) -> FetchError:
        """Return the `FetchError` subclass that corresponds to a Last.fm error code."""
        if code == _RATE_LIMIT_CODE:
            delay = _RATE_LIMIT_BACKOFF_FACTOR * self._client.settings.http_backoff
            return TransientError(message, retry_after=delay)
        if code in _REFUSED_CODES:
            return RefusedError(f"{message}; check the lastfm_key setting")
        is_transient = code in _TRANSIENT_CODES | _NOT_FOUND_CODES
        return TransientError(message) if is_transient else FetchError(message)

    def _count_against_quota(self, value: Value) -> Value:
        """Charge `value` to the quota twice, for its checkpoint and its record, and return it."""
        self._consume_quota(2 * len(encode(value)) + ROW_BYTES)
        return value

    def _consume_quota(self, byte_count: int) -> None:
        """Subtract `byte_count` from the quota, and raise `StorageFullError` if none remains."""
        self._remaining_bytes -= byte_count
        if self._remaining_bytes <= 0:
            max_mb = self._settings.lastfm_max_mb
            raise StorageFullError(
                f"Last.fm: skipped; stored data is at lastfm_max_mb ({max_mb:g})"
            )


def _escape_plus_signs(name: str) -> str:
    """Percent-encode `+` once more, because Last.fm URL-decodes artist names twice."""
    return name.replace("+", "%2B")


def _is_same_name(returned_name: str, requested_name: str) -> bool:
    return make_name_key(returned_name) == make_name_key(requested_name)
