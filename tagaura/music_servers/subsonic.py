"""`MusicServer` for Subsonic and OpenSubsonic servers, such as Navidrome, gonic and Supysonic."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PureWindowsPath

from tagaura.http_responses import FetchError, HttpResponse

from .protocol import RemotePlaylist, ServerArtist, ServerTrack
from .response_parsing import to_artist_ref
from .subsonic_api import SubsonicApi
from .subsonic_responses import (
    SubsonicArtist,
    SubsonicPlaylist,
    SubsonicResponse,
    SubsonicSong,
    to_list,
)

#: Each album costs one request, so only this many of an artist's are read.
_MAX_ALBUMS_PER_ARTIST = 3
_PAGE_SIZE = 500
_MAX_PAGES = 4_000


class SubsonicServer:
    def __init__(self, api: SubsonicApi) -> None:
        self._api, self._call = api, api.call_operation

    def fetch_artists(self) -> list[ServerArtist]:
        return [
            _convert_artist(artist)
            for index in to_list(self._call("getArtists").artists.index)
            for artist in to_list(index.artist)
        ]

    def fetch_artist_tracks(self, artist: ServerArtist, *, is_personal: bool) -> list[ServerTrack]:
        """Return a few albums' tracks. `is_personal` adds starred tracks, and ranks the albums."""
        albums = to_list(self._call("getArtist", id=artist.id).artist.album)
        # An artist's albums can include compilations on which they have one track.
        albums.sort(
            key=lambda album: (
                str(album.artist_id) != artist.id,
                (not album.starred, -album.play_count) if is_personal else (),
            )
        )
        starred_tracks = self._starred_tracks if is_personal else []
        tracks = [track for track in starred_tracks if track.artist_id == artist.id]
        for album in albums[:_MAX_ALBUMS_PER_ARTIST]:
            response = self._call("getAlbum", id=album.id)
            album_tracks = _convert_songs(response, response.album.song)
            credited_tracks = [track for track in album_tracks if track.artist_id == artist.id]
            # A classical album, for example, credits its tracks to the composer.
            is_own_album = str(album.artist_id) == artist.id
            tracks += credited_tracks or (album_tracks if is_own_album else [])
        return tracks if is_personal else [track.remove_personal_data() for track in tracks]

    def iter_listened_tracks(self) -> Iterator[ServerTrack]:
        """Page through `search3` with an empty query, for which OpenSubsonic lists every song."""
        seen_ids: set[str] = set()
        offset, query = 0, {"query": "", "artistCount": 0, "albumCount": 0, "songCount": _PAGE_SIZE}
        for _ in range(_MAX_PAGES):
            response = self._call("search3", **query, songOffset=offset)
            page = _convert_songs(response, response.search_result3.song)
            if not (tracks := [track for track in page if track.id not in seen_ids]):
                return
            seen_ids.update(track.id for track in tracks)
            offset += len(page)
            yield from (track for track in tracks if track.play_count or track.is_starred)
        raise FetchError(f"Subsonic: the song list has more than {_MAX_PAGES:,} pages")

    def fetch_starred_artists(self) -> list[ServerArtist]:
        starred = self._starred_response.starred2
        album_artists = [
            SubsonicArtist(album.artist_id, album.artist) for album in to_list(starred.album)
        ]
        return [_convert_artist(artist) for artist in [*to_list(starred.artist), *album_artists]]

    def fetch_image(self, image_id: str, width: int) -> HttpResponse:
        return self._api.fetch_file("getCoverArt", id=image_id, size=width)

    def create_playlist(self, name: str, track_ids: Sequence[str]) -> RemotePlaylist:
        earlier_ids = self.find_playlist_ids(name)
        created = self._call("createPlaylist", name=name, songId=list(track_ids)).playlist
        return self.adopt_playlist(
            str(created.id) if created else self._find_created_id(name, earlier_ids)
        )

    def adopt_playlist(self, playlist_id: str) -> RemotePlaylist:
        """Make the playlist private, and write a random fingerprint into its comment."""
        playlist = RemotePlaylist(playlist_id, secrets.token_hex(4))
        comment = f"Made by Tagaura ({playlist.fingerprint})"
        self._call("updatePlaylist", playlistId=playlist_id, comment=comment, public="false")
        return playlist

    def replace_tracks(self, playlist_id: str, track_ids: Sequence[str]) -> None:
        self._call("createPlaylist", playlistId=playlist_id, songId=list(track_ids))

    def find_playlist_ids(self, name: str) -> list[str]:
        return [str(entry.id) for entry in self._fetch_playlists() if str(entry.name) == name]

    def fetch_playlist_track_ids(self, playlist_id: str) -> list[str]:
        playlist = self._call("getPlaylist", id=playlist_id).playlist
        return [str(song.id) for song in to_list(playlist.entry if playlist else None)]

    def has_playlist(self, playlist: RemotePlaylist) -> bool:
        return _contains_playlist(self._fetch_playlists(), playlist)

    def delete_playlist(self, playlist: RemotePlaylist) -> None:
        if self.has_playlist(playlist):
            self._call("deletePlaylist", id=playlist.id)

    @cached_property
    def _starred_response(self) -> SubsonicResponse:
        return self._call("getStarred2")

    @cached_property
    def _starred_tracks(self) -> list[ServerTrack]:
        return _convert_songs(self._starred_response, self._starred_response.starred2.song)

    def _fetch_playlists(self) -> list[SubsonicPlaylist]:
        return to_list(self._call("getPlaylists").playlists.playlist)

    def _find_created_id(self, name: str, earlier_ids: list[str]) -> str:
        """Identify a new playlist on a server, such as Supysonic, that does not return it."""
        candidates = [entry for entry in self.find_playlist_ids(name) if entry not in earlier_ids]
        if len(candidates) != 1:
            raise FetchError(f"Subsonic: it lists {len(candidates)} new playlists named {name!r}")
        return candidates[0]


def _contains_playlist(playlists: list[SubsonicPlaylist], expected: RemotePlaylist) -> bool:
    return any(
        str(playlist.id) == expected.id and expected.fingerprint in str(playlist.comment)
        for playlist in playlists
    )


def _convert_artist(artist: SubsonicArtist) -> ServerArtist:
    ref = to_artist_ref(artist.name, artist.music_brainz_id)
    return ServerArtist(str(artist.id), ref, str(artist.cover_art))


def _convert_songs(
    response: SubsonicResponse, songs: list[SubsonicSong] | SubsonicSong | None
) -> list[ServerTrack]:
    return [
        ServerTrack(
            str(song.id),
            str(song.title),
            str(song.album),
            str(song.artist_id),
            str(song.artist),
            song.duration,
            song.path if _is_real_path(response, song.path) else "",
            song.play_count,
            bool(song.starred),
        )
        for song in to_list(songs)
    ]


def _is_real_path(response: SubsonicResponse, path: str) -> bool:
    """Navidrome derives a relative path from the tags unless "Report Real Path" is enabled."""
    return response.type != "navidrome" or path[:1] == "/" or PureWindowsPath(path).is_absolute()
