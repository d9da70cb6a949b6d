"""The requests and responses about artists' photos, and about adding artists to Lidarr."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Struct
from pydantic import Field

from tagaura.schemas.requests import ArtistName, RequestModel

MAX_STATUS_ARTISTS = 200


class SingleArtistRequest(RequestModel):
    artist: ArtistName


class Photo(Struct, frozen=True):
    """`data_url` is the image as a `data:` URL. The other fields are its credit."""

    data_url: str
    source: str
    source_url: str | None = None
    author: str | None = None
    licence: str | None = None
    licence_url: str | None = None


class ArtistPhoto(Struct, frozen=True):
    """`photo` is null if no enabled source has one."""

    id: str
    photo: Photo | None


class LidarrStatusRequest(RequestModel):
    artist: Annotated[list[ArtistName], Field(min_length=1, max_length=MAX_STATUS_ARTISTS)]


class LidarrStatus(Struct, frozen=True):
    """`owned` applies to any music server. `unmonitored` is in Lidarr, and `missing` is not.

    An artist without an `mbid` cannot be added.
    """

    id: str
    name: str
    mbid: str | None
    state: Literal["owned", "monitored", "unmonitored", "missing"]


class LidarrStatuses(Struct, frozen=True):
    """`can_add` is whether Lidarr is configured and the caller may add artists to it."""

    can_add: bool
    results: list[LidarrStatus]


class LidarrOptions(Struct, frozen=True):
    """The values that Lidarr offers for the settings of the same names."""

    lidarr_root_directory: list[str]
    lidarr_quality_profile: list[str]
    lidarr_metadata_profile: list[str]
