"""The kernel's inner loops: float32 upper bounds for a block of artists, and candidate selection.

A *block* is a range of rows whose accumulators fit in the CPU cache. A *run* is 64 consecutive
rows: one SIMD vector, and one word of the filter mask. Casts of array indices to unsigned types
remove numba's check for negative indices.
"""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.exact import search_sorted
from tagaura.scoring.jit import (
    compile_cached,
    compile_inline,
    compile_without_refcount,
    prefetch,
    prefetch_entries,
)
from tagaura.scoring.masks import is_bit_set
from tagaura.scoring.pruning import TermPlan
from tagaura.scoring.simd import (
    WIDTH,
    count_set_bits,
    count_trailing_zeros,
    load,
    mask_elements,
    select_maximum,
    store,
    sum_columns,
)
from tagaura.scoring.top_k_heap import replace_heap_root, sort_heap, sort_indices_descending

#: The default number of rows in a block.
BLOCK_SIZE = 65_536
#: The prefetch distance in a posting list, in entries.
_POSTING_PREFETCH_DISTANCE = 128
#: The bytes that are prefetched ahead of all columns together, enough to hide the memory latency.
_COLUMN_PREFETCH_BYTES = 8_192
#: Fewer columns do not repay the conversion of `sum_columns`' result to float32, and more would
#: leave too few of its 16 bits for precision.
_MIN_FIXED_POINT_COLUMNS, _MAX_FIXED_POINT_COLUMNS = 3, 64


@compile_cached
def select_initial_candidates(
    posting_rows: Array,
    posting_weights: Array,
    starts: Array,
    plan: TermPlan,
    mask: Array,
    max_count: int,
) -> Array:
    """Return up to `max_count` rows in `mask` that probably score high, to seed the threshold.

    This heuristic reads a fixed budget of postings, from the terms with the highest squared weight
    per posting, and sums them in a direct-mapped hash table. `starts` gives the first posting of
    each query term. A poor choice costs time, but cannot change the result.
    """
    frequencies, weights, row_count = plan.document_frequencies, plan.weights, WIDTH * len(mask)
    posting_budget, slot_count = 20 * max_count + row_count // 200, 1024
    while slot_count < min(2 * posting_budget, row_count, BLOCK_SIZE):
        slot_count *= 2
    slot_rows, sums = np.full(slot_count, -1, np.int32), np.zeros(slot_count, np.float32)
    for index in sort_indices_descending(weights * weights / (frequencies + 1)):
        length = min(frequencies[index], posting_budget) * (weights[index] > 0)
        posting_budget -= length
        weight = np.float32(weights[index])
        for entry in range(np.uint64(starts[index]), np.uint64(starts[index] + length)):
            # On a collision, the row with the larger partial score keeps the slot.
            row = posting_rows[entry]
            slot = np.uint32(row & (slot_count - 1))
            product = weight * posting_weights[entry] * is_bit_set(mask, row)
            total = product + sums[slot] * (slot_rows[slot] == row)
            slot_rows[slot] = row if total > sums[slot] else slot_rows[slot]
            sums[slot] = max(total, sums[slot])
    heap_rows, heap_scores = np.full(max_count, -1, np.int64), np.zeros(max_count)
    for position in range(slot_count):
        if sums[position] > heap_scores[0]:
            replace_heap_root(heap_rows, heap_scores, slot_rows[position], sums[position])
    sort_heap(heap_rows, heap_scores)
    return heap_rows[: np.count_nonzero(heap_scores)]


