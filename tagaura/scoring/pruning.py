"""Upper bounds on the contribution of frequent terms, which spare reading their posting lists.

A bound is a *quantised column*: one uint8 for each artist, rounded up, which SIMD instructions add
far faster than postings can be scattered. There are two kinds.

- A *term column* holds the weights of one of the most frequent terms.
- A *tier column* holds each artist's L2 norm over a *tier*: the terms of one field whose document
  frequency reaches a threshold. By Cauchy–Schwarz, any subset of a tier contributes at most the
  query's norm over the subset times that column. So one loose column replaces, or *skips*, many
  low-weight terms, like the non-essential terms of MaxScore.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.exact import search_sorted
from tagaura.scoring.jit import compile_cached, compile_inline, compile_without_refcount
from tagaura.scoring.top_k_heap import sort_indices_descending

#: Tier t holds the terms with a document frequency of at least `row_count / TIERS[t]`, so each
#: tier contains those before it.
TIERS = (10, 40, 150, 600)
#: Adding a column costs as much as reading `row_count / _COLUMN_COST_DIVISOR` postings.
_COLUMN_COST_DIVISOR = 48
#: A term with at least `row_count / _TERM_COLUMN_DIVISOR` postings gets a term column, up to
#: `_MAX_TERM_COLUMNS` of them.
_TERM_COLUMN_DIVISOR, _MAX_TERM_COLUMNS = 24, 400


class UpperBounds(NamedTuple):
    """An index's quantised columns: the prior, then each field's tiers, then the term columns.

    The attribute names are the names of arrays in a generation's file.
    """

    stops: Array  # each field's exclusive last term; terms past the last field are never skipped
    common: Array  # int32, the ascending terms that have a term column
    columns: Array  # uint8, shape (columns, artists)
    steps: Array  # float64, shape (columns,): the quantisation step
    typical: Array  # float64, shape (columns,): the mean of the non-zero values before quantisation


def build_upper_bounds(
    offsets: Array,
    terms: Array,
    weights: Array,
    document_frequencies: Array,
    field_stops: Array,
    priors: Array,
) -> UpperBounds:
    """Build the quantised columns of a forward index.

    `offsets`, `terms` and `weights` are its CSR arrays, with a row for each artist.
    `document_frequencies` has shape (terms,), and `priors` has shape (artists,).
    """
    row_count, frequencies = len(offsets) - 1, document_frequencies[: field_stops.max(initial=0)]
    frequent = np.flatnonzero(frequencies * _TERM_COLUMN_DIVISOR >= row_count)
    frequent = frequent[(-frequencies[frequent]).argsort(kind="stable")[:_MAX_TERM_COLUMNS]]
    frequent.sort()
    first_term_column = 1 + len(field_stops) * len(TIERS)
    column_count = first_term_column + len(frequent)
    # Terms without a column write to a scratch column at `column_count`, which avoids a branch.
    term_columns = np.full(len(frequencies), column_count, np.int16)
    term_columns[frequent] = np.arange(first_term_column, column_count)
    term_tiers = sum(
        (frequencies * divisor < row_count for divisor in TIERS),
        np.zeros(len(frequencies), np.uint8),
    )
    columns, priors = np.empty((column_count, row_count), np.uint8), np.nan_to_num(priors)
    steps, means = _fill_columns(
        offsets, terms, weights, field_stops, term_tiers, term_columns, priors, columns
    )
    return UpperBounds(field_stops, frequent.astype(np.int32), columns, steps, means)


@compile_cached
def _fill_columns(
    offsets: Array,
    terms: Array,
    weights: Array,
    field_stops: Array,
    term_tiers: Array,
    term_columns: Array,
    priors: Array,
    columns: Array,
) -> tuple[Array, Array]:
    """Write the quantised `columns`, and return each one's step and mean non-zero value.

    `term_tiers` and `term_columns` give each term's first tier and its column. The first pass finds
    each column's maximum, and the second quantises. Both work on 64 artists at a time.
    """
    column_count, row_count = columns.shape
    maxima = np.full(column_count, 1e-30)
    totals, nonzero_counts = np.zeros(column_count), np.zeros(column_count)
    values, tier_squares = np.zeros((64, column_count + 1)), np.zeros(len(TIERS) + 1)
    for is_writing in (False, True):
        inverse_steps = 254 / maxima  # 254 leaves headroom in a uint8 for rounding up
        for first_row in range(0, row_count, len(values)):
            batch_size = min(len(values), row_count - first_row)
            values[:] = 0
            for row in range(batch_size):
                entry, stop = offsets[first_row + row], offsets[first_row + row + 1]
                values[row, 0] = priors[first_row + row]
                for field in range(len(field_stops)):
                    tier_squares[:] = 0
                    while entry < stop and terms[np.uint64(entry)] < field_stops[field]:
                        term, weight = np.uint32(terms[np.uint64(entry)]), weights[np.uint64(entry)]
                        tier_squares[term_tiers[term]] += np.float64(weight) ** 2
                        values[row, np.uint16(term_columns[term])] = weight
                        entry += 1
                    squared_norm = 0.0
                    for tier in range(len(TIERS)):
                        squared_norm += tier_squares[tier]
                        values[row, get_tier_column(field, tier)] = math.sqrt(squared_norm)
                for column in range(0 if is_writing else column_count):
                    maxima[column] = max(maxima[column], values[row, column])
                    totals[column] += values[row, column]
                    nonzero_counts[column] += values[row, column] > 0
            for column in range(column_count if is_writing else 0):
                for row in range(batch_size):
                    level = np.ceil(values[row, column] * inverse_steps[column])
                    columns[column, first_row + row] = level
    return maxima / 254, totals / np.maximum(nonzero_counts, 1)


@compile_inline
def get_tier_column(field: int, tier: int) -> int:
    """Return the index in `UpperBounds.columns` of a field's tier column."""
    return 1 + field * len(TIERS) + tier


