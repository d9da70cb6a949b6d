"""The operations and records that Subsonic servers and Jellyfin have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tagaura.domain.artist_names import ArtistRef

if TYPE_CHECKING:  # importing `requests` would slow down every command's start
    from tagaura.http_responses import HttpResponse


class ServerAccount(NamedTuple):
    """A listener's own account. `secret` is a Subsonic password or a Jellyfin access token."""

    user: str
    secret: str


class ServerArtist(NamedTuple):
    """An album artist. `image_id` is empty if the server has no image of the artist."""

    id: str
    ref: ArtistRef
    image_id: str = ""


class ServerTrack(NamedTuple):
    """A track, with the account's play count and star. `path` is empty if it is not reported."""

    id: str
    title: str
    album: str
    artist_id: str
    artist_name: str
    duration: int
    path: str
    play_count: int
    is_starred: bool

    def remove_personal_data(self) -> ServerTrack:
        return self._replace(play_count=0, is_starred=False)


class RemotePlaylist(NamedTuple):
    """A playlist that Tagaura created.

    Servers reuse ids, so `fingerprint` distinguishes it from a later playlist with the same `id`.
    """

    id: str
    fingerprint: str


class MusicServer(Protocol):
    """One account's session. Every failure raises an error that names the server."""

    def fetch_artists(self) -> list[ServerArtist]:
        """Return all album artists."""

    def fetch_artist_tracks(self, artist: ServerArtist, *, is_personal: bool) -> list[ServerTrack]:
        """Return a bounded sample of the artist's tracks.

        If `is_personal`, it favours starred and played ones. Otherwise neither the sample nor its
        records depend on the account's stars and play counts.
        """

    def iter_listened_tracks(self) -> Iterator[ServerTrack]:
        """Yield each track that the account has played or starred, once."""

    def fetch_starred_artists(self) -> list[ServerArtist]:
        """Return the starred artists and the artists of starred albums. MBIDs may be missing."""

    def fetch_image(self, image_id: str, width: int) -> HttpResponse:
        """Return the response for an image, scaled to `width` pixels, whatever its status."""

    def create_playlist(self, name: str, track_ids: Sequence[str]) -> RemotePlaylist:
        """Create a private playlist. It may exist even if this raises an error."""

    def adopt_playlist(self, playlist_id: str) -> RemotePlaylist:
        """Complete the creation of a playlist, and return it with its fingerprint."""

    def replace_tracks(self, playlist_id: str, track_ids: Sequence[str]) -> None:
        """Replace the tracks of an existing playlist."""

    def find_playlist_ids(self, name: str) -> list[str]:
        """Return the ids of the playlists called `name` that the account can read."""

    def fetch_playlist_track_ids(self, playlist_id: str) -> list[str]:
        """Return the ids of a playlist's tracks."""

    def has_playlist(self, playlist: RemotePlaylist) -> bool:
        """Return whether the server has a playlist with this id and fingerprint."""

    def delete_playlist(self, playlist: RemotePlaylist) -> None:
        """Delete `playlist` if `has_playlist` is true for it."""
