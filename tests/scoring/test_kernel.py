"""The pruned top-k search returns exactly what exhaustive scoring returns."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from tagaura.core.arrays import make_read_only
from tagaura.scoring import kernel
from tagaura.scoring.pruning import UpperBounds, build_upper_bounds
from tagaura.scoring.top_k_search import KernelTuning, Postings
from tagaura.scoring.types import ArtistAttribute, Filter, Query, SparseVectors
from tests.scoring.factories import generate_factors


def to_read_only(array, dtype):
    return make_read_only(np.ascontiguousarray(array, dtype))


def to_csr_arrays(matrix):
    return (
        to_read_only(matrix.indptr, np.int64),
        to_read_only(matrix.indices, np.int32),
        to_read_only(matrix.data, np.float32),
    )


def build_postings(matrix, attributes, first_field_stop):
    """Index an artist-by-term `matrix` of two fields, with the array types of a generation."""
    forward, inverted = to_csr_arrays(matrix), to_csr_arrays(matrix.tocsc())
    attributes, term_count = to_read_only(attributes, np.float32), matrix.shape[1]
    field_stops, priors = (
        np.array([first_field_stop, term_count]),
        attributes[ArtistAttribute.PRIOR],
    )
    bounds = build_upper_bounds(*forward, np.diff(inverted[0]), field_stops, priors)
    return Postings(
        SparseVectors.from_csr(*forward),
        SparseVectors.from_csr(*inverted),
        attributes,
        term_count,
        UpperBounds(*map(make_read_only, bounds)),
    )


def generate_corpus(rng, row_count, term_count=60):
    """Return a dense matrix and its postings, with frequent and rare terms, ties and NaNs."""
    density = rng.permutation(0.7 / (1 + np.arange(term_count)) ** 1.3)
    dense = (rng.random((row_count, term_count)) < density) * rng.choice(
        [0.125, 0.25, 0.7], (row_count, term_count)
    )
    attributes = rng.choice([1, 1, 1.5, 2, np.nan], (len(ArtistAttribute), row_count))
    attributes[ArtistAttribute.PRIOR] = rng.choice([0.5, 1, 1, 1.3], row_count)
    return dense.astype(np.float32), build_postings(
        sparse.csr_array(dense), attributes, term_count // 3
    )


def compute_expected_scores(dense, attributes, query, row_filter):
    """Return the scores and the filter's boolean mask, computed with plain numpy."""
    scores = np.zeros(len(dense))
    for term, weight in zip(query.terms, query.weights, strict=True):
        scores += weight * dense[:, term].astype(np.float64)
    factor = attributes[ArtistAttribute.PRIOR].astype(np.float64) if query.prior else 1
    for attribute, value, rate in query.distance_decay:
        factor = factor * np.exp(
            -np.nan_to_num(abs(attributes[attribute].astype(float) - value)) * rate
        )
    for terms, weights, offset, floor in query.factors:
        factor = factor * np.clip(offset + dense[:, terms] @ weights, floor, 1)
    keep_mask = (dense[:, row_filter.must] > 0).all(axis=1) & ~dense[:, row_filter.never].any(
        axis=1
    )
    keep_mask[row_filter.exclude] = False
    if row_filter.within is not None:
        keep_mask &= np.isin(np.arange(len(dense)), row_filter.within)
    for attribute, (low, high) in row_filter.ranges.items():
        keep_mask &= (attributes[attribute] >= low) & (attributes[attribute] <= high)
    return scores * factor * keep_mask, keep_mask


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([1, 50, 3_000, 70_000]))
def test_search_top_k_with_random_filters_equals_exhaustive_ranking(seed, row_count):
    rng = np.random.default_rng(seed)
    dense, postings = generate_corpus(rng, row_count)
    for _ in range(8):
        terms = np.flatnonzero(rng.random(dense.shape[1]) < rng.choice([0.05, 0.3, 1]))
        query = Query(
            terms.astype(np.int32),
            rng.choice([-0.5, 1e-60, 0.25, 1, 1, 2], len(terms)) * rng.choice([1e-200, 1, 1e6]),
            prior=bool(rng.random() < 0.5),
            distance_decay=((ArtistAttribute.FAME, 1.5, 0.25),) * rng.integers(2),
            factors=generate_factors(rng, np.arange(dense.shape[1])),
        )
        row_filter = Filter(
            must=rng.integers(0, 12, rng.choice([0, 0, 0, 1, 2])),
            never=rng.integers(0, 12, rng.choice([0, 0, 1, 2])),
            exclude=rng.integers(0, row_count, rng.choice([0, 1, 200])),
            within=rng.integers(0, row_count, rng.choice([20, row_count]))
            if rng.random() < 0.2
            else None,
            ranges={ArtistAttribute.BAND: (1.5, 2)} if rng.random() < 0.3 else {},
        )
        k = int(rng.choice([1, 15, 400]))
        expected, keep_mask = compute_expected_scores(dense, postings.attributes, query, row_filter)
        scores = kernel.compute_all_scores(postings, query, row_filter)
        np.testing.assert_allclose(scores, expected, rtol=1e-10)
        assert (kernel.compute_keep_mask(postings, row_filter) == keep_mask).all()
        expected_rows = (-scores).argsort(kind="stable")[: min(k, np.count_nonzero(scores > 0))]
        for index in (postings, postings._replace(forward_term_count=0)):
            rows, top_scores = kernel.search_top_k(index, query, row_filter, k)
            assert rows.tolist() == expected_rows.tolist()
            assert top_scores.tolist() == scores[expected_rows].tolist()


