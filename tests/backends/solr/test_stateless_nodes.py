"""A query-only service node, which has the Solr URLs and an empty data directory."""

import msgspec
import pytest
import requests

from harness.factories import AUTH_HEADERS, run_server
from tests.backends.solr.fixtures import CATALOGUE_URL

LIKED = [{"artist": "Radiohead"}, {"artist": "Queen"}]


@pytest.fixture(scope="module")
def node_url(starter_client, on_solr, tmp_path_factory):
    values = on_solr(starter_client.settings.data_directory.root).settings.model_dump()
    directory = tmp_path_factory.mktemp("node")
    solr_values = {name: value for name, value in values.items() if name.startswith("solr_")}
    with run_server(directory, **solr_values) as url:
        yield url
    assert not [*directory.rglob("*.sqlite"), *directory.rglob("*.pack")]


def test_artist_queries_on_stateless_node_match_embedded(node_url, starter_client):
    for path, expected in {
        "similar?artist=Queen&never=pop": starter_client.similar("Queen", never=["pop"]),
        "compare?a=Queen&b=Radiohead": starter_client.compare("Queen", "Radiohead"),
        "search?q=radiohed": starter_client.search("radiohed"),
        "artist?artist=Queen": starter_client.artist("Queen"),
        "tag?tag=jazz": starter_client.tag("jazz"),
    }.items():
        response = requests.get(f"{node_url}/api/v1/{path}")
        assert response.content == msgspec.json.encode(expected), path
    for path in ("", "metrics", "2.0/?method=artist.getsimilar&artist=Queen", "api/v1/index"):
        assert requests.get(f"{node_url}/{path}").status_code == 200, path


def test_recommend_on_stateless_node_uses_aura_and_links(node_url, starter_client):
    response = requests.post(f"{node_url}/api/v1/recommend", json={"artists": LIKED})
    assert response.status_code == 200, response.text
    expected = msgspec.to_builtins(starter_client.recommend(artists=LIKED))
    assert expected["results"]
    available = {source["source"] for source in response.json()["context"] if source["available"]}
    assert available == {"aura", "links"}
    assert response.json()["results"] == msgspec.json.decode(
        msgspec.json.encode(expected["results"])
    )


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "artists", [{"name": "Ash"}]),
        ("POST", "jobs", {"kind": "reindex"}),
        ("GET", "jobs/1", None),
        ("GET", "status", None),
        ("POST", "recommend", {"listener": "ada"}),
        ("GET", "similar?artist=Queen&listener=ada", None),
    ],
)
def test_catalogue_request_on_stateless_node_returns_421_with_catalogue_node(
    node_url, method, path, body
):
    response = requests.request(
        method, f"{node_url}/api/v1/{path}", json=body, headers=AUTH_HEADERS
    )
    assert response.status_code == 421, response.text
    assert response.json()["catalogue_node"] == CATALOGUE_URL
