"""Reading artists from the catalogue, and the operator's edits: merge, delete, block a tag."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby

from tagaura.catalogue.database import IS_COMMITTED, Catalogue, mark_changed
from tagaura.catalogue.patch_encoding import WHOLE_PATCH
from tagaura.catalogue.source_merge import StoredArtist, merge_sources
from tagaura.catalogue.tombstones import add_artist_tombstone
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import (
    ArtistRef,
    make_external_lookup_key,
    make_id_lookup_key,
    make_mbid_lookup_key,
    make_name_lookup_key,
    normalise_text,
)
from tagaura.domain.external_ids import select_resolvable_ids
from tagaura.errors import ConflictError, InvalidError, NotFoundError

_PAGE_SIZE = 1_000
_MERGE_GROUP_QUERY = "SELECT artist FROM artists WHERE artist = ?1 OR merged_into = ?1"
_ARTIST_IN_ARRAY = "artist IN (SELECT value FROM json_each(?))"


def read_stored_artists(db: sqlite3.Connection, keys: Sequence[int]) -> list[StoredArtist]:
    """Return the rows of the canonical artists among `keys`, including their merged duplicates'."""
    keys_json = json.dumps(keys)
    artists = {
        key: StoredArtist(key, [local_id], [], [], [])
        for key, local_id in db.execute(
            f"SELECT artist, local_id FROM artists WHERE {_ARTIST_IN_ARRAY} "
            "AND merged_into IS NULL",
            [keys_json],
        )
    }
    group_by_member = dict(artists)
    for key, local_id, canonical_key in db.execute(
        "SELECT artist, local_id, merged_into FROM artists "
        "WHERE merged_into IN (SELECT value FROM json_each(?))",
        [keys_json],
    ):
        group_by_member[key] = artists[canonical_key]
        artists[canonical_key].local_ids.append(local_id)
    keys_json = json.dumps(list(group_by_member))
    for row in db.execute(
        f"SELECT artist, source, {WHOLE_PATCH} FROM claims "
        f"WHERE {_ARTIST_IN_ARRAY} AND {IS_COMMITTED} ORDER BY artist, source, batch",
        [keys_json],
    ):
        group_by_member[row[0]].source_patches.append(row)
    for key, listener, tag in db.execute(
        f"SELECT DISTINCT artist, listener, tag FROM shared_taggings WHERE {_ARTIST_IN_ARRAY}",
        [keys_json],
    ):
        group_by_member[key].taggings.append((listener, tag))
    for key, tag in db.execute(
        f"SELECT artist, tag FROM blocked_tags WHERE {_ARTIST_IN_ARRAY}", [keys_json]
    ):
        group_by_member[key].blocked_tags.append(tag)
    return [stored for stored in artists.values() if stored.source_patches]


def read_artists(catalogue: Catalogue, keys: Sequence[int]) -> list[Artist]:
    """Return the canonical artists among `keys`, each with its sources merged."""
    with catalogue.read_transaction() as db:
        return [merge_sources(stored) for stored in read_stored_artists(db, keys)]


def get_canonical_key(db: sqlite3.Connection, key: int) -> int:
    """Return the key of the artist that `key` was merged into, or `key` itself."""
    query = "SELECT coalesce(merged_into, artist) FROM artists WHERE artist = ?"
    return int(db.execute(query, [key]).fetchone()[0])


def get_public_ids(catalogue: Catalogue, keys: Sequence[int]) -> list[str]:
    """Return the id that responses show for each artist key, or "" for a deleted artist."""
    with catalogue.read_transaction() as db:
        canonical_keys = [get_canonical_key(db, key) for key in keys]
        ids = {artist.key: artist.id for artist in read_artists(catalogue, canonical_keys)}
    return [ids.get(key, "") for key in canonical_keys]


def iter_artists(catalogue: Catalogue) -> Iterator[Artist]:
    """Yield every artist, reading in pages. Inside a read transaction they are consistent."""
    last_key = 0
    query = "SELECT artist FROM artists WHERE artist > ? ORDER BY artist LIMIT ?"
    while keys := [key for (key,) in catalogue.db.execute(query, [last_key, _PAGE_SIZE])]:
        yield from read_artists(catalogue, keys)
        last_key = keys[-1]


def get_lookup_keys(artist: Artist) -> set[str]:
    """Return the lookup keys of an artist's ids, MBIDs, name and aliases."""
    return {
        *(make_id_lookup_key(identifier) for identifier in (artist.id, *artist.other_ids)),
        *(
            make_mbid_lookup_key(identifier)
            for identifier in (artist.mbid, *artist.other_mbids)
            if identifier
        ),
        *map(make_external_lookup_key, select_resolvable_ids(artist.external_ids)),
        *map(make_name_lookup_key, (artist.name, *artist.aliases)),
    }


def find_artists(catalogue: Catalogue, ref: ArtistRef) -> list[Artist]:
    """Return the artists under the most specific matching lookup key: none, one, or homonyms."""
    for lookup_key in ref.iter_lookup_keys():
        rows = catalogue.db.execute(
            "SELECT DISTINCT coalesce(merged_into, artist) FROM handles "
            "JOIN artists USING (artist) WHERE handle = ?",
            [lookup_key],
        )
        if keys := [key for (key,) in rows]:
            matches = [
                artist
                for artist in read_artists(catalogue, keys)
                if lookup_key in get_lookup_keys(artist)
            ]
            if matches:
                return [
                    artist for artist in matches if artist.name == normalise_text(ref.name)
                ] or matches
    return []


