"""The Last.fm methods. In their JSON payloads, `@attr` holds XML attributes and `#text` text."""

from __future__ import annotations

import html
import math
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote_plus

import numpy as np
from pydantic import ConfigDict, Field

from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.external_links import build_lastfm_url
from tagaura.engine import lookups, ranking
from tagaura.engine.search import search_artists
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError, NotFoundError
from tagaura.index.artist_lookup import match_artists
from tagaura.schemas.requests import (
    ArtistRequest,
    Limit,
    Name,
    RequestModel,
    SearchRequest,
    SimilarRequest,
    TagRequest,
)
from tagaura.schemas.responses import ArtistPage, CloudTag, Named, Result, TagPage
from tagaura.scoring.types import ArtistAttribute

LastfmPayload = dict[str, Any]

#: Clients select an image by index, so every size is listed, each with an empty URL.
_EMPTY_IMAGES = [
    {"#text": "", "size": s} for s in ("small", "medium", "large", "extralarge", "mega")
]
_INFO_LIST_LIMIT = 5
_MAX_SEARCH_RESULTS = 200


class LastfmRequest(RequestModel):
    """Other parameters, such as `api_key`, `autocorrect` and `lang`, are ignored."""

    model_config = ConfigDict(extra="ignore")

    artist: Name | None = Field(None, description="An artist's name, or the text to search for.")
    mbid: Name | None = Field(None, description="An artist's MBID, which outranks the name.")
    tag: Name | None = None
    limit: Limit | None = None
    page: Annotated[int, Field(ge=1, le=10_000)] = 1


