"""Listeners over HTTP and on the command line."""

import json

import pytest
from click.testing import CliRunner
from pytest import approx

from harness.factories import AUTH_HEADERS, wait_until
from tagaura.cli.main import cli
from tagaura.service.api.listeners import routes
from tests.service.conftest import create_http_client

LISTENER = "metal-fan-0"


@pytest.fixture(scope="module")
def http(genre_client):
    return create_http_client(genre_client.settings.data_directory.root)


@pytest.mark.parametrize("route", routes, ids=lambda route: f"{route.method} {route.path}")
def test_listener_route_without_token_returns_401(http, route):
    options = {"query_string" if route.has_query_input else "json": {"listener": LISTENER}}
    assert http.open(route.path, method=route.method, **options).status_code == 401


@pytest.mark.parametrize("model", ["default", "paper"])
def test_recommend_without_token_collapses_experts(http, model):
    body = {"artists": ["Metal 1", "Metal 2"], "reasons": "all", "model": model}
    anonymous = http.post("/api/v1/recommend", json=body)
    authorised = http.post("/api/v1/recommend", json=body, headers=AUTH_HEADERS)
    assert "-fan-" in authorised.text
    assert "-fan-" not in anonymous.text
    for collapsed, visible in zip(
        anonymous.json["results"], authorised.json["results"], strict=True
    ):
        assert collapsed["score"] == approx(visible["score"])
        assert sum(reason["field"] == "experts" for reason in collapsed["reasons"]) <= 1


def test_http_routes_create_query_share_and_delete_listener(client):
    http, listener = create_http_client(client.settings.data_directory.root), {"listener": "a/b ü"}

    def call(method, path, **values):
        location = "json" if method == "POST" else "query_string"
        response = http.open(
            f"/api/v1/{path}", method=method, headers=AUTH_HEADERS, **{location: values}
        )
        assert response.status_code == 200, response.text
        return response.json

    assert call("POST", "listeners", **listener, friends=[LISTENER])["friends"] == [LISTENER]
    assert call("POST", "listener/events", **listener, events=[{"artist": "Jazz 1"}])["plays"] == 1
    assert call("POST", "listener/blocklist", **listener, tags=["acid"])["blocked_tags"] == ["acid"]
    call("POST", "clouds", **listener, name="late", query={"tags": ["swing"]})
    assert call("GET", "listener", **listener)["clouds"] == ["late"]
    assert len(call("GET", "clouds", **listener)["clouds"]) == 1
    assert len(call("GET", "cloud", **listener, name="late", limit=2)["results"]) == 2
    assert call("DELETE", "cloud", **listener, name="late") == {"clouds": []}
    assert call("POST", "recommend", **listener)["results"]
    for path, key in (
        ("cloud", "tags"),
        ("similar", "results"),
        ("clusters", "clusters"),
        ("export", "plays"),
    ):
        assert call("GET", f"listener/{path}", **listener)[key]
    assert call("POST", "listeners", **listener, allow=[LISTENER])["allowed_followers"] == [
        LISTENER
    ]
    for undo in (False, True):
        assert call("POST", "listener/share", **listener, undo=undo)["job"]
        assert call("GET", "listener", **listener)["shared"] is not undo
    job = call("DELETE", "listener", **listener)["job"]
    assert call("GET", "listeners", q="a/b")["total"] == 0
    wait_until(lambda: call("GET", f"jobs/{job}")["state"] not in ("queued", "running"))
    assert call("GET", f"jobs/{job}")["state"] == "done"


def test_cli_commands_create_query_and_share_listener(client):
    def run(*arguments):
        result = CliRunner().invoke(
            cli, ["--data", str(client.settings.data_directory.root), *arguments]
        )
        assert result.exit_code == 0, result.exception
        return result.stdout

    assert LISTENER in run("listener", "add", "ada", "--friend", LISTENER)
    assert "6 plays of 2" in run("listener", "play", "ada", "Jazz 1", "Jazz 2", "--count", "3")
    assert "Likes: Jazz 3" in run("listener", "like", "ada", "Jazz 3")
    assert "Blocked tags: acid" in run("listener", "block", "ada", "--tag", "acid")
    assert "ada" in run("listener", "list", "ad")
    assert "bebop" in run("listener", "cloud", "ada")
    assert "jazz-fan" in run("listener", "similar", "ada")
    assert "Try: Jazz" in run("listener", "clusters", "ada")
    assert len(json.loads(run("listener", "export", "ada"))["listens"]) == 2
    run("cloud", "save", "late", "--more", "swing", "--listener", "ada")
    assert "swing" in run("cloud", "list", "--listener", "ada")
    assert "Jazz" in run("cloud", "run", "late", "--listener", "ada")
    assert LISTENER in run("recommend", "--listener", "ada", "--show-context")
    assert "Allowed followers: both" in run("listener", "add", "ada", "--allow", "both")
    listener_count = client.artist("Jazz 1").listeners
    assert "ada is shared." in run("listener", "share", "ada")
    assert client.artist("Jazz 1").listeners == listener_count + 1
    assert "ada is private." in run("listener", "share", "ada", "--undo")
    edits = ["--only", "aura", "--source", "links=0.5", "--item", "aura:bebop=0"]
    response = json.loads(run("recommend", "--like", "Jazz 1", "Jazz 2", *edits, "--json"))
    assert [seed["name"] for seed in response["seeds"]] == ["Jazz 1", "Jazz 2"]
    assert [source["weight"] for source in response["context"]] == [0.5, 0, 0, 1, 0]
    assert "bebop" not in json.dumps(response["results"])
