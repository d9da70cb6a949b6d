"""The queries that tell an incremental reindex what has changed in the catalogue."""

from __future__ import annotations

import sqlite3
from typing import Literal


def read_clock(db: sqlite3.Connection) -> tuple[int, str]:
    """Return the catalogue's version, and the identity that distinguishes it from others."""
    version, identity = db.execute("SELECT version, identity FROM clock").fetchone()
    return version, identity


def read_changed_keys(
    db: sqlite3.Connection, kind: Literal["artist", "listener"], since_version: int
) -> set[int]:
    """Return the keys of the artists or listeners that changed after `since_version`."""
    # Version 0 marks rows that no batch has committed yet.
    query = f"SELECT {kind} FROM {kind}s WHERE version > ?"
    return {key for (key,) in db.execute(query, [max(since_version, 0)])}
