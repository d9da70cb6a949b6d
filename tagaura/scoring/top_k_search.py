"""The exact top k of a sparse dot product, by block-wise upper-bound pruning, akin to MaxScore.

A min-heap holds the k best exact scores so far, and its root is the *threshold*.

1. For an expensive query, the most selective terms give a few candidates, whose exact scores
   raise the threshold from 0.
2. For each block of rows, a float32 upper bound on every score is computed. Rare terms add their
   postings, and frequent terms add quantised columns or are skipped (see `pruning`). The bound
   is multiplied by one on the query's factors (see `factors`).
3. The rows whose bound exceeds the threshold are scored exactly, in float64, from the forward
   index. That may raise the threshold.

Steps 1 and 2 only select the rows to score, so the result equals the start of the exhaustive
ranking, whatever the tuning.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.block_bounds import (
    BLOCK_SIZE,
    accumulate_postings,
    allocate_aligned,
    apply_decay_bound,
    compute_block_bounds,
    estimate_kth_upper_bound,
    pop_rows_above,
    select_initial_candidates,
)
from tagaura.scoring.exact import (
    PRIOR,
    build_term_table,
    compute_forward_dot,
    compute_inverted_dot,
    compute_multiplier,
)
from tagaura.scoring.factors import PackedFactors, apply_factor_bounds, compute_factor
from tagaura.scoring.jit import compile_cached, compile_without_refcount, prefetch, prefetch_entries
from tagaura.scoring.masks import clear_bit, exclude_rows
from tagaura.scoring.pruning import UpperBounds, choose_columns, compute_skip_order, plan_terms
from tagaura.scoring.simd import WIDTH
from tagaura.scoring.top_k_heap import replace_heap_root, sort_heap
from tagaura.scoring.types import SparseVectors

#: A query's terms, its weights with a final 0, the two arrays of `build_term_table`, whether to
#: use the prior, the decay rules and the factors.
_ExactQuery = tuple[Array, Array, Array, Array, bool, Array, PackedFactors]


class Postings(NamedTuple):
    """Everything that the kernel reads: the artist-by-term matrix in both orientations."""

    forward: SparseVectors  # for each artist, its terms
    inverted: SparseVectors  # for each term, its rows (the posting list)
    attributes: Array  # float32, shape (attributes, artists)
    forward_term_count: int  # terms from this id on are only in `inverted`
    bounds: UpperBounds


class KernelTuning(NamedTuple):
    """Parameters that affect the speed of a search, but never its result. Costs are in postings."""

    block_size: int = BLOCK_SIZE  # in rows, a multiple of 64
    skip_budget_ratio: float = 0.25  # the initial slack budget, as a fraction of the threshold
    exact_score_cost: int = 400
    #: Terms are skipped only in queries that cost over `min_cost + k * min_cost_per_result`.
    min_cost: int = 110_000
    min_cost_per_result: int = 2_000


@compile_cached
def run_top_k_search(
    postings: Postings,
    terms: Array,
    weights: Array,
    use_prior: bool,
    decay_rules: Array,
    factors: PackedFactors,
    filter_mask: Array,
    excluded_rows: Array,
    k: int,
    tuning: tuple[int, float, int, int, int],
) -> tuple[Array, Array]:
    """Return the rows (int64) and scores (float64) of the `k` best artists with a positive score.

    `terms` is int32 and ascending, `weights` is float64, and `decay_rules` has shape (rules, 3).
    An empty `filter_mask` matches every row. `tuning` is a `KernelTuning` as a plain tuple, whose
    type numba identifies faster on each call.
    """
    block_size, budget_ratio, exact_score_cost, min_cost, min_cost_per_result = tuning
    term_starts, term_stops, posting_rows, posting_weights = postings.inverted
    attributes, bounds = postings.attributes, postings.bounds
    heap_rows, heap_scores, row_count = np.full(k, -1), np.zeros(k), attributes.shape[1]
    if not k or not len(terms):
        return heap_rows[:0], heap_scores[:0]
    cursors, stops = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    padded_weights = np.zeros(len(terms) + 1)
    for index, term in enumerate(terms):
        cursors[index], stops[index] = term_starts[term], term_stops[term]
        padded_weights[index] = weights[index]
    plan = plan_terms(bounds, row_count, cursors, stops, terms, weights)
    mask = exclude_rows(filter_mask, excluded_rows, row_count)
    query = (terms, padded_weights, *build_term_table(terms), use_prior, decay_rules, factors)

    skip_order = tier_columns = heap_rows[:0]
    if terms[-1] < postings.forward_term_count and plan.cost > min_cost + k * min_cost_per_result:
        skip_order, tier_columns = compute_skip_order(bounds, row_count, plan)
        rows = select_initial_candidates(posting_rows, posting_weights, cursors, plan, mask, 2 * k)
        _score_candidates(postings, query, rows, mask, heap_rows, heap_scores)

    first_row, padded_row_count = 0, len(mask) * WIDTH
    block_size = min(padded_row_count, block_size)
    sums, run_bounds = allocate_aligned(block_size), allocate_aligned(block_size)
    run_starts = np.empty(block_size // WIDTH, np.int64)
    sums[:], candidates = 0, np.empty(block_size + 1, np.int64)
    prior_step, multipliers = bounds.steps[0] if use_prior else 0.0, np.empty(len(terms), np.uint16)
    chosen_budget = -1.0
    while first_row < padded_row_count:
        block_sums, threshold = sums[: padded_row_count - first_row], heap_scores[0] * plan.scale
        # The choice is kept while the budget changes little, since any choice gives valid bounds.
        if not 0.95 * chosen_budget <= budget_ratio * threshold <= 1.15 * chosen_budget:
            chosen_budget = budget_ratio * threshold
            read_mask, column_starts, coefficients, saved_cost, slack = choose_columns(
                bounds, row_count, plan, skip_order, tier_columns, chosen_budget
            )
        saved_cursors = cursors.copy()
        accumulate_postings(
            block_sums,
            first_row,
            posting_rows,
            posting_weights,
            cursors,
            stops,
            plan.weights,
            read_mask,
        )
        run_count = compute_block_bounds(
            block_sums,
            first_row,
            mask,
            bounds.columns,
            column_starts,
            coefficients,
            multipliers,
            prior_step,
            threshold,
            run_starts,
            run_bounds,
        )
        runs = run_starts[:run_count], run_bounds[: run_count * WIDTH]
        if run_count and len(factors[2]):
            apply_factor_bounds(postings.inverted, bounds, factors, block_sums, first_row, *runs)
        if run_count and len(decay_rules):
            apply_decay_bound(*runs, attributes, decay_rules)
        if run_count > k or not threshold:
            # Scoring the highest bounds first raises the threshold, which prunes most of the rest.
            cutoff = max(estimate_kth_upper_bound(runs[1], k), threshold)
            count = pop_rows_above(*runs, cutoff, candidates)
            _score_candidates(postings, query, candidates[:count], mask, heap_rows, heap_scores)
        # Skipping terms loosens the bounds. Past `max_count` candidates, their exact scores cost
        # more than the skipped postings, and the block is repeated with a smaller slack budget.
        break_even_count = int(saved_cost * block_size / row_count / exact_score_cost)
        max_count = k + 1 + break_even_count if saved_cost else len(candidates)
        count = pop_rows_above(*runs, heap_scores[0] * plan.scale, candidates[:max_count])
        if count == max_count:
            budget_ratio, cursors = 0.6 * slack / threshold, saved_cursors
        else:
            _score_candidates(postings, query, candidates[:count], mask, heap_rows, heap_scores)
            is_near_limit = saved_cost > 0 and count > max_count / 4
            budget_ratio = 0.8 * slack / threshold if is_near_limit else 1.05 * budget_ratio
            first_row += block_size
    sort_heap(heap_rows, heap_scores)
    result_count = np.count_nonzero(heap_scores)
    return heap_rows[:result_count], heap_scores[:result_count]


@compile_without_refcount
def _score_candidates(
    postings: Postings,
    query: _ExactQuery,
    candidates: Array,
    mask: Array,
    heap_rows: Array,
    heap_scores: Array,
) -> None:
    """Score the rows in `candidates` exactly, and put those that beat the heap's root in the heap.

    Each row is cleared from `mask`, so that it is never scored twice.
    """
    starts, stops, row_terms, row_weights = postings.forward
    terms, padded_weights, table, keys, use_prior, decay_rules, factors = query
    for row in candidates:
        prefetch(starts, row)
        prefetch(postings.attributes, PRIOR * postings.attributes.shape[1] + row)
    prefetch_count = min(32 + 2 * len(terms), 256)
    for row in candidates:
        prefetch_entries(row_terms, row_weights, starts[row], stops[row], prefetch_count)
    for row in candidates:
        clear_bit(mask, row)
        if terms[-1] < postings.forward_term_count:
            score = compute_forward_dot(
                starts[row], stops[row], row_terms, row_weights, table, keys, padded_weights
            )
        else:
            score = compute_inverted_dot(row, postings.inverted, terms, padded_weights)
        score *= compute_multiplier(row, postings.attributes, use_prior, decay_rules)
        if score >= heap_scores[0]:
            for factor in range(len(factors[2])):
                score *= compute_factor(
                    starts[row], stops[row], row_terms, row_weights, factors, factor
                )
        if score > heap_scores[0] or (score == heap_scores[0] and row < heap_rows[0]):
            replace_heap_root(heap_rows, heap_scores, row, score)
