"""The SQL that selects and removes held-out listening data. Delete only from a catalogue's copy."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.domain.artist_names import ArtistRef


def read_listener_keys(db: sqlite3.Connection) -> list[int]:
    """Return the keys of all committed listeners, private ones included."""
    return [key for (key,) in db.execute(f"SELECT listener FROM listeners WHERE {IS_COMMITTED}")]


def read_artist_refs(db: sqlite3.Connection) -> dict[int, ArtistRef]:
    """Return every name and MBID by which a listener refers to an artist, by its key."""
    rows = db.execute("SELECT ref, name, mbid FROM refs")
    return {key: ArtistRef(name, mbid) for key, name, mbid in rows}


def delete_listens(db: sqlite3.Connection, pairs: Sequence[tuple[int, int]]) -> None:
    """Delete the play counts, feedback and expert ranks of these (listener key, ref key) pairs."""
    for table in ("listens", "marks", "expert_ranks"):
        db.executemany(f"DELETE FROM {table} WHERE listener = ? AND ref = ?", pairs)


def delete_taggings(db: sqlite3.Connection, listener: int, artist: int) -> int:
    """Delete a listener's tags on `artist` and on artists merged into it; return the row count."""
    statement = (
        "DELETE FROM taggings WHERE listener = ?1 AND artist IN "
        "(SELECT ?2 UNION SELECT artist FROM artists WHERE merged_into = ?2)"
    )
    return db.execute(statement, [listener, artist]).rowcount


def delete_plays_and_jobs(db: sqlite3.Connection) -> None:
    """Delete timestamped plays, which only time windows read, and jobs, which must not run."""
    for table in ("plays", "recorded_plays", "jobs", "schedules"):
        db.execute(f"DELETE FROM {table}")
