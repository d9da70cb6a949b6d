"""The queries on saved steering clouds. `owner` is a listener's key, or NO_OWNER."""

from __future__ import annotations

import json
import sqlite3
from typing import Any

from tagaura.schemas.listeners import SavedCloud

#: The owner of the clouds that every listener can run.
NO_OWNER = 0


def list_clouds(db: sqlite3.Connection, owner: int, owner_name: str | None) -> list[SavedCloud]:
    """Return the clouds of `owner`, sorted by name."""
    rows = db.execute("SELECT name, query FROM clouds WHERE listener = ? ORDER BY name", [owner])
    return [SavedCloud(name, owner_name, json.loads(query)) for name, query in rows]


def find_cloud_query(db: sqlite3.Connection, owner: int, name: str) -> dict[str, Any] | None:
    """Return the `steer` body of the owner's cloud called `name`, or else of the ownerless one."""
    row = db.execute(
        "SELECT query FROM clouds WHERE listener IN (?, ?) AND name = ? ORDER BY listener DESC",
        [owner, NO_OWNER, name],
    ).fetchone()
    return json.loads(row[0]) if row else None


def count_other_clouds(db: sqlite3.Connection, owner: int, name: str) -> int:
    """Return the number of the clouds of `owner` that are not called `name`."""
    query = "SELECT count(*) FROM clouds WHERE listener = ? AND name != ?"
    return int(db.execute(query, [owner, name]).fetchone()[0])


def put_cloud(db: sqlite3.Connection, owner: int, name: str, query: dict[str, Any]) -> None:
    db.execute("INSERT OR REPLACE INTO clouds VALUES (?, ?, ?)", [owner, name, json.dumps(query)])


def delete_cloud(db: sqlite3.Connection, owner: int, name: str) -> bool:
    """Delete a cloud, and return whether it existed."""
    statement = "DELETE FROM clouds WHERE listener = ? AND name = ?"
    return db.execute(statement, [owner, name]).rowcount > 0