@compile_without_refcount
def accumulate_postings(
    sums: Array,
    first_row: int,
    rows: Array,
    weights: Array,
    cursors: Array,
    stops: Array,
    query_weights: Array,
    read_mask: Array,
) -> None:
    """Add to `sums`, a term at a time, the postings of the block that begins at `first_row`.

    `sums` is float32, with one accumulator for each row of the block. `rows` and `weights` are the
    entries of the inverted index. The other arrays have one item for each query term: its unread
    postings are `cursors[i]:stops[i]`, and they are read only if `read_mask[i]` is set. The cursors
    of those terms advance past the block.
    """
    stop_row = first_row + len(sums)
    # Only the first block needs this, since each block prefetches the postings of the next.
    for index in range(0 if first_row else len(read_mask)):
        if read_mask[index]:
            _prefetch_posting(rows, weights, cursors[index])
    for index in range(len(read_mask)):
        later = index + 2
        if later < len(read_mask) and read_mask[later] and not first_row:
            prefetch_entries(
                rows, weights, cursors[later], stops[later], _POSTING_PREFETCH_DISTANCE
            )
        if not read_mask[index]:
            continue
        cursor, stop, query_weight = cursors[index], stops[index], np.float32(query_weights[index])
        if cursor < stop and rows[cursor] < first_row:  # an earlier block skipped this term
            cursor = search_sorted(rows, cursor, stop, first_row)
        # Unrolled by 8, with one test of the block's end for the whole group.
        while cursor + 8 <= stop and rows[np.uint64(cursor + 7)] < stop_row:
            _prefetch_posting(rows, weights, cursor + _POSTING_PREFETCH_DISTANCE)
            for step in range(8):
                entry = np.uint64(cursor + step)
                sums[np.uint32(rows[entry] - first_row)] += query_weight * weights[entry]
            cursor += 8
        while cursor < stop and rows[np.uint64(cursor)] < stop_row:
            entry = np.uint64(cursor)
            sums[np.uint32(rows[entry] - first_row)] += query_weight * weights[entry]
            cursor += 1
        cursors[index] = cursor
        _prefetch_posting(rows, weights, cursor + 16)


@compile_inline
def _prefetch_posting(rows: Array, weights: Array, entry: int) -> None:
    prefetch(rows, entry)
    prefetch(weights, entry)


