"""Finding an artist's photo in the enabled sources."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from cachetools import TTLCache

from tagaura.client_protocol import LocalClient
from tagaura.core.settings import Settings
from tagaura.engine.seeds import resolve_artist
from tagaura.errors import TagauraError, UnavailableError
from tagaura.http_responses import FetchError
from tagaura.index.protocol import Index
from tagaura.music_library.owned_artists import group_server_artists
from tagaura.music_servers.sessions import (
    build_interactive_settings,
    list_track_servers,
    open_music_server,
)
from tagaura.schemas.media import ArtistPhoto, Photo, SingleArtistRequest
from tagaura.schemas.requests import parse_request

from .cache import PhotoCache
from .commons import fetch_commons_photo
from .images import MAX_IMAGE_MB, PHOTO_WIDTH, encode_data_url

#: After a failure, a source is not contacted for this long.
_FAILURE_PAUSE_SECONDS = 60
_ARTIST_LIST_LIFETIME_SECONDS = 3_600
#: More requests than this may not wait for downloads, since each occupies a server thread.
_MAX_WAITING_REQUESTS = 12

PhotoFetcher = Callable[[], Photo | None]


class PhotoApi:
    """`tagaura.open(...).photos`. A process downloads one photo at a time."""

    def __init__(self, client: LocalClient) -> None:
        self._client = client
        self._waiting_slots = threading.BoundedSemaphore(_MAX_WAITING_REQUESTS)
        self._download_lock = threading.Lock()  # also guards the two caches below
        self._failures: TTLCache[str, str] = TTLCache(8, _FAILURE_PAUSE_SECONDS)
        self._image_ids: TTLCache[str, dict[int, str]] = TTLCache(2, _ARTIST_LIST_LIFETIME_SECONDS)

    def get(self, artist: str, *, include_library: bool = True) -> ArtistPhoto:
        """Return the first photo that `photo_sources` have. Raise if one fails and none has any.

        `include_library` must be false for a caller who may not learn what the user owns.
        """
        request = parse_request(SingleArtistRequest, {"artist": artist})
        settings = self._client.settings
        snapshot = self._client.get_snapshot()
        row, seed = resolve_artist(snapshot, request.artist)
        cache = PhotoCache(settings.data_directory.root / "photos", settings.photo_cache_mb * 1e6)
        failure = None
        for url, key, fetch_photo in self._iter_sources(
            settings, snapshot.index, row, include_library
        ):
            try:
                if photo := cache.get_or_fetch(
                    f"{url} {key}", partial(self._download, url, fetch_photo)
                ):
                    return ArtistPhoto(seed.id, photo)
            except UnavailableError as error:
                failure = error
        if failure:
            raise failure
        return ArtistPhoto(seed.id, None)

    def _iter_sources(
        self, settings: Settings, index: Index, row: int, include_library: bool
    ) -> Iterator[tuple[str, str, PhotoFetcher]]:
        """Yield (the source's URL, the photo's key there, its fetcher), in order of preference."""
        if not settings.photo_sources:
            return
        (artist,) = index.get_artists(np.array([row]))
        for source in settings.photo_sources:
            if source == "commons" and artist.image:
                yield settings.commons_url, artist.image, partial(self._fetch_commons, artist.image)
            elif source == "library" and include_library:
                for name in list_track_servers(settings):
                    fetch_photo = partial(self._fetch_library, name, index, row)
                    yield getattr(settings, f"{name}_url"), artist.id, fetch_photo

    def _download(self, url: str, fetch_photo: PhotoFetcher) -> Photo | None:
        """Call `fetch_photo`, unless the source at `url` has just failed or too many wait."""
        if not self._waiting_slots.acquire(blocking=False):
            raise UnavailableError("Too many photos are being downloaded; try again.")
        try:
            with self._download_lock:
                if message := self._failures.get(url):
                    raise UnavailableError(message)
                try:
                    return fetch_photo()
                except TagauraError as error:
                    if type(error) is not FetchError:  # which concerns one image, such as its size
                        self._failures[url] = str(error)
                    raise UnavailableError(str(error)) from None
        finally:
            self._waiting_slots.release()

    def _build_image_settings(self) -> Settings:
        settings = build_interactive_settings(self._client.settings)
        return settings.with_values(http_max_reply_mb=MAX_IMAGE_MB)

    def _fetch_commons(self, file_name: str) -> Photo | None:
        return fetch_commons_photo(self._build_image_settings(), file_name)

    def _fetch_library(self, name: str, index: Index, row: int) -> Photo | None:
        settings = self._client.settings
        list_key = f"{getattr(settings, f'{name}_url')} {index.manifest.name}"
        if (image_ids := self._image_ids.get(list_key)) is None:
            with open_music_server(settings, name) as server:
                artists = [artist for artist in server.fetch_artists() if artist.image_id]
            groups = group_server_artists(index, artists, include_joint_credits=False).items()
            image_ids = self._image_ids[list_key] = {
                key: group[0].image_id for key, group in groups
            }
        if row not in image_ids:
            return None
        with open_music_server(self._build_image_settings(), name) as server:
            data_url = encode_data_url(server.fetch_image(image_ids[row], PHOTO_WIDTH))
        return Photo(data_url, f"your {name.title()} server") if data_url else None
