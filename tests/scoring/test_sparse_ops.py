import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tagaura.scoring.sparse_ops import select_top_k_positive


@given(st.integers(0, 2**32), st.integers(0, 3_000), st.integers(0, 40), st.floats(0, 1))
def test_select_top_k_positive_with_ties_equals_stable_sort(seed, size, k, density):
    rng = np.random.default_rng(seed)
    values = rng.integers(-5, 30, size) * (rng.random(size) < density**3) / 7
    expected = [index for index in np.argsort(-values, kind="stable")[:k] if values[index] > 0]
    assert select_top_k_positive(values, k).tolist() == expected