def _get_similar_artists(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `artist.getSimilar`. `match` is a score divided by the highest score."""
    query = SimilarRequest(
        artist=_resolve_artist_id(snapshot, request), limit=request.limit or 100, reasons=0
    )
    response = ranking.rank_artists(snapshot, query)
    max_score = max((result.score for result in response.results), default=1)
    artists = [
        _format_artist(result) | {"match": f"{result.score / max_score:.6g}"}
        for result in response.results
    ]
    return {"similarartists": {"artist": artists, "@attr": {"artist": response.seeds[0].name}}}


def _get_top_tags(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `artist.getTopTags`. `count` is a tag's votes as a percentage of the top tag's."""
    page = _load_artist_page(snapshot, request)
    voted_tags = _sort_tags_by_votes(page)[:100]
    tags = [
        {"count": max(1, round(100 * tag.votes / voted_tags[0].votes)), **_format_tag(tag.tag)}
        for tag in voted_tags
    ]
    return {"toptags": {"tag": tags, "@attr": {"artist": page.name}}}


def _get_artist_info(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `artist.getInfo` with the biography, the top tags and the most similar artists."""
    page = _load_artist_page(snapshot, request)
    similar = ranking.rank_artists(
        snapshot, SimilarRequest(artist=page.id, limit=_INFO_LIST_LIMIT, reasons=0)
    )
    details = {
        "ontour": "0",
        "stats": {"listeners": str(page.listeners or 0), "playcount": "0"},
        "similar": {"artist": list(map(_format_artist, similar.results))},
        "tags": {
            "tag": [_format_tag(tag.tag) for tag in _sort_tags_by_votes(page)[:_INFO_LIST_LIMIT]]
        },
        "bio": _format_bio(page),
    }
    return {"artist": _format_artist(page) | details}


def _search_artists(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `artist.search` with one page of at most `_MAX_SEARCH_RESULTS` matches."""
    text, page_size = _require_parameter(request.artist, "artist"), request.limit or 30
    matches = search_artists(snapshot, SearchRequest(q=text, limit=_MAX_SEARCH_RESULTS)).results
    start = (request.page - 1) * page_size
    page_matches = matches[start : start + page_size]
    rows = np.array(
        match_artists(snapshot.index, [ArtistRef(match.id) for match in page_matches]), int
    )
    listener_counts = (
        np.nan_to_num(snapshot.index.get_attributes(rows)[ArtistAttribute.LISTENERS]).tolist()
        if page_matches
        else []
    )
    artists = [
        _format_artist(match) | {"listeners": f"{count:.0f}"}
        for match, count in zip(page_matches, listener_counts, strict=True)
    ]
    query = {"#text": "", "role": "request", "searchTerms": text, "startPage": str(request.page)}
    return {
        "results": {
            "opensearch:Query": query,
            "opensearch:totalResults": str(len(matches)),
            "opensearch:startIndex": str(start),
            "opensearch:itemsPerPage": str(page_size),
            "artistmatches": {"artist": artists},
            "@attr": {"for": text},
        }
    }


def _get_similar_tags(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `tag.getSimilar`."""
    page = _load_tag_page(snapshot, request, include_similar=True)
    tags = [_format_tag(tag.tag) | {"streamable": "0"} for tag in page.similar]
    return {"similartags": {"tag": tags, "@attr": {"tag": page.tag}}}


def _get_top_artists(snapshot: IndexSnapshot, request: LastfmRequest) -> LastfmPayload:
    """Answer `tag.getTopArtists` with one page of ranked artists."""
    page, page_size = _load_tag_page(snapshot, request, include_similar=False), request.limit or 50
    ranked = enumerate(page.top_artists, (request.page - 1) * page_size + 1)
    paging = {
        "tag": page.tag,
        "page": str(request.page),
        "perPage": str(page_size),
        "totalPages": str(math.ceil(page.artists / page_size)),
        "total": str(page.artists),
    }
    artists = [_format_artist(artist) | {"@attr": {"rank": str(rank)}} for rank, artist in ranked]
    return {"topartists": {"artist": artists, "@attr": paging}}


METHODS: dict[str, Callable[[IndexSnapshot, LastfmRequest], LastfmPayload]] = {
    "artist.getSimilar": _get_similar_artists,
    "artist.getTopTags": _get_top_tags,
    "artist.getInfo": _get_artist_info,
    "artist.search": _search_artists,
    "tag.getSimilar": _get_similar_tags,
    "tag.getTopArtists": _get_top_artists,
}


def _resolve_artist_id(snapshot: IndexSnapshot, request: LastfmRequest) -> str:
    """Resolve the request's MBID, or else its name among the artists that have no other MBID."""
    name = _require_parameter(request.artist or request.mbid, "artist")
    (row,) = match_artists(snapshot.index, [ArtistRef(name, request.mbid or "")])
    if row is None:
        raise NotFoundError("The artist you supplied could not be found")
    return snapshot.index.get_artist_summaries(np.array([row]))[0].id


def _load_artist_page(snapshot: IndexSnapshot, request: LastfmRequest) -> ArtistPage:
    return lookups.get_artist_page(
        snapshot, ArtistRequest(artist=_resolve_artist_id(snapshot, request))
    )


def _load_tag_page(
    snapshot: IndexSnapshot, request: LastfmRequest, *, include_similar: bool
) -> TagPage:
    """Return the requested page of a tag. An unknown tag has empty lists, as at Last.fm."""
    tag, page_size = _require_parameter(request.tag, "tag"), request.limit or 50
    if not snapshot.tags.find_tag(tag):
        return TagPage(tag=tag, artists=0, top_artists=[], similar=[])
    query = TagRequest(tag=tag, limit=page_size, offset=(request.page - 1) * page_size)
    return lookups.get_tag_page(snapshot, query, include_similar=include_similar)


def _require_parameter(value: str | None, name: str) -> str:
    if value is None:
        raise InvalidError(f"This method needs the parameter `{name}`.")
    return value


def _sort_tags_by_votes(page: ArtistPage) -> list[CloudTag]:
    return sorted((tag for tag in page.aura if tag.votes > 0), key=lambda tag: -tag.votes)


def _format_artist(artist: Named | Result | ArtistPage) -> LastfmPayload:
    return {
        "name": artist.name,
        "mbid": artist.mbid or "",
        "url": build_lastfm_url(artist.name),
        "image": _EMPTY_IMAGES,
        "streamable": "0",
    }


def _format_tag(tag: str) -> LastfmPayload:
    return {"name": tag, "url": f"https://www.last.fm/tag/{quote_plus(tag)}"}


def _format_bio(page: ArtistPage) -> LastfmPayload:
    """Return the biography, escaped because clients render it as HTML, with its attribution."""
    text, credit = html.escape(page.bio or "", quote=False), ""
    source = next(
        (attribution for attribution in page.attribution if "bio" in attribution.keys), None
    )
    if text and source and source.url:
        name = html.escape(", ".join(filter(None, [source.name, source.licence])))
        credit = f' <a href="{html.escape(source.url)}">{name}</a>'
    return {"published": "", "summary": text.partition("\n")[0] + credit, "content": text + credit}
