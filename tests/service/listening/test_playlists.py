"""Playlists on the stand-ins for Navidrome and Jellyfin, and as M3U."""

import random
import time
from itertools import pairwise

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from harness.factories import AUTH_HEADERS
from harness.fakes.music_collection import PASSWORDS, CollectionTrack
from tagaura.cli.main import cli
from tagaura.errors import InvalidError, UnavailableError
from tagaura.music_servers.protocol import ServerTrack
from tagaura.music_servers.sessions import open_music_server
from tagaura.playlists.m3u import format_m3u
from tagaura.playlists.mixing import interleave_tracks, sort_by_preference

from .conftest import OWNED_NAMES


def read_track_ids(server):
    """Return the track ids of each of a stand-in's playlists."""
    return [
        playlist.get("track_ids") or [entry["id"] for entry in playlist["entry"]]
        for playlist in server.playlists.values()
    ]


def make_track(track_id, title="Title", path="a.flac", play_count=0, is_starred=False):
    return ServerTrack(str(track_id), title, "", "", "Artist", 1, path, play_count, is_starred)


def test_playlist_mixes_owned_artists_in_rank_order(open_site, music_server):
    site = open_site(music_server)
    body = {"name": "Mix", "artists": ["Band 3"], "tracks": 14}
    tracks = site.http.post("/api/v1/playlists", json=body, headers=AUTH_HEADERS).json["tracks"]
    ranked_names = [row.name for row in site.client.similar("Band 3", within=OWNED_NAMES).results]
    assert [track["artist"] for track in tracks] == (ranked_names * 3)[:14]
    assert read_track_ids(music_server) == [[track["id"] for track in tracks]]
    (stored,) = music_server.playlists.values()
    assert not stored.get("public") and not stored.get("is_public")


def test_listener_playlist_uses_own_account_stars_and_plays(open_site, music_server, collection):
    client = open_site(music_server).client
    client.listeners.record("ann", [{"artist": "Band 1"}])
    client.listeners.block("ann", artists=["Band 4"])
    collection.stars["ann"].add(CollectionTrack("Band 2", "Song 4").id)
    collection.plays["ann"][CollectionTrack("Band 2", "Song 3").id] = 2
    collection.stars["admin"].add(CollectionTrack("Band 2", "Song 1").id)
    client.connections.add("ann", music_server.name, user="ann", secret=PASSWORDS["ann"])
    tracks = client.playlists.save("Mine", listener="ann").tracks
    assert [track.title for track in tracks if track.artist == "Band 2"][:2] == ["Song 4", "Song 3"]
    assert {"Band 1", "Band 4"} & {track.artist for track in tracks} == {"Band 1"}
    assert [playlist["owner"] for playlist in music_server.playlists.values()] == ["ann"]


@pytest.mark.parametrize("ranking", ["steer", "recommend"])
def test_playlist_without_history_applies_the_owners_blocklist(open_site, navidrome, ranking):
    client = open_site(navidrome).client
    options = {"artists": ["Band 3"], "ranking": ranking, "include_history": False}
    expected = {track.artist for track in client.playlists.save("Mix", **options).tracks}
    client.listeners.record("ann", [{"artist": "Band 5", "kind": "dislike"}])
    client.listeners.block("ann", artists=["Band 4"])
    tracks = client.playlists.save("Mix", listener="ann", **options).tracks
    assert {"Band 4", "Band 5"} <= expected
    assert {track.artist for track in tracks} == expected - {"Band 4"}


def test_playlist_ignores_stars_and_plays_of_another_account(open_site, music_server, collection):
    client = open_site(music_server).client

    def select_titles(method, **options):
        return [track.title for track in method("Mix", artists=["Band 3"], **options).tracks]

    music_server.reports_real_paths = True
    expected = select_titles(client.playlists.save, listener="ann")
    last_tracks = [CollectionTrack(name, "Song 4").id for name in OWNED_NAMES]
    collection.stars["admin"].update(last_tracks[:4])
    collection.plays["admin"].update(last_tracks[4:])
    assert select_titles(client.playlists.save, listener="ann") == expected
    assert select_titles(client.playlists.export, listener="ann") == expected
    assert not any("PlayCount" in row.args.get("sortBy", "") for row in music_server.requests)
    assert select_titles(client.playlists.export)[:3] == ["Song 4"] * 3
    client.connections.add("ann", music_server.name)
    assert select_titles(client.playlists.export, listener="ann")[:3] == ["Song 4"] * 3


