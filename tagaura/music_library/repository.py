"""SQL for the tables that hold each music server's last successfully fetched artist list."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from tagaura.catalogue.database import Catalogue
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import NotFoundError


def store_library(catalogue: Catalogue, name: str, refs: Iterable[ArtistRef]) -> None:
    """Replace the artist list of the server `name`, and set its refresh time to now."""
    with catalogue.write_transaction() as db:
        db.execute("DELETE FROM library_artists WHERE library = ?", [name])
        rows = ((name, *ref) for ref in refs)
        db.executemany("INSERT OR IGNORE INTO library_artists VALUES (?, ?, ?)", rows)
        db.execute("INSERT OR REPLACE INTO libraries VALUES (?, ?)", [name, time.time()])


def delete_library(catalogue: Catalogue, name: str) -> None:
    """Delete the artist list of the server `name`. Raise `NotFoundError` if none is stored."""
    with catalogue.write_transaction() as db:
        db.execute("DELETE FROM library_artists WHERE library = ?", [name])
        if name == "lidarr":
            db.execute("DELETE FROM lidarr_artists")
        if not db.execute("DELETE FROM libraries WHERE library = ?", [name]).rowcount:
            raise NotFoundError(f"No {name} library has been read.", suggestions=[])


def read_owned_refs(db: sqlite3.Connection) -> list[ArtistRef]:
    """Return the distinct artists of all libraries, sorted by name."""
    rows = db.execute("SELECT DISTINCT name, mbid FROM library_artists ORDER BY name, mbid")
    return [ArtistRef(*row) for row in rows]


def read_refresh_times(db: sqlite3.Connection) -> dict[str, float]:
    """Return the Unix time of each library's last refresh, sorted by server name."""
    return dict(db.execute("SELECT library, refreshed FROM libraries ORDER BY library"))


def count_library_artists(db: sqlite3.Connection, name: str) -> int:
    query = "SELECT count(*) FROM library_artists WHERE library = ?"
    return int(db.execute(query, [name]).fetchone()[0])


def replace_lidarr_artists(catalogue: Catalogue, is_monitored_by_mbid: Mapping[str, bool]) -> None:
    with catalogue.write_transaction() as db:
        db.execute("DELETE FROM lidarr_artists")
        db.executemany("INSERT INTO lidarr_artists VALUES (?, ?)", is_monitored_by_mbid.items())


def store_lidarr_artist(catalogue: Catalogue, mbid: str, *, is_monitored: bool) -> None:
    with catalogue.write_transaction() as db:
        db.execute("INSERT OR REPLACE INTO lidarr_artists VALUES (?, ?)", [mbid, is_monitored])


def read_lidarr_states(
    db: sqlite3.Connection, mbids: Sequence[str]
) -> dict[str, Literal["monitored", "unmonitored"]]:
    """Return the state of each of `mbids` that Lidarr has."""
    query = "SELECT mbid, iif(is_monitored, 'monitored', 'unmonitored') FROM lidarr_artists"
    return dict(
        db.execute(f"{query} WHERE mbid IN (SELECT value FROM json_each(?))", [json.dumps(mbids)])
    )
