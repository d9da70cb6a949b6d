"""Storing the artist records of one batch, as one JSON patch for each artist and source."""

from __future__ import annotations

import sqlite3

import msgspec

from tagaura.catalogue import entity_resolution
from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.patch_encoding import WHOLE_PATCH, ArtistPatch, compress_patch, decode_patch
from tagaura.catalogue.text_fields import check_text_field_count
from tagaura.domain.artist import ArtistRecord, to_patch
from tagaura.errors import InvalidError


class ArtistWriter:
    """Writes patches to `claims`. Every method must be called inside a write transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.changed_keys: set[int] = set()
        self.created_count = 0
        #: The (artist key, source) pairs that now have several patches for `merge_patches`.
        self.patched_sources: set[tuple[int, str]] = set()
        self._accepted_text_fields: set[str] = set()

    def write_record(self, record: ArtistRecord, batch_number: int, *, by_name: bool) -> int:
        """Resolve `record` to an artist, store its patch unless it is a no-op; return the key."""
        db, patch, source = self._db, to_patch(record), record.source
        if (texts := patch.get("texts")) and not self._accepted_text_fields.issuperset(texts):
            self._accepted_text_fields = check_text_field_count(db, texts)
        key, is_name_match = entity_resolution.resolve_patch_target(db, patch, by_name=by_name)
        if key is None:
            key = entity_resolution.create_artist(db, patch)
            self.created_count += 1
        else:
            patches, batch_patches = self._read_patches(key, batch_number)
            if not patches:
                self._adopt_id(key, patch)
            naming_sources = {other for other, values in patches.items() if values.get("name")}
            if is_name_match and naming_sources:
                del patch["name"]  # a variant spelling does not rename the artist
            if "name" in patch:
                naming_sources.discard(source)
            # A row whose MBID was retired has no name, and takes that of its merge group.
            needs_name = "name" in patch or not patches
            if needs_name and not (patch.get("name") or naming_sources):
                raise InvalidError("An artist cannot be left without a name", field="name")
            previous = patches.get(source, {})
            if all(previous.get(field) == value for field, value in patch.items()):
                return key
            if source in patches:
                self.patched_sources.add((key, source))
            patch = batch_patches.get(source, {}) | patch
        entity_resolution.add_lookup_keys(db, key, patch)
        self._write_patch(key, source, batch_number, patch)
        self.changed_keys.add(key)
        return key

    def merge_patches(self, key: int, source: str) -> None:
        """Replace a source's patches for an artist with a single patch.

        Patches that are newer than a pending batch stay separate, so that they still override it.
        """
        rows = self._db.execute(
            "DELETE FROM claims WHERE artist = ? AND source = ? "
            "AND batch < (SELECT coalesce(min(batch), 1e18) FROM pending) "
            f"RETURNING batch, {WHOLE_PATCH}",
            [key, source],
        ).fetchall()
        patch: ArtistPatch = {}
        for _, whole_patch in sorted(rows):
            patch |= decode_patch(whole_patch)
        if rows:
            self._write_patch(key, source, max(rows)[0], patch)

    def _adopt_id(self, key: int, patch: ArtistPatch) -> None:
        """Copy the id that another pending batch gave the artist, in case that batch fails."""
        query = "SELECT max(json_extract(patch, '$.id')) FROM claims WHERE artist = ?"
        if artist_id := self._db.execute(query, [key]).fetchone()[0]:
            patch.setdefault("id", artist_id)

    def _read_patches(
        self, key: int, batch_number: int
    ) -> tuple[dict[str, ArtistPatch], dict[str, ArtistPatch]]:
        """Return, by source, the values that the batch sees and the patches that it wrote."""
        patches: dict[str, ArtistPatch] = {}
        batch_patches: dict[str, ArtistPatch] = {}
        for source, batch, whole_patch in self._db.execute(
            f"SELECT source, batch, {WHOLE_PATCH} FROM claims "
            f"WHERE artist = ? AND (batch = ? OR {IS_COMMITTED}) ORDER BY source, batch",
            [key, batch_number],
        ):
            patch = decode_patch(whole_patch)
            patches.setdefault(source, {}).update(patch)
            if batch == batch_number:
                batch_patches[source] = patch
        return patches, batch_patches

    def _write_patch(self, key: int, source: str, batch_number: int, patch: ArtistPatch) -> None:
        row = [key, source, batch_number, *compress_patch(msgspec.json.encode(patch))]
        self._db.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", row)
