"""Tombstones: what the operator has deleted, so that no download or crawl adds it again.

A tombstone has no effect on an import, or while the catalogue has its artist or listener.
"""

from __future__ import annotations

import hashlib
import sqlite3

from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import (
    ArtistRef,
    make_mbid_lookup_key,
    make_name_lookup_key,
    normalise_text,
)

#: A crawl names a listener `service:user`. No other name needs a tombstone.
_CRAWLED_LISTENER_PREFIXES = ("listenbrainz:", "lastfm:")


def add_artist_tombstone(db: sqlite3.Connection, artist: Artist) -> None:
    """Record each of the artist's MBIDs, or its name if it has none."""
    mbids = [artist.mbid or "", *artist.other_mbids]
    rows = [[_make_tombstone_key(ArtistRef(artist.name, mbid))] for mbid in mbids]
    db.executemany("INSERT OR IGNORE INTO artist_tombstones VALUES (?)", rows)


def has_artist_tombstone(db: sqlite3.Connection, ref: ArtistRef) -> bool:
    query = "SELECT 1 FROM artist_tombstones WHERE handle = ?"
    return db.execute(query, [_make_tombstone_key(ref)]).fetchone() is not None


def remove_artist_tombstone(db: sqlite3.Connection, ref: ArtistRef) -> None:
    db.execute("DELETE FROM artist_tombstones WHERE handle = ?", [_make_tombstone_key(ref)])


def read_deleted_mbids(db: sqlite3.Connection) -> set[str]:
    """Return the MBIDs that have a tombstone and no artist."""
    prefix = make_mbid_lookup_key("")
    query = (
        "SELECT handle FROM artist_tombstones AS tombstones WHERE handle GLOB ? "
        "AND NOT EXISTS (SELECT 1 FROM handles WHERE handle = tombstones.handle)"
    )
    return {handle.removeprefix(prefix) for (handle,) in db.execute(query, [f"{prefix}*"])}


def add_listener_tombstone(db: sqlite3.Connection, name: str) -> None:
    """Record a hash of `name`, if it is a name that a crawl can find."""
    if name.startswith(_CRAWLED_LISTENER_PREFIXES):
        db.execute("INSERT OR IGNORE INTO listener_tombstones VALUES (?)", [_hash_name(name)])


def remove_listener_tombstone(db: sqlite3.Connection, name: str) -> None:
    db.execute("DELETE FROM listener_tombstones WHERE digest = ?", [_hash_name(name)])


def is_listener_deleted(db: sqlite3.Connection, name: str) -> bool:
    """Return whether `name` has a tombstone and no listener."""
    query = (
        "SELECT 1 FROM listener_tombstones WHERE digest = ? "
        "AND NOT EXISTS (SELECT 1 FROM listeners WHERE name = ?)"
    )
    return db.execute(query, [_hash_name(name), normalise_text(name)]).fetchone() is not None


def _make_tombstone_key(ref: ArtistRef) -> str:
    return make_mbid_lookup_key(ref.mbid) if ref.mbid else make_name_lookup_key(ref.name)


def _hash_name(name: str) -> str:
    return hashlib.sha256(normalise_text(name).encode()).hexdigest()