def require_artist(catalogue: Catalogue, text: str) -> Artist:
    """Return the artist with the id, MBID or name `text`; raise an error for none or several."""
    matches = find_artists(catalogue, ArtistRef(text))
    if not matches:
        raise NotFoundError(f"The catalogue has no artist {text!r}.", suggestions=[])
    if len(matches) > 1:
        ids = [artist.id for artist in matches]
        raise ConflictError(f"Several artists are {text!r}; use an id: {', '.join(ids)}.", ids=ids)
    return matches[0]


def merge_artists(catalogue: Catalogue, keep: str, *duplicates: str) -> Artist:
    """Merge `duplicates` into `keep`. Their ids still resolve, and their source patches remain."""
    with catalogue.write_transaction() as db:
        canonical = require_artist(catalogue, keep)
        for duplicate in duplicates:
            other = require_artist(catalogue, duplicate)
            if canonical.key == other.key:
                raise InvalidError(f"{keep!r} and {duplicate!r} are already one artist.")
            db.execute(
                "UPDATE artists SET merged_into = ?1 WHERE artist = ?2 OR merged_into = ?2",
                [canonical.key, other.key],
            )
            mark_changed(db, artists=[other.key])
        return read_artists(catalogue, [canonical.key])[0]


def delete_artist(catalogue: Catalogue, text: str) -> Artist:
    """Delete an artist, and leave a tombstone so that no download or crawl adds it again."""
    with catalogue.write_transaction() as db:
        artist = require_artist(catalogue, text)
        delete_artist_rows(db, artist.key)
        add_artist_tombstone(db, artist)
        return artist


def delete_artist_rows(db: sqlite3.Connection, key: int) -> None:
    """Delete the canonical artist `key`. Listeners' plays stay, as plays of an unknown artist."""
    for table in ("claims", "handles", "taggings", "blocked_tags"):
        db.execute(f"DELETE FROM {table} WHERE artist IN ({_MERGE_GROUP_QUERY})", [key])
    mark_changed(db, artists=[key])


def block_tag(catalogue: Catalogue, text: str, tag: str, *, blocked: bool = True) -> Artist:
    """Exclude `tag` and its variants from one artist's aura, or with `blocked` false readmit it."""
    with catalogue.write_transaction() as db:
        artist = require_artist(catalogue, text)
        row = [artist.key, normalise_text(tag).lower()]
        if blocked:
            db.execute("INSERT OR IGNORE INTO blocked_tags VALUES (?, ?)", row)
        elif not db.execute(
            f"DELETE FROM blocked_tags WHERE artist IN ({_MERGE_GROUP_QUERY}) AND tag = ?2", row
        ).rowcount:
            raise NotFoundError(
                f"{tag!r} is not blocked for {artist.name}.", suggestions=artist.blocked_tags
            )
        mark_changed(db, artists=[artist.key])
        return artist


def find_likely_duplicates(catalogue: Catalogue) -> Iterator[list[Artist]]:
    """Yield groups of artists that share an MBID, or share a folded name without distinct MBIDs."""
    rows = catalogue.db.execute(
        "SELECT DISTINCT handle, coalesce(merged_into, artist) FROM handles "
        "JOIN artists USING (artist) WHERE handle IN "
        "(SELECT handle FROM handles WHERE handle >= 'mbid:' GROUP BY handle HAVING count(*) > 1) "
        "ORDER BY handle"
    ).fetchall()
    seen, sole_mbids = set(), _read_sole_mbids(catalogue.db, [key for _, key in rows])
    for lookup_key, group in groupby(rows, key=lambda row: row[0]):
        group_keys = [key for _, key in group]
        group_mbids = set(filter(None, map(sole_mbids.get, group_keys)))
        if lookup_key.startswith("name:") and len(group_mbids) == len(group_keys):
            continue  # the usual case, which needs no merged records
        candidates = read_artists(catalogue, group_keys)
        artists = [artist for artist in candidates if lookup_key in get_lookup_keys(artist)]
        mbids = {artist.mbid for artist in artists if artist.mbid}
        keys = frozenset(artist.key for artist in artists)
        has_distinct_mbids = lookup_key.startswith("name:") and len(mbids) == len(artists)
        if len(artists) > 1 and not has_distinct_mbids and keys not in seen:
            seen.add(keys)
            yield artists


def _read_sole_mbids(db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, str]:
    """Return the MBID of each of the artists `keys` on which all patches that give one agree."""
    mbid = "coalesce(json_extract(patch, '$.mbid'), '')"
    query = (
        f"SELECT artist, min({mbid}) FROM claims WHERE {_ARTIST_IN_ARRAY} AND {IS_COMMITTED} "
        "AND json_type(patch, '$.mbid') IS NOT NULL "
        "AND artist NOT IN (SELECT merged_into FROM artists WHERE merged_into IS NOT NULL) "
        f"GROUP BY artist HAVING count(DISTINCT {mbid}) = 1"
    )
    return dict(db.execute(query, [json.dumps(keys)]))
