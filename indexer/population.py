"""The population file: the play counts of a published data set's listeners, keyed by MBID.

The file is immutable, and a refresh replaces it with one rename.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.core.data_directory import TEMPORARY_FILE_PREFIX, DataDirectory
from tagaura.errors import DamagedError, UnavailableError
from tagaura.index.array_file import read_array_file, write_array_file


class DamagedPopulationError(UnavailableError):
    """A reindex cannot rebuild the population file, so this is not a `DamagedError`."""

    def __init__(self, data_directory: DataDirectory) -> None:
        super().__init__(
            f"{data_directory.population_path} is damaged; run `tagaura download open --only "
            "listenbrainz`, or delete the file."
        )


@dataclass(frozen=True)
class Population:
    """Read-only, memory-mapped arrays. Listeners have no names."""

    mbids: Array  # shape (artists,), dtype S36, lower case, ascending
    listener_counts: Array  # shape (artists,), int32
    plays: Any  # float32 CSR array of shape (listeners, artists), with sorted indices
    fingerprint: str  # a hash of the content

    def get_mbids(self) -> list[str]:
        """Return the MBID of each column of `plays`."""
        return [mbid.decode() for mbid in self.mbids.tolist()]


def read_listener_counts(data_directory: DataDirectory) -> dict[str, int]:
    """Return the population's listener count by MBID, which is empty without a population."""
    if not (population := read_population(data_directory)):
        return {}
    return dict(zip(population.get_mbids(), population.listener_counts.tolist(), strict=True))


def write_population(data_directory: DataDirectory, mbids: Sequence[str], plays: Any) -> None:
    """Replace the population file. The caller must be its only writer.

    `plays` is a sparse array of shape (listeners, len(mbids)), whose duplicate entries are summed.
    `mbids` must be distinct and in lower case.
    """
    encoded_mbids, matrix = np.array(mbids, "S36"), sparse.csr_array(plays)
    order = encoded_mbids.argsort()
    columns = order.argsort().astype(np.int32)[matrix.indices]
    matrix = sparse.csr_array(
        (matrix.data.astype(np.float32), columns, matrix.indptr.astype(np.int32)), matrix.shape
    )
    matrix.sum_duplicates()
    arrays = {
        "mbids": encoded_mbids[order],
        "listener_counts": np.bincount(matrix.indices, minlength=len(mbids)).astype(np.int32),
        "offsets": matrix.indptr,
        "indices": matrix.indices,
        "plays": matrix.data,
    }
    checksum = xxhash.xxh3_128()
    for array in arrays.values():
        checksum.update(array.view(np.uint8).data)
    arrays["fingerprint"] = np.frombuffer(checksum.digest(), np.uint8)
    path = data_directory.population_path
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(TEMPORARY_FILE_PREFIX + path.name)
    try:
        write_array_file(temporary_path, arrays.items())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def read_population(data_directory: DataDirectory) -> Population | None:
    """Map the population, or return None if there is none.

    Its checksum is verified, since a damaged column index would be read without a bounds check.
    """
    if not data_directory.population_path.exists():
        return None
    try:
        arrays = read_array_file(data_directory.population_path, verify=True)
    except DamagedError:
        raise DamagedPopulationError(data_directory) from None
    shape = (len(arrays["offsets"]) - 1, len(arrays["mbids"]))
    return Population(
        arrays["mbids"],
        arrays["listener_counts"],
        sparse.csr_array((arrays["plays"], arrays["indices"], arrays["offsets"]), shape),
        arrays["fingerprint"].tobytes().hex(),
    )
