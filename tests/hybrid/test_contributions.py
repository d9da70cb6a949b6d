"""The sparse contribution kernels, against dense numpy references."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tagaura.hybrid.contributions import allocate_group_offsets, select_largest_by_group


@given(
    arrays(np.float64, (4, 7), elements=st.integers(-3, 3)),
    st.integers(0, 8),
    st.permutations(range(28)),
)
def test_select_largest_any_entry_order_equals_stable_sort(matrix, limit, order):
    groups, keys = np.divmod(np.array(order), 7)
    values = matrix[groups, keys]
    offsets = allocate_group_offsets(groups, values, 4, limit)
    top_keys, top_values, rests = select_largest_by_group(groups, keys, values, offsets)
    for group, row in enumerate(matrix):
        expected = (-np.abs(row)).argsort(kind="stable")[: min(limit, np.count_nonzero(row))]
        span = slice(*offsets[group : group + 2])
        assert top_keys[span].tolist() == expected.tolist()
        assert top_values[span].tolist() == row[expected].tolist()
        assert rests[group] == row.sum() - row[expected].sum()
