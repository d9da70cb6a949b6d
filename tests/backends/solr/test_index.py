"""The Solr `Index` returns the same results as the embedded one."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.factories import build_catalogue
from tagaura.backends.solr import index as solr_index
from tagaura.backends.solr import query_builder
from tagaura.errors import InvalidError, TooLargeError
from tagaura.index.analyzers import MATCH_ALL_TERM
from tagaura.index.protocol import MAX_SIMILAR_TAGS
from tagaura.scoring.fields import CLOUD, NAMES, PAPER, TOPICS
from tagaura.scoring.types import ArtistAttribute, Filter, Query
from tests.backends.solr.fixtures import create_admin_client
from tests.scoring.factories import generate_factors

#: The sources that need no catalogue.
STATELESS_SOURCES = {"aura": 1, "links": 1, "friends": 0, "experts": 0, "listeners": 0}


@pytest.fixture(scope="module")
def indexes(starter_client, on_solr):
    """The starter catalogue's embedded index and its Solr index."""
    return starter_client.get_snapshot().index, on_solr(
        starter_client.settings.data_directory.root
    ).get_snapshot().index


def assert_same_top_k(indexes, query, row_filter, k):
    """Assert that both indexes return the same rows and scores, and return the rows."""
    expected, actual = (index.search_top_k(query, row_filter, k) for index in indexes)
    assert actual[0].tolist() == expected[0].tolist()
    assert actual[1] == pytest.approx(expected[1], rel=1e-9, abs=0)
    return expected[0]


def generate_query(index, rng):
    """Return a query on a few artists' terms, with weights of any magnitude and sign."""
    vectors = index.get_vectors(rng.integers(index.manifest.artists, size=rng.integers(1, 4)))
    terms = np.unique(
        np.concatenate([vectors.get_vector(row)[0] for row in range(len(vectors.starts))])
    )
    weights = rng.lognormal(0, 2, len(terms))
    weights *= rng.choice([1, 1, 1e-20, 1e12])
    weights[rng.random(len(terms)) < rng.choice([0, 0.3])] *= -1
    decay_rules = ((ArtistAttribute.ERA, 1985.5, 0.02), (ArtistAttribute.FAME, 0.5, 0.7))[
        : rng.integers(3)
    ]
    return Query(terms, weights, bool(rng.integers(2)), decay_rules, generate_factors(rng, terms))


def generate_filter(index, rng):
    """Return a random conjunction of every kind of condition."""
    tags = np.arange(*index.manifest.fields[CLOUD], dtype=np.int32)
    common = tags[np.argsort(-index.get_document_frequencies(tags))[:10]]
    parts = [
        Filter(must=rng.choice(common, 1)),
        Filter(never=np.array([*rng.choice(common, 2), -1], np.int32)),
        Filter(exclude=rng.integers(index.manifest.artists, size=rng.choice([3, 300]))),
        Filter(within=rng.integers(index.manifest.artists, size=300)),
        Filter(ranges={ArtistAttribute.PERCENTILE: (20.5, math.inf)}),
        Filter(ranges={ArtistAttribute.BEGIN: (-math.inf, 1990), ArtistAttribute.BAND: (1, 2)}),
    ]
    row_filter = Filter()
    for part in parts:
        row_filter &= part if rng.random() < 0.3 else Filter()
    return row_filter


@given(seed=st.integers(0, 2**32), k=st.sampled_from([1, 15, 1000]))
def test_top_k_and_rank_for_random_queries_match_embedded(indexes, seed, k):
    rng = np.random.default_rng(seed)
    query, row_filter = generate_query(indexes[0], rng), generate_filter(indexes[0], rng)
    rows = assert_same_top_k(indexes, query, row_filter, k)
    row = int(rows[-1] if len(rows) and seed % 2 else rng.integers(indexes[0].manifest.artists))
    assert indexes[1].compute_rank(query, row_filter, row) == indexes[0].compute_rank(
        query, row_filter, row
    )


def test_top_k_beyond_clause_limit_matches_embedded(indexes):
    terms = np.arange(5_000, dtype=np.int32)
    weights = np.random.default_rng(0).normal(size=len(terms))
    assert len(assert_same_top_k(indexes, Query(terms, weights, prior=True), Filter(), 15)) == 15
    rare = np.arange(*indexes[0].manifest.fields[NAMES], dtype=np.int32)
    rare = rare[indexes[0].get_document_frequencies(rare) == 1][:1_100]
    tags = terms[:1000]
    row_filter = Filter(never=rare, exclude=np.arange(70), ranges={ArtistAttribute.BAND: (0, 3)})
    assert len(assert_same_top_k(indexes, Query(tags, np.ones(1000)), row_filter, 15))
    assert not len(assert_same_top_k(indexes, Query(tags, np.ones(1000)), Filter(must=rare), 15))


