"""The real Supysonic as the library, the scrobbler and the playlist store, read by py-sonic."""

from harness.fakes.loopback import LoopbackServer
from harness.supysonic_server import PASSWORD, TRACKS_PER_ARTIST, USER, run_supysonic
from tagaura.music_library.refresh import refresh_libraries

from .conftest import get_play_counts

ARTISTS = ["Band 1", "Band 2", "Band 4", "Band 50", "AC/DC", "Not in the catalogue"]


def read_playlists(subsonic):
    """Return (name, [(artist, title)]) for each playlist, through the independent client."""
    return sorted(
        (summary["name"], [(song["artist"], song["title"]) for song in playlist.get("entry", [])])
        for summary in subsonic.getPlaylists()["playlists"]["playlist"]
        for playlist in [subsonic.getPlaylist(summary["id"])["playlist"]]
    )


def test_library_plays_stars_and_playlists(open_site, tmp_path):
    site = open_site()
    with (
        LoopbackServer(site.http.application) as server,
        run_supysonic(
            tmp_path, ARTISTS, scrobble_url=server.url, scrobble_token=site.token
        ) as supysonic,
    ):
        client, subsonic = open_site(supysonic).client, supysonic.client
        assert refresh_libraries(client.settings).artists == {"subsonic": len(ARTISTS)}
        songs = subsonic.search3("Song", songCount=99)["searchResult3"]["song"]
        song_by_name = {(song["artist"], song["title"]): song for song in songs}
        assert len(songs) == TRACKS_PER_ARTIST * len(ARTISTS)

        # Supysonic's API reports no play counts, so its plays arrive as scrobbles.
        for timestamp in (1_700_000_000, 1_700_000_600):
            subsonic.scrobble(song_by_name["Band 1", "Song 1"]["id"], listenTime=timestamp)
        assert get_play_counts(client) == {"Band 1": 2}
        starred_names = [("Band 1", "Song 1"), ("Band 2", "Song 3")]
        subsonic.star([song_by_name[name]["id"] for name in starred_names])
        subsonic.star(albumIds=[song_by_name["Band 4", "Song 1"]["albumId"]])
        client.connections.add("ann", "subsonic", user=USER, secret=PASSWORD)
        client.connections.sync("ann", "subsonic")
        assert get_play_counts(client) == {"Band 1": 2, "Band 2": 1}
        assert [artist.name for artist in client.listeners.show("ann").likes] == ["Band 4"]

        name, own_song = "Ann’s mix & more", ("Band 50", "Song 2")
        subsonic.createPlaylist(name=name, songIds=[song_by_name[own_song]["id"]])
        client.playlists.save(name, listener="ann", tags=["dub"])
        saved = client.playlists.save(name, listener="ann", tracks=7, never=["jazz"])
        expected = [(track.artist, track.title) for track in saved.tracks]
        assert len(expected) == 7 and set(starred_names) <= set(expected[:3])
        assert read_playlists(subsonic) == sorted([(name, expected), (name, [own_song])])

        lines = client.playlists.export(name, listener="ann").m3u.splitlines()
        paths = [supysonic.music_directory / line for line in lines if not line.startswith("#")]
        assert paths and all(path.is_file() for path in paths)
        client.playlists.delete(name, listener="ann")
        assert read_playlists(subsonic) == [(name, [own_song])]
