"""Lossless compression of the one-dimensional arrays in a segment's array file.

An array is split into byte planes: the first byte of every item, then the second, and so on. Planes
of zeros are omitted, and each other plane is one Zstandard frame.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from tagaura.core.arrays import Array
from tagaura.core.compression import compress_bytes, zstd
from tagaura.errors import DamagedError
from tagaura.index.array_file import read_array_file

_NAME_SUFFIX = ".zst"


class _CompressedArray(msgspec.Struct, array_like=True):
    dtype: str
    length: int
    delta_mask: int  # if not 0, the planes hold differences between items, modulo this plus 1
    planes: dict[int, memoryview]  # by the byte's index in an item


def compress_array(name: str, values: Array, *, delta: bool = False) -> tuple[str, Array]:
    """Return the named array from which `CompressedArrayFile` restores `values` as `name`.

    `delta` stores differences, which suits non-negative integers in ascending runs.
    """
    delta_mask = (1 << int(values.max(initial=0)).bit_length()) - 1 if delta else 0
    if delta_mask:
        values = np.diff(values, prepend=values.dtype.type(0)) & delta_mask
    item_bytes = np.ascontiguousarray(values).view(np.uint8).reshape(-1, values.itemsize)
    planes = {
        index: memoryview(compress_bytes(plane.tobytes()))
        for index, plane in enumerate(item_bytes.T)
        if plane.any()
    }
    data = msgspec.msgpack.encode(
        _CompressedArray(values.dtype.str, len(values), delta_mask, planes)
    )
    return name + _NAME_SUFFIX, np.frombuffer(data, np.uint8)


class CompressedArrayFile(Mapping[str, Array]):
    """An array file's arrays by name. A compressed one is decompressed on every access."""

    def __init__(self, path: Path) -> None:
        self._path, self._arrays = path, read_array_file(path)

    def __len__(self) -> int:
        return len(self._arrays)

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(_NAME_SUFFIX) for name in self._arrays)

    def __getitem__(self, name: str) -> Array:
        if name in self._arrays:
            return self._arrays[name]
        try:
            return _decompress_array(self._arrays[name + _NAME_SUFFIX])
        except (zstd.ZstdError, msgspec.DecodeError, IndexError, TypeError, ValueError) as error:
            raise DamagedError(self._path, error) from error


def _decompress_array(data: Array) -> Array:
    compressed = msgspec.msgpack.decode(data.data, type=_CompressedArray)
    values = np.zeros(compressed.length, compressed.dtype)
    item_bytes = values.view(np.uint8).reshape(-1, values.itemsize)
    for index, frame in compressed.planes.items():
        item_bytes[:, index] = np.frombuffer(zstd.decompress(frame), np.uint8)
    if compressed.delta_mask:
        values.cumsum(dtype=values.dtype, out=values)
        values &= compressed.delta_mask
    return values
