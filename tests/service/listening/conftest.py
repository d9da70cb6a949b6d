"""A small catalogue with the listener `ann`, and the stand-ins that her features contact."""

from types import SimpleNamespace

import pytest

from harness.fakes.jellyfin import FakeJellyfin
from harness.fakes.music_collection import MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from harness.fakes.services import services  # noqa: F401
from tagaura.accounts.tokens import create_token
from tests.service.conftest import BANDS, create_http_client

OWNED_NAMES = [f"Band {n}" for n in (1, 2, 4, 5, 7, 8, 50, 52)]


@pytest.fixture
def open_site(writable_directory, services):  # noqa: F811
    """Return a factory of `client`, `http` and ann's credentials. Every URL is a loopback one."""

    def create_site(*servers, **settings):
        values = services.build_setting_values()
        for server in servers:
            values |= server.build_setting_values()
        http = create_http_client(writable_directory, **values | settings)
        client = http.application.extensions["tagaura"]
        client.listeners.add("ann")
        token = create_token(client.catalogue, "ann").token
        headers = {"Authorization": f"Bearer {token}"}
        return SimpleNamespace(
            client=client, http=http, token=token, headers=headers, values=values | settings
        )

    return create_site


@pytest.fixture
def collection():
    mbid_by_name = {band["name"]: band.get("mbid") for band in BANDS}
    return MusicCollection({name: mbid_by_name[name] for name in OWNED_NAMES})


@pytest.fixture
def navidrome(collection):
    with FakeNavidrome(collection) as server:
        yield server


@pytest.fixture(params=[FakeNavidrome, FakeJellyfin], ids=["navidrome", "jellyfin"])
def music_server(request, collection):
    with request.param(collection) as server:
        server.name = "subsonic" if request.param is FakeNavidrome else "jellyfin"
        yield server


def get_play_counts(client, listener="ann"):
    counts = {}
    for listen in client.listeners.export(listener).listens:
        counts[listen.name] = counts.get(listen.name, 0) + listen.plays
    return counts
