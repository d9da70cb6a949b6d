"""The SQL for private list links, and for the unknown MBIDs that were queued for the crawler."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.tombstones import read_deleted_mbids
from tagaura.errors import ConflictError

MAX_LINKS = 10_000

_SECONDS_PER_DAY = 86_400


class ListLink(Struct, frozen=True):
    """`created` is in seconds since the epoch."""

    id: int
    created: float
    query: dict[str, Any]


def insert_link(catalogue: Catalogue, digest: str, listener: str | None, query: str) -> ListLink:
    """Store the JSON `query` under a secret's `digest`. Deleting `listener` deletes the link."""
    with catalogue.write_transaction() as db:
        if db.execute("SELECT count(*) FROM list_links").fetchone()[0] >= MAX_LINKS:
            raise ConflictError(f"There are {MAX_LINKS:,} links already; revoke one.")
        db.execute(
            "INSERT INTO list_links (digest, listener, created, query) VALUES (?, ?, ?, ?)",
            [digest, require_listener(db, listener).key if listener else None, time.time(), query],
        )
        return read_links(catalogue, digest)[0]


def read_links(catalogue: Catalogue, digest: str | None = None) -> list[ListLink]:
    """Return the link that has `digest`, if there is one, or without a digest every link."""
    rows = catalogue.db.execute(
        "SELECT link, created, name, query FROM list_links LEFT JOIN listeners USING (listener) "
        + ("ORDER BY link" if digest is None else "WHERE digest = :digest"),
        {"digest": digest},
    )
    return [
        ListLink(link_id, created, json.loads(query) | ({"listener": listener} if listener else {}))
        for link_id, created, listener, query in rows
    ]


def delete_link(catalogue: Catalogue, link_id: int | str) -> bool:
    """Delete a link, and return whether it existed."""
    with catalogue.write_transaction() as db:
        # Bound as text, since an integer past 64 bits would raise OverflowError.
        return db.execute("DELETE FROM list_links WHERE link = ?", [str(link_id)]).rowcount > 0


def record_unknown_mbids(catalogue: Catalogue, mbids: Iterable[str], daily_limit: int) -> list[str]:
    """Record and return the `mbids` not seen in the last day, up to `daily_limit` in that time.

    Those of deleted artists are omitted.
    """
    now = time.time()
    with catalogue.write_transaction() as db:
        db.execute("DELETE FROM wanted_mbids WHERE asked < ?", [now - _SECONDS_PER_DAY])
        recent = {mbid for (mbid,) in db.execute("SELECT mbid FROM wanted_mbids")}
        excluded = recent | read_deleted_mbids(db)
        admitted = [mbid for mbid in dict.fromkeys(mbids) if mbid not in excluded]
        del admitted[max(daily_limit - len(recent), 0) :]
        db.executemany("INSERT INTO wanted_mbids VALUES (?, ?)", [(mbid, now) for mbid in admitted])
    return admitted
