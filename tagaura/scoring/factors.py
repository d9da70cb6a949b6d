"""A query's `TermFactor`s: their exact values, and their upper bounds for the top-k search.

A factor is at most 1, so a bound on a score without the factors is also a bound with them. The
search still applies `apply_factor_bounds`, or it would score many more candidates exactly.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.block_bounds import accumulate_postings
from tagaura.scoring.exact import search_sorted
from tagaura.scoring.jit import compile_cached, compile_without_refcount
from tagaura.scoring.pruning import UpperBounds, choose_columns, plan_terms
from tagaura.scoring.simd import WIDTH, load, select_maximum, store
from tagaura.scoring.sparse_ops import multiply_by_columns
from tagaura.scoring.types import SparseVectors, TermFactor

#: The concatenated terms (int32) and weights (float64) of all factors, and their rules: float64 of
#: shape (factors, 4), with each factor's start and stop in those arrays, its offset and its floor.
PackedFactors = tuple[Array, Array, Array]

NO_FACTORS: PackedFactors = (np.empty(0, np.int32), np.empty(0), np.empty((0, 4)))
#: Added to a factor's float32 bound, relative to the size of its summands, to cover rounding.
_ROUNDING_MARGIN = 1e-5
#: The product of the factors' bounds is at least this, so that no float32 bound underflows to 0.
_MIN_BOUND_PRODUCT = 1e-8


def pack_factors(factors: Sequence[TermFactor]) -> PackedFactors:
    """Return `factors` as the arrays that compiled functions take."""
    if not factors:
        return NO_FACTORS
    rules, start = [], 0
    for factor in factors:
        rules.append((start, start := start + len(factor.terms), factor.offset, factor.floor))
    return (
        np.concatenate([factor.terms for factor in factors], dtype=np.int32),
        np.concatenate([factor.weights for factor in factors], dtype=np.float64),
        np.array(rules, np.float64),
    )


def clip_factor(factor: TermFactor, products: Array) -> Array:
    """Return the values of `factor`, given the artists' dot `products` with its weights."""
    return np.asarray(np.minimum(np.maximum(products + factor.offset, factor.floor), 1.0))


def compute_factor_values(factor: TermFactor, vectors: SparseVectors) -> Array:
    """Return the value of `factor` for each of `vectors`, bitwise equal to the search's."""
    columns = np.zeros(len(factor.terms), np.int64)
    products = multiply_by_columns(vectors, factor.terms, factor.weights, columns, 1)
    return clip_factor(factor, products[:, 0])


@compile_without_refcount
def compute_factor(
    start: int, stop: int, row_terms: Array, row_weights: Array, factors: PackedFactors, factor: int
) -> float:
    """Return the value of the factor number `factor` for the forward entries `start:stop`."""
    terms, weights, rules = factors
    total = 0.0
    for index in range(int(rules[factor, 0]), int(rules[factor, 1])):
        start = search_sorted(row_terms, start, stop, terms[index])
        if start < stop and row_terms[start] == terms[index]:
            total += weights[index] * row_weights[start]
    return float(min(max(total + rules[factor, 2], rules[factor, 3]), 1.0))


@compile_cached
def apply_factor_bounds(
    inverted: SparseVectors,
    bounds: UpperBounds,
    factors: PackedFactors,
    sums: Array,
    first_row: int,
    run_starts: Array,
    run_bounds: Array,
) -> None:
    """Multiply `run_bounds` in place by an upper bound on each row's factors.

    `sums` is the zeroed float32 accumulator of the block that begins at `first_row`, and is zeroed
    again on return. As for the query itself, rare terms add postings and frequent ones columns.
    """
    all_terms, all_weights, rules = factors
    row_count, no_terms = bounds.columns.shape[1], np.empty(0, np.int64)
    for start, stop, offset, floor in rules:
        terms, weights = all_terms[int(start) : int(stop)], all_weights[int(start) : int(stop)]
        cursors, stops = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
        magnitude = 1 + abs(offset)
        for index, term in enumerate(terms):
            cursors[index], stops[index] = inverted.starts[term], inverted.stops[term]
            magnitude += abs(weights[index])
        plan = plan_terms(bounds, row_count, cursors, stops, terms, weights)
        read_mask, column_starts, coefficients, _, _ = choose_columns(
            bounds, row_count, plan, no_terms, no_terms, 0.0
        )
        rows, row_weights = inverted.indices, inverted.weights
        accumulate_postings(
            sums, first_row, rows, row_weights, cursors, stops, plan.weights, read_mask
        )
        max_weight = 0.0
        for weight in weights:
            max_weight = max(max_weight, abs(weight))
        margin = _ROUNDING_MARGIN * magnitude
        min_bound = max(floor + margin, _MIN_BOUND_PRODUCT ** (1 / len(rules)))
        for run, row in enumerate(run_starts):
            total = load(sums, row - first_row)
            for index in range(len(column_starts)):
                levels = load(bounds.columns, column_starts[index] + row)
                if coefficients[index] < 0:  # an upper bound then needs the weight rounded down
                    levels = select_maximum(levels - 1, 0)
                total += levels * coefficients[index]
            value = select_maximum(total * max_weight + (offset + margin), min_bound)
            value = select_maximum(value * -1, -1) * -1  # the minimum of `value` and 1
            store(run_bounds, run * WIDTH, load(run_bounds, run * WIDTH) * value)
        for position in range(0, len(sums), WIDTH):
            store(sums, position, 0)
