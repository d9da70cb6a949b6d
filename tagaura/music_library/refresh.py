"""Refreshing the stored libraries from the configured music servers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import partial

from msgspec import Struct

from tagaura.backends.node_role import require_catalogue
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError, TagauraError
from tagaura.music_library.repository import replace_lidarr_artists, store_library
from tagaura.music_library.server_settings import SERVER_NAMES, get_configured_servers
from tagaura.music_servers.lidarr import LidarrClient
from tagaura.music_servers.response_parsing import is_valid_artist
from tagaura.music_servers.sessions import open_music_server


def _fetch_album_artists(name: str, settings: Settings) -> list[ArtistRef]:
    with open_music_server(settings, name, interactive=False) as server:
        return [artist.ref for artist in server.fetch_artists()]


def _fetch_lidarr_artists(
    settings: Settings, catalogue: Catalogue | None = None
) -> list[ArtistRef]:
    """Return the artists that have a file. Store in any `catalogue` which ones are monitored."""
    with LidarrClient(settings) as client:
        artists = client.fetch_artists()
    if catalogue:
        replace_lidarr_artists(catalogue, {artist.ref.mbid: artist.monitored for artist in artists})
    return [artist.ref for artist in artists if artist.has_files]


#: Each function returns one server's owned artists.
FETCHER_BY_SERVER: dict[str, Callable[[Settings], list[ArtistRef]]] = {
    "subsonic": partial(_fetch_album_artists, "subsonic"),
    "jellyfin": partial(_fetch_album_artists, "jellyfin"),
    "lidarr": _fetch_lidarr_artists,
}


class LibraryRefreshResult(Struct, frozen=True):
    """The artist count by server. A server listed in `problems` keeps its previous list."""

    artists: dict[str, int]
    problems: list[str]

    def format_summary(self) -> str:
        counts = ", ".join(f"{count:,} artists from {name}" for name, count in self.artists.items())
        return f"Read {counts or 'no library'}."


def refresh_libraries(settings: Settings, name: str | None = None) -> LibraryRefreshResult:
    """Refresh the server `name`, or all servers. One server's failure does not stop the others."""
    if name not in (None, *SERVER_NAMES):
        raise InvalidError(f"A library is one of {', '.join(SERVER_NAMES)}.", field="name")
    if not (
        names := [server for server in get_configured_servers(settings) if name in (None, server)]
    ):
        setting_names = " or ".join(
            f"{server}_url" for server in ([name] if name else SERVER_NAMES)
        )
        raise InvalidError(f"There is no library to read: set {setting_names}.", field="name")
    require_catalogue(settings)
    result = LibraryRefreshResult({}, [])
    with closing(Catalogue(settings.data_directory)) as catalogue:
        fetchers = FETCHER_BY_SERVER | {
            "lidarr": partial(_fetch_lidarr_artists, catalogue=catalogue)
        }
        for server in names:
            try:
                refs = set(filter(is_valid_artist, fetchers[server](settings)))
            except TagauraError as error:
                result.problems.append(f"{str(error).rstrip('.')}.")
                continue
            if refs:
                store_library(catalogue, server, refs)
                result.artists[server] = len(refs)
            else:  # typical while a disk is unmounted, or at the start of a scan
                result.problems.append(
                    f"{server.title()} lists no music, so nothing was changed; "
                    f"`tagaura library forget {server}` deletes the stored list."
                )
    return result
