"""The tracks and users that the stand-ins for Navidrome and Jellyfin serve."""

import hashlib
import io
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from PIL import Image

PASSWORDS = {"admin": "admin pässword", "ann": "ann's password"}


def make_item_id(*parts):
    return hashlib.md5(repr(parts).encode()).hexdigest()


def generate_png(size=8):
    buffer = io.BytesIO()
    Image.radial_gradient("L").resize((size, size)).save(buffer, "PNG")
    return buffer.getvalue()


@dataclass(frozen=True)
class CollectionTrack:
    artist: str
    title: str

    @property
    def id(self):
        return make_item_id(self.artist, self.title)

    @property
    def artist_id(self):
        return make_item_id(self.artist)

    @property
    def album(self):
        return f"The {self.artist} Album"

    @property
    def path(self):
        return f"/music/{self.artist}/{self.title}.flac"


@dataclass
class MusicCollection:
    """`mbid_by_artist` lists the album artists. `stars` has ids, and `plays` counts by track id."""

    mbid_by_artist: dict
    tracks_per_artist: int = 4
    stars: dict = field(default_factory=lambda: defaultdict(set))  # by user
    plays: dict = field(default_factory=lambda: defaultdict(Counter))  # by user

    @property
    def tracks(self):
        return [
            CollectionTrack(artist, f"Song {number}")
            for artist in self.mbid_by_artist
            for number in range(1, self.tracks_per_artist + 1)
        ]
