"""The MessagePack record of an artist in a generation.

A short record is the artist itself. A long one has only the fields of `Card`, so that a result list
needs no decompression, and the whole artist as a Zstandard frame under the key `compressed`.
"""

from __future__ import annotations

import msgspec

from tagaura.core.compression import MIN_COMPRESSED_BYTES, compress_bytes, zstd
from tagaura.domain.artist import Artist
from tagaura.index.protocol import Card


class _ShortRecord(Artist, frozen=True, omit_defaults=True):
    pass


class _LongRecord(Card, frozen=True, omit_defaults=True):
    compressed: bytes = b""


class _CompressedPart(msgspec.Struct, gc=False):
    compressed: bytes = b""


_encode = msgspec.msgpack.Encoder().encode
_decode_compressed_part = msgspec.msgpack.Decoder(_CompressedPart).decode
_decode_uncompressed = msgspec.msgpack.Decoder(Artist).decode
decode_summary = msgspec.msgpack.Decoder(Card).decode


def encode_artist(artist: Artist) -> bytes:
    """Return the record that `decode_artist` and `decode_summary` read."""
    record = _encode(_ShortRecord(*msgspec.structs.astuple(artist)))
    if len(record) < MIN_COMPRESSED_BYTES:
        return record
    summary = msgspec.structs.asdict(decode_summary(record))
    return min(record, _encode(_LongRecord(**summary, compressed=compress_bytes(record))), key=len)


def decode_artist(record: bytes | memoryview) -> Artist:
    compressed = _decode_compressed_part(record).compressed
    return _decode_uncompressed(zstd.decompress(compressed) if compressed else record)
