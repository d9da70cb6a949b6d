"""The runner's periodic tasks, and the limit on requests that wait for a music server."""

from concurrent.futures import ThreadPoolExecutor

from harness.factories import AUTH_HEADERS, wait_until
from harness.fakes.music_collection import CollectionTrack
from tagaura.periodic_tasks import PeriodicTasks

from .conftest import get_play_counts
from .test_scrobbles import make_listen, submit_listens


def test_due_connection_is_read_and_due_playlist_is_refreshed(open_site, navidrome, collection):
    client = open_site(navidrome).client
    client.playlists.save("Jazz", tags=["bebop"], refresh_hours=1)
    client.connections.add("ann", "subsonic")
    collection.mbid_by_artist["Band 54"] = None
    collection.plays["admin"][CollectionTrack("Band 1", "Song 1").id] = 3
    client.catalogue.db.execute("UPDATE playlists SET next_run = next_run - 3600")
    PeriodicTasks().start_due_tasks(client.settings, client.catalogue)
    wait_until(lambda: client.playlists.list_playlists().playlists[0].track_count == 12, 60)
    wait_until(lambda: get_play_counts(client) == {"Band 1": 3}, 60)


def test_stalled_server_occupies_two_threads_and_scrobbles_still_arrive(open_site, navidrome):
    site, navidrome.fault = open_site(navidrome), "stall"

    def export_playlist():
        http, body = site.http.application.test_client(), {"name": "Mix", "tags": ["bebop"]}
        return http.post("/api/v1/playlists/m3u", json=body, headers=AUTH_HEADERS)

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(export_playlist) for _ in range(2)]
        wait_until(lambda: len(navidrome.requests) == 2, 60)
        assert "waiting for a music server" in export_playlist().json["detail"]
        assert submit_listens(site, make_listen()).status_code == 200
        navidrome.stop_server()
    assert [future.result().status_code for future in futures] == [503, 503]
