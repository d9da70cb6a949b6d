"""The importers' SQL: grouping more rows than fit in memory, in temporary SQLite databases."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Literal

import msgspec

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.domain.artist import MAX_LIST_LENGTH, ArtistRecord
from tagaura.domain.artist_names import make_name_key
from tagaura.parsing.text_stream import InputRow

from .entries import Entries, HomonymRecord, TagCountEntry

_TAG_COUNT_SCHEMA = """
CREATE TABLE refs (ref INTEGER PRIMARY KEY, name, mbid, source, artist,
    UNIQUE (name, mbid, source));
CREATE TABLE counts (ref INTEGER, tag, count, file, line);
"""


def open_temp_database(schema: str) -> sqlite3.Connection:
    """Create an on-disk database with `schema`, which SQLite deletes when it is closed."""
    db = sqlite3.connect("")
    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; {schema}")
    return db


def mark_homonyms(entries: Entries) -> Entries:
    """Yield artist records last, wrapping those that share a name key in `HomonymRecord`."""
    with closing(open_temp_database("CREATE TABLE records (line, name, record)")) as db:
        file = ""
        for row, entry in entries:
            if isinstance(entry, ArtistRecord):
                file = row.file
                db.execute(
                    "INSERT INTO records VALUES (?, ?, ?)",
                    [row.line, make_name_key(str(entry.name)), msgspec.msgpack.encode(entry)],
                )
            else:
                yield row, entry
        db.execute("CREATE INDEX by_name ON records (name)")
        for line, encoded_record, is_homonym in db.execute(
            "SELECT line, record, EXISTS (SELECT 1 FROM records AS other "
            "WHERE other.name = records.name AND other.rowid != records.rowid) FROM records"
        ):
            record = msgspec.msgpack.decode(encoded_record, type=ArtistRecord)
            row = InputRow(file, line, {"name": record.name, "mbid": record.mbid})
            yield row, HomonymRecord(record) if is_homonym else record


class TagCountSpool:
    """Tag count rows in a temporary database. A ref is a distinct `(name, mbid, source)`."""

    def __init__(self) -> None:
        self._db = open_temp_database(_TAG_COUNT_SCHEMA)
        self._last_ref: tuple[str, ...] = ()
        self._last_ref_id = 0

    def close(self) -> None:
        self._db.close()

    def add(self, row: InputRow, entry: TagCountEntry) -> None:
        """Append one row. Consecutive rows of one artist share a single ref lookup."""
        if (ref := (*entry.artist, entry.source)) != self._last_ref:
            self._last_ref = ref
            (self._last_ref_id,) = self._db.execute(
                "INSERT INTO refs VALUES (NULL, ?, ?, ?, NULL) "
                "ON CONFLICT DO UPDATE SET artist = NULL RETURNING ref",
                ref,
            ).fetchone()
        self._db.execute(
            "INSERT INTO counts VALUES (?, ?, ?, ?, ?)",
            [self._last_ref_id, entry.tag, entry.count, row.file, row.line],
        )

    def iter_refs(self) -> Iterator[tuple[int, str, str, str]]:
        """Yield `(ref_id, name, mbid, source)` in order of first appearance."""
        self._db.execute("CREATE INDEX IF NOT EXISTS by_ref ON counts (ref)")
        return self._db.execute("SELECT ref, name, mbid, source FROM refs ORDER BY ref")

    def set_artist_key(self, ref_id: int, artist_key: int) -> None:
        """Record which catalogue artist a ref resolves to."""
        self._db.execute("UPDATE refs SET artist = ? WHERE ref = ?", [artist_key, ref_id])

    def iter_sums(self) -> Iterator[tuple[int, str, str, str, dict[str, float]]]:
        """Yield `(artist_key, name, mbid, source, count_by_tag)` per resolved artist and source.

        `name` and `mbid` come from a ref that has an MBID, if the artist has such a ref.
        """
        self._db.execute("CREATE INDEX by_artist ON refs (artist)")
        for artist_key, name, mbid, source in self._db.execute(
            "SELECT artist, name, max(mbid), source FROM refs WHERE artist GROUP BY artist, source"
        ):
            sums = self._db.execute(
                "SELECT tag, sum(count) FROM refs JOIN counts USING (ref) "
                "WHERE artist = ? AND source = ? GROUP BY tag LIMIT ?",
                [artist_key, source, MAX_LIST_LENGTH + 1],
            )
            yield artist_key, name, mbid, source, dict(sums)

    def iter_rows(self, column: Literal["ref", "artist"], key: int) -> Iterator[InputRow]:
        """Yield the input rows of the ref or the artist that has `key`."""
        for file, line, name, tag, count in self._db.execute(
            "SELECT file, line, name, tag, count FROM refs JOIN counts USING (ref) "
            f"WHERE {column} = ?",
            [key],
        ):
            yield InputRow(file, line, {"artist": name, "tag": tag, "count": count})


def read_stored_tags(db: sqlite3.Connection, artist_key: int, source: str) -> dict[str, float]:
    """Return the tag counts that `source` has committed to the catalogue for an artist."""
    merged_patch: dict[str, Any] = {}
    for (patch,) in db.execute(
        "SELECT patch FROM claims "
        f"WHERE artist = ? AND source = ? AND {IS_COMMITTED} ORDER BY batch",
        [artist_key, source],
    ):
        merged_patch |= msgspec.json.decode(patch)
    return merged_patch.get("tags") or {}
