"""A whole music library as the seeds."""

import pytest

from tests.contract.catalogues import AWKWARD_NAMES, make_mbid
from tests.hybrid.fixtures import build_with_listeners
from tests.service.conftest import create_http_client

OTHERS = [{"name": f"Other {n}", "mbid": make_mbid(n), "tags": {"rock": 1 + n}} for n in range(5)]


@pytest.fixture(scope="module")
def http_client(tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("library")
    names = [*AWKWARD_NAMES, "Muse feat. Björk"]
    owned = [{"id": f"n:{n}", "name": name, "tags": {"rock": 3}} for n, name in enumerate(names)]
    build_with_listeners(data_directory, [*owned, *OTHERS, {"name": "Apart", "tags": {"bebop": 1}}])
    return create_http_client(data_directory)


def test_similar_awkward_name_in_url_resolves(http_client):
    for name in AWKWARD_NAMES:
        response = http_client.get("/api/v1/similar", query_string={"artist": name})
        assert [seed["name"] for seed in response.json["seeds"]] == [name]


@pytest.mark.parametrize("route", ["steer", "recommend"])
def test_ranking_library_seeds_excludes_seeds_and_guest_credits(http_client, route):
    results = http_client.post(f"/api/v1/{route}", json={"artists": AWKWARD_NAMES}).json["results"]
    assert {result["name"]: result["mbid"] for result in results} == {
        o["name"]: o["mbid"] for o in OTHERS
    }
    scores = [result["score"] for result in results]
    assert scores == sorted(scores, reverse=True)
