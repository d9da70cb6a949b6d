"""The scoring kernel's entry points: top-k search, exhaustive scoring and filter evaluation.

They convert a `Query` and a `Filter` to the arrays that compiled code takes. `top_k_search`
describes the algorithm.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.exact import compute_multiplier, search_sorted
from tagaura.scoring.factors import NO_FACTORS, PackedFactors, clip_factor, pack_factors
from tagaura.scoring.jit import compile_cached, compile_without_refcount
from tagaura.scoring.masks import build_filter_mask, exclude_rows, is_bit_set
from tagaura.scoring.top_k_search import KernelTuning, Postings, run_top_k_search
from tagaura.scoring.types import EMPTY_INDICES, ArtistAttribute, Filter, Query, SparseVectors

_DEFAULT_TUNING = KernelTuning()
_NO_RULES: Array = np.empty((0, 3))
_MATCH_ALL_MASK: Array = np.empty(0, np.uint64)


def search_top_k(
    postings: Postings,
    query: Query,
    row_filter: Filter,
    k: int,
    tuning: KernelTuning = _DEFAULT_TUNING,
) -> tuple[Array, Array]:
    """Return the rows (int64) and scores (float64) of the `k` best artists with a positive score.

    They are in descending order of score, and the lower row comes first in a tie.
    """
    mask, excluded_rows = _build_mask_and_exclusions(postings, row_filter)
    return run_top_k_search(
        postings,
        *unpack_query(query),
        pack_factors(query.factors),
        mask,
        excluded_rows,
        k,
        tuning[:],
    )


def search_top_k_batch(
    postings: Postings,
    seed_rows: Array,
    field_weights: Array,
    decay_rates: Mapping[ArtistAttribute, float] | None,
    row_filter: Filter,
    k: int,
) -> tuple[Array, Array]:
    """Find the `k` nearest other artists of each seed, in one compiled loop.

    A seed's query is its own vector times `field_weights`, with the prior, and with distance decay
    from the seed's attributes at `decay_rates`. If `decay_rates` is None, the score is a weighted
    sum of plain cosines. Return rows and scores of shape (seeds, k), padded with zeros.
    """
    rules = [(attribute, 0, rate) for attribute, rate in (decay_rates or {}).items()]
    decay_rules, use_prior = np.array(rules).reshape(-1, 3), decay_rates is not None
    mask = _build_full_mask(postings, row_filter)
    return _search_top_k_batch(
        postings,
        seed_rows,
        field_weights,
        use_prior,
        decay_rules,
        NO_FACTORS,
        mask,
        k,
        _DEFAULT_TUNING[:],
    )


def compute_all_scores(postings: Postings, query: Query, row_filter: Filter) -> Array:
    """Return every artist's exact score (float64), which is 0 if `row_filter` rejects it."""
    # Allocated here because numpy requests huge pages, and numba does not.
    mask, scores = _build_full_mask(postings, row_filter), np.zeros(postings.attributes.shape[1])
    _compute_all_scores(postings.inverted, postings.attributes, *unpack_query(query), mask, scores)
    for factor in query.factors:
        products = compute_all_scores(postings, Query(factor.terms, factor.weights), Filter())
        scores *= clip_factor(factor, products)
    return scores


def compute_keep_mask(postings: Postings, row_filter: Filter) -> Array:
    """Return a boolean array of shape (artists,) that is True where `row_filter` accepts."""
    mask_bytes = _build_full_mask(postings, row_filter).astype("<u8").view(np.uint8)
    row_count = postings.attributes.shape[1]
    return np.unpackbits(mask_bytes, count=row_count, bitorder="little").view(bool)


def build_decay_rules(query: Query) -> Array:
    """Return `query.distance_decay` as float64 of shape (rules, 3): attribute, value and rate."""
    if not query.distance_decay:
        return _NO_RULES
    # `np.array` would probe each enum member for the array protocols, which is slow.
    return np.fromiter(chain.from_iterable(query.distance_decay), np.float64).reshape(-1, 3)


def unpack_query(query: Query) -> tuple[Array, Array, bool, Array]:
    """Return the `terms`, `weights`, `use_prior` and `decay_rules` that compiled functions take."""
    return query.terms, query.weights, query.prior, build_decay_rules(query)


