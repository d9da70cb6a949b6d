"""The SQL for the playlists that Tagaura created. `owner` is a listener's key, or NO_OWNER."""

from __future__ import annotations

import json
import sqlite3
import time
from typing import Any, NamedTuple

from tagaura.music_servers.protocol import RemotePlaylist
from tagaura.schemas.playlists import SavedPlaylist

_SELECT_PLAYLISTS = (
    "SELECT listener, remote_id, fingerprint, track_ids, playlists.name, listeners.name, server, "
    "request, track_count, saved, next_run, error "
    "FROM playlists LEFT JOIN listeners USING (listener)"
)
_KEY_CONDITION = "listener = ? AND name = ? AND server = ?"


class StoredPlaylist(NamedTuple):
    owner: int
    remote: RemotePlaylist
    track_ids: list[str]  # the tracks that Tagaura added, and so may remove
    record: SavedPlaylist

    @property
    def key(self) -> tuple[int, str, str]:
        return self.owner, self.record.name, self.record.server


def list_playlists(db: sqlite3.Connection, owner: int) -> list[StoredPlaylist]:
    return _select_playlists(db, "listener = ? ORDER BY playlists.name, server", owner)


def list_due_playlists(db: sqlite3.Connection, now: float) -> list[StoredPlaylist]:
    return _select_playlists(db, "next_run <= ? ORDER BY next_run", now)


def put_playlist(
    db: sqlite3.Connection,
    key: tuple[int, str, str],
    remote: RemotePlaylist,
    request: dict[str, Any],
    track_ids: list[str],
    track_count: int,
    error: str | None = None,
) -> None:
    """Record a save, and schedule the next one if `request` has `refresh_hours`."""
    now, hours = time.time(), request.get("refresh_hours")
    status = (now, hours and now + 3600 * hours, error)
    db.execute(
        "INSERT OR REPLACE INTO playlists VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [*key, *remote, json.dumps(request), track_count, *status, json.dumps(track_ids)],
    )


def update_track_ids(
    db: sqlite3.Connection, playlist: StoredPlaylist, track_ids: list[str]
) -> None:
    statement = f"UPDATE playlists SET track_ids = ? WHERE {_KEY_CONDITION}"
    db.execute(statement, [json.dumps(track_ids), *playlist.key])


def update_remote(db: sqlite3.Connection, playlist: StoredPlaylist, remote: RemotePlaylist) -> None:
    statement = f"UPDATE playlists SET remote_id = ?, fingerprint = ? WHERE {_KEY_CONDITION}"
    db.execute(statement, [*remote, *playlist.key])


def read_remote_ids(db: sqlite3.Connection, server: str) -> set[str]:
    """Return the ids of every owner's playlists on `server`."""
    rows = db.execute("SELECT remote_id FROM playlists WHERE server = ?", [server])
    return {remote_id for (remote_id,) in rows}


def record_failure(
    db: sqlite3.Connection, playlist: StoredPlaylist, error: str, next_run: float | None
) -> None:
    """Store a scheduled refresh's `error`, unless the playlist has been saved since it was read.

    A `next_run` of None ends the schedule.
    """
    statement = f"UPDATE playlists SET error = ?, next_run = ? WHERE {_KEY_CONDITION} AND saved = ?"
    db.execute(statement, [error, next_run, *playlist.key, playlist.record.saved])


def end_schedules(db: sqlite3.Connection, owner: int, server: str, error: str) -> None:
    """End the schedule of each of `owner`'s playlists on `server`, with `error` as the cause."""
    db.execute(
        "UPDATE playlists SET error = ?, next_run = NULL "
        "WHERE listener = ? AND server = ? AND next_run IS NOT NULL",
        [error, owner, server],
    )


def delete_playlist(db: sqlite3.Connection, playlist: StoredPlaylist) -> None:
    db.execute(f"DELETE FROM playlists WHERE {_KEY_CONDITION}", playlist.key)


def _select_playlists(db: sqlite3.Connection, condition: str, value: float) -> list[StoredPlaylist]:
    rows = db.execute(f"{_SELECT_PLAYLISTS} WHERE {condition}", [value])
    return [
        StoredPlaylist(
            owner,
            RemotePlaylist(remote_id, fingerprint),
            json.loads(ids),
            SavedPlaylist(name, listener, server, json.loads(request), *status),
        )
        for owner, remote_id, fingerprint, ids, name, listener, server, request, *status in rows
    ]
