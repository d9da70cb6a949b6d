"""The loopback servers that the scenarios contact, and the state that they hold."""

import copy
import threading
from contextlib import ExitStack, contextmanager

import requests

from harness.dump_data import MirrorSize
from harness.dump_mirror import DEFAULT_STAMP, generate_mirror
from harness.fakes.jellyfin import FakeJellyfin
from harness.fakes.listenbrainz import FakeListenBrainz
from harness.fakes.music_collection import MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from harness.fakes.wikimedia_bulk import WikimediaBulkServer
from harness.mirror_server import MirrorServer, run_in_thread

#: The stamp and the size of each mirror. The newer one lacks a few artists.
_MIRRORS = {
    "dumps": (DEFAULT_STAMP, MirrorSize(60, 120, 150, 80, 4, 12)),
    "newer dumps": ("20261101-000003", MirrorSize(90, 112, 150, 90, 4, 12)),
}


class StandIns(ExitStack):
    """`setting_values` has the settings that select each group of servers, by the group's name."""

    def __init__(self, mirror_directory):
        super().__init__()
        collection = MusicCollection({f"base {number}": None for number in range(2, 16)}, 2)
        for track in collection.tracks[::3]:
            collection.plays["admin"][track.id] = 3
            collection.stars["admin"].add(track.artist_id)
        self.subsonic = self.enter_context(FakeNavidrome(collection))
        self.jellyfin = self.enter_context(FakeJellyfin(collection))
        self.listenbrainz = self.enter_context(FakeListenBrainz())
        self.setting_values = {
            name: getattr(self, name).build_setting_values()
            for name in ("subsonic", "jellyfin", "listenbrainz")
        }
        for seed, name in enumerate(_MIRRORS):
            self.setting_values[name] = self._start_mirror(mirror_directory / name, seed)

    def save_state(self):
        return copy.deepcopy(
            (self.subsonic.playlists, self.jellyfin.playlists, self.listenbrainz.listens)
        )

    def restore_state(self, state):
        state = copy.deepcopy(state)
        self.subsonic.playlists, self.jellyfin.playlists, self.listenbrainz.listens = state

    @contextmanager
    def drain_requests(self, name):
        """On exit, wait until the server `name` has handled what a killed client had sent it."""
        earlier_threads = set(threading.enumerate())
        yield
        if server := vars(self).get(name):
            requests.get(server.url)  # connections are accepted in order
            for thread in set(threading.enumerate()) - earlier_threads:
                thread.join(60)

    def _start_mirror(self, root, seed):
        """Serve dumps and articles. Those of every third artist depend on `seed`."""
        stamp, size = _MIRRORS[root.name]
        artists = generate_mirror(root, size, stamp=stamp, seed=seed)
        mirror = self.enter_context(run_in_thread(MirrorServer(root)))
        wikimedia = self.enter_context(run_in_thread(WikimediaBulkServer()))
        wikimedia.handle_error = mirror.handle_error = lambda *_: None  # a client was killed
        titles = [
            (artist.mbid, artist.name + " (band)" * (seed and index % 3 == 0))
            for index, artist in enumerate(artists)
        ]
        wikimedia.rows_by_property = {"title": titles, "P136": titles[seed::4]}
        wikimedia.wikitext_by_title = {title: f"{title} play [[dub]]." for _, title in titles}
        return {
            "metabrainz_dumps_url": mirror.url,
            "wikidata_query_url": f"{wikimedia.url}/sparql",
            "wikipedia_url": f"{wikimedia.url}/api.php",
        }
