"""The weekly lists, playlists, connections, photos and Lidarr of a remote server.

The methods behave as those of the local classes that have the same names without `Remote`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack
from urllib.parse import urlsplit

from msgspec.structs import replace

from tagaura.schemas import keywords, media, playlists
from tagaura.schemas.connections import Connections
from tagaura.schemas.discoveries import Discoveries, DiscoveryFeed
from tagaura.schemas.requests import parse_request

from .connection import ServerConnection


class _RemoteApi:
    def __init__(self, connection: ServerConnection) -> None:
        self._send = connection.send_request


class RemoteDiscoveryApi(_RemoteApi):
    """`tagaura.open(url).discoveries`."""

    def show(self, listener: str) -> Discoveries:
        return self._send("GET", "listener/discoveries", {"listener": listener}, Discoveries)

    def set_feedback(self, listener: str, artist: str, feedback: str | None) -> Discoveries:
        body = {"listener": listener, "artist": artist, "feedback": feedback}
        return self._send("POST", "listener/discoveries/feedback", body, Discoveries)

    def show_feed(self, listener: str) -> DiscoveryFeed:
        return self._send("GET", "listener/feed", {"listener": listener}, DiscoveryFeed)

    def create_feed(self, listener: str, root_url: str) -> DiscoveryFeed:
        feed = self._send("POST", "listener/feed", {"listener": listener}, DiscoveryFeed)
        return replace(feed, url=f"{root_url.rstrip('/')}/feed?{urlsplit(feed.url or '').query}")

    def revoke_feed(self, listener: str) -> DiscoveryFeed:
        return self._send("DELETE", "listener/feed", {"listener": listener}, DiscoveryFeed)


class RemotePlaylistApi(_RemoteApi):
    """`tagaura.open(url).playlists`."""

    def save(self, name: str, **options: Unpack[keywords.PlaylistKeywords]) -> playlists.Playlist:
        request = parse_request(playlists.PlaylistRequest, {"name": name, **options})
        return self._send("POST", "playlists", request, playlists.Playlist)

    def export(
        self, name: str, **options: Unpack[keywords.PlaylistKeywords]
    ) -> playlists.M3uPlaylist:
        request = parse_request(playlists.PlaylistRequest, {"name": name, **options})
        return self._send("POST", "playlists/m3u", request, playlists.M3uPlaylist)

    def list_playlists(self, listener: str | None = None) -> playlists.SavedPlaylists:
        return self._send("GET", "playlists", {"listener": listener}, playlists.SavedPlaylists)

    def refresh(
        self, name: str, **options: Unpack[keywords.SavedPlaylistKeywords]
    ) -> playlists.Playlist:
        request = parse_request(playlists.SavedPlaylistRequest, {"name": name, **options})
        return self._send("POST", "playlists/refresh", request, playlists.Playlist)

    def delete(
        self, name: str, *, keep: bool = False, **options: Unpack[keywords.SavedPlaylistKeywords]
    ) -> playlists.SavedPlaylists:
        values = {"name": name, "keep": keep, **options}
        request = parse_request(playlists.DeletePlaylistRequest, values)
        return self._send("DELETE", "playlists", request, playlists.SavedPlaylists)


class RemoteConnectionApi(_RemoteApi):
    """`tagaura.open(url).connections`. Unlike the local method, `sync` does not wait."""

    def list_connections(self, listener: str) -> Connections:
        return self._send("GET", "listener/connections", {"listener": listener}, Connections)

    def add(
        self, listener: str, service: str, *, user: str | None = None, secret: str = ""
    ) -> Connections:
        body = {"listener": listener, "service": service, "user": user, "secret": secret}
        return self._send("POST", "listener/connections", body, Connections)

    def remove(self, listener: str, service: str) -> Connections:
        query = {"listener": listener, "service": service}
        return self._send("DELETE", "listener/connections", query, Connections)

    def sync(self, listener: str, service: str) -> Connections:
        body = {"listener": listener, "service": service}
        return self._send("POST", "listener/connections/sync", body, Connections)


class RemotePhotoApi(_RemoteApi):
    """`tagaura.open(url).photos`."""

    def get(self, artist: str) -> media.ArtistPhoto:
        return self._send("GET", "artist/photo", {"artist": artist}, media.ArtistPhoto)


class RemoteLidarrApi(_RemoteApi):
    """`tagaura.open(url).lidarr`."""

    def get_statuses(self, artists: Sequence[str]) -> media.LidarrStatuses:
        return self._send("GET", "lidarr/artists", {"artist": artists}, media.LidarrStatuses)

    def add(self, artist: str) -> media.LidarrStatus:
        return self._send("POST", "lidarr/artists", {"artist": artist}, media.LidarrStatus)

    def fetch_options(self) -> media.LidarrOptions:
        return self._send("GET", "lidarr/options", {}, media.LidarrOptions)
