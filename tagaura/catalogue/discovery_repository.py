"""The SQL for weekly lists and their feeds. `listener` is a listener's key."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

import msgspec

from tagaura.catalogue.play_counts import ensure_ref
from tagaura.domain.artist_names import ArtistRef
from tagaura.schemas.discoveries import DiscoveryEntry

_decoder = msgspec.json.Decoder(DiscoveryEntry)


class PastArtist(NamedTuple):
    ref_key: int
    ref: ArtistRef
    is_known: bool
    taste: str


class StoredEntry(NamedTuple):
    week: date
    ref: ArtistRef
    is_known: bool
    entry: DiscoveryEntry


def list_past_artists(db: sqlite3.Connection, listener: int) -> list[PastArtist]:
    """Return the artists of all the listener's weekly lists, the latest first."""
    rows = db.execute(
        "SELECT ref, name, mbid, is_known, json_extract(entry, '$.taste') "
        "FROM discoveries JOIN refs USING (ref) WHERE listener = ? ORDER BY week DESC",
        [listener],
    )
    return [
        PastArtist(key, ArtistRef(*ref), bool(is_known), taste)
        for key, *ref, is_known, taste in rows
    ]


def list_known_artists(db: sqlite3.Connection, listener: int) -> list[ArtistRef]:
    """Return the artists to which the listener answered "know it already"."""
    query = (
        "SELECT name, mbid FROM discoveries JOIN refs USING (ref) WHERE listener = ? AND is_known"
    )
    return [ArtistRef(*row) for row in db.execute(query, [listener])]


def list_entries(db: sqlite3.Connection, listener: int, since: date) -> list[StoredEntry]:
    """Return the entries of the weeks from `since` on, the latest week first."""
    rows = db.execute(
        "SELECT week, name, mbid, is_known, entry FROM discoveries JOIN refs USING (ref) "
        "WHERE listener = ? AND week >= ? ORDER BY week DESC, position",
        [listener, since.isoformat()],
    )
    return [
        StoredEntry(
            date.fromisoformat(week), ArtistRef(*ref), bool(is_known), _decoder.decode(entry)
        )
        for week, *ref, is_known, entry in rows
    ]


def has_list(db: sqlite3.Connection, listener: int, week: date) -> bool:
    query = "SELECT 1 FROM discoveries WHERE listener = ? AND week = ?"
    return db.execute(query, [listener, week.isoformat()]).fetchone() is not None


def has_unanswered_starter_list(db: sqlite3.Connection, listener: int, week: date) -> bool:
    """Return whether the list of `week` is from the starter catalogue, with no known artist."""
    query = (
        "SELECT min(json_extract(entry, '$.id') GLOB 'starter:*' AND NOT is_known) "
        "FROM discoveries WHERE listener = ? AND week = ?"
    )
    return bool(db.execute(query, [listener, week.isoformat()]).fetchone()[0])


def replace_list(
    db: sqlite3.Connection,
    listener: int,
    week: date,
    entries: Iterable[tuple[ArtistRef, DiscoveryEntry]],
) -> None:
    rows = [
        (
            listener,
            week.isoformat(),
            position,
            ensure_ref(db, ref),
            msgspec.json.encode(entry).decode(),
        )
        for position, (ref, entry) in enumerate(entries)
    ]
    db.execute(
        "DELETE FROM discoveries WHERE listener = ? AND week = ?", [listener, week.isoformat()]
    )
    db.executemany("INSERT INTO discoveries VALUES (?, ?, ?, ?, 0, ?)", rows)


def set_known(
    db: sqlite3.Connection, listener: int, ref_keys: Sequence[int], is_known: bool
) -> None:
    db.execute(
        "UPDATE discoveries SET is_known = ? WHERE listener = ? "
        "AND ref IN (SELECT value FROM json_each(?))",
        [is_known, listener, json.dumps(ref_keys)],
    )


def set_feed_digest(db: sqlite3.Connection, listener: int, digest: str | None) -> None:
    """Replace the hash of the listener's feed secret, or delete it if `digest` is None."""
    db.execute("DELETE FROM discovery_feeds WHERE listener = ?", [listener])
    if digest:
        db.execute("INSERT INTO discovery_feeds VALUES (?, ?)", [listener, digest])


def has_feed(db: sqlite3.Connection, listener: int) -> bool:
    query = "SELECT 1 FROM discovery_feeds WHERE listener = ?"
    return db.execute(query, [listener]).fetchone() is not None


def find_feed_owner(db: sqlite3.Connection, digest: str) -> str | None:
    """Return the name of the listener whose feed secret has the hash `digest`."""
    query = "SELECT name FROM discovery_feeds JOIN listeners USING (listener) WHERE digest = ?"
    return next((str(name) for (name,) in db.execute(query, [digest])), None)
