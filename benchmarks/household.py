"""A disposable copy of a catalogue, with a private listener and stand-ins for their servers."""

import csv
import os
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import tomlkit
from filelock import FileLock

import tagaura
from benchmarks import catalogues
from harness.fakes.lidarr import FakeLidarr
from harness.fakes.listenbrainz import FakeListenBrainz
from harness.fakes.music_collection import PASSWORDS, MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from tagaura.client import Tagaura
from tagaura.jobs.submission import RUNNER_LOCK_NAME
from tagaura.music_library.refresh import refresh_libraries

CATALOGUE_NAMES = ["starter", "modern", "open"]
LISTENER, FRIEND = "ann", "ben"
PLAY_COUNT, PLAYED_ARTIST_COUNT, OWNED_ARTIST_COUNT, TASTE_COUNT = 40_000, 1_500, 800, 5
#: Seeds are drawn from this many of the best-known artists.
SEED_POOL_SIZE = 5_000
_HISTORY_SECONDS = 8 * 365 * 86_400


@dataclass
class Household:
    """`seeds` are shuffled artists. `played` are the listener's, the most played first."""

    directory: Path
    client: Tagaura
    seeds: list
    played: list
    tags: list
    small_history: Path

    def __post_init__(self):
        self._seed_count = 0

    def draw_seed(self):
        """Return an artist that no earlier call returned, until all `seeds` are used."""
        self._seed_count += 1
        return self.seeds[self._seed_count % len(self.seeds)]

    def draw_ids(self, count):
        return [self.draw_seed().id for _ in range(count)]

    def draw_tag(self):
        self.tags.append(self.tags.pop(0))
        return self.tags[-1]


class _StaticCollection(MusicCollection):
    """Lists its tracks once, so that the stand-in's own time stays small."""

    tracks = cached_property(MusicCollection.tracks.fget)


def find_data_directory(name):
    """Return the directory of `open`, of a name that `catalogues` builds, or of a path."""
    if name == "open":
        if not (path := catalogues.ROOT / "open-1").exists():
            raise SystemExit("Build the open catalogue first: python -m benchmarks.open_catalogue")
        return path
    return Path(name) if os.sep in name else catalogues.build_data_directory(name)


def copy_data_directory(source, target):
    """Copy the catalogue. Index files are never changed in place, so they are hard links."""

    def copy_file(source_path, target_path):
        is_mutable = Path(source_path).parent == source and not source_path.endswith(".pack")
        (shutil.copyfile if is_mutable else os.link)(source_path, target_path)

    ignored = shutil.ignore_patterns("locks", "settings.toml", "*-shm")
    shutil.copytree(source, target, copy_function=copy_file, ignore=ignored, dirs_exist_ok=True)


def select_played_artists(client, stars):
    """Return the neighbours of `stars`, interleaved by rank so that each is one taste."""
    limit = PLAYED_ARTIST_COUNT // len(stars)
    rankings = [client.similar(star.id, limit=limit, reasons=0).results for star in stars]
    ranked = sorted(
        ((rank, result) for ranking in rankings for rank, result in enumerate(ranking)),
        key=lambda pair: pair[0],
    )
    return list({result.id: result for _, result in ranked}.values())


def write_history(path, artists, play_count, rng):
    """Write a Last.fm export with Zipf-distributed artists.

    Half of the artists have no MBID in it, and one name in ten is not in the catalogue.
    """
    credits = [
        (f"Local Band {rank}", "")
        if rank % 10 == 9
        else (artist.name, rank % 2 * (artist.mbid or ""))
        for rank, artist in enumerate(artists)
    ]
    weights = 1 / np.arange(10, len(credits) + 10)
    ranks = rng.choice(len(credits), play_count, p=weights / weights.sum())
    now = int(datetime.now(UTC).timestamp())
    timestamps = np.linspace(now - _HISTORY_SECONDS, now - 86_400, play_count, dtype=int)
    with path.open("w", newline="") as file:
        file.write("uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n")
        for rank, timestamp in zip(ranks.tolist(), timestamps.tolist(), strict=True):
            day = f"{datetime.fromtimestamp(timestamp, UTC):%d %b %Y, %H:%M}"
            row = [timestamp, day, *credits[rank], "Album", "", f"Track {timestamp % 37}", ""]
            csv.writer(file).writerow(row)
    return path


def add_listeners(household, friend_artists, rng):
    """Store two histories, and the first listener's feedback, cloud, library and playlist."""
    client, played = tagaura.open(household.directory), household.played
    for name, artists, count in (LISTENER, played, PLAY_COUNT), (FRIEND, friend_artists, 10_000):
        history = write_history(household.directory / f"{name}.csv", artists, count, rng)
        options = ["--listener", name, "--no-reindex"]
        catalogues.time_command(household.directory, "import", history, *options)
    client.listeners.add(FRIEND, allow=[LISTENER])
    client.listeners.add(LISTENER, friends=[FRIEND])
    events = [{"artist": artist.id, "kind": "like"} for artist in played[:60:2]]
    events += [{"artist": artist, "kind": "dislike"} for artist in household.draw_ids(10)]
    client.listeners.record(LISTENER, events)
    client.listeners.block(LISTENER, artists=household.draw_ids(10), tags=[household.tags.pop()])
    client.clouds.save("Evening", {"artists": [played[0].id], "tags": household.tags[:1]}, LISTENER)
    refresh_libraries(client.settings, "subsonic")
    client.connections.add(LISTENER, "subsonic", user="ann", secret=PASSWORDS["ann"])
    client.playlists.save("Favourites", listener=LISTENER)


@contextmanager
def open_household(name):
    """Yield a `Household` on a copy of the catalogue `name`. It holds the runner lock."""
    source = None if name == "starter" else find_data_directory(name)
    with ExitStack() as stack:
        # Hard links need the copy to be on the source's file system.
        scratch = tempfile.TemporaryDirectory(prefix="household-", dir=source and source.parent)
        directory, rng = Path(stack.enter_context(scratch)), np.random.default_rng(0)
        if source:
            copy_data_directory(source, directory)
        client = tagaura.open(directory)
        pages = [client.artists(limit=1_000, offset=n) for n in range(0, SEED_POOL_SIZE, 1_000)]
        top_artists = [artist for page in pages for artist in page.results]
        stars = [top_artists[index] for index in rng.permutation(200)[: TASTE_COUNT + 1]]
        played = select_played_artists(client, stars[:-1])
        owned = {artist.name: artist.mbid for artist in played[:OWNED_ARTIST_COUNT]}
        settings = {"auto_reindex": False, "library_refresh_hours": 0, "photo_sources": ["library"]}
        navidrome = FakeNavidrome(_StaticCollection(owned))
        navidrome.reports_real_paths = True
        for server in navidrome, FakeLidarr(), FakeListenBrainz():
            settings |= stack.enter_context(server).build_setting_values()
        (directory / "settings.toml").write_text(tomlkit.dumps(settings))
        stack.enter_context(
            FileLock(client.settings.data_directory.get_lock_path(RUNNER_LOCK_NAME))
        )
        household = Household(
            directory,
            client,
            seeds=[top_artists[index] for index in rng.permutation(len(top_artists))],
            played=played,
            tags=[tag.tag for tag in client.tags(limit=60).results],
            small_history=write_history(directory / "small.csv", played, 5_000, rng),
        )
        add_listeners(household, select_played_artists(client, stars[-3:]), rng)
        yield household
