"""Crawls with failing services."""

import logging
import random
from contextlib import suppress

import msgspec
import pytest
import requests

from harness.fakes.data import FakeArtist, generate_fake_artists
from harness.fakes.services import (
    CONTACT,
    FAULTS,
    LASTFM_KEY,
    SERVICES,
    FakeResponse,
    FakeServices,
)
from tagaura.core.settings import get_default_settings
from tagaura.domain.artist import Artist
from tests.indexer.crawlers.test_crawl import EVERY_SERVICE

IMMEDIATE_FAULTS = [fault for fault in FAULTS if fault != "timeout"]


def read_catalogue_contents(harness):
    return sorted(
        (a.name, a.mbid, a.bio, a.tags, a.listeners, sorted(map(repr, a.links)), a.begin)
        for a in harness.list_artists()
    )


@pytest.fixture
def crawl_two_artists(harness, fake_data):
    fake_data.add(*generate_fake_artists(2))
    harness.overrides = dict(EVERY_SERVICE)
    return lambda: harness.crawl("Band 0000", depth=1)


def has_all_sources(artist):
    return bool(artist.bio and artist.tags) and artist.sources.keys() == set(SERVICES) - {"labs"}


@pytest.mark.parametrize("fault", ["429", "503", "502", "html-in-200", "half-json", "truncated"])
def test_crawl_transient_fault_at_every_service_is_retried(
    harness, services, crawl_two_artists, fault
):
    for service in SERVICES:
        services.fail_next(service, fault, fault)
    summary = crawl_two_artists()
    assert (summary.complete, summary.problems) == (True, [])
    assert list(map(has_all_sources, harness.list_artists())) == [True, True]


@pytest.mark.parametrize(
    ("service", "fault"),
    [
        ("wikipedia", "maxlag"),
        ("wikidata", "maxlag"),
        ("lastfm", "error-in-200"),
        ("lastfm", FakeResponse({"error": 29, "message": "Rate limit exceeded"})),
        ("musicbrainz", "error-in-200"),
        ("listenbrainz", "error-in-200"),
        ("musicbrainz", "dropped"),
    ],
)
def test_crawl_error_body_with_status_200_is_retried(
    harness, services, crawl_two_artists, service, fault
):
    services.fail_next(service, fault, fault)
    assert crawl_two_artists().complete
    assert list(map(has_all_sources, harness.list_artists())) == [True, True]


def test_crawl_timeout_at_every_service_is_retried(harness, services, crawl_two_artists):
    harness.overrides["http_timeout"] = 0.4
    for service in SERVICES:
        services.fail_next(service, "timeout")
    assert crawl_two_artists().complete
    assert list(map(has_all_sources, harness.list_artists())) == [True, True]


@pytest.mark.parametrize("service", SERVICES)
def test_crawl_failing_service_keeps_data_and_next_run_completes(
    harness, services, crawl_two_artists, service
):
    crawl_two_artists()
    before = read_catalogue_contents(harness)
    harness.overrides |= {"http_retries": 0}
    for fault in IMMEDIATE_FAULTS:
        harness.expire_checkpoints()
        services.fail_always(service, fault)
        summary = crawl_two_artists()
        assert not summary.complete and summary.problems, fault
        assert read_catalogue_contents(harness) == before, fault
        services.hooks.clear()
    assert crawl_two_artists().complete


@pytest.mark.parametrize("fault", ["429", "maxlag", FakeResponse(b"Not here", 404)])
def test_crawl_wikipedia_failure_is_not_checkpointed_as_missing(
    harness, fake_data, services, fault
):
    artist = fake_data.add(FakeArtist("Throttled", title="Throttled"))
    services.fail_always("wikipedia", fault)
    assert harness.crawl(artist.mbid).unfinished == 1
    services.hooks.clear()

    summary = harness.crawl(refresh=True)

    assert harness.get_artist("Throttled").bio == artist.bio
    assert summary.requests["MusicBrainz"] == 0


