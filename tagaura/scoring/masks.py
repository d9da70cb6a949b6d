"""Filters as bit masks: uint64 arrays in which bit `row % 64` of word `row // 64` keeps a row."""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.jit import compile_cached, compile_inline
from tagaura.scoring.pruning import UpperBounds, find_term_column
from tagaura.scoring.simd import WIDTH, load
from tagaura.scoring.types import SparseVectors


@compile_cached
def build_filter_mask(
    inverted: SparseVectors,
    bounds: UpperBounds,
    attributes: Array,
    must: Array,
    never: Array,
    within: Array,
    use_within: bool,
    ranges: Array,
) -> Array:
    """Return the mask of the artists that meet a `Filter`'s conditions, apart from `exclude`.

    `must` and `never` are int64 terms, and `within` is int64 rows. `ranges` is float64 of shape
    (ranges, 3): an attribute, and its inclusive low and high ends.
    """
    row_count = attributes.shape[1]
    mask = build_match_all_mask(row_count)
    if use_within:
        mask[:] = 0
        for row in within:
            mask[row >> 6] |= _get_row_bit(row)
    for term in must:
        for word, bits in enumerate(_build_term_mask(inverted, bounds, term, row_count)):
            mask[word] &= bits
    for term in never:
        for word, bits in enumerate(_build_term_mask(inverted, bounds, term, row_count)):
            mask[word] &= ~bits
    for attribute, low, high in ranges:
        # Vector comparisons are strict, so use the nearest float32 values outside the range.
        below, above = np.float32(low), np.float32(high)
        below = below if below < low else np.nextafter(below, np.float32(-np.inf))
        above = above if above > high else np.nextafter(above, np.float32(np.inf))
        for word in range(len(mask)):
            values = load(attributes, int(attribute) * row_count + word * WIDTH)
            mask[word] &= (values > below) & (values < above)
    return mask


@compile_cached
def build_match_all_mask(row_count: int) -> Array:
    """Return a mask with its first `row_count` bits set."""
    mask = np.full((row_count + WIDTH - 1) // WIDTH, ~np.uint64(0))
    if row_count % WIDTH:
        mask[-1] = _get_row_bit(row_count) - np.uint64(1)
    return mask


@compile_cached
def exclude_rows(mask: Array, rows: Array, row_count: int) -> Array:
    """Return a copy of `mask` with `rows` cleared. An empty `mask` matches all `row_count` rows."""
    result = mask.copy() if len(mask) else build_match_all_mask(row_count)
    for row in rows:
        clear_bit(result, row)
    return result


@compile_inline
def is_bit_set(mask: Array, row: int) -> bool:
    return bool(mask[np.uint64(row >> 6)] & _get_row_bit(row))


@compile_inline
def clear_bit(mask: Array, row: int) -> None:
    mask[np.uint64(row >> 6)] &= ~_get_row_bit(row)


@compile_inline
def _get_row_bit(row: int) -> np.uint64:
    return np.uint64(1) << np.uint64(row & 63)


@compile_cached
def _build_term_mask(
    inverted: SparseVectors, bounds: UpperBounds, term: int, row_count: int
) -> Array:
    """Return the mask of the artists that have `term`, which is all zeros for the term -1.

    A frequent term is read from its quantised column, and any other from its posting list.
    """
    mask = np.zeros((row_count + WIDTH - 1) // WIDTH, np.uint64)
    column = find_term_column(bounds, term)
    if column >= 0:
        for run in range(len(mask)):
            mask[run] = load(bounds.columns, column * row_count + run * WIDTH) > 0
    elif term >= 0:
        word, bits = np.uint64(0), np.uint64(0)
        for row in inverted.indices[inverted.starts[term] : inverted.stops[term]]:
            # Rows ascend, so the current word is accumulated in a register, without a branch.
            bits = _get_row_bit(row) | bits * np.uint64(word == row >> 6)
            word = np.uint64(row >> 6)
            mask[word] = bits
    return mask
