"""The array type alias, and numpy operations on sorted arrays and offsets."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: From this many targets, sorting them first makes the binary searches faster, by cache locality.
_MIN_PRESORT_COUNT = 10_000
#: An odd 64-bit constant (2⁶⁴ divided by the golden ratio) for multiplicative hashing.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def make_read_only(array: Array) -> Array:
    """Clear the writeable flag in place, so that numba types `array` like a memory-mapped one."""
    array.flags.writeable = False
    return array


def group_equal_values(values: Array) -> tuple[Array, Array, Array]:
    """Group equal `values` by sorting.

    Return the stable argsort, the position in that order where each group starts, and the group
    number (int32) of each value.
    """
    order = values.argsort(kind="stable")  # a stable sort merges runs that are already sorted
    sorted_values, is_group_start = values[order], np.ones(len(values), bool)
    is_group_start[1:] = sorted_values[1:] != sorted_values[:-1]
    groups = np.empty(len(values), np.int32)
    groups[order] = is_group_start.cumsum(dtype=np.int32) - 1
    return order, np.flatnonzero(is_group_start), groups


def find_sorted(sorted_values: Array, targets: Array) -> Array:
    """Return the index of each of `targets` in the ascending `sorted_values`, or -1 if absent."""
    if not len(sorted_values):
        return np.full(len(targets), -1)
    if len(targets) < _MIN_PRESORT_COUNT:
        indices = sorted_values.searchsorted(targets)
    else:
        order, indices = targets.argsort(), np.empty(len(targets), np.intp)
        indices[order] = sorted_values.searchsorted(targets[order])
    indices[sorted_values.take(indices, mode="clip") != targets] = -1
    return indices


def mix_hashes(values: Array) -> Array:
    """Hash each of the uint64 `values`, so that a sum of the hashes identifies a set of values."""
    for _ in range(2):
        values = values * _HASH_MULTIPLIER
        values ^= values >> 32
    return values


def compute_offsets(lengths: Array) -> Array:
    """Return the CSR offsets (int64) of rows with these `lengths`: 0, then the cumulative sums."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concatenate_ranges(starts: Array, stops: Array) -> Array:
    """Return the concatenation of every `arange(starts[i], stops[i])`."""
    offsets = compute_offsets(stops - starts)
    indices: Array = np.repeat(starts - offsets[:-1], stops - starts)
    indices += np.arange(offsets[-1])
    return indices
