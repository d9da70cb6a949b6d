"""A block's bounds, which are partly summed in 16-bit fixed point, are valid and tight."""

import numpy as np
import pytest

from tagaura.core.arrays import make_read_only
from tagaura.scoring.block_bounds import compute_block_bounds
from tagaura.scoring.masks import build_match_all_mask
from tagaura.scoring.simd import WIDTH


@pytest.mark.parametrize("column_count", [1, 3, 12, 64, 100])
def test_compute_block_bounds_covers_exact_sums_closely(column_count):
    rng, row_count = np.random.default_rng(column_count), 3 * WIDTH + 5
    columns = rng.choice([0, 0, 1, 37, 255], (column_count, row_count)).astype(np.uint8)
    columns[:, 0], columns[:, 1] = 255, 0  # the largest sum, and a row without any term
    coefficients = (10 ** rng.uniform(-6, 0, column_count)).astype(np.float32)
    sums, run_starts = np.zeros(4 * WIDTH, np.float32), np.empty(4, np.int64)
    bounds = np.empty_like(sums)
    run_count = compute_block_bounds(
        sums,
        0,
        build_match_all_mask(row_count),
        make_read_only(columns),
        np.arange(column_count) * row_count,
        coefficients,
        np.empty(column_count, np.uint16),
        0.0,
        0.0,
        run_starts,
        bounds,
    )
    expected = coefficients.astype(np.float64) @ columns
    assert run_count == 4
    assert (bounds[:row_count] >= expected * (1 - 1e-5)).all()
    assert (bounds[:row_count] <= expected + expected[0] * 0.006 * column_count).all()
    assert bounds[1] == 0
    assert not bounds[row_count:].any()