@compile_cached
def allocate_aligned(length: int) -> Array:
    """Return an uninitialised float32 array of `length` items, aligned to a 64-byte cache line."""
    buffer = np.empty(length + 16, np.float32)
    start = np.int64(-buffer.ctypes.data % 64 // 4)
    return buffer[start : start + length]


@compile_without_refcount
def convert_to_fixed_point(coefficients: Array, multipliers: Array) -> tuple[int, float]:
    """Write the `multipliers` of `sum_columns` for the leading non-negative `coefficients`.

    Return their count, or 0 if they are too few, and the factor that makes the result of
    `sum_columns` an upper bound.
    """
    count, total = 0, 1e-35
    while count < min(len(coefficients), _MAX_FIXED_POINT_COLUMNS) and coefficients[count] >= 0:
        total += np.float64(coefficients[count])
        count += 1
    step = total / (2**16 - 1 - 258 * count)
    for index in range(count):
        multipliers[index] = max(int(np.float64(coefficients[index]) / step) + 1, 256)
    return count if count >= _MIN_FIXED_POINT_COLUMNS else 0, 256 * step


@compile_without_refcount
def compute_block_bounds(
    sums: Array,
    first_row: int,
    mask: Array,
    quantised_columns: Array,
    column_starts: Array,
    coefficients: Array,
    multipliers: Array,
    prior_step: float,
    threshold: float,
    run_starts: Array,
    run_bounds: Array,
) -> int:
    """Complete a block's upper bounds, and keep the runs in which one exceeds `threshold`.

    A row's bound is its item of `sums` plus `Σ coefficients · column`, times its quantised prior
    (column 0 times `prior_step`) unless `prior_step` is 0. `quantised_columns` is uint8 of shape
    (columns, artists), in which `column_starts` are flat offsets. `multipliers` is uint16 scratch
    space, as long as `coefficients` or longer. `sums` is reset to zero.

    Return the number of runs kept. For the i-th, `run_starts[i]` receives its first row and
    `run_bounds[64 * i:]` its 64 float32 bounds, which are 0 for the rows outside `mask`.
    """
    last_full_run, run_count = quantised_columns.shape[1] - WIDTH, 0
    fixed_count, fixed_step = convert_to_fixed_point(coefficients, multipliers)
    fixed_starts, fixed_multipliers = column_starts[:fixed_count], multipliers[:fixed_count]
    prefetch_distance = max(_COLUMN_PREFETCH_BYTES // (len(column_starts) + 1), 8 * WIDTH)
    scale = prior_step if prior_step else 1.0  # applied only to the runs that are kept
    scaled_threshold = np.float32(threshold / scale)
    for offset in range(0, len(sums), WIDTH):
        row, total = first_row + offset, load(sums, offset)
        store(sums, offset, 0)
        mask_bits = mask[np.uint64(row // WIDTH)]
        if not mask_bits:
            continue
        added_count = fixed_count if row <= last_full_run else 0
        if added_count:
            total += (
                sum_columns(
                    quantised_columns, fixed_starts, fixed_multipliers, row, prefetch_distance
                )
                * fixed_step
            )
        for index in range(added_count, len(column_starts)):
            start = column_starts[index] + row
            prefetch(quantised_columns, start + prefetch_distance)
            levels = load(quantised_columns, start)
            if coefficients[index] < 0:  # an upper bound then needs the weight rounded down
                levels = select_maximum(levels - 1, 0)
            total += levels * coefficients[index]
        if prior_step:
            prefetch(quantised_columns, row + prefetch_distance)
            total *= load(quantised_columns, row)
        if ~mask_bits:  # unpacking the bits is slow, and most queries have no filter
            total = mask_elements(mask_bits, total)
        if total > scaled_threshold:
            run_starts[np.uint64(run_count)] = row
            store(run_bounds, run_count * WIDTH, total * scale)
            run_count += 1
    return run_count


@compile_without_refcount
def apply_decay_bound(
    run_starts: Array, run_bounds: Array, attributes: Array, decay_rules: Array
) -> None:
    """Multiply `run_bounds` in place by an upper bound on each row's decay, `exp(-distance)`.

    It divides by the cubic Taylor polynomial of `exp(distance)`, which never exceeds the function.
    The distance is first reduced by the error of rounding the rules' values to float32.
    """
    rounding_error = 0.0
    for rule in decay_rules:
        rounding_error += np.fmax(abs(rule[1] - np.float32(rule[1])), 0) * rule[2]
    for run in range(len(run_starts)):
        distance = mask_elements(np.uint64(0), 0)  # a vector of zeros
        for index in range(len(decay_rules)):
            start = np.int64(decay_rules[index, 0]) * attributes.shape[1]
            for element in range(0, WIDTH, 16):
                prefetch(
                    attributes, start + run_starts[min(run + 6, len(run_starts) - 1)] + element
                )
            difference = abs(load(attributes, start + run_starts[run]) - decay_rules[index, 1])
            distance += select_maximum(difference, 0) * decay_rules[index, 2]  # NaN becomes 0
        distance = select_maximum(distance - rounding_error, 0)
        polynomial = ((distance * (1 / 6) + 0.5) * distance + 1) * distance + 1
        store(run_bounds, run * WIDTH, load(run_bounds, run * WIDTH) / polynomial)


@compile_cached
def estimate_kth_upper_bound(bounds: Array, k: int) -> float:
    """Return a threshold that at least `k` values of the float32 `bounds` exceed, or 0.

    It is found by ten bisection steps over the maxima of about `2 * k` interleaved groups.
    """
    maxima, step = np.zeros((2 * k + WIDTH - 1) // WIDTH * WIDTH, np.float32), np.float32(0)
    for start in range(0, len(maxima), WIDTH):
        group_maxima = load(maxima, start)
        for offset in range(start, len(bounds), len(maxima)):
            group_maxima = select_maximum(load(bounds, offset), group_maxima)
        store(maxima, start, group_maxima)
    for maximum in maxima:
        step = max(step, maximum)
    threshold = np.float32(0)
    for _ in range(10):
        step, count_above = step * np.float32(0.5), 0
        for start in range(0, len(maxima), WIDTH):
            count_above += count_set_bits(load(maxima, start) > threshold + step)
        threshold += step * np.float32(count_above >= k)
    return float(threshold)


@compile_without_refcount
def pop_rows_above(run_starts: Array, run_bounds: Array, threshold: float, rows: Array) -> int:
    """Write to `rows`, until it is full, the rows whose bound exceeds `threshold`.

    Return their count. Their bounds are set to zero, so that a later call omits them.
    """
    count = 0
    for run in range(len(run_starts)):
        bits = load(run_bounds, run * WIDTH) > threshold
        while bits and count < len(rows):
            element = count_trailing_zeros(bits)
            rows[count], run_bounds[run * WIDTH + element] = run_starts[run] + element, 0
            bits &= bits - np.uint64(1)
            count += 1
    return count
