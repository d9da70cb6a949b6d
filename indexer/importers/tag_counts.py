"""Writing tag counts, whose rows come in any order and under any variant of an artist's name."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from typing import Any

from tagaura.catalogue.batch import Batch
from tagaura.catalogue.entity_resolution import find_artist_key, resolve_patch_target
from tagaura.domain.artist import to_record
from tagaura.domain.artist_names import MBID_PATTERN
from tagaura.domain.external_ids import parse_external_reference
from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import InputRow

from .repository import TagCountSpool, read_stored_tags


def write_tag_counts(
    spool: TagCountSpool,
    batch: Batch,
    db: sqlite3.Connection,
    reject: Callable[[InputRow, Exception], None],
) -> None:
    """Sum the rows in `spool` by artist and tag, and merge them into each artist's stored tags.

    A sum replaces the stored count, and a sum of 0 removes the tag. Missing artists are created
    first, so that all variants of a name resolve to one key. `reject` receives each row whose
    artist is ambiguous or would be invalid.
    """
    for _, name, mbid, source in spool.iter_refs():
        batch.put_artist(to_record(_build_lookup_keys(db, name, mbid) | {"source": source}))
    batch.flush()
    for ref_id, name, mbid, _ in spool.iter_refs():
        try:
            lookup_keys = _build_lookup_keys(db, name, mbid)
            if (artist_key := resolve_patch_target(db, lookup_keys, by_name=True)[0]) is None:
                raise InvalidError("No artist has this id or MBID, and a new one needs a name")
            spool.set_artist_key(ref_id, artist_key)
        except InvalidError as error:
            for row in spool.iter_rows("ref", ref_id):
                reject(row, error)
    for artist_key, name, mbid, source, sums in spool.iter_sums():
        counts = read_stored_tags(db, artist_key, source) | sums
        patch = {"source": source, "tags": {tag: count for tag, count in counts.items() if count}}
        try:
            batch.put_artist(to_record(_build_lookup_keys(db, name, mbid) | patch))
        except InvalidError as error:
            for row in spool.iter_rows("artist", artist_key):
                reject(row, error)


def _build_lookup_keys(db: sqlite3.Connection, name: str, mbid: str) -> dict[str, Any]:
    """Return the record keys that identify an artist. An id needs a colon: `311` is a name."""
    if MBID_PATTERN.fullmatch(name):
        return {"mbid": name.lower()}
    if parse_external_reference(name) or (":" in name and find_artist_key(db, name)):
        return {"id": name}
    return {"name": name, "mbid": mbid} if mbid else {"name": name}