@compile_without_refcount
def find_term_column(bounds: UpperBounds, term: int) -> int:
    """Return the index in `bounds.columns` of the column of `term`, or -1 if it has none."""
    index = search_sorted(bounds.common, 0, len(bounds.common), term)
    has_column = index < len(bounds.common) and bounds.common[index] == term
    return len(bounds.columns) - len(bounds.common) + index if has_column else -1


class TermPlan(NamedTuple):
    """A query prepared for float32 upper bounds. Each array has one item for each query term."""

    scale: float  # an artist can exceed a score only if its bound exceeds `scale` times that score
    cost: float  # the sum of `costs`
    weights: Array  # float64, normalised and rounded up
    document_frequencies: Array
    fields: Array  # the index of the term's field in `UpperBounds.stops`
    columns: Array  # the index of the term column, or -1
    costs: Array  # the cost of adding the term, in postings


@compile_cached
def plan_terms(
    bounds: UpperBounds, row_count: int, starts: Array, stops: Array, terms: Array, weights: Array
) -> TermPlan:
    """Normalise a query's `weights`, and find each term's field, column and cost.

    `starts` and `stops` delimit the posting list of each query term. The weights are divided by
    their largest absolute value, for float32 arithmetic. Each is then raised by a relative margin
    of `(len(terms) + 64) * 2**-22`, and a positive one to at least 1e-20, so that neither rounding
    nor underflow can make an upper bound smaller than the exact score.
    """
    term_count = len(terms)
    scaled, costs = np.empty(term_count), np.empty(term_count)
    frequencies, fields = np.empty(term_count, np.int64), np.empty(term_count, np.int64)
    columns = np.full(term_count, -1)
    max_weight, margin, field, total_cost = 1e-300, (term_count + 64) * 2.0**-22, 0, 0.0
    for index in range(term_count):
        max_weight = max(max_weight, abs(weights[index]))
        frequencies[index] = stops[index] - starts[index]
    for index in range(term_count):
        weight = weights[index] / max_weight
        scaled[index] = max(weight + abs(weight) * margin, 1e-20 if weights[index] > 0 else -np.inf)
        while field < len(bounds.stops) and terms[index] >= bounds.stops[field]:
            field += 1
        fields[index], costs[index] = field, frequencies[index]
        if frequencies[index] * _TERM_COLUMN_DIVISOR >= row_count:
            columns[index] = find_term_column(bounds, terms[index])
        if columns[index] >= 0:
            costs[index] = row_count / _COLUMN_COST_DIVISOR
        total_cost += costs[index]
    scale = (1 - margin) / max_weight
    return TermPlan(scale, total_cost, scaled, frequencies, fields, columns, costs)


