"""Array files (`.pack`): named numpy arrays in one immutable file, which processes share by mmap.

The arrays come first, each aligned to 64 bytes. A JSON table of contents with the arrays' checksum
follows. The 16-byte footer holds the table's checksum and its length.
"""

from __future__ import annotations

import math
import mmap
import os
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
import xxhash

from tagaura.core.arrays import Array
from tagaura.errors import DamagedError

_ALIGNMENT = 64
#: A chunk is small enough to be still in the CPU cache when it is hashed.
_WRITE_CHUNK_BYTES, _SYNC_INTERVAL_BYTES = 1 << 22, 1 << 24
#: Only a damaged file declares a longer table of contents.
_MAX_TABLE_BYTES = 1 << 24


class _TableOfContents(msgspec.Struct):
    checksum: str
    size: int
    arrays: dict[str, tuple[str, list[int], int]]  # dtype, shape and offset


def write_array_file(path: Path, arrays: Iterable[tuple[str, Array]]) -> None:
    """Write named `arrays` to `path` and fsync it. An array must not change once it is yielded.

    One thread writes and another syncs while the caller computes the next array. Each array is
    released once written, so they need not all be in memory together.
    """
    entries, checksum, size = {}, xxhash.xxh3_64(), 0
    writes: list[Future[None]] = []
    syncs: list[Future[None]] = []

    def write_chunks(data: memoryview) -> None:
        for start in range(0, len(data), _WRITE_CHUNK_BYTES):
            chunk = data[start : start + _WRITE_CHUNK_BYTES]
            file.write(chunk)
            checksum.update(chunk)
            if start and not start % _SYNC_INTERVAL_BYTES and (not syncs or syncs[-1].done()):
                syncs.append(syncer.submit(os.fsync, file.fileno()))

    with path.open("wb") as file, ThreadPoolExecutor(1) as syncer, ThreadPoolExecutor(1) as writer:
        for name, array in arrays:
            entries[name] = (array.dtype.str, list(array.shape), size)
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            for buffer in (data, memoryview(bytes(-len(data) % _ALIGNMENT))):
                writes.append(writer.submit(write_chunks, buffer))
                size += len(buffer)
        for future in chain(writes, syncs):
            future.result()
        table = msgspec.json.encode(_TableOfContents(checksum.hexdigest(), size, entries))
        file.write(table + xxhash.xxh3_64_digest(table) + len(table).to_bytes(8, "little"))
        file.flush()
        os.fsync(file.fileno())


def read_array_file(path: Path, *, verify: bool = False) -> dict[str, Array]:
    """Map the file's arrays read-only. `verify` also reads every byte and compares the checksum."""
    return ArrayFile(path).map_arrays(verify=verify)


class ArrayFile:
    """An open array file with a valid table of contents, whose arrays are mapped on demand.

    It holds a file descriptor, so it stays readable after the file is deleted.
    """

    _descriptor = -1
    _close = staticmethod(os.close)  # module globals may be cleared before `__del__` runs at exit

    def __init__(self, path: str | Path) -> None:
        self._path = path
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError as error:
            raise DamagedError(Path(path), error) from error
        end = max(os.lseek(self._descriptor, 0, os.SEEK_END) - 16, 0)
        footer = os.pread(self._descriptor, 16, end)
        length = min(int.from_bytes(footer[8:], "little"), end, _MAX_TABLE_BYTES)
        self._size, self._table = end - length, os.pread(self._descriptor, length, end - length)
        if xxhash.xxh3_64_digest(self._table) != footer[:8]:
            raise DamagedError(Path(path), "its table of contents is missing or changed")

    def __del__(self) -> None:
        if self._descriptor >= 0:
            self._close(self._descriptor)

    def map_arrays(self, *, verify: bool = False) -> dict[str, Array]:
        """Map the arrays read-only, by name. `verify` also compares the checksum of their bytes."""
        try:
            data = memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ))[: self._size]
            contents = msgspec.json.decode(self._table, type=_TableOfContents)
            if contents.size != len(data):
                raise ValueError("its size has changed")
            if verify and xxhash.xxh3_64_hexdigest(data) != contents.checksum:
                raise ValueError("its checksum does not match")
            return {
                name: np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
                for name, (dtype, shape, offset) in contents.arrays.items()
            }
        except (ValueError, TypeError, msgspec.DecodeError) as error:
            raise DamagedError(Path(self._path), error) from error
