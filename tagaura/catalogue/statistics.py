"""Counts over the whole catalogue, for `status`."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tagaura.catalogue.artists import find_likely_duplicates
from tagaura.catalogue.database import IS_COMMITTED, Catalogue
from tagaura.domain.artist import Artist

MAX_DUPLICATE_GROUPS = 200


class ArtistStatistics(NamedTuple):
    artist_count: int
    artist_counts_by_source: dict[str, int]
    duplicate_groups: list[list[Artist]]


@lru_cache(maxsize=1)
def compute_artist_statistics(catalogue: Catalogue, artists_version: int) -> ArtistStatistics:
    """Scan every artist. `artists_version` is only the cache key: any artist write changes it."""
    tables = f"FROM claims JOIN artists USING (artist) WHERE {IS_COMMITTED}"
    db, count = catalogue.db, "count(DISTINCT coalesce(merged_into, artist))"
    return ArtistStatistics(
        db.execute(f"SELECT {count} {tables}").fetchone()[0],
        dict(db.execute(f"SELECT source, {count} {tables} GROUP BY source")),
        list(islice(find_likely_duplicates(catalogue), MAX_DUPLICATE_GROUPS)),
    )


def count_listeners(catalogue: Catalogue) -> int:
    query = f"SELECT count(*) FROM listeners WHERE {IS_COMMITTED}"
    return int(catalogue.db.execute(query).fetchone()[0])


def count_artists_changed_since(catalogue: Catalogue, version: int) -> int:
    query = "SELECT count(*) FROM artists WHERE version > ?"
    return int(catalogue.db.execute(query, [version]).fetchone()[0])
