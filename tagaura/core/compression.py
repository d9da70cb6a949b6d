"""Zstandard compression of stored values. The module `zstd` is standard from Python 3.14."""

from __future__ import annotations

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MIN_COMPRESSED_BYTES", "compress_bytes", "zstd"]

#: An artist's value that is shorter than this gains too little from compression to be worth it.
MIN_COMPRESSED_BYTES = 1_024

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 3,
    zstd.CompressionParameter.checksum_flag: 1,
}


def compress_bytes(data: bytes | memoryview) -> bytes:
    """Return one frame with a checksum, which `zstd.decompress` reads and verifies."""
    return zstd.compress(data, options=_OPTIONS)
