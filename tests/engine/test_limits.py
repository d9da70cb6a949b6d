"""The limits that bound one query's cost, and the paths that large queries take."""

import tracemalloc

import pytest

import tagaura
from harness.factories import build_catalogue
from tagaura.engine import term_vectors
from tagaura.errors import InvalidError, TooLargeError
from tagaura.hybrid.sources import aura
from tagaura.schemas import limits
from tagaura.schemas.requests import MAX_FILTER_ARTISTS, SteerRequest, parse_request
from tests.contract.catalogues import generate_records, make_mbid

SEEDS = [f"r:{number}" for number in range(40)]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("limits"), generate_records(seed=2, size=120))


@pytest.mark.parametrize(
    ("name", "count"),
    [("a" * 1000, 5000), ("é" * 1000, 500), ("e\u0301" * 500, 100)],
    ids=["ASCII", "non-ASCII", "not NFKC"],
)
@pytest.mark.parametrize("option", ["artists", "tags", "must", "never", "exclude", "within"])
def test_request_names_past_total_length_are_refused(name, count, option):
    options = {"exclude": [name] * count}
    parse_request(SteerRequest, options)
    with pytest.raises(TooLargeError, match="5,000,000 characters"):
        parse_request(SteerRequest, options | {option: [*options.get(option, []), "a"]})


def test_request_filter_lists_share_one_limit():
    mbids = [make_mbid(number) for number in range(MAX_FILTER_ARTISTS)]
    parse_request(SteerRequest, {"exclude": mbids})
    with pytest.raises(InvalidError, match="100,000"):
        parse_request(SteerRequest, {"exclude": mbids, "within": ["Low"]})


def test_filter_past_name_limit_needs_known_ids(client):
    names = ["Number 1"] * limits.MAX_FILTER_NAMES
    assert client.steer(SEEDS, exclude=[*names, "r:50"], within=["r:51"]).seeds
    with pytest.raises(TooLargeError, match="20,000 artists by name"):
        client.steer(SEEDS, exclude=names, within=["Number 2"])


@pytest.mark.parametrize("method", ["steer", "recommend"])
def test_response_past_reason_limit_is_refused(client, monkeypatch, method):
    query = getattr(client, method)
    options = {"artists": SEEDS, "reasons": "all", "limit": 50}
    count = sum(len(result.reasons) for result in query(**options).results)
    monkeypatch.setattr(limits, "MAX_RESPONSE_REASONS", count)
    assert query(**options).results
    monkeypatch.setattr(limits, "MAX_RESPONSE_REASONS", count - 1)
    with pytest.raises(TooLargeError, match=f"limit is {count - 1:,}") as caught:
        query(**options)
    assert caught.value.members["field"] == "reasons"


def test_recommend_past_aura_term_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(aura, "MAX_CONTEXT_TERMS", 10)
    assert client.recommend(artists=SEEDS, max_terms=10).results
    with pytest.raises(TooLargeError, match="limit is 10"):
        client.recommend(artists=SEEDS, max_terms=1_000_000)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_steer_many_seeds_equals_sorted_sum(client, monkeypatch, model):
    artists = [{"artist": seed, "weight": 1 - number % 3} for number, seed in enumerate(SEEDS * 2)]
    expected = client.steer(artists, model=model, max_terms=20)
    monkeypatch.setattr(term_vectors, "_MAX_SORTED_SEEDS", 1)
    assert expected.results
    assert client.steer(artists, model=model, max_terms=20) == expected


def test_steer_many_filters_finds_blocking_one_in_few_searches(client, monkeypatch):
    index, calls = client.get_snapshot().index, []
    search = index.search_top_k
    monkeypatch.setattr(index, "search_top_k", lambda *args: calls.append(1) or search(*args))
    response = client.steer(SEEDS, never=["stylea"] * 1000, within=[])
    assert response.emptied_by.option == "within"
    assert len(calls) < 20


@pytest.mark.parametrize("model", ["default", "paper"])
def test_recommend_largest_lists_stay_under_memory_budget(real_data_client, model):
    pages = (real_data_client.artists(limit=1000, offset=1000 * page) for page in range(16))
    ids = [artist.id for page in pages for artist in page.results]
    options = {"model": model, "max_terms": limits.MAX_CONTEXT_TERMS, "context_limit": 20_000}
    real_data_client.recommend(artists=ids[:200], **options)  # compiles outside the measurement
    tracemalloc.start()
    try:
        assert real_data_client.recommend(artists=ids, **options).results
        assert tracemalloc.get_traced_memory()[1] < 300 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("url", ["ftp://host/path", "http:/host"])
def test_open_unsupported_url_raises_and_creates_nothing(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidError, match="not a URL"):
        tagaura.open(url)
    assert not list(tmp_path.iterdir())
