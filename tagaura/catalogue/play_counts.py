"""Listener and artist-reference keys, and the aggregation of plays into totals."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.domain.artist_names import ArtistRef, make_name_key, normalise_text
from tagaura.domain.credits import Credit, group_by_name, strip_credit_extras
from tagaura.errors import InvalidError

#: The source of totals summed from imported single plays.
HISTORY_SOURCE = "history"
#: The source of plays recorded through the API. They add to whatever was imported.
RECORDED_SOURCE = "recorded"

Key = TypeVar("Key", bound=Hashable)
#: Play totals by source and credit.
SourceTotals = dict[tuple[str, Credit], float]


def find_listener(db: sqlite3.Connection, name: str) -> int | None:
    rows = db.execute(
        f"SELECT listener FROM listeners WHERE name = ? AND {IS_COMMITTED}", [normalise_text(name)]
    )
    return next((int(key) for (key,) in rows), None)


def ensure_listener(db: sqlite3.Connection, name: str, batch: int = 0) -> int:
    """Return a listener's key, inserting a private listener if the name is new.

    A new listener is invisible until `batch` commits or another writer uses the same name.
    """
    name = _validate_name(name, "listener")
    row = db.execute("SELECT listener, batch FROM listeners WHERE name = ?", [name]).fetchone()
    if row is None:
        insert = "INSERT INTO listeners (name, batch) VALUES (?, ?)"
        return db.execute(insert, [name, batch]).lastrowid or 0
    if row[1] not in (0, batch):
        db.execute("UPDATE listeners SET batch = 0 WHERE listener = ?", [row[0]])
    return int(row[0])


def ensure_ref(db: sqlite3.Connection, ref: ArtistRef | Credit) -> int:
    """Return the key of an artist reference in `refs`, inserting it if it is new."""
    name = _validate_name(ref.name, "artist")
    key = [name, ref.mbid.lower(), Credit(*ref).spotify_id]
    query = "SELECT ref FROM refs WHERE (name, mbid, spotify_id) = (?, ?, ?)"
    if row := db.execute(query, key).fetchone():
        return int(row[0])
    # `fold` ignores guests, because services credit the same play to `A` or to `A feat. B`.
    insert = "INSERT INTO refs (name, mbid, spotify_id, fold) VALUES (?, ?, ?, ?)"
    return db.execute(insert, [*key, make_name_key(strip_credit_extras(name))]).lastrowid or 0


def iter_ref_names(db: sqlite3.Connection) -> Iterable[str]:
    """Yield every name by which a listener refers to an artist."""
    return (name for (name,) in db.execute("SELECT name FROM refs"))


def list_tables_with_column(db: sqlite3.Connection, column: str) -> list[str]:
    """Return the tables that have `column`, from the schema, so that a new table is included."""
    rows = db.execute(
        "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c "
        "WHERE t.type = 'table' AND c.name = ?",
        [column],
    )
    return [name for (name,) in rows]


def build_unused_refs_clause(db: sqlite3.Connection) -> str:
    """Return the `FROM` and `WHERE` clauses that select the unreferenced rows of `refs`."""
    tables = [table for table in list_tables_with_column(db, "ref") if table != "refs"]
    used_refs = " UNION ALL ".join(f"SELECT ref FROM {table}" for table in tables)
    return f"FROM refs WHERE ref NOT IN ({used_refs})"


def read_source_totals(
    db: sqlite3.Connection, listeners: Sequence[int]
) -> dict[int, dict[str, SourceTotals]]:
    """Return each listener key's positive play totals, grouped by the folded artist name."""
    totals: dict[int, dict[str, SourceTotals]] = {}
    for listener, name_key, source, name, mbid, spotify_id, plays in db.execute(
        "SELECT listener, fold, source, name, mbid, spotify_id, plays "
        "FROM listens JOIN refs USING (ref) "
        f"WHERE listener IN (SELECT value FROM json_each(?)) AND {IS_COMMITTED} "
        "ORDER BY listener, ref, source, batch",
        [json.dumps(listeners)],
    ):
        group = totals.setdefault(listener, {}).setdefault(name_key, {})
        if plays:
            group[source, Credit(name, mbid, spotify_id)] = plays
        else:  # a later batch's 0 removes a total
            group.pop((source, Credit(name, mbid, spotify_id)), None)
    return totals


def has_several_sources(db: sqlite3.Connection, listener: int) -> bool:
    """Return whether the listener key's totals, or single plays, come from different sources.

    Only then can one play be stored under two names of an artist.
    """
    query = "SELECT min(source) != max(source) FROM {} WHERE listener = ? AND " + IS_COMMITTED
    return any(
        db.execute(query.format(table), [listener]).fetchone()[0] for table in ("listens", "plays")
    )


def combine_sources(totals: Iterable[tuple[str, Key, float]]) -> dict[Key, float]:
    """Return one play count for each artist, from (source, artist, plays) triples.

    Imported sources describe the same listening, so the one with the largest sum for an artist
    counts. Recorded plays are added to it.
    """
    sums: dict[tuple[str, Key], float] = {}
    for source, artist, plays in totals:
        sums[source, artist] = sums.get((source, artist), 0) + plays
    counts: dict[Key, float] = {}
    for (source, artist), plays in sums.items():
        counts[artist] = max(counts.get(artist, 0), plays * (source != RECORDED_SOURCE))
    return {
        artist: count + sums.get((RECORDED_SOURCE, artist), 0) for artist, count in counts.items()
    }


def read_listens(
    db: sqlite3.Connection, listeners: Sequence[int]
) -> dict[int, dict[ArtistRef, float]]:
    """Return play counts by artist for each of the listener keys that has any.

    Artists are identified by `group_by_name`, so no index is needed.
    """
    profiles: dict[int, dict[ArtistRef, float]] = {}
    for listener, groups in read_source_totals(db, listeners).items():
        profile = profiles[listener] = {}
        for totals in groups.values():
            plays = {credit: count for (_, credit), count in totals.items()}
            if len(totals) > 1:
                artists = group_by_name(plays)
                plays = combine_sources(
                    (source, artists[credit], count) for (source, credit), count in totals.items()
                )
            for credit, count in plays.items():
                profile[ArtistRef(credit.name, credit.mbid)] = count
    return profiles


def _validate_name(name: str, field: str) -> str:
    name = normalise_text(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InvalidError(
            f"The {field}'s name must have 1 to {MAX_NAME_LENGTH} characters", field=field
        )
    return name
