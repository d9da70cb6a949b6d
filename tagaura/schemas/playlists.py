"""The requests and responses about playlists."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import Field, StringConstraints

from tagaura.schemas.recommendations import RecommendRequest
from tagaura.schemas.requests import Name, RequestModel

MAX_PLAYLIST_ARTISTS = 100
MAX_PLAYLIST_TRACKS = 500

ServerName = Literal["subsonic", "jellyfin"]
PlaylistName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f]+$"),
    Field(description="The playlist's name.", min_length=1),
]


class PlaylistRequest(RecommendRequest):
    """A playlist's name, and any `steer` or `recommend` options that rank its artists."""

    name: PlaylistName
    ranking: Literal["steer", "recommend"] | None = Field(
        None, description="By default `steer` if there are `artists` or `tags`, else `recommend`."
    )
    limit: Annotated[int, Field(ge=1, le=MAX_PLAYLIST_ARTISTS)] = Field(
        20, description="The maximum number of artists."
    )
    tracks: Annotated[int, Field(ge=1, le=MAX_PLAYLIST_TRACKS)] = Field(
        50, description="The maximum number of tracks."
    )
    include_known: bool = Field(True, description="Also rank artists that the listener knows.")
    include_history: bool = Field(
        True, description="Whether `recommend` starts from the history of `listener`, the owner."
    )
    server: ServerName | None = Field(
        None, description="By default, the listener's connected server, else a configured one."
    )
    refresh_hours: Annotated[float, Field(ge=1, le=24 * 366)] | None = Field(
        None, description="Rebuild the playlist at this interval while the server runs."
    )


class PlaylistListRequest(RequestModel):
    listener: Name | None = Field(None, description="The owner; without one, the operator.")


class SavedPlaylistRequest(PlaylistListRequest):
    name: PlaylistName
    server: ServerName | None = Field(None, description="Needed if both servers have this name.")


class DeletePlaylistRequest(SavedPlaylistRequest):
    keep: bool = Field(False, description="Leave the playlist on the music server, unmanaged.")


class PlaylistTrack(Struct, frozen=True):
    """`id` is the music server's id, `artist_id` is Tagaura's, and `duration` is in seconds."""

    id: str
    title: str
    album: str
    artist: str
    artist_id: str
    duration: int


class Playlist(Struct, frozen=True):
    name: str
    server: str
    tracks: list[PlaylistTrack]


class M3uPlaylist(Playlist, frozen=True):
    """`m3u` is the text of an extended M3U file."""

    m3u: str


class SavedPlaylist(Struct, frozen=True):
    """`saved` and `next_run` are Unix times. `error` is why the last scheduled refresh failed."""

    name: str
    listener: str | None
    server: str
    request: dict[str, Any]
    track_count: int
    saved: float
    next_run: float | None
    error: str | None


class SavedPlaylists(Struct, frozen=True):
    """`servers` lists the configured music servers that can store a playlist."""

    playlists: list[SavedPlaylist]
    servers: list[str]
