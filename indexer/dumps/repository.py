"""The SQL that finds the artists which the stages update, and that retires an MBID."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Sequence

from tagaura.catalogue.database import IS_COMMITTED, mark_changed
from tagaura.domain.artist_names import ArtistRef, make_mbid_lookup_key


def read_mbids(db: sqlite3.Connection) -> set[str]:
    """Return the current and former MBIDs of the committed artists."""
    prefix = make_mbid_lookup_key("")
    query = (
        "SELECT handle FROM handles JOIN artists USING (artist) WHERE handle GLOB ? AND version > 0"
    )
    return {handle.removeprefix(prefix) for (handle,) in db.execute(query, [f"{prefix}*"])}


def list_updated_mbids(
    db: sqlite3.Connection, source: str, found_mbids: Collection[str]
) -> list[str]:
    """Return the MBIDs whose patches of `source` are to be cleared, and then `found_mbids`.

    In that order, clearing a former MBID does not erase the values of the artist's current one.
    """
    query = f"SELECT json_extract(patch, '$.mbid') FROM claims WHERE source = ? AND {IS_COMMITTED}"
    stored_mbids = {mbid for (mbid,) in db.execute(query, [source]) if mbid}
    return [*sorted(stored_mbids.difference(found_mbids)), *sorted(found_mbids)]


def add_dump_batch(db: sqlite3.Connection, batch_number: int) -> None:
    db.execute("INSERT OR IGNORE INTO dump_batches VALUES (?)", [batch_number])


def read_downloaded_artist_keys(db: sqlite3.Connection, source: str) -> dict[str, int]:
    """Return by MBID the key of each artist whose last patch of `source` is from a dump."""
    # With max(), SQLite takes the other columns from the row that has the maximum.
    query = (
        "SELECT json_extract(patch, '$.mbid'), artist, max(batch) AS last_batch FROM claims "
        f"WHERE source = ? AND {IS_COMMITTED} GROUP BY artist "
        "HAVING last_batch IN (SELECT batch FROM dump_batches)"
    )
    return {mbid: key for mbid, key, _ in db.execute(query, [source]) if mbid}


def retire_mbid(db: sqlite3.Connection, key: int, ref: ArtistRef, sources: Sequence[str]) -> None:
    """Delete the patches of `sources` from the artist row `key`.

    The first source keeps only `ref`, as an alias and a former MBID.
    """
    clause = f"WHERE artist = ? AND source = ? AND {IS_COMMITTED}"
    db.executemany(f"DELETE FROM claims {clause}", [(key, source) for source in sources[1:]])
    patch = json.dumps({"aliases": [ref.name], "former_mbids": [ref.mbid]})
    statement = f"UPDATE claims SET patch = ?, compressed_patch = NULL {clause}"
    db.execute(statement, [patch, key, sources[0]])
    mark_changed(db, artists=[key])


def read_article_titles(db: sqlite3.Connection, source: str) -> dict[str, str | None]:
    """Return the article title that `source` gives for each MBID, or None if it gives none."""
    rows = db.execute(
        "SELECT json_extract(patch, '$.mbid'), json_extract(patch, '$.wikipedia') FROM claims "
        f"WHERE source = ? AND {IS_COMMITTED} AND json_type(patch, '$.wikipedia') NOT NULL "
        "ORDER BY batch",
        [source],
    )
    return {mbid: title for mbid, title in rows if mbid}