@pytest.mark.parametrize("is_created", [True, False])
@pytest.mark.parametrize("action", ["refresh", "delete"])
def test_unconfirmed_creation_leaves_no_untracked_copy(open_site, music_server, action, is_created):
    playlists = open_site(music_server).client.playlists
    playlists.save("Mix", artists=["Band 3"])
    playlists.delete("Mix", keep=True)  # a namesake with the same tracks, which is now the user's
    (namesake_id,) = music_server.playlists

    def drop_creation_response(request):
        if request.method == "POST" and is_created:
            music_server.handle_request(request)
        return request.method == "POST"

    music_server.fault, music_server.fault_filter = 504, drop_creation_response
    with pytest.raises(UnavailableError):
        playlists.save("Mix", artists=["Band 3"])
    assert len(music_server.playlists) == 1 + is_created
    assert "did not confirm" in playlists.list_playlists().playlists[0].error
    music_server.fault = None
    if action == "refresh":
        playlists.refresh("Mix")
        assert len(music_server.playlists) == 2
        assert playlists.list_playlists().playlists[0].error is None
    playlists.delete("Mix")
    assert list(music_server.playlists) == [namesake_id]


def test_save_replaces_own_playlist_and_never_a_namesake(open_site, music_server):
    client = open_site(music_server).client
    client.playlists.save("Mix", artists=["Band 3"])
    replacement = client.playlists.save("Mix", tags=["bebop"])
    assert read_track_ids(music_server) == [[track.id for track in replacement.tracks]]

    # The user deletes it, and creates a playlist with the same name, which gets the same id.
    (playlist_id,) = music_server.playlists
    music_server.playlists.clear()
    if music_server.name == "jellyfin":
        assert music_server.create_playlist("Mix", "admin", ["theirs"]) == playlist_id
    else:
        theirs = {"name": "Mix", "owner": "admin", "entry": [{"id": "theirs"}], "public": False}
        music_server.playlists[playlist_id] = {"id": playlist_id, **theirs}
    client.playlists.save("Mix", artists=["Band 3"])
    assert len(music_server.playlists) == 2
    assert client.playlists.delete("Mix").playlists == []
    assert read_track_ids(music_server) == [["theirs"]]


def test_refresh_keeps_tracks_that_the_user_added(open_site, music_server):
    client = open_site(music_server).client
    saved_ids = [track.id for track in client.playlists.save("Mix", artists=["Band 3"]).tracks]
    (playlist_id,) = music_server.playlists
    # The next save selects the first of these too, which must not make it Tagaura's.
    user_ids = [client.playlists.save("Other", tags=["bebop"]).tracks[0].id]
    client.playlists.delete("Other")
    assert user_ids[0] not in saved_ids
    with open_music_server(client.settings, music_server.name, None) as server:
        server.replace_tracks(playlist_id, [*saved_ids, *user_ids])
    for options in ({"tags": ["bebop"]}, {"artists": ["Band 3"], "tracks": 3}):
        tracks = client.playlists.save("Mix", **options).tracks
        (stored_ids,) = read_track_ids(music_server)
        assert sorted(stored_ids) == sorted({*user_ids, *(track.id for track in tracks)})


def test_schedule_refreshes_until_playlist_is_deleted_remotely(open_site, music_server, collection):
    playlists = open_site(music_server).client.playlists
    playlists.save("Jazz", tags=["bebop"], refresh_hours=24)
    collection.mbid_by_artist["Band 54"] = None
    playlists.refresh_due_playlists(time.time() + 23 * 3600)
    assert len(read_track_ids(music_server)[0]) == 8

    music_server.fault = 503
    playlists.refresh_due_playlists(time.time() + 25 * 3600)
    assert "HTTP 503" in playlists.list_playlists().playlists[0].error
    music_server.fault = None
    playlists.refresh_due_playlists(time.time() + 3600)
    assert (
        len(read_track_ids(music_server)[0]),
        playlists.list_playlists().playlists[0].error,
    ) == (12, None)

    music_server.playlists.clear()
    playlists.refresh_due_playlists(time.time() + 25 * 3600)
    assert (music_server.playlists, playlists.list_playlists().playlists[0].next_run) == ({}, None)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("down", "cannot connect"), ("stall", "timed out"), (401, "HTTP 401"), (500, "HTTP 500")],
)
def test_failing_server_is_named_and_nothing_is_lost(open_site, music_server, fault, message):
    open_site(music_server).client.playlists.save("Mix", artists=["Band 3"])
    site = open_site(music_server, interactive_timeout=0.3 if fault == "stall" else 15)
    before = (read_track_ids(music_server), site.client.playlists.list_playlists())
    if fault == "down":
        music_server.stop_server()
    else:  # every read succeeds, and the first write fails
        music_server.fault = fault
        music_server.fault_filter = lambda request: request.method != "GET"
    body = {"name": "Mix", "tags": ["bebop"]}
    response = site.http.post("/api/v1/playlists", json=body, headers=AUTH_HEADERS)
    assert response.status_code == 503
    assert response.json["detail"].startswith(f"{music_server.name.title()}: {message}")
    assert (read_track_ids(music_server), site.client.playlists.list_playlists()) == before


