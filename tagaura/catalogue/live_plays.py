"""Storing what a scrobbler or a music server reports, in one short transaction."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from tagaura.catalogue.database import IS_COMMITTED, mark_changed
from tagaura.catalogue.play_counts import HISTORY_SOURCE, ensure_ref
from tagaura.catalogue.play_matching import MAX_MATCH_SECONDS
from tagaura.catalogue.play_reader import PlayScope, sum_plays_by_ref
from tagaura.catalogue.play_rows import PlayRecord, insert_plays, insert_rows
from tagaura.catalogue.sharing import apply_batch_sharing
from tagaura.domain.credits import Credit
from tagaura.errors import TooLargeError

#: The most stored rows of `plays` that one submission may be compared with.
MAX_NEARBY_ROWS = 100_000


class PlayChanges(NamedTuple):
    """The effect of storing `plays`. It is valid while the listener has this `revision`."""

    listener: int
    revision: int | None
    plays: Sequence[PlayRecord]
    total_changes: dict[Credit, int]
    new_play_count: int  # a play that any source has already reported counts once


def compute_play_changes(
    db: sqlite3.Connection, listener: int, plays: Sequence[PlayRecord]
) -> PlayChanges:
    """Apply the duplicate rule to `plays` for the listener key, in the caller's read transaction.

    The cost grows with the stored plays within two days of these, so the rule runs on an in-memory
    copy of them, without the write lock.
    """
    groups, new_play_count = _group_by_time(plays), 0
    scopes = [PlayScope(listener, g[0].timestamp, g[-1].timestamp).widen() for g in groups]
    changes: Counter[int] = Counter()
    with closing(sqlite3.connect(":memory:")) as copy:
        _copy_nearby_rows(db, copy, scopes, plays)
        for group, scope in zip(groups, scopes, strict=True):
            old_totals, old_count = sum_plays_by_ref(copy, scope)
            if insert_plays(copy, listener, group, cache(partial(ensure_ref, copy))):
                totals, count = sum_plays_by_ref(copy, scope)
                new_play_count += count - old_count
                changes.update(totals)
                changes.subtract(old_totals)
        rows = copy.execute("SELECT ref, name, mbid, spotify_id FROM refs")
        total_changes = {Credit(*credit): changes[ref] for ref, *credit in rows if changes[ref]}
    return PlayChanges(listener, _read_revision(db, listener), plays, total_changes, new_play_count)


def apply_play_changes(db: sqlite3.Connection, changes: PlayChanges) -> bool:
    """Store `changes` in the caller's write transaction. Return false if they are outdated."""
    listener, get_ref = changes.listener, cache(partial(ensure_ref, db))
    if _read_revision(db, listener) != changes.revision:
        return False
    plays = sorted(changes.plays, key=lambda play: play.timestamp)  # the order of the copy's refs
    if insert_plays(db, listener, plays, get_ref):
        for credit, change in changes.total_changes.items():
            _add_to_history_total(db, listener, get_ref(credit), change)
        _mark_history_changed(db, listener)
    return True


def replace_play_totals(
    db: sqlite3.Connection, listener: int, source: str, totals: Mapping[Credit, float]
) -> None:
    """Replace all of the listener key's totals from `source`, in the caller's write transaction.

    Totals do not add to single plays: for each artist, the source with the most plays counts.
    """
    plays_by_ref: dict[int, float] = {}
    for credit, plays in totals.items():
        ref = ensure_ref(db, credit)
        plays_by_ref[ref] = plays_by_ref.get(ref, 0) + plays
    clause = f"FROM listens WHERE listener = ? AND source = ? AND {IS_COMMITTED}"
    if dict(db.execute(f"SELECT ref, plays {clause}", [listener, source])) != plays_by_ref:
        db.execute(f"DELETE {clause}", [listener, source])
        rows = ((listener, ref, source, plays) for ref, plays in plays_by_ref.items())
        db.executemany("INSERT INTO listens VALUES (?, ?, ?, 0, ?)", rows)
        _mark_history_changed(db, listener)


def _copy_nearby_rows(
    db: sqlite3.Connection,
    copy: sqlite3.Connection,
    scopes: list[PlayScope],
    plays: Sequence[PlayRecord],
) -> None:
    """Copy the rows of `db` that `sum_plays_by_ref` reads for `scopes`, and the refs of `plays`."""
    query = "SELECT sql FROM sqlite_schema WHERE name IN ('plays', 'refs', 'pending')"
    for (statement,) in db.execute(query):
        copy.execute(statement)
    query = f"SELECT * FROM plays WHERE listener = ? AND at BETWEEN ? AND ? AND {IS_COMMITTED}"
    rows: list[tuple[object, ...]] = []
    for scope in scopes:
        row_limit = MAX_NEARBY_ROWS + 1 - len(rows)
        rows += db.execute(f"{query} LIMIT ?", [*scope.widen()[:3], row_limit])
    if len(rows) > MAX_NEARBY_ROWS:
        raise TooLargeError(
            f"Over {MAX_NEARBY_ROWS:,} plays are stored within two days of these listens; "
            "send fewer listens at once, or use `tagaura import`."
        )
    insert_rows(copy, "INSERT INTO plays VALUES {}", rows)
    refs = [ref for (ref,) in copy.execute("SELECT DISTINCT ref FROM plays")]
    names = list({credit.name for play in plays for credit in play.artists})
    # Key order breaks ties between spellings. The highest key makes new keys follow all of `db`'s.
    ref_rows = db.execute(
        "SELECT * FROM refs WHERE ref IN (SELECT value FROM json_each(?)) "
        "UNION SELECT * FROM refs WHERE name IN (SELECT value FROM json_each(?)) "
        "UNION SELECT * FROM refs WHERE ref = (SELECT max(ref) FROM refs)",
        [json.dumps(refs), json.dumps(names)],
    )
    insert_rows(copy, "INSERT INTO refs VALUES {}", ref_rows.fetchall())


def _read_revision(db: sqlite3.Connection, listener: int) -> int | None:
    rows = db.execute("SELECT revision FROM listeners WHERE listener = ?", [listener])
    return next((int(revision) for (revision,) in rows), None)


def _mark_history_changed(db: sqlite3.Connection, listener: int) -> None:
    """Record the change. As in an import, a published data set's listener becomes private."""
    apply_batch_sharing(db, {}, history_owners=[listener])
    mark_changed(db, listeners=[listener])


def _group_by_time(plays: Sequence[PlayRecord]) -> list[list[PlayRecord]]:
    """Sort `plays` by time, and split them where the records around two cannot overlap."""
    groups: list[list[PlayRecord]] = []
    for play in sorted(plays, key=lambda play: play.timestamp):
        if not groups or play.timestamp - groups[-1][-1].timestamp > 8 * MAX_MATCH_SECONDS:
            groups.append([])
        groups[-1].append(play)
    return groups


def _add_to_history_total(db: sqlite3.Connection, listener: int, ref: int, change: int) -> None:
    row = [listener, ref, HISTORY_SOURCE, change]
    if not db.execute(
        "UPDATE listens SET plays = max(plays + ?4, 0) "
        f"WHERE (listener, ref, source) = (?1, ?2, ?3) AND {IS_COMMITTED}",
        row,
    ).rowcount:
        db.execute("INSERT INTO listens VALUES (?, ?, ?, 0, max(?, 0))", row)
