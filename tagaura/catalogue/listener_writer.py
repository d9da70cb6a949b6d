"""Storing one batch's listeners, and their totals, taggings, friends and expert ranks, by row."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tagaura.catalogue import play_counts
from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.entity_resolution import find_artist_key
from tagaura.catalogue.sharing import read_sharing
from tagaura.domain.artist_names import ArtistRef, normalise_text
from tagaura.errors import ConflictError, InvalidError

#: Tables of batched rows, and the columns on which a later batch's row replaces an earlier one.
_REPLACEMENT_KEYS = {"listens": ("listener", "ref", "source"), "expert_ranks": ("listener", "ref")}


class ListenerWriter:
    """Inserts a row only if it differs from the visible one. Methods need a write transaction."""

    def __init__(self, db: sqlite3.Connection, get_ref: Callable[[ArtistRef], int]) -> None:
        self._db, self._get_ref = db, get_ref
        #: The value of the `batch` column. The batch sets it before any row is written.
        self.batch_number = 0
        self.keys_by_name: dict[str, int] = {}
        self.changed_keys: set[int] = set()
        self.keys_with_new_totals: set[int] = set()
        #: The keys of the newly tagged artists, by listener key.
        self.tagged_artists: dict[int, set[int]] = defaultdict(set)

    def ensure_listener(self, name: str) -> int:
        """Return the key of the listener `name`, who is created in this batch if necessary."""
        if name not in self.keys_by_name:
            key = play_counts.ensure_listener(self._db, name, batch=self.batch_number)
            self.keys_by_name[name] = key
        return self.keys_by_name[name]

    def check_listeners_exist(self) -> None:
        """Refuse to commit rows for a listener that was deleted while the batch was pending."""
        keys = set(self.keys_by_name.values())
        if read_sharing(self._db, keys).keys() != keys:
            raise ConflictError("A listener was deleted while their data was being stored")

    def write_listens(self, name: str, artist: ArtistRef, plays: float, source: str) -> None:
        ref, listener = self._get_ref(artist), self.ensure_listener(name)
        key = {"listener": listener, "ref": ref, "source": source}
        if self._insert_if_changed("listens", key, plays=plays):
            self.keys_with_new_totals.add(listener)

    def write_tagging(self, name: str, artist_id: str, tag: str) -> None:
        if (artist := find_artist_key(self._db, artist_id)) is None:
            raise InvalidError(f"No artist has the id {artist_id!r}", field="artist")
        listener = self.ensure_listener(name)
        tagging = {"artist": artist, "listener": listener, "tag": normalise_text(tag)}
        if self._insert_if_changed("taggings", tagging):
            self.tagged_artists[listener].add(artist)

    def write_friend(self, name: str, friend_name: str) -> None:
        listener, friend = self.ensure_listener(name), self.ensure_listener(friend_name)
        if listener != friend:
            self._insert_if_changed("friends", {"listener": listener, "friend": friend})

    def write_expert_rank(self, name: str, artist: ArtistRef, rank: int) -> None:
        ref, listener = self._get_ref(artist), self.ensure_listener(name)
        self._insert_if_changed("expert_ranks", {"listener": listener, "ref": ref}, rank=rank)

    def delete_replaced_rows(self, listener: int) -> None:
        """Delete the listener key's earlier rows for which this committed batch has a row."""
        for table, columns in _REPLACEMENT_KEYS.items():
            same_key = " AND ".join(f"new.{column} = {table}.{column}" for column in columns)
            self._db.execute(
                f"DELETE FROM {table} WHERE listener = ?1 AND batch < ?2 AND {IS_COMMITTED} "
                f"AND EXISTS (SELECT 1 FROM {table} AS new WHERE {same_key} AND new.batch = ?2)",
                [listener, self.batch_number],
            )

    def _insert_if_changed(self, table: str, key: dict[str, Any], **value: Any) -> bool:
        """Insert a listener's row unless an equal one is visible; return True if inserted."""
        statement = _build_insert_statement(table, tuple(key), tuple(value))
        row = [self.batch_number, *key.values(), *value.values()]
        if is_inserted := self._db.execute(statement, row).rowcount > 0:
            self.changed_keys.add(key["listener"])
        return is_inserted


@lru_cache
def _build_insert_statement(table: str, key: tuple[str, ...], value: tuple[str, ...]) -> str:
    """Return an INSERT that is a no-op if the latest visible row with `key` has the same `value`.

    Its parameters are the batch number, the `key` columns, and the `value` column if there is one.
    """
    slots = {column: f"?{index}" for index, column in enumerate(("batch", *key, *value), 1)}
    same_key = " AND ".join(f"{column} = {slots[column]}" for column in key)
    latest = (
        f"SELECT {value[0] if value else 1} FROM {table} WHERE {same_key} "
        f"AND (batch = ?1 OR {IS_COMMITTED}) ORDER BY batch DESC LIMIT 1"
    )
    return (
        f"INSERT OR REPLACE INTO {table} ({', '.join(slots)}) SELECT {', '.join(slots.values())} "
        f"WHERE ({latest}) IS NOT {slots[value[0]] if value else 1}"
    )