@given(seed=st.integers(0, 2**32))
@settings(max_examples=10)
def test_top_k_with_truncated_query_matches_embedded(indexes, seed):
    rng = np.random.default_rng(seed)
    query, row_filter = generate_query(indexes[0], rng), generate_filter(indexes[0], rng)
    with pytest.MonkeyPatch.context() as patch:
        for module in (query_builder, solr_index):
            patch.setattr(module, "MAX_QUERY_TERMS", len(query.terms) // 3)
        rows = assert_same_top_k(indexes, query, row_filter, 15).tolist()
        for row in (0, *rows[-1:]):
            assert indexes[1].compute_rank(query, row_filter, row) == indexes[0].compute_rank(
                query, row_filter, row
            )


def test_top_k_with_truncated_query_beyond_depth_raises_too_large(indexes, monkeypatch):
    for module in (query_builder, solr_index):
        monkeypatch.setattr(module, "MAX_QUERY_TERMS", 10)
    monkeypatch.setattr(solr_index, "MAX_RANKING_DEPTH", 20)
    with pytest.raises(TooLargeError, match="max_terms"):
        indexes[1].search_top_k(Query(np.arange(400, dtype=np.int32), np.ones(400)), Filter(), 15)


def test_term_lookups_in_every_field_match_embedded(indexes):
    embedded, solr = indexes
    for field, (start, stop) in embedded.manifest.fields.items():
        terms = np.arange(start, stop)
        texts = embedded.get_term_texts(terms)
        assert solr.get_term_texts(terms) == texts
        keys = [key for key, _ in texts] + ["no such key", "rock", '") OR *:* {!']
        assert solr.find_terms(field, keys).tolist() == embedded.find_terms(field, keys).tolist()
        assert (
            solr.get_document_frequencies(terms).tolist()
            == embedded.get_document_frequencies(terms).tolist()
        )
        assert (
            solr.get_concept_hashes(terms).tolist() == embedded.get_concept_hashes(terms).tolist()
        )
    names = embedded.find_terms(NAMES, [MATCH_ALL_TERM, "name:queen"])
    terms = np.concatenate([names, embedded.find_terms(PAPER, ["rock"])])
    assert (terms >= 0).all()
    for actual, expected in zip(
        solr.get_postings(terms), embedded.get_postings(terms), strict=True
    ):
        assert actual.tolist() == expected.tolist()
    for term in range(*embedded.manifest.fields[TOPICS], 25):
        actual, expected = (
            index.find_similar_topics(term, MAX_SIMILAR_TAGS) for index in (solr, embedded)
        )
        assert actual[0].tolist() == expected[0].tolist()
        assert actual[1] == pytest.approx(expected[1], rel=1e-9)


def test_top_k_beyond_max_depth_raises_invalid(indexes, monkeypatch):
    monkeypatch.setattr(solr_index, "MAX_RANKING_DEPTH", 100)
    match_all = Query(indexes[0].find_terms(NAMES, [MATCH_ALL_TERM]), np.ones(1))
    assert len(assert_same_top_k(indexes, match_all, Filter(within=np.arange(100)), 500)) == 100
    with pytest.raises(InvalidError, match="must not exceed 100"):
        indexes[1].search_top_k(match_all, Filter(), 101)


def test_queries_with_ties_extreme_counts_and_solr_syntax_match_embedded(tmp_path, on_solr):
    syntax_text = '{!func} "a" OR *:* \\ ${x}&rows=1'
    records = [{"name": f"Twin {number}", "tags": {"drone": 3}} for number in range(1_200)]
    records += [
        {"name": syntax_text, "tags": {syntax_text: 5, "drone": 2, "folk": 1}},
        {"name": "Loud", "tags": {"folk": 10**12, syntax_text: 10**12}},
        {"name": "Quiet", "tags": {"folk": 1}},
        {"name": "Quieter", "tags": {"folk": 2}},
        {"name": "Silent"},
    ]
    embedded, solr = build_catalogue(tmp_path, records), on_solr(tmp_path, solr_cache_mb=0)
    for run_query in (
        lambda client: client.similar("Twin 7", offset=40),
        lambda client: client.similar(syntax_text, must=[syntax_text]),
        lambda client: client.similar("Silent"),
        lambda client: client.why_not("Twin 900", artists=["Twin 7"]),
        lambda client: client.search(syntax_text),
        lambda client: client.tag("folk", limit=3),
        lambda client: client.artists(offset=500),
    ):
        assert run_query(solr) == run_query(embedded)


def test_real_catalogue_on_four_shards_matches_embedded(real_data_client, on_solr):
    solr = on_solr(real_data_client.settings.data_directory.root)
    shards = create_admin_client(solr.settings).get_live_replicas(
        solr.get_snapshot().index.collection
    )
    assert len(shards) == 4
    assert len({replica["node_name"] for replicas in shards.values() for replica in replicas}) == 2
    rows = np.random.default_rng(0).integers(
        real_data_client.get_snapshot().manifest.artists, size=15
    )
    seeds = [
        summary.id for summary in real_data_client.get_snapshot().index.get_artist_summaries(rows)
    ]
    seeds += [artist.id for artist in real_data_client.artists(limit=10).results]
    for seed in seeds:
        for model in ("default", "paper"):
            assert solr.similar(seed, model=model) == real_data_client.similar(seed, model=model)
    cloud = (seeds, [{"tag": "pop", "weight": -2}])
    options = {"never": ["rock"], "active_after": 1990, "reasons": "all", "limit": 100}
    assert len(real_data_client.steer(*cloud, **options).results) == 100
    assert solr.steer(*cloud, **options) == real_data_client.steer(*cloud, **options)
    paper_options = {"model": "paper", "never": ["pop"]}
    many_seeds = [artist.id for artist in real_data_client.artists(limit=1000).results]
    for run_query in (
        lambda client: client.steer(many_seeds),
        lambda client: client.recommend(artists=seeds, sources=STATELESS_SOURCES).results,
        lambda client: (
            client.recommend(artists=seeds, sources=STATELESS_SOURCES, **paper_options).results
        ),
        lambda client: client.search("beatls"),
        lambda client: client.search("liverpool band", field="bio"),
        lambda client: client.tag("jazz"),
        lambda client: client.artist(seeds[-1]),
        lambda client: client.why_not(seeds[-2], artists=[seeds[-1]]),
    ):
        assert run_query(solr) == run_query(real_data_client)