@compile_cached
def compute_skip_order(bounds: UpperBounds, row_count: int, plan: TermPlan) -> tuple[Array, Array]:
    """Rank the query terms that belong to a tier by the benefit of skipping them.

    The benefit is the cost saved over the squared *slack*, which is the amount by which the tier
    column raises a typical artist's bound. Return those terms' indices in `plan`, the best first,
    and each query term's smallest tier column (undefined for a term in no tier).
    """
    tier_columns, benefits = np.empty(len(plan.costs), np.int64), np.full(len(plan.costs), -1.0)
    skippable_count = 0
    for index in range(len(plan.costs)):
        tier = 0
        for divisor in TIERS:
            tier += plan.document_frequencies[index] * divisor < row_count
        if tier < len(TIERS) and plan.fields[index] < len(bounds.stops):
            tier_columns[index] = get_tier_column(plan.fields[index], tier)
            slack = plan.weights[index] * bounds.typical[tier_columns[index]]
            benefits[index] = plan.costs[index] / (slack * slack + 1e-100)
            skippable_count += 1
    return sort_indices_descending(benefits)[:skippable_count], tier_columns


@compile_cached
def choose_columns(
    bounds: UpperBounds,
    row_count: int,
    plan: TermPlan,
    skip_order: Array,
    tier_columns: Array,
    slack_budget: float,
) -> tuple[Array, Array, Array, float, float]:
    """Decide for each query term whether to read its postings, add its column, or skip it.

    Terms are skipped greedily in `skip_order`, while the total slack stays below `slack_budget`. A
    field whose skipped terms save less than the cost of a tier column skips none.

    Return a boolean for each term that says whether its postings are read, the flat offsets
    in `bounds.columns` of the columns to add (int64), their coefficients (float32), the number of
    postings that skipping saves over the whole index, and the total slack.
    """
    term_count, field_count = len(plan.costs), len(bounds.stops)
    read_mask, total_slack = np.full(term_count, True), 0.0
    field_columns, sums = np.zeros(field_count, np.int64), np.zeros((4, field_count))
    # Sums over each field's skipped terms, in one allocation.
    squares, slacks, savings, positive_squares = sums[0], sums[1], sums[2], sums[3]
    for index in skip_order:
        field, weight = plan.fields[index], plan.weights[index]
        column = max(field_columns[field], tier_columns[index])
        slack = math.sqrt(squares[field] + weight * weight) * bounds.typical[column]
        if total_slack + slack - slacks[field] < slack_budget:
            total_slack += slack - slacks[field]
            field_columns[field], slacks[field], read_mask[index] = column, slack, False
            squares[field] += weight * weight
            # Omitting a term with a negative weight can only raise the bound.
            positive_squares[field] += max(weight, 0) ** 2
            savings[field] += plan.costs[index]

    starts, coefficients = np.empty(term_count, np.int64), np.empty(term_count, np.float32)
    count, saved_cost = 0, 0.0
    for field in range(field_count):
        savings[field] -= row_count / _COLUMN_COST_DIVISOR
        if savings[field] > 0:
            column = field_columns[field]
            starts[count] = column * row_count
            coefficients[count] = math.sqrt(positive_squares[field]) * bounds.steps[column]
            count, saved_cost = count + 1, saved_cost + savings[field]
        else:
            total_slack -= slacks[field]
    for index in range(term_count):
        if read_mask[index] or savings[plan.fields[index]] <= 0:
            read_mask[index] = plan.columns[index] < 0
            if not read_mask[index]:
                starts[count] = plan.columns[index] * row_count
                coefficients[count] = plan.weights[index] * bounds.steps[plan.columns[index]]
                count += 1
    return read_mask, starts[:count], coefficients[:count], saved_cost, total_slack
