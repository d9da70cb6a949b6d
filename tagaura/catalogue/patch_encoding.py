"""How a JSON patch is stored in the columns `patch` and `compressed_patch` of `claims`.

A patch that is mostly a biography and links is compressed whole. `patch` then has only its other
keys, so SQL's JSON functions can read those from any row.
"""

from __future__ import annotations

import sqlite3
from typing import Any

import msgspec

from tagaura.core.compression import MIN_COMPRESSED_BYTES, compress_bytes, zstd

ArtistPatch = dict[str, Any]

#: The SQL expression of a row's whole patch, which `decode_patch` and `decompress_patch` accept.
WHOLE_PATCH = "coalesce(compressed_patch, patch)"
_LONG_KEYS = ("bio", "links")

_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def compress_patch(json: bytes) -> tuple[str, bytes | None]:
    """Return the values of the columns `patch` and `compressed_patch` for the patch `json`."""
    if len(json) >= MIN_COMPRESSED_BYTES:
        values = {key: value for key, value in _decode_keys(json).items() if key not in _LONG_KEYS}
        short_json = msgspec.json.encode(values)
        if 4 * len(short_json) < len(json):  # otherwise storing both could take more space
            return short_json.decode(), compress_bytes(json)
    return json.decode(), None


def decompress_patch(whole_patch: str | bytes) -> str:
    """Return the JSON text of a value of `WHOLE_PATCH`, or raise `sqlite3.DatabaseError`."""
    if isinstance(whole_patch, str):
        return whole_patch
    try:
        return zstd.decompress(whole_patch).decode()
    except zstd.ZstdError as error:
        raise sqlite3.DatabaseError("an artist's record cannot be read") from error


def decode_patch(whole_patch: str | bytes) -> ArtistPatch:
    patch: ArtistPatch = msgspec.json.decode(decompress_patch(whole_patch))
    return patch
