"""A disk cache of arrays that are slow to compute, keyed by a hash of their inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from tagaura.core.arrays import Array
from tagaura.errors import DamagedError
from tagaura.index.array_file import read_array_file, write_array_file


def hash_inputs(inputs: Iterable[bytes | Array]) -> bytes:
    """Return a 64-bit hash of the sequence `inputs`."""
    digest = xxhash.xxh3_64()
    for part in inputs:
        data = part if isinstance(part, bytes) else np.ravel(part).view(np.uint8).data
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.digest()


def load_or_compute(
    cache_directory: Path,
    name: str,
    inputs: Iterable[bytes | Array],
    compute: Callable[[], dict[str, Array]],
) -> dict[str, Array]:
    """Return the cached result of `compute`, or call it and replace the cache entry `name`.

    `inputs` must cover everything that the result depends on. A damaged entry is recomputed.
    """
    path = cache_directory / f"{name}-{hash_inputs(inputs).hex()}.pack"
    with suppress(DamagedError):
        return read_array_file(path, verify=True)
    arrays = compute()
    for stale_path in cache_directory.glob(f"{name}-*"):
        stale_path.unlink()
    write_array_file(path, arrays.items())
    return arrays
