"""The crawler's SQL: checkpoint tables, and its queries over artists and listeners."""

from __future__ import annotations

import time
from collections.abc import Iterable

from tagaura.catalogue.artists import read_artists
from tagaura.catalogue.database import IS_COMMITTED, Catalogue
from tagaura.catalogue.play_counts import find_listener
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import make_name_key, make_name_lookup_key

#: The approximate size on disk of a `listens` or `friends` row, with its name and indexes.
ROW_BYTES = 150


def read_checkpoint(
    catalogue: Catalogue, step: str, artist_key: int, key_hash: bytes, min_time: float
) -> bytes | None:
    """Return a checkpoint's JSON value, or None unless it was written at `min_time` or later."""
    row = catalogue.db.execute(
        "SELECT found FROM crawl_steps WHERE (step, artist, subject) = (?, ?, ?) AND at >= ?",
        [step, artist_key, key_hash, min_time],
    ).fetchone()
    return row[0] if row else None


def write_checkpoints(
    catalogue: Catalogue, rows: list[tuple[str, int, bytes, float, bytes]]
) -> None:
    """Upsert rows of `(step, artist key, key hash, timestamp, JSON value)`."""
    with catalogue.write_transaction() as db:
        db.executemany("INSERT OR REPLACE INTO crawl_steps VALUES (?, ?, ?, ?, ?)", rows)


def delete_checkpoints_before(
    catalogue: Catalogue, cutoff_time: float, exempt_steps: tuple[str, str]
) -> None:
    with catalogue.write_transaction() as db:
        statement = "DELETE FROM crawl_steps WHERE at < ? AND step NOT IN (?, ?)"
        db.execute(statement, [cutoff_time, *exempt_steps])


def read_checkpoint_times(catalogue: Catalogue, step: str) -> dict[int, float]:
    """Return the timestamp of each artist's latest checkpoint of `step`, by artist key."""
    query = "SELECT artist, max(at) FROM crawl_steps WHERE step = ? GROUP BY artist"
    return dict(catalogue.db.execute(query, [step]).fetchall())


def has_listener_checkpoint(
    catalogue: Catalogue, listener: str, step: str, min_time: float
) -> bool:
    """Return whether `step` was completed for `listener` at `min_time` or later."""
    query = "SELECT 1 FROM crawled_listeners WHERE listener = ? AND step = ? AND at >= ?"
    parameters = [find_listener(catalogue.db, listener), step, min_time]
    return catalogue.db.execute(query, parameters).fetchone() is not None


def write_listener_checkpoint(catalogue: Catalogue, listener: str, step: str) -> None:
    """Record that `step` is complete for `listener`, unless that listener is not stored."""
    with catalogue.write_transaction() as db:
        if listener_key := find_listener(db, listener):
            row = [listener_key, step, time.time()]
            db.execute("INSERT OR REPLACE INTO crawled_listeners VALUES (?, ?, ?)", row)


def estimate_stored_bytes(catalogue: Catalogue, source: str) -> int:
    """Estimate the size of the patches, checkpoints, play counts and friends from `source`."""
    (byte_count,) = catalogue.db.execute(
        "SELECT (SELECT total(length(CAST(patch AS BLOB))) + total(length(compressed_patch))"
        "        FROM claims WHERE source = ?1)"
        " + (SELECT total(length(found)) FROM crawl_steps WHERE step GLOB ?1 || '.*')"
        " + ?2 * (SELECT count(*) FROM listens WHERE source = ?1)"
        " + ?2 * (SELECT count(*) FROM friends JOIN listeners USING (listener)"
        "         WHERE name GLOB ?1 || ':*')",
        [source, ROW_BYTES],
    ).fetchone()
    return int(byte_count)


def reload_artist(catalogue: Catalogue, artist: Artist) -> Artist | None:
    """Return the artist's current state or their merge target, or None if they were deleted."""
    query = "SELECT coalesce(merged_into, artist) FROM artists WHERE artist = ?"
    keys = [key for (key,) in catalogue.db.execute(query, [artist.key])]
    return next(iter(read_artists(catalogue, keys)), None)


def find_homonyms(catalogue: Catalogue, name: str) -> list[Artist]:
    """Return every artist whose name equals `name` after folding. Aliases are not matched."""
    return find_artists_by_lookup_key(catalogue, make_name_lookup_key(name))


def find_artists_by_lookup_key(catalogue: Catalogue, lookup_key: str) -> list[Artist]:
    rows = catalogue.db.execute(
        "SELECT DISTINCT coalesce(merged_into, artist) FROM handles "
        "JOIN artists USING (artist) WHERE handle = ?",
        [lookup_key],
    )
    return read_artists(catalogue, [key for (key,) in rows])


def read_keys_without_mbid(catalogue: Catalogue) -> list[int]:
    """Return the keys of the canonical artists that no source has ever given an MBID."""
    query = (
        "SELECT artist FROM artists WHERE merged_into IS NULL EXCEPT "
        "SELECT coalesce(merged_into, artist) FROM handles JOIN artists USING (artist) "
        "WHERE handle GLOB 'mbid:*'"
    )
    return [key for (key,) in catalogue.db.execute(query)]


def find_keys_by_alias(
    catalogue: Catalogue, source: str, names: Iterable[str]
) -> dict[str, set[int]]:
    """Return, by the name key of each of `names`, the artists that `source` gives that alias."""
    keys_by_alias: dict[str, set[int]] = {make_name_key(name): set() for name in names}
    for key, alias in catalogue.db.execute(
        "SELECT coalesce(merged_into, artist), value FROM claims JOIN artists USING (artist), "
        f"json_each(patch, '$.aliases') WHERE source = ? AND value NOT NULL AND {IS_COMMITTED}",
        [source],
    ):
        if (name_key := make_name_key(alias)) in keys_by_alias:
            keys_by_alias[name_key].add(key)
    return keys_by_alias


def read_friend_names(catalogue: Catalogue, listener: str, service: str) -> list[str]:
    """Return the names of the listeners from `service` whom `listener` follows."""
    rows = catalogue.db.execute(
        "SELECT name FROM listeners WHERE name GLOB ? AND listener IN "
        f"(SELECT friend FROM friends WHERE listener = ? AND {IS_COMMITTED})",
        [f"{service}:*", find_listener(catalogue.db, listener)],
    )
    return [name for (name,) in rows]
