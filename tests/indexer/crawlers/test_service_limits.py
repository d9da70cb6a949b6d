"""Crawls against the services' own limits: search depth, replication lag, tokens and pacing."""

import time

import pytest

from harness.fakes.data import FakeArtist, generate_fake_artists
from harness.fakes.services import FakeResponse
from tagaura.indexer.crawlers import listenbrainz


@pytest.fixture
def add_tagged_artists(harness, fake_data, services):
    """Return a function that adds rock artists, for a crawl that uses only MusicBrainz."""
    harness.overrides, services.speed = {"crawl_services": []}, 10_000
    return lambda count: fake_data.add(*(FakeArtist(f"Band {index}") for index in range(count)))


def get_search_offsets(services):
    queries = (request.query for request in services.get_requests("musicbrainz"))
    return [int(query["offset"]) for query in queries if "offset" in query]


def test_tag_crawl_limit_beyond_search_depth_keeps_first_500_hits(harness, add_tagged_artists):
    add_tagged_artists(620)
    summary = harness.crawl(tags=["rock"], limit=600)
    assert (summary.complete, summary.artists) == (True, 500)
    (warning,) = summary.problems
    assert "first 500 hits" in warning and "lastfm_key" in warning


@pytest.mark.parametrize(("max_depth", "hit_count"), [(200, 150), (200, 200), (None, 210)])
def test_tag_crawl_fewer_hits_than_limit_stops_at_hit_count(
    harness, fake_data, services, add_tagged_artists, max_depth, hit_count
):
    fake_data.musicbrainz_max_search_depth = max_depth
    add_tagged_artists(hit_count)
    summary = harness.crawl(tags=["rock"], limit=600)
    assert (summary.complete, summary.artists, summary.problems) == (True, hit_count, [])
    assert get_search_offsets(services) == list(range(0, hit_count, 100))


def test_tag_crawl_later_page_fails_keeps_earlier_pages_and_resumes(
    harness, services, add_tagged_artists
):
    add_tagged_artists(120)
    services.hooks.append(lambda request: "503" if request.query.get("offset") == "100" else None)
    summary = harness.crawl(tags=["rock"])
    assert (summary.complete, summary.artists) == (False, 100)
    assert summary.problems == ["MusicBrainz: HTTP 503"]

    services.hooks.clear()
    summary = harness.crawl(tags=["rock"])
    assert (summary.complete, summary.artists, summary.created) == (True, 120, 20)
    assert get_search_offsets(services).count(0) == 1


def test_tag_crawl_first_page_rejected_reports_failure(harness, services):
    services.fail_always("musicbrainz", FakeResponse({"error": "Bad request"}, 400))
    summary = harness.crawl(tags=["rock"])
    assert (summary.complete, summary.problems) == (False, ["MusicBrainz: HTTP 400"])


def test_wikidata_query_service_lag_omits_maxlag_and_stores_biographies(
    harness, fake_data, services
):
    fake_data.add(*(artists := generate_fake_artists(4)))
    fake_data.wikidata_lag_type, harness.overrides = "wikibase-queryservice", {"http_retries": 0}
    assert harness.crawl(*(artist.mbid for artist in artists)).complete
    assert all(harness.get_artist(artist.mbid).bio == artist.bio for artist in artists)
    first, *later = ("maxlag" in request.query for request in services.get_requests("wikidata"))
    assert first and later and not any(later)


def test_wikidata_database_lag_keeps_maxlag_and_defers_work(harness, fake_data, services):
    artist = fake_data.add(FakeArtist("Lagging", title="Lagging"))
    fake_data.wikidata_lag_type = "db"
    assert harness.crawl(artist.mbid).problems == ["Wikimedia: maxlag"]
    assert all("maxlag" in request.query for request in services.get_requests("wikidata"))


def test_wikimedia_slow_response_delays_next_request_five_seconds(harness, fake_data, services):
    artist = fake_data.add(FakeArtist("Slow", title="Slow"))
    services.hooks.append(
        lambda request: time.sleep(1.1) if request.query.get("action") == "parse" else None
    )
    assert harness.crawl(artist.mbid).complete
    requests = [request for request in services.requests if request.service.startswith("wiki")]
    index = [request.query["action"] for request in requests].index("parse")
    assert requests[index + 1].arrival_time - requests[index].arrival_time >= 6


def test_listenbrainz_status_401_names_token_setting(harness, fake_data):
    artist = fake_data.add(FakeArtist("Popular"))
    fake_data.listenbrainz_required_token = "a-token"
    (problem,) = harness.crawl(artist.mbid).problems
    assert problem.startswith("ListenBrainz: HTTP 401") and "listenbrainz_token" in problem

    harness.overrides = {"listenbrainz_token": "a-token"}
    assert harness.crawl(artist.mbid).complete
    assert harness.get_artist(artist.mbid).listeners == {"listenbrainz": 100}


@pytest.mark.parametrize("error_type", [TypeError, AttributeError, KeyError, ValueError])
def test_crawl_programming_error_in_client_is_raised_not_reported_as_remote(
    harness, monkeypatch, error_type
):
    def raise_error(_rows):
        raise error_type("a bug")

    monkeypatch.setattr(listenbrainz, "_sum_play_counts", raise_error)
    with pytest.raises(error_type, match="a bug"):
        harness.crawl(chart=True)
