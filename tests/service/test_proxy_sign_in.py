"""Sign-in through a trusted proxy's user header."""

import pytest

import tagaura
from tagaura.catalogue.sharing import Sharing, set_sharing
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tests.service.conftest import create_http_client

PROXY_SETTINGS = {"trusted_proxies": ["192.0.2.1"], "proxy_user_header": "Remote-User"}
PROXY_HEADERS = {"Remote-User": "ann", "X-Requested-With": "tagaura"}


def get_proxied_session(directory, peer, headers, **settings):
    http_client = create_http_client(directory, **PROXY_SETTINGS | settings)
    return http_client.get("/api/v1/session", headers=headers, environ_base={"REMOTE_ADDR": peer})


def test_trusted_proxys_user_becomes_a_private_listener(writable_directory):
    session = get_proxied_session(writable_directory, "192.0.2.1", PROXY_HEADERS).json
    assert (session["listener"], session["operator"]) == ("ann", False)
    assert not tagaura.open(writable_directory).listeners.show("ann").shared
    options = {"proxy_operators": ["ann"]}
    assert get_proxied_session(writable_directory, "192.0.2.1", PROXY_HEADERS, **options).json[
        "operator"
    ]


@pytest.mark.parametrize(
    ("peer", "headers"),
    [
        ("192.0.2.2", PROXY_HEADERS),
        ("192.0.2.2", PROXY_HEADERS | {"X-Forwarded-For": "192.0.2.1"}),
        ("192.0.2.1", PROXY_HEADERS | {"Remote-User": "ann,bob"}),
        ("192.0.2.1", {"Remote-User": "ann"}),
    ],
    ids=["another peer", "forwarded address", "repeated header", "another site's request"],
)
def test_proxy_header_is_ignored(writable_directory, peer, headers):
    assert get_proxied_session(writable_directory, peer, headers).json["listener"] is None


def test_proxy_user_cannot_take_over_a_published_listener(writable_directory):
    client = tagaura.open(writable_directory)
    client.listeners.add("ann")
    with client.catalogue.write_transaction() as db:
        set_sharing(db, {1: Sharing.PUBLISHED})
    assert get_proxied_session(writable_directory, "192.0.2.1", PROXY_HEADERS).status_code == 403


def test_cors_never_allows_the_header_that_proxy_sign_in_needs(small_directory):
    headers = {
        "Origin": "https://other.example",
        "Access-Control-Request-Method": "GET",
        "Access-Control-Request-Headers": "x-requested-with, authorization",
    }
    http_client = create_http_client(small_directory, cors_origins=["*"], **PROXY_SETTINGS)
    response = http_client.options("/api/v1/listener", headers=headers)
    assert response.headers["Access-Control-Allow-Headers"] == "authorization"
    assert "Access-Control-Allow-Credentials" not in response.headers


def test_proxy_header_without_trusted_proxies_is_a_bad_setting(tmp_path):
    with pytest.raises(InvalidError, match="trusted_proxies"):
        Settings.load(tmp_path).with_values(proxy_user_header="Remote-User")
