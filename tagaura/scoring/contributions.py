"""Explanations: splitting exact scores into their contributions by concept and by field.

A *concept* is a set of terms that are shown as one reason, such as the same tag in several fields.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.exact import build_term_table, compute_multiplier, find_term_index
from tagaura.scoring.factors import PackedFactors, compute_factor, pack_factors
from tagaura.scoring.jit import compile_cached, compile_inline, prefetch_entries
from tagaura.scoring.kernel import unpack_query
from tagaura.scoring.types import Query, SparseVectors


class ScoreBreakdown(NamedTuple):
    """Scores and their reasons, in CSR layout.

    Result i's reasons are `offsets[i]:offsets[i + 1]` of `terms` and `contributions`, in descending
    order of absolute contribution.
    """

    scores: Array  # float64, shape (results,)
    by_field: Array  # float64, shape (results, fields); each row sums to the score
    offsets: Array
    terms: Array  # int32; the term that contributes most to the reason's concept
    contributions: Array  # float64
    rests: Array  # float64, shape (results,): the sum of the reasons that are not listed

    def scale_results(self, multipliers: Array) -> None:
        """Multiply each result's score and all its parts by `multipliers[result]`, in place."""
        self.scores[:] *= multipliers
        self.by_field[:] *= multipliers[:, None]
        self.contributions[:] *= multipliers.repeat(self.offsets[1:] - self.offsets[:-1])
        self.rests[:] *= multipliers


def split_scores(
    query: Query,
    concept_hashes: Array,
    field_stops: Array,
    results: SparseVectors,
    attributes: Array,
    max_reasons: int,
    *,
    last_resort: int = -1,
) -> ScoreBreakdown:
    """Score each vector in `results` exactly, and list up to `max_reasons` reasons for it.

    `concept_hashes` has a uint64 for each query term, and `attributes` has shape (attributes,
    results). A term of the field with the index `last_resort` represents its concept only if no
    term of another field matches.
    """
    scoring = *unpack_query(query), pack_factors(query.factors)
    arrays = _split_scores(
        *scoring, concept_hashes, field_stops, *results, attributes, max_reasons, last_resort
    )
    return ScoreBreakdown(*arrays)


@compile_cached
def _split_scores(
    terms: Array,
    weights: Array,
    use_prior: bool,
    decay_rules: Array,
    factors: PackedFactors,
    concept_hashes: Array,
    field_stops: Array,
    starts: Array,
    stops: Array,
    row_terms: Array,
    row_weights: Array,
    attributes: Array,
    max_reasons: int,
    last_resort: int,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Compute the arrays of a `ScoreBreakdown`; see `split_scores`."""
    result_count, term_count = len(starts), len(terms)
    for result in range(result_count):
        prefetch_entries(row_terms, row_weights, starts[result], stops[result], 96)
    # A concept's id is the index of its first query term.
    concepts, fields = _find_first_occurrences(concept_hashes), np.empty(term_count, np.int64)
    field = 0
    for index in range(term_count):
        while terms[index] >= field_stops[field]:
            field += 1
        fields[index] = field
    scores, remainders = np.zeros(result_count), np.zeros(result_count)
    by_field = np.zeros((result_count, len(field_stops)))
    offsets, capacity = np.zeros(result_count + 1, np.int64), 0
    for result in range(result_count):
        capacity += min(stops[result] - starts[result], max_reasons, term_count)
    reason_terms, contributions = np.empty(capacity, np.int32), np.empty(capacity)
    # Scratch arrays for one result. Each concept that it matches gets the next free slot.
    concept_slots, slot_concepts, slot_terms, order, matches = np.full((5, term_count + 1), -1)
    slot_sums, slot_maxima, match_weights = np.empty((3, term_count + 1))
    table, keys = build_term_table(terms)
    for result in range(result_count if term_count else 0):
        # Intersect with the query first, without a branch, which would often be mispredicted.
        match_count = 0
        for entry in range(np.uint64(starts[result]), np.uint64(stops[result])):
            if row_terms[entry] > terms[term_count - 1]:
                break
            index = find_term_index(row_terms[entry], table, keys)
            matches[np.uint32(match_count)] = index
            match_weights[np.uint32(match_count)] = row_weights[entry]
            match_count += index < term_count
        multiplier = compute_multiplier(result, attributes, use_prior, decay_rules)
        slot_count, total = 0, 0.0
        for match in range(match_count):
            index = matches[match]
            product = weights[index] * match_weights[match]
            total += product
            by_field[result, fields[index]] += multiplier * product
            slot = concept_slots[concepts[index]]
            if slot < 0:
                slot = concept_slots[concepts[index]] = slot_count
                slot_concepts[slot], slot_sums[slot], slot_maxima[slot] = concepts[index], 0.0, -1.0
                slot_count += 1
            slot_sums[slot] += multiplier * product
            magnitude = 0.0 if fields[index] == last_resort else abs(product)
            if magnitude > slot_maxima[slot]:
                slot_maxima[slot], slot_terms[slot] = magnitude, terms[index]
        scores[result] = multiplier * total
        cursor, reason_total = offsets[result], 0.0
        for rank in range(_select_largest_magnitudes(slot_sums, slot_count, max_reasons, order)):
            reason_terms[cursor] = slot_terms[order[rank]]
            contributions[cursor] = slot_sums[order[rank]]
            reason_total += contributions[cursor]
            cursor += 1
        if slot_count > max_reasons:
            remainders[result] = scores[result] - reason_total
        offsets[result + 1] = cursor
        for factor in range(len(factors[2])):
            value = compute_factor(
                starts[result], stops[result], row_terms, row_weights, factors, factor
            )
            scores[result] *= value
            remainders[result] *= value
            for field in range(len(field_stops)):
                by_field[result, field] *= value
            for reason in range(offsets[result], cursor):
                contributions[reason] *= value
        for slot in range(slot_count):
            concept_slots[slot_concepts[slot]] = -1
    end = offsets[-1]
    return scores, by_field, offsets, reason_terms[:end], contributions[:end], remainders


@compile_cached
def _find_first_occurrences(hashes: Array) -> Array:
    """Return, for each of the uint64 `hashes`, the index (uint32) of the first that equals it."""
    size = 16
    while size < 4 * len(hashes):
        size *= 2
    table, first_indices = np.full(size, -1, np.int32), np.empty(len(hashes), np.uint32)
    for index in range(len(hashes)):
        slot = np.int64(hashes[index]) & (size - 1)
        while table[slot] >= 0 and hashes[table[slot]] != hashes[index]:
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot] = index
        first_indices[index] = table[slot]
    return first_indices


@compile_inline
def _select_largest_magnitudes(values: Array, length: int, max_count: int, order: Array) -> int:
    """Write to `order` the indices of the largest absolute values in `values[:length]`.

    This is a stable insertion sort that keeps at most `max_count` indices. Return their count.
    """
    count = 0
    for index in range(length):
        position = count
        while position and abs(values[order[position - 1]]) < abs(values[index]):
            order[position] = order[position - 1]
            position -= 1
        order[position] = index
        count = min(count + 1, max_count)
    return count
