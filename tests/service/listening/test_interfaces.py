"""The remote client and the command line give what the local client gives."""

import msgspec
from click.testing import CliRunner
from filelock import FileLock

import tagaura
from harness.factories import TOKEN
from harness.fakes.lidarr import FakeLidarr
from harness.fakes.loopback import LoopbackServer
from harness.fakes.music_collection import PASSWORDS
from tagaura.cli.main import cli
from tagaura.jobs.submission import RUNNER_LOCK_NAME


def test_remote_client_equals_local_client(open_site, navidrome):
    navidrome.reports_real_paths = True
    with FakeLidarr() as lidarr:
        site = open_site(navidrome, lidarr, photo_sources=["library"])
        site.client.listeners.record("ann", [{"artist": "Band 1"}])
        calls = [
            lambda client: client.discoveries.show("ann"),
            lambda client: client.discoveries.set_feedback("ann", "Band 2", "known"),
            lambda client: client.discoveries.create_feed("ann", "https://a/b/").url[:22],
            lambda client: client.discoveries.show_feed("ann"),
            lambda client: client.discoveries.revoke_feed("ann"),
            lambda client: client.connections.add("ann", "subsonic"),
            lambda client: client.connections.sync("ann", "subsonic").hosts,
            lambda client: client.connections.list_connections("ann"),
            lambda client: client.playlists.export("Mix", artists=["Band 3"], tracks=5),
            lambda client: client.playlists.save("Mix", listener="ann"),
            lambda client: client.playlists.refresh("Mix", listener="ann"),
            lambda client: client.playlists.list_playlists("ann"),
            lambda client: client.photos.get("Band 1"),
            lambda client: client.lidarr.add("Band 10"),
            lambda client: client.lidarr.get_statuses(["Band 10", "Band 11"]),
            lambda client: client.lidarr.fetch_options(),
        ]
        with LoopbackServer(site.http.application) as server:
            remote = tagaura.open(server.url, token=TOKEN)
            for index, call in enumerate(calls):
                assert call(remote) == call(site.client), index
            assert remote.playlists.delete("Mix", listener="ann", keep=True).playlists == []
            assert remote.connections.remove("ann", "subsonic").connections == []
    assert len(navidrome.playlists) == 1


def test_commands_connect_list_rate_and_delete(open_site, navidrome):
    with FakeLidarr() as lidarr:
        client = open_site(navidrome, lidarr).client
        client.listeners.record("ann", [{"artist": "Band 1"}])

        def run_command(line, **options):
            environment = client.settings.to_environment()
            result = CliRunner().invoke(cli, line, env=environment, **options)
            assert result.exit_code == 0, result.exception
            return result.stdout

        run_command("connection add ann subsonic --user ann", input=f"{PASSWORDS['ann']}\n")
        assert client.connections.list_connections("ann").connections[0].last_success
        assert "subsonic" in run_command("connection list ann")
        assert "Song" in run_command("playlist Mix --listener ann --refresh-hours 24")
        assert "Mix" in run_command("playlists list --listener ann")
        assert "Song" in run_command("playlists refresh Mix --listener ann")
        run_command("playlists delete Mix --listener ann")
        assert "subsonic" not in run_command("connection remove ann subsonic")
        assert "Band 2" in run_command("discoveries show ann")
        assert "known" in run_command("discoveries rate ann 'Band 2' known")
        expected = msgspec.json.encode(client.discoveries.show("ann")).decode()
        assert run_command("discoveries show ann --json").strip() == expected
        assert "/feed?link=" in run_command("discoveries feed ann")
        assert run_command("lidarr add 'Band 10'") == "Band 10 is monitored.\n"
        assert "monitored" in run_command("lidarr status 'Band 10'")
    assert navidrome.playlists == {}


def test_remote_listener_deletes_themselves_with_their_own_token(open_site):
    site = open_site()
    # While this lock is held, the queued reindex starts no runner.
    runner_lock = FileLock(site.client.settings.data_directory.get_lock_path(RUNNER_LOCK_NAME))
    with runner_lock, LoopbackServer(site.http.application) as server:
        deleted = tagaura.open(server.url, token=site.token).listeners.delete("ann")
    assert deleted.listener == "ann" and deleted.job
