"""Ranking the artists that a music server has, and selecting their tracks."""

from __future__ import annotations

import random
from datetime import date

import numpy as np

from tagaura.client_protocol import LocalClient
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.index.artist_lookup import match_artists
from tagaura.music_library.owned_artists import group_server_artists
from tagaura.music_servers.protocol import MusicServer, ServerArtist, ServerTrack
from tagaura.schemas.playlists import PlaylistRequest, PlaylistTrack
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.requests import SteerRequest, parse_request
from tagaura.schemas.responses import Ranking

from .mixing import interleave_tracks, sort_by_preference

#: A server can list one artist under several spellings, each of which costs requests.
_MAX_SPELLINGS = 3


def select_tracks(
    client: LocalClient, server: MusicServer, request: PlaylistRequest, *, is_personal: bool
) -> list[tuple[PlaylistTrack, ServerTrack]]:
    """Return the playlist's tracks in order, each as its response record and the server's record.

    The selection depends only on the ranking, the name, the server's data and the date. The
    account's stars and play counts are used only if `is_personal`.
    """
    server_artists = _match_server_artists(client, server.fetch_artists(), request.within)
    ranking = _rank_artists(client, request, list(server_artists))
    rng = random.Random(f"{request.name} {date.today()}")
    tracks_by_artist = [
        sort_by_preference(
            [
                track
                for artist in server_artists[result.id][:_MAX_SPELLINGS]
                for track in server.fetch_artist_tracks(artist, is_personal=is_personal)
            ],
            rng,
        )
        for result in ranking.results
    ]
    if not (pairs := interleave_tracks(tracks_by_artist, request.tracks)):
        raise InvalidError(
            "No artist on the music server is in this ranking, so no playlist was changed. The "
            f"catalogue has {len(server_artists):,} of the server's artists; `tagaura crawl "
            "--library` adds the others."
        )
    artists = [(result.name, result.id) for result in ranking.results]
    return [
        (PlaylistTrack(track.id, track.title, track.album, *artists[index], track.duration), track)
        for index, track in pairs
    ]


def _match_server_artists(
    client: LocalClient, artists: list[ServerArtist], within: list[str] | None
) -> dict[str, list[ServerArtist]]:
    """Group the server's artists by catalogue id, omitting those that `within` does not name."""
    index = client.get_snapshot().index
    artists_by_row = group_server_artists(index, artists)
    rows = list(artists_by_row)
    if within is not None:
        allowed_rows = set(match_artists(index, [ArtistRef(text) for text in within]))
        rows = [row for row in rows if row in allowed_rows]
    summaries = index.get_artist_summaries(np.array(rows, np.int64))
    return {summary.id: artists_by_row[row] for row, summary in zip(rows, summaries, strict=True)}


def _rank_artists(
    client: LocalClient, request: PlaylistRequest, owned_ids: list[str]
) -> Ranking | Recommendations:
    """Run the request's ranking over the artists `owned_ids`."""
    options = request.model_dump(exclude_unset=True, include=set(RecommendRequest.model_fields))
    options |= {"within": owned_ids, "limit": min(request.limit, request.tracks), "reasons": 0}
    default_ranking = "steer" if request.artists or request.tags else "recommend"
    if (request.ranking or default_ranking) == "steer":
        return client.rank_artists(parse_request(SteerRequest, options))
    options |= {"include_known": request.include_known, "profile_limit": 0, "context_limit": 0}
    return client.recommend_artists(
        parse_request(RecommendRequest, options), include_history=request.include_history
    )
