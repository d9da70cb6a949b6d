"""The similar-artists endpoint of ListenBrainz Labs, which Jellyfin reads."""

from __future__ import annotations

from typing import Annotated

import flask
from msgspec import Struct
from pydantic import ConfigDict, Field

from tagaura.client import Tagaura
from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef
from tagaura.errors import InvalidError
from tagaura.index.artist_lookup import match_artists
from tagaura.mbid_lists.ranking import ListQuery, rank_mbids, require_mbids
from tagaura.schemas.requests import Limit, RequestModel

from ..routing import RouteTable

routes = RouteTable()

_MAX_SEEDS = 25
_MBID_PATTERN = MBID_PATTERN.pattern.replace("a-f", "a-fA-F")
#: Labs returns integer scores.
_SCORE_SCALE = 100_000

Mbids = Annotated[str, Field(pattern=f"^{_MBID_PATTERN}( *, *{_MBID_PATTERN})*$", max_length=1_000)]


class LabsRequest(RequestModel):
    model_config = ConfigDict(extra="ignore")

    artist_mbids: Annotated[list[Mbids], Field(min_length=1, max_length=_MAX_SEEDS)] = Field(
        description="MBIDs, repeated or joined by commas. Each gets its own results."
    )
    algorithm: str = Field("", description="Accepted, and ignored.")
    limit: Limit = 100


class LabsArtist(Struct):
    artist_mbid: str
    name: str
    score: int
    reference_mbid: str
    comment: str = ""
    type: str | None = None
    gender: str | None = None


@routes.get("/similar-artists/json", cacheable=True)
def get_labs(tagaura: Tagaura, request: LabsRequest) -> list[LabsArtist]:
    """Similar artists as ListenBrainz Labs gives them, for Jellyfin.

    An unknown MBID has none. While no artist has an MBID, the answer is 503.
    """
    snapshot, mbids = tagaura.get_snapshot(), _parse_mbids(request.artist_mbids)
    rows = match_artists(snapshot.index, [ArtistRef(mbid) for mbid in mbids])
    matched_mbids = [mbid for mbid, row in zip(mbids, rows, strict=True) if row is not None]
    if crawl_queue := flask.current_app.extensions.get("unknown_mbids"):
        crawl_queue.add(mbid for mbid in mbids if mbid not in matched_mbids)
    require_mbids(snapshot)
    return [
        LabsArtist(result.mbid, result.name, max(1, round(result.score * _SCORE_SCALE)), mbid)
        for mbid in matched_mbids
        for result in rank_mbids(tagaura, ListQuery(artist=[mbid], limit=request.limit))
    ]


def _parse_mbids(values: list[str]) -> list[str]:
    """Split comma-separated `values` into distinct lower-case MBIDs, at most `_MAX_SEEDS`."""
    mbids = list(dict.fromkeys(mbid.strip().lower() for text in values for mbid in text.split(",")))
    if len(mbids) > _MAX_SEEDS:
        detail = f"Bad `artist_mbids`: give up to {_MAX_SEEDS} MusicBrainz ids."
        raise InvalidError(detail, field="artist_mbids")
    return mbids
