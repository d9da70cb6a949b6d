"""`MusicServer` for Jellyfin."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from msgspec import Struct, field

from tagaura import __version__
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, HttpResponse, ResponseCount

from .protocol import RemotePlaylist, ServerAccount, ServerArtist, ServerTrack
from .response_parsing import EndpointNotFoundError, make_response_parser, to_artist_ref

_MAX_PAGES = 2_000
_PAGE_SIZE = 1_000
_MAX_TRACKS_PER_ARTIST = 60
#: Ids go in the query string, and Jellyfin's web server limits the request line to 8 KB.
_MAX_IDS_PER_REQUEST = 100
_TICKS_PER_SECOND = 10_000_000


class _UserData(Struct, rename="pascal"):
    play_count: ResponseCount = 0
    is_favorite: bool = False


class _Item(Struct, rename="pascal"):
    """A user, artist, album, track or playlist."""

    id: str
    name: str | None = None
    provider_ids: dict[str, str | None] | None = None
    image_tags: dict[str, str] = {}
    album: str | None = None
    artist_items: list[_Item] = []
    album_artists: list[_Item] = []
    run_time_ticks: int | None = None
    path: str | None = None
    date_created: str = ""
    user_data: _UserData = field(default_factory=_UserData)


def build_auth_headers(token: str) -> dict[str, str]:
    # The X-Emby-Token header and the `api_key` parameter are legacy forms that may be disabled.
    return {"Authorization": f'MediaBrowser Token="{token}"'}


def fetch_access_token(settings: Settings, user: str, password: str) -> str:
    """Sign in as `user`, and return the access token of the new session."""
    device = f'Client="Tagaura", Device="Tagaura", DeviceId="{secrets.token_hex(8)}"'
    headers = {"Authorization": f'MediaBrowser {device}, Version="{__version__}"'}
    credential_setting = "the user name and password"
    with HttpClient(
        "Jellyfin", settings, headers=headers, credential_setting=credential_setting
    ) as client:
        url = f"{settings.jellyfin_url.rstrip('/')}/Users/AuthenticateByName"
        body = {"Username": user, "Pw": password}
        return client.fetch(url, make_response_parser(str, "AccessToken"), json=body)


class JellyfinServer:
    """Acts as `account`, or with the API key on behalf of `jellyfin_user` if it is None."""

    def __init__(
        self, client: HttpClient, settings: Settings, account: ServerAccount | None
    ) -> None:
        self._client, self._account, self._user_name = client, account, settings.jellyfin_user
        self._base_url = settings.jellyfin_url.rstrip("/")

    def fetch_artists(self) -> list[ServerArtist]:
        return list(map(_convert_artist, self._fetch_artist_items(enableImageTypes="Primary")))

    def fetch_artist_tracks(self, artist: ServerArtist, *, is_personal: bool) -> list[ServerTrack]:
        items = self._fetch_items(
            "Items",
            **self._build_user_query("Audio"),
            artistIds=artist.id,
            sortBy="IsFavoriteOrLiked,PlayCount,SortName" if is_personal else "SortName",
            sortOrder="Descending,Descending,Ascending" if is_personal else "Ascending",
            fields="Path",
            limit=_MAX_TRACKS_PER_ARTIST,
        )
        tracks = list(map(_convert_track, items))
        return tracks if is_personal else [track.remove_personal_data() for track in tracks]

    def iter_listened_tracks(self) -> Iterator[ServerTrack]:
        query = self._build_user_query("Audio") | {"sortBy": "SortName"}
        items = {
            item.id: item
            for name in ("IsPlayed", "IsFavorite")
            for item in self._fetch_all_pages("Items", **query, filters=name)
        }
        return map(_convert_track, items.values())

    def fetch_starred_artists(self) -> list[ServerArtist]:
        query = self._build_user_query("MusicAlbum")
        albums = self._fetch_all_pages("Items", **query, filters="IsFavorite", sortBy="SortName")
        artists = self._fetch_artist_items(userId=self._user_id, isFavorite="true")
        artists += [artist for album in albums for artist in album.album_artists[:1]]
        return list(map(_convert_artist, artists))

    def fetch_image(self, image_id: str, width: int) -> HttpResponse:
        url = f"{self._base_url}/Items/{quote(image_id, safe='')}/Images/Primary"
        return self._client.fetch(url, lambda response: response, params={"maxWidth": width})

    def create_playlist(self, name: str, track_ids: Sequence[str]) -> RemotePlaylist:
        body = {
            "Name": name,
            "Ids": list(track_ids),
            "UserId": self._user_id,
            "MediaType": "Audio",
            "IsPublic": False,  # the default is true
        }
        url = f"{self._base_url}/Playlists"
        playlist_id = self._client.fetch(url, make_response_parser(str, "Id"), json=body)
        return self.adopt_playlist(playlist_id)

    def adopt_playlist(self, playlist_id: str) -> RemotePlaylist:
        """A playlist's id is a hash of its name, so its fingerprint is its creation time."""
        return RemotePlaylist(playlist_id, self._fetch_creation_time(playlist_id) or "")

    def replace_tracks(self, playlist_id: str, track_ids: Sequence[str]) -> None:
        """Add the missing tracks and then remove the others, so that a failure loses no track.

        The operation that replaces all tracks at once does not accept an API key.
        """
        path = _build_tracks_path(playlist_id)
        current_ids = self.fetch_playlist_track_ids(playlist_id)
        for method, parameter, ids in (
            ("POST", "ids", [entry for entry in track_ids if entry not in current_ids]),
            ("DELETE", "entryIds", [entry for entry in current_ids if entry not in track_ids]),
        ):
            for start in range(0, len(ids), _MAX_IDS_PER_REQUEST):
                joined_ids = ",".join(ids[start : start + _MAX_IDS_PER_REQUEST])
                self._send_command(method, path, userId=self._user_id, **{parameter: joined_ids})

    def find_playlist_ids(self, name: str) -> list[str]:
        items = self._fetch_items("Items", **self._build_user_query("Playlist"))
        return [item.id for item in items if item.name == name]

    def fetch_playlist_track_ids(self, playlist_id: str) -> list[str]:
        items = self._fetch_items(_build_tracks_path(playlist_id), userId=self._user_id)
        return [item.id for item in items]

    def has_playlist(self, playlist: RemotePlaylist) -> bool:
        return self._fetch_creation_time(playlist.id) == playlist.fingerprint

    def delete_playlist(self, playlist: RemotePlaylist) -> None:
        if self.has_playlist(playlist):
            self._send_command("DELETE", f"Items/{quote(playlist.id, safe='')}")

    @cached_property
    def _user_id(self) -> str:
        if self._account:
            return self._client.fetch(f"{self._base_url}/Users/Me", make_response_parser(_Item)).id
        users = self._client.fetch(f"{self._base_url}/Users", make_response_parser(list[_Item]))
        name = self._user_name.casefold()
        matches = [user for user in users if name in ("", (user.name or "").casefold())]
        if len(matches) != 1:
            raise InvalidError(
                "Jellyfin: connect the listener's own account, or set jellyfin_user to the name of "
                "the Jellyfin user who owns playlists."
            )
        return matches[0].id

    def _build_user_query(self, item_type: str) -> dict[str, str]:
        query = {"userId": self._user_id, "includeItemTypes": item_type}
        return query | {"recursive": "true", "enableImages": "false"}

    def _fetch_creation_time(self, playlist_id: str) -> str | None:
        query = self._build_user_query("Playlist") | {"ids": playlist_id, "fields": "DateCreated"}
        items = self._fetch_items("Items", **query)
        # Whole seconds are compared, because databases differ in the precision that they store.
        return next((item.date_created[:19] for item in items if item.id == playlist_id), None)

    def _send_command(self, method: str, path: str, /, **query: str) -> None:
        url = f"{self._base_url}/{path}"
        self._client.fetch(url, HttpResponse.raise_for_status, method=method, params=query)

    def _fetch_artist_items(self, **query: str) -> list[_Item]:
        """Return the album artists.

        Jellyfin 12 marks `/Artists/AlbumArtists` obsolete in favour of `/Persons`. The persons that
        it creates from file tags have no MBID, so `/Persons` is used only if the former is missing.
        """
        query["fields"] = "ProviderIds"
        try:
            return self._fetch_all_pages("Artists/AlbumArtists", **query, sortBy="SortName")
        except EndpointNotFoundError:
            return self._fetch_all_pages("Persons", **query, personTypes="AlbumArtist")

    def _fetch_items(self, path: str, /, **query: Any) -> list[_Item]:
        parse_response = make_response_parser(list[_Item], "Items")
        return self._client.fetch(f"{self._base_url}/{path}", parse_response, params=query)

    def _fetch_all_pages(self, path: str, /, **query: str) -> list[_Item]:
        """Request pages until one contains no new item."""
        item_by_id: dict[str, _Item] = {}
        offset = 0
        for _ in range(_MAX_PAGES):
            items = self._fetch_items(path, **query, limit=_PAGE_SIZE, startIndex=offset)
            if all(item.id in item_by_id for item in items):
                return list(item_by_id.values())
            item_by_id |= {item.id: item for item in items}
            offset += len(items)
        raise FetchError(f"Jellyfin: the list {path} has more than {_MAX_PAGES:,} pages")


def _build_tracks_path(playlist_id: str) -> str:
    return f"Playlists/{quote(playlist_id, safe='')}/Items"


def _convert_artist(item: _Item) -> ServerArtist:
    ref = to_artist_ref(item.name, (item.provider_ids or {}).get("MusicBrainzArtist"))
    return ServerArtist(item.id, ref, item.id if "Primary" in item.image_tags else "")


def _convert_track(item: _Item) -> ServerTrack:
    artist = next(iter(item.artist_items or item.album_artists), _Item(""))
    return ServerTrack(
        item.id,
        item.name or "",
        item.album or "",
        artist.id,
        artist.name or "",
        (item.run_time_ticks or 0) // _TICKS_PER_SECOND,
        item.path or "",
        item.user_data.play_count,
        item.user_data.is_favorite,
    )
