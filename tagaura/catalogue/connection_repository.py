"""The SQL for connections, the forwarding queue and stars. `listener` is a listener's key."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tagaura.schemas.connections import Connection

FORWARDING_SERVICE = "listenbrainz"
#: Finding duplicate plays compares each pair of sources, so a listener's are limited.
MAX_SCROBBLE_SOURCES = 10
#: After n consecutive failures, the next attempt is delayed by `10 * 2^(n-1)` seconds, up to this.
_MAX_RETRY_DELAY_SECONDS = 3600


class StoredConnection(NamedTuple):
    """A row of `connections`. `secret` is ciphertext."""

    listener: int
    service: str
    url: str
    user: str
    secret: str
    next_run: float = 0
    last_success: float | None = None
    failure_count: int = 0
    error: str | None = None


class QueuedListen(NamedTuple):
    entry: int
    received: float
    listen: str


def list_connections(db: sqlite3.Connection, listener: int) -> list[StoredConnection]:
    rows = db.execute("SELECT * FROM connections WHERE listener = ?", [listener])
    return [StoredConnection(*row) for row in rows]


def describe_connections(db: sqlite3.Connection, listener: int) -> list[Connection]:
    """Return the status of each of the listener's connections, without its secret."""
    query = "SELECT count(*) FROM forwarding_queue WHERE listener = ? AND is_playing_now = 0"
    (queued_count,) = db.execute(query, [listener]).fetchone()
    return [
        Connection(
            row.service,
            row.user if row.secret else None,
            row.last_success,
            queued_count if row.service == FORWARDING_SERVICE else 0,
            row.error,
        )
        for row in list_connections(db, listener)
    ]


def find_connection(db: sqlite3.Connection, listener: int, service: str) -> StoredConnection | None:
    return next((row for row in list_connections(db, listener) if row.service == service), None)


def list_due_servers(db: sqlite3.Connection, now: float) -> list[StoredConnection]:
    """Return the connections to music servers whose `next_run` is not after `now`."""
    query = "SELECT * FROM connections WHERE service != ? AND next_run <= ? ORDER BY next_run"
    return [StoredConnection(*row) for row in db.execute(query, [FORWARDING_SERVICE, now])]


def list_due_forwarding(db: sqlite3.Connection, now: float) -> list[StoredConnection]:
    """Return the connections to ListenBrainz that have queued listens and are not backing off."""
    query = (
        "SELECT * FROM connections WHERE service = ? AND next_run <= ? AND EXISTS "
        "(SELECT 1 FROM forwarding_queue AS queue WHERE queue.listener = connections.listener)"
    )
    return [StoredConnection(*row) for row in db.execute(query, [FORWARDING_SERVICE, now])]


def put_connection(db: sqlite3.Connection, connection: StoredConnection) -> None:
    db.execute("INSERT OR REPLACE INTO connections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", connection)


def mark_due(db: sqlite3.Connection, connection: StoredConnection) -> None:
    statement = (
        "UPDATE connections SET next_run = 0, error = NULL WHERE listener = ? AND service = ?"
    )
    db.execute(statement, [connection.listener, connection.service])


def delete_connection(db: sqlite3.Connection, connection: StoredConnection) -> None:
    """Delete a connection, with any listens that are queued for it."""
    listener, service = connection.listener, connection.service
    if service == FORWARDING_SERVICE:
        db.execute("DELETE FROM forwarding_queue WHERE listener = ?", [listener])
    db.execute("DELETE FROM connections WHERE listener = ? AND service = ?", [listener, service])


def is_current(db: sqlite3.Connection, connection: StoredConnection) -> bool:
    """Return whether the connection has been neither deleted nor replaced since it was read."""
    stored = find_connection(db, connection.listener, connection.service)
    return stored is not None and stored.secret == connection.secret


def record_success(
    db: sqlite3.Connection, connection: StoredConnection, next_run: float, error: str | None = None
) -> None:
    """Reset the backoff. `error` describes a listen that was rejected permanently."""
    if is_current(db, connection):
        updated = connection._replace(next_run=next_run, last_success=time.time())
        put_connection(db, updated._replace(failure_count=0, error=error))


def record_failure(
    db: sqlite3.Connection, connection: StoredConnection, error: str, min_delay: float = 0
) -> None:
    """Store `error`, and delay the next attempt exponentially, by at least `min_delay` seconds."""
    delay = min(10 * 2 ** min(connection.failure_count, 20), _MAX_RETRY_DELAY_SECONDS)
    if is_current(db, connection):
        updated = connection._replace(failure_count=connection.failure_count + 1, error=error)
        put_connection(db, updated._replace(next_run=time.time() + max(delay, min_delay)))


def register_sources(db: sqlite3.Connection, listener: int, sources: Iterable[str]) -> set[str]:
    """Store `sources` until the listener has `MAX_SCROBBLE_SOURCES`; return all that are stored."""
    rows = db.execute("SELECT source FROM scrobble_sources WHERE listener = ?", [listener])
    stored_sources = {source for (source,) in rows}
    for source in sources:
        if source not in stored_sources and len(stored_sources) < MAX_SCROBBLE_SOURCES:
            db.execute("INSERT INTO scrobble_sources VALUES (?, ?)", [listener, source])
            stored_sources.add(source)
    return stored_sources


def enqueue_listens(
    db: sqlite3.Connection, listener: int, listens: Iterable[str], *, is_playing_now: bool
) -> None:
    """Queue `listens` for forwarding. A `playing_now` replaces a queued one."""
    if is_playing_now:
        db.execute("DELETE FROM forwarding_queue WHERE listener = ? AND is_playing_now", [listener])
    rows = ((listener, is_playing_now, time.time(), listen) for listen in listens)
    db.executemany("INSERT INTO forwarding_queue VALUES (NULL, ?, ?, ?, ?)", rows)


def list_queued_listens(
    db: sqlite3.Connection, listener: int, limit: int, *, is_playing_now: bool
) -> list[QueuedListen]:
    query = (
        "SELECT entry, received, listen FROM forwarding_queue "
        "WHERE listener = ? AND is_playing_now = ? ORDER BY entry LIMIT ?"
    )
    return [QueuedListen(*row) for row in db.execute(query, [listener, is_playing_now, limit])]


def delete_queued_listens(db: sqlite3.Connection, listens: Sequence[QueuedListen]) -> None:
    db.executemany("DELETE FROM forwarding_queue WHERE entry = ?", [[row.entry] for row in listens])


def read_stars(db: sqlite3.Connection, listener: int, service: str) -> dict[int, bool]:
    """Return, by ref key, whether each star that was last read from `service` created a like."""
    query = "SELECT ref, created_like FROM starred_artists WHERE listener = ? AND service = ?"
    return {ref: bool(created_like) for ref, created_like in db.execute(query, [listener, service])}


def replace_stars(
    db: sqlite3.Connection, listener: int, service: str, stars: Mapping[int, bool]
) -> None:
    """Store `stars`, which has the form that `read_stars` returns."""
    db.execute(
        "DELETE FROM starred_artists WHERE listener = ? AND service = ?", [listener, service]
    )
    rows = [(listener, service, *star) for star in stars.items()]
    db.executemany("INSERT INTO starred_artists VALUES (?, ?, ?, ?)", rows)
