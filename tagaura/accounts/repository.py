"""All SQL on credentials. `listener` is a listener's key, and callers open the transactions."""

from __future__ import annotations

import sqlite3
from typing import Literal, NamedTuple

from msgspec import Struct

TokenKind = Literal["device", "session", "invitation"]

_IS_UNEXPIRED = "(expires IS NULL OR expires > :now)"


class TokenOwner(NamedTuple):
    token_id: int
    listener_key: int
    listener: str
    kind: TokenKind
    last_used: float | None


class TokenInfo(Struct, frozen=True):
    """Times are in seconds since the epoch. `last_used` is accurate to an hour."""

    id: int
    kind: TokenKind
    label: str
    created: float
    last_used: float | None
    expires: float | None


class StoredPassword(NamedTuple):
    listener_key: int
    listener: str
    hash: str


class Account(Struct, frozen=True):
    """A listener who has a password or a token. `invited` means that an invitation is open."""

    listener: str
    has_password: bool
    invited: bool
    last_used: float | None


def insert_token(
    db: sqlite3.Connection,
    listener: int,
    digest: str,
    kind: TokenKind,
    label: str,
    *,
    now: float,
    expires: float | None,
) -> int:
    """Insert a token, delete every expired one, and return the new token's id."""
    db.execute("DELETE FROM tokens WHERE expires <= ?", [now])
    cursor = db.execute(
        "INSERT INTO tokens (listener, digest, kind, label, created, expires) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        [listener, digest, kind, label, now, expires],
    )
    return cursor.lastrowid or 0


def select_token_owner(db: sqlite3.Connection, digest: str, now: float) -> TokenOwner | None:
    row = db.execute(
        "SELECT token, listener, name, kind, last_used FROM tokens JOIN listeners USING (listener) "
        f"WHERE digest = :digest AND {_IS_UNEXPIRED}",
        {"digest": digest, "now": now},
    ).fetchone()
    return TokenOwner(*row) if row else None


def select_tokens(db: sqlite3.Connection, listener: int, now: float) -> list[TokenInfo]:
    """Return a listener's tokens that are unexpired at `now`, oldest first."""
    rows = db.execute(
        "SELECT token, kind, label, created, last_used, expires FROM tokens "
        f"WHERE listener = :listener AND {_IS_UNEXPIRED} ORDER BY token",
        {"listener": listener, "now": now},
    )
    return [TokenInfo(*row) for row in rows]


def update_token_usage(
    db: sqlite3.Connection, token_id: int, now: float, session_expiry: float
) -> None:
    """Set a token's `last_used` to `now`, and a session's `expires` to `session_expiry`."""
    db.execute(
        "UPDATE tokens SET last_used = ?, expires = iif(kind = 'session', ?, expires) "
        "WHERE token = ?",
        [now, session_expiry, token_id],
    )


def delete_tokens(
    db: sqlite3.Connection,
    listener: int,
    *,
    kind: TokenKind | None = None,
    token_id: int | None = None,
) -> int:
    """Delete a listener's tokens that match `kind` and `token_id`, and return their count."""
    return db.execute(
        "DELETE FROM tokens WHERE listener = ? AND kind = coalesce(?, kind) "
        "AND token = coalesce(?, token)",
        # Bound as text, since an integer past 64 bits would raise OverflowError.
        [listener, kind, None if token_id is None else str(token_id)],
    ).rowcount


def select_passwords(db: sqlite3.Connection) -> list[StoredPassword]:
    query = "SELECT listener, name, hash FROM passwords JOIN listeners USING (listener)"
    return [StoredPassword(*row) for row in db.execute(query)]


def upsert_password(db: sqlite3.Connection, listener: int, password_hash: str) -> None:
    db.execute("INSERT OR REPLACE INTO passwords VALUES (?, ?)", [listener, password_hash])


def select_accounts(db: sqlite3.Connection, now: float) -> list[Account]:
    """Return the listeners who have a password or a token, sorted by name."""
    rows = db.execute(
        """
        SELECT name, listener IN (SELECT listener FROM passwords),
            max(kind = 'invitation' AND expires > ?), max(iif(kind = 'invitation', NULL, last_used))
        FROM (SELECT listener FROM passwords UNION SELECT listener FROM tokens)
        JOIN listeners USING (listener) LEFT JOIN tokens USING (listener)
        GROUP BY listener ORDER BY name
        """,
        [now],
    )
    return [Account(row[0], bool(row[1]), bool(row[2]), row[3]) for row in rows]


def insert_attempt(
    db: sqlite3.Connection, account: str, client: str, *, now: float, cutoff_time: float
) -> None:
    """Insert a password attempt, and delete those made up to `cutoff_time`."""
    db.execute("DELETE FROM password_attempts WHERE at <= ?", [cutoff_time])
    db.execute("INSERT INTO password_attempts VALUES (?, ?, ?)", [account, client, now])


def select_attempt_times(
    db: sqlite3.Connection, account: str | None, client: str | None, cutoff_time: float
) -> list[float]:
    """Return the ascending times of the attempts after `cutoff_time`. None matches any value."""
    rows = db.execute(
        "SELECT at FROM password_attempts WHERE account = coalesce(?, account) "
        "AND client = coalesce(?, client) AND at > ? ORDER BY at",
        [account, client, cutoff_time],
    )
    return [attempt_time for (attempt_time,) in rows]


def delete_attempts(db: sqlite3.Connection, account: str, client: str) -> None:
    db.execute("DELETE FROM password_attempts WHERE account = ? AND client = ?", [account, client])
