"""Library refreshes from loopback fakes that have each API's formats and authentication."""

import hashlib
import json
from contextlib import closing

import pytest

from harness.factories import build_catalogue, run_server, run_tagaura, wait_until
from harness.fakes.data import make_mbid
from harness.fakes.services import FakeResponse, services  # noqa: F401
from tagaura.catalogue.database import Catalogue
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.music_library.refresh import refresh_libraries
from tagaura.music_library.repository import read_owned_refs, store_library

SECRET = "s3cret-key"
PASSWORD = "pässword & more"
GONIC_AUTH_METHODS = {"token", "password"}
SUPYSONIC_AUTH_METHODS = {"password"}


class FakeMusicServers:
    def __init__(self, fake_services, data_directory):
        self.services, self.data_directory = fake_services, data_directory
        self.artists = [(f"Band {n}", make_mbid(f"Band {n}") if n % 2 else "") for n in range(5)]
        self.values = {f"{name}_url": f"{fake_services.url}/{name}/" for name in self.names}
        self.values |= {"subsonic_user": "ann", "subsonic_password": PASSWORD}
        self.values |= {"jellyfin_key": SECRET, "lidarr_key": SECRET}
        self.subsonic_auth_methods, self.subsonic_error_status = {"key", "token", "password"}, 200
        self.jellyfin_paths = {"/Artists/AlbumArtists", "/Persons"}
        fake_services.hooks.append(
            lambda r: getattr(self, f"serve_{r.service}")(r) if r.service in self.names else None
        )

    names = ("subsonic", "jellyfin", "lidarr")

    def serve_subsonic(self, request):
        query = request.query
        assert request.path == "/rest/getArtists.view"
        assert (query["f"], "v" in query, "c" in query) == ("json", True, True)
        method = "key" if "apiKey" in query else "password" if "p" in query else "token"
        token = hashlib.md5((PASSWORD + query.get("s", "")).encode()).hexdigest()
        expected = {
            "key": {"apiKey": SECRET, "u": None},
            "token": {"u": "ann", "t": token},
            "password": {"u": "ann", "p": f"enc:{PASSWORD.encode().hex()}", "t": None},
        }[method]
        if method not in self.subsonic_auth_methods:  # reported as a missing parameter
            response = build_subsonic_response(status="failed", error={"code": 10})
            return response._replace(status=self.subsonic_error_status)
        if any(query.get(name) != value for name, value in expected.items()):
            error = {"code": 40, "message": request.url}
            return build_subsonic_response(status="failed", error=error)
        artists = [{"id": "1", "name": name, "musicBrainzId": mbid} for name, mbid in self.artists]
        return build_subsonic_response(artists={"index": [{"name": "B", "artist": artists}]})

    def serve_jellyfin(self, request):
        if request.path not in self.jellyfin_paths:
            return FakeResponse(b"", 404)
        is_person_query = request.path == "/Persons"
        assert request.query["fields"] == "ProviderIds"
        assert not is_person_query or request.query["personTypes"] == "AlbumArtist"
        if request.headers["Authorization"] != f'MediaBrowser Token="{SECRET}"':
            return FakeResponse(b"", 401)
        items = [
            {
                "Id": name,
                "Name": name,
                "ProviderIds": {"MusicBrainzArtist": mbid} if mbid and not is_person_query else {},
            }
            for name, mbid in self.artists
        ]
        page = items[int(request.query["startIndex"]) :][:2]
        return FakeResponse({"Items": page, "TotalRecordCount": len(items)})

    def serve_lidarr(self, request):
        assert request.path == "/api/v1/artist"
        if request.headers["X-Api-Key"] != SECRET:
            return FakeResponse(b"", 401)
        rows = [(*artist, 12) for artist in self.artists] + [
            ("Only watched", make_mbid("watched"), 0)
        ]
        return FakeResponse(
            [
                {"artistName": name, "foreignArtistId": mbid, "statistics": {"trackFileCount": n}}
                for name, mbid, n in rows
            ]
        )

    def build_settings(self, **overrides):
        return self.services.build_settings(self.data_directory, **self.values | overrides)

    def build_environment(self, **overrides):
        return self.services.build_environment(**self.values | overrides)


