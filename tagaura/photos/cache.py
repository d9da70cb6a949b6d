"""A size-limited disk cache of photos, which the server's processes share."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from tagaura.core.data_directory import TEMPORARY_FILE_PREFIX, write_atomically
from tagaura.schemas.media import Photo

_PHOTO_LIFETIME_SECONDS = 30 * 86_400
#: The lifetime of the entry that records that a source has no photo.
_ABSENCE_LIFETIME_SECONDS = 86_400
#: Each file counts as at least one block, which bounds the number of files too.
_BLOCK_BYTES = 4_096

_decoder: msgspec.json.Decoder[Photo | None] = msgspec.json.Decoder(Photo | None)


class PhotoCache:
    """One JSON file for each key. The oldest files are evicted when `max_bytes` is exceeded."""

    def __init__(self, directory: Path, max_bytes: float) -> None:
        self._directory, self._max_bytes = directory, max_bytes

    def get_or_fetch(self, key: str, fetch_photo: Callable[[], Photo | None]) -> Photo | None:
        """Return the unexpired entry of `key`, or else store and return `fetch_photo()`."""
        path = self._directory / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        with suppress(OSError, msgspec.DecodeError):
            photo = _decoder.decode(path.read_bytes())
            lifetime = _PHOTO_LIFETIME_SECONDS if photo else _ABSENCE_LIFETIME_SECONDS
            if time.time() - path.stat().st_mtime < lifetime:
                return photo
        photo = fetch_photo()
        with suppress(OSError):  # a full or read-only disk only costs a later download
            self._directory.mkdir(exist_ok=True)
            write_atomically(path, msgspec.json.encode(photo))
            self._evict_oldest()
        return photo

    def _evict_oldest(self) -> None:
        entries = []
        for path in self._directory.iterdir():
            with suppress(FileNotFoundError):  # another process has evicted it
                if not path.name.startswith(TEMPORARY_FILE_PREFIX):
                    stat = path.stat()
                    entries.append((stat.st_mtime_ns, max(stat.st_size, _BLOCK_BYTES), path))
        total_bytes = 0
        for _, size, path in sorted(entries, reverse=True):
            total_bytes += size
            if total_bytes > self._max_bytes:
                path.unlink(missing_ok=True)
