"""Lidarr's API: listing and adding artists, and the root directories and profiles to add with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec import Struct

from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError, format_truncated_list
from tagaura.http_client import HttpClient
from tagaura.http_responses import HttpResponse, RefusedError

from .response_parsing import make_response_parser, to_artist_ref

Item = TypeVar("Item")

#: The list is not paginated, and includes each artist's overview, links and images.
_MAX_RESPONSE_MB = 256.0


class _Statistics(Struct, rename="camel"):
    track_file_count: int = 0


class LidarrArtistResource(Struct, rename="camel"):
    artist_name: str | None = None
    foreign_artist_id: str | None = None
    monitored: bool = False
    statistics: _Statistics | None = None

    @property
    def ref(self) -> ArtistRef:
        return to_artist_ref(self.artist_name, self.foreign_artist_id)

    @property
    def has_files(self) -> bool:
        return bool(self.statistics and self.statistics.track_file_count)


class RootDirectory(Struct, rename="camel"):
    path: str
    default_quality_profile_id: int
    default_metadata_profile_id: int
    default_monitor_option: str = "all"
    default_new_item_monitor_option: str = "all"
    default_tags: list[int] = []


class Profile(Struct):
    id: int
    name: str


class _ValidationFailure(Struct, rename="camel"):
    error_message: str


class LidarrClient:
    """A context manager for requests to the configured Lidarr."""

    def __init__(self, settings: Settings) -> None:
        if not settings.lidarr_url:
            raise InvalidError("Lidarr is not configured: set lidarr_url and lidarr_key.")
        if not settings.lidarr_key:
            raise InvalidError("Lidarr: set lidarr_key to the API key in its general settings")
        self._settings, self._base_url = settings, f"{settings.lidarr_url.rstrip('/')}/api/v1"
        max_response_mb = max(_MAX_RESPONSE_MB, settings.http_max_reply_mb)
        self._client = HttpClient(
            "Lidarr",
            settings.with_values(http_max_reply_mb=max_response_mb),
            headers={"X-Api-Key": settings.lidarr_key},
            credential_setting="lidarr_key",
            secrets=[settings.lidarr_key],
        )

    def __enter__(self) -> LidarrClient:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.__exit__(*exception)

    def fetch_artists(self, mbid: str | None = None) -> list[LidarrArtistResource]:
        """Return all artists, or the one with `mbid` if Lidarr has it."""
        return self._fetch("artist", list[LidarrArtistResource], params={"mbId": mbid})

    def fetch_root_directories(self) -> list[RootDirectory]:
        return self._fetch("rootfolder", list[RootDirectory])

    def fetch_profiles(self, kind: str) -> list[Profile]:
        """Return the profiles of `kind`, which is "quality" or "metadata"."""
        return self._fetch(f"{kind}profile", list[Profile])

    def add_artist(self, artist: ArtistRef) -> LidarrArtistResource:
        """Add `artist` with the configured choices, or else the root directory's defaults."""
        roots = self.fetch_root_directories()
        paths = [root.path.rstrip("/\\") for root in roots]
        path = self._settings.lidarr_root_directory.rstrip("/\\")
        root = _select_option("lidarr_root_directory", path, paths, roots)
        body = {
            "artistName": artist.name,
            "foreignArtistId": artist.mbid,
            "rootFolderPath": root.path,
            "qualityProfileId": self._get_profile_id("quality", root.default_quality_profile_id),
            "metadataProfileId": self._get_profile_id("metadata", root.default_metadata_profile_id),
            "monitored": True,
            "monitorNewItems": root.default_new_item_monitor_option,
            "tags": root.default_tags,
            "addOptions": {
                "monitor": root.default_monitor_option,
                "searchForMissingAlbums": self._settings.lidarr_search,
            },
        }
        return self._client.fetch(f"{self._base_url}/artist", _parse_added_artist, json=body)

    def _get_profile_id(self, kind: str, default_id: int) -> int:
        setting = f"lidarr_{kind}_profile"
        if not (name := getattr(self._settings, setting)):
            return default_id
        profiles = self.fetch_profiles(kind)
        return _select_option(setting, name, [profile.name for profile in profiles], profiles).id

    def _fetch(self, path: str, body_type: type[Item], **request: Any) -> Item:
        url = f"{self._base_url}/{path}"
        return self._client.fetch(url, make_response_parser(body_type), **request)


def _select_option(setting: str, value: str, names: list[str], options: Sequence[Item]) -> Item:
    """Return the option named `value`, or the only option if `value` is empty."""
    if value in names:
        return options[names.index(value)]
    if not value and len(options) == 1:
        return options[0]
    choices = format_truncated_list(list(map(repr, names))) or "it has none; create one in Lidarr"
    raise InvalidError(f"Lidarr: set {setting} to one of its choices ({choices}).")


def _parse_added_artist(response: HttpResponse) -> LidarrArtistResource:
    if response.status == 400:
        failures = response.decode_json(list[_ValidationFailure])
        messages = "; ".join(failure.error_message for failure in failures)
        raise RefusedError(f"the artist was rejected ({messages})")
    return make_response_parser(LidarrArtistResource)(response)
