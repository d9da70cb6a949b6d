"""Adding artists to a stand-in for Lidarr."""

import pytest

from harness.factories import AUTH_HEADERS
from harness.fakes.data import make_mbid
from harness.fakes.lidarr import FakeLidarr
from tagaura.errors import InvalidError, TagauraError
from tagaura.music_library.refresh import refresh_libraries

PATH = "/api/v1/lidarr/artists"


@pytest.fixture
def lidarr():
    with FakeLidarr() as server:
        yield server


def test_artist_is_added_once_with_chosen_profile_and_root(open_site, lidarr):
    lidarr.root_paths = ["/music", "/new"]
    with pytest.raises(InvalidError, match=r"lidarr_root_directory .*'/music', '/new'"):
        open_site(lidarr).client.lidarr.add("Band 1")
    site = open_site(lidarr, lidarr_root_directory="/new/", lidarr_quality_profile="Lossless")
    for _ in range(2):
        response = site.http.post(PATH, json={"artist": "Band 1"}, headers=AUTH_HEADERS)
        assert response.json["state"] == "monitored"
    (artist,) = lidarr.artists
    assert (artist["foreignArtistId"], artist["rootFolderPath"]) == (make_mbid("Band 1"), "/new")
    assert (artist["qualityProfileId"], artist["metadataProfileId"]) == (2, 1)
    assert artist["addOptions"] == {"monitor": "future", "searchForMissingAlbums": False}
    assert site.client.lidarr.fetch_options().lidarr_quality_profile == ["Any", "Lossless"]


def test_states_follow_the_last_refresh_while_lidarr_is_down(open_site, lidarr):
    client, names = open_site(lidarr).client, ["Band 1", "Band 2", "Band 4", "Band 5"]
    for name in names[:3]:
        client.lidarr.add(name)
    lidarr.artists[0]["statistics"]["trackFileCount"] = 9
    lidarr.artists[2]["monitored"] = False
    refresh_libraries(client.settings)
    lidarr.stop_server()
    states = [status.state for status in client.lidarr.get_statuses(names).results]
    assert states == ["owned", "monitored", "unmonitored", "missing"]


@pytest.mark.parametrize("names", [[], ["bob"], ["ann"], ["*"]], ids=str)
def test_operator_decides_who_may_add(open_site, lidarr, names):
    site, is_permitted = open_site(lidarr, lidarr_listeners=names), names in (["ann"], ["*"])
    statuses = site.http.get(f"{PATH}?artist=Band 1", headers=site.headers).json
    response = site.http.post(PATH, json={"artist": "Band 1"}, headers=site.headers)
    assert (statuses["can_add"], bool(lidarr.requests)) == (is_permitted, is_permitted)
    assert response.status_code == (200 if is_permitted else 403)


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("Band 3", None, "has no MBID"),
        ("Band 2", None, "An artist with this ID was not found"),
        ("Band 1", 401, "check lidarr_key"),
        ("Band 1", "stall", "Lidarr: timed out"),
    ],
)
def test_failure_names_its_cause_and_changes_no_state(open_site, lidarr, name, fault, message):
    client = open_site(lidarr, interactive_timeout=0.2 if fault == "stall" else 15).client
    lidarr.unknown_mbids, lidarr.fault = {make_mbid("Band 2")}, fault
    with pytest.raises(TagauraError, match=message):
        client.lidarr.add(name)
    assert (lidarr.artists, client.lidarr.get_statuses([name]).results[0].state) == ([], "missing")