def inject_json_faults(value, rng):
    """Return `value` with about 8% of its values replaced and 2% of its keys dropped."""
    if rng.random() < 0.08:
        return rng.choice([None, "", " ", -1, 1e300, True, [], {}, [None], "x" * 2000, "nan"])
    if isinstance(value, dict):
        return {
            k: inject_json_faults(item, rng) for k, item in value.items() if rng.random() > 0.02
        }
    return [inject_json_faults(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(6))
def test_crawl_corrupt_responses_neither_raise_nor_corrupt_catalogue(
    harness, fake_data, services, seed
):
    fake_data.add(*generate_fake_artists(6))
    fake_data.play_counts, fake_data.following = (
        {"me": [(fake_artist, 3) for fake_artist in fake_data.artists]},
        {"me": ["me", "you"]},
    )
    harness.overrides, rng = EVERY_SERVICE, random.Random(seed)

    def serve_corrupt_response(request):
        with suppress(Exception):  # a corrupt response causes requests that the fakes reject
            response = fake_data.handle_request(request)
            return response._replace(body=inject_json_faults(response.body, rng))
        return FakeResponse(b"", 400)

    services.hooks.append(serve_corrupt_response)
    users = ["lastfm:me", "listenbrainz:me"]
    summary = harness.crawl(
        *(a.mbid for a in fake_data.artists), tags=["dub"], users=users, depth=1
    )
    assert summary.artists == len(harness.list_artists())
    for artist in harness.list_artists():
        assert msgspec.json.decode(msgspec.json.encode(artist), type=Artist) == artist
        assert all(count >= 0 for count in (*artist.listeners.values(), *artist.tags.values()))
    services.hooks.clear()
    harness.expire_checkpoints()
    assert harness.crawl(*(fake_artist.mbid for fake_artist in fake_data.artists)).complete
    assert all(
        harness.get_artist(fake_artist.mbid).bio == fake_artist.bio
        for fake_artist in fake_data.artists
    )


def test_refresh_deleted_article_clears_biography(harness, fake_data):
    artist = fake_data.add(FakeArtist("Deleted", title="Deleted"))
    harness.crawl(artist.mbid)
    fake_data.disambiguations.add("Deleted")
    harness.expire_checkpoints()
    harness.crawl(refresh=True)
    assert harness.get_artist("Deleted").bio is None


def test_crawl_unavailable_service_gets_bounded_request_count(harness, fake_data, services):
    fake_data.add(*generate_fake_artists(30))
    services.fail_always("musicbrainz", "503")
    summary = harness.crawl(chart=True)
    assert len(services.get_requests("musicbrainz")) == 5 * 3
    assert summary.problems == ["MusicBrainz: HTTP 503 (30 times)"]
    assert all(artist.bio for artist in harness.list_artists())  # the other services went on
    services.hooks.clear()
    assert harness.crawl(refresh=True).requests == summary.requests | {
        "MusicBrainz": 30,
        "Wikimedia": 0,
        "ListenBrainz": 0,
    }


def test_crawl_long_retry_after_is_honoured_by_next_run(harness, fake_data, services):
    artist = fake_data.add(FakeArtist("Banned", title="Banned"))
    services.fail_next("wikidata", FakeResponse(b"", 429, {"Retry-After": "3600"}))
    for _ in range(2):
        assert "http_max_wait" in harness.crawl(artist.mbid).problems[0]
    assert len(services.get_requests("wikidata") + services.get_requests("wikipedia")) == 1


def test_crawl_truncated_dbpedia_result_is_split_or_reported(harness, fake_data):
    fake_data.add(*generate_fake_artists(6))
    harness.overrides, fake_data.dbpedia_max_rows = EVERY_SERVICE, 1
    assert "truncated" in harness.crawl(chart=True).problems[0]
    assert not any("dbpedia" in artist.sources for artist in harness.list_artists())

    fake_data.dbpedia_max_rows = 3
    assert harness.crawl(chart=True).complete
    for artist in harness.list_artists():
        assert {"Old Label", "Quartets"} < {link.target for link in artist.links}


def test_crawl_redirect_to_other_host_is_not_followed(harness, fake_data, services):
    artist = fake_data.add(FakeArtist("Elsewhere"))
    with FakeServices() as other_host:
        services.fail_always(
            "musicbrainz", FakeResponse(b"", 301, {"Location": f"{other_host.url}/x"})
        )
        assert "another host" in harness.crawl(artist.mbid).problems[0]
        assert not other_host.requests


def test_crawl_secrets_appear_in_no_log_error_url_or_file(harness, fake_data, services, caplog):
    fake_data.add(*generate_fake_artists(5))
    key, token = "bad-key-1234567890", "token-0987654321"
    harness.overrides = {"lastfm_key": key, "listenbrainz_token": token}
    with caplog.at_level(logging.DEBUG):
        summary = harness.crawl(*(artist.mbid for artist in fake_data.artists))

    assert "Invalid API key ***" in summary.problems[0] and not summary.complete
    assert len(services.get_requests("lastfm")) == 1
    visible_text = (
        repr(summary) + caplog.text + "".join(request.url for request in services.requests)
    )
    for secret in (key, token):
        assert secret not in visible_text and secret.encode() not in harness.read_stored_bytes()
    assert {
        request.service for request in services.requests if "Authorization" in request.headers
    } == {"listenbrainz"}


def test_crawl_lastfm_data_stays_within_quota(harness, fake_data, services):
    fake_data.add(*generate_fake_artists(20))
    harness.overrides = {"lastfm_key": LASTFM_KEY, "lastfm_max_mb": 0.008}
    mbids = [artist.mbid for artist in fake_data.artists]
    for _ in range(4):
        summary = harness.crawl(*mbids)
        (size,) = harness.catalogue.db.execute(
            "SELECT (SELECT total(length(patch)) FROM claims WHERE source = 'lastfm')"
            " + (SELECT total(length(found)) FROM crawl_steps WHERE step LIKE 'lastfm%')"
        ).fetchone()
        assert 0 < size <= 8000
    harness.overrides["lastfm_max_mb"] = size / 1e6
    request_count = len(services.get_requests("lastfm"))
    summary = harness.crawl(fake_data.add(FakeArtist("One More", lastfm_tags={"pop": 100})).mbid)
    assert summary.complete and "lastfm_max_mb" in summary.problems[0]
    assert len(services.get_requests("lastfm")) == request_count
    assert get_default_settings()["lastfm_max_mb"] == 100


def test_fake_services_too_fast_client_gets_503():
    with FakeServices(speed=0.01) as services, requests.Session() as session:
        session.trust_env, session.headers["User-Agent"] = False, CONTACT
        url = f"{services.url}/musicbrainz/artist/x?fmt=json"
        assert [session.get(url).status_code for _ in range(8)] == [404] * 7 + [503]


def test_fake_services_settings_replace_every_default_url(services, tmp_path):
    setting_values = services.build_settings(tmp_path).model_dump().values()
    urls = [value for value in setting_values if isinstance(value, str) and "://" in value]
    assert len(urls) >= 7 and all(url.startswith(services.url) for url in urls)