def build_subsonic_response(**members):
    return FakeResponse({"subsonic-response": {"status": "ok", "version": "1.16.1", **members}})


@pytest.fixture
def client(tmp_path):
    tags = {"dub": 3}
    bands = [{"name": f"Band {n}", "tags": tags | {"ska": n + 1}} for n in range(8)]
    bands[1] |= {"name": "Renamed", "mbid": make_mbid("Band 1")}
    bands[3] |= {"mbid": make_mbid("a namesake")}
    return build_catalogue(tmp_path, [*bands, {"name": "Other", "tags": {"jazz": 1}}])


@pytest.fixture
def servers(services, tmp_path):  # noqa: F811
    return FakeMusicServers(services, tmp_path)


def get_result_names(ranking):
    return sorted(result.name for result in ranking.results)


@pytest.mark.parametrize("name", FakeMusicServers.names)
def test_refresh_each_server_filters_rankings_by_ownership(servers, client, name):
    with pytest.raises(InvalidError, match="tagaura library refresh"):
        client.similar("Band 7", library="unowned")
    result = refresh_libraries(servers.build_settings(), name)
    assert (result.artists, result.problems) == ({name: 5}, [])
    assert read_owned_refs(client.catalogue.db) == servers.artists
    owned = ["Band 0", "Band 2", "Band 4", "Renamed"]
    assert get_result_names(client.similar("Band 7", library="owned")) == owned
    assert get_result_names(client.similar("Band 7", library="unowned")) == [
        "Band 3",
        "Band 5",
        "Band 6",
    ]

    servers.artists = [("band 5", "")]
    refresh_libraries(servers.build_settings(), name)
    assert get_result_names(client.similar("Band 7", library="owned")) == ["Band 5"]


def test_library_filter_new_generation_matches_newly_indexed_artist(client, tmp_path):
    store_library(client.catalogue, "lidarr", [ArtistRef("Latecomer")])
    assert client.similar("Band 7", library="owned").emptied_by.option == "library"
    build_catalogue(tmp_path, [{"name": "Latecomer", "tags": {"dub": 1}}])
    assert get_result_names(client.similar("Band 7", library="owned")) == ["Latecomer"]


def test_subsonic_api_key_and_irregular_json_are_accepted(servers):
    index = [
        {"artist": {"name": 311}},
        {"name": "empty"},
        {"artist": [{"name": "Various Artists"}, {"name": "A & B", "musicBrainzId": "1;2"}, {}]},
    ]
    settings = servers.build_settings(subsonic_key=SECRET)
    assert refresh_libraries(settings, "subsonic").artists == {"subsonic": 5}
    servers.services.hooks.insert(0, lambda _: build_subsonic_response(artists={"index": index}))
    assert refresh_libraries(settings, "subsonic").artists == {"subsonic": 2}


@pytest.mark.parametrize("name", FakeMusicServers.names)
@pytest.mark.parametrize("fault", ["503", "html-in-200", "half-json", "empty-object", "truncated"])
def test_refresh_failing_server_keeps_its_list_and_others_update(servers, name, fault):
    settings = servers.build_settings()
    refresh_libraries(settings)
    before, servers.artists = servers.artists, [("Zed", "")]
    servers.services.hooks.insert(0, lambda request: fault if request.service == name else None)
    result = refresh_libraries(settings)
    assert set(result.artists) == set(FakeMusicServers.names) - {name}
    assert [problem.split(":")[0].lower() for problem in result.problems] == [name]
    assert read_stored_refs(settings) == before + servers.artists


