"""The queries on one listener's rows. A `listener` parameter is the listener's key."""

from __future__ import annotations

import difflib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.play_counts import (
    RECORDED_SOURCE,
    build_unused_refs_clause,
    ensure_ref,
    list_tables_with_column,
    read_listens,
)
from tagaura.catalogue.play_reader import PlayScope
from tagaura.catalogue.sharing import Sharing, set_sharing
from tagaura.domain.artist_names import ArtistRef, fold_case_and_accents, normalise_text
from tagaura.domain.credits import Credit
from tagaura.errors import ConflictError, UnknownListenerError
from tagaura.schemas.listeners import (
    ListenerCount,
    ListenerList,
    ListenerListRequest,
    Tagging,
)

_MAX_SUGGESTION_CANDIDATES = 5_000
_SELECT_LISTENERS = (
    f"SELECT listener, name, version, revision, sharing FROM listeners WHERE {IS_COMMITTED}"
)
#: The tables that can hold text of a listener's own, such as a name.
_FREE_TEXT_TABLES = (
    "listeners",
    "refs",
    "name_choices",
    "clouds",
    "unwanted_tags",
    "tokens",
    "passwords",
    "scrobble_sources",
    "jobs",
    "schedules",
    "connections",
    "forwarding_queue",
    "playlists",
    "discoveries",
    "unresolved_follows",
)


class StoredListener(NamedTuple):
    """A row of `listeners`. It is a cache key: `revision` changes with the listener's data."""

    key: int
    name: str
    version: int  # the catalogue version of the last change made while shared
    revision: int
    sharing: int  # a `Sharing` value


class Feedback(NamedTuple):
    """A listener's like, dislike or block of an artist."""

    kind: str
    ref: int
    artist: ArtistRef


def require_listener(db: sqlite3.Connection, name: str, field: str = "listener") -> StoredListener:
    """Return the listener called `name`, or raise a `NotFoundError` that names `field`."""
    if row := db.execute(f"{_SELECT_LISTENERS} AND name = ?", [normalise_text(name)]).fetchone():
        return StoredListener(*row)
    rows = db.execute(f"{_SELECT_LISTENERS} LIMIT {_MAX_SUGGESTION_CANDIDATES}")
    names = {row[1].casefold(): row[1] for row in rows}
    suggestions = [names[match] for match in difflib.get_close_matches(name.casefold(), names)]
    raise UnknownListenerError(name, field, suggestions)


def reject_case_variant(db: sqlite3.Connection, name: str) -> None:
    """Raise `ConflictError` if `name` is new, but differs from a private listener's only in case.

    Otherwise a typing slip would give one person's history and account to two listeners.
    """
    name = normalise_text(name)
    rows = db.execute(f"{_SELECT_LISTENERS} AND (name = ? OR NOT sharing)", [name])
    variants = [row[1] for row in rows if row[1].casefold() == name.casefold()]
    if variants and name not in variants:
        raise ConflictError(
            f"There is already a listener named {variants[0]!r}. Use that spelling, or a name "
            "that differs in more than letter case.",
            field="listener",
        )


def get_shared_listener_names(db: sqlite3.Connection, listeners: Sequence[int]) -> dict[int, str]:
    """Return the names by key of those `listeners` that still exist and are still shared."""
    query = "SELECT listener, name FROM json_each(?) CROSS JOIN listeners ON listener = value"
    return dict(db.execute(f"{query} WHERE sharing", [json.dumps(listeners)]))


def get_all_listeners(db: sqlite3.Connection) -> list[StoredListener]:
    """Return every listener, shared or private, in the order of their keys."""
    return [StoredListener(*row) for row in db.execute(f"{_SELECT_LISTENERS} ORDER BY listener")]


def list_listeners(db: sqlite3.Connection, request: ListenerListRequest) -> ListenerList:
    """Return a page of the listeners whose name contains `request.q`, with their play totals.

    Case and accents are ignored.
    """
    db.create_function("fold_text", 1, fold_case_and_accents, deterministic=True)
    # SQLite's `lower` folds only ASCII, but is much faster than a call into Python.
    folded_name = "iif(name GLOB '*[^ -~]*', fold_text(name), lower(name))"
    clause = f"FROM listeners WHERE instr({folded_name}, ?) AND {IS_COMMITTED}"
    text = fold_case_and_accents(request.q)
    (total,) = db.execute(f"SELECT count(*) {clause}", [text]).fetchone()
    query = f"SELECT listener, name, sharing {clause} ORDER BY name LIMIT ? OFFSET ?"
    page = db.execute(query, [text, request.limit, request.offset]).fetchall()
    listens, listeners = read_listens(db, [key for key, _, _ in page]), []
    for key, name, sharing in page:
        play_counts = listens.get(key, {}).values()
        listeners.append(ListenerCount(name, len(play_counts), sum(play_counts), bool(sharing)))
    return ListenerList(total, listeners)


def get_friends(
    db: sqlite3.Connection, listener: int, *, has_consent: bool = True
) -> list[StoredListener]:
    """Return the listeners that `listener` follows with consent, or without it, sorted by name.

    A shared listener consents to every follower.
    """
    rows = db.execute(
        f"""
        {_SELECT_LISTENERS}
        AND listener IN (SELECT friend FROM friends WHERE listener = ?1 AND {IS_COMMITTED})
        AND ?2 = (sharing OR EXISTS (
            SELECT 1 FROM allowed_followers AS consent
            WHERE consent.listener = listeners.listener AND follower = ?1
        )) ORDER BY name
        """,
        [listener, has_consent],
    )
    return [StoredListener(*row) for row in rows]


