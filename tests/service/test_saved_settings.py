"""Settings that are saved over HTTP, and the test of a music server's connection."""

import stat

import pytest

from harness.factories import AUTH_HEADERS
from harness.fakes.responses import FakeResponse
from harness.fakes.services import FakeServices
from tagaura.core.settings import Settings, get_default_settings
from tagaura.core.settings.saved import SAVEABLE_NAMES, SECRET_NAMES
from tests.service.conftest import create_http_client

KEY = "secret-lidarr-key"
LIDARR_ARTISTS = [{"artistName": "Band 1", "statistics": {"trackFileCount": 3}}]


@pytest.fixture
def server():
    """A loopback server that answers like Lidarr under any path, and records its requests."""
    with FakeServices() as services:
        services.hooks.append(
            lambda request: (
                FakeResponse(LIDARR_ARTISTS)
                if request.headers.get("X-Api-Key") == KEY
                else FakeResponse(b"", 401)
            )
        )
        yield services


@pytest.fixture
def http_client(writable_directory, server):
    return create_http_client(writable_directory, **server.build_setting_values())


def post_values(http_client, path="", server=None, **values):
    body = {"values": values} | ({"server": server} if server else {})
    return http_client.post(f"/api/v1/settings{path}", json=body, headers=AUTH_HEADERS)


def test_every_saveable_credential_is_secret():
    assert set(SAVEABLE_NAMES) <= get_default_settings().keys()
    credentials = {
        name for name in SAVEABLE_NAMES if name.endswith(("_key", "_password", "_token"))
    }
    assert credentials - {"subsonic_send_plain_password"} == SECRET_NAMES


def test_saved_value_reaches_other_workers_and_running_processes(http_client, writable_directory):
    other_worker, running_settings = (
        create_http_client(writable_directory),
        Settings.load(writable_directory),
    )
    for is_required, status in ((True, 401), (None, 200)):
        assert post_values(http_client, require_sign_in=is_required).status_code == 200
        assert other_worker.get("/api/v1/tags").status_code == status
        running_settings = running_settings.reload_saved_values()
        assert running_settings.require_sign_in == bool(is_required)
        assert "TAGAURA_REQUIRE_SIGN_IN" not in running_settings.to_environment()


def test_credentials_are_stored_privately_and_never_returned(
    http_client, server, writable_directory
):
    responses = [
        post_values(http_client, lidarr_url=f"{server.url}/a", lidarr_key=KEY),
        post_values(http_client, lidarr_url="no address", lidarr_key=KEY),
        http_client.get("/api/v1/settings", headers=AUTH_HEADERS),
    ]
    assert [(response.status_code, KEY in response.text) for response in responses] == [
        (200, False),
        (400, False),
        (200, False),
    ]
    assert responses[2].json["settings"]["lidarr_key"] == {
        "value": None,
        "is_set": True,
        "locked": False,
    }
    assert stat.S_IMODE((writable_directory / "saved-settings.toml").stat().st_mode) == 0o600
    assert KEY not in (writable_directory / "saved-settings.toml").read_text()
    assert Settings.load(writable_directory).lidarr_key == KEY
    (writable_directory / "connections.key").unlink()
    assert Settings.load(writable_directory).lidarr_key == ""


def test_connection_test_stores_nothing_and_explains_a_refusal(
    http_client, server, writable_directory
):
    values = {"server": "lidarr", "lidarr_url": f"{server.url}/a"}
    assert post_values(http_client, "/test", lidarr_key=KEY, **values).json["artists"] == 1
    assert (
        "lidarr_key" in post_values(http_client, "/test", lidarr_key="x", **values).json["problem"]
    )
    assert not Settings.load(writable_directory).lidarr_url


@pytest.mark.parametrize("method", ["test", "save", "settings file"])
def test_stored_credential_is_not_sent_to_a_changed_address(
    http_client, server, writable_directory, method
):
    old_url, new_url = f"{server.url}/old", f"{server.url}/new"
    post_values(http_client, lidarr_url=old_url, lidarr_key=KEY)
    assert post_values(http_client, "/test", "lidarr", lidarr_url=old_url).json["artists"] == 1
    server.requests.clear()
    if method == "save":
        post_values(http_client, lidarr_url=new_url)
    elif method == "settings file":
        (writable_directory / "settings.toml").write_text(f'lidarr_url = "{new_url}"')
        http_client = create_http_client(writable_directory, **server.build_setting_values())
    values = {"lidarr_url": new_url} if method == "test" else {}
    assert "lidarr_key" in post_values(http_client, "/test", "lidarr", **values).json["problem"]
    assert server.requests == []


@pytest.mark.parametrize("path", ["", "/test"])
def test_address_is_locked_by_a_credential_that_is_set_elsewhere(writable_directory, server, path):
    http_client = create_http_client(
        writable_directory, **server.build_setting_values(lidarr_key=KEY)
    )
    response = post_values(http_client, path, path and "lidarr", lidarr_url=f"{server.url}/new")
    assert (response.status_code, server.requests) == (409, [])


def test_user_info_in_an_address_is_refused_or_hidden(http_client, writable_directory, server):
    url = server.url.replace("//", "//ann:p@ss@")
    assert post_values(http_client, lidarr_url=url).json["field"] == "lidarr_url"
    response = create_http_client(writable_directory, lidarr_url=url).get(
        "/api/v1/settings", headers=AUTH_HEADERS
    )
    assert response.json["settings"]["lidarr_url"]["value"] == server.url


@pytest.mark.parametrize(
    "values", [{"token": "mine"}, {"require_sign_in": "perhaps"}, {"contact": "a\nb"}]
)
def test_bad_value_saves_nothing(http_client, writable_directory, values):
    assert post_values(http_client, subsonic_user="ann", **values).status_code == 400
    assert not (writable_directory / "saved-settings.toml").exists()