def test_refresh_empty_response_keeps_stored_library(servers):
    refresh_libraries(servers.build_settings())
    before, servers.artists = servers.artists, []
    assert len(refresh_libraries(servers.build_settings()).problems) == 3
    assert read_stored_refs(servers.build_settings()) == before


def test_library_command_prints_and_stores_no_credentials(servers, client, tmp_path):
    wrong_credentials = dict.fromkeys(
        ["subsonic_password", "jellyfin_key", "lidarr_key"], f"{SECRET}-2"
    )
    failed_run = run_tagaura(
        tmp_path, "library", "refresh", **servers.build_environment(**wrong_credentials)
    )
    assert failed_run.returncode == 1
    assert (
        all(name in failed_run.stderr for name in wrong_credentials)
        and failed_run.stderr.count("HTTP 401") == 2
    )
    assert SECRET not in failed_run.stderr and "t=" not in failed_run.stderr

    assert (
        "5 artists from lidarr"
        in run_tagaura(tmp_path, "library", "refresh", **servers.build_environment()).stdout
    )
    status = json.loads(run_tagaura(tmp_path, "library", "--json").stdout)
    assert (status["owned"], status["unmatched"]) == (4, ["Band 3"])
    stored_bytes = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET.encode() not in stored_bytes and PASSWORD.encode() not in stored_bytes
    assert run_tagaura(tmp_path, "library", "forget", "lidarr").returncode == 0
    assert "lidarr" not in run_tagaura(tmp_path, "library").stdout


def test_server_refreshes_library_at_start_and_on_schedule(servers, client, tmp_path):
    with run_server(tmp_path, **servers.values, library_refresh_hours=0.0003):
        wait_until(lambda: read_owned_refs(client.catalogue.db) == servers.artists, 60)
        servers.artists = [("Zed", "")]
        wait_until(lambda: read_owned_refs(client.catalogue.db) == servers.artists, 60)


def test_gonic_key_and_password_set_falls_back_to_salted_token(servers):
    servers.subsonic_auth_methods = GONIC_AUTH_METHODS
    result = refresh_libraries(servers.build_settings(subsonic_key=SECRET), "subsonic")
    assert (result.artists, result.problems) == ({"subsonic": 5}, [])
    assert not any("p" in request.query for request in servers.services.requests)


def test_gonic_only_key_set_error_names_password_settings(servers):
    servers.subsonic_auth_methods = GONIC_AUTH_METHODS
    settings = servers.build_settings(subsonic_key=SECRET, subsonic_password="")
    (problem,) = refresh_libraries(settings, "subsonic").problems
    assert "API keys; set subsonic_user and subsonic_password" in problem


@pytest.mark.parametrize("error_status", [200, 400])
def test_supysonic_plain_password_is_sent_only_with_named_setting(servers, error_status):
    servers.subsonic_auth_methods = SUPYSONIC_AUTH_METHODS
    servers.subsonic_error_status = error_status
    (problem,) = refresh_libraries(servers.build_settings(), "subsonic").problems
    assert "subsonic_send_plain_password" in problem
    assert not any("p" in request.query for request in servers.services.requests)

    settings = servers.build_settings(subsonic_send_plain_password=True)
    assert refresh_libraries(settings, "subsonic").artists == {"subsonic": 5}
    assert "?" not in servers.services.requests[-1].url


def test_jellyfin_album_artists_endpoint_removed_reads_persons(servers):
    servers.jellyfin_paths = {"/Persons"}
    assert refresh_libraries(settings := servers.build_settings(), "jellyfin").problems == []
    assert read_stored_refs(settings) == [(name, "") for name, _ in servers.artists]

    servers.jellyfin_paths = set()
    assert "HTTP 404" in refresh_libraries(settings, "jellyfin").problems[0]


def read_stored_refs(settings):
    with closing(Catalogue(settings.data_directory)) as catalogue:
        return read_owned_refs(catalogue.db)
