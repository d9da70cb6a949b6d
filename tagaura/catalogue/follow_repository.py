"""The SQL for whom a listener follows and allows, including names that no listener has yet."""

from __future__ import annotations

import sqlite3
from typing import Literal

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.play_counts import find_listener

#: What the named person is to the listener: one that they follow, or one who may follow them.
Role = Literal["friend", "follower"]

_TABLE_BY_ROLE = {"friend": "friends", "follower": "allowed_followers"}
_INSERT_BY_ROLE = {
    "friend": "INSERT OR IGNORE INTO friends VALUES (?, ?, 0)",
    "follower": "INSERT OR IGNORE INTO allowed_followers VALUES (?, ?)",
}


def add_follow(db: sqlite3.Connection, listener: int, role: Role, name: str) -> None:
    """Give `name` the `role` for the listener key. An unknown name is stored as unresolved."""
    if (other := find_listener(db, name)) is None:
        row = [listener, role, name]
        db.execute("INSERT OR IGNORE INTO unresolved_follows VALUES (?, ?, ?)", row)
    elif other != listener:
        db.execute(_INSERT_BY_ROLE[role], [listener, other])


def remove_follow(db: sqlite3.Connection, listener: int, role: Role, name: str) -> None:
    statement = f"DELETE FROM {_TABLE_BY_ROLE[role]} WHERE listener = ? AND {role} = ?"
    db.execute(statement, [listener, find_listener(db, name)])
    statement = "DELETE FROM unresolved_follows WHERE (listener, role, name) = (?, ?, ?)"
    db.execute(statement, [listener, role, name])


def resolve_follows(db: sqlite3.Connection) -> None:
    """Turn each unresolved name that a listener now has into a friend or an allowed follower."""
    for row in db.execute(
        "DELETE FROM unresolved_follows WHERE name IN "
        f"(SELECT name FROM listeners WHERE {IS_COMMITTED}) RETURNING listener, role, name"
    ).fetchall():
        add_follow(db, *row)


def get_unresolved_names(db: sqlite3.Connection, listener: int, role: Role) -> list[str]:
    query = "SELECT name FROM unresolved_follows WHERE listener = ? AND role = ?"
    return [name for (name,) in db.execute(query, [listener, role])]


def count_follows(db: sqlite3.Connection, listener: int) -> int:
    """Return the number of the listener's friends and allowed followers, resolved or not."""
    return sum(
        db.execute(f"SELECT count(*) FROM {table} WHERE listener = ?", [listener]).fetchone()[0]
        for table in (*_TABLE_BY_ROLE.values(), "unresolved_follows")
    )