def get_shared_listeners_changed_since(
    db: sqlite3.Connection, version: int, limit: int
) -> list[StoredListener]:
    """Return up to `limit` shared listeners that changed after `version`, the latest first."""
    query = f"{_SELECT_LISTENERS} AND sharing AND version > ? ORDER BY version DESC LIMIT ?"
    return [StoredListener(*row) for row in db.execute(query, [version, limit])]


def record_play(
    db: sqlite3.Connection, listener: int, artist: ArtistRef, timestamp: int, count: int
) -> None:
    """Add `count` plays at `timestamp` (epoch seconds), and add them to the listener's total."""
    ref = ensure_ref(db, artist)
    upsert = "ON CONFLICT DO UPDATE SET plays = plays + excluded.plays"
    row = [listener, timestamp, ref, count]
    db.execute(f"INSERT INTO recorded_plays VALUES (?, ?, ?, ?) {upsert}", row)
    total = [listener, ref, RECORDED_SOURCE, count]
    db.execute(f"INSERT INTO listens VALUES (?, ?, ?, 0, ?) {upsert}", total)


def get_feedback(db: sqlite3.Connection, listener: int, *kinds: str) -> list[Feedback]:
    """Return the listener's feedback of the given `kinds`: "like", "dislike" or "block"."""
    query = "SELECT mark, ref, name, mbid FROM marks JOIN refs USING (ref) WHERE listener = ?"
    rows = db.execute(query, [listener])
    return [Feedback(kind, ref, ArtistRef(*artist)) for kind, ref, *artist in rows if kind in kinds]


def add_feedback(db: sqlite3.Connection, listener: int, artist: ArtistRef, kind: str) -> None:
    row = [listener, ensure_ref(db, artist), kind]
    db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", row)


def remove_feedback(db: sqlite3.Connection, listener: int, feedback: Feedback) -> None:
    row = [listener, feedback.ref, feedback.kind]
    db.execute("DELETE FROM marks WHERE listener = ? AND ref = ? AND mark = ?", row)


def get_blocked_tags(db: sqlite3.Connection, listener: int) -> list[str]:
    rows = db.execute("SELECT tag FROM unwanted_tags WHERE listener = ?", [listener])
    return [tag for (tag,) in rows]


def set_blocked_tags(db: sqlite3.Connection, listener: int, tags: Iterable[str]) -> None:
    db.execute("DELETE FROM unwanted_tags WHERE listener = ?", [listener])
    db.executemany("INSERT INTO unwanted_tags VALUES (?, ?)", [(listener, tag) for tag in tags])


def count_applied_tags(db: sqlite3.Connection, listener: int) -> dict[str, float]:
    """Return the number of artists that the listener applied each tag to."""
    query = (
        f"SELECT tag, count(DISTINCT artist) FROM taggings WHERE listener = ? AND {IS_COMMITTED}"
    )
    return dict(db.execute(f"{query} GROUP BY tag", [listener]))


def get_taggings(db: sqlite3.Connection, listener: int) -> list[Tagging]:
    """Return each tag that the listener applied, with the id of the tagged artist."""
    rows = db.execute(
        "SELECT DISTINCT (SELECT substr(min(handle), 4) FROM handles WHERE handle GLOB 'id:*' "
        f"AND artist = taggings.artist), tag FROM taggings WHERE listener = ? AND {IS_COMMITTED}",
        [listener],
    )
    return [Tagging(*row) for row in rows]


def get_expert_ranks(db: sqlite3.Connection, listener: int) -> dict[ArtistRef, int]:
    """Return the listener's imported expert rank for each artist. The latest batch wins."""
    clause = f"FROM expert_ranks JOIN refs USING (ref) WHERE listener = ? AND {IS_COMMITTED}"
    rows = db.execute(f"SELECT name, mbid, rank {clause} ORDER BY batch", [listener])
    return {ArtistRef(name, mbid): rank for name, mbid, rank in rows}


def read_recorded_plays(db: sqlite3.Connection, scope: PlayScope) -> list[tuple[Credit, int, int]]:
    """Return the artist, timestamp and count of each play in `scope` from `record_play`."""
    rows = db.execute(
        "SELECT name, mbid, at, plays FROM recorded_plays JOIN refs USING (ref) "
        "WHERE listener = ? AND at BETWEEN ? AND ?",
        [scope.listener, scope.since, scope.until],
    )
    return [(Credit(name, mbid), timestamp, count) for name, mbid, timestamp, count in rows]


def has_dated_plays(db: sqlite3.Connection, listener: int) -> bool:
    dated = "WHERE listener = ?1 AND at > 0"
    query = f"SELECT 1 FROM plays {dated} UNION ALL SELECT 1 FROM recorded_plays {dated} LIMIT 1"
    return db.execute(query, [listener]).fetchone() is not None


def delete_listener_rows(db: sqlite3.Connection, listener: int) -> None:
    """Delete every row that refers to the listener, and the artist names that only they used."""
    set_sharing(db, {listener: Sharing.PRIVATE})
    for column in ("friend", "follower", "listener"):
        for table in list_tables_with_column(db, column):
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", [listener])
    db.execute(f"DELETE {build_unused_refs_clause(db)}")
    # `secure_delete` zeroes deleted rows, but a B-tree page split can leave a stale copy in a
    # page's free space. Rewriting the tables frees those pages, which zeroes them too.
    for table in _FREE_TEXT_TABLES:
        db.execute(f"CREATE TEMP TABLE table_copy AS SELECT * FROM {table}")
        db.execute(f"DELETE FROM {table}")
        db.execute(f"INSERT INTO {table} SELECT * FROM table_copy")
        db.execute("DROP TABLE table_copy")