def generate_clustered_corpus(rng, row_count, term_count, terms_per_row):
    """Return a matrix and its postings: Zipf-like terms, in clusters that make bounds tight."""
    clusters = rng.integers(0, row_count // 20, row_count)
    terms = (term_count ** rng.random((row_count // 20, terms_per_row))).astype(int)[clusters] - 1
    weights = (
        rng.random((row_count // 20, terms_per_row))[clusters] ** 2
        + 0.05 * rng.random(terms.shape)
        + 1e-6
    )
    matrix = sparse.csr_array(
        (weights.ravel(), (np.arange(row_count).repeat(terms_per_row), terms.ravel()))
    )
    attributes = rng.normal(2000, 15, (len(ArtistAttribute), row_count))
    attributes[rng.random(attributes.shape) < 0.2] = np.nan
    attributes[ArtistAttribute.PRIOR] = rng.lognormal(0, 0.1, row_count) * (
        rng.random(row_count) < 0.95
    )
    return matrix, build_postings(matrix, attributes, 9)


def assert_top_k_is_exact(rng, matrix, postings, query_count, tuning):
    """Compare the search with exhaustive scoring, for random queries and filters."""
    row_count = matrix.shape[0]
    idf = np.log(row_count / np.maximum(postings.inverted.stops - postings.inverted.starts, 1))
    for _ in range(query_count):
        seeds = rng.integers(0, row_count, rng.choice([1, 1, 3, 20]))
        vector = rng.choice([1, 1, 0.3, -0.6], len(seeds)) @ matrix[seeds] * idf ** rng.integers(3)
        terms = np.flatnonzero(vector).astype(np.int32)
        decay_rules = (
            (ArtistAttribute.ERA, rng.normal(2000, 15), 0.01),
            (ArtistAttribute.FAME, 2000.1, rng.random()),
        )
        query = Query(
            terms,
            vector[terms],
            bool(rng.integers(2)),
            decay_rules[: rng.choice([0, 0, 1, 2])],
            generate_factors(rng, terms),
        )
        row_filter = Filter(
            must=rng.integers(0, 40, rng.choice([0, 0, 0, 1])),
            exclude=seeds,
            ranges={ArtistAttribute.BEGIN: (1999.99, 2010.01)} if rng.random() < 0.2 else {},
        )
        k = int(rng.choice([1, 5, 15, 100]))
        scores = kernel.compute_all_scores(postings, query, row_filter)
        positive_rows = np.flatnonzero(scores > 0)
        expected_rows = positive_rows[(-scores[positive_rows]).argsort(kind="stable")[:k]]
        top_rows, top_scores = kernel.search_top_k(postings, query, row_filter, k, tuning)
        assert (top_rows.tolist(), top_scores.tolist()) == (
            expected_rows.tolist(),
            scores[expected_rows].tolist(),
        )


@settings(max_examples=2)
@given(st.integers(0, 2**32), st.integers(200_000, 250_000))
def test_search_top_k_over_several_blocks_is_exact(seed, row_count):
    rng = np.random.default_rng(seed)
    assert_top_k_is_exact(
        rng, *generate_clustered_corpus(rng, row_count, 500, 40), 60, KernelTuning()
    )


@settings(max_examples=30)
@given(
    st.integers(0, 2**32),
    st.sampled_from([64, 512]),
    st.sampled_from([0.05, 0.5, 3.0]),
    st.sampled_from([1, 400]),
)
def test_search_top_k_with_any_tuning_is_exact(seed, block_size, budget_ratio, exact_cost):
    tuning = KernelTuning(block_size, budget_ratio, exact_cost, min_cost=0, min_cost_per_result=0)
    rng = np.random.default_rng(seed)
    assert_top_k_is_exact(rng, *generate_clustered_corpus(rng, 3_000, 2_000, 25), 15, tuning)


@given(st.floats(-4, 4), st.floats(-4, 4), st.integers(1, 130))
def test_range_filter_at_float32_boundaries_is_inclusive(low, high, row_count):
    ends = np.float32([low, high])
    values = np.resize([*ends, *np.nextafter(ends, 9), *np.nextafter(ends, -9), np.nan], row_count)
    _, postings = generate_corpus(np.random.default_rng(0), row_count)
    postings = postings._replace(
        attributes=to_read_only(np.tile(values, (len(ArtistAttribute), 1)), np.float32)
    )
    keep_mask = kernel.compute_keep_mask(
        postings, Filter(ranges={max(ArtistAttribute): (low, high)})
    )
    assert keep_mask.tolist() == [low <= value <= high for value in values.tolist()]
