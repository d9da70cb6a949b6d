"""SIMD operations for compiled code, on vectors of 64 float32 lanes.

A `FloatVector` supports `abs`, and `+ - * /` with another vector or with a scalar on the right.
`>` and `<` return a uint64 with one bit for each lane. LLVM maps the vectors to the CPU's
registers, whatever their width. The interpreter runs these Python bodies, and compiled code the
LLVM code in `intrinsics`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_inline

#: The number of lanes, which is also the number of bits in a word of a filter mask.
WIDTH = 64
FloatVector = Any

_ELEMENT_BITS = np.uint64(1) << np.arange(WIDTH, dtype=np.uint64)


class _InterpretedVector(np.ndarray[Any, Any]):
    """A `FloatVector` in the interpreter: an array whose comparisons return a bit mask."""

    def __gt__(self, other: Any) -> Any:
        return _ELEMENT_BITS[np.asarray(self) > np.float32(other)].sum()

    def __lt__(self, other: Any) -> Any:
        return -self > -other


def select_maximum(a: FloatVector, b: FloatVector) -> FloatVector:
    """Return the lane-wise maximum, which is `b` in lanes where either is NaN."""
    maximum = np.asarray(np.where(np.asarray(a) > b, a, b))
    return maximum.view(_InterpretedVector)


def load(array: Array, start: int) -> FloatVector:
    """Load 64 items of a flattened float32 or uint8 `array` from `start`; 0 past its end."""
    items, vector = array.reshape(-1)[start : start + WIDTH], np.zeros(WIDTH, np.float32)
    vector[: len(items)] = items
    return vector.view(_InterpretedVector)


def sum_columns(
    array: Array, starts: Array, multipliers: Array, offset: int, prefetch_distance: int
) -> FloatVector:
    """Return an upper bound on `Σ load(array, starts[i] + offset) · multipliers[i] / 256`.

    `array` is uint8, and is read with no bounds check. The arithmetic is in 16-bit fixed point,
    which needs half the instructions of float32: each of the uint16 `multipliers` must be at least
    256, and their sum plus their count must fit 16 bits. A lane whose items are all 0 gives 0.
    """
    items = array.reshape(-1)[starts[:, None] + (offset + np.arange(WIDTH))].astype(np.int64)
    total = (items * multipliers[:, None] >> 8).sum(axis=0)
    # Each product was rounded down by less than 1.
    return (total + len(starts) * (total > 0)).astype(np.float32).view(_InterpretedVector)


def store(array: Array, start: int, value: FloatVector) -> None:
    """Write a vector or a scalar to 64 items of a float32 `array`, with no bounds check."""
    array[start : start + WIDTH] = value


def mask_elements(bits: np.uint64, value: FloatVector) -> FloatVector:
    """Return `value` in the lanes that are set in `bits`, and 0 in the others."""
    return np.where(bits & _ELEMENT_BITS, np.float32(value), 0).view(_InterpretedVector)


def count_set_bits(bits: np.uint64) -> int:
    """Return the population count of `bits`."""
    return int(bits).bit_count()


@compile_inline
def count_trailing_zeros(bits: np.uint64) -> int:
    """Return the index of the lowest set bit. LLVM compiles this idiom to one instruction."""
    return count_set_bits(~bits & (bits - np.uint64(1)))
