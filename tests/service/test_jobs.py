"""The routes for jobs, schedules and writing artists."""

import pytest

from harness.factories import AUTH_HEADERS, TOKEN
from tagaura.catalogue.artists import iter_artists, merge_artists
from tagaura.indexer.jobs.executor import run_next_job
from tagaura.service.api import jobs
from tagaura.service.app import create_app
from tests.faults.fixtures import generate_records
from tests.jobs.conftest import catalogue, settings

__all__ = ["catalogue", "settings"]


@pytest.fixture
def http_client(settings):
    return create_app(settings.with_values(token=TOKEN)).test_client()


@pytest.fixture
def call_api(http_client):
    def call_api(method, path, body=None, *, status=200):
        response = http_client.open(
            f"/api/v1/{path}", method=method, json=body, headers=AUTH_HEADERS
        )
        assert response.status_code == status, response.text
        return response.json

    return call_api


def list_artist_names(catalogue):
    return sorted(artist.name for artist in iter_artists(catalogue))


def test_job_routes_without_token_return_401(http_client):
    for route in jobs.routes:
        path = route.path.replace("<job>", "1").replace("<schedule>", "1")
        assert http_client.open(path, method=route.method).status_code == 401


def test_artist_writes_after_reindex_appear_in_search(call_api, settings):
    def reindex_and_search():
        run_next_job(settings, "reindex")
        return [result["name"] for result in call_api("GET", "search?q=low")["results"]]

    response = call_api(
        "POST", "artists", [*generate_records("base", 3), {"name": "Low", "tags": {"dub": 1}}]
    )
    assert (response["stored"], response["created"], response["ids"][0]) == (4, 4, "base:0")
    assert reindex_and_search() == ["Low"]
    assert call_api("GET", f"jobs/{response['job']}")["state"] == "done"

    change = [{"id": response["ids"][3], "name": "Low Tide"}]
    assert call_api("POST", "artists", change)["changed"] == 1
    assert reindex_and_search() == ["Low Tide"]
    again = call_api("POST", "artists", change)
    assert (again["changed"], again["job"], again["ids"]) == (0, None, response["ids"][3:])

    assert (
        len(call_api("DELETE", f"artists?artist=low tide&artist={again['ids'][0]}")["deleted"]) == 1
    )
    assert reindex_and_search() == []


def test_put_artists_merged_artist_returns_surviving_id(call_api, catalogue):
    call_api("POST", "artists", generate_records("base", 2))
    merge_artists(catalogue, "base:0", "base:1")
    assert call_api("POST", "artists", [{"id": "base:1", "bio": "x"}])["ids"] == ["base:0"]


@pytest.mark.parametrize("valid_count", [1, 2_500])
@pytest.mark.parametrize(
    ("invalid_record", "field"),
    [
        ({"id": "nameless"}, ".name"),
        ({"name": "Low", "mbid": "12"}, ".mbid"),
        ({"name": "Low", "listeners": -1}, ".listeners"),
        ({"name": "Low", "tag": {"dub": 1}}, ".tag"),
    ],
)
def test_put_artists_invalid_record_is_named_and_nothing_is_stored(
    call_api, catalogue, valid_count, invalid_record, field
):
    valid_records = [{"name": f"Band {number}"} for number in range(valid_count)]
    assert (
        call_api("POST", "artists", [*valid_records, invalid_record], status=400)["field"]
        == f"[{valid_count}]{field}"
    )
    assert list_artist_names(catalogue) == []


def test_delete_artists_unknown_or_ambiguous_name_deletes_nothing(call_api, catalogue):
    call_api(
        "POST", "artists", [{"id": n, "name": name} for n, name in zip("123", "ABB", strict=True)]
    )
    call_api("DELETE", "artists?artist=A&artist=C", status=404)
    assert call_api("DELETE", "artists?artist=A&artist=B", status=409)["ids"] == ["2", "3"]
    call_api("DELETE", "artists", status=400)
    assert list_artist_names(catalogue) == ["A", "B", "B"]


def test_job_routes_queue_list_and_cancel_jobs(call_api):
    job = call_api("POST", "jobs", {"kind": "reindex"}, status=202)
    assert call_api("GET", f"jobs/{job['id']}") == job
    assert (job["state"], job["request"]) == ("queued", {"kind": "reindex", "full": False})
    crawl = call_api("POST", "jobs", {"kind": "crawl", "tags": ["dub"], "limit": 5}, status=202)
    assert call_api("GET", "jobs")["jobs"] == [crawl, job]
    assert call_api("POST", f"jobs/{job['id']}/cancel", status=202)["state"] == "cancelled"
    assert (
        call_api("GET", "jobs?state=queued")["jobs"] == call_api("GET", "jobs?kind=crawl")["jobs"]
    )
    call_api("GET", "jobs/nothing", status=404)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kind": "nap"}, "kind"),
        ({"kind": "reindex", "full": "very"}, "full"),
        ({"kind": "crawl"}, "artists"),
        ({"kind": "crawl", "chart": True, "depth": 99}, "depth"),
        ({"kind": "library", "name": "attic"}, "name"),
    ],
)
def test_submit_job_invalid_request_names_the_field(call_api, body, field):
    assert call_api("POST", "jobs", body, status=400)["field"] == field


def test_schedule_routes_create_list_and_delete_schedules(call_api):
    body = {"job": {"kind": "crawl", "refresh": True}, "every_hours": 24}
    schedule = call_api("POST", "schedules", body, status=201)
    assert call_api("GET", "schedules") == {"schedules": [schedule | body]}
    call_api("POST", "schedules", body | {"every_hours": 0}, status=400)
    assert call_api("DELETE", f"schedules/{schedule['id']}") == schedule
    call_api("DELETE", f"schedules/{schedule['id']}", status=404)
