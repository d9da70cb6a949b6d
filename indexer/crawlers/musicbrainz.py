"""MusicBrainz: artist lookup by MBID, and search by name or by tag."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msgspec import Struct

from tagaura.domain.artist_names import ArtistRef, make_name_key, split_words
from tagaura.errors import InvalidError
from tagaura.http_responses import HttpResponse, InvalidBodyError

from .checkpoints import CheckpointStore
from .disambiguation import HomonymCandidate, select_top_tags
from .musicbrainz_json import PLACEHOLDER_MBIDS, MusicBrainzArtist, to_artist_record
from .pagination import ArtistListPage
from .request_batcher import RequestBatcher

_INCLUDES = "tags+genres+url-rels+artist-rels+aliases"
_LUCENE_SPECIAL_CHARACTERS = re.compile(r'[+\-&|!(){}\[\]^"~*?:\\/]')
_TRAILING_ARTICLE = re.compile(r"(?<=.),\s*the$", re.IGNORECASE)
_PAGE_SIZE = 100
_NAMES_PER_SEARCH = 8
_MAX_NAME_LENGTH = 150


class _SearchResponse(Struct):
    count: int  # of all hits, on every page
    artists: list[MusicBrainzArtist]


class MusicBrainzClient:
    def __init__(self, batcher: RequestBatcher, checkpoints: CheckpointStore, url: str) -> None:
        self._client, self._url = batcher.client, f"{url.rstrip('/')}/artist"
        #: Returns the artist with an MBID, or None. A merged MBID returns the merge target.
        self.fetch_artist = batcher.register_single(self._request_artist)
        #: Takes `(tag, zero-based page index)`, and returns that page of the tag's artists.
        self.fetch_tag_page = checkpoints.cache_results(
            "musicbrainz.tag.list", batcher.register_single(self._request_tag_page), ArtistListPage
        )
        #: Returns the artists whose name or alias equals a name, after folding.
        self.search_by_name = checkpoints.cache_results(
            "musicbrainz.named", self._search_by_name, list[HomonymCandidate]
        )
        self._search_single = batcher.register_batch(self._request_candidates, batch_size=1)
        self._search_batched = batcher.register_batch(
            self._request_candidates, batch_size=_NAMES_PER_SEARCH
        )

    def _request_artist(self, mbid: str) -> MusicBrainzArtist | None:
        def parse_response(response: HttpResponse) -> MusicBrainzArtist | None:
            artist = response.parse_optional_json(MusicBrainzArtist)
            try:
                return artist if artist and to_artist_record(artist) else None
            except InvalidError as error:
                raise InvalidBodyError(str(error)) from None

        parameters = {"inc": _INCLUDES, "fmt": "json"}
        return self._client.fetch(f"{self._url}/{mbid}", parse_response, params=parameters)

    async def _search_by_name(self, name: str) -> list[HomonymCandidate]:
        """Search in a batch with other names, or alone if the batch's hits exceed one page."""
        if len(name) > _MAX_NAME_LENGTH:
            return []
        # A one-word name has so many hits that it would fill the page by itself.
        is_selective = len([word for word in split_words(name) if word != "the"]) > 1
        candidates = await self._search_batched(name) if is_selective else None
        return (await self._search_single(name) or []) if candidates is None else candidates

    def _request_candidates(self, names: list[str]) -> dict[str, list[HomonymCandidate]]:
        """Return candidates by name, or `{}` if several names have more hits than one page."""
        phrases = (_quote_phrase(_TRAILING_ARTICLE.sub("", name)) for name in names)
        query = " OR ".join(f"artist:{phrase} OR alias:{phrase}" for phrase in phrases)
        result = self._request_search_page(query, 0)
        if result is None or (len(names) > 1 and result.count > len(result.artists)):
            return {}
        return {name: _filter_candidates(name, result.artists) for name in names}

    def _request_tag_page(self, page_key: tuple[str, int]) -> ArtistListPage:
        """Return one page of a tag search, sorted by the artists' votes for the tag."""
        tag, offset = page_key[0], page_key[1] * _PAGE_SIZE
        if (result := self._request_search_page(f"tag:{_quote_phrase(tag)}", offset)) is None:
            warning = (
                f"MusicBrainz returns only the first {offset:,} hits for the tag {tag!r}; "
                "set lastfm_key for a longer list."
            )
            return ArtistListPage([], is_last=True, warning=warning)
        votes = {
            ArtistRef(artist.name, artist.id): vote_count
            for artist in result.artists
            for name, vote_count in artist.get_tag_counts().items()
            if artist.name and artist.id and _normalise_tag(tag) in _normalise_tag(name)
        }
        is_last = not result.artists or offset + _PAGE_SIZE >= result.count
        return ArtistListPage(sorted(votes, key=lambda ref: -votes[ref]), is_last)

    def _request_search_page(self, query: str, offset: int) -> _SearchResponse | None:
        """Return one page of hits, or None if it lies beyond the server's maximum search depth.

        The depth is a deployment setting (500 on the public server, unlimited on a mirror), and
        exceeding it gives status 400 however many hits there are.
        """

        def parse_response(response: HttpResponse) -> _SearchResponse | None:
            is_too_deep = offset > 0 and response.status == 400
            return None if is_too_deep else response.parse_json(_SearchResponse)

        parameters = {"query": query, "limit": _PAGE_SIZE, "offset": offset, "fmt": "json"}
        return self._client.fetch(self._url, parse_response, params=parameters)


def _quote_phrase(text: str) -> str:
    """Return `text` as a Lucene phrase, with its special characters escaped."""
    return '"' + _LUCENE_SPECIAL_CHARACTERS.sub(r"\\\g<0>", text) + '"'


def _normalise_tag(tag: str) -> str:
    """Return the tag's words, padded with spaces so that a substring test matches whole words."""
    return f" {' '.join(split_words(tag))} "


def _filter_candidates(name: str, hits: Iterable[MusicBrainzArtist]) -> list[HomonymCandidate]:
    """Keep the hits whose name or alias matches. The top hit scores 100 even when it is wrong."""
    name_key = make_name_key(name)
    return [
        HomonymCandidate(
            hit.id, hit.name, hit.disambiguation or "", select_top_tags(hit.get_tag_counts(), 20)
        )
        for hit in hits
        if hit.id and hit.name and hit.id not in PLACEHOLDER_MBIDS
        if name_key
        in map(make_name_key, (hit.name, *(alias.name or "" for alias in hit.aliases or ())))
    ]
