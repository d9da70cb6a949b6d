import json

import pytest

import tagaura
from harness.factories import AUTH_HEADERS, build_catalogue, run_tagaura
from harness.fakes.data import make_mbid
from tagaura.domain.artist_names import ArtistRef
from tagaura.music_library.repository import store_library
from tests.service.conftest import create_http_client

SEED = make_mbid("Band 1")
LABS = "/similar-artists/json"


def extract_mbids(response):
    assert response.status_code == 200, response.text
    return [item["MusicBrainzId"] for item in response.json]


def get_top_mbids(ranking, limit):
    return [result.mbid for result in ranking.results if result.mbid][:limit]


@pytest.fixture
def listener_client(writable_directory):
    opened = tagaura.open(writable_directory)
    opened.listeners.record("ann", [{"artist": "Band 50"}])
    opened.clouds.save("calm", {"tags": ["dream pop"], "limit": 4}, "ann")
    return opened


def test_labs_returns_the_similar_ranking_with_integer_scores(http_client, small_directory):
    response = http_client.get(
        f"{LABS}?artist_mbids={SEED.upper()}&algorithm=anything&limit=20"
    ).json
    expected = get_top_mbids(tagaura.open(small_directory).similar("Band 1", limit=100), 20)
    assert [item["artist_mbid"] for item in response] == expected
    assert len(response) == 20
    scores = [item["score"] for item in response]
    assert scores == sorted(scores, reverse=True)
    assert {type(score) for score in scores} == {int}
    assert {item["reference_mbid"] for item in response} == {SEED}


def test_labs_skips_unknown_mbids_and_rejects_malformed_ones(http_client):
    unknown, other = make_mbid("nobody"), make_mbid("Band 50")
    assert http_client.get(f"{LABS}?artist_mbids={unknown}").json == []
    several = http_client.get(
        f"{LABS}?artist_mbids={SEED},{unknown}&artist_mbids={other}&limit=1"
    ).json
    assert [item["reference_mbid"] for item in several] == [SEED, other]
    assert http_client.get(f"{LABS}?artist_mbids=Band 1").json["field"] == "artist_mbids.0"


def test_lidarr_returns_a_full_page_of_artists_with_mbid(http_client, small_directory):
    steer = tagaura.open(small_directory).steer
    assert extract_mbids(http_client.get("/lidarr?artist=Band 0")) == get_top_mbids(
        steer(["Band 0"], limit=99), 15
    )
    steered = steer(
        ["Band 1", {"artist": "Band 50", "weight": 0.1}],
        [{"tag": "dream pop", "weight": -0.1}],
        never=["jazz"],
        limit=99,
    )
    url = "/lidarr?artist=Band 1&artist=Band 50=0.1&less=dream pop=0.1&never=jazz&limit=7"
    assert extract_mbids(http_client.get(url)) == get_top_mbids(steered, 7) != []
    assert http_client.get("/lidarr").status_code == 400


def test_lidarr_mbid_shared_by_two_artists_appears_once(writable_directory):
    duplicates = [
        {"id": f"twin:{n}", "name": f"Twin {n}", "mbid": make_mbid(f"Band {n}")} for n in (1, 2)
    ]
    build_catalogue(
        writable_directory,
        [duplicate | {"tags": {"shoegaze": 58, "dream pop": 7}} for duplicate in duplicates],
    )
    results = extract_mbids(create_http_client(writable_directory).get("/lidarr?artist=t:1"))
    assert len(set(results)) == len(results) == 15
    assert SEED not in results


def test_lists_without_any_mbid_return_503_naming_the_command(tmp_path):
    build_catalogue(tmp_path, [{"name": name, "tags": {"dub": 1}} for name in "ABC"])
    for url in (f"{LABS}?artist_mbids={SEED}", "/lidarr?artist=A"):
        response = create_http_client(tmp_path).get(url)
        assert response.status_code == 503
        assert "`tagaura crawl --fill`" in response.json["detail"]
    assert "3 artists have no MBID" in run_tagaura(tmp_path, "status").stdout