def _build_mask_and_exclusions(postings: Postings, row_filter: Filter) -> tuple[Array, Array]:
    """Return the bit mask of every condition except `exclude`, and the excluded rows as int64.

    The mask is empty if there is no other condition, which saves a call into compiled code.
    """
    excluded_rows = row_filter.exclude.astype(np.int64)
    if row_filter.is_exclusion_only:
        return _MATCH_ALL_MASK, excluded_rows
    rules = [(attribute, *ends) for attribute, ends in row_filter.ranges.items()]
    mask = build_filter_mask(
        postings.inverted,
        postings.bounds,
        postings.attributes,
        row_filter.must.astype(np.int64),
        row_filter.never.astype(np.int64),
        (EMPTY_INDICES if row_filter.within is None else row_filter.within).astype(np.int64),
        row_filter.within is not None,
        np.array(rules, np.float64) if rules else _NO_RULES,
    )
    return mask, excluded_rows


def _build_full_mask(postings: Postings, row_filter: Filter) -> Array:
    """Return the bit mask of the rows that meet every condition of `row_filter`."""
    mask, excluded_rows = _build_mask_and_exclusions(postings, row_filter)
    return exclude_rows(mask, excluded_rows, postings.attributes.shape[1])


@compile_cached
def _search_top_k_batch(
    postings: Postings,
    seed_rows: Array,
    field_weights: Array,
    use_prior: bool,
    decay_rules: Array,
    factors: PackedFactors,
    mask: Array,
    k: int,
    tuning: tuple[int, float, int, int, int],
) -> tuple[Array, Array]:
    """Run the loop of `search_top_k_batch`. Each seed overwrites the values in `decay_rules`."""
    rows, scores = np.zeros((len(seed_rows), k), np.int64), np.zeros((len(seed_rows), k))
    starts, stops, row_terms, row_weights = postings.forward
    for index, seed in enumerate(seed_rows):
        entries = slice(starts[seed], stops[seed])
        terms, weights = apply_field_weights(
            row_terms[entries].copy(),
            row_weights[entries].astype(np.float64),
            postings.bounds.stops,
            field_weights,
            not use_prior,
        )
        for rule in decay_rules:
            rule[1] = postings.attributes[int(rule[0]), seed]
        top_rows, top_scores = run_top_k_search(
            postings,
            terms,
            weights,
            use_prior,
            decay_rules,
            factors,
            mask,
            seed_rows[index : index + 1],
            k,
            tuning,
        )
        rows[index, : len(top_rows)], scores[index, : len(top_rows)] = top_rows, top_scores
    return rows, scores


@compile_cached
def apply_field_weights(
    terms: Array, values: Array, field_stops: Array, field_weights: Array, normalise: bool
) -> tuple[Array, Array]:
    """Multiply each field of a sparse vector by its weight, and drop the entries that are zero.

    `terms` is ascending, and `field_stops` gives each field's exclusive last term. `normalise`
    first scales each field to unit L2 norm. Return int32 terms and float64 weights.
    """
    result_terms, weights = np.empty(len(terms), np.int32), np.empty(len(terms))
    count, start = 0, 0
    for field in range(len(field_stops)):
        stop = search_sorted(terms, start, len(terms), field_stops[field])
        if field_weights[field]:
            norm = np.sqrt(np.square(values[start:stop]).sum()) if normalise else 1.0
            for entry in range(start, stop):
                if abs(values[entry]) > 1e-30:
                    result_terms[count] = terms[entry]
                    weights[count] = values[entry] / norm * field_weights[field]
                    count += 1
        start = stop
    return result_terms[:count], weights[:count]


@compile_without_refcount
def _compute_all_scores(
    inverted: SparseVectors,
    attributes: Array,
    terms: Array,
    weights: Array,
    use_prior: bool,
    decay_rules: Array,
    mask: Array,
    scores: Array,
) -> None:
    """Accumulate exact scores into the zeroed `scores`, a term at a time and without pruning."""
    starts, stops, posting_rows, posting_weights = inverted
    for index in range(len(terms)):
        term, weight = terms[index], weights[index]
        for entry in range(np.uint64(starts[term]), np.uint64(stops[term])):
            scores[np.uint32(posting_rows[entry])] += weight * posting_weights[entry]
    for row in range(len(scores)):
        if scores[row]:
            scores[row] *= (
                compute_multiplier(row, attributes, use_prior, decay_rules)
                if is_bit_set(mask, row)
                else 0.0
            )
