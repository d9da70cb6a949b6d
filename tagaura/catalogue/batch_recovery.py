"""Pending batches: a lock file shows that the writer is alive, and orphaned batches are deleted."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from filelock import Timeout

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.play_counts import build_unused_refs_clause
from tagaura.domain.artist_names import make_id_lookup_key
from tagaura.errors import TagauraError

#: Every table of batched rows, and the first column of its key.
BATCHED_TABLES = {
    "plays": "listener",
    "listens": "listener",
    "expert_ranks": "listener",
    "friends": "listener",
    "taggings": "artist",
    "claims": "artist",
    "listeners": "listener",
}

#: Discarding a batch holds the write lock for about this long at a time.
_MAX_TRANSACTION_SECONDS = 0.05


def allocate_batch_number(db: sqlite3.Connection) -> int:
    return db.execute("INSERT INTO pending DEFAULT VALUES").lastrowid or 0


@contextmanager
def open_pending_batch(catalogue: Catalogue) -> Iterator[int]:
    """Yield a new batch number, with its lock file held. An exception discards the batch."""
    with ExitStack() as exit_stack:
        with catalogue.write_transaction() as db:
            batch_number = allocate_batch_number(db)
            exit_stack.enter_context(_lock_batch(catalogue, batch_number))
        try:
            yield batch_number
        except BaseException:
            with suppress(TagauraError):  # on a full disk, the next batch discards it
                _discard_batch(catalogue, batch_number)
            raise


def discard_orphaned_batches(catalogue: Catalogue) -> None:
    """Delete the rows of every pending batch whose lock file is free, as after a crash."""
    for (batch_number,) in catalogue.db.execute("SELECT batch FROM pending").fetchall():
        with suppress(Timeout), _lock_batch(catalogue, batch_number):
            _discard_batch(catalogue, batch_number)


def _lock_batch(catalogue: Catalogue, batch_number: int) -> AbstractContextManager[None]:
    return catalogue.data_directory.acquire_temporary_lock(f"batch-{batch_number}", blocking=False)


def _discard_batch(catalogue: Catalogue, batch_number: int) -> None:
    """Delete a pending batch's rows in short transactions, and its `pending` row last."""
    db = catalogue.db
    if not db.execute("SELECT 1 FROM pending WHERE batch = ?", [batch_number]).fetchone():
        return
    for table, column in BATCHED_TABLES.items():
        clause = f"FROM {table} WHERE batch = ?"
        keys = [key for (key,) in db.execute(f"SELECT DISTINCT {column} {clause}", [batch_number])]
        while keys:
            with catalogue.write_transaction():
                deadline = time.monotonic() + _MAX_TRANSACTION_SECONDS
                while keys and time.monotonic() < deadline:
                    db.execute(
                        f"DELETE {clause} AND {column} = ?", [batch_number, key := keys.pop()]
                    )
                    if table == "claims":
                        _delete_orphaned_artist_rows(db, key)
            time.sleep(0.003)  # a waiting writer retries every millisecond
    _delete_unused_refs(catalogue)
    with catalogue.write_transaction():
        db.execute("DELETE FROM pending WHERE batch = ?", [batch_number])


def _delete_unused_refs(catalogue: Catalogue) -> None:
    """Delete the artist names that only a discarded history referred to."""
    db = catalogue.db
    unused = build_unused_refs_clause(db)
    if db.execute(f"SELECT 1 {unused}").fetchone():
        with catalogue.write_transaction():
            db.execute(f"DELETE {unused}")


def _delete_orphaned_artist_rows(db: sqlite3.Connection, artist: int) -> None:
    """Delete the lookup keys that no remaining patch supports, and an artist without patches."""
    ids = db.execute(
        "SELECT json_extract(patch, '$.id'), local_id FROM claims JOIN artists USING (artist) "
        "WHERE artist = ?",
        [artist],
    ).fetchall()
    valid_keys = {make_id_lookup_key(artist_id) for pair in ids for artist_id in pair if artist_id}
    for (lookup_key,) in db.execute(
        "SELECT handle FROM handles WHERE artist = ?", [artist]
    ).fetchall():
        if not ids or (
            lookup_key.startswith(make_id_lookup_key("")) and lookup_key not in valid_keys
        ):
            db.execute("DELETE FROM handles WHERE handle = ? AND artist = ?", [lookup_key, artist])
    if not ids:
        db.execute("DELETE FROM artists WHERE artist = ? AND version = 0", [artist])
