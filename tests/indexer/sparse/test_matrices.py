"""The compiled sparse operations, compared with dense numpy equivalents."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tagaura.core import parallel
from tagaura.indexer.sparse.field_matrix import (
    count_column_entries,
    filter_entries,
    mask_shared_entries,
)
from tagaura.indexer.sparse.products import compute_pair_products, prepare_top_k_sums
from tagaura.indexer.sparse.top_k import compute_row_ranks, multiply_top_k, select_row_top_k
from tagaura.indexer.sparse.weighting import (
    compute_column_tf_idf,
    compute_row_norms,
    compute_tf_idf,
    normalise_rows,
)

SEEDS = st.integers(0, 999)


def make_random_matrix(seed, row_count, column_count, density=0.4):
    rng = np.random.default_rng(seed)
    values = rng.integers(1, 9, (row_count, column_count)) * (
        rng.random((row_count, column_count)) < density
    )
    return sparse.csr_array(values.astype(np.float32))


def compute_dense_ranks(matrix):
    return (-matrix.toarray()).argsort(kind="stable").argsort()


@given(SEEDS, st.integers(1, 70))
def test_select_row_top_k_with_ties_prefers_lower_column(seed, k):
    matrix = make_random_matrix(seed, 6, 150)
    assert (
        select_row_top_k(matrix, k).toarray()
        == matrix.toarray() * (compute_dense_ranks(matrix) < k)
    ).all()
    assert (compute_row_ranks(matrix) == compute_dense_ranks(matrix)[matrix.nonzero()]).all()


@given(SEEDS, st.integers(1, 70))
def test_multiply_top_k_in_blocks_matches_dense_product(seed, k):
    left, right = make_random_matrix(seed, 7, 5), make_random_matrix(seed + 1, 5, 90)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "BLOCK_ROWS", 3)
        product = multiply_top_k(left, right, k)
    dense_product, pruned = (left @ right).toarray(), product.toarray()
    assert product.has_sorted_indices
    assert (pruned[pruned > 0] == dense_product[pruned > 0]).all()
    assert (np.sort(pruned)[:, -k:] == np.sort(dense_product)[:, -k:]).all()
    assert (np.count_nonzero(pruned, axis=1) <= k).all()


@given(SEEDS, st.integers(1, 200))
def test_top_k_sums_with_skipped_columns_match_dense_product(seed, column_count):
    left = make_random_matrix(seed, 9, 20)
    right = make_random_matrix(seed + 1, 20, column_count, density=np.linspace(0, 0.3, 20)[:, None])
    dense_product, skipped_columns = (left @ right).toarray(), np.full(9, -1)
    skipped_columns[:4] = dense_product[:4].argmax(axis=1)
    dense_product[np.arange(4), skipped_columns[:4]] = 0
    assert (
        prepare_top_k_sums(right, 5)(left, skipped_columns)
        == np.sort(dense_product)[:, -5:].sum(axis=1)
    ).all()


@given(SEEDS)
def test_pair_products_random_pairs_equal_dot_products(seed):
    vectors, pairs = make_random_matrix(seed, 6, 8), make_random_matrix(seed + 1, 6, 6)
    expected = (vectors @ vectors.T).toarray()[pairs.nonzero()]
    assert (compute_pair_products(vectors, pairs) == expected).all()


@given(SEEDS)
def test_counts_norms_and_filters_random_matrix_match_dense(seed):
    matrix, other = make_random_matrix(seed, 8, 5), make_random_matrix(seed + 1, 8, 5)
    dense = matrix.toarray()
    assert (count_column_entries(matrix) == np.count_nonzero(dense, axis=0)).all()
    assert compute_row_norms(matrix) == pytest.approx(np.linalg.norm(dense, axis=1))
    shared = filter_entries(matrix, mask_shared_entries(matrix, other))
    assert (shared.toarray() == dense * (other.toarray() > 0)).all()


@given(SEEDS)
def test_column_tf_idf_random_counts_equals_row_tf_idf_of_transpose(seed):
    counts = make_random_matrix(seed, 8, 5)
    expected = normalise_rows(compute_tf_idf(counts.T.tocsr())).T
    assert compute_column_tf_idf(counts).toarray() == pytest.approx(expected.toarray())
