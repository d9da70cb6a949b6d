"""The members of Subsonic responses that Tagaura reads.

A server that converts XML to JSON omits an empty list, encodes a list of one as an object, and
encodes text such as the band name 311 as a number.
"""

from __future__ import annotations

from typing import TypeVar

from msgspec import Struct, field

from tagaura.http_responses import ResponseCount

Item = TypeVar("Item")
Text = str | int | float


class SubsonicSong(Struct, rename="camel"):
    id: Text
    title: Text = ""
    album: Text = ""
    artist: Text = ""
    artist_id: Text = ""
    duration: ResponseCount = 0
    path: str = ""
    play_count: ResponseCount = 0
    starred: str | None = None


class SubsonicAlbum(Struct, rename="camel"):
    id: Text = ""
    artist: Text = ""
    artist_id: Text = ""
    play_count: ResponseCount = 0
    starred: str | None = None
    song: list[SubsonicSong] | SubsonicSong | None = None


class SubsonicArtist(Struct, rename="camel"):
    id: Text = ""
    name: Text | None = None
    music_brainz_id: str | None = None
    cover_art: Text = ""
    album: list[SubsonicAlbum] | SubsonicAlbum | None = None


class SubsonicPlaylist(Struct):
    id: Text
    name: Text = ""
    comment: Text | None = None
    entry: list[SubsonicSong] | SubsonicSong | None = None


class SubsonicContainer(Struct):
    """Any object whose members are lists of items."""

    index: list[SubsonicContainer] | SubsonicContainer | None = None
    artist: list[SubsonicArtist] | SubsonicArtist | None = None
    album: list[SubsonicAlbum] | SubsonicAlbum | None = None
    song: list[SubsonicSong] | SubsonicSong | None = None
    playlist: list[SubsonicPlaylist] | SubsonicPlaylist | None = None


class SubsonicError(Struct):
    code: int = 0


class SubsonicResponse(Struct, rename="camel"):
    """Each operation sets one of the members after `error`."""

    status: str
    type: str = ""  # the server's product name, which OpenSubsonic adds
    error: SubsonicError = field(default_factory=SubsonicError)
    artists: SubsonicContainer = field(default_factory=SubsonicContainer)
    artist: SubsonicArtist = field(default_factory=SubsonicArtist)
    album: SubsonicAlbum = field(default_factory=SubsonicAlbum)
    starred2: SubsonicContainer = field(default_factory=SubsonicContainer)
    search_result3: SubsonicContainer = field(default_factory=SubsonicContainer)
    playlists: SubsonicContainer = field(default_factory=SubsonicContainer)
    playlist: SubsonicPlaylist | None = None


def to_list(value: list[Item] | Item | None) -> list[Item]:
    return value if isinstance(value, list) else [] if value is None else [value]