def test_session_past_its_time_limit_sends_no_further_request(open_site, navidrome, monkeypatch):
    monkeypatch.setattr("tagaura.music_servers.sessions._TIMEOUTS_PER_SESSION", 0)
    with pytest.raises(UnavailableError, match="Subsonic: timed out"):
        open_site(navidrome).client.playlists.save("Mix", artists=["Band 3"])
    assert navidrome.requests == []


def test_empty_ranking_leaves_playlist_unchanged(open_site, navidrome):
    playlists = open_site(navidrome).client.playlists
    playlists.save("Mix", artists=["Band 3"])
    before = read_track_ids(navidrome)
    with pytest.raises(InvalidError, match="no playlist was changed"):
        playlists.save("Mix", artists=["Band 3"], within=["Band 30"])
    assert read_track_ids(navidrome) == before


def test_owners_with_one_playlist_name_do_not_share_it(open_site, navidrome):
    site = open_site(navidrome)
    site.client.playlists.save("Mix", tags=["bebop"])
    body = {"name": "Mix", "artists": ["Band 3"]}
    assert site.http.post("/api/v1/playlists", json=body, headers=site.headers).status_code == 403
    site.client.playlists.save("Mix", artists=["Band 3"], listener="ann")
    site.client.playlists.delete("Mix", listener="ann")
    assert [len(track_ids) for track_ids in read_track_ids(navidrome)] == [8]


def test_listener_saves_only_to_a_connected_account(open_site, music_server):
    site, music_server.reports_real_paths = open_site(music_server), True

    def post_playlist(path="", **options):
        body = {"name": "Mix", "listener": "ann", **options}
        return site.http.post(f"/api/v1/playlists{path}", json=body, headers=site.headers)

    refusal = post_playlist(tags=["bebop"])
    assert (refusal.status_code, music_server.playlists) == (403, {})
    assert "/music" in refusal.json["detail"]
    assert post_playlist("/m3u", tags=["bebop"]).status_code == 200
    site.client.connections.add("ann", music_server.name, user="ann", secret=PASSWORDS["ann"])
    assert post_playlist(tags=["bebop"]).status_code == 200
    site.client.connections.remove("ann", music_server.name)
    assert post_playlist("/refresh").status_code == 403
    assert [playlist["owner"] for playlist in music_server.playlists.values()] == ["ann"]


def test_schedule_ends_when_the_owner_disconnects(open_site, music_server):
    client = open_site(music_server).client
    client.connections.add("ann", music_server.name, user="ann", secret=PASSWORDS["ann"])
    music_server.fault, music_server.fault_filter = 504, lambda request: request.method == "POST"
    with pytest.raises(UnavailableError):
        client.playlists.save("Mix", listener="ann", tags=["bebop"], refresh_hours=24)
    music_server.fault = None
    client.connections.remove("ann", music_server.name)
    client.playlists.refresh_due_playlists(time.time() + 25 * 3600)
    assert music_server.playlists == {}
    assert client.playlists.list_playlists("ann").playlists[0].next_run is None


def test_m3u_command_needs_real_paths_and_saves_nothing(open_site, navidrome, tmp_path):
    settings, path = open_site(navidrome).client.settings, tmp_path / "mix.m3u"
    arguments = ["playlist", "Mix", "--like", "Band 51", "--tracks", "2", "--m3u", str(path)]
    result = CliRunner().invoke(cli, arguments, env=settings.to_environment())
    assert "Report Real Path" in str(result.exception) and not path.exists()
    navidrome.reports_real_paths = True
    assert CliRunner().invoke(cli, arguments, env=settings.to_environment()).exit_code == 0
    paths = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    assert sorted(line.split("/")[2] for line in paths) == ["Band 50", "Band 52"]
    assert navidrome.playlists == {}


def test_m3u_text_cannot_add_entries():
    text = format_m3u("a\u2028b", [make_track(1, "one\n/etc/two", "#1 hit.flac")])
    expected = ["#EXTM3U", "#PLAYLIST:a b", "#EXTINF:1,Artist - one /etc/two", "./#1 hit.flac"]
    assert text.splitlines() == expected
    with pytest.raises(InvalidError, match="line break"):
        format_m3u("a", [make_track(1, path="a\nb")])


def test_preference_keeps_best_copy_of_each_title():
    tracks = [make_track(1, "A"), make_track(2, "B", play_count=9), make_track(3, "C")]
    tracks.append(make_track(4, "a", is_starred=True))
    assert [track.id for track in sort_by_preference(tracks, random.Random(0))] == ["4", "2", "3"]


@given(st.lists(st.lists(st.integers(0, 30), min_size=1), min_size=2), st.integers(1, 40))
def test_interleaving_repeats_no_track_and_no_adjacent_artist(ids_by_artist, limit):
    pairs = interleave_tracks([list(map(make_track, ids)) for ids in ids_by_artist], limit)
    assert 0 < len({track.id for _, track in pairs}) == len(pairs) <= limit
    assert all(first[0] != second[0] for first, second in pairwise(pairs))