def test_link_grants_access_to_its_list_until_revoked(writable_directory, listener_client):
    http_client, query = create_http_client(writable_directory), {"listener": "ann", "limit": 5}
    assert http_client.get("/lidarr", query_string=query).status_code == 401
    assert http_client.get("/lidarr?cloud=calm").status_code == 401
    link = http_client.post("/api/v1/links", json=query, headers=AUTH_HEADERS).json
    secret = link["url"].removeprefix("http://localhost/lidarr?link=")

    response = http_client.get(link["url"])
    assert (
        extract_mbids(response)
        == get_top_mbids(listener_client.recommend("ann", limit=99), 5)
        != []
    )
    assert response.cache_control.no_store
    assert "ann" not in response.text
    assert http_client.get(f"{link['url']}&limit=1").status_code == 400
    assert (
        http_client.get("/api/v1/links", headers={"Authorization": f"Bearer {secret}"}).status_code
        == 401
    )
    results = http_client.get("/api/v1/links", headers=AUTH_HEADERS).json["links"]
    assert results == [{"id": link["id"], "created": link["created"], "query": query}]
    assert not any(
        secret.encode() in file.read_bytes() for file in writable_directory.glob("catalogue.*")
    )

    listener_client.listeners.block("ann", artists=[response.json[0]["ArtistName"]])
    assert extract_mbids(response)[0] not in extract_mbids(http_client.get(link["url"]))
    assert http_client.delete(f"/api/v1/links/{link['id']}", headers=AUTH_HEADERS).json == {
        "links": []
    }
    assert http_client.get(link["url"]).status_code == 401
    assert http_client.delete(f"/api/v1/links/{10**30}", headers=AUTH_HEADERS).status_code == 404


def test_link_fails_after_its_cloud_or_listener_is_deleted(writable_directory, listener_client):
    http_client = create_http_client(writable_directory)
    listener_client.clouds.save("other secret", {"tags": ["jazz"]}, "ann")
    owned = listener_client.clouds.run("calm", "ann", has_mbid=True).results[0]
    store_library(listener_client.catalogue, "lidarr", [ArtistRef(owned.name)])
    query = {"listener": "ann", "cloud": "calm", "library": "unowned"}
    url = http_client.post("/api/v1/links", json=query, headers=AUTH_HEADERS).json["url"]
    assert len(results := extract_mbids(http_client.get(url))) == 4
    assert owned.mbid not in results

    listener_client.clouds.delete("calm", "ann")
    not_found = http_client.get(url)
    assert not_found.status_code == 404
    assert "calm" not in not_found.text and "secret" not in not_found.text
    assert http_client.post("/api/v1/links", json=query, headers=AUTH_HEADERS).status_code == 404
    listener_client.listeners.delete("ann", reindex=False)
    assert http_client.get(url).status_code == 401


def test_link_commands_add_list_and_revoke_links(writable_directory, listener_client):
    arguments = ["--like", "Band 1", "--less", "dream pop=0.5", "--listener", "ann", "-n", "3"]
    url = run_tagaura(
        writable_directory, "link", "add", *arguments, TAGAURA_PATH_PREFIX="/rec"
    ).stdout.strip()
    assert url.startswith("http://127.0.0.1:8420/rec/lidarr?link=")
    assert (
        len(extract_mbids(create_http_client(writable_directory, path_prefix="/rec").get(url))) == 3
    )
    (link,) = json.loads(run_tagaura(writable_directory, "link", "list", "--json").stdout)["links"]
    assert link["query"]["less"] == ["dream pop=0.5"]
    assert run_tagaura(writable_directory, "link", "revoke", link["id"]).returncode == 0
    assert create_http_client(writable_directory, path_prefix="/rec").get(url).status_code == 401
